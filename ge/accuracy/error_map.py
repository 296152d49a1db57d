"""Where in a tensor the errors lie and how large they are, coarsely enough to draw."""

import math
from collections.abc import Sequence

import numpy as np

from ..graph.dtypes import Array

_SIDE = 64
LOWEST_DECADE, HIGHEST_DECADE = -16, 8


class ErrorMap:
    """The tensor is seen as a matrix whose rows run along the last axis, cut into at most 64 by 64 cells.

    `cells` counts the elements out of tolerance in each cell, which covers `cell_shape` (less at the
    edges). `histogram[i]` counts the absolute errors from `10 ** (LOWEST_DECADE + i)` up to ten times that;
    the two end bins also take what lies beyond them, and equal or non-finite elements are in none.
    """

    def __init__(self, shape: Sequence[int]) -> None:
        self.matrix = (math.prod(shape[:-1]), shape[-1] if shape else 1)
        self.cell_shape = tuple(max(-(-length // _SIDE), 1) for length in self.matrix)
        grid = [-(-length // step) for length, step in zip(self.matrix, self.cell_shape, strict=True)]
        self.cells = np.zeros(grid, np.int64)
        self.histogram = np.zeros(HIGHEST_DECADE - LOWEST_DECADE + 1, np.int64)

    def add_failures(self, numbers: Array) -> None:
        row, column = np.divmod(numbers, self.matrix[1])
        cell = row // self.cell_shape[0] * self.cells.shape[1] + column // self.cell_shape[1]
        self.cells += np.bincount(cell, minlength=self.cells.size).reshape(self.cells.shape)

    def add_errors(self, error: Array) -> None:
        decades = np.clip(np.floor(np.log10(error[error > 0])), LOWEST_DECADE, HIGHEST_DECADE)
        self.histogram += np.bincount(decades.astype(np.intp) - LOWEST_DECADE, minlength=self.histogram.size)
