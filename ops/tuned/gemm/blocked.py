"""The compiled loop of a matrix product, over blocks that fit the caches.

A step packs one block of the right factor, and multiplies each strip of the left factor by it. While a strip
is multiplied, the next strip, the next block and the rows about to be written are prefetched.
"""

import threading
from typing import Any, NamedTuple

import numpy as np

from ge.graph.dtypes import Array

from ..runtime.jit import compiled, subroutine
from ..runtime.pointers import address
from ..runtime.tracing import where
from ..runtime.vectors import LANES, lanewise, load, store
from . import microkernels as tiles
from .microkernels import HEIGHT, LINE, WIDTH
from .packing import PANEL, Floats, float32_at, pack_panels, pack_strip, pack_transposed_panels, plan_moves

# A block of the right factor and one of sums fit a second-level cache of 512 KiB together.
BLOCK_COLUMNS = tiles.SUMS_PITCH
BLOCK_ROWS = 43 * HEIGHT

NO_BIAS, BIAS_BY_ROW, BIAS_BY_COLUMN = range(3)

_MOST_WANTED = 4096


class Form(NamedTuple):
    """The sizes of a product, how its right factor lies in memory, and what is done to its sums."""

    rows: int
    depth: int
    columns: int
    is_transposed: bool = False
    # Unless `run` is 0, a row lies in runs of that many elements, `pitch` apart, as an image's patches do.
    run: int = 0
    pitch: int = 0
    bias: int = NO_BIAS
    has_addend: bool = False
    rectifies: bool = False


class Grid(NamedTuple):
    """How many blocks there are along each dim."""

    rows: int
    depth: int
    columns: int


class _Step(NamedTuple):
    """The product of the batch that a step belongs to, and its first and its number of each dim."""

    item: int
    row: int
    rows: int
    term: int
    terms: int
    column: int
    columns: int


