"""A tensor that is read from its file a part at a time, and giving a type and shape to raw bytes."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...error import GeError, located
from ...graph import DataType, TensorDesc, dtypes, encoding
from ...graph.dtypes import Array
from ...graph.limits import MAX_RANK
from ...graph.shape import UNKNOWN_RANK, describe
from .byte_sources import ByteSource, InMemory, ReadBytes

_WINDOW_BITS = 16  # scattered elements are read in spans of at most 2**16
_USUAL_TYPES = (
    *(DataType.DT_DOUBLE, DataType.DT_FLOAT, DataType.DT_FLOAT16),
    *(DataType.DT_COMPLEX128, DataType.DT_COMPLEX64),
    *(DataType.DT_INT64, DataType.DT_INT32, DataType.DT_INT16, DataType.DT_INT8),
)


@dataclass(frozen=True)
class StoredTensor:
    """`size` bytes at `offset` in `source`. For a bare file, `desc` has no type and an unknown rank."""

    name: str  # what messages call it
    source: ByteSource
    offset: int
    size: int
    desc: TensorDesc
    held_as: np.dtype[Any] | None = None  # numpy's own encoding, where it is not GE's
    column_major: bool = False

    @classmethod
    def of(cls, array: Array, name: str, desc: TensorDesc | None = None) -> "StoredTensor":
        """An array in memory, read as a file would be."""
        desc = desc or TensorDesc(array.shape, data_type=dtypes.from_numpy(array.dtype))
        if array.dtype.kind in "OT":
            array = np.array(array.tolist(), str)
        data = np.ascontiguousarray(array).reshape(-1).view(np.uint8)
        return cls(name, InMemory(data), 0, data.size, desc, array.dtype)

    @property
    def dtype(self) -> DataType:
        return self.desc.data_type

    @property
    def count(self) -> int:
        return math.prod(self.desc.shape)

    @property
    def is_bare(self) -> bool:
        """Whether the type or the shape is still unknown, as for a raw .bin file."""
        return self.dtype is DataType.DT_UNDEFINED or self.desc.shape.is_unknown_shape()

    def as_type(self, dtype: DataType) -> "StoredTensor":
        """The same bits as `dtype`, if a .npy file has no other way to hold that type."""
        if self.held_as is None or dtype is self.dtype:
            return self
        held, width = self.held_as, max(dtypes.bits(dtype), 8)
        is_bits = (held.type is np.void and not held.names) or held.kind == "u"
        same_values = dtypes.is_integer(dtype) and held.kind in "iu" and held == dtypes.to_numpy(dtype)
        if same_values or (is_bits and dtypes.is_missing_from_numpy(dtype) and held.itemsize * 8 == width):
            return replace(self, desc=self.desc.copy().set_data_type(dtype))
        return self

    def described(self, desc: TensorDesc, what: str = "") -> "StoredTensor":
        """Read bare bytes as `desc`, finding one unknown dim from the size. `what` names it in errors."""
        if self.held_as is not None:
            typed = self.as_type(desc.data_type)
            return typed.reshaped(desc.shape) if self.desc.shape.is_unknown_shape() else typed
        dtype, shape = desc.data_type, list(desc.shape)
        wanted = f"{what} ({describe(dtype, shape)})" if what else describe(dtype, shape)
        if dtype is DataType.DT_UNDEFINED:
            raise GeError(
                f"{self.name} is bare data and its type is unknown: give --dtype, or --graph to compare"
            )
        if tuple(shape) == UNKNOWN_RANK or shape.count(-1) > 1:
            raise GeError(f"{self.name} is bare data, which leaves the shape of {wanted} open: give --shape")
        if -1 in shape:
            step = math.prod(dim for dim in shape if dim != -1) * dtypes.bits(dtype)
            length = self.size * 8 // step if step else 0
            if not step or (length * step + 7) // 8 != self.size:
                raise GeError(f"{self.name} has {self.size} bytes, which fit no size of {wanted}")
            shape[shape.index(-1)] = length
        check_shape(shape, self.name)
        count = math.prod(shape)
        if dtype is not DataType.DT_STRING and (needed := dtypes.byte_size(dtype, count)) != self.size:
            hint = _size_hint(self.size, count, dtype)
            raise GeError(f"{self.name} has {self.size} bytes, but {wanted} needs {needed}{hint}")
        return replace(self, desc=desc.copy().set_shape(shape))

    def reshaped(self, shape: Sequence[int]) -> "StoredTensor":
        """The same elements, of a known type, in another shape."""
        count = self.size // self.held_as.itemsize if self.held_as is not None else self.count
        known = math.prod(dim for dim in shape if dim >= 0)
        dims = [count // known if dim < 0 and known else dim for dim in shape]
        if math.prod(dims) != count or min(dims, default=0) < 0 or (self.column_major and self.count > 1):
            raise GeError(f"{self.name} has {count} elements, which cannot be read as shape {list(shape)}")
        return replace(self, desc=self.desc.copy().set_shape(dims))

    def array(self) -> Array:
        """All the elements, in the stored shape."""
        with self.reader() as read:
            flat = read(0, self.count)
        return flat.reshape(self.desc.shape, order="F" if self.column_major else "C")

    @contextmanager
    def reader(self) -> Iterator[Callable[[int, int], Array]]:
        """A function from a first element and a count to those elements, numbered as they are stored."""
        if self.is_bare:
            raise GeError(f"{self.name} does not say what type it holds: give --dtype")
        with self.source.open() as read_bytes:
            if self.dtype is DataType.DT_STRING and self.held_as is None:
                texts = self._decode(read_bytes(self.offset, self.size), self.count)
                yield lambda start, count: texts[start : start + count]
            else:
                yield lambda start, count: self._read(read_bytes, start, count)

    def take(self, numbers: Array) -> Array:
        """The elements with these row-major numbers in the stored shape. Little else is read."""
        positions = self._positions(numbers.reshape(-1))
        windows = positions >> _WINDOW_BITS
        if self.count >> _WINDOW_BITS < 2**16:
            windows = windows.astype(np.uint16)  # which numpy sorts in linear time
        order = np.argsort(windows, kind="stable")
        edges = [0, *(np.flatnonzero(np.diff(windows[order])) + 1), order.size] if order.size else []
        with self.reader() as read:
            taken = np.empty(positions.size, read(0, 0).dtype)
            for start, stop in itertools.pairwise(edges):
                wanted = positions[order[start:stop]]
                first = int(wanted.min())
                taken[order[start:stop]] = read(first, int(wanted.max()) + 1 - first)[wanted - first]
        return taken.reshape(numbers.shape)

    def byte_offset(self, number: int) -> int | None:
        """Where an element starts in its file, or in its member of an archive."""
        width = self.held_as.itemsize * 8 if self.held_as is not None else dtypes.bits(self.dtype)
        if self.source.path is None or not width:
            return None
        return self.offset + int(self._positions(np.array([number]))[0]) * width // 8

    def _positions(self, numbers: Array) -> Array:
        shape = self.desc.shape
        if not self.column_major or len(shape) < 2 or not numbers.size:
            return numbers
        return np.asarray(np.ravel_multi_index(np.unravel_index(numbers, shape), shape, order="F"))

    def _read(self, read_bytes: ReadBytes, start: int, count: int) -> Array:
        if (held := self.held_as) is not None:
            data = read_bytes(self.offset + start * held.itemsize, count * held.itemsize)
            if self.dtype is DataType.DT_BOOL:
                return self._decode(data, count)
            try:
                return encoding.native(data.view(held)).view(dtypes.to_numpy(self.dtype))
            except (ValueError, SystemError) as error:
                raise GeError(f"{self.name} holds text that cannot be decoded: {error}") from None
        width = dtypes.bits(self.dtype)
        skipped = start % (8 // math.gcd(width, 8))  # packed elements may start within a byte
        first_byte = self.offset + (start - skipped) * width // 8
        data = read_bytes(first_byte, dtypes.byte_size(self.dtype, skipped + count))
        return self._decode(data, skipped + count)[skipped:]

    def _decode(self, data: Array, count: int) -> Array:
        try:
            return encoding.decode(data, self.dtype, [count])
        except GeError as error:
            raise located(self.name, error) from None


def tensor_or_error(opener: Callable[..., StoredTensor], *arguments: Any) -> StoredTensor | GeError:
    """Return the error instead of raising it, so that one bad tensor does not hide the others."""
    try:
        return opener(*arguments)
    except GeError as error:
        return error


def check_shape(shape: Sequence[int], where: str) -> None:
    """Refuse a shape from a file that no array could have, even an empty one."""
    if len(shape) > MAX_RANK:
        raise GeError(f"{where} has rank {len(shape)}, above the limit of {MAX_RANK}")
    if min(shape, default=0) < 0 or math.prod(dim or 1 for dim in shape) >= 2**56:
        raise GeError(f"{where} has the impossible shape {list(shape)}")


def _size_hint(size: int, count: int, expected: DataType) -> str:
    fitting = [dtype for dtype in _USUAL_TYPES if count and dtypes.byte_size(dtype, count) == size]
    fitting.sort(key=lambda dtype: dtypes.is_integer(dtype) != dtypes.is_integer(expected))
    if dtypes.is_complex(expected):
        fitting.sort(key=lambda dtype: not dtypes.is_complex(dtype))
    return f". The size fits {dtypes.name(fitting[0])}: was it saved without astype?" if fitting else ""
