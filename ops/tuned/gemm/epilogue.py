"""Epilogues: the elementwise work that turns a block of sums into results, while it is in the cache."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ge.compiler.chain import Chain
from ge.compiler.passes.matching import RESHAPES
from ge.graph import DataType
from ge.graph.dtypes import Array
from ge.registry import Spec

from ..elementwise.codegen import Program, run_rows, tensor_types
from ..elementwise.programs import ProgramBuilder, Source, breaks, offsets
from ..runtime.arrays import allocate
from ..runtime.routines import Table, Word, call, loop, routine, when
from .microkernels import Prefetches

SUMS = 0  # the entry of a program that `begin` has started


class Block(NamedTuple):
    """A part of the result, which is a batch of matrices."""

    item: Word
    row: Word
    rows: Word
    column: Word
    columns: Word


class Layout(NamedTuple):
    """An epilogue as routines see it. Its tensors are its operands but the sums, and then the result."""

    function: Word
    count: Word  # of tensors
    strides: Table  # in bytes, for each tensor: along a row, from row to row, and to each item's start

    def address(self, tensors: Table, index: Word, block: Block) -> Word:
        step, pitch, start = (self.strides[at * self.count + index] for at in (0, 1, 2 + block.item))
        return tensors[index] + start + block.row * pitch + block.column * step

    def finish(
        self, tensors: Table, block: Block, sums: Word, pitch: Word, to: tuple[Word, Word] | None = None
    ) -> None:
        """`to` is an address and a pitch in bytes, to write to in place of the result."""
        last = self.count - 1
        to = to or (self.address(tensors, last, block), self.strides[self.count + last])
        call(self.function, self, tensors, block, sums, pitch, *to)

    def prefetch(self, tensors: Table, block: Block, prefetches: Prefetches) -> None:
        for index in loop(0, self.count):
            step, pitch = self.strides[index], self.strides[self.count + index]
            with when((step > 0) & (pitch > 0)):
                prefetches.add_rows(
                    self.address(tensors, index, block), pitch, block.rows, block.columns * step
                )


@routine
def _finish(
    program: Program,
    /,
    layout: Layout,
    tensors: Table,
    block: Block,
    sums: Word,
    pitch: Word,
    to: Word,
    to_pitch: Word,
) -> None:
    operands = range(len(tensor_types(program)) - 2)
    starts = [sums, *(layout.address(tensors, index, block) for index in operands), to]
    pitches = [pitch * 4, *(layout.strides[layout.count + index] for index in operands), to_pitch]
    run_rows(program, starts, pitches, block.rows, block.columns)


def begin(shape: tuple[int, ...], dtype: DataType = DataType.DT_FLOAT) -> ProgramBuilder:
    """A program whose first entry is the sums."""
    builder = ProgramBuilder()
    builder.operand(-1, Spec(dtype, shape), shape)
    return builder


def make_layout(
    builder: ProgramBuilder, axes: Sequence[Any], items: int, rows: int, columns: int
) -> Layout | None:
    """`axes` has the `Source.strides` of each tensor. None if one is not evenly spaced within a matrix."""
    if any(size % (rows * columns) and size != columns for each in axes for size in breaks(each)):
        return None
    positions = np.array([1, columns, *range(0, items * rows * columns, rows * columns)])
    strides = np.stack([offsets(each, positions) for each in axes], 1)
    return Layout(_finish(builder.program([True, *(strides[0] != 0).tolist()])), len(axes), strides)


@dataclass(frozen=True)
class Epilogue:
    """The rest of a chain whose first member is a product."""

    layout: Layout
    sources: Sequence[Source]
    result: Spec  # with its axes in `order`
    order: Sequence[int] | None

    @classmethod
    def of(
        cls,
        chain: Chain,
        builder: ProgramBuilder,
        rows: int,
        columns: int,
        order: Sequence[int] | None = None,
    ) -> "Epilogue | None":
        """The last entry of `builder` is the first member's result, whose axes are computed in `order`."""
        if order is not None and list(order) == sorted(order):
            order = None
        if order is not None and any(site.node.type in RESHAPES for site in chain.sites):
            return None
        if not builder.extend(
            chain, range(1, len(chain.sites)), {chain.input_count: len(builder.entries) - 1}
        ):
            return None
        result, sources = chain.sites[-1].output.like(dtype=builder.result_type), builder.sources[1:]
        axes = [each.strides(order) for each in (*sources, Source(-1, result, result.shape))]
        if (layout := make_layout(builder, axes, result.size // (rows * columns), rows, columns)) is None:
            return None
        return cls(
            layout,
            sources,
            result.like(shape=[result.shape[axis] for axis in order]) if order else result,
            order,
        )

    @classmethod
    def of_sums(cls, sums: Spec, rows: int | None = None) -> "Epilogue":
        """The one that only stores them. Its matrices have the last dims, or these many rows."""
        builder, rows, columns = begin(sums.shape, sums.dtype), rows or sums.shape[-2], sums.shape[-1]
        builder.apply("Cast", [SUMS], sums.dtype)
        layout = make_layout(
            builder, [builder.sources[0].strides()], sums.size // (rows * columns), rows, columns
        )
        assert layout is not None
        return cls(layout, (), sums, None)

    def tensors(self, arrays: Sequence[Any]) -> list[Array]:
        """The operands, from the kernel's inputs, and then a new result."""
        held: list[Any] = [
            np.ascontiguousarray(arrays[origin]) if type(origin) is int else origin
            for origin, _, _ in self.sources
        ]
        if self.order is not None:
            shapes = ((1,) * (len(self.order) - each.spec.rank) + each.spec.shape for each in self.sources)
            held = [
                np.ascontiguousarray(x.reshape(shape).transpose(self.order))
                for x, shape in zip(held, shapes, strict=True)
            ]
        held.append(allocate(self.result))
        return held

    def restored(self, result: Array) -> Array:
        return result if self.order is None else result.transpose(np.argsort(self.order))


def with_bias(
    chain: Chain, dtype: DataType = DataType.DT_FLOAT, bias_shape: tuple[int, ...] | None = None
) -> ProgramBuilder:
    """The program of a chain's first member: it adds its bias, if it has one, and rounds."""
    site = chain.sites[0]
    builder, output = begin(site.output.shape, dtype), site.output
    if "bias" in site.operator.input_index and (bias := site.input("bias")) is not None:
        spec = bias.like(shape=bias_shape or bias.shape)
        builder.apply(
            "Add", [SUMS, builder.operand(slot_of(chain, "bias"), spec, output.shape)], output.dtype
        )
    else:
        builder.apply("Cast", [SUMS], output.dtype)
    return builder


def slot_of(chain: Chain, port: str) -> int:
    """The chain's input that its first member reads at a port."""
    slot = chain.reads[0][chain.sites[0].operator.input_index[port]]
    assert slot is not None
    return slot
