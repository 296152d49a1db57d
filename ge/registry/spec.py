"""What is known of a tensor before it is computed."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from ..error import GeError
from ..graph import DataType, Format, Layout, TensorDesc, dtypes
from ..graph.casting import widen
from ..graph.dtypes import Array
from ..graph.layouts import declared_layout
from ..graph.shape import UNKNOWN_RANK, describe

SMALL = 256  # elements: enough for any tensor that describes a shape


class NotKnown(Exception):
    """A shape rule needs a rank or a value that only a run will give."""


@dataclass(frozen=True, slots=True, eq=False)
class Spec:
    """A tensor's type, its shape (-1 for an unknown dim, `(-2,)` for an unknown rank), its format, and its
    value where that is a constant."""

    dtype: DataType
    shape: tuple[int, ...] = UNKNOWN_RANK
    format: Format = Format.FORMAT_ND
    value: Array | None = None
    layout: Layout | None = None  # where the format is a blocked one: the logical tensor that it holds

    @classmethod
    def from_desc(cls, desc: TensorDesc) -> "Spec":
        return cls(desc.data_type, tuple(desc.shape), desc.format, None, declared_layout(desc))

    def to_desc(self) -> TensorDesc:
        if self.layout is not None:
            return self.layout.to_desc(self.dtype)
        return TensorDesc(self.shape, self.format, self.dtype)

    @property
    def has_rank(self) -> bool:
        return self.shape != UNKNOWN_RANK

    @property
    def is_static(self) -> bool:
        """Whether the type and every dim are known."""
        return self.dtype is not DataType.DT_UNDEFINED and (not self.shape or min(self.shape) >= 0)

    @property
    def dims(self) -> tuple[int, ...]:
        """The shape. Raises `NotKnown` if even the rank is unknown."""
        if not self.has_rank:
            raise NotKnown
        return self.shape

    @property
    def rank(self) -> int:
        return len(self.dims)

    @property
    def size(self) -> int:
        """The number of elements, or -1 if that is unknown."""
        return math.prod(self.shape) if not self.shape or min(self.shape) >= 0 or 0 in self.shape else -1

    @property
    def nbytes(self) -> int:
        """The bytes it takes in memory, or 0 if that is unknown."""
        return max(self.size, 0) * max(dtypes.bits(self.dtype) // 8, 1)

    def values(self) -> list[Any]:
        """The elements as a flat list of Python numbers. Raises `NotKnown` if it is no constant."""
        if self.value is None:
            raise NotKnown
        return list(widen(self.value).ravel().tolist())

    def item(self) -> Any:
        """The constant's only element. Raises `NotKnown` if it is no constant."""
        if self.size not in (1, -1):
            raise GeError(f"expected a single value, found {self}")
        return self.values()[0]

    def like(self, *, dtype: DataType | None = None, shape: Iterable[int] | None = None) -> "Spec":
        """Another tensor of this kind. The format carries over while the rank does."""
        dims = self.shape if shape is None else tuple(shape)
        format = self.format if len(dims) == len(self.shape) else Format.FORMAT_ND
        return Spec(self.dtype if dtype is None else dtype, dims, format)

    def __str__(self) -> str:
        return describe(self.dtype, self.shape)


UNKNOWN = Spec(DataType.DT_UNDEFINED)
