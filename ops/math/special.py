"""Special functions, as scipy.special calls them."""

import math
from functools import partial

import numpy as np

from ge.graph.dtypes import Array
from ge.registry import TensorType

from .._shared.elementwise import PAIR, described, elementwise_op, in_blocks
from .._shared.error_function import erfc, inverse_erf

FAMILY = "unary"

_BESSEL_SPLIT = 25  # with the terms below, both series reach the precision of float64 here
_BESSEL_TERMS = 45
_FACTORIALS = np.cumprod([1, *np.arange(1.0, 130)])


@elementwise_op("Erfinv", ["input_x"], "output_y")
@in_blocks
def erfinv(x: Array) -> Array:
    """The inverse of the error function."""
    y = np.abs(x, dtype=np.float64)
    return np.copysign(inverse_erf(y, 1 - y), x)


@elementwise_op("Ndtri", ["x"], "y")
@in_blocks
def ndtri(x: Array) -> Array:
    """The inverse of the normal distribution function."""
    twice = 2 * x.astype(np.float64)
    return np.copysign(math.sqrt(2) * inverse_erf(np.abs(twice - 1), np.minimum(twice, 2 - twice)), twice - 1)


def _series(coefficients: Array, x: Array) -> Array:
    return np.polyval(coefficients[::-1], x)


def _scaled_bessel(order: int, x: Array) -> Array:
    """exp(-|x|) I(x), by the power series near 0 and by the asymptotic one far from it."""
    size = np.abs(x, dtype=np.float64)
    k = np.arange(1.0, _BESSEL_TERMS)
    near = np.cumprod([1, *(1 / (k * (k + order)))])
    far = np.cumprod([1, *(((2 * k - 1) ** 2 - 4 * order**2) / (8 * k))])
    return np.sign(x) ** order * np.where(
        size < _BESSEL_SPLIT,
        _series(near, size * size / 4) * (size / 2) ** order * np.exp(-size),
        _series(far, 1 / size) / np.sqrt(2 * math.pi * size),
    )


def _dawson(x: Array) -> Array:
    x, k = x.astype(np.float64), np.arange(130.0)
    near = x * np.exp(-x * x) * _series(1 / (_FACTORIALS * (2 * k + 1)), x * x)
    far = _series(np.cumprod([1, *(k[:35] + 0.5)]), 1 / (x * x)) / x / 2
    return np.where(np.abs(x) < 6.5, near, far)


def _exponential_integral(x: Array) -> Array:
    x, k = x.astype(np.float64), np.arange(1.0, 130)
    near = np.euler_gamma + np.log(x) + x * _series(1 / (_FACTORIALS[1:] * k), x)
    root = np.exp(x / 2)  # exp(x) overflows before the result does
    far = root * (root / x) * _series(_FACTORIALS[:40], 1 / x)
    return np.select([x < 40, np.isposinf(x)], [near, x], far)


def _fresnel(x: Array) -> Array:
    """C(x) + i S(x), by the power series near 0 and by the continued fraction of erfc far from it."""
    size, k = np.minimum(np.abs(x, dtype=np.float64), 1e17), np.arange(35)
    phase = 0.5j * math.pi * size * size
    near = size * _series(1 / (_FACTORIALS[k] * (2 * k + 1)), phase)
    fraction = z = (1 - 1j) * math.sqrt(math.pi) / 2 * size
    for depth in range(120, 0, -1):
        fraction = z + depth / 2 / fraction
    far = (1 + 1j) / 2 * (1 - np.exp(phase) / math.sqrt(math.pi) / fraction)
    return np.sign(x) * np.where(size < 1.5, near, far)


def _spence(x: Array) -> Array:
    """The dilogarithm's inversion and reflection formulas bring its argument below one half."""
    x, k = x.astype(np.float64), np.arange(1.0, 55)
    small = np.where(x > 1, 1 / x, x)
    rest = np.where(x > 1, (x - 1) / x, 1 - x)
    z = np.minimum(small, rest)
    dilogarithm = z * _series(1 / k**2, z)
    logs = np.where(small == 0, 0, np.log(small) * np.log(rest))
    y = np.where(small < 0.5, math.pi**2 / 6 - logs - dilogarithm, dilogarithm)
    return np.select([np.isposinf(x), x > 1], [-x, -y - np.log(x) ** 2 / 2], y)


for _type, _function, _summary in (
    ("Dawsn", _dawson, "Dawson's integral: exp(-x^2) times the integral of exp(t^2) from 0 to x."),
    ("Expint", _exponential_integral, "The exponential integral Ei(x), or NaN for a negative x."),
    ("FresnelCos", lambda x: _fresnel(x).real, "The integral of cos(pi * t^2 / 2) from 0 to x."),
    ("FresnelSin", lambda x: _fresnel(x).imag, "The integral of sin(pi * t^2 / 2) from 0 to x."),
    ("Spence", _spence, "The dilogarithm of 1 - x, or NaN for a negative x."),
    ("Erfc", erfc, "1 - erf(x), accurate in the tail."),
    ("Sinc", lambda x: np.sinc(x.astype(np.float64)), "sin(pi * x) / (pi * x), and 1 at 0."),
    ("BesselI0e", partial(_scaled_bessel, 0), "The modified Bessel function I0(x), times exp(-|x|)."),
    ("BesselI1e", partial(_scaled_bessel, 1), "The modified Bessel function I1(x), times exp(-|x|)."),
):
    elementwise_op(_type, ["x"], "y")(described(in_blocks(_function), _summary))


@elementwise_op("Xlogy", PAIR, "y", types=TensorType.INEXACT)
def xlogy(x1: Array, x2: Array) -> Array:
    """x1 * log(x2), which is 0 where x1 is 0, unless x2 is NaN."""
    return np.where((x1 == 0) & ~np.isnan(x2), 0, x1 * np.log(x2))


@elementwise_op("Xlog1py", ["x", "y"], "z", types=TensorType.INEXACT)
def xlog1py(x: Array, y: Array) -> Array:
    """x * log(1 + y), which is 0 where x is 0, unless y is NaN."""
    return np.where((x == 0) & ~np.isnan(y), 0, x * np.log1p(y))
