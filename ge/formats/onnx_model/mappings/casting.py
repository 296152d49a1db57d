"""Conversions between types: casts, and linear quantisation written as ordinary arithmetic."""

from ....error import GeError, UnsupportedError
from ....graph import DataType, dtypes
from ..builder import Value
from ..table import Call, maps
from ..types import data_type
from .matrix import mat_mul

_LARGEST = {DataType.DT_FLOAT8_E4M3FN: 448.0, DataType.DT_FLOAT8_E5M2: 57344.0}


def _convert(x: Value, dtype: DataType, saturate: int) -> Value:
    """With `saturate`, what is too large for a float8 type becomes its largest value."""
    if dtype is x.dtype:
        return x
    if DataType.DT_STRING in (x.dtype, dtype):
        raise UnsupportedError("GE does not convert between strings and numbers")
    if dtype is DataType.DT_FLOAT8_E8M0:
        raise UnsupportedError("GE's Cast has none of ONNX's ways of rounding to float8_e8m0")
    if dtypes.is_float(x.dtype) and dtypes.is_integer(dtype) and dtypes.bits(dtype) < 8:
        raise UnsupportedError("ONNX and GE differ on floats beyond the range of a 2-bit or 4-bit integer")
    if saturate and dtype in _LARGEST:
        wide = x if x.dtype is DataType.DT_DOUBLE else x.cast(DataType.DT_FLOAT)
        x = wide.clip(-_LARGEST[dtype], _LARGEST[dtype])
    return x.cast(dtype)


@maps("Cast")
def cast(call: Call, x: Value, *, to: int, saturate: int = 1, round_mode: str = "up") -> Value:
    """`round_mode` is for float8_e8m0 alone."""
    dtype = data_type(to)
    if dtype is x.dtype is DataType.DT_FLOAT16 and call.part_of:
        return x.op("Cast", dst_type=dtype)  # kept, since the Softmax mapping looks for it
    return _convert(x, dtype, saturate)


@maps("CastLike")
def cast_like(call: Call, x: Value, target: Value, *, saturate: int = 1, round_mode: str = "up") -> Value:
    return _convert(x, target.dtype, saturate)


@maps("BitCast")
def bit_cast(call: Call, x: Value, *, to: int) -> Value:
    if dtypes.bits(dtype := data_type(to)) != dtypes.bits(x.dtype):
        raise GeError(f"{dtypes.name(x.dtype)} and {dtypes.name(dtype)} differ in width")
    return call.builder.node("Bitcast", x, type=dtype)[0]


def _broadcastable(parameter: Value, x: Value, axis: int, block_size: int) -> Value:
    """A scale or a zero point, of the whole tensor, an axis or its blocks, shaped to broadcast with `x`."""
    if parameter.size == 1:
        return parameter.scalar()
    if block_size:
        return parameter.take(x.builder.arange(x.dim(axis)) // block_size, axis)
    return parameter.unsqueeze(*range(1, x.rank - x.axis(axis)))


def _quantised(steps: Value, zero: Value | None, dtype: DataType) -> Value:
    """Round to nearest even, add the zero point, and saturate to an integer type."""
    steps = steps.widened().op("Round")
    steps = steps + zero.cast(steps.dtype) if zero else steps
    count = 2 ** dtypes.bits(dtype)
    lowest = 0 if dtypes.name(dtype).startswith("u") else -count // 2
    return steps.clip(lowest, lowest + count - 1).cast(dtype)


def centred(x: Value, zero: Value | None) -> Value:
    """Quantised values minus their zero point, as int32."""
    x = x.cast(DataType.DT_INT32)
    return x - zero.cast(x.dtype) if zero else x


def requantised(total: Value, a_scale: Value, b_scale: Value, scale: Value, zero: Value) -> Value:
    """A sum of products of two quantised tensors, quantised again."""
    factor = a_scale.widened() * b_scale.widened() / scale.widened()
    return _quantised(total.cast(factor.dtype) * factor, zero, zero.dtype)


@maps("QuantizeLinear")
def quantize_linear(
    call: Call,
    x: Value,
    scale: Value,
    zero: Value | None = None,
    *,
    axis: int = 1,
    block_size: int = 0,
    output_dtype: int = 0,
    precision: int = 0,
    saturate: int = 1,
) -> Value:
    dtype = zero.dtype if zero else data_type(output_dtype) if output_dtype else DataType.DT_UINT8
    working = data_type(precision) if precision else scale.dtype
    if working not in (DataType.DT_FLOAT16, DataType.DT_BF16, DataType.DT_DOUBLE):
        working = DataType.DT_FLOAT
    steps = x.cast(working) / _broadcastable(scale.cast(working), x, axis, block_size)
    zero = zero and _broadcastable(zero.cast(DataType.DT_FLOAT), x, axis, block_size)
    if dtypes.is_integer(dtype):
        return _quantised(steps, zero, dtype)
    return _convert(steps + zero.cast(working) if zero else steps, dtype, saturate)


@maps("DequantizeLinear")
def dequantize_linear(
    call: Call,
    x: Value,
    scale: Value,
    zero: Value | None = None,
    *,
    axis: int = 1,
    block_size: int = 0,
    output_dtype: int = 0,
) -> Value:
    steps = x.cast(DataType.DT_FLOAT)
    if zero is not None:
        steps -= _broadcastable(zero.cast(steps.dtype), x, axis, block_size)
    y = steps * _broadcastable(scale.cast(steps.dtype), x, axis, block_size)
    return y.cast(data_type(output_dtype) if output_dtype else scale.dtype)


def _by_row(parameter: Value) -> Value:
    return parameter.unsqueeze(1) if parameter.rank == 1 and parameter.size != 1 else parameter


@maps("MatMulInteger")
def mat_mul_integer(
    call: Call, a: Value, b: Value, a_zero: Value | None = None, b_zero: Value | None = None
) -> Value:
    return mat_mul(call, centred(a, a_zero and _by_row(a_zero)), centred(b, b_zero))


@maps("QLinearMatMul")
def q_linear_mat_mul(call: Call, *inputs: Value) -> Value:
    a, a_scale, a_zero, b, b_scale, b_zero, scale, zero = inputs
    return requantised(mat_mul_integer(call, a, b, a_zero, b_zero), _by_row(a_scale), b_scale, scale, zero)
