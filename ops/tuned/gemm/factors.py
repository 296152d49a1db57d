"""Reading a factor, in its own type, as the words that the microkernels multiply.

A word is a float32, or two int16 that follow each other in the sum. A vector unit multiplies such pairs and
adds them in one step, so integers go twice as fast as floats. Their sums are exact, and wrap as int32.
Some processors do the same for two bfloat16, with sums in float32.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from llvmlite import ir

from ge.graph import DataType

from ..runtime.elements import INTEGERS, STORAGE, decode, rounded
from ..runtime.numba_internals import host_features
from ..runtime.routines import REGISTER, Pointer, Word, constant, fetch, lane_numbers, lanes_of, least
from ..runtime.tracing import FLOAT, INT16, INT32, Traced, emit_call, multiply_add, where

_PAIR_PRODUCTS = {
    (8, "+avx2"): "llvm.x86.avx2.pmadd.wd",
    (16, "+avx512bw"): "llvm.x86.avx512.pmaddw.d.512",
}
_BFLOAT16_PRODUCTS = "llvm.x86.avx512bf16.dpbf16ps.512"
# Only AMD's processors have SSE4a, and only on them was the instruction measured to be faster.
PAIRS_BFLOAT16 = all(feature in host_features() for feature in ("+avx512f", "+avx512bf16", "+sse4a"))


class _Bfloat16(ir.HalfType):  # type: ignore[misc]
    """LLVM has this type, but llvmlite has no class for it."""

    def __new__(cls) -> "_Bfloat16":
        return object.__new__(cls)

    def __str__(self) -> str:
        return "bfloat"


class Factor(NamedTuple):
    """How a factor is stored. DT_INT4 has eight values in each int32."""

    dtype: DataType
    # Quantised weights become `(weight + offset) * scale`, and each step is rounded to this type.
    dequantised: DataType | None = None
    has_offsets: bool = False
    stays_narrow: bool = False  # bfloat16, in pairs. The depth must be even

    @property
    def term(self) -> DataType:
        """The type of the terms in a word."""
        if self.dtype in INTEGERS and self.dequantised is None:
            return DataType.DT_INT16
        return self.dtype if self.stays_narrow else DataType.DT_FLOAT

    @property
    def is_paired(self) -> bool:
        return self.term is not DataType.DT_FLOAT

    @property
    def terms(self) -> int:
        """In a word."""
        return 2 if self.is_paired else 1

    @property
    def bits(self) -> int:
        return 4 if self.dtype is DataType.DT_INT4 else 8 * np.dtype(STORAGE[self.dtype]).itemsize


class Matrix(NamedTuple):
    """Where a factor lies."""

    address: Word
    pitch: Word  # elements from one stored row to the next
    depth: Word  # in terms
    details: Word = 0  # the address of its `Scales` or `Patches`


class Scales(NamedTuple):
    """Two tables in the dequantised type. They are laid out like the weight, with a value for each group."""

    scales: Word
    offsets: Word
    pitch: Word
    group_bits: Word  # a group has two to the power of this many terms, and no fewer than a vector has lanes


def along_sum(
    factor: Factor, matrix: Matrix, row: Word, at: Word, lanes: int, is_whole: bool = False
) -> Traced:
    """The words from `at` on, of a matrix that stores each sum's terms in a row. Zeros follow the last."""
    term = at * factor.terms
    count = None if is_whole else matrix.depth - term
    values = _elements(factor, matrix, row * matrix.pitch + term, lanes * factor.terms, count)
    if factor.is_paired:
        pairs = values.convert("trunc", INT16)
        return pairs.wrap(pairs.builder.bitcast(pairs.value, ir.VectorType(INT32, lanes)))
    if factor.dequantised is None:
        return values
    scales = fetch(Scales, matrix.details)
    index = row * scales.pitch + (term >> scales.group_bits)
    weights = _dequantised(factor, values, scales, lambda table: (table + index).broadcast(lanes))
    return weights if count is None else where(lane_numbers(lanes) < lanes_of(count, lanes), weights, 0)


def across_sums(
    factor: Factor, matrix: Matrix, at: Word, column: Word, lanes: int, count: Traced | None
) -> Traced:
    """Word `at` of `count` columns, of a matrix that stores each sum's terms in a column."""
    term = at * factor.terms
    values = _elements(factor, matrix, term * matrix.pitch + column, lanes, count)
    if factor.is_paired:
        # A last term without a partner is paired with itself, which meets a zero in the other factor.
        partners = _elements(
            factor, matrix, least(term + 1, matrix.depth - 1) * matrix.pitch + column, lanes, count
        )
        return values & 0xFFFF | partners << 16
    if factor.dequantised is None:
        return values
    scales = fetch(Scales, matrix.details)
    index = (term >> scales.group_bits) * scales.pitch + column
    return _dequantised(factor, values, scales, lambda table: (table + index).load(lanes, count))


def _elements(factor: Factor, matrix: Matrix, first: Word, lanes: int, count: Traced | None) -> Traced:
    if factor.dtype is not DataType.DT_INT4:
        stored = (Pointer(matrix.address, STORAGE[factor.dtype]) + first).load(lanes, count)
        return stored.convert("zext", INT32) if factor.stays_narrow else decode(factor.dtype, stored)
    words = (Pointer(matrix.address, "int32") + first // 8).load(
        lanes // 8, None if count is None else count // 8
    )
    return words.shuffle(lane // 8 for lane in range(lanes)) << 28 - (lane_numbers(lanes) & 7) * 4 >> 28


def _dequantised(factor: Factor, steps: Traced, scales: Scales, read: Callable[[Pointer], Traced]) -> Traced:
    dtype, weights = factor.dequantised, steps.convert("sitofp", FLOAT)
    assert dtype is not None
    if factor.has_offsets:
        weights = rounded(dtype, weights + decode(dtype, read(Pointer(scales.offsets, STORAGE[dtype]))))
    return rounded(dtype, weights * decode(dtype, read(Pointer(scales.scales, STORAGE[dtype]))))


def words_at(address: Word, is_paired: bool) -> Pointer:
    """A pointer to words, or to their sums."""
    return Pointer(address, "int32" if is_paired else "float32")


def zero_sums(is_paired: bool) -> Traced:
    return constant(0, INT32 if is_paired else FLOAT, REGISTER)


def add_products(a: Traced, b: Traced, sums: Traced) -> Traced:
    """`sums + a * b`, for a register of words."""
    if a.is_float:
        return multiply_add(a, b, sums)
    if sums.is_float:
        pairs = (a.builder.bitcast(each.value, ir.VectorType(_Bfloat16(), 2 * REGISTER)) for each in (a, b))
        return a.wrap(emit_call(a.builder, _BFLOAT16_PRODUCTS, sums.value, *pairs, result=sums.value.type))
    for (lanes, feature), instruction in _PAIR_PRODUCTS.items():
        if lanes == REGISTER and feature in host_features():
            pairs = (a.builder.bitcast(each.value, ir.VectorType(INT16, 2 * lanes)) for each in (a, b))
            return sums + a.wrap(emit_call(a.builder, instruction, *pairs, result=sums.value.type))
    return sums + (a << 16 >> 16) * (b << 16 >> 16) + (a >> 16) * (b >> 16)
