"""msaccucmp's metrics, computed in float64 a block at a time."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...graph.dtypes import Array
from ..reading.logical import BLOCK
from .distances import components, in_float64

_SHORT = 8192  # BLAS uses threads for a longer dot product, which costs more than it saves
_ONES = np.ones(2 * BLOCK)
_KL_FLOOR = 2.0**-23

# Sums over blocks are long doubles, in whose range the square of any float64 fits on most machines.
_ZERO = np.longdouble(0)


@dataclass(frozen=True)
class Metrics:
    """Over the elements that are finite on both sides. For cosine, mean and std, a complex one counts as two.

    The two maxima are infinite if a NaN or an infinity is out of place. `errors_at_zero` counts the elements
    where only the golden value is 0. They make the maximum relative error at least 1, and are not in its sum.
    """

    cosine_similarity: float
    max_absolute_error: float
    accumulated_relative_error: float
    relative_euclidean_distance: float
    mean_absolute_error: float
    root_mean_square_error: float
    max_relative_error: float
    mean_relative_error: float
    actual_mean: float
    actual_std: float
    golden_mean: float
    golden_std: float
    max_ulp_distance: int | None
    errors_at_zero: int
    kl_divergence: float | None = None


class Moments:
    """The mean, spread and norm of the values seen so far."""

    def __init__(self) -> None:
        self.count = 0
        self.mean = self.squares = self._deviations = _ZERO

    def add(self, values: Array) -> None:
        squares, mean = dot(values, values), total(values) / values.size
        deviations = squares - mean * mean * values.size
        if deviations < 1e-6 * squares:  # the subtraction has cancelled most digits
            centred = values - float(mean)
            deviations = dot(centred, centred)
        shift, count = mean - self.mean, self.count + values.size
        self._deviations += deviations + shift * shift * self.count * values.size / count
        self.mean += shift * values.size / count
        self.squares += squares
        self.count = count

    @property
    def std(self) -> float:
        return float(np.sqrt(self._deviations / max(self.count, 1)))


class Sums:
    """The running sums from which the metrics are computed."""

    def __init__(self) -> None:
        self.actual, self.golden = Moments(), Moments()
        self.count = self.errors_at_zero = 0
        self.products = self.errors = self.squared_errors = self.relative_errors = _ZERO
        self.max_error = self.max_relative_error = 0.0
        self.max_ulps: int | None = None

    def add_values(self, actual: Array, golden: Array) -> None:
        self.count += actual.size
        if actual.dtype != golden.dtype:
            actual, golden = actual.astype(np.complex128), golden.astype(np.complex128)
        actual, golden = components(actual), components(golden)
        self.actual.add(actual)
        self.golden.add(golden)
        self.products += dot(actual, golden)

    def add_errors(self, error: Array, greatest: float, magnitude: Array) -> None:
        """`greatest` is the maximum of `error`, and `magnitude` is that of the golden values."""
        self.max_error = max(self.max_error, greatest)
        self.errors += total(error)
        self.squared_errors += dot(error, error)
        relative = error / magnitude
        if not math.isfinite(greatest := float(relative.max())):
            at_zero = magnitude == 0
            np.copyto(relative, 0, where=at_zero)
            self.errors_at_zero += (errors := int(np.count_nonzero(at_zero & (error > 0))))
            greatest = max(float(relative.max()), 1.0 if errors else 0.0)
        self.max_relative_error = max(self.max_relative_error, greatest)
        self.relative_errors += total(relative)

    def metrics(self, has_misplaced: bool) -> Metrics:
        count, golden_norm = max(self.count, 1), np.sqrt(self.golden.squares)
        cosine = self.products / np.sqrt(self.actual.squares) / golden_norm if self.squared_errors else 1.0
        distance = np.sqrt(self.squared_errors) / golden_norm if self.squared_errors else 0.0
        return Metrics(
            cosine_similarity=float(np.clip(cosine, -1, 1)),
            max_absolute_error=math.inf if has_misplaced else self.max_error,
            accumulated_relative_error=float(self.relative_errors),
            relative_euclidean_distance=float(distance),
            mean_absolute_error=float(self.errors / count),
            root_mean_square_error=float(np.sqrt(self.squared_errors / count)),
            max_relative_error=math.inf if has_misplaced else self.max_relative_error,
            mean_relative_error=float(self.relative_errors / count),
            actual_mean=float(self.actual.mean),
            actual_std=self.actual.std,
            golden_mean=float(self.golden.mean),
            golden_std=self.golden.std,
            max_ulp_distance=self.max_ulps,
            errors_at_zero=self.errors_at_zero,
        )


def dot(first: Array, second: Array) -> Any:
    """The dot product as a long double. If float64 overflows or underflows, it is redone in long doubles."""
    if first.size % _SHORT:
        product = np.einsum("i,i", first, second)
    else:
        product = sum(np.vecdot(first.reshape(-1, _SHORT), second.reshape(-1, _SHORT)).tolist())
    if 1e-250 < abs(product) < math.inf or not (first.any() and second.any()):
        return np.longdouble(product)
    return np.dot(first.astype(np.longdouble), second.astype(np.longdouble))


def total(values: Array) -> Any:
    return dot(values, _ONES[: values.size])


def kl_divergence(blocks: Callable[[], Iterable[tuple[Array, Array]]]) -> float:
    """As msaccucmp defines it: each side is scaled to [0, 1] and then to a sum of 1. It takes two passes."""

    def finite_pairs() -> Iterable[Array]:
        for pair in blocks():
            wide = components(np.stack([in_float64(block) for block in pair]))
            yield wide[:, np.isfinite(wide).all(axis=0)]

    low, high = np.full((2, 1), math.inf), np.full((2, 1), -math.inf)
    for pair in finite_pairs():
        low = np.minimum(low, pair.min(axis=1, keepdims=True, initial=math.inf))
        high = np.maximum(high, pair.max(axis=1, keepdims=True, initial=-math.inf))
    sums, weighted = np.zeros(2), 0.0
    for pair in finite_pairs():
        p, q = scaled = np.maximum(np.where(high > low, (pair - low) / (high - low), 1.0), _KL_FLOOR)
        sums += scaled.sum(axis=1)
        weighted += float((p * np.log(p / q)).sum())
    return max(float(weighted / sums[0] + np.log(sums[1] / sums[0])), 0.0) if sums[0] else 0.0
