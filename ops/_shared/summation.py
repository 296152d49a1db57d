"""Adding up many elements without losing accuracy."""

from typing import Any

import numpy as np

from ge.graph.dtypes import Array


def accumulator(x: Array) -> np.dtype[Any]:
    """The type that running totals of `x` are kept in.

    numpy adds pairwise only along the last axis. Along the others a float32 total drifts, and at last stalls.
    """
    return np.promote_types(x.dtype, np.float64) if x.dtype.kind in "fc" else x.dtype


def total(x: Array, axes: tuple[int, ...]) -> Array:
    """The sum over `axes`, which stay as dims of 1, in the accumulator's type."""
    return np.sum(x, axes, accumulator(x), keepdims=True)


def log_total_exp(shifted: Array, axes: tuple[int, ...]) -> Array:
    """log(sum(exp(shifted))), for values whose maximum has been subtracted.

    The maximum's own term, 1, is kept out of the sum, where it would swallow the small ones.
    """
    is_peak = shifted == 0
    others = total(np.where(is_peak, 0, np.exp(shifted)), axes)
    return np.log1p(others + (np.count_nonzero(is_peak, axes, keepdims=True) - 1))
