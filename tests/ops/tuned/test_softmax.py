import numpy as np
import pytest
from scipy import special

from ..case import f16, f32, random
from .running import assert_close, tuned_and_reference

TRUE = {"SoftmaxV2": special.softmax, "LogSoftmaxV2": special.log_softmax}


@pytest.mark.parametrize("op", TRUE)
@pytest.mark.parametrize(
    ("shape", "axes"),
    [((700, 333), [-1]), ((2, 300_001), [1]), ((5, 1), [1]), ((29, 70, 101), [1]), ((4, 5, 6, 17), [1, 2])],
)
def test_it_matches_scipy_in_float64(op, shape, axes):
    x = random(*shape, low=-6, high=6)
    (tuned,), _ = tuned_and_reference(op, x, axes=axes)
    assert_close(tuned, f32(TRUE[op](x.astype(float), tuple(axes))), 2e-6)


@pytest.mark.parametrize("op", TRUE)
@pytest.mark.parametrize("axis", [0, 1])
def test_masks_infinities_nan_and_subnormals_are_as_in_the_reference(op, axis):
    inf = np.inf
    rows = f32(
        [
            [0, -inf, -3e38],
            [-inf] * 3,
            [1, inf, 2],
            [np.nan, 1, 2],
            [1, 2, np.nan],
            [0, -95, -200],
            [3e38] * 3,
        ]
    )
    (tuned,), (reference,) = tuned_and_reference(op, rows if axis else rows.T.copy(), axes=[axis])
    assert_close(tuned, reference, 1e-6, 2e-45)


@pytest.mark.parametrize("half_to_float", [False, True])
def test_half_types_round_once(half_to_float):
    (tuned,), (reference,) = tuned_and_reference(
        "SoftmaxV2", random(300, 333, dtype=f16), half_to_float=half_to_float
    )
    assert_close(tuned, reference, 1e-6 if half_to_float else 1e-3)
