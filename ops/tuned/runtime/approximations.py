"""exp, log, tanh, erf and related functions of traced float32 values. They have no branches, so vectorise.

Each handles NaN, the infinities, the sign of zero and subnormals. The stated errors hold for every float32.
The coefficients are minimax fits of the relative error, highest power first.
"""

import math
from collections.abc import Callable
from functools import wraps

import numpy as np

from . import doubles
from .tracing import DOUBLE, FLOAT, Traced, multiply_add, polynomial, where

_Function = Callable[[Traced], Traced]

_BIAS = 127  # of a float32's exponent
_SCALE_BITS = 64
EXP_SCALE = 2.0**_SCALE_BITS

_SIGN = -(1 << 31)
_ROUNDER = 1.5 * 2**23  # adding it leaves the nearest integer in the low bits
_LN2_HIGH = 355 / 512  # has so few bits that its multiples are exact
_LN2_LOW = math.log(2) - _LN2_HIGH
_SQRT_HALF_BITS = int(np.float32(math.sqrt(0.5)).view(np.int32))

# (exp(r) - 1 - r) / r^2, for |r| up to log(2) / 2
_EXP = (0.0013870646, 0.00836626, 0.041667435, 0.16666546, 0.49999997)
# erf(x) / x - 1, in x^2 up to 1
_ERF = (7.806804e-05, -0.0007997839, 0.0051871617, -0.026853347, 0.11283579, -0.37612626, 0.12837917)
# erfc(x) * exp(x^2) / t, in t - 1/2, where t = 1 / (1 + x / 2), for x from 0 to 10.5
_ERFC = (
    *(-0.059467137, 0.048508104, 0.09542769, -0.103042334, -0.17187971),
    *(0.14574392, 0.5589399, 0.6871609, 0.51079136),
)
# (2 atanh(s) - 2 s) / s^3, in s^2: here the series itself is short enough
_ATANH = (2 / 9, 2 / 7, 2 / 5, 2 / 3)


def _unless_double(wide: _Function) -> Callable[[_Function], _Function]:
    """Return a decorator that hands float64 values to `wide`."""
    return lambda narrow: wraps(narrow)(lambda x: wide(x) if x.element == DOUBLE else narrow(x))


def clamp_max(x: Traced, limit: float) -> Traced:
    return where(x > limit, limit, x)


def clamp_min(x: Traced, limit: float) -> Traced:
    return where(x < limit, limit, x)


def copy_sign(magnitude: Traced, x: Traced) -> Traced:
    return (magnitude.bits() | x.bits() & _SIGN).as_float()


@_unless_double(doubles.exp)
def exp(x: Traced) -> Traced:
    """Within 1.1 ulp."""
    biased, r = _range_reduce(clamp_max(clamp_min(x, -150), 89), 2 * _BIAS)
    # Two factors reach the subnormals and infinity, and round only once.
    first, whole = biased >> 1 << 23, biased << 23
    return (_expm1_near_zero(r) + 1) * first.as_float() * (whole - first).as_float()


def scaled_exp(x: Traced) -> Traced:
    """`exp(x) * EXP_SCALE`, for `x <= 0`. It is cheaper than `exp`, as it never underflows."""
    biased, r = _range_reduce(clamp_min(x, -130), _BIAS + _SCALE_BITS)
    scale = (biased << 23).as_float()
    return multiply_add(_expm1_near_zero(r), scale, scale)


def exp_nonpositive(x: Traced) -> Traced:
    """`exp`, for `x <= 0`."""
    return scaled_exp(x) * (1 / EXP_SCALE)


@_unless_double(doubles.expm1)
def expm1(x: Traced) -> Traced:
    """Within 2 ulp."""
    # The scale is applied in two steps, since it may overflow where the result does not.
    biased, r = _range_reduce(clamp_max(clamp_min(x, -18), 89), _BIAS - 1)
    half = (biased << 23).as_float()
    return where(abs(x) < 2.0**-25, x, multiply_add(_expm1_near_zero(r), half, half - 0.5) * 2)


