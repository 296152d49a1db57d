"""A map from a tensor's logical indices to the numbers of its elements in a flat buffer."""

import math
import operator
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from ..error import GeError
from .desc import TensorDesc
from .dtypes import Array
from .layouts import Layout
from .shape import Shape
from .types import Format


class ElementMap:
    """Says where in a flat buffer each element of a tensor is. It starts row-major.

    `m[index]` reads and assigns an element's number. Numbers are computed, not stored, until one is assigned.
    """

    def __init__(self, shape: Iterable[int]) -> None:
        self._layout = Layout(Format.FORMAT_ND, Format.FORMAT_ND, tuple(Shape(shape)))
        self._table: Array | None = None
        self.shape.checked_size()

    @classmethod
    def for_desc(cls, desc: TensorDesc) -> "ElementMap":
        """The map from indices of the desc's origin shape to where its format stores them."""
        layout = Layout.of(desc)
        element_map = cls(layout.shape)
        element_map._layout = layout
        return element_map

    @property
    def shape(self) -> Shape:
        return Shape(self._layout.shape)

    def __repr__(self) -> str:
        return f"ElementMap({self.shape})"

    def __getitem__(self, index: int | Sequence[int]) -> int:
        checked = self._checked(index)
        return int(self._layout.offsets(checked) if self._table is None else self._table[checked])

    def __setitem__(self, index: int | Sequence[int], number: int) -> None:
        checked = self._checked(index)
        if not 0 <= operator.index(number) < 2**63:
            raise GeError(f"{number} cannot number an element: the first in a buffer is 0")
        if self._table is None:
            self._table = np.array(self._layout.all_offsets(), np.int64)
        self._table[checked] = number

    def index_of(self, number: int) -> tuple[int, ...]:
        """The index of the element with this number. It is an error if none has it, or several share it."""
        if self._table is None:
            index = self._layout.index_of(operator.index(number))
            found = [] if index is None else [index]
        else:
            offsets = np.flatnonzero(self._table == number)[:2].tolist()
            found = [self.shape.index(offset) for offset in offsets]
        if not found:
            raise GeError(f"no index of shape {self.shape} maps to element {number}")
        if len(found) > 1:
            raise GeError(f"element {number} is shared by indices {list(found[0])} and {list(found[1])}")
        return found[0]

    def gather(self, buffer: Any) -> Array:
        """The logical array whose elements `buffer` holds. A buffer of any shape is read row-major."""
        flat = np.asarray(memoryview(buffer) if isinstance(buffer, bytes) else buffer).reshape(-1)
        if self._table is None and flat.size == math.prod(self._layout.storage_shape):
            logical = self._layout.unpack(flat)
            return logical.copy() if np.may_share_memory(logical, flat) else logical
        numbers = np.asarray(self._layout.all_offsets() if self._table is None else self._table)
        if (needed := int(numbers.max(initial=-1)) + 1) > flat.size:
            raise GeError(f"the buffer has {flat.size} elements, but the map needs {needed}")
        return np.asarray(flat[numbers])

    def _checked(self, index: Any) -> tuple[int, ...]:
        checked = tuple(map(operator.index, index if np.iterable(index) else [index]))
        self.shape.offset(checked)
        return checked
