"""The one pass over two tensors, which counts all that a verdict rests on."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..graph.casting import widen
from ..graph.dtypes import Array
from .distances import absolute_error, in_float64, max_ulp_distance, ulp
from .error_map import ErrorMap
from .metrics import Sums, total
from .standards import Tolerance


class Offender(NamedTuple):
    severity: float  # the error as a multiple of what is allowed
    number: int
    actual: Any
    golden: Any


class _Block(NamedTuple):
    """Elements as they are stored, from number `start` on; only those at `kept` if that is given."""

    actual: Array
    golden: Array
    start: int
    kept: Array | None = None

    def numbers(self, positions: Array) -> Array:
        return self.start + (positions if self.kept is None else self.kept[positions])


class Tally:
    """Give `add` the blocks of both tensors, with numpy's floating-point warnings off."""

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
        self.worst: list[Offender] = []
        self.first_failure = self.count
        self.lowest_index = list(shape)  # along each axis, of any failure
        self._worst_kept = worst
        self._ulp_type = tolerance.dtype

    def add(self, start: int, actual: Array, golden: Array) -> None:
        block = _Block(actual, golden, start)
        if actual.dtype == object:
            unequal = np.flatnonzero(actual != golden)
            self.different += unequal.size
            self._fail_outright(block, unequal)
            return
        wide_actual, wide_golden = in_float64(actual), in_float64(golden)
        error = absolute_error(actual, golden, wide_actual, wide_golden)
        if not math.isfinite(greatest := float(error.max())):
            kept = self._sort_out_nonfinite(block, wide_actual, wide_golden)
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
            self._weigh(block, error, greatest, magnitude)

    def _sort_out_nonfinite(self, block: _Block, actual: Array, golden: Array) -> Array:
        """Count the elements that are not finite on both sides, and return where the others are."""
        finite = np.isfinite(actual) & np.isfinite(golden)
        odd = np.flatnonzero(~finite)
        rtol, atol = self.tolerance.rtol, self.tolerance.atol
        agree = np.isclose(actual[odd].real, golden[odd].real, rtol, atol, equal_nan=True)
        agree &= np.isclose(actual[odd].imag, golden[odd].imag, rtol, atol, equal_nan=True)
        wrong = odd[~agree]
        self.nonfinite += odd.size - wrong.size
        self.misplaced += wrong.size
        self.different += wrong.size
        self._fail_outright(block, wrong)
        return np.flatnonzero(finite)

    def _weigh(self, block: _Block, error: Array, greatest: float, magnitude: Array) -> None:
        """Hold a block's errors to the tolerance."""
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
            self._count_failures(block, np.flatnonzero(error > allowed))
        if greatest > tolerance.cap and self._ulp_type is not None:
            large = np.flatnonzero(error > tolerance.cap)
            limit = np.maximum(tolerance.cap, tolerance.cap_ulps * ulp(magnitude[large], self._ulp_type))
            self.over_cap += int(np.count_nonzero(error[large] > limit))
            severity[large] = np.maximum(severity[large], error[large] / limit)
            highest = float(severity.max())
        if self.error_map is not None:
            self.error_map.add_errors(error)
        if highest > (floor := self._floor):
            positions = np.flatnonzero(severity > floor)
            if positions.size > self._worst_kept:
                # Among equals, the first in the tensor win.
                cut = np.partition(severity[positions], -self._worst_kept)[-self._worst_kept]
                ties = np.flatnonzero(severity == cut)[: self._worst_kept]
                positions = np.concatenate([np.flatnonzero(severity > cut), ties])
            self._remember(block, positions, severity[positions].tolist())

    def _fail_outright(self, block: _Block, positions: Array) -> None:
        self._count_failures(block, positions)
        if positions.size and self._floor < math.inf:
            self._remember(block, positions[: self._worst_kept], [math.inf] * self._worst_kept)

    def _count_failures(self, block: _Block, positions: Array) -> None:
        if not positions.size:
            return
        numbers = block.numbers(positions)
        self.outside += numbers.size
        self.first_failure = min(self.first_failure, int(numbers[0]))
        for axis, lowest in enumerate(self.lowest_index):
            if lowest:
                along = numbers[:1] if axis == 0 else numbers
                indexes = along // math.prod(self.shape[axis + 1 :]) % self.shape[axis]
                self.lowest_index[axis] = min(lowest, int(indexes.min()))
        if self.error_map is not None:
            self.error_map.add_failures(numbers)

    @property
    def _floor(self) -> float:
        """The severity that an element must exceed to be among the worst."""
        if len(self.worst) < self._worst_kept:
            return 0.0
        return self.worst[-1].severity if self.worst else math.inf

    def _remember(self, block: _Block, positions: Array, severities: list[float]) -> None:
        actual, golden = widen(block.actual[positions]).tolist(), widen(block.golden[positions]).tolist()
        self.worst += map(Offender, severities, block.numbers(positions).tolist(), actual, golden)
        self.worst.sort(key=lambda offender: (-offender.severity, offender.number))
        del self.worst[self._worst_kept :]
