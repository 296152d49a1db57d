import numpy as np
import pytest

from ..case import random
from .running import assert_identical, is_tuned, tuned_and_reference


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("mode", ["nearest", "linear", "cubic"])
@pytest.mark.parametrize("transformation", ["half_pixel", "align_corners", "asymmetric"])
@pytest.mark.parametrize("sizes", [[2, 3, 20, 41], [2, 3, 4, 19], [3, 3, 9, 5]])
def test_it_gives_the_bytes_of_the_reference(dtype, mode, transformation, sizes):
    x = random(2, 3, 9, 19).astype(dtype)
    x[0, 0, :4, 3] = np.nan, np.inf, -0.0, 1e-42
    attrs = {"mode": mode, "coordinate_transformation_mode": transformation, "exclude_outside": sizes[0] - 2}
    (tuned,), (reference,) = tuned_and_reference("Resize", x, None, None, np.int64(sizes), **attrs)
    assert_identical(tuned, reference)


def test_cropping_is_left_to_the_reference():
    inputs = random(4, 4), np.float32([0, 0, 0.5, 0.5]), None, np.int64([3, 3])
    assert not is_tuned("Resize", *inputs, coordinate_transformation_mode="tf_crop_and_resize")
