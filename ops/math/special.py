"""Special functions, as scipy.special calls them."""

import math
from functools import partial

import numpy as np

from ge.graph.dtypes import Array
from ge.registry import TensorType

from .._shared.elementwise import PAIR, described, elementwise_op
from .._shared.error_function import erfc, inverse_erf

_BESSEL_SPLIT = 25  # with the terms below, both series reach the precision of float64 here
_BESSEL_TERMS = 45


@elementwise_op("Erfinv", ["input_x"], "output_y")
def erfinv(x: Array) -> Array:
    """The inverse of the error function."""
    y = np.abs(x, dtype=np.float64)
    return np.copysign(inverse_erf(y, 1 - y), x)


@elementwise_op("Ndtri", ["x"], "y")
def ndtri(x: Array) -> Array:
    """The inverse of the normal distribution function."""
    twice = 2 * x.astype(np.float64)
    return np.copysign(math.sqrt(2) * inverse_erf(np.abs(twice - 1), np.minimum(twice, 2 - twice)), twice - 1)


def _scaled_bessel(order: int, x: Array) -> Array:
    """exp(-|x|) I(x), by the power series near 0 and by the asymptotic one far from it."""
    size = np.abs(x, dtype=np.float64)
    k = np.arange(1.0, _BESSEL_TERMS)
    near = np.cumprod([1, *(1 / (k * (k + order)))])
    far = np.cumprod([1, *(((2 * k - 1) ** 2 - 4 * order**2) / (8 * k))])
    return np.sign(x) ** order * np.where(
        size < _BESSEL_SPLIT,
        np.polyval(near[::-1], size * size / 4) * (size / 2) ** order * np.exp(-size),
        np.polyval(far[::-1], 1 / size) / np.sqrt(2 * math.pi * size),
    )


for _type, _function, _summary in (
    ("Erfc", erfc, "1 - erf(x), accurate in the tail."),
    ("Sinc", lambda x: np.sinc(x.astype(np.float64)), "sin(pi * x) / (pi * x), and 1 at 0."),
    ("BesselI0e", partial(_scaled_bessel, 0), "The modified Bessel function I0(x), times exp(-|x|)."),
    ("BesselI1e", partial(_scaled_bessel, 1), "The modified Bessel function I1(x), times exp(-|x|)."),
):
    elementwise_op(_type, ["x"], "y")(described(_function, _summary))


@elementwise_op("Xlogy", PAIR, "y", types=TensorType.INEXACT)
def xlogy(x1: Array, x2: Array) -> Array:
    """x1 * log(x2), which is 0 where x1 is 0, unless x2 is NaN."""
    return np.where((x1 == 0) & ~np.isnan(x2), 0, x1 * np.log(x2))


@elementwise_op("Xlog1py", ["x", "y"], "z", types=TensorType.INEXACT)
def xlog1py(x: Array, y: Array) -> Array:
    """x * log(1 + y), which is 0 where x is 0, unless y is NaN."""
    return np.where((x == 0) & ~np.isnan(y), 0, x * np.log1p(y))
