"""The cache-blocked GEMM loop.

Each iteration packs one block of the right factor, and multiplies each strip of the left factor by it.
Meanwhile the next strip, the next block and the rows about to be written are prefetched.
"""

from typing import NamedTuple

from ..runtime.routines import Table, Word, call, ceil_div, least, loop, routine, when
from ..runtime.tracing import where
from .epilogue import Block, Layout
from .factors import Matrix
from .microkernels import DEPTH, HEIGHT, WIDTH, Panels, Prefetches, Strip, partition, strips

TERMS_UNIT = 16  # blocks start at multiples of this many words
_STRIP_PITCH = DEPTH + 16  # an odd number of cache lines, so that rows do not evict each other
_CACHED = 1 << 17  # bytes: a left factor of this size stays in the cache from block to block


class Stored(NamedTuple):
    """How a factor is stored."""

    pack: Word  # a routine of `packing`, or 0 if the factor is read in place
    pitch: Word  # in elements
    bits: Word  # of an element
    starts: Table  # in bytes, for each product of the batch


class Gemm(NamedTuple):
    """A batch of products. Its tensors are the factors, the right one's details, and the epilogue's."""

    rows: Word
    depth: Word
    columns: Word
    words: Word  # that hold the terms of a sum
    left: Stored
    right: Stored
    is_transposed: Word
    epilogue: Layout

    def factors(self, tensors: Table, item: Word) -> tuple[Matrix, Matrix]:
        left = Matrix(tensors[0] + self.left.starts[item], self.left.pitch, self.depth)
        return left, Matrix(tensors[1] + self.right.starts[item], self.right.pitch, self.depth, tensors[2])


class Grid(NamedTuple):
    """How many blocks there are along each dim, and the sizes of their buffers, in words."""

    rows: Word
    depth: Word
    columns: Word
    panel_pitch: Word
    width: Word  # of a block
    multiply_strip: Word

    def scratch_size(self, rows: int) -> int:
        kept_rows = ceil_div(rows, self.rows) + 2 * HEIGHT if self.depth > 1 else HEIGHT
        words = self.width // WIDTH * self.panel_pitch + HEIGHT * _STRIP_PITCH + kept_rows * self.width
        return int(Prefetches.SIZE + 4 * words)


