"""One pass over two tensors, which counts everything that a verdict needs."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ...graph.casting import widen
from ...graph.dtypes import Array
from ..standards import Tolerance
from .distances import absolute_error, in_float64, max_ulp_distance, ulp
from .sums import Sums, total

_MAP_SIDE = 64
LOWEST_DECADE, HIGHEST_DECADE = -16, 8


class WorstElement(NamedTuple):
    severity: float  # the error as a multiple of what is allowed
    number: int
    actual: Any
    golden: Any


class _Block(NamedTuple):
    """Elements in their stored type, from number `start` on. `kept` has their positions, if some are gone."""

    actual: Array
    golden: Array
    start: int
    kept: Array | None = None

    def numbers(self, positions: Array) -> Array:
        return self.start + (positions if self.kept is None else self.kept[positions])


class _Worst:
    """The few most severe elements so far. In a tie, the earlier element wins."""

    def __init__(self, kept: int) -> None:
        self.elements: list[WorstElement] = []
        self._kept = kept

    def consider(self, block: _Block, severity: Array, highest: float) -> None:
        floor = self.elements[-1].severity if len(self.elements) == self._kept else 0.0
        if highest <= floor:
            return
        positions = np.flatnonzero(severity > floor)
        positions = positions[np.argsort(-severity[positions], kind="stable")[: self._kept]]
        values = block.actual[positions], block.golden[positions]
        columns = severity[positions], block.numbers(positions), *values
        self.elements += map(WorstElement, *(widen(column).tolist() for column in columns))
        self.elements.sort(key=lambda element: (-element.severity, element.number))
        del self.elements[self._kept :]


class ErrorMap:
    """Where the errors are. The tensor is a matrix with rows along its last axis, in up to 64 by 64 cells.

    `cells` counts the elements out of tolerance in each cell, which covers `cell_shape` (less at the
    edges). `histogram[i]` counts the absolute errors from `10 ** (LOWEST_DECADE + i)` up to ten times that;
    the first and last bins also count errors beyond them. Equal and non-finite elements are not counted.
    """

    def __init__(self, shape: Sequence[int]) -> None:
        self.matrix = (math.prod(shape[:-1]), shape[-1] if shape else 1)
        self.cell_shape = tuple(max(-(-length // _MAP_SIDE), 1) for length in self.matrix)
        grid = [-(-length // step) for length, step in zip(self.matrix, self.cell_shape, strict=True)]
        self.cells = np.zeros(grid, np.int64)
        self.histogram = np.zeros(HIGHEST_DECADE - LOWEST_DECADE + 1, np.int64)

    def add_failures(self, numbers: Array) -> None:
        row, column = np.divmod(numbers, self.matrix[1])
        cell = row // self.cell_shape[0] * self.cells.shape[1] + column // self.cell_shape[1]
        self.cells += np.bincount(cell, minlength=self.cells.size).reshape(self.cells.shape)

    def add_errors(self, error: Array) -> None:
        decades = np.clip(np.floor(np.log10(error[error > 0])), LOWEST_DECADE, HIGHEST_DECADE)
        self.histogram += np.bincount(decades.astype(np.intp) - LOWEST_DECADE, minlength=self.histogram.size)


class ErrorStats:
    """Call `add` with each pair of blocks, with numpy's floating-point warnings turned off."""

    def __init__(
        self, shape: Sequence[int], tolerance: Tolerance, worst: int, error_map: ErrorMap | None = None
    ) -> None:
        self.shape, self.tolerance, self.error_map = shape, tolerance, error_map
        self.count = math.prod(shape)
        self.sums = Sums()
        self.different = 0  # elements that are not equal
        self.outside = 0  # elements out of tolerance
        self.over_cap = 0
        self.misplaced = 0  # NaNs and infinities that the other side lacks
        self.nonfinite = 0  # NaNs and infinities that both sides have
        self.max_ratio = 0.0  # of an error to its tolerance
        self.ratios = 0.0
        self.worst, self.worst_over_cap = _Worst(worst), _Worst(worst)
        self.first_failure = self.count
        self.lowest_index = list(shape)  # along each axis, of any failure
        self._ulp_type = tolerance.dtype

    @property
    def has_too_many_outside(self) -> bool:
        return self.misplaced > 0 or (self.outside > 0 and self.outside / self.count > self.tolerance.exempt)

    @property
    def worst_elements(self) -> list[WorstElement]:
        """The worst elements by the rule that decides the verdict: the tolerance, or the cap."""
        worst = self.worst_over_cap if self.over_cap and not self.has_too_many_outside else self.worst
        return worst.elements

    def add(self, start: int, actual: Array, golden: Array) -> None:
        block = _Block(actual, golden, start)
        if actual.dtype == object:
            self._count_unequal(block, actual != golden)
            return
        wide_actual, wide_golden = in_float64(actual), in_float64(golden)
        error = absolute_error(actual, golden, wide_actual, wide_golden)
        if not math.isfinite(greatest := float(error.max())):
            kept = self._count_nonfinite(block, wide_actual, wide_golden)
            if not kept.size:
                return
            block = _Block(actual[kept], golden[kept], start, kept)
            wide_actual, wide_golden, error = wide_actual[kept], wide_golden[kept], error[kept]
            greatest = float(error.max())
        self.sums.add_values(wide_actual, wide_golden)
        if self._ulp_type is not None:
            steps = max_ulp_distance(block.actual, block.golden, self._ulp_type) if greatest else 0
            self.sums.max_ulps = max(self.sums.max_ulps or 0, steps)
        if greatest:
            magnitude = np.abs(wide_golden)
            self.different += int(np.count_nonzero(error != 0))
            self.sums.add_errors(error, greatest, magnitude)
            self._check_errors(block, error, greatest, magnitude)

    def _count_nonfinite(self, block: _Block, actual: Array, golden: Array) -> Array:
        """Count the elements that are not finite on both sides, and return where the others are."""
        finite = np.isfinite(actual) & np.isfinite(golden)
        others = np.flatnonzero(~finite)
        rtol, atol = self.tolerance.rtol, self.tolerance.atol
        agree = np.isclose(actual[others].real, golden[others].real, rtol, atol, equal_nan=True)
        agree &= np.isclose(actual[others].imag, golden[others].imag, rtol, atol, equal_nan=True)
        is_wrong = ~finite
        is_wrong[others] = ~agree
        self.nonfinite += int(np.count_nonzero(agree))
        self.misplaced += self._count_unequal(block, is_wrong)
        return np.flatnonzero(finite)

    def _check_errors(self, block: _Block, error: Array, greatest: float, magnitude: Array) -> None:
        """Check a block's errors against the tolerance and the cap."""
        tolerance = self.tolerance
        allowed = magnitude * tolerance.rtol
        allowed += tolerance.atol
        if tolerance.ulps and self._ulp_type is not None:
            allowed = np.maximum(allowed, tolerance.ulps * ulp(magnitude, self._ulp_type))
        severity = error if tolerance.is_exact else error / allowed
        if math.isnan(highest := float(severity.max())):
            severity[error == 0] = 0
            highest = float(severity.max())
        self.max_ratio = max(self.max_ratio, highest)
        if tolerance.mean is not None:
            self.ratios += float(total(severity))
        if highest >= 1 or tolerance.is_exact:
            self._count_failures(block, error > allowed)
        self.worst.consider(block, severity, highest)
        # The cap matters only while few enough elements are out of tolerance.
        if greatest > tolerance.cap and self._ulp_type is not None and not self.has_too_many_outside:
            large = np.flatnonzero(error > tolerance.cap)
            limit = np.maximum(tolerance.cap, tolerance.cap_ulps * ulp(magnitude[large], self._ulp_type))
            excess = np.zeros_like(error)
            excess[large] = np.where(error[large] > limit, error[large] / limit, 0)
            self.over_cap += int(np.count_nonzero(excess))
            self.worst_over_cap.consider(block, excess, float(excess.max()))
        if self.error_map is not None:
            self.error_map.add_errors(error)

    def _count_unequal(self, block: _Block, is_wrong: Array) -> int:
        if count := self._count_failures(block, is_wrong):
            self.different += count
            self.worst.consider(block, np.where(is_wrong, math.inf, 0), math.inf)
        return count

    def _count_failures(self, block: _Block, is_wrong: Array) -> int:
        self.outside += (count := int(np.count_nonzero(is_wrong)))
        may_move_bounds = self.first_failure > block.start or any(self.lowest_index[1:])
        if count and (may_move_bounds or self.error_map is not None):
            numbers = block.numbers(np.flatnonzero(is_wrong))
            self.first_failure = min(self.first_failure, int(numbers[0]))
            for axis, lowest in enumerate(self.lowest_index):
                if lowest:
                    indexes = (numbers if axis else numbers[:1]) // math.prod(self.shape[axis + 1 :])
                    self.lowest_index[axis] = min(lowest, int((indexes % self.shape[axis]).min()))
            if self.error_map is not None:
                self.error_map.add_failures(numbers)
        return count
