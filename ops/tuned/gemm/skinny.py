"""A product with a few rows, whose time is that of reading the right factor once, in the order stored."""

from typing import Any

import numpy as np

from ge.graph.dtypes import Array

from ..runtime.jit import compiled, subroutine
from ..runtime.pointers import address, prefetch
from ..runtime.vectors import LANES, filled, load, store, total
from .blocked import Form, finish_row
from .packing import Floats, vector_at

_MOST_ROWS = 8
_MOST_TERMS = 16384  # a longer running sum would lose more than the blocked one does
_COLUMNS = 2048  # at a time: long runs for the memory system, and sums that stay in cache


def is_thin(form: Form) -> bool:
    return form.rows <= _MOST_ROWS and form.depth <= _MOST_TERMS and not form.depth % LANES


def multiply_thin(start: int, stop: int, form: Form, *operands: Any) -> None:
    """Compute the columns from `start` to `stop`, counted in vectors."""
    pitch = min((stop - start) * LANES, _COLUMNS) + LANES
    _multiply(start, stop, form, np.empty(form.rows * pitch, np.float32), *operands)


@compiled
def _multiply(
    start: int,
    stop: int,
    form: Form,
    sums: Array,
    left: Array,
    right: Floats,
    bias: Array,
    addend: Array,
    y: Array,
) -> None:
    end, pitch = min(stop * LANES, form.columns), sums.size // form.rows
    for column in range(start * LANES, end, _COLUMNS):
        columns = min(_COLUMNS, end - column)
        sums[:] = 0
        if form.is_transposed:
            _sum_along_rows(address(sums, 0), pitch, address(left, 0), right, column, columns, form)
        else:
            _sum_down_columns(address(sums, 0), pitch, address(left, 0), right, column, columns, form)
        for row in range(form.rows):
            at = row * form.columns + column
            shift, residual = address(bias, column), address(addend, at)
            finish_row(address(y, at), address(sums, row * pitch), columns, shift, residual, form)


@subroutine
def _streamed(right: Floats, at: int, ahead: int) -> Any:
    prefetch(address(right.memory, (at + ahead) * right.itemsize), 1)
    return vector_at(right, at)


@subroutine
def _sum_down_columns(
    sums: Any, pitch: int, left: Any, right: Floats, column: int, columns: int, form: Form
) -> None:
    step = form.columns
    for term in range(0, form.depth, 4):
        for at in range(0, columns, LANES):
            cell = term * step + column + at
            a, b = _streamed(right, cell, 4 * step), _streamed(right, cell + step, 4 * step)
            c, d = _streamed(right, cell + 2 * step, 4 * step), _streamed(right, cell + 3 * step, 4 * step)
            for row in range(form.rows):
                factors, to = address(left, row * form.depth + term), address(sums, row * pitch + at)
                terms = (a * factors[0] + b * factors[1]) + (c * factors[2] + d * factors[3])
                store(to, 0, LANES, load(to, 0, LANES) + terms)


@subroutine
def _sum_along_rows(
    sums: Any, pitch: int, left: Any, right: Floats, column: int, columns: int, form: Form
) -> None:
    step = form.depth
    for at in range(0, columns, 2):
        first, second = (column + at) * step, (column + min(at + 1, columns - 1)) * step
        for row in range(form.rows):
            a = b = filled(0)
            for term in range(0, step, LANES):
                factors = load(address(left, row * step + term), 0, LANES)
                a += factors * _streamed(right, first + term, 2 * step)
                b += factors * _streamed(right, second + term, 2 * step)
            sums[row * pitch + at], sums[row * pitch + at + 1] = total(a), total(b)
