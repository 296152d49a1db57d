"""What each element type is: its name, its width, its kind and the numpy type that holds it."""

from functools import cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ..error import GeError, UnsupportedError, did_you_mean
from .types import DataType

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]

# numpy has no complex type of two halves.
COMPLEX32 = np.dtype([("real", "<f2"), ("imag", "<f2")])

# The type of the real and of the imaginary part of each complex type.
PART_OF = {
    DataType.DT_COMPLEX32: DataType.DT_FLOAT16,
    DataType.DT_COMPLEX64: DataType.DT_FLOAT,
    DataType.DT_COMPLEX128: DataType.DT_DOUBLE,
}


class _TypeInfo(NamedTuple):
    name: str
    bits: int
    kind: str  # numpy's letters: b, i, u, f, c, and O for the rest
    held_as: str | None  # a type of numpy or of ml_dtypes; None where neither has one


_INFO = {
    DataType.DT_BOOL: _TypeInfo("bool", 8, "b", "bool"),
    DataType.DT_INT2: _TypeInfo("int2", 2, "i", "int2"),
    DataType.DT_INT4: _TypeInfo("int4", 4, "i", "int4"),
    DataType.DT_INT8: _TypeInfo("int8", 8, "i", "int8"),
    DataType.DT_INT16: _TypeInfo("int16", 16, "i", "int16"),
    DataType.DT_INT32: _TypeInfo("int32", 32, "i", "int32"),
    DataType.DT_INT64: _TypeInfo("int64", 64, "i", "int64"),
    DataType.DT_UINT1: _TypeInfo("uint1", 1, "u", "uint1"),
    DataType.DT_UINT2: _TypeInfo("uint2", 2, "u", "uint2"),
    DataType.DT_UINT8: _TypeInfo("uint8", 8, "u", "uint8"),
    DataType.DT_UINT16: _TypeInfo("uint16", 16, "u", "uint16"),
    DataType.DT_UINT32: _TypeInfo("uint32", 32, "u", "uint32"),
    DataType.DT_UINT64: _TypeInfo("uint64", 64, "u", "uint64"),
    DataType.DT_QINT8: _TypeInfo("qint8", 8, "i", "int8"),
    DataType.DT_QINT16: _TypeInfo("qint16", 16, "i", "int16"),
    DataType.DT_QINT32: _TypeInfo("qint32", 32, "i", "int32"),
    DataType.DT_QUINT8: _TypeInfo("quint8", 8, "u", "uint8"),
    DataType.DT_QUINT16: _TypeInfo("quint16", 16, "u", "uint16"),
    DataType.DT_FLOAT4_E1M2: _TypeInfo("float4_e1m2", 4, "f", None),
    DataType.DT_FLOAT4_E2M1: _TypeInfo("float4_e2m1", 4, "f", "float4_e2m1fn"),
    DataType.DT_HIFLOAT4: _TypeInfo("hifloat4", 4, "f", None),
    DataType.DT_FLOAT6_E2M3: _TypeInfo("float6_e2m3", 6, "f", "float6_e2m3fn"),
    DataType.DT_FLOAT6_E3M2: _TypeInfo("float6_e3m2", 6, "f", "float6_e3m2fn"),
    DataType.DT_FLOAT8_E4M3FN: _TypeInfo("float8_e4m3fn", 8, "f", "float8_e4m3fn"),
    DataType.DT_FLOAT8_E5M2: _TypeInfo("float8_e5m2", 8, "f", "float8_e5m2"),
    DataType.DT_FLOAT8_E8M0: _TypeInfo("float8_e8m0", 8, "f", "float8_e8m0fnu"),
    DataType.DT_HIFLOAT8: _TypeInfo("hifloat8", 8, "f", None),
    DataType.DT_BF16: _TypeInfo("bfloat16", 16, "f", "bfloat16"),
    DataType.DT_FLOAT16: _TypeInfo("float16", 16, "f", "float16"),
    DataType.DT_FLOAT: _TypeInfo("float32", 32, "f", "float32"),
    DataType.DT_DOUBLE: _TypeInfo("float64", 64, "f", "float64"),
    DataType.DT_COMPLEX32: _TypeInfo("complex32", 32, "c", "complex32"),
    DataType.DT_COMPLEX64: _TypeInfo("complex64", 64, "c", "complex64"),
    DataType.DT_COMPLEX128: _TypeInfo("complex128", 128, "c", "complex128"),
    DataType.DT_STRING: _TypeInfo("string", 0, "O", "object_"),
    DataType.DT_STRING_REF: _TypeInfo("string_ref", 0, "O", None),
    DataType.DT_DUAL: _TypeInfo("dual", 40, "O", None),
    DataType.DT_DUAL_SUB_INT8: _TypeInfo("dual_sub_int8", 8, "O", None),
    DataType.DT_DUAL_SUB_UINT8: _TypeInfo("dual_sub_uint8", 8, "O", None),
    DataType.DT_RESOURCE: _TypeInfo("resource", 64, "O", None),
    DataType.DT_VARIANT: _TypeInfo("variant", 64, "O", None),
    DataType.DT_UNDEFINED: _TypeInfo("undefined", 0, "O", None),
}

