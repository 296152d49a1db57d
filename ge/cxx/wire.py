"""The messages between the C++ library and its child. src/wire.cpp is the other end.

A message lies in memory that both processes map, and only its size goes over their socket. It is a sequence
of int64s and byte strings. A byte string is its size, then its bytes, padded to a multiple of 8. A list is
its length, then its items.

A large tensor in a reply is lent: the message has only its address, and the library copies it straight from
this process. That saves one copy of three, but some sandboxes forbid it, so the library tries it first.
"""

import mmap
import os
import struct
from collections.abc import Callable, Collection, Iterable
from typing import Any, TypeVar

import numpy as np

from ..graph import Format, Tensor, TensorDesc, dtypes
from ..graph.encoding import Bytes
from ..graph.layouts import primary_format

_T = TypeVar("_T")

INT = struct.Struct("q")
_NOT_GIVEN = Format.FORMAT_RESERVED
_WORTH_LENDING = 1 << 20  # bytes


class SharedMemory:
    """The memory that holds one message at a time. Whoever writes makes it grow."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor, self._view = descriptor, memoryview(b"")

    def reserve(self, size: int) -> memoryview:
        if size > len(self._view):
            if size > os.fstat(self._descriptor).st_size:
                os.ftruncate(self._descriptor, 2 * size)
            self._view = memoryview(mmap.mmap(self._descriptor, 0))
        return self._view[:size]


class Reader:
    """Reads a request. What `view` returns is overwritten by the reply."""

    def __init__(self, message: memoryview) -> None:
        self._message, self._position = message, 0

    def integer(self) -> int:
        self._position += INT.size
        return int(INT.unpack_from(self._message, self._position - INT.size)[0])

    def view(self) -> memoryview:
        size, start = self.integer(), self._position
        self._position += size + -size % INT.size
        return self._message[start : start + size]

    def text(self) -> str:
        return str(self.view(), "utf-8", "surrogateescape")

    def name(self) -> str:
        """Programs make names from stray bytes, which a graph file could not hold as they are."""
        return str(self.view(), "utf-8", "backslashreplace")

    def integers(self) -> list[int]:
        return self.view().cast("q").tolist()

    def each(self, read_one: Callable[[], _T]) -> list[_T]:
        return [read_one() for _ in range(self.integer())]

    def options(self) -> dict[str, str]:
        return dict(self.each(lambda: (self.text(), self.text())))

    def desc(self) -> TensorDesc:
        dtype, format, origin_format, has_origin_shape = self.integers()
        shape, origin_shape = self.integers(), self.integers()
        desc = TensorDesc(shape, primary_format(format, "a TensorDesc"), dtypes.from_number(dtype))
        desc.sub_format, desc.c0 = format >> 8 & 0xFFFF, (1 << (format >> 24 & 0xF)) // 2
        if origin_format != _NOT_GIVEN:
            desc.set_origin_format(primary_format(origin_format, "a TensorDesc"))
        return desc.set_origin_shape(origin_shape) if has_origin_shape else desc

    def buffers(self) -> list[tuple[TensorDesc, memoryview]]:
        """Tensors as the program made them: the bytes need not fit the desc."""
        return self.each(lambda: (self.desc(), self.view()))


class Writer:
    """Collects a reply. Nothing is copied until `store`, and what it lends lives as long as it does."""

    def __init__(self, may_lend: bool = False) -> None:
        self.pieces: list[Any] = []
        self._may_lend = may_lend
        self._lent: list[Bytes] = []

    def integer(self, value: int) -> None:
        self.pieces.append(INT.pack(value))

    def data(self, data: Bytes) -> None:
        view = memoryview(data)  # type: ignore[arg-type]  # numpy's stubs say so only from Python 3.12
        self.pieces += [
            INT.pack(view.nbytes),
            view.cast("B") if view.nbytes else b"",
            bytes(-view.nbytes % 8),
        ]

    def text(self, text: str) -> None:
        self.data(text.encode(errors="surrogateescape"))

    def integers(self, values: Collection[int]) -> None:
        self.pieces.append(struct.pack(f"{len(values) + 1}q", INT.size * len(values), *values))

    def each(self, items: Collection[_T], write_one: Callable[[_T], object]) -> None:
        self.integer(len(items))
        for item in items:
            write_one(item)

    def desc(self, desc: TensorDesc) -> None:
        format = desc.format | desc.sub_format << 8 | desc.c0.bit_length() << 24
        origin_format = _NOT_GIVEN if desc.given_origin_format is None else desc.given_origin_format
        self.integers([desc.data_type, format, origin_format, desc.given_origin_shape is not None])
        self.integers(desc.shape)
        self.integers(desc.origin_shape)

    def tensor(self, tensor: Tensor) -> None:
        self.desc(tensor.own_desc())
        data = tensor.to_bytes() if tensor.has_data else b""
        self.integer(is_lent := self._may_lend and len(data) >= _WORTH_LENDING)
        if is_lent:
            self.integer(len(data))
            self.lend(data)
        else:
            self.data(data)

    def lend(self, data: Bytes) -> None:
        self._lent.append(data)
        self.integer(np.frombuffer(data, np.uint8).ctypes.data)


def store(memory: SharedMemory, writers: Iterable[Writer]) -> int:
    """Make one message of what the writers have collected, and return its size."""
    pieces = [piece for writer in writers for piece in writer.pieces]
    message, position = memory.reserve(sum(map(len, pieces))), 0
    for piece in pieces:
        message[position : position + len(piece)] = piece
        position += len(piece)
    return position
