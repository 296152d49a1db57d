"""The error function, its complement and its inverse on arrays, which numpy lacks.

The first two start from the C library's value at the nearest point of a grid, and integrate exp(-t^2) over
the short way that is left. Three Gauss-Legendre points do that to the precision of float64, in the tail too.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from ge.graph.dtypes import Array

from .elementwise import in_blocks

_STEPS = 256  # grid points in a unit; a power of two, so that each is exact
_LIMIT = 28  # past this, erfc is zero even in float64
_WINITZKI = 0.147
_GAUSS_LEGENDRE = ((-math.sqrt(0.6), 5 / 9), (0.0, 8 / 9), (math.sqrt(0.6), 5 / 9))  # node, weight


@in_blocks
def erf(x: Array) -> Array:
    return np.copysign(np.add(*_from_grid(math.erf, x)), x)


@in_blocks
def erfc(x: Array) -> Array:
    """1 - erf(x), without the cancellation."""
    return np.subtract(*_from_grid(math.erfc, x))


def inverse_erf(y: Array, complement: Array) -> Array:
    """The x with erf(x) = y, for y from 0 to 1. `complement` is 1 - y, with the digits that y loses."""
    is_central = y < 0.5
    # Winitzki's approximation gives three digits, and each step of Halley's method triples them.
    w = -np.where(is_central, np.log1p(-y * y), np.log(complement * (1 + y)))
    t = 2 / (math.pi * _WINITZKI) - w / 2
    x = np.sqrt(np.sqrt(t * t + w / _WINITZKI) - t)
    for _ in range(4):
        newton = (
            np.where(is_central, erf(x) - y, complement - erfc(x)) * math.sqrt(math.pi) / 2 / np.exp(-x * x)
        )
        x = x - newton / (1 + x * newton)
    return np.where(complement == 0, np.inf, x)


def _from_grid(function: Callable[[float], float], x: Array) -> tuple[Array, Array]:
    """`function` at the grid point nearest to `x`, and how much erf rises from there to `x`."""
    x = np.clip(x, -_LIMIT, _LIMIT)
    steps = np.rint(x * _STEPS)
    half_way = (x - steps / _STEPS) / 2
    middle = x - half_way
    heights = sum(weight * np.exp(-np.square(middle + node * half_way)) for node, weight in _GAUSS_LEGENDRE)
    # NaN has no place on the grid. Any will do, since its rise is NaN.
    start = _table(function, x.dtype).take(steps.astype(np.intp) + _LIMIT * _STEPS, mode="clip")
    return start, 2 / math.sqrt(math.pi) * half_way * heights


@cache
def _table(function: Callable[[float], float], dtype: np.dtype[Any]) -> Array:
    return np.array([function(step / _STEPS) for step in range(-_LIMIT * _STEPS, _LIMIT * _STEPS + 1)], dtype)
