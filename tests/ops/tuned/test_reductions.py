import numpy as np
import pytest

from ..case import f16, f32, random
from .running import assert_close, assert_identical, tuned_and_reference

TRUE = {"ReduceSum": np.sum, "ReduceMean": np.mean, "ReduceMax": np.max, "ReduceMin": np.min}


@pytest.mark.parametrize("op", TRUE)
@pytest.mark.parametrize(
    ("shape", "axes"),
    [
        ((700, 333), [1]),
        ((700, 2100), [0]),
        ((300_001,), [0]),
        ((90_000, 3), [0]),
        ((3, 4, 50, 60, 7), [0, 2, -2]),
        ((50, 3, 40), [0, 2]),
    ],
)
def test_it_matches_numpy_in_float64(op, shape, axes):
    x = random(*shape)
    for keep_dims in (False, True):
        (tuned,), _ = tuned_and_reference(op, x, np.int32(axes), keep_dims=keep_dims)
        assert_close(tuned, np.asarray(TRUE[op](x.astype(float), tuple(axes), keepdims=keep_dims), f32), 2e-7)


@pytest.mark.parametrize("op", TRUE)
@pytest.mark.parametrize("axis", [0, 1])
def test_special_values_are_as_in_the_reference(op, axis):
    rows = np.tile(f32([[1], [1], [1], [1], [3e38], [-np.inf], [1e-45], [-0.0]]), 37)
    rows[0, 0] = rows[1, 36] = np.nan
    rows[2, 20], rows[3, :2] = np.inf, [np.inf, -np.inf]
    (tuned,), (reference,) = tuned_and_reference(f"{op}D", rows if axis else rows.T.copy(), axes=[axis])
    assert_identical(tuned, reference)


def test_a_half_sum_rounds_once():
    (tuned,), _ = tuned_and_reference("ReduceSumD", np.ones(5000, f16), axes=[])
    assert tuned == f16(5000)


@pytest.mark.parametrize("shape", [(2, 5, 7, 7), (1, 3, 300, 301), (2, 4, 3, 3, 3)])
def test_a_global_pool_is_a_mean(shape):
    x = random(*shape)
    (tuned,), _ = tuned_and_reference("GlobalAveragePool", x)
    assert_close(tuned, x.mean(tuple(range(2, x.ndim)), float, keepdims=True).astype(f32), 2e-7)