@_unless_double(doubles.tanh)
def tanh(x: Traced) -> Traced:
    """Within 3 ulp."""
    biased, r = _range_reduce(clamp_max(abs(x), 10) * 2, _BIAS)
    scale = (biased << 23).as_float()
    grown = multiply_add(_expm1_near_zero(r), scale, scale - 1)
    return copy_sign(grown / (grown + 2), x)


@_unless_double(doubles.sigmoid)
def sigmoid(x: Traced) -> Traced:
    """Within 3 ulp."""
    small = exp_nonpositive(-abs(x))
    return where(x >= 0, 1, small) / (small + 1)


def log(x: Traced) -> Traced:
    """Within 1.1 ulp."""
    is_subnormal = x < 2.0**-126
    shifted = where(is_subnormal, x * 2.0**23, x).bits() - _SQRT_HALF_BITS
    n = (shifted >> 23).convert("sitofp", FLOAT)
    n = where(is_subnormal, n - 23, n)
    f = ((shifted & 0x7FFFFF) + _SQRT_HALF_BITS).as_float() - 1
    # log(1 + f) is 2 atanh(s), and 2 s is f - s f.
    s = f / (f + 2)
    rest = multiply_add(n, _LN2_LOW, s * multiply_add(s * s, polynomial(s * s, _ATANH), -f))
    finite = multiply_add(n, _LN2_HIGH, f + rest)
    return where(x < 0, math.nan, where(x.equals(0), -math.inf, where(x < math.inf, finite, x)))


def log1p(x: Traced) -> Traced:
    """Within 2 ulp."""
    total = x + 1
    lost = where((x > -1) & (x < 2.0**24), (x - (total - 1)) / total, 0)
    return where(total.equals(1), x, log(total) + lost)


@_unless_double(doubles.erf)
def erf(x: Traced) -> Traced:
    """Within 2 ulp."""
    near = multiply_add(x, polynomial(x * x, _ERF), x)
    far = multiply_add(_scaled_erfc(clamp_max(abs(x), 4), 1), -1 / EXP_SCALE, 1)
    return where(abs(x) < 1, near, copy_sign(far, x))


@_unless_double(doubles.gelu)
def gelu(x: Traced) -> Traced:
    """x times the normal distribution function. Within 8 ulp, far into the negative tail too."""
    size = clamp_max(abs(x), 15)
    below = _scaled_erfc(size, 0.5) * size * (0.5 / EXP_SCALE)
    return copy_sign(where(x > 0, x - below, below), x)


def _scaled_erfc(x: Traced, weight: float) -> Traced:
    """`erfc(sqrt(weight) * x) * EXP_SCALE`, for `x >= 0` and a weight that is a power of two."""
    t = 1 / multiply_add(x, math.sqrt(weight) / 2, 1)
    # Rounding x^2 would cost about x^2 ulp. The square of the leading 12 bits is exact.
    head = (x.bits() & -(1 << 12)).as_float()
    biased, r = _range_reduce(head * head * -weight, _BIAS + _SCALE_BITS, (head - x) * (head + x) * weight)
    scale = polynomial(t - 0.5, _ERFC) * (t * (biased << 23).as_float())
    return multiply_add(_expm1_near_zero(r), scale, scale)


def _range_reduce(x: Traced, bias: int, small: Traced | None = None) -> tuple[Traced, Traced]:
    """Split `x + small` into `n * log(2) + r`. The first result has `n + bias` in its low bits."""
    rounded = multiply_add(x if small is None else x + small, 1 / math.log(2), _ROUNDER + bias)
    n = rounded - (_ROUNDER + bias)
    r = multiply_add(n, -_LN2_HIGH, x)
    return rounded.bits(), multiply_add(n, -_LN2_LOW, r if small is None else r + small)


def _expm1_near_zero(r: Traced) -> Traced:
    return multiply_add(r * r, polynomial(r, _EXP), r)
