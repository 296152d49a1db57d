"""Comparisons, logic and operations on bits."""

import numpy as np

from ge.graph import DataType
from ge.graph.dtypes import Array
from ge.registry import Attr, DynamicInput, Input, Output, Spec, TensorType, holds, infer, reg_op

from .._shared.elementwise import (
    FLOAT8,
    ORDERED,
    PAIR,
    QUANTIZED,
    as_float,
    binary,
    described,
    elementwise_op,
    unary,
)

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

for _type, _sign_test, _summary in (
    ("IsPosInf", np.isposinf, "Whether x is positive infinity."),
    ("IsNegInf", np.isneginf, "Whether x is negative infinity."),
    ("Signbit", np.signbit, "Whether x has its sign bit set, as -0 does."),
):
    reg_op(_type, *unary(ORDERED, TensorType.BOOL), infer=_VERDICT, kind="elementwise")(
        described(_sign_test, _summary)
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


@elementwise_op("Gcd", PAIR, "y", types=TensorType.INTEGER)
def gcd(x1: Array, x2: Array) -> Array:
    """The greatest common divisor of x1 and x2."""
    return np.gcd(x1, x2)


@reg_op(
    "PopulationCount",
    Input("x", TensorType.INTEGER, holds.BITS),
    Output("y", DataType.DT_UINT8),
    infer=infer.like(dtype=DataType.DT_UINT8),
    kind="elementwise",
)
def population_count(x: Array) -> Array:
    """The number of bits that are set in x, in two's complement."""
    return np.unpackbits(x.flatten().view(np.uint8)).reshape(*x.shape, 8 * x.itemsize).sum(-1, np.uint8)


@reg_op(
    "IsClose",
    *binary(TensorType.ORDINARY, TensorType.BOOL),
    Attr("rtol", float, 1e-5),
    Attr("atol", float, 1e-8),
    Attr("equal_nan", bool, False),
    infer=_VERDICT,
    promote=PAIR,
    kind="elementwise",
)
def is_close(x1: Array, x2: Array, *, rtol: float, atol: float, equal_nan: bool) -> Array:
    """Whether |x1 - x2| is at most atol + rtol * |x2|. An infinity is close only to itself."""
    return np.isclose(x1, x2, rtol, atol, equal_nan)


@reg_op(
    "ApproximateEqual",
    *binary(TensorType.NUMBER, TensorType.BOOL),
    Attr("tolerance", float, 1e-5),
    infer=_VERDICT,
    promote=PAIR,
    kind="elementwise",
)
def approximate_equal(x1: Array, x2: Array, *, tolerance: float) -> Array:
    """Whether |x1 - x2| is below `tolerance`."""
    return np.abs(as_float(x1) - x2) < tolerance


def _count_rule(x1: Spec, x2: Spec) -> Spec:
    infer.same_shape(x1=x1.shape, x2=x2.shape)
    return Spec(DataType.DT_FLOAT, ())


@reg_op(
    "DataCompare",
    Input("x1", TensorType.REAL),
    Input("x2", TensorType.REAL),
    Output("num", TensorType.FLOAT),
    Attr("atol", float, 1e-5),
    Attr("rtol", float, 1e-3),
    infer=_count_rule,
    promote=PAIR,
    kind="reduction",
    discontinuous=True,
)
def data_compare(x1: Array, x2: Array, *, atol: float, rtol: float) -> Array:
    """How many elements have |x1 - x2| above atol + rtol * |x2|. NaN does not count."""
    return np.array(np.sum(np.abs(as_float(x1) - x2) > atol + rtol * np.abs(as_float(x2))), np.float64)


@reg_op(
    "TensorEqual",
    Input("input_x", ORDERED),
    Input("input_y", ORDERED),
    Output("output_z", TensorType.BOOL),
    infer=infer.shaped(lambda: [1], DataType.DT_BOOL),
    promote=("input_x", "input_y"),
    kind="reduction",
)
def tensor_equal(x: Array, y: Array) -> Array:
    """Whether the tensors have the same shape and equal elements."""
    return np.array([np.array_equal(x, y)])


@reg_op(
    "NonFiniteCheck",
    DynamicInput("tensor_list", TensorType.FLOAT),
    Output("found_flag", TensorType.FLOAT),
    infer=infer.shaped(lambda: [1], DataType.DT_FLOAT),
    kind="reduction",
)
def non_finite_check(tensors: list[Array]) -> Array:
    """1 if any tensor holds an infinity or NaN, else 0."""
    return np.array([not all(np.isfinite(x).all() for x in tensors)], np.float64)
