"""The common type of mixed operands, by GE's table, which is PyTorch's and not numpy's."""

from collections.abc import Iterable
from functools import reduce

from ..error import GeError
from ..graph import DataType, dtypes
from .typesets import TensorType

_WIDE_UNSIGNED = TensorType.UNSIGNED - {DataType.DT_UINT8}
_COMPLEX_OF = {
    DataType.DT_FLOAT16: DataType.DT_COMPLEX32,
    DataType.DT_BF16: DataType.DT_COMPLEX64,
    DataType.DT_FLOAT: DataType.DT_COMPLEX64,
    DataType.DT_DOUBLE: DataType.DT_COMPLEX128,
}


def promote(types: Iterable[DataType]) -> DataType:
    """The type that operands of these types are converted to."""
    return reduce(_promote_pair, types)


def with_precision(dtype: DataType, precision: DataType) -> DataType:
    """A float or complex type with parts of the float type `precision`; any other type as it is."""
    if dtypes.is_complex(dtype):
        return _COMPLEX_OF.get(precision, dtype)
    return precision if dtypes.is_float(dtype) else dtype


def _promote_pair(a: DataType, b: DataType) -> DataType:
    low, high = sorted((a, b), key=lambda dtype: (_category(dtype), dtypes.bits(dtype)))
    if a is b or DataType.DT_UNDEFINED in (a, b):
        return a if a is b else DataType.DT_UNDEFINED
    if not {a, b} <= TensorType.ORDINARY or ({a, b} <= TensorType.REAL and {a, b} & _WIDE_UNSIGNED):
        raise GeError(f"{dtypes.name(a)} and {dtypes.name(b)} have no common type: cast one of them")
    if {a, b} == {DataType.DT_FLOAT16, DataType.DT_BF16}:
        return DataType.DT_FLOAT
    if {a, b} == {DataType.DT_INT8, DataType.DT_UINT8}:
        return DataType.DT_INT16
    if dtypes.is_complex(high) and dtypes.is_float(low):
        return max(high, _COMPLEX_OF[low], key=dtypes.bits)
    return high


def _category(dtype: DataType) -> int:
    return dtypes.is_integer(dtype) + 2 * dtypes.is_float(dtype) + 3 * dtypes.is_complex(dtype)
