import numpy as np
import pytest

from ..accuracy import FUNCTIONS, largest_error

# Every 4,099th float32, and the neighbours of each value at which some function changes its formula.
EDGES = np.float32(
    [0, 2**-149, 2**-126, 2**-25, 0.5**0.5, 1, 4, 10, 15, 18, 87.33655, 88.72284, 103.97208, np.inf]
)
NEAR = np.add.outer(np.concatenate([EDGES, -EDGES]).view(np.int32), np.arange(-40, 41))
SAMPLE = np.concatenate([np.arange(0, 2**32, 4099), NEAR.ravel()]).astype(np.uint32).view(np.float32)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_the_error_is_within_the_stated_bound_over_the_whole_range(name):
    assert 0.5 < largest_error(name, SAMPLE) <= FUNCTIONS[name][2]
