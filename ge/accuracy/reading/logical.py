"""Reading a stored tensor in its logical shape and order, whatever layout its file has."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ...formats.tensors.stored_tensor import StoredTensor
from ...graph import DataType, TensorDesc
from ...graph.dtypes import Array
from ...graph.layouts import Layout

BLOCK = 1 << 15  # elements: the working arrays of one block stay in a core's cache
_READ_BYTES = 16 << 20  # enough to be mapped, not copied
_GATHER = 32 * BLOCK  # scattered reads cost less for each element when there are more of them


@dataclass(frozen=True)
class LogicalTensor:
    """Elements are numbered row-major in the logical shape."""

    stored: StoredTensor
    layout: Layout

    @classmethod
    def of(cls, array: Array, desc: TensorDesc | None = None, name: str = "the array") -> "LogicalTensor":
        stored = StoredTensor.of(array, name, desc)
        return cls(stored, Layout.of(stored.desc))

    @classmethod
    def as_stored(cls, stored: StoredTensor) -> "LogicalTensor":
        """The tensor with the shape and order of its storage, whatever origin its desc names."""
        return cls(stored, Layout(stored.desc.format, stored.desc.format, tuple(stored.desc.shape)))

    @property
    def dtype(self) -> DataType:
        return self.stored.dtype

    @property
    def shape(self) -> tuple[int, ...]:
        return self.layout.shape

    @property
    def count(self) -> int:
        return math.prod(self.shape)

    def array(self) -> Array:
        return self.layout.unpack(self.stored.array())

    def blocks(self) -> Iterator[Array]:
        """All the elements, `BLOCK` at a time, in memory that does not grow with the tensor."""
        for run in self._runs():
            for start in range(0, run.size, BLOCK):
                yield run[start : start + BLOCK]

    def take(self, numbers: Array) -> Array:
        return self.stored.take(self._in_storage(numbers))

    def byte_offset(self, number: int) -> int | None:
        return self.stored.byte_offset(int(self._in_storage(np.array([number]))[0]))

    def _runs(self) -> Iterator[Array]:
        count = self.count
        if count > BLOCK:
            # Until glibc has freed one large buffer, it returns each block's memory to the system. The page
            # faults that follow make a comparison three times slower.
            np.empty(_READ_BYTES, np.uint8)
        if self.layout.is_identity and not self.stored.column_major:
            with self.stored.reader() as read:
                step = _READ_BYTES // read(0, 0).itemsize
                for start in range(0, count, step):
                    yield read(start, min(step, count - start))
        elif self.stored.count <= 4 * _GATHER:
            yield self.array().reshape(-1)
        else:
            for start in range(0, count, _GATHER):
                yield self.take(np.arange(start, min(start + _GATHER, count)))

    def _in_storage(self, numbers: Array) -> Array:
        if self.layout.is_identity or not numbers.size or not self.shape:
            return numbers
        return np.asarray(self.layout.offsets(np.unravel_index(numbers, self.shape)))
