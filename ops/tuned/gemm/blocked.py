"""The cache-blocked GEMM loop.

Each iteration packs one block of the right factor, and multiplies each strip of the left factor by it.
Meanwhile the next strip, the next block and the rows about to be written are prefetched.
"""

import threading
from typing import Any, NamedTuple

import numpy as np

from ge.graph.dtypes import Array

from ..runtime.jit import compiled, subroutine
from ..runtime.pointers import CACHE_LINE, SQUARE, address
from ..runtime.tracing import where
from ..runtime.vectors import LANES, lanewise, load, store
from . import microkernels
from .microkernels import HEIGHT, LINES_PER_STORE, RATE_BITS, STRIP_PITCH, UNROLLED, WIDTH
from .packing import (
    PANEL,
    FloatBuffer,
    float32_at,
    pack_panels,
    pack_strip,
    pack_transposed_panels,
    plan_moves,
)

# A block of the right factor and one of sums fit a second-level cache of 512 KiB together.
BLOCK_COLUMNS = microkernels.SUMS_PITCH
BLOCK_ROWS = 43 * HEIGHT

NO_BIAS, BIAS_BY_ROW, BIAS_BY_COLUMN = range(3)

_MAX_PREFETCHES = 4096


class GemmSpec(NamedTuple):
    """The sizes of a product, the memory layout of its right factor, and its epilogue."""

    rows: int
    depth: int
    columns: int
    is_transposed: bool = False
    # Unless `run` is 0, a row is stored in runs of that many elements, `pitch` apart, like image patches.
    run: int = 0
    pitch: int = 0
    bias: int = NO_BIAS
    has_addend: bool = False
    has_relu: bool = False


class Grid(NamedTuple):
    """How many blocks there are along each dim."""

    rows: int
    depth: int
    columns: int


class _Block(NamedTuple):
    """The index of its product in the batch, and its start and length along each dim."""

    item: int
    row: int
    rows: int
    term: int
    terms: int
    column: int
    columns: int


