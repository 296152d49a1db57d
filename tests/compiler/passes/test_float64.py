"""Golden data has the sizes that the graph has in its declared types."""

import numpy as np
import pytest

import ge
from ge import DataType

from ...build import apply, const, data, graph

FLOAT64 = {"ge.run.float64": "1"}
X, SCALE = np.ones(10, np.float32), np.float32([0.7])  # 10 * 0.7 is 7 in float32, and just below in float64


def scaled_length(x, scale):
    return apply("Mul", apply("Cast", apply("Shape", x), dst_type=DataType.DT_FLOAT), scale)


def ones(length):
    size = apply("Cast", apply("Floor", length), dst_type=DataType.DT_INT32)
    return apply("Fill", size, const(1, "float32"))


@pytest.mark.parametrize("is_fed", [False, True])
def test_a_size_is_computed_as_declared_and_the_same_product_as_data_in_float64(is_fed):
    x, scale = data("x", [-1]), data("scale", [1]) if is_fed else const(SCALE)
    length = scaled_length(x, scale)
    built = graph([x, scale][: 1 + is_fed], [ones(length), length])
    filled, product = (y.numpy() for y in ge.run(built, [X, SCALE][: 1 + is_fed], FLOAT64))
    assert (filled.dtype, filled.shape) == (np.float64, (7,))
    assert product.tolist() == [10 * float(SCALE[0])]


def test_a_comparison_that_chooses_a_size_is_made_as_declared():
    x = data("x", [-1])
    reaches = apply("GreaterEqual", scaled_length(x, const(SCALE)), const(7, "float32"))
    size = apply("SelectV2", reaches, const([3], "int32"), const([2], "int32"))
    (y,) = ge.run(graph([x], [apply("Fill", size, const(1, "float32"))]), [X], FLOAT64)
    assert y.numpy().shape == (3,)


def test_a_range_keeps_its_length_and_has_float64_values():
    x = data("x", [-1])
    limit = apply("Squeeze", scaled_length(x, const(0.3, "float32")))  # 3, and just above in float64
    (y,) = ge.run(graph([x], [apply("Range", const(0, "float32"), limit, const(1, "float32"))]), [X], FLOAT64)
    assert (y.numpy().dtype, y.data) == (np.float64, [0, 1, 2])


def test_a_comparison_of_sizes_is_made_as_declared_wherever_it_leads():
    x = data("x", [-1])
    is_short = apply("Less", scaled_length(x, const(SCALE)), const([7], "float32"))
    assert ge.run(graph([x], [is_short]), [X], FLOAT64)[0].data == [False]
