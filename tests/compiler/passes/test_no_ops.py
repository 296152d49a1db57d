import numpy as np
import pytest

from ge import DataType

from ...build import apply, const, data, graph
from .optimised import normal, steps

_VALUES = np.float32([[0.0, -0.0, np.inf], [np.nan, 1e-45, -3]])


def _steps_before_neg(build, x=_VALUES):
    given = data("x", x.shape, x.dtype.name)
    return steps(graph([given], [apply("Neg", build(given))]), [x])[:-1]


@pytest.mark.parametrize(
    "build",
    [
        lambda x: apply("Identity", apply("TensorMove", x)),
        lambda x: apply("Cast", x, dst_type=DataType.DT_FLOAT),
        lambda x: apply("Mul", const(1, "float32"), x),
        lambda x: apply("Muls", x, value=1.0),
        lambda x: apply("RealDiv", x, const([1], "float32")),
        lambda x: apply("Sub", x, const(0, "float32")),
        lambda x: apply("Add", x, const(-0.0, "float32")),
        lambda x: apply("BroadcastTo", x, const([2, 3])),
        lambda x: apply("Reshape", apply("Reshape", x, const([6])), const([2, 3])),
        lambda x: apply("TransposeD", apply("Transpose", x, const([-1, 0])), perm=[1, 0]),
    ],
)
def test_a_node_that_changes_no_byte_goes(build):
    assert _steps_before_neg(build) == []


@pytest.mark.parametrize(
    ("type", "build"),
    [
        ("Add", lambda x: apply("Add", x, const(0, "float32"))),  # -0.0 + 0.0 is +0.0
        ("Sub", lambda x: apply("Sub", const(0, "float32"), x)),
        ("RealDiv", lambda x: apply("RealDiv", const(1, "float32"), x)),
        ("Mul", lambda x: apply("Mul", x, const(1, "float64"))),
        ("Mul", lambda x: apply("Mul", x, const([[[1]]], "float32"))),
        ("Cast", lambda x: apply("Cast", x, dst_type=DataType.DT_FLOAT16)),
    ],
)
def test_one_that_only_looks_idle_stays(type, build):
    assert _steps_before_neg(build) == [type]


def test_a_complex_product_with_one_stays_since_it_makes_nan_of_infinity():
    one = const(1, "complex64")
    assert _steps_before_neg(lambda x: apply("Mul", x, one), np.complex64([np.inf])) == ["Mul"]


def test_two_transposes_become_one():
    def build(x):
        return apply("TransposeD", apply("TransposeD", x, perm=[1, 2, 0]), perm=[0, 2, 1])

    assert _steps_before_neg(build, normal(3, 3, 3)) == ["TransposeD"]
