"""Attention that a graph spells out, once the compiler has made one chain of it.

For each head the keys and values are packed once. The scores of a few queries at a time then go through the
chain's formulas, the softmax and the second product. Each step does the arithmetic of its own tuned kernel.
"""

import itertools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ge.compiler.chain import Chain
from ge.compiler.passes.attention import MATMULS
from ge.compiler.passes.matching import TRANSPOSES
from ge.graph import DataType
from ge.graph.dtypes import Array
from ge.registry import Site
from ge.registry.site import Kernel

from ..nn.softmax import normalised_axes
from .elementwise.programs import Source
from .gemm import packing
from .gemm.blocked import TERMS_UNIT
from .gemm.driver import FLOAT32, MULTIPLICATIONS_PER_ELEMENT
from .gemm.epilogue import SUMS, Block, Layout, begin, make_layout
from .gemm.factors import Matrix
from .gemm.microkernels import (
    DEPTH,
    HEIGHT,
    WIDTH,
    Panels,
    Strip,
    multiply_strip,
    partition,
    strips,
)
from .runtime.arrays import allocate
from .runtime.pointers import SQUARE
from .runtime.routines import (
    REGISTER,
    Floats,
    Pointer,
    Table,
    Word,
    call,
    ceil_div,
    least,
    loop,
    round_up,
    routine,
    spill,
    vectors,
    when,
)
from .runtime.tasks import Task
from .runtime.tracing import where
from .softmax import Rows, softmax_rows
from .transposes import axis_order

_SCORES = 36_000  # at a time, so that they share the second-level cache with some keys
_KEYS = 256  # at a time


class _Heads(NamedTuple):
    """Where a tensor's matrices lie, in elements."""

    starts: Table
    pitch: Word
    scale: Floats  # one number, which multiplies it

    def of(self, address: Word, head: Word, depth: Word) -> Matrix:
        return Matrix(address + 4 * self.starts[head], self.pitch, depth)


class _Attention(NamedTuple):
    """Its tensors are the queries, keys and values, the result, and the operands of the formulas."""

    queries: Word
    keys: Word
    depth: Word
    width: Word  # of a value
    rows: Word  # the queries in an item of work
    q: _Heads
    k: _Heads
    v: _Heads
    y: _Heads
    before: Layout  # the formulas before the softmax. Its function is 0 if there are none
    after: Layout
    pack_keys: Word
    pack_values: Word
    multiply_strip: Word
    softmax: Word

    def pitches(self) -> tuple[Word, ...]:
        """Of the panels of keys and of values, and of the rows of queries, scores and sums."""
        panels = (round_up(depth, SQUARE) * WIDTH + 16 for depth in (self.depth, self.keys))
        return *panels, *(round_up(length, WIDTH) + 16 for length in (self.depth, self.keys, self.width))

    def buffers(self) -> list[Word]:
        """The sizes of those five, and of a spare strip of scores."""
        key_pitch, value_pitch, *pitches = self.pitches()
        panels = ceil_div(self.keys, WIDTH) * key_pitch, ceil_div(self.width, WIDTH) * value_pitch
        return [*panels, *((self.rows + HEIGHT) * pitch for pitch in pitches), HEIGHT * pitches[1]]


class _View(NamedTuple):
    """A chain's input as a product reads it. Strides are in elements."""

    slot: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    scale: float = 1

    @classmethod
    def contiguous(cls, slot: int, shape: tuple[int, ...]) -> "_View":
        return cls(slot, shape, tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape))))

    @classmethod
    def read_by(cls, chain: Chain, member: int, port: int) -> "_View":
        value, spec = chain.reads[member][port], chain.sites[member].inputs[port]
        assert value is not None
        assert spec is not None
        if value < chain.input_count:
            return cls.contiguous(value, spec.shape)
        site, view = chain.sites[value - chain.input_count], cls.read_by(chain, value - chain.input_count, 0)
        return (
            view.transposed(site)
            if site.node.type in TRANSPOSES
            else view._replace(scale=site.input("x2").item())
        )

    def transposed(self, site: Site, *, backwards: bool = False) -> "_View":
        order: Any = axis_order(site)
        return self.permuted(np.argsort(order).tolist() if backwards else order)

    def permuted(self, order: Sequence[int]) -> "_View":
        shape, strides = (tuple(each[axis] for axis in order) for each in (self.shape, self.strides))
        return self._replace(shape=shape, strides=strides)

    def swapped(self) -> "_View":
        return self.permuted([*range(len(self.shape) - 2), -1, -2])

    def has_rows(self) -> bool:
        return self.strides[-1] == 1 or self.shape[-1] == 1

    def heads(self, batch: Sequence[int]) -> _Heads:
        own = np.tensordot(np.array(self.strides[:-2], int), np.indices(self.shape[:-2]), 1)
        return _Heads(
            np.broadcast_to(own, batch).flatten(), self.strides[-2], np.array([self.scale], np.float32)
        )


