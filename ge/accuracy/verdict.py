"""Comparing one tensor with its golden partner."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ..graph import DataType, Shape, dtypes
from ..graph.dtypes import Array
from .hints import hints_for_shapes, hints_for_values
from .metrics.error_stats import ErrorMap, ErrorStats
from .metrics.sums import Metrics, kl_divergence
from .reading.logical import LogicalTensor
from .standards import MODEL_COSINE, MODEL_DISTANCE, Criterion, Tolerance

_MASKED = -6e4  # masks use the lowest value of a float type, which for float16 is -65504
_GROSS = 0.1  # a relative distance that no rounding of a result explains


class Element(NamedTuple):
    """An element that differs. Offsets are in bytes from the start of the file, or None for an array."""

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
    mismatches: int = 0  # elements out of tolerance, of which even a passing tensor may have a few
    different: int = 0  # elements that are not equal
    metrics: Metrics | None = None
    worst: Sequence[Element] = ()
    passes_at: tuple[float, float] | None = None  # an rtol and an atol that would let a failure pass
    hints: Sequence[str] = ()
    notes: Sequence[str] = ()
    error_map: ErrorMap | None = None
    is_lost_in_atol: bool = False  # it passes, but its values are so small that atol covers a gross error
    is_mask: bool = False  # its worst error is in a huge negative value, which a narrower type cannot hold

    @property
    def passed(self) -> bool:
        return self.reason is None


@dataclass(frozen=True)
class Comparer:
    """A criterion, and which details to collect along with the verdict."""

    criterion: Criterion
    worst: int = 5
    kl: bool = False
    maps: bool = False
    advance: Callable[[int], None] = lambda elements: None

    def __call__(
        self, actual: LogicalTensor, golden: LogicalTensor, declared: Sequence[DataType] = ()
    ) -> Verdict:
        """Read both tensors once. `declared` has the graph's types for any side that ran in float64."""
        with np.errstate(all="ignore"):
            if actual.shape != golden.shape:
                reason = f"its shape is {list(actual.shape)}, but the golden's is {list(golden.shape)}"
                return Verdict(reason, hints=hints_for_shapes(actual, golden))
            if (actual.dtype is DataType.DT_STRING) != (golden.dtype is DataType.DT_STRING):
                reason = f"it is {dtypes.name(actual.dtype)}, but the golden is {dtypes.name(golden.dtype)}"
                return Verdict(reason)
            tolerance = self.criterion.tolerance([actual.dtype, golden.dtype, *declared])
            error_map = ErrorMap(actual.shape) if self.maps else None
            stats = ErrorStats(actual.shape, tolerance, max(self.worst, 1), error_map)
            start = 0
            for actual_block, golden_block in _blocks(actual, golden):
                stats.add(start, actual_block, golden_block)
                start += actual_block.size
                self.advance(actual_block.size)
            return self._verdict(actual, golden, stats)

    def _verdict(self, actual: LogicalTensor, golden: LogicalTensor, stats: ErrorStats) -> Verdict:
        metrics = None if actual.dtype is DataType.DT_STRING else stats.sums.metrics(stats.misplaced > 0)
        is_model = stats.tolerance.standard == "model"
        reason = _reason(stats) or (model_reason(metrics) if is_model and metrics else None)
        if metrics and self.kl:
            metrics = replace(metrics, kl_divergence=kl_divergence(lambda: _blocks(actual, golden)))
        is_lost = reason is None and metrics is not None and _is_lost(metrics, stats.tolerance, actual.dtype)
        index = Shape(actual.shape).index
        worst = [
            Element(index(number), value, wanted, actual.byte_offset(number), golden.byte_offset(number))
            for _, number, value, wanted in stats.worst_elements[: self.worst]
        ]
        return Verdict(
            reason,
            stats.tolerance,
            stats.count,
            stats.outside,
            stats.different,
            metrics,
            worst,
            passes_at=_passing_tolerance(stats) if reason and not is_model else None,
            hints=hints_for_values(actual, golden, stats) if reason else (),
            notes=[
                *_notes(stats, passed=reason is None),
                *([_loss_note(metrics)] if metrics and is_lost else []),
            ],
            error_map=stats.error_map,
            is_lost_in_atol=is_lost,
            is_mask=any(_is_masked(x.actual, x.golden) for x in stats.worst_elements[:1]),
        )


def _blocks(actual: LogicalTensor, golden: LogicalTensor) -> Iterator[tuple[Array, Array]]:
    return zip(actual.blocks(), golden.blocks(), strict=True)


