"""Values near the limits of float32, where an intermediate could overflow though the result does not."""

import numpy as np
import pytest

import ge

from ...build import apply, const, data, graph
from .running import assert_close, run, tuned_and_reference

LOWEST = np.finfo(np.float32).min
SIGNS = np.tile(np.float32([1, -1]), (3, 300))  # rows of mean 0 and variance 1


def test_the_average_of_the_lowest_float_is_the_lowest_float():
    window = {"ksize": [1, 1, 2, 2], "strides": [1, 1, 2, 2]}
    (y,) = run("AvgPoolV2", np.full((1, 2, 8, 8), LOWEST), **window)
    assert (y == LOWEST).all()


def test_a_norm_holds_while_each_square_does():
    assert_close(run("RmsNorm", SIGNS * np.float32(1e19), np.ones(600, np.float32))[0], SIGNS, 1e-6)


def test_a_spelled_out_layer_norm_holds_while_each_square_does():
    x, axes = data("x", SIGNS.shape), const([1], "int32")
    centred = apply("Sub", x, apply("ReduceMean", x, axes, keep_dims=True))
    variance = apply("ReduceMean", apply("Square", centred), axes, keep_dims=True)
    y = apply("RealDiv", centred, apply("Sqrt", apply("Add", variance, const(1e-5, "float32"))))
    (result,) = ge.run(graph([x], [y]), [SIGNS * np.float32(1e19)], {"ge.run.kernels": "tuned"})
    assert_close(result.numpy(), SIGNS, 1e-6)


@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize("op", ["ReduceMeanD", "ReduceSumD", "SoftmaxV2", "LogSoftmaxV2"])
def test_reductions_and_softmax_agree_with_the_reference(op, axis):
    x = np.repeat(np.float32([[LOWEST], [-LOWEST]]), 300, 0) * np.ones(40, np.float32)
    (tuned,), (reference,) = tuned_and_reference(op, x, axes=[axis])
    assert_close(tuned, reference, 1e-6)