def _block_at(number: Word, gemm: Gemm, grid: Grid) -> tuple[Block, Word, Word, Word]:
    """The block of the result, which part of its sums this is, and that part's first word and length."""
    block, part = number // grid.depth, number % grid.depth
    band, across = block // grid.columns, block % grid.columns
    rows = partition(gemm.rows, HEIGHT, band % grid.rows, grid.rows)
    columns = partition(gemm.columns, WIDTH, across, grid.columns)
    return (
        Block(band // grid.rows, *rows, *columns),
        part,
        *partition(gemm.words, TERMS_UNIT, part, grid.depth),
    )


def _packed_at(right: Matrix, gemm: Gemm, grid: Grid, part: Word, column: Word) -> Word:
    return right.address + (part * ceil_div(gemm.columns, WIDTH) + column // WIDTH) * grid.panel_pitch * 4


class Blocked(NamedTuple):
    gemm: Gemm
    grid: Grid


@routine
def multiply_blocks(start: Word, stop: Word, scratch: Word, spec: Blocked, tensors: Table) -> None:
    """Compute these blocks of the results, numbered by product, then rows, then columns."""
    gemm, grid = spec
    panel_buffer = scratch + Prefetches.SIZE
    strip_buffer = panel_buffer + grid.width // WIDTH * grid.panel_pitch * 4
    sum_buffer = strip_buffer + HEIGHT * _STRIP_PITCH * 4
    word_bits, last = gemm.left.bits * ceil_div(gemm.depth, gemm.words), stop * grid.depth - 1
    left_pitch = gemm.left.pitch * gemm.left.bits // 8
    for number in loop(start * grid.depth, last + 1):
        block, part, term, terms = _block_at(number, gemm, grid)
        left, right = gemm.factors(tensors, block.item)
        address = where(gemm.right.pack > 0, panel_buffer, _packed_at(right, gemm, grid, part, block.column))
        panels = Panels(address, grid.panel_pitch, block.columns, terms)
        with when(gemm.right.pack > 0):
            call(gemm.right.pack, panels, right, term, block.column)

        after, next_part, next_term, next_terms = _block_at(least(number + 1, last), gemm, grid)
        next_left, next_right = gemm.factors(tensors, after.item)
        first, pitch, rows, length = _stored_rows(
            next_right, gemm, grid, after, next_part, next_term, next_terms
        )
        share = ceil_div(rows, ceil_div(block.rows, HEIGHT))
        is_complete = (part + 1).equals(grid.depth)
        for index, row, height in strips(block.rows):
            own = block._replace(row=block.row + row, rows=height)
            here = left.address + own.row * left_pitch + term * word_bits // 8
            is_packed = gemm.left.pack > 0
            strip = Strip(
                where(is_packed, strip_buffer, here), where(is_packed, _STRIP_PITCH, left.pitch), height
            )
            with when(is_packed):
                call(gemm.left.pack, strip, left, own.row, term, terms)

            prefetches = Prefetches(scratch)
            with when((gemm.rows * left_pitch > _CACHED) | block.column.equals(0)):
                wrapped = next_left.address + after.row * left_pitch + next_term * word_bits // 8
                ahead = where(row + height < block.rows, here + height * left_pitch, wrapped)
                prefetches.add_rows(ahead, left_pitch, HEIGHT, terms * word_bits // 8)
            with when(is_complete):
                gemm.epilogue.prefetch(tensors + 3, own, prefetches)
            with when((number < last) & (pitch > 0)):
                prefetches.add_rows(
                    first + index * share * pitch, pitch, least(share, rows - index * share), length
                )

            # A tile may write past its strip, so the strips that are kept for the next part lie apart.
            sums = sum_buffer + where(grid.depth > 1, index * HEIGHT * grid.width * 4, 0)
            call(
                grid.multiply_strip,
                sums,
                grid.width,
                part,
                strip,
                panels,
                prefetches.entries,
                prefetches.count.value,
            )
            with when(is_complete):
                gemm.epilogue.finish(tensors + 3, own, sums, grid.width)


def _stored_rows(
    right: Matrix, gemm: Gemm, grid: Grid, block: Block, part: Word, term: Word, terms: Word
) -> list[Word]:
    """Where a block of the right factor lies: its first row, their pitch, their number, and their length."""
    per_word, bits = ceil_div(gemm.depth, gemm.words), gemm.right.bits
    down, across = (term * per_word, terms * per_word), (block.column, block.columns)
    (row, rows), (column, length) = (
        [where(gemm.is_transposed > 0, a, b) for a, b in zip(*pair, strict=True)]
        for pair in ((across, down), (down, across))
    )
    stored = (
        right.address + (row * right.pitch + column) * bits // 8,
        right.pitch * bits // 8,
        rows,
        length * bits // 8,
    )
    panels = ceil_div(block.columns, WIDTH)
    packed = (
        _packed_at(right, gemm, grid, part, block.column),
        grid.panel_pitch * 4,
        panels,
        terms * WIDTH * 4,
    )
    return [where(gemm.right.pack > 0, a, b) for a, b in zip(stored, packed, strict=True)]


@routine
def pack_whole(start: Word, stop: Word, scratch: Word, spec: Blocked, tensors: Table) -> None:
    """Pack these blocks of a lone right factor into the first tensor, to be read in place."""
    gemm, grid = spec
    right = gemm.factors(tensors, 0)[1]
    for number in loop(start * grid.depth, stop * grid.depth):
        block, part, term, terms = _block_at(number, gemm, grid)
        to = _packed_at(right._replace(address=tensors[0]), gemm, grid, part, block.column)
        call(gemm.right.pack, Panels(to, grid.panel_pitch, block.columns, terms), right, term, block.column)
