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