# Reversed, so that int8 wins over qint8.
_BY_NUMPY_NAME = {info.held_as: dtype for dtype, info in reversed(_INFO.items()) if info.held_as}

_BY_NAME = {
    **_BY_NUMPY_NAME,
    **{dtype.name[3:].lower(): dtype for dtype in DataType},
    **{info.name: dtype for dtype, info in _INFO.items()},
    **dict.fromkeys(["fp16", "f16", "half"], DataType.DT_FLOAT16),
    **dict.fromkeys(["fp32", "f32", "single"], DataType.DT_FLOAT),
    **dict.fromkeys(["fp64", "f64"], DataType.DT_DOUBLE),
    "fp8_e4m3fn": DataType.DT_FLOAT8_E4M3FN,
    "fp8_e5m2": DataType.DT_FLOAT8_E5M2,
}


def name(dtype: DataType) -> str:
    """The name that messages and manifests use, such as `float32`."""
    return _INFO[dtype].name


def bits(dtype: DataType) -> int:
    """The width of one element in a file; 0 where it varies."""
    return _INFO[dtype].bits


def byte_size(dtype: DataType, count: int) -> int:
    """The bytes that `count` elements take in a file, where narrow types are packed."""
    return (count * bits(dtype) + 7) // 8


def is_integer(dtype: DataType) -> bool:
    return _INFO[dtype].kind in "iu"


def is_float(dtype: DataType) -> bool:
    return _INFO[dtype].kind == "f"


def is_complex(dtype: DataType) -> bool:
    return _INFO[dtype].kind == "c"


def is_inexact(dtype: DataType) -> bool:
    return _INFO[dtype].kind in "fc"


def parse(text: str) -> DataType:
    """Read a type as users write it: `float16`, `fp16`, `half` or `DT_FLOAT16`, in any letter case."""
    spelling = text.strip().lower().removeprefix("dt_")
    if spelling not in _BY_NAME:
        raise GeError(f"{text!r} is not a data type.{did_you_mean(spelling, _BY_NAME)}")
    return _BY_NAME[spelling]


def from_number(number: int) -> DataType:
    """The type with this API number, as attributes such as Cast's `dst_type` give it."""
    try:
        return DataType(number)
    except ValueError:
        raise GeError(f"{number} is not the number of a GE data type") from None


@cache
def to_numpy(dtype: DataType) -> np.dtype[Any]:
    """The numpy type that holds `dtype` in memory. Only the types that need ml_dtypes import it."""
    held_as = _INFO[dtype].held_as or ""
    if dtype is DataType.DT_COMPLEX32:
        return COMPLEX32
    scalar: type[np.generic] | None = getattr(np, held_as, None)
    if scalar is None and held_as:
        import ml_dtypes

        scalar = getattr(ml_dtypes, held_as, None)
    if scalar is None:
        raise UnsupportedError(f"type {name(dtype)} has no counterpart in numpy or ml_dtypes")
    return np.dtype(scalar)


@cache
def from_numpy(dtype: np.dtype[Any]) -> DataType:
    """The GE type of a numpy type of either byte order."""
    if dtype.names and dtype.newbyteorder("<") == COMPLEX32:
        return DataType.DT_COMPLEX32
    if dtype.kind in "OSUT":
        return DataType.DT_STRING
    if dtype.name not in _BY_NUMPY_NAME:
        raise UnsupportedError(f"numpy's {dtype} has no counterpart in GE")
    return _BY_NUMPY_NAME[dtype.name]


def widened(dtype: DataType) -> DataType:
    """The type that arithmetic on `dtype` is done in: float32 for the half types and narrower."""
    kind, width = _INFO[dtype].kind, bits(dtype)
    if kind == "f" and width < 32:
        return DataType.DT_FLOAT
    if kind in "iu" and width < 8:
        return DataType.DT_INT8 if kind == "i" else DataType.DT_UINT8
    return DataType.DT_COMPLEX64 if dtype is DataType.DT_COMPLEX32 else dtype


def is_missing_from_numpy(dtype: DataType) -> bool:
    """Whether this is a narrow type that numpy itself does not have, such as bfloat16 or int4."""
    return widened(dtype) is not dtype and dtype is not DataType.DT_FLOAT16


@cache
def float_info(dtype: DataType) -> Any:
    """The `finfo` of a floating-point type, from numpy or from ml_dtypes."""
    held = to_numpy(dtype)
    if held.type.__module__ == "numpy":
        return np.finfo(held)
    import ml_dtypes

    return ml_dtypes.finfo(held)
