"""Turning the members of a chain into a program, and finding where its operands lie."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ge.compiler.chain import Chain
from ge.compiler.passes.matching import RESHAPES
from ge.graph import DataType
from ge.graph.dtypes import Array
from ge.registry import Spec

from ..runtime.elements import STORAGE
from .codegen import Instruction, Operand, Program
from .formulas import formula_for


class Source(NamedTuple):
    """An operand: a kernel's input by its slot, or a constant. `spec` broadcasts to `shape`."""

    origin: int | Array
    spec: Spec
    shape: tuple[int, ...]

    def strides(self, order: Sequence[int] | None = None) -> list[tuple[int, int]]:
        """The length and the stride in bytes of each axis, last first, merged where they can be.

        With an `order`, they are those of a contiguous copy whose axes are in that order.
        """
        own = (1,) * (len(self.shape) - self.spec.rank) + self.spec.shape
        axes: list[tuple[int, int]] = []
        size = self.spec.nbytes // self.spec.size
        for axis in reversed(range(len(own)) if order is None else order):
            length, stride = self.shape[axis], size if own[axis] > 1 else 0
            size *= own[axis]
            if length > 1 and axes and bool(stride) == bool(axes[-1][1]):
                axes[-1] = axes[-1][0] * length, axes[-1][1]
            elif length > 1:
                axes.append((length, stride))
        return axes


@dataclass
class ProgramBuilder:
    """Each method that adds an entry returns its number."""

    sources: list[Source] = field(default_factory=list)
    entries: list[DataType | Instruction] = field(default_factory=list)  # a type stands for an operand
    _numbers: dict[object, int] = field(default_factory=dict)

    def operand(self, origin: int | Array, spec: Spec, shape: tuple[int, ...]) -> int:
        """An input that is broadcast in two ways is two operands."""
        key = (origin, spec.shape, shape) if isinstance(origin, int) else len(self.entries)
        if key not in self._numbers:
            self._numbers[key] = len(self.entries)
            self.sources.append(Source(origin, spec, shape))
            self.entries.append(spec.dtype)
        return self._numbers[key]

    def apply(self, formula: str, reads: Sequence[int], dtype: DataType) -> int:
        self.entries.append(Instruction(formula, tuple(reads), dtype))
        return len(self.entries) - 1

    def extend(self, chain: Chain, members: Sequence[int], known: dict[int, int]) -> bool:
        """Add these members of a chain, or return False if one has no formula.

        `known` has the entries that hold some of the chain's values, and gets those of the members.
        """
        for index in members:
            site, reads = chain.sites[index], [read for read in chain.reads[index] if read is not None]
            if site.node.type in RESHAPES:
                known[chain.input_count + index] = known[reads[0]]
                continue
            if (found := formula_for(site)) is None:
                return False
            shape, given = site.output.shape, zip(reads, filter(None, site.inputs), found.shapes, strict=True)
            values = [
                known[read] if read in known else self.operand(read, Spec(spec.dtype, aligned), shape)
                for read, spec, aligned in given
            ]
            scalar = Spec(
                site.output.dtype if site.output.dtype is DataType.DT_DOUBLE else DataType.DT_FLOAT, ()
            )
            numbers = (np.array(number, STORAGE[scalar.dtype]) for number in found.scalars)
            values += [self.operand(number, scalar, shape) for number in numbers]
            known[chain.input_count + index] = self.apply(found.formula, values, site.output.dtype)
        return True

    @property
    def result_type(self) -> DataType:
        last = self.entries[-1]
        return last.dtype if isinstance(last, Instruction) else last

    def program(self, varies: Sequence[bool]) -> Program:
        """Given for each source whether it varies along a row."""
        flags = iter(varies)
        return tuple(
            each if isinstance(each, Instruction) else Operand(each, next(flags)) for each in self.entries
        )


def offsets(axes: Sequence[tuple[int, int]], positions: Array) -> Array:
    """Where the elements at these positions of the flattened result lie, given `Source.strides`."""
    total = np.zeros_like(positions)
    for length, stride in axes:
        positions, index = np.divmod(positions, length)
        total += index * stride
    return total


def breaks(axes: Sequence[tuple[int, int]]) -> list[int]:
    """The numbers of elements after which each of `Source.strides` but the last starts again."""
    return [int(each) for each in np.cumprod([length for length, _ in axes[:-1]], dtype=np.int64)]
