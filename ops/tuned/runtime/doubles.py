"""exp, tanh, erf and related functions of traced float64 values, built as those in `approximations` are."""

import math

from .tracing import DOUBLE, INT64, Traced, multiply_add, polynomial, where

_BIAS = 1023  # of a float64's exponent
_ROUNDER = 1.5 * 2**52  # adding it leaves the nearest integer in the low bits
_LN2_HIGH, _LN2_LOW = 0.6931471803691238, 1.9082149292705877e-10  # multiples of the first are exact

# (exp(r) - 1 - r) / r^2, for |r| up to log(2) / 2: the series itself is short enough
_EXP = tuple(1 / math.factorial(power) for power in range(13, 1, -1))
# These two are Chebyshev fits. erf(x) / x - 1, in x^2 up to 1
_ERF = (
    *(-7.795898827002142e-10, 1.3720064546777686e-08, -1.6208483801871705e-07, 1.6447424703317362e-06),
    *(-1.492473690741966e-05, 0.00012055294904839707, -0.0008548325975389692, 0.0052239776071164225),
    *(-0.02686617064323777, 0.11283791670945006, -0.37612638903183543, 0.12837916709551256),
)
# erfc(x) * exp(x^2) / t, in t - 9/16, where t = 1 / (1 + x / 4), for x from 0 to 28
_ERFC = (
    *(0.0016919464688452922, -0.001686305826043403, -0.004845376532666926, 0.004395387417564626),
    *(0.010397678237270796, -0.006531081667655707, -0.022649210650721823, 0.0025478318923259696),
    *(0.048924551406772904, 0.03284191242391952, -0.08013987815488238, -0.17674039767820376),
    *(-0.05604096107191072, 0.3872988868658883, 1.040617372272414, 1.6343937743140122),
    *(1.9249846801178117, 1.8376724945474656, 1.4733766496526564, 1.0107421500723794),
    *(0.5990076675876481, 0.3078220955665328),
)


def exp(x: Traced) -> Traced:
    biased, grown = _split(_clamp(x, -750, 710))
    return _scaled(grown + 1, biased)


def expm1(x: Traced) -> Traced:
    # The scale is applied in two steps, since it may overflow where the result does not.
    biased, grown = _split(_clamp(x, -40, 710))
    half = _power(biased - _BIAS - 1)
    return where(abs(x) < 2.0**-54, x, multiply_add(grown, half, half - 0.5) * 2)


def tanh(x: Traced) -> Traced:
    grown = expm1(_clamp(abs(x), 0, 20) * 2)
    return (grown / (grown + 2)).call("copysign", x)


def sigmoid(x: Traced) -> Traced:
    return 1 / (1 + exp(-x))


def erf(x: Traced) -> Traced:
    near = multiply_add(x, polynomial(x * x, _ERF), x)
    return where(abs(x) < 1, near, (1 - _erfc(abs(x))).call("copysign", x))


def gelu(x: Traced) -> Traced:
    tail = _erfc(abs(x) * math.sqrt(0.5)) * 0.5
    return x * where(x > 0, 1 - tail, tail)


def _erfc(x: Traced) -> Traced:
    """For `x >= 0`."""
    x = _clamp(x, 0, 28)
    t = 1 / multiply_add(x, 0.25, 1)
    # Rounding x^2 would cost about x^2 ulp. The square of the leading 26 bits is exact.
    head = (x.convert("bitcast", INT64) & -(1 << 27)).convert("bitcast", DOUBLE)
    biased, grown = _split(-head * head, (head - x) * (head + x))
    factor = polynomial(t - 9 / 16, _ERFC) * t
    return _scaled(multiply_add(grown, factor, factor), biased)


def _clamp(x: Traced, low: float, high: float) -> Traced:
    return where(x < low, low, where(x > high, high, x))


def _split(x: Traced, small: Traced | None = None) -> tuple[Traced, Traced]:
    """`exp(x + small)` as `2^n * (1 + grown)`. The first result has `n + 2 * _BIAS` in its low bits."""
    rounded = multiply_add(x, 1 / math.log(2), _ROUNDER + 2 * _BIAS)
    n = rounded - (_ROUNDER + 2 * _BIAS)
    r = multiply_add(n, -_LN2_HIGH, x)
    r = multiply_add(n, -_LN2_LOW, r if small is None else r + small)
    return rounded.convert("bitcast", INT64), multiply_add(r * r, polynomial(r, _EXP), r)


def _scaled(x: Traced, biased: Traced) -> Traced:
    """Two factors reach the subnormals and infinity, and round only once."""
    return x * _power(biased >> 1) * _power(biased - (biased >> 1))


def _power(exponent: Traced) -> Traced:
    return (exponent << 52).convert("bitcast", DOUBLE)
