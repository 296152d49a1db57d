"""Conversions between types."""

from ....error import GeError, UnsupportedError
from ....graph import DataType, dtypes
from ..builder import Value
from ..table import Call, maps
from ..types import data_type

_LARGEST = {DataType.DT_FLOAT8_E4M3FN: 448.0, DataType.DT_FLOAT8_E5M2: 57344.0}


def convert(x: Value, dtype: DataType, saturate: int) -> Value:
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
    return (
        x.op("Cast", dst_type=dtype)
        if dtype is x.dtype is DataType.DT_FLOAT16
        else convert(x, dtype, saturate)
    )


@maps("CastLike")
def cast_like(call: Call, x: Value, target: Value, *, saturate: int = 1, round_mode: str = "up") -> Value:
    return convert(x, target.dtype, saturate)


@maps("BitCast")
def bit_cast(call: Call, x: Value, *, to: int) -> Value:
    if dtypes.bits(dtype := data_type(to)) != dtypes.bits(x.dtype):
        raise GeError(f"{dtypes.name(x.dtype)} and {dtypes.name(dtype)} differ in width")
    return call.builder.node("Bitcast", x, type=dtype)[0]
