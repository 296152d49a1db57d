"""Matrix multiplication in float64.

The left factor is read in place. The right one is described by tables of offsets, so that one loop serves
dense matrices, transposed ones and an image's patches. The order of a sum's terms depends only on the depth.
"""

from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple, TypeAlias

import numpy as np

from ge.compiler.passes.derived import DerivedConstants
from ge.graph.dtypes import Array
from ge.registry.settings import Settings

from ..runtime.pointers import CACHE_LINE
from ..runtime.routines import (
    REGISTER,
    Pointer,
    Table,
    Variable,
    Word,
    call,
    ceil_div,
    constant,
    least,
    loop,
    round_up,
    routine,
    vectors,
    when,
)
from ..runtime.tasks import Task
from ..runtime.tracing import DOUBLE, multiply_add, where

_Doubles: TypeAlias = Annotated[Any, "float64"]

# A tile of sums takes three quarters of the registers.
_LANES, _REGISTERS = REGISTER // 2, REGISTER // 4
_HEIGHT, _SHORT_HEIGHT, _WIDTH = 6, 2, _LANES * _REGISTERS
_BLOCK_ROWS, _BLOCK_DEPTH, _BLOCK_COLUMNS = 80 * _HEIGHT, 256, 128
_UNROLLED = 4
_MULTIPLICATIONS_PER_ELEMENT = 8  # that cost as much as one element, the thread pool's unit of work

_weights = DerivedConstants()


@dataclass(frozen=True)
class Product:
    """A batch of products. `starts` has a row for each: where its two factors and its bias begin.

    The right factor's element (k, j) lies `terms[k] + columns[j]` elements after its start.
    """

    rows: int
    terms: Array
    columns: Array
    starts: Array
    has_bias_by_row: bool = False  # else by column


class _Spec(NamedTuple):
    rows: Word
    depth: Word
    columns: Word
    bands: Word  # the blocks down the result
    block_columns: Word
    part: Word  # the terms of a block
    starts: Table
    term_offsets: Table
    column_offsets: Table  # padded to whole panels
    are_adjacent: Table  # for each vector of columns
    has_bias_by_row: Word
    multiply_strip: Word
    is_packed: Word  # whether the right factor is given as blocks of float32 panels


