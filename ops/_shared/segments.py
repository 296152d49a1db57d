"""Combining the rows of a tensor that share a number: their segment."""

import numpy as np

from ge.graph.dtypes import Array

from .summation import accumulator


def by_segment(combine: np.ufunc, rows: Array, ids: Array, count: int, empty: float = 0) -> Array:
    """`count` rows, of which row i combines those of `rows` whose id is i, or is `empty` if there are none.

    `ids` is a vector with entries from 0 to `count` - 1. The result has the accumulator's type.
    """
    result = np.full((count, *rows.shape[1:]), empty, accumulator(rows))
    if rows.size:
        order = np.argsort(ids, kind="stable")
        present, starts = np.unique(ids[order], return_index=True)
        result[present] = combine.reduceat(rows[order], starts, dtype=result.dtype)
    return result


def sum_by_segment(rows: Array, ids: Array, count: int) -> Array:
    return by_segment(np.add, rows, ids, count)


def over_frequency(rows: Array, ids: Array) -> Array:
    """Each of `rows` divided by how often its id occurs, so that a segment's sum becomes its mean."""
    frequency = np.bincount(ids)[ids]
    return rows / frequency.reshape(-1, *[1] * (rows.ndim - 1))
