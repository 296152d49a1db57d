"""Packing: copying blocks of the factors, as float32, into the order in which the microkernels read them.

The left factor goes into a strip, a few rows at a time, and the right one into panels of a tile's width.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import types

from ge.graph import DataType, dtypes
from ge.graph.dtypes import Array

from ..runtime.arrays import source
from ..runtime.jit import ANY, intrinsic, subroutine
from ..runtime.pointers import SQUARE, address, transpose_square
from ..runtime.vectors import LANES, load, store
from .microkernels import DEPTH, STRIP_PITCH, WIDTH

PANEL = (DEPTH + 1) * WIDTH  # the spare row takes what the last move writes past its end


class FloatBuffer(NamedTuple):
    """Contiguous floats whose type is a run-time value, so that one compiled GEMM handles all types."""

    memory: Array  # bytes
    size: int
    itemsize: int
    is_bfloat16: bool

    @classmethod
    def of(cls, array: Array) -> "FloatBuffer":
        is_bfloat16 = dtypes.from_numpy(array.dtype) is DataType.DT_BF16
        return cls(source(array, np.uint8), array.size, array.itemsize, is_bfloat16)


@intrinsic(lambda memory, storage: types.CPointer(storage.instance_type), ANY, ANY)
def _pointer_as(context: Any, builder: Any, signature: Any, memory: Any, storage: Any) -> Any:
    start = context.make_array(signature.args[0])(context, builder, memory).data
    return builder.bitcast(start, context.get_value_type(signature.return_type))


@subroutine
def vector_at(floats: FloatBuffer, at: int) -> Any:
    """The lanes from `at` on. They may run into the next row, which does no harm, but not past the end."""
    if floats.itemsize == 4:
        return load(_pointer_as(floats.memory, np.float32), at, floats.size)
    if floats.is_bfloat16:
        return load(_pointer_as(floats.memory, np.int16), at, floats.size)
    return load(_pointer_as(floats.memory, np.uint16), at, floats.size)


@subroutine
def float32_at(floats: FloatBuffer, at: int) -> Any:
    return address(_pointer_as(floats.memory, np.float32), at)


@subroutine
def pack_strip(strip: Any, matrix: FloatBuffer, start: int, pitch: int, rows: int, length: int) -> None:
    for row in range(rows):
        for at in range(0, length, LANES):
            vector = vector_at(matrix, start + row * pitch + at)
            store(address(strip, row * STRIP_PITCH + at), 0, LANES, vector)


@subroutine
def plan_moves(moves: Any, column: int, columns: int, run: int, pitch: int) -> int:
    """List the (to, from) offsets that move a row's `columns` into panels, and return their number."""
    count = done = 0
    while done < columns:
        index, within = divmod(column + done, run)
        moves[2 * count] = done // WIDTH * PANEL + done % WIDTH
        moves[2 * count + 1] = index * pitch + within
        done += min(LANES - done % LANES, run - within)
        count += 1
    return count


@subroutine
def pack_panels(
    panels: Any, matrix: FloatBuffer, start: int, rows: Any, terms: int, moves: Any, count: int
) -> None:
    """Every move is a whole vector. What one writes past the end of its run, a later one overwrites."""
    for term in range(terms):
        to, origin = address(panels, term * WIDTH), start + rows[term]
        if matrix.itemsize == 4 and origin + moves[2 * count - 1] + LANES <= matrix.size:
            for move in range(count):
                vector = load(float32_at(matrix, origin + moves[2 * move + 1]), 0, LANES)
                store(address(to, moves[2 * move]), 0, LANES, vector)
        else:
            for move in range(count):
                store(address(to, moves[2 * move]), 0, LANES, vector_at(matrix, origin + moves[2 * move + 1]))


@subroutine
def pack_transposed_panels(
    panels: Any, matrix: FloatBuffer, start: int, pitch: int, terms: int, columns: int, strip: Any
) -> None:
    for column in range(0, columns, SQUARE):
        pack_strip(strip, matrix, start + column * pitch, pitch, min(SQUARE, columns - column), terms)
        to = address(panels, column // WIDTH * PANEL + column % WIDTH)
        for term in range(0, terms, SQUARE):
            transpose_square(address(to, term * WIDTH), WIDTH, address(strip, term), STRIP_PITCH)