class Gemm:
    """Weights that meet few rows are packed at the second call, as the float32 that they came from."""

    def __init__(self, product: Product, settings: Settings, weights: Array | None = None) -> None:
        self._product, self._threads = product, settings.threads
        self._task = self._make_task(is_packed=False)
        is_worth_packing = product.rows <= _BLOCK_ROWS and len(product.starts) == 1
        self._weights = weights if is_worth_packing and settings.memory_limit is None else None
        self._packed: tuple[Task, Array] | None = None
        self._has_run = False

    def __call__(self, left: Array, right: Array, bias: Array | None, y: Array) -> None:
        if self._has_run and (weights := self._weights) is not None:
            self._weights, self._packed = None, self._pack(weights)
        self._has_run = True
        task, right = self._packed or (self._task, np.ascontiguousarray(right))
        task(np.ascontiguousarray(left), right, bias if bias is None else np.ascontiguousarray(bias), y)

    def _part(self) -> int:
        depth = len(self._product.terms)
        return int(ceil_div(depth, ceil_div(depth, _BLOCK_DEPTH)))

    def _make_task(self, is_packed: bool) -> Task:
        product, part = self._product, self._part()
        rows, depth, columns = product.rows, len(product.terms), len(product.columns)
        offsets = _padded(product.columns, _WIDTH)
        are_adjacent = (np.diff(offsets.reshape(-1, _LANES)) == 1).all(1)
        # Shallow blocks are wider.
        width = _BLOCK_COLUMNS * (1 if is_packed else min(_BLOCK_DEPTH // part, 4))
        bands, across = ceil_div(rows, _BLOCK_ROWS), len(product.starts) * ceil_div(columns, width)
        if bands * across < 4 * self._threads and bands * across % self._threads:
            bands = min(round_up(bands, self._threads), ceil_div(rows, _HEIGHT))
        tables = (
            np.ascontiguousarray(each, np.int64)
            for each in (product.starts, product.terms, offsets, are_adjacent)
        )
        starts, terms, offsets, are_adjacent = tables
        multiply = _multiply_strip("float32" if is_packed else "float64")
        spec = _Spec(
            rows,
            depth,
            columns,
            bands,
            width,
            part,
            starts,
            terms,
            offsets,
            are_adjacent,
            product.has_bias_by_row,
            multiply,
            is_packed,
        )
        cost = max(rows / bands, _HEIGHT) * depth * min(columns, width) / _MULTIPLICATIONS_PER_ELEMENT
        return Task(_multiply_blocks(), spec, bands * across, self._threads, cost, part * width * 8)

    def _pack(self, weights: Array) -> tuple[Task, Array] | None:
        terms, columns, part = self._product.terms, self._product.columns, self._part()

        def compute() -> Array:
            narrow = weights.astype(np.float32).reshape(-1)
            if not np.array_equal(narrow, weights.reshape(-1)):
                return narrow[:0].copy()
            down = _padded(terms, part).reshape(-1, 1, part, 1)
            across = _padded(columns, _BLOCK_COLUMNS).reshape(-1, _BLOCK_COLUMNS // _WIDTH, 1, _WIDTH)
            return np.stack([narrow.take(down + block) for block in across])

        recipe = ("float32 panels", len(terms), len(columns), int(terms[-1]), int(columns[-1]))
        packed = _weights.get(recipe, [weights], compute)
        return (self._make_task(is_packed=True), packed) if packed.size else None


def _padded(offsets: Array, unit: int) -> Array:
    """The last one is repeated, up to a multiple of `unit`."""
    return np.pad(offsets, (0, -len(offsets) % unit), "edge")


class _Strip(NamedTuple):
    """A few rows of the left factor and of the result, and the block of panels that they meet."""

    left: _Doubles
    y: _Doubles
    height: Word
    terms: Word
    columns: Word
    panels: Word
    adds: Word  # whether the result holds the sums of earlier terms
    ahead: Word  # what to prefetch, advancing by `rate` bytes in each round of terms
    rate: Word


@routine
def _multiply_blocks(start: Word, stop: Word, scratch: Word, spec: _Spec, tensors: Table) -> None:
    """The blocks of the results are numbered by product, then rows, then columns."""
    across, strips = ceil_div(spec.columns, spec.block_columns), ceil_div(spec.rows, _HEIGHT)
    packed_bytes, parts = spec.part * _BLOCK_COLUMNS * 4, ceil_div(spec.depth, spec.part)
    for number in loop(start, stop):
        item, band = number // across // spec.bands, number // across % spec.bands
        column = number % across * spec.block_columns
        columns = least(spec.columns - column, spec.block_columns)
        first, last = strips * band // spec.bands, strips * (band + 1) // spec.bands
        left, right, bias = (Pointer(tensors[at], "float64") + spec.starts[item * 3 + at] for at in range(3))
        y = Pointer(tensors[3], "float64") + item * spec.rows * spec.columns + column
        share = where(spec.is_packed > 0, packed_bytes // (last - first), 0)
        for part in loop(0, parts):
            term = part * spec.part
            terms = least(spec.depth - term, spec.part)
            panels = where(
                spec.is_packed > 0, tensors[1] + (number % across * parts + part) * packed_bytes, scratch
            )
            with when(spec.is_packed.equals(0)):
                _pack_block(Pointer(scratch, "float64"), right, spec, term, terms, column, columns)
            rate = share * _UNROLLED // (terms * (_BLOCK_COLUMNS // _WIDTH))
            for index in loop(first, last):
                row = index * _HEIGHT
                ahead = panels + where(share > 0, packed_bytes + (index - first) * share, 0)
                height, to = least(spec.rows - row, _HEIGHT), y + row * spec.columns
                strip = _Strip(
                    left + row * spec.depth + term, to, height, terms, columns, panels, part, ahead, rate
                )
                call(spec.multiply_strip, strip, spec.depth, spec.columns, spec.part)
                with when((part + 1).equals(parts) & (tensors[2] > 0)):
                    _add_bias(strip, bias + where(spec.has_bias_by_row > 0, row, column), spec)


def _pack_block(
    panels: Pointer, right: Pointer, spec: _Spec, term: Word, terms: Word, column: Word, columns: Word
) -> None:
    for first in loop(0, terms, 16):  # a few rows at a time, so that each is read in order
        for at in loop(0, columns, _LANES):
            to, offsets = (
                panels + at // _WIDTH * spec.part * _WIDTH + at % _WIDTH,
                spec.column_offsets + column + at,
            )
            sources, end = [right + offsets[lane] for lane in range(_LANES)], least(first + 16, terms)
            is_whole = spec.are_adjacent[(column + at) // _LANES]
            with when(is_whole > 0):
                for index in loop(first, end):
                    source = sources[0] + spec.term_offsets[term + index]
                    source.prefetch(4 * CACHE_LINE)
                    (to + index * _WIDTH).store(source.load(_LANES))
            with when(is_whole.equals(0)):
                for index in loop(first, end):
                    offset = spec.term_offsets[term + index]
                    for lane, source in enumerate(sources):
                        (to + index * _WIDTH)[lane] = source[offset]


def _add_bias(strip: _Strip, bias: Pointer, spec: _Spec) -> None:
    for row in loop(0, strip.height):
        y = strip.y + row * spec.columns
        with when(spec.has_bias_by_row > 0):
            for at, count in vectors(strip.columns, _LANES):
                (y + at).store((y + at).load(_LANES, count) + (bias + row).broadcast(_LANES), count)
        with when(spec.has_bias_by_row.equals(0)):
            for at, count in vectors(strip.columns, _LANES):
                (y + at).store((y + at).load(_LANES, count) + (bias + at).load(_LANES, count), count)


@routine
def _multiply_strip(storage: str, /, strip: _Strip, left_pitch: Word, y_pitch: Word, part: Word) -> None:
    rows = [strip.left + least(row, strip.height - 1) * left_pitch for row in range(_HEIGHT)]
    ahead, whole_terms = Variable(strip.ahead), strip.terms // _UNROLLED * _UNROLLED

    def tile(column: Word, height: int, registers: int) -> None:
        panel, y = Pointer(strip.panels, storage) + column * part, strip.y + column
        totals = [[Variable(constant(0, DOUBLE, _LANES)) for _ in range(registers)] for _ in range(height)]
        upcoming = strip.left + (column // _WIDTH * 2 % _HEIGHT + _HEIGHT) * left_pitch

        def add_term(term: Word, offset: int) -> None:
            loaded = [
                (panel + term * _WIDTH + (offset * _WIDTH + at * _LANES)).load(_LANES)
                for at in range(registers)
            ]
            columns = [each if storage == "float64" else each.convert("fpext", DOUBLE) for each in loaded]
            for row, own in zip(rows, totals, strict=False):
                factor = (row + term + offset).broadcast(_LANES)
                for other, total in zip(columns, own, strict=True):
                    total.value = multiply_add(factor, other, total.value)

        for row in loop(0, strip.height):
            (y + row * y_pitch).prefetch(size=registers * _LANES * 8)
        for term in loop(0, whole_terms, _UNROLLED):
            for offset in range(_UNROLLED):
                if offset < 2:
                    (upcoming + offset * left_pitch + term).prefetch()
                elif storage == "float32":
                    Pointer(ahead.value).prefetch((offset - 2) * CACHE_LINE)
                add_term(term, offset)
            ahead.value += strip.rate
        for term in loop(whole_terms, strip.terms):
            add_term(term, 0)
        last_count = least(strip.columns - column - (registers - 1) * _LANES, _LANES)
        for index, own in enumerate(totals):
            with when(strip.height > index):
                places = [
                    (y + index * y_pitch + at * _LANES, last_count if at == registers - 1 else None)
                    for at in range(registers)
                ]
                with when(strip.adds > 0):
                    for (place, count), total in zip(places, own, strict=True):
                        total.value += place.load(_LANES, count)
                for (place, count), total in zip(places, own, strict=True):
                    place.store(total.value, count)

    for column in loop(0, strip.columns, _WIDTH):
        needed = least(ceil_div(strip.columns - column, _LANES), _REGISTERS)
        is_short = (strip.height <= _SHORT_HEIGHT) & needed.equals(_REGISTERS)
        with when(is_short):
            tile(column, _SHORT_HEIGHT, _REGISTERS)
        for registers in range(1, _REGISTERS + 1):
            with when(needed.equals(registers) & (is_short ^ 1)):
                tile(column, _HEIGHT, registers)
