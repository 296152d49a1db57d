"""A product with a few rows, whose time is that of reading the right factor once, in the order stored."""

import numpy as np

from ge.graph.dtypes import Array

from .blocks import Form, finish_row
from .jit import compiled
from .packing import Floats, vector_at
from .pointers import address
from .vectors import LANES, load, store

_MOST_ROWS = 8
_MOST_TERMS = 16384  # a longer running sum would lose more than the blocked one does
_COLUMNS = 2048  # at a time: long runs for the memory system, and sums that stay in cache


def is_thin(form: Form) -> bool:
    return (
        form.rows <= _MOST_ROWS
        and form.depth <= _MOST_TERMS
        and not form.depth % 4
        and not form.is_transposed
    )


@compiled
def multiply_thin(
    start: int, stop: int, form: Form, left: Array, right: Floats, bias: Array, addend: Array, y: Array
) -> None:
    """Compute the columns from `start` to `stop`, counted in vectors."""
    end, pitch = min(stop * LANES, form.columns), form.columns
    for column in range(start * LANES, end, _COLUMNS):
        columns = min(_COLUMNS, end - column)
        sums = np.zeros((form.rows, columns + LANES), np.float32)
        for term in range(0, form.depth, 4):
            for at in range(0, columns, LANES):
                cell = term * pitch + column + at
                a, b = vector_at(right, cell), vector_at(right, cell + pitch)
                c, d = vector_at(right, cell + 2 * pitch), vector_at(right, cell + 3 * pitch)
                for row in range(form.rows):
                    factors, total = (
                        address(left, row * form.depth + term),
                        address(sums, row * sums.shape[1] + at),
                    )
                    terms = (a * factors[0] + b * factors[1]) + (c * factors[2] + d * factors[3])
                    store(total, 0, LANES, load(total, 0, LANES) + terms)
        for row in range(form.rows):
            at = row * form.columns + column
            row_sums = address(sums, row * sums.shape[1])
            finish_row(address(y, at), row_sums, columns, address(bias, column), address(addend, at), form)
