"""Comparisons, logic and operations on bits."""

import numpy as np

from ge.graph import DataType
from ge.graph.dtypes import Array
from ge.registry import Input, Output, TensorType, infer, reg_op

from .._shared.elementwise import FLOAT8, ORDERED, PAIR, QUANTIZED, binary, described, unary

_COMPARABLE = ORDERED | FLOAT8 | QUANTIZED
_NUMERIC = _COMPARABLE | TensorType.COMPLEX
_BITS = TensorType.INTEGER | TensorType.BOOL
_VERDICT = infer.broadcast(dtype=DataType.DT_BOOL)

for _type, _function, _types, _summary in (
    ("Equal", np.equal, _NUMERIC | DataType.DT_STRING, "x1 == x2."),
    ("NotEqual", np.not_equal, _NUMERIC | DataType.DT_STRING, "x1 != x2."),
    ("Less", np.less, _COMPARABLE, "x1 < x2."),
    ("LessEqual", np.less_equal, _COMPARABLE, "x1 <= x2."),
    ("Greater", np.greater, _COMPARABLE, "x1 > x2."),
    ("GreaterEqual", np.greater_equal, _COMPARABLE, "x1 >= x2."),
):
    _declare = reg_op(
        _type, *binary(_types, TensorType.BOOL), infer=_VERDICT, promote=PAIR, kind="elementwise"
    )
    _declare(described(_function, _summary))

for _type, _connective, _summary in (
    ("LogicalAnd", np.logical_and, "Whether both x1 and x2 are non-zero."),
    ("LogicalOr", np.logical_or, "Whether x1 or x2 is non-zero."),
):
    reg_op(_type, *binary(_NUMERIC, TensorType.BOOL), infer=_VERDICT, kind="elementwise")(
        described(_connective, _summary)
    )

for _type, _test, _summary in (
    ("LogicalNot", np.logical_not, "Whether x is zero."),
    ("IsNan", np.isnan, "Whether x is NaN."),
    ("IsInf", np.isinf, "Whether x is an infinity."),
    ("IsFinite", np.isfinite, "Whether x is neither an infinity nor NaN."),
):
    reg_op(_type, *unary(_NUMERIC, TensorType.BOOL), infer=_VERDICT, kind="elementwise")(
        described(_test, _summary)
    )

for _type, _bitwise, _summary in (
    ("BitwiseAnd", np.bitwise_and, "The bits that are set in both x1 and x2."),
    ("BitwiseOr", np.bitwise_or, "The bits that are set in x1 or x2."),
    ("BitwiseXor", np.bitwise_xor, "The bits that differ between x1 and x2."),
):
    reg_op(_type, *binary(_BITS), infer=infer.broadcast(), promote=PAIR, kind="elementwise")(
        described(_bitwise, _summary)
    )

reg_op("Invert", *unary(_BITS), infer=infer.like(), kind="elementwise")(
    described(np.invert, "x with every bit flipped.")
)


def _clamped(count: Array) -> Array:
    return np.clip(count, 0, 8 * count.itemsize - 1)


def left_shift(x: Array, y: Array) -> Array:
    """x << y. The count is clamped to the range from 0 to one less than the type's width."""
    return x << _clamped(y)


def right_shift(x: Array, y: Array) -> Array:
    """x >> y, keeping the sign. The count is clamped to the range from 0 to one less than the width."""
    return x >> _clamped(y)


for _type, _shift in (("LeftShift", left_shift), ("RightShift", right_shift)):
    reg_op(
        _type,
        Input("x", TensorType.INTEGER),
        Input("y", TensorType.INTEGER),
        Output("z", TensorType.INTEGER),
        infer=infer.broadcast(),
        promote=("x", "y"),
        kind="elementwise",
    )(_shift)
