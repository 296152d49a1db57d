"""The element types that routines read and write. In registers, each is float32, float64 or int32."""

from ge.graph import DataType

from .approximations import clamp_max, clamp_min
from .halves import DECODE, ENCODE
from .tracing import FLOAT, INT8, INT32, Traced, where

# The numpy type whose pointer reads each. The half types are read as their bits.
STORAGE = {
    DataType.DT_FLOAT: "float32",
    DataType.DT_DOUBLE: "float64",
    DataType.DT_FLOAT16: "uint16",
    DataType.DT_BF16: "int16",
    DataType.DT_BOOL: "uint8",
    DataType.DT_INT8: "int8",
    DataType.DT_UINT8: "uint8",
    DataType.DT_INT32: "int32",
}
_RANGES = {
    DataType.DT_INT8: (-128, 127),
    DataType.DT_UINT8: (0, 255),
    DataType.DT_INT32: (-(2**31), 2**31 - 1),
}
INTEGERS = frozenset(_RANGES)


def decode(dtype: DataType, stored: Traced) -> Traced:
    if dtype not in INTEGERS:
        return DECODE[STORAGE[dtype]](stored)
    return stored.convert("zext" if dtype is DataType.DT_UINT8 else "sext", INT32)


def encode(dtype: DataType, value: Traced) -> Traced:
    """As the Cast operator: a float saturates into an integer type, and an integer wraps."""
    if dtype not in INTEGERS:
        return ENCODE[STORAGE[dtype]](value if value.is_float else value.convert("sitofp", FLOAT))
    if value.is_float:
        lowest, highest = _RANGES[dtype]
        # The conversion is defined only within the range, and float32 lacks the highest int32.
        within = where(value.is_nan(), 0, clamp_max(clamp_min(value, lowest), min(highest, 2**31 - 128)))
        value = where(value >= highest + 1, highest, within.convert("fptosi", INT32))
    return value if dtype is DataType.DT_INT32 else value.convert("trunc", INT8)


def rounded(dtype: DataType, value: Traced) -> Traced:
    return decode(dtype, encode(dtype, value))
