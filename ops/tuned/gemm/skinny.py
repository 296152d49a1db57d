"""GEMM with a few rows. It is memory-bound, so it reads the right factor once, in storage order, unpacked."""

from typing import Any

import numpy as np

from ge.graph.dtypes import Array

from ..runtime.jit import compiled, subroutine
from ..runtime.pointers import address, prefetch
from ..runtime.vectors import LANES, lane_sum, load, splat, store
from .blocked import GemmSpec, store_row
from .packing import FloatBuffer, vector_at

_MAX_ROWS = 8
_MAX_TERMS = 16384  # a longer running sum would be less accurate than the blocked loop
_COLUMNS = 2048  # at a time: reads are long, and the sums stay in the cache


def is_skinny(gemm: GemmSpec) -> bool:
    return gemm.rows <= _MAX_ROWS and gemm.depth <= _MAX_TERMS and not gemm.depth % LANES


def multiply_skinny(start: int, stop: int, gemm: GemmSpec, *operands: Any) -> None:
    """Compute the columns from `start` to `stop`, counted in vectors."""
    pitch = min((stop - start) * LANES, _COLUMNS) + LANES
    _multiply(start, stop, gemm, np.empty(gemm.rows * pitch, np.float32), *operands)


@compiled
def _multiply(
    start: int,
    stop: int,
    gemm: GemmSpec,
    sums: Array,
    left: Array,
    right: FloatBuffer,
    bias: Array,
    addend: Array,
    y: Array,
) -> None:
    end, pitch = min(stop * LANES, gemm.columns), sums.size // gemm.rows
    for column in range(start * LANES, end, _COLUMNS):
        columns = min(_COLUMNS, end - column)
        sums[:] = 0
        if gemm.is_transposed:
            _sum_along_rows(address(sums, 0), pitch, address(left, 0), right, column, columns, gemm)
        else:
            _sum_down_columns(address(sums, 0), pitch, address(left, 0), right, column, columns, gemm)
        for row in range(gemm.rows):
            at = row * gemm.columns + column
            shift, residual = address(bias, column), address(addend, at)
            store_row(address(y, at), address(sums, row * pitch), columns, shift, residual, gemm)


@subroutine
def _read(right: FloatBuffer, at: int, ahead: int) -> Any:
    """The vector at `at`. It also prefetches `ahead` elements further on."""
    prefetch(address(right.memory, (at + ahead) * right.itemsize), 1)
    return vector_at(right, at)


@subroutine
def _sum_down_columns(
    sums: Any, pitch: int, left: Any, right: FloatBuffer, column: int, columns: int, gemm: GemmSpec
) -> None:
    step = gemm.columns
    for term in range(0, gemm.depth, 4):
        for at in range(0, columns, LANES):
            first = term * step + column + at
            a, b = _read(right, first, 4 * step), _read(right, first + step, 4 * step)
            c, d = _read(right, first + 2 * step, 4 * step), _read(right, first + 3 * step, 4 * step)
            for row in range(gemm.rows):
                factors, to = address(left, row * gemm.depth + term), address(sums, row * pitch + at)
                terms = (a * factors[0] + b * factors[1]) + (c * factors[2] + d * factors[3])
                store(to, 0, LANES, load(to, 0, LANES) + terms)


@subroutine
def _sum_along_rows(
    sums: Any, pitch: int, left: Any, right: FloatBuffer, column: int, columns: int, gemm: GemmSpec
) -> None:
    step = gemm.depth
    for at in range(0, columns, 2):
        first, second = (column + at) * step, (column + min(at + 1, columns - 1)) * step
        for row in range(gemm.rows):
            a = b = splat(0)
            for term in range(0, step, LANES):
                factors = load(address(left, row * step + term), 0, LANES)
                a += factors * _read(right, first + term, 2 * step)
                b += factors * _read(right, second + term, 2 * step)
            sums[row * pitch + at], sums[row * pitch + at + 1] = lane_sum(a), lane_sum(b)
