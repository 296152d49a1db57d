"""The sets of element types that a port accepts."""

from collections.abc import Iterable
from typing import ClassVar, TypeAlias

from ..graph import DataType, dtypes

Types: TypeAlias = "DataType | Iterable[Types]"


class TensorType(frozenset[DataType]):
    """A set of types, made of types and of other sets: `TensorType(TensorType.FLOAT, DataType.DT_INT32)`."""

    BOOL: ClassVar["TensorType"]
    INDEX: ClassVar["TensorType"]
    SIGNED: ClassVar["TensorType"]
    UNSIGNED: ClassVar["TensorType"]
    INTEGER: ClassVar["TensorType"]
    FLOAT: ClassVar["TensorType"]
    COMPLEX: ClassVar["TensorType"]
    INEXACT: ClassVar["TensorType"]
    REAL: ClassVar["TensorType"]
    NUMBER: ClassVar["TensorType"]
    ORDINARY: ClassVar["TensorType"]
    ALL: ClassVar["TensorType"]

    def __new__(cls, *types: Types) -> "TensorType":
        members: set[DataType] = set()
        for entry in types:
            if isinstance(entry, str) or not isinstance(entry, DataType | Iterable):
                raise TypeError(f"a TensorType is made of DataTypes, not of {entry!r}")
            members |= {entry} if isinstance(entry, DataType) else TensorType(*entry)
        return super().__new__(cls, members)

    def __or__(self, other: Types) -> "TensorType":  # type: ignore[override]
        return TensorType(self, other)

    def __str__(self) -> str:
        """The members in few words, such as `floats, int32`."""
        words, rest = [], set(self)
        for word, group in _WORDS.items():
            if group <= rest:
                words.append(word)
                rest -= group
        return ", ".join([*words, *(dtypes.name(dtype) for dtype in sorted(rest))])


def _named(*names: str) -> TensorType:
    return TensorType(map(dtypes.parse, names))


TensorType.BOOL = _named("bool")
TensorType.INDEX = _named("int32", "int64")
TensorType.SIGNED = _named("int8", "int16", "int32", "int64")
TensorType.UNSIGNED = _named("uint8", "uint16", "uint32", "uint64")
TensorType.INTEGER = TensorType.SIGNED | TensorType.UNSIGNED
TensorType.FLOAT = _named("float16", "bfloat16", "float32", "float64")
TensorType.COMPLEX = _named("complex32", "complex64", "complex128")
TensorType.INEXACT = TensorType.FLOAT | TensorType.COMPLEX
TensorType.REAL = TensorType.INTEGER | TensorType.FLOAT
TensorType.NUMBER = TensorType.REAL | TensorType.COMPLEX
TensorType.ORDINARY = TensorType.NUMBER | TensorType.BOOL
TensorType.ALL = TensorType(DataType)

_WORDS = {
    "any type": TensorType.ALL,
    "integers": TensorType.INTEGER,
    "floats": TensorType.FLOAT,
    "complex types": TensorType.COMPLEX,
}
