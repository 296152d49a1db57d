"""Judging one tensor against its golden partner."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ..graph import DataType, Shape, dtypes
from ..graph.dtypes import Array
from .error_map import ErrorMap
from .hints import hints_for_shapes, hints_for_values
from .metrics import Metrics, kl_divergence
from .reading.logical import Logical
from .standards import Criterion, Tolerance
from .tally import Tally


class Element(NamedTuple):
    """An element that differs. An offset counts bytes from the file's start; an array has none."""

    position: tuple[int, ...]  # its logical index
    actual: Any
    golden: Any
    actual_offset: int | None
    golden_offset: int | None


@dataclass(frozen=True)
class Verdict:
    """How one tensor compares with its golden partner."""

    reason: str | None = None  # why it fails
    tolerance: Tolerance | None = None
    count: int = 0
    mismatches: int = 0  # elements out of tolerance, which a tensor that passes may have too
    different: int = 0  # elements that are not equal
    metrics: Metrics | None = None
    worst: Sequence[Element] = ()
    passes_at: tuple[float, float] | None = None  # an rtol and an atol that would let a failure pass
    hints: Sequence[str] = ()
    notes: Sequence[str] = ()
    error_map: ErrorMap | None = None

    @property
    def passed(self) -> bool:
        return self.reason is None


@dataclass(frozen=True)
class Judge:
    """A criterion, and how much to find out beside the verdict."""

    criterion: Criterion
    worst: int = 5
    kl: bool = False
    maps: bool = False
    advance: Callable[[int], None] = lambda elements: None

    def __call__(self, actual: Logical, golden: Logical, declared: Sequence[DataType] = ()) -> Verdict:
        """Read both tensors once. `declared` has the graph's types for any side that ran in float64."""
        with np.errstate(all="ignore"):
            if actual.shape != golden.shape:
                reason = f"its shape is {list(actual.shape)}, but the golden's is {list(golden.shape)}"
                return Verdict(reason, hints=hints_for_shapes(actual, golden))
            if (actual.dtype is DataType.DT_STRING) != (golden.dtype is DataType.DT_STRING):
                return Verdict(
                    f"it is {dtypes.name(actual.dtype)}, but the golden is {dtypes.name(golden.dtype)}"
                )
            tolerance = self.criterion.tolerance([actual.dtype, golden.dtype, *declared])
            error_map = ErrorMap(actual.shape) if self.maps else None
            tally = Tally(actual.shape, tolerance, max(self.worst, 1), error_map)
            start = 0
            for actual_block, golden_block in _blocks(actual, golden):
                tally.add(start, actual_block, golden_block)
                start += actual_block.size
                self.advance(actual_block.size)
            return self._verdict(actual, golden, tally)

    def _verdict(self, actual: Logical, golden: Logical, tally: Tally) -> Verdict:
        reason = _reason(tally)
        metrics = None if actual.dtype is DataType.DT_STRING else tally.sums.metrics(tally.misplaced > 0)
        if metrics and self.kl:
            metrics = replace(metrics, kl_divergence=kl_divergence(lambda: _blocks(actual, golden)))
        shape = Shape(actual.shape)
        worst = [
            Element(
                shape.index(number), value, wanted, actual.byte_offset(number), golden.byte_offset(number)
            )
            for _, number, value, wanted in tally.offenders[: self.worst]
        ]
        return Verdict(
            reason,
            tally.tolerance,
            tally.count,
            tally.outside,
            tally.different,
            metrics,
            worst,
            passes_at=_passing_tolerance(tally) if reason else None,
            hints=hints_for_values(actual, golden, tally) if reason else (),
            notes=list(_notes(tally, passed=reason is None)),
            error_map=tally.error_map,
        )


def _blocks(actual: Logical, golden: Logical) -> Iterator[tuple[Array, Array]]:
    return zip(actual.blocks(), golden.blocks(), strict=True)


def _share(part: int, tally: Tally) -> str:
    return f"{part:,} of {tally.count:,} elements ({100 * part / tally.count:.3g}%)"


def _reason(tally: Tally) -> str | None:
    tolerance = tally.tolerance
    if tally.misplaced:
        others = tally.outside - tally.misplaced
        more = f", and {others:,} more are out of tolerance" if others else ""
        return f"NaN or Inf is out of place in {_share(tally.misplaced, tally)}{more}"
    if tally.outside and tolerance.is_exact:
        return f"{_share(tally.outside, tally)} differ"
    if tally.has_too_many_outside:
        return f"{_share(tally.outside, tally)} are out of tolerance ({tolerance})"
    if tally.over_cap:
        cap = f"both {tolerance.cap:g} and {tolerance.cap_ulps:,} ULP"
        return f"the error of {_share(tally.over_cap, tally)} exceeds {cap} ({tolerance})"
    if tolerance.mean is not None and tally.count:
        mean, greatest = tally.ratios * tolerance.rtol / tally.count, tally.max_ratio * tolerance.rtol
        if mean >= tolerance.mean or greatest >= tolerance.rtol:
            bounds = f"{tolerance.mean:.3g} and {tolerance.rtol:.3g}"
            return f"MERE is {mean:.3g} and MARE {greatest:.3g}, but they must be under {bounds}"
    return None


def _notes(tally: Tally, passed: bool) -> Iterator[str]:
    if passed and tally.outside:
        allowed = f"{100 * tally.tolerance.exempt:g}%"
        yield f"passes although {_share(tally.outside, tally)} are out of tolerance: {allowed} may be"
    if tally.nonfinite:
        yield f"both sides have the same NaN or Inf in {_share(tally.nonfinite, tally)}"


def _passing_tolerance(tally: Tally) -> tuple[float, float] | None:
    """The tolerance scaled until it covers every element. None can cover an integer or a stray NaN."""
    tolerance = tally.tolerance
    if tally.misplaced or tolerance.precision is None or not math.isfinite(tally.sums.max_error):
        return None
    if tolerance.is_exact or tolerance.ulps or not math.isfinite(tally.max_ratio):
        return 0.0, _rounded_up(tally.sums.max_error)
    return _rounded_up(tolerance.rtol * tally.max_ratio), _rounded_up(tolerance.atol * tally.max_ratio)


def _rounded_up(bound: float) -> float:
    """To three digits, with room for the rounding of the check itself."""
    return float(f"{bound * 1.006:.3g}")
