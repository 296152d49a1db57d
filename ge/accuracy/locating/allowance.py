"""How a device's result may differ from the replay without a fault: by a tie, or by rounding.

A tolerance that is relative to the result is too tight where terms cancel, or where a step or a steep
function follows a rounded value. Replays with a random error at each rounding show which elements those are.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ...devices.npu.facts import CUBE
from ...graph import dtypes
from ...graph.dtypes import Array
from ...registry import Site, Spec, holds
from ...registry.site import Kernel
from ...registry.traits import only_copies, reduction_of, writes_of
from ..metrics.distances import in_float64
from ..standards import Tolerance
from ..undefined import undefined_elements
from .rounding import FP32, FP64, array_of, unit_of

_DEVIATIONS = 3  # of the noise, which is itself over twice as strong as rounding
_GREATEST_GAIN = 4  # keeps the allowance of a well-conditioned float16 sum under 1%
_FEWEST_TO_FIT = 8


def nearest_right_results(
    site: Site, golden: dict[int, Spec], actual: Mapping[int, Array], slack: float
) -> dict[int, Spec]:
    """Of several right results, by slot, the nearest to the device's.

    Values within the relative `slack` of each other count as tied.
    """
    arrays = {slot: array_of(value) for slot, value in golden.items()}
    actual = {slot: found for slot, found in actual.items() if arrays[slot].size}
    if not actual or any(actual[slot].shape != arrays[slot].shape for slot in actual):
        return golden
    for slot, found in actual.items():
        if (is_open := undefined_elements(site, slot, found.shape)).any():
            arrays[slot] = np.where(is_open, found.astype(arrays[slot].dtype), arrays[slot])
    if site.operator.ties is not None:
        arrays = site.operator.ties(site, arrays, actual, partial(_is_tied, slack=slack))
    elif reduction_of(site) == "none" and all(x.size for x in site.inputs if x):
        # Any write to a position may be the last. The update may have been narrowed on its way.
        positions, updates = writes_of(site, [x and x.value for x in site.inputs]).by_element()
        found = actual[0].ravel()[positions]
        is_last = _is_tied(found, updates, slack or 2 * unit_of(FP32))
        arrays[0] = arrays[0].copy()
        arrays[0].reshape(-1)[positions[is_last]] = found[is_last]
    return {slot: replace(value, value=arrays[slot]) for slot, value in golden.items()}


class Noise:
    """Relative errors of about `unit`. If `accumulates`, long sums may be kept at that precision too."""

    def __init__(self, unit: float, accumulates: bool) -> None:
        self._unit, self._accumulates = unit, accumulates
        self._random = np.random.default_rng(0)

    def on(self, value: Spec) -> Spec:
        """A value with the error of one rounding to its own type."""
        if not dtypes.is_float(value.dtype):
            return value
        noisy = self._perturbed(in_float64(array_of(value)), unit_of(value.dtype))
        return replace(value, dtype=FP64, value=noisy)

    def after_rounding(self, exact: Spec, rounded: Spec) -> Spec:
        """What needed no rounding is the same on every device."""
        if not dtypes.is_float(rounded.dtype):
            return rounded
        before, after = in_float64(array_of(exact)), in_float64(array_of(rounded))
        noisy = np.where(before == after, after, self._perturbed(after, self._unit))
        return replace(rounded, dtype=FP64, value=noisy)

    def around(self, site: Site, kernel: Kernel, operands: Sequence[Any]) -> Sequence[Any]:
        """Run a kernel as if it rounded its inner steps, which is like getting slightly other operands."""
        is_exact = site.operator.rounds_once or site.operator.kind == "framework" or only_copies(site)
        if is_exact or not dtypes.is_inexact(site.output.dtype):
            return kernel(*operands)
        gain = max(math.sqrt(_terms(site, operands)) / 4, 1) if self._accumulates else 1
        capped = min(gain, _GREATEST_GAIN)
        unit = self._unit * (capped if site.operator.kind in CUBE else gain)
        # A lone number is a parameter, such as an exponent.
        perturbed = [x if x is None or x.size == 1 else self._perturbed(x, unit) for x in operands]
        return [self._perturbed(y, self._unit * capped) for y in kernel(*perturbed)]

    def _perturbed(self, array: Array, unit: float) -> Array:
        if array.dtype not in (np.float64, np.complex128):
            return array
        return np.asarray(array * (1 + unit * self._random.standard_normal(array.shape)))


class NoiseSpread:
    """The spread of the noisy replays of one output, and whether the device's result could be among them."""

    def __init__(self, actual: Array, golden: Array, tolerance: Tolerance) -> None:
        self._is_exact = tolerance.precision is None
        self._actual, self._golden = (x if self._is_exact else in_float64(x) for x in (actual, golden))
        self._tolerance = tolerance
        self._matched = np.zeros(actual.shape, bool)
        self._squares = np.zeros(actual.shape)
        self._fits: list[tuple[float, float]] = []

    def add(self, sample: Array) -> None:
        if sample.shape != self._matched.shape:
            return
        if self._is_exact:
            self._matched |= sample == self._actual
            return
        sample, tolerance = in_float64(sample), self._tolerance
        self._matched |= np.isclose(self._actual, sample, tolerance.rtol, tolerance.atol, equal_nan=True)
        self._squares += np.abs(_finite(sample - self._golden)) ** 2
        self._fits.append(self._fit(sample))

    def explained(self) -> Array:
        """The elements whose error rounding explains."""
        if not self._fits:
            return self._matched
        if self._is_scaled():
            return np.zeros_like(self._matched)
        spread = np.sqrt(self._squares / len(self._fits))
        return np.asarray(self._matched | (np.abs(self._actual - self._golden) <= _DEVIATIONS * spread))

    def _is_scaled(self) -> bool:
        """Rounding errors have both signs, so a factor common to all elements is a fault at any spread."""
        shared, rest = self._fit(self._actual)
        usual_shared, usual_rest = np.sqrt(np.mean(np.square(self._fits), axis=0))
        # Where terms cancel, the replay is itself only rounding error, and exact zeros are as right.
        is_residue = usual_rest > np.linalg.norm(np.ravel(_finite(self._golden * self._weight())))
        if np.count_nonzero(self._golden) >= _FEWEST_TO_FIT and rest < usual_rest and not is_residue:
            usual_shared *= rest / usual_rest  # this device is more exact than the noise
        # A rounded constant within a kernel does bias all elements, a little.
        return not is_residue and bool(
            shared > max(2 * self._tolerance.rtol, (_DEVIATIONS + 1) * usual_shared)
        )

    def _weight(self) -> Array:
        return _finite(1 / (self._tolerance.atol + self._tolerance.rtol * np.abs(self._golden)))

    def _fit(self, array: Array) -> tuple[float, float]:
        """Split the error into a multiple of the golden values, and the rest."""
        weight = self._weight()
        golden, error = _finite(self._golden * weight), _finite((array - self._golden) * weight)
        factor = np.vdot(golden, error) / (np.vdot(golden, golden) or 1)
        return float(abs(factor)), float(np.linalg.norm(np.ravel(error - factor * golden)))


def _is_tied(first: Array, second: Array, slack: float) -> Array:
    if not dtypes.is_inexact(dtypes.from_numpy(second.dtype)):
        return np.asarray(first == second)
    return np.isclose(in_float64(first), in_float64(second), slack, 0, equal_nan=True)


def _terms(site: Site, operands: Sequence[Any]) -> float:
    """About how many numbers are added up for one element of the result."""
    kind, count = site.operator.kind, max(site.output.size, 1)
    sizes = [x.size for x in operands if x is not None]
    if site.operator.scatter:
        return float(np.bincount(writes_of(site, operands).targets.ravel()).max(initial=1))
    if kind in CUBE:
        return math.sqrt(math.prod(sorted(sizes)[-2:]) / count)
    if kind == "scan" and (shape := operands[0].shape):
        axes = [x.item() for slot, x in enumerate(operands) if site.holds(slot) is holds.AXES]
        return float(shape[axes[0]] if axes else max(shape))
    return sum(sizes) / count if kind in ("reduction", "pool", "elementwise") else 1


def _finite(array: Array) -> Array:
    return np.where(np.isfinite(array), array, 0)
