"""Packing: copying a block of a factor, as words, into the order in which the microkernels read it."""

from typing import NamedTuple

from ..runtime.pointers import SQUARE, transposed
from ..runtime.routines import (
    REGISTER,
    Pointer,
    Table,
    Variable,
    Word,
    constant,
    fetch,
    lane_numbers,
    lanes_of,
    least,
    loop,
    repeat_while,
    round_up,
    routine,
    vectors,
    when,
    word,
)
from ..runtime.tracing import FLOAT, where
from .factors import Factor, Matrix, across_sums, along_sum
from .microkernels import WIDTH, Panels, Strip


class Patches(NamedTuple):
    """A float32 matrix whose rows are stored in runs of elements, like an image's patches.

    A vector may be read from anywhere in a run, so the memory must go on for `WIDTH` elements after the last.
    """

    rows: Table  # where each starts
    run: Word
    pitch: Word  # from one run to the next


class Shifts(NamedTuple):
    """A float32 matrix whose rows are shifted rows of another, padded with zeros, like a signal's windows."""

    rows: Table  # where the stored row starts
    shifts: Table  # the element of it that comes first
    length: Word  # of a stored row


@routine
def pack_strip(factor: Factor, /, strip: Strip, matrix: Matrix, row: Word, term: Word, terms: Word) -> None:
    for index in loop(0, strip.height):
        to = Pointer(strip.address) + index * strip.pitch
        for at, count in vectors(terms, REGISTER, matrix.depth // factor.terms - term):
            (to + at).store(along_sum(factor, matrix, row + index, term + at, REGISTER, count is None))


@routine
def pack_rows(factor: Factor, /, panels: Panels, matrix: Matrix, term: Word, column: Word) -> None:
    for index in loop(0, panels.depth):
        to = Pointer(panels.address) + index * WIDTH
        for at, count in vectors(panels.columns, WIDTH):
            words = across_sums(factor, matrix, term + index, column + at, WIDTH, count)
            (to + at // WIDTH * panels.pitch).store(words)


@routine
def pack_columns(factor: Factor, /, panels: Panels, matrix: Matrix, term: Word, column: Word) -> None:
    """For a factor that is stored transposed. A panel needs room for a multiple of `SQUARE` words."""
    for first in loop(0, round_up(panels.columns, REGISTER), SQUARE):
        to = Pointer(panels.address) + first // WIDTH * panels.pitch + first % WIDTH
        rows = [column + least(first + index, panels.columns - 1) for index in range(SQUARE)]
        for at, count in vectors(panels.depth, SQUARE, matrix.depth // factor.terms - term):
            square = [along_sum(factor, matrix, row, term + at, SQUARE, count is None) for row in rows]
            for index, words in enumerate(transposed(square)):
                (to + at * WIDTH + index * WIDTH).store(words)


@routine
def pack_patches(factor: Factor, /, panels: Panels, matrix: Matrix, term: Word, column: Word) -> None:
    """Each run that a panel meets is blended into the lanes from its first on."""
    patches, done = fetch(Patches, matrix.details), Variable(word(0))
    rows = patches.rows + term
    for _ in repeat_while(lambda: done.value < panels.columns):
        lane, position = done.value % WIDTH, column + done.value
        within = position % patches.run
        to = Pointer(panels.address) + done.value // WIDTH * panels.pitch
        start = Pointer(matrix.address) + (position // patches.run * patches.pitch + within - lane)
        with when(lane.equals(0)):
            for index in loop(0, panels.depth):
                (start + rows[index]).prefetch(12 * WIDTH)
                (to + index * WIDTH).store((start + rows[index]).load(WIDTH))
        with when(lane > 0):
            is_new = lane_numbers(WIDTH) >= lanes_of(lane, WIDTH)
            for index in loop(0, panels.depth):
                row = to + index * WIDTH
                row.store(where(is_new, (start + rows[index]).load(WIDTH), row.load(WIDTH)))
        done.value += least(WIDTH - lane, patches.run - within)


@routine
def pack_shifted(factor: Factor, /, panels: Panels, matrix: Matrix, term: Word, column: Word) -> None:
    table = fetch(Shifts, matrix.details)
    length, zeros = lanes_of(table.length, WIDTH), constant(0, FLOAT, WIDTH)
    for index in loop(0, panels.depth):
        first = column + table.shifts[term + index]
        start, to = Pointer(matrix.address) + table.rows[term + index] + first, Pointer(panels.address)
        for at in loop(0, panels.columns, WIDTH):
            (start + at + panels.columns).prefetch(size=4 * WIDTH)  # for the next block
            places = lanes_of(first + at, WIDTH) + lane_numbers(WIDTH)
            words = (start + at).load_where((places >= 0) & (places < length), zeros)
            (to + index * WIDTH + at // WIDTH * panels.pitch).store(words)