def _aligned(size: int, dtype: type) -> Array:
    spare: Array = np.zeros(size + LINE, dtype)
    return spare[-spare.ctypes.data % LINE // spare.itemsize :][:size]


class _Scratch(threading.local):
    def __init__(self) -> None:
        self.arrays = (
            _aligned(PANEL * BLOCK_COLUMNS // WIDTH, np.float32),
            _aligned(tiles.SQUARE * tiles.STRIP_PITCH, np.float32),
            _aligned(BLOCK_ROWS * BLOCK_COLUMNS, np.float32),
            _aligned(2 * BLOCK_COLUMNS, np.int64),
            _aligned(_MOST_WANTED + tiles.LISTED, np.int64),
        )


_scratch = _Scratch()


def multiply(start: int, stop: int, *operands: Any) -> None:
    """Compute these blocks of the results, numbered by product, then rows, then columns."""
    _multiply(start, stop, *(operands + _scratch.arrays))


@compiled
def _multiply(
    start: int,
    stop: int,
    form: Form,
    grid: Grid,
    starts: Array,
    right_rows: Array,
    left: Floats,
    right: Floats,
    bias: Array,
    addend: Array,
    y: Array,
    panel_room: Array,
    strip_room: Array,
    sum_room: Array,
    move_room: Array,
    wanted_room: Array,
) -> None:
    panels, strip = address(panel_room, 0), address(strip_room, 0)
    moves, wanted = address(move_room, 0), address(wanted_room, 0)
    last = stop * grid.depth - 1
    for number in range(start * grid.depth, last + 1):
        now, then = _locate(number, form, grid), _locate(min(number + 1, last), form, grid)
        left_start, right_start, bias_start = starts[now.item, 0], starts[now.item, 1], starts[now.item, 2]
        if form.is_transposed:
            right_start += now.column * form.depth + now.term
            pack_transposed_panels(panels, right, right_start, form.depth, now.terms, now.columns, strip)
        else:
            count = plan_moves(moves, now.column, now.columns, form.run or form.columns, form.pitch)
            pack_panels(panels, right, right_start, address(right_rows, now.term), now.terms, moves, count)
        is_complete = now.term + now.terms == form.depth
        strips = (now.rows + HEIGHT - 1) // HEIGHT
        for index in range(strips):
            row = now.row + index * HEIGHT
            height = min(HEIGHT, now.row + now.rows - row)
            here = left_start + row * form.depth + now.term
            out = (now.item * form.rows + row) * form.columns + now.column
            if left.itemsize == 4 and height == HEIGHT:
                factors, pitch = float32_at(left, here), form.depth
            else:
                pack_strip(strip, left, here, form.depth, height, now.terms)
                factors, pitch = strip, tiles.STRIP_PITCH

            ahead = here + HEIGHT * form.depth
            if index == strips - 1:
                ahead = starts[then.item, 0] + then.row * form.depth + then.term
            count = _want(wanted, 0, left.memory, left.itemsize, ahead, form.depth, HEIGHT, now.terms)
            if is_complete:
                count = _want(wanted, count, y, 4, out, form.columns, height, now.columns)
            if is_complete and form.has_addend:
                count = _want(wanted, count, addend, 4, out, form.columns, height, now.columns)
            if number < last and not form.run:
                count = _want_block(wanted, count, right, starts[then.item, 1], then, form, index, strips)

            sums = address(sum_room, index * HEIGHT * BLOCK_COLUMNS if grid.depth > 1 else 0)
            _multiply_strip(sums, factors, pitch, panels, height, now, wanted, count)
            for each in range(height if is_complete else 0):
                at = out + each * form.columns
                shift = address(bias, bias_start + (row + each if form.bias == BIAS_BY_ROW else now.column))
                row_sums = address(sums, each * BLOCK_COLUMNS)
                finish_row(address(y, at), row_sums, now.columns, shift, address(addend, at), form)


@subroutine
def _share(size: int, unit: int, index: int, count: int) -> tuple[int, int]:
    """The start and the length of one of `count` nearly equal parts, made of whole units."""
    units = (size + unit - 1) // unit
    start = units * index // count * unit
    return start, min(units * (index + 1) // count * unit, size) - start


@subroutine
def _locate(number: int, form: Form, grid: Grid) -> _Step:
    block, depth_index = divmod(number, grid.depth)
    band, column_index = divmod(block, grid.columns)
    item, row_index = divmod(band, grid.rows)
    row, rows = _share(form.rows, HEIGHT, row_index, grid.rows)
    term, terms = _share(form.depth, LANES, depth_index, grid.depth)
    column, columns = _share(form.columns, WIDTH, column_index, grid.columns)
    return _Step(item, row, rows, term, terms, column, columns)


@subroutine
def _want(
    wanted: Any, count: int, array: Array, itemsize: int, start: int, pitch: int, rows: int, length: int
) -> int:
    """List the cache lines of some rows after the first `count` entries, and count again.

    A prefetch cannot fault, so the rows need not lie within the array.
    """
    lines = (length * itemsize + 2 * LINE - 2) // LINE
    first = np.int64(array.ctypes.data) + start * itemsize
    for _ in range(rows):
        if count + lines > _MOST_WANTED:
            break
        for line in range(0, lines, tiles.LISTED):
            tiles.list_lines(address(wanted, count + line), first + line * LINE)
        first += pitch * itemsize
        count += lines
    return count


@subroutine
def _want_block(
    wanted: Any, count: int, right: Floats, start: int, step: _Step, form: Form, part: int, parts: int
) -> int:
    """`_want` for one part of a step's block of the right factor."""
    row, rows, column, length, pitch = step.term, step.terms, step.column, step.columns, form.columns
    if form.is_transposed:
        row, rows, column, length, pitch = column, length, row, rows, form.depth
    first, share = _share(rows, 1, part, parts)
    start += (row + first) * pitch + column
    return _want(wanted, count, right.memory, right.itemsize, start, pitch, share, length)


@subroutine
def _multiply_strip(
    sums: Any, strip: Any, pitch: int, panels: Any, height: int, step: _Step, wanted: Any, count: int
) -> None:
    across = (step.columns + WIDTH - 1) // WIDTH
    share, adds = count // across, step.term > 0
    pace = ((share + 1) << tiles.PACE_BITS) // max(step.terms // tiles.UNROLLED, 1)
    for index in range(across):
        to, panel, ahead = (
            address(sums, index * WIDTH),
            address(panels, index * PANEL),
            address(wanted, index * share),
        )
        if step.columns - index * WIDTH <= tiles.NARROW_WIDTH:
            tiles.narrow_tile(to, adds, strip, pitch, panel, step.terms, ahead, pace)
        elif height <= tiles.SHORT_HEIGHT:
            tiles.short_tile(to, adds, strip, pitch, panel, step.terms, ahead, pace)
        else:
            tiles.full_tile(to, adds, strip, pitch, panel, step.terms, ahead, pace)


_rectified = lanewise(lambda x: where(x <= 0, 0, x))


@subroutine
def finish_row(y: Any, sums: Any, columns: int, bias: Any, addend: Any, form: Form) -> None:
    for at in range(0, columns, LANES):
        total = load(address(sums, at), 0, LANES)
        if form.bias == BIAS_BY_ROW:
            total += bias[0]
        elif form.bias == BIAS_BY_COLUMN:
            total += load(bias, at, columns)
        if form.has_addend:
            total += load(addend, at, columns)
        store(y, at, columns, _rectified(total) if form.rectifies else total)
