"""GEMM with a few rows. It is memory-bound, so it reads the right factor once, in storage order, unpacked."""

import operator
from collections.abc import Iterator
from typing import NamedTuple

from ..runtime.routines import (
    REGISTER,
    Pointer,
    Table,
    Variable,
    Word,
    call,
    ceil_div,
    least,
    loop,
    routine,
    vectors,
    when,
    word,
)
from ..runtime.vectors import reduce_lanes
from .blocked import Gemm
from .epilogue import Block
from .factors import Factor, Matrix, across_sums, add_products, along_sum, words_at, zero_sums
from .microkernels import WIDTH, Strip

MAX_ROWS = 8
MAX_WORDS = 16384  # a longer running sum would be less accurate than the blocked loop
DOTS = 3  # columns at a time: with four rows, their sums and words fill the registers
_TERMS = 4  # words that are added to the sums at a time


class Skinny(NamedTuple):
    gemm: Gemm
    width: Word  # the columns of an item of work
    left_pitch: Word  # of the left factor as words

    def scratch_size(self) -> int:
        return int(4 * MAX_ROWS * (self.left_pitch + self.width + WIDTH))


def _items(
    start: Word, stop: Word, scratch: Word, spec: Skinny, tensors: Table, is_paired: bool
) -> Iterator[tuple[Pointer, Matrix, Block, Pointer]]:
    """For each item: the left factor's words, the right factor, the block, and where to put its sums."""
    gemm, left = spec.gemm, words_at(scratch, is_paired)
    across, sums = ceil_div(gemm.columns, spec.width), left + MAX_ROWS * spec.left_pitch
    for number in loop(start, stop):
        column = number % across * spec.width
        block = Block(number // across, 0, gemm.rows, column, least(spec.width, gemm.columns - column))
        stored, right = gemm.factors(tensors, block.item)
        with when(number.equals(start) | column.equals(0)):
            call(gemm.left.pack, Strip(left, spec.left_pitch, gemm.rows), stored, 0, 0, gemm.words)
        yield left, right, block, sums
        gemm.epilogue.finish(tensors + 3, block, sums, spec.width + WIDTH)


@routine
def sum_along_rows(
    factor: Factor, height: int, /, start: Word, stop: Word, scratch: Word, spec: Skinny, tensors: Table
) -> None:
    """For a transposed factor: dot products, for `height` rows at a time."""
    gemm, word_bits = spec.gemm, factor.bits * factor.terms
    passes, pitch = ceil_div(gemm.rows, height), gemm.right.pitch * factor.bits // 8
    for left, right, block, sums in _items(start, stop, scratch, spec, tensors, factor.is_paired):
        for first in loop(0, block.columns, DOTS):
            columns = [block.column + least(first + at, block.columns - 1) for at in range(DOTS)]
            # The passes share the prefetching of the next columns, so that memory is never idle.
            ahead = Variable(right.address + (columns[0] + DOTS) * pitch)
            step = word(DOTS * REGISTER * word_bits // 8) // passes
            for top in loop(0, gemm.rows, height):
                rows = [left + least(top + at, gemm.rows - 1) * spec.left_pitch for at in range(height)]
                totals = [[Variable(zero_sums(factor.is_paired)) for _ in columns] for _ in rows]
                for at, count in vectors(gemm.words, REGISTER, gemm.depth // factor.terms):
                    Pointer(ahead.value).prefetch(size=DOTS * REGISTER * word_bits // 8)
                    ahead.value += step
                    weights = [
                        along_sum(factor, right, column, at, REGISTER, count is None) for column in columns
                    ]
                    for row, own in zip(rows, totals, strict=True):
                        words = (row + at).load(REGISTER)
                        for weight, total in zip(weights, own, strict=True):
                            total.value = add_products(words, weight, total.value)
                for index, own in enumerate(totals):
                    to = sums + (top + index) * (spec.width + WIDTH) + first
                    for dot, total in enumerate(own):
                        to[dot] = reduce_lanes(operator.add, total.value)


@routine
def sum_down_columns(
    factor: Factor, /, start: Word, stop: Word, scratch: Word, spec: Skinny, tensors: Table
) -> None:
    """For a factor that is not transposed: its rows are added to the sums, which stay in the cache."""
    gemm, pitch, halves = spec.gemm, spec.width + WIDTH, (0, REGISTER)
    for left, right, block, sums in _items(start, stop, scratch, spec, tensors, factor.is_paired):
        for at in loop(0, gemm.rows * pitch, REGISTER):
            (sums + at).store(zero_sums(factor.is_paired))
        whole = gemm.words // _TERMS * _TERMS
        for first, end, terms in ((0, whole, _TERMS), (whole, gemm.words, 1)):
            for term in loop(first, end, terms):
                for at, count in vectors(block.columns, WIDTH):
                    column = block.column + at
                    for later in range(2 * _TERMS * factor.terms, 3 * _TERMS * factor.terms):
                        ahead = ((term * factor.terms + later) * right.pitch + column) * factor.bits // 8
                        Pointer(right.address + ahead).prefetch(size=WIDTH * factor.bits // 8)
                    wide = [
                        across_sums(factor, right, term + index, column, WIDTH, count)
                        for index in range(terms)
                    ]
                    weights = [
                        [each.shuffle(range(half, half + REGISTER)) for half in halves] for each in wide
                    ]
                    for row in loop(0, gemm.rows):
                        totals = [zero_sums(factor.is_paired)] * len(halves)
                        for index, own in enumerate(weights):
                            words = (left + row * spec.left_pitch + term + index).broadcast(REGISTER)
                            totals = [add_products(words, *each) for each in zip(own, totals, strict=True)]
                        for half, total in zip(halves, totals, strict=True):
                            to = sums + row * pitch + at + half
                            to.store(to.load(REGISTER) + total)
