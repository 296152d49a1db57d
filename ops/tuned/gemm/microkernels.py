"""The GEMM microkernels. Each keeps a tile of sums in registers, while it reads a strip and a panel.

A strip is a few rows of the left factor. A panel is `WIDTH` columns of the right one, stored row by row.
"""

from collections.abc import Iterator
from typing import NamedTuple

from ge.graph import DataType

from ..runtime.pointers import CACHE_LINE
from ..runtime.routines import (
    REGISTER,
    Pointer,
    Table,
    Variable,
    Word,
    ceil_div,
    greatest,
    lane_numbers,
    least,
    loop,
    routine,
    when,
    word,
)
from ..runtime.tracing import INT64
from ..runtime.vectors import emit_splat
from .factors import add_products, words_at, zero_sums

# A tile of sums is held in twelve registers, or in twenty-four of ARM's narrower ones.
HEIGHT, WIDTH = 6, 2 * REGISTER
DEPTH = 384  # the most words that one tile sums
_SHORTEST = 4  # rows: a still smaller tile would be bound by the latency of its additions
_UNROLLED = 4  # words for each prefetch
_RATE_BITS = 16
_SPAN = 2 * CACHE_LINE  # bytes that one prefetch covers


class Strip(NamedTuple):
    address: Word
    pitch: Word  # in words
    height: Word


class Panels(NamedTuple):
    address: Word
    pitch: Word  # in words, from one panel to the next
    columns: Word
    depth: Word


class Prefetches:
    """In a routine: a list of addresses that will soon be needed.

    The microkernels leave memory idle, so they work through it. Prefetches are only free when spread out.
    """

    CAPACITY = 8192
    _PER_STORE = 8
    SIZE = (CAPACITY + _PER_STORE) * 8  # bytes

    def __init__(self, memory: Word) -> None:
        self.entries, self.count = Pointer(memory, "int64"), Variable(word(0))

    def add_rows(self, first: Word, pitch: Word, rows: Word, length: Word) -> None:
        """Sizes are in bytes. A prefetch cannot fault, so the rows need not lie within an array."""
        per_row = ceil_div(length + (first | pitch) % CACHE_LINE, _SPAN)
        steps = lane_numbers(self._PER_STORE).convert("zext", INT64) * _SPAN
        for row in loop(0, rows):
            with when(self.count.value + per_row <= self.CAPACITY):
                for at in loop(0, per_row, self._PER_STORE):
                    start = emit_splat(first + row * pitch + at * _SPAN, self._PER_STORE)
                    (self.entries + self.count.value + at).store(start + steps)
                self.count.value += per_row


@routine
def multiply_strip(
    terms: DataType,
    row_pitch: int,
    /,
    sums: Word,
    pitch: Word,
    adds: Word,
    strip: Strip,
    panels: Panels,
    prefetches: Table,
    count: Word,
) -> None:
    """Set the strip's rows of `sums`, or add to them. Whole tiles are written: `HEIGHT` rows must fit.

    `row_pitch` is the distance between a panel's rows, which is `WIDTH` if it was packed.
    """
    is_paired, is_integer = terms is not DataType.DT_FLOAT, terms is DataType.DT_INT16
    rows = [
        words_at(strip.address, is_paired) + least(row, strip.height - 1) * strip.pitch
        for row in range(HEIGHT)
    ]
    across, rounds = ceil_div(panels.columns, WIDTH), panels.depth // _UNROLLED
    rate, position = (count << _RATE_BITS) // greatest(across * rounds, 1), Variable(word(0))

    def tile(to: Pointer, panel: Pointer, height: int, registers: int) -> None:
        totals = [[Variable(zero_sums(is_integer)) for _ in range(registers)] for _ in range(height)]

        def add_term(term: Word, offset: Word) -> None:
            columns = [
                (panel + term * row_pitch + (offset * row_pitch + at * REGISTER)).load(REGISTER)
                for at in range(registers)
            ]
            for row, own in zip(rows, totals, strict=False):
                factor = (row + term + offset).broadcast(REGISTER)
                for column, total in zip(columns, own, strict=True):
                    total.value = add_products(factor, column, total.value)

        for term in loop(0, rounds * _UNROLLED, _UNROLLED):
            ahead = Pointer(prefetches[position.value >> _RATE_BITS])
            position.value += rate
            ahead.prefetch(size=_SPAN)
            # LLVM would regroup the unrolled sums of integers, and run out of registers.
            for offset in (loop if is_integer else range)(0, _UNROLLED):
                add_term(term, offset)
        for term in loop(rounds * _UNROLLED, panels.depth):
            add_term(term, 0)
        places = [
            (to + row * pitch + at * REGISTER, total)
            for row in range(height)
            for at, total in enumerate(totals[row])
        ]
        with when(adds > 0):
            for place, total in places:
                total.value += place.load(REGISTER)
        for place, total in places:
            place.store(total.value)

    def panel_at(index: Word) -> tuple[Pointer, Pointer]:
        return words_at(sums, is_integer) + index * WIDTH, words_at(
            panels.address, is_paired
        ) + index * panels.pitch

    wide = (panels.columns + REGISTER - 1) // WIDTH
    for height in range(_SHORTEST, HEIGHT + 1):
        with when(greatest(strip.height, _SHORTEST).equals(height)):
            for index in loop(0, wide):
                tile(*panel_at(index), height, 2)
    with when(wide < across):
        tile(*panel_at(wide), HEIGHT, 1)


def partition(size: Word, unit: int, index: Word, count: Word) -> tuple[Word, Word]:
    """The start and the length of one of `count` nearly equal parts, made of whole units."""
    units = ceil_div(size, unit)
    start = units * index // count * unit
    return start, least(units * (index + 1) // count * unit, size) - start


def strips(rows: Word) -> Iterator[tuple[Word, Word, Word]]:
    """In a routine: each strip's index, first row and height. Their heights differ by one at most."""
    count = ceil_div(rows, HEIGHT)
    height, taller = rows // count, rows % count
    for index in loop(0, count):
        yield index, index * height + least(index, taller), height + word(index < taller)
