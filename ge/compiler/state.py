"""The tensors that a graph may write to: Variables and RefData."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import numpy as np

from ..error import GeError
from ..graph import Node, Port
from ..graph.dtypes import Array
from ..graph.forking import Lock


class Cell:
    """The current value of a Variable or a RefData. A write replaces the array, and never changes it."""

    __slots__ = ("is_written", "name", "value")

    def __init__(self, name: str, value: Array | None) -> None:
        self.name, self.value, self.is_written = name, value, False

    def read(self) -> Array:
        if self.value is None:
            raise GeError(f"variable {self.name!r} has no value yet: run a graph that assigns it first")
        return self.value

    def write(self, value: Array) -> None:
        # The copy cuts it loose from the caller's arrays and from memory that a plan uses again.
        self.value, self.is_written = np.array(value, order="C"), True
        self.value.setflags(write=False)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.read(), dtype=dtype, copy=copy)


class Buffer(Cell):
    """An input's memory under `ge.run.updateInputs`. A write changes the array itself, and all its views."""

    __slots__ = ("memory", "root")

    def __init__(self, name: str, memory: Array, root: "Buffer | None" = None) -> None:
        super().__init__(name, memory.view())
        self.read().setflags(write=False)
        self.memory, self.root = memory, root

    def view(self, shape: Sequence[int]) -> "Buffer":
        return Buffer(self.name, self.memory.reshape(shape), self.root or self)

    def write(self, value: Array) -> None:
        if value.__array_interface__ != self.memory.__array_interface__:
            self.memory[...] = value
        (self.root or self).is_written = True


_lent: ContextVar[Sequence[Array]] = ContextVar("lent", default=())


@contextmanager
def lending(arrays: Sequence[Array]) -> Iterator[None]:
    """Let the kernel that runs meanwhile change these operands."""
    token = _lent.set(arrays)
    try:
        yield
    finally:
        _lent.reset(token)


def updatable(x: Array) -> Array:
    """The array in which a kernel updates its input `x`: a row-major copy, unless `x` is lent to it."""
    is_lent = x.flags.writeable and any(np.may_share_memory(x, each) for each in _lent.get())
    return x if is_lent else np.array(x, order="C")


class Variables:
    """A session's variables, by name."""

    def __init__(self) -> None:
        self._values: dict[str, Array | None] = {}
        self._lock = Lock()

    @contextmanager
    def transaction(self) -> Iterator[dict[str, Cell]]:
        """Lend the variables to one run at a time. What it wrote is kept only if it succeeds."""
        with self._lock:
            cells = {name: Cell(name, value) for name, value in self._values.items()}
            yield cells
            self._values.update({name: cell.value for name, cell in cells.items() if cell.is_written})


def read_sources(node: Node) -> list[Port | None]:
    """The port whose value each input needs. An Assign needs no old value, so the new one stands for it."""
    return [node.inputs[1]] * 2 if node.type == "Assign" else list(node.inputs)