def _aligned(size: int, dtype: type) -> Array:
    spare: Array = np.zeros(size + CACHE_LINE, dtype)
    return spare[-spare.ctypes.data % CACHE_LINE // spare.itemsize :][:size]


class _Scratch(threading.local):
    def __init__(self) -> None:
        self.arrays = (
            _aligned(PANEL * BLOCK_COLUMNS // WIDTH, np.float32),
            _aligned(SQUARE * STRIP_PITCH, np.float32),
            _aligned(BLOCK_ROWS * BLOCK_COLUMNS, np.float32),
            _aligned(2 * BLOCK_COLUMNS, np.int64),
            _aligned(_MAX_PREFETCHES + LINES_PER_STORE, np.int64),
        )


_scratch = _Scratch()


def multiply(start: int, stop: int, *operands: Any) -> None:
    """Compute these blocks of the results, numbered by product, then rows, then columns."""
    _multiply(start, stop, *(operands + _scratch.arrays))


@compiled
def _multiply(
    start: int,
    stop: int,
    gemm: GemmSpec,
    grid: Grid,
    starts: Array,
    right_rows: Array,
    left: FloatBuffer,
    right: FloatBuffer,
    bias: Array,
    addend: Array,
    y: Array,
    panel_buffer: Array,
    strip_buffer: Array,
    sum_buffer: Array,
    move_buffer: Array,
    line_buffer: Array,
) -> None:
    panels, strip = address(panel_buffer, 0), address(strip_buffer, 0)
    moves, lines = address(move_buffer, 0), address(line_buffer, 0)
    last = stop * grid.depth - 1
    for number in range(start * grid.depth, last + 1):
        block, after = _block_at(number, gemm, grid), _block_at(min(number + 1, last), gemm, grid)
        item = block.item
        left_start, right_start, bias_start = starts[item, 0], starts[item, 1], starts[item, 2]
        if gemm.is_transposed:
            right_start += block.column * gemm.depth + block.term
            pack_transposed_panels(panels, right, right_start, gemm.depth, block.terms, block.columns, strip)
        else:
            count = plan_moves(moves, block.column, block.columns, gemm.run or gemm.columns, gemm.pitch)
            row_starts = address(right_rows, block.term)
            pack_panels(panels, right, right_start, row_starts, block.terms, moves, count)
        is_complete = block.term + block.terms == gemm.depth
        strips = (block.rows + HEIGHT - 1) // HEIGHT
        for index in range(strips):
            row = block.row + index * HEIGHT
            height = min(HEIGHT, block.row + block.rows - row)
            here = left_start + row * gemm.depth + block.term
            out = (item * gemm.rows + row) * gemm.columns + block.column
            if left.itemsize == 4 and height == HEIGHT:
                factors, pitch = float32_at(left, here), gemm.depth
            else:
                pack_strip(strip, left, here, gemm.depth, height, block.terms)
                factors, pitch = strip, STRIP_PITCH

            ahead = here + HEIGHT * gemm.depth
            if index == strips - 1:
                ahead = starts[after.item, 0] + after.row * gemm.depth + after.term
            count = _list_rows(lines, 0, left.memory, left.itemsize, ahead, gemm.depth, HEIGHT, block.terms)
            if is_complete:
                count = _list_rows(lines, count, y, 4, out, gemm.columns, height, block.columns)
            if is_complete and gemm.has_addend:
                count = _list_rows(lines, count, addend, 4, out, gemm.columns, height, block.columns)
            if number < last and not gemm.run:
                count = _list_block(lines, count, right, starts[after.item, 1], after, gemm, index, strips)

            sums = address(sum_buffer, index * HEIGHT * BLOCK_COLUMNS if grid.depth > 1 else 0)
            _multiply_strip(sums, factors, pitch, panels, height, block, lines, count)
            for each in range(height if is_complete else 0):
                at = out + each * gemm.columns
                shift = address(bias, bias_start + (row + each if gemm.bias == BIAS_BY_ROW else block.column))
                row_sums = address(sums, each * BLOCK_COLUMNS)
                store_row(address(y, at), row_sums, block.columns, shift, address(addend, at), gemm)


@subroutine
def _partition(size: int, unit: int, index: int, count: int) -> tuple[int, int]:
    """The start and the length of one of `count` nearly equal parts, made of whole units."""
    units = (size + unit - 1) // unit
    start = units * index // count * unit
    return start, min(units * (index + 1) // count * unit, size) - start


@subroutine
def _block_at(number: int, gemm: GemmSpec, grid: Grid) -> _Block:
    output_block, depth_index = divmod(number, grid.depth)
    band, column_index = divmod(output_block, grid.columns)
    item, row_index = divmod(band, grid.rows)
    row, rows = _partition(gemm.rows, HEIGHT, row_index, grid.rows)
    term, terms = _partition(gemm.depth, LANES, depth_index, grid.depth)
    column, columns = _partition(gemm.columns, WIDTH, column_index, grid.columns)
    return _Block(item, row, rows, term, terms, column, columns)


@subroutine
def _list_rows(
    lines: Any, count: int, array: Array, itemsize: int, start: int, pitch: int, rows: int, length: int
) -> int:
    """Append the cache lines of some rows to a list of `count` entries, and return the new count.

    A prefetch cannot fault, so the rows need not lie within the array.
    """
    per_row = (length * itemsize + 2 * CACHE_LINE - 2) // CACHE_LINE
    first = np.int64(array.ctypes.data) + start * itemsize
    for _ in range(rows):
        if count + per_row > _MAX_PREFETCHES:
            break
        for line in range(0, per_row, LINES_PER_STORE):
            microkernels.list_lines(address(lines, count + line), first + line * CACHE_LINE)
        first += pitch * itemsize
        count += per_row
    return count


@subroutine
def _list_block(
    lines: Any,
    count: int,
    right: FloatBuffer,
    start: int,
    block: _Block,
    gemm: GemmSpec,
    part: int,
    parts: int,
) -> int:
    """`_list_rows` for one part of a block of the right factor."""
    row, rows, column, length, pitch = block.term, block.terms, block.column, block.columns, gemm.columns
    if gemm.is_transposed:
        row, rows, column, length, pitch = column, length, row, rows, gemm.depth
    first, share = _partition(rows, 1, part, parts)
    start += (row + first) * pitch + column
    return _list_rows(lines, count, right.memory, right.itemsize, start, pitch, share, length)


@subroutine
def _multiply_strip(
    sums: Any, strip: Any, pitch: int, panels: Any, height: int, block: _Block, lines: Any, count: int
) -> None:
    across = (block.columns + WIDTH - 1) // WIDTH
    share, adds = count // across, block.term > 0
    rate = ((share + 1) << RATE_BITS) // max(block.terms // UNROLLED, 1)
    for index in range(across):
        to, panel = address(sums, index * WIDTH), address(panels, index * PANEL)
        ahead = address(lines, index * share)
        if block.columns - index * WIDTH <= microkernels.NARROW_WIDTH:
            microkernels.narrow_tile(to, adds, strip, pitch, panel, block.terms, ahead, rate)
        elif height <= microkernels.SHORT_HEIGHT:
            microkernels.short_tile(to, adds, strip, pitch, panel, block.terms, ahead, rate)
        else:
            microkernels.full_tile(to, adds, strip, pitch, panel, block.terms, ahead, rate)


_relu = lanewise(lambda x: where(x <= 0, 0, x))


@subroutine
def store_row(y: Any, sums: Any, columns: int, bias: Any, addend: Any, gemm: GemmSpec) -> None:
    for at in range(0, columns, LANES):
        total = load(address(sums, at), 0, LANES)
        if gemm.bias == BIAS_BY_ROW:
            total += bias[0]
        elif gemm.bias == BIAS_BY_COLUMN:
            total += load(bias, at, columns)
        if gemm.has_addend:
            total += load(addend, at, columns)
        store(y, at, columns, _relu(total) if gemm.has_relu else total)