def tune(site: Site, reference: Kernel) -> Kernel | None:
    chain, types = Chain.of(site), [member.node.type for member in Chain.of(site).sites]
    (first, second), middle = (
        (at for at, type in enumerate(types) if type in MATMULS),
        types.index("SoftmaxV2"),
    )
    scores, softmax, result = (chain.sites[at].output for at in (first, middle, second))
    q, k, v = (_View.read_by(chain, *each) for each in ((first, 0), (first, 1), (second, 1)))
    k, v = (
        view.swapped() if chain.sites[at].attrs["adj_x2"] else view for view, at in ((k, first), (v, second))
    )
    y = _View.contiguous(-1, result.shape)
    if types[second + 1 :] and types[second + 1] in TRANSPOSES:
        y = _View.contiguous(-1, chain.sites[second + 1].output.shape).transposed(
            chain.sites[second + 1], backwards=True
        )
    (*batch, queries, keys), depth, width = scores.shape, q.shape[-1], v.shape[-1]
    heads = math.prod(batch)
    is_by_rows = normalised_axes(chain.sites[middle]) == (softmax.rank - 1,) and softmax.shape[-1] == keys
    is_float32 = chain.sites[middle].input("x").dtype is softmax.dtype is DataType.DT_FLOAT
    if not (is_by_rows and is_float32) or result.size != heads * queries * width or v.shape[-2] != keys:
        return None
    if result.shape[-2] != queries or depth > DEPTH or not (q.has_rows() and y.has_rows()):
        return None
    before, after = _formulas(chain, first, middle), _formulas(chain, middle, second, queries)
    if (
        before is None
        or after is None
        or not all(each.has_rows() or each.swapped().has_rows() for each in (k, v))
    ):
        return None
    rows = min(max(_SCORES // keys // HEIGHT, 2), 8) * HEIGHT
    pack_keys, pack_values = (
        packing.pack_rows if each.has_rows() else packing.pack_columns for each in (k, v)
    )
    k, v = (view if view.has_rows() else view.swapped() for view in (k, v))
    spec = _Attention(
        queries=queries,
        keys=keys,
        depth=depth,
        width=width,
        rows=rows,
        q=q.heads(batch),
        k=k.heads(batch),
        v=v.heads(result.shape[:-2]),
        y=y.heads(result.shape[:-2]),
        before=before[0],
        after=after[0],
        pack_keys=pack_keys(FLOAT32),
        pack_values=pack_values(FLOAT32),
        multiply_strip=multiply_strip(DataType.DT_FLOAT, WIDTH),
        softmax=softmax_rows(False, DataType.DT_FLOAT, DataType.DT_FLOAT),
    )
    cost = min(rows, queries) * keys * (1 + (depth + width) / MULTIPLICATIONS_PER_ELEMENT)
    scratch = 4 * (sum(spec.buffers()) + spec.pitches()[3])
    task = Task(_attend(), spec, heads * ceil_div(queries, rows), site.settings.threads, cost, scratch)
    origins = [each.origin for each in (*before[1], *after[1])]

    def kernel(*arrays: Array) -> Sequence[Array]:
        operands = (
            arrays[each] if isinstance(each, int) else each for each in (q.slot, k.slot, v.slot, *origins)
        )
        held, output = list(map(np.ascontiguousarray, operands)), allocate(site.output)
        task(*held[:3], output, *held[3:])
        return (output,)

    return kernel


def _formulas(
    chain: Chain, source: int, end: int, queries: int | None = None
) -> tuple[Layout, list[Source]] | None:
    """The members between these two, as an epilogue, with its operands."""
    spec = chain.sites[source].output
    builder, keys = begin(spec.shape), spec.shape[-1]
    if not builder.extend(chain, range(source + 1, end), {chain.input_count + source: SUMS}):
        return None
    if len(builder.entries) == 1:
        return Layout(0, 1, np.zeros(0, np.int64)), []
    rows, (sums, *operands) = queries or spec.shape[-2], builder.sources
    layout = make_layout(
        builder, [each.strides() for each in (*operands, sums)], spec.size // (rows * keys), rows, keys
    )
    return layout and (layout, operands)


@routine
def _attend(start: Word, stop: Word, scratch: Word, spec: _Attention, tensors: Table) -> None:
    starts = itertools.accumulate(spec.buffers(), initial=0)
    keys, values, queries, scores, sums, spare, saved = (Pointer(scratch) + at for at in starts)
    key_pitch, value_pitch, query_pitch, pitch, sum_pitch = spec.pitches()
    bands, parts = ceil_div(spec.queries, spec.rows), ceil_div(spec.keys, DEPTH)

    def multiply(to: Pointer, to_pitch: Word, adds: Word, strip: Strip, panels: Panels) -> None:
        call(spec.multiply_strip, to, to_pitch, adds, strip, panels, scratch, 0)

    for number in loop(start, stop):
        head, (top, rows) = number // bands, partition(spec.queries, HEIGHT, number % bands, bands)
        with when(number.equals(start) | top.equals(0)):
            call(
                spec.pack_keys,
                Panels(keys, key_pitch, spec.keys, spec.depth),
                spec.k.of(tensors[1], head, spec.depth),
                0,
                0,
            )
            call(
                spec.pack_values,
                Panels(values, value_pitch, spec.width, spec.keys),
                spec.v.of(tensors[2], head, spec.keys),
                0,
                0,
            )
            with when(spec.k.scale[0].equals(1) ^ 1):
                _copy_row(keys, keys, spec.buffers()[0], spec.k.scale)
        for row in loop(0, rows):
            query = Pointer(spec.q.of(tensors[0], head, 0).address) + (top + row) * spec.q.pitch
            _copy_row(queries + row * query_pitch, query, spec.depth, spec.q.scale)

        for key in loop(0, spec.keys, _KEYS):
            panels = Panels(
                keys + key // WIDTH * key_pitch, key_pitch, least(_KEYS, spec.keys - key), spec.depth
            )
            for _, row, height in strips(rows):
                multiply(
                    scores + row * pitch + key,
                    pitch,
                    0,
                    Strip(queries + row * query_pitch, query_pitch, height),
                    panels,
                )

        for _, row, height in strips(rows):
            block, own = Block(head, top + row, height, 0, spec.keys), scores + row * pitch
            with when(spec.before.function > 0):
                spec.before.finish(tensors + 4, block, own, pitch, (spare, 4 * pitch))
            ends = [
                where(each.function > 0, spare.address, own.address) for each in (spec.before, spec.after)
            ]
            call(spec.softmax, 0, height, saved, Rows(spec.keys, pitch), spill(*ends))
            with when(spec.after.function > 0):
                spec.after.finish(tensors + 3 + spec.before.count, block, spare, pitch, (own, 4 * pitch))

        for part in loop(0, parts):
            key, count = partition(spec.keys, TERMS_UNIT, part, parts)
            panels = Panels(values + key * WIDTH, value_pitch, spec.width, count)
            for index, row, height in strips(rows):
                own = sums + index * HEIGHT * sum_pitch
                multiply(own, sum_pitch, part, Strip(scores + row * pitch + key, pitch, height), panels)
                with when((part + 1).equals(parts)):
                    for each in loop(0, height):
                        to = (
                            Pointer(spec.y.of(tensors[3], head, 0).address)
                            + (top + row + each) * spec.y.pitch
                        )
                        _copy_row(to, own + each * sum_pitch, spec.width, spec.y.scale)


def _copy_row(to: Pointer, row: Pointer, length: Word, scale: Pointer) -> None:
    for at, count in vectors(length, REGISTER):
        (to + at).store((row + at).load(REGISTER, count) * scale.broadcast(REGISTER), count)