def _share(part: int, stats: ErrorStats) -> str:
    return f"{part:,} of {stats.count:,} elements ({100 * part / stats.count:.3g}%)"


def _reason(stats: ErrorStats) -> str | None:
    tolerance = stats.tolerance
    if stats.misplaced:
        others = stats.outside - stats.misplaced
        more = f", and {others:,} more are out of tolerance" if others else ""
        return f"NaN or Inf is out of place in {_share(stats.misplaced, stats)}{more}"
    if stats.outside and tolerance.is_exact:
        return f"{_share(stats.outside, stats)} differ"
    if stats.has_too_many_outside:
        return f"{_share(stats.outside, stats)} are out of tolerance ({tolerance})"
    if stats.over_cap:
        cap = f"both {tolerance.cap:g} and {tolerance.cap_ulps:,} ULP"
        return f"the error of {_share(stats.over_cap, stats)} exceeds {cap} ({tolerance})"
    if tolerance.mean is not None and stats.count:
        mean, greatest = stats.ratios * tolerance.rtol / stats.count, stats.max_ratio * tolerance.rtol
        if mean >= tolerance.mean or greatest >= tolerance.rtol:
            bounds = f"{tolerance.mean:.3g} and {tolerance.rtol:.3g}"
            return f"MERE is {mean:.3g} and MARE {greatest:.3g}, but they must be under {bounds}"
    return None


def model_reason(metrics: Metrics) -> str | None:
    """Why a float tensor fails the standard `model`."""
    cosine, distance = metrics.cosine_similarity, metrics.relative_euclidean_distance
    if cosine > MODEL_COSINE and distance < MODEL_DISTANCE:
        return None
    bounds = f"above {MODEL_COSINE} and under {MODEL_DISTANCE}"
    return f"its cosine is {cosine:.6f} and its relative distance {distance:.3g}, but they must be {bounds}"


def _is_masked(actual: Any, golden: Any) -> bool:
    return isinstance(actual, float) and isinstance(golden, float) and actual < _MASKED and golden < _MASKED


def golden_rms(metrics: Metrics) -> float:
    return math.hypot(metrics.golden_mean, metrics.golden_std)


def _is_lost(metrics: Metrics, tolerance: Tolerance, dtype: DataType) -> bool:
    """Whether the error is a large part of the tensor, whose type is well able to hold such values."""
    if tolerance.dtype is None or metrics.relative_euclidean_distance < max(_GROSS, 2 * tolerance.rtol):
        return False
    types = [each for each in (tolerance.dtype, dtype) if dtypes.is_float(each)]
    step = max(float(dtypes.float_info(each).smallest_subnormal) for each in types)
    return metrics.root_mean_square_error <= 2 * tolerance.atol and golden_rms(metrics) > step / _GROSS


def _loss_note(metrics: Metrics) -> str:
    is_zero = not (metrics.actual_mean or metrics.actual_std)
    found = (
        "it is all zeros"
        if is_zero
        else f"its relative distance is {metrics.relative_euclidean_distance:.3g}"
    )
    size = f"{golden_rms(metrics):.2g}"
    return (
        f"{found}, and it passes only because atol is large for values of about {size}: give a smaller --atol"
    )


def _notes(stats: ErrorStats, passed: bool) -> Iterator[str]:
    if passed and stats.outside and stats.tolerance.standard != "model":
        allowed = f"{100 * stats.tolerance.exempt:g}%"
        yield f"passes although {_share(stats.outside, stats)} are out of tolerance: {allowed} may be"
    if stats.nonfinite:
        yield f"both sides have the same NaN or Inf in {_share(stats.nonfinite, stats)}"


def _passing_tolerance(stats: ErrorStats) -> tuple[float, float] | None:
    """The tolerance scaled until it covers every element. There is none for integers or a misplaced NaN."""
    tolerance = stats.tolerance
    if stats.misplaced or tolerance.precision is None or not math.isfinite(stats.sums.max_error):
        return None
    if tolerance.is_exact or tolerance.ulps or not math.isfinite(stats.max_ratio):
        return 0.0, _rounded_up(stats.sums.max_error)
    return _rounded_up(tolerance.rtol * stats.max_ratio), _rounded_up(tolerance.atol * stats.max_ratio)


def _rounded_up(bound: float) -> float:
    """To three digits, with a margin for rounding in the check itself."""
    return float(f"{bound * 1.006:.3g}")
