"""Elementwise arithmetic, comparison and logic."""

import math
from functools import reduce

from ....graph import DataType, dtypes
from ..builder import Value
from ..table import Call, choose, maps, same_inputs
from .scaling import headroom

_SAME_NAME = (
    *("Abs", "Ceil", "Erf", "Exp", "Expm1", "Floor", "Log1p", "Neg", "Reciprocal", "Round"),
    *("Acos", "Acosh", "Asin", "Asinh", "Atan", "Atanh", "Cos", "Cosh", "Sin", "Sinh", "Sqrt", "Tan"),
    *("Add", "Mul", "Sub", "Equal", "Greater", "Less", "BitwiseAnd", "BitwiseOr", "BitwiseXor"),
)

same_inputs({type: type for type in _SAME_NAME})
same_inputs(
    {
        "And": "LogicalAnd",
        "BitwiseNot": "Invert",
        "Div": "RealDiv",  # GE's Div floors integers, where ONNX's truncates
        "GreaterOrEqual": "GreaterEqual",
        "IsNaN": "IsNan",
        "LessOrEqual": "LessEqual",
        "Not": "LogicalNot",
        "Or": "LogicalOr",
        "Where": "SelectV2",
        "Xor": "NotEqual",
    }
)


@maps("Max", "Min")
def extreme(call: Call, *inputs: Value) -> Value:
    return reduce(lambda total, x: total.op(f"{call.type}imum", x), inputs)


@maps("Mean", "Sum")
def total(call: Call, *inputs: Value) -> Value:
    count, dtype = len(inputs), inputs[0].dtype
    if count == 1 or (call.type == "Sum" and (count == 2 or not dtypes.is_float(dtype))):
        return reduce(Value.__add__, inputs)
    factor = headroom(count)
    scaled = reduce(Value.__add__, (x.widened() * factor for x in inputs))
    return (scaled / (factor * count if call.type == "Mean" else factor)).cast(dtype)


@maps("Sign")
def sign(call: Call, x: Value) -> Value:
    """GE's Sign gives 0 for NaN."""
    return x.op("IsNan").where(x, x.op("Sign")) if dtypes.is_float(x.dtype) else x.op("Sign")


@maps("Pow")
def power(call: Call, x: Value, y: Value) -> Value:
    """The result has the base's type, where GE's Pow would promote."""
    if x.dtype is y.dtype:
        common = x.dtype
    elif dtypes.is_integer(x.dtype):
        common = DataType.DT_INT64 if dtypes.is_integer(y.dtype) else DataType.DT_DOUBLE
    else:
        common = DataType.DT_DOUBLE if y.dtype is DataType.DT_DOUBLE else dtypes.widened(x.dtype)
    return x.cast(common).op("Pow", y.cast(common)).cast(x.dtype)


@maps("Mod")
def mod(call: Call, a: Value, b: Value, *, fmod: int) -> Value:
    """ATC's plug-in gives Mod for both, which is wrong for the default where the signs differ."""
    return a.op("Mod" if fmod else "FloorMod", b)


@maps("BitShift")
def bit_shift(call: Call, x: Value, y: Value, *, direction: str) -> Value:
    """A count out of range shifts every bit out, where GE's operators clamp it."""
    type = choose("direction", direction, {"LEFT": "LeftShift", "RIGHT": "RightShift"})
    bits = dtypes.bits(x.dtype)
    emptied = x.op(type, x.like(bits - 1)).op(type, x.like(1))
    return ((y >= 0) & (y < bits)).where(x.op(type, y), emptied)


@maps("Clip")
def clip(
    call: Call,
    x: Value,
    low: Value | None = None,
    high: Value | None = None,
    *,
    min: float | None = None,
    max: float | None = None,
) -> Value:
    """If min is above max, ONNX gives max and ClipByValue gives min."""
    if call.version < 11:
        low, high = x.like(min), x.like(max)
    largest = float(dtypes.float_info(x.dtype).max) if dtypes.is_float(x.dtype) else None
    if largest and x.dtype is DataType.DT_DOUBLE:
        low, high = low or x.like(-largest), high or x.like(largest)
    if low and high and low.constant and high.constant and low.constant <= high.constant:
        return x.clip(low.scalar(), high.scalar())
    x = x.op("Maximum", low.scalar()) if low else x
    x = x.op("Minimum", high.scalar()) if high else x
    if not largest or (low and high):
        return x
    # A missing bound is the type's limit. As a constant, that would not fit a device's float16.
    limits = {"neginf": -math.inf if low else -largest, "posinf": math.inf if high else largest}
    return x.op("NanToNum", nan=math.nan, **limits)


@maps("IsInf")
def is_inf(call: Call, x: Value, *, detect_negative: int, detect_positive: int) -> Value:
    if detect_negative and detect_positive:
        return x.op("IsInf")
    infinity = "inf" if detect_positive else "-inf" if detect_negative else "nan"
    return x.op("Equal", x.like(float(infinity)))
