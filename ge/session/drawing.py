"""Seeded values of a given type, valid for the ports that read them, for `--random` and case tables."""

import math
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from ..error import GeError
from ..graph import DataType, dtypes
from ..graph.casting import cast, widen
from ..graph.dtypes import PART_OF, Array
from ..registry import Site, holds
from ..registry.spec import NotKnown

Dims = tuple[int, ...]


class Range(NamedTuple):
    """Inclusive bounds, and values that must appear."""

    low: float = -2
    high: float = 2
    musts: tuple[float, ...] = ()


def draw(rng: np.random.Generator, dtype: DataType, shape: Dims, within: Range) -> Array:
    """Uniform values in as much of the range as the type has. A bound that is not finite appears itself."""
    count = math.prod(shape)
    if dtype in PART_OF:
        return draw(rng, PART_OF[dtype], (2 * count,), within).view(dtypes.to_numpy(dtype)).reshape(shape)
    if dtype is DataType.DT_STRING:
        return draw(rng, DataType.DT_INT64, shape, within).astype(bytes).astype(object)
    musts = list(within.musts)
    if dtypes.is_float(dtype):
        values = _floats(rng, dtype, count, within.low, within.high)
        musts += [bound for bound in within[:2] if isinstance(bound, float) and not math.isfinite(bound)]
    else:
        low, high = integer_bounds(dtype, within)
        wide = np.uint64 if high >= 2**63 else np.int64
        values = rng.integers(low, high, count, wide, endpoint=True).astype(dtypes.to_numpy(dtype))
    if musts := musts[:count]:
        values[rng.choice(count, len(musts), replace=False)] = as_type(musts, dtype)
    return values.reshape(shape)


def draw_normal(rng: np.random.Generator, dtype: DataType, shape: Dims) -> Array:
    """Floats and the parts of complex numbers from the standard normal distribution, or fair booleans."""
    values = rng.standard_normal(shape)
    if dtypes.is_complex(dtype):
        values = values + 1j * rng.standard_normal(shape)
    return cast(np.asarray(values > 0 if dtype is DataType.DT_BOOL else values), dtype)


def made_valid(values: Array, held: holds.Holds | None, nonzero: Sequence[float] = ()) -> Array:
    """`values`, fit for a port that holds `held`. A zero divisor becomes the first of `nonzero` that is."""
    dtype = dtypes.from_numpy(values.dtype)
    match held:
        case holds.Values.DIVISOR:
            spares = as_type([*nonzero, 1], dtype)
            values[widen(values) == 0] = spares[np.flatnonzero(widen(spares))[0]]
        case holds.Values.NON_NEGATIVE:
            return np.asarray(np.abs(values))
        case holds.Values.PROBABILITY:
            sizes = np.nan_to_num(np.abs(widen(values)))
            return cast(np.asarray(np.where(sizes > 1, 1 / np.maximum(sizes, 1), sizes)), dtype)
        case holds.Values.RESERVED:
            return np.zeros_like(values)
    return values


def index_limits(site: Site, slot: int) -> list[int]:
    """What the input at `slot` must stay below, a number for each coordinate. Empty if it is no index."""
    if not isinstance(held := site.holds(slot), holds.Index):
        return []
    try:
        return [max(int(each), 1) for each in np.ravel(held.limit(site))] or [1]
    except (NotKnown, GeError, IndexError, ValueError):
        return [1]


def splits_rows(site: Site, slot: int) -> bool:
    """Whether the input at `slot` holds the sizes or the ends of groups of rows."""
    return isinstance(held := site.holds(slot), holds.Index) and held.groups is not None


def draw_indices(
    rng: np.random.Generator, site: Site, slot: int, shape: Dims, asked: tuple[int, int]
) -> Array:
    """Valid indices for an input, from the inclusive range `asked` where they can be."""
    held, limits, (low, high) = site.holds(slot), index_limits(site, slot), asked
    assert isinstance(held, holds.Index)
    if held.groups:
        ends = np.sort(rng.integers(0, limits[0], math.prod(shape), endpoint=True))
        ends[-1:] = limits[0]
        form = held.groups(site) if callable(held.groups) else held.groups
        return (ends if form == "totals" else np.diff(ends, prepend=0)).reshape(shape)
    low = max(low, 0)
    spans = [(low, min(high + 1, limit)) if low <= min(high, limit - 1) else (0, limit) for limit in limits]
    starts, stops = np.array(spans, np.int64).reshape(-1, 2).T
    if not held.distinct or not shape or not math.prod(shape):
        return np.asarray(rng.integers(starts.squeeze(), stops.squeeze(), shape))
    axis = site.parameter(held.lane_axis)
    count = math.prod(shape) // len(limits) if axis is None else shape[axis]
    if math.prod((stops - starts).tolist()) < count:
        starts, stops = np.zeros_like(starts), np.array(limits)
    room = math.prod((stops - starts).tolist())
    if axis is None:
        places = np.resize(rng.choice(room, min(count, room), replace=False), count)
        return (np.stack(np.unravel_index(places, tuple(stops - starts)), -1) + starts).reshape(shape)
    lanes = np.moveaxis(np.empty(shape, bool), axis, -1).shape[:-1]
    steps = rng.integers(0, room, (*lanes, 1)) + np.arange(count)
    return np.ascontiguousarray(np.moveaxis(rng.permutation(room)[steps % room] + starts[0], -1, axis))


def as_type(numbers: Sequence[Any], dtype: DataType) -> Array:
    """Python numbers as an array. Integers saturate, so 2**63 - 1 means "to the end" in int32 too."""
    if dtypes.is_integer(dtype):
        whole = [_clamped(number, *_limits(dtype)) for number in numbers]
        return np.array(whole, dtypes.to_numpy(dtypes.widened(dtype))).astype(dtypes.to_numpy(dtype))
    return cast(np.array(numbers, complex if dtypes.is_complex(dtype) else float), dtype)


def integer_bounds(dtype: DataType, within: Range) -> tuple[int, int]:
    """The least and the greatest value to draw. For bool, 0 and 1 stand for zero and for anything else."""
    low, high = sorted(_clamped(bound, -(2**64), 2**64) for bound in within[:2])
    if dtype is DataType.DT_BOOL:
        return int(not within.low <= 0 <= within.high), int(within.low != 0 or within.high != 0)
    # Truncating moved a fractional bound towards zero, which may be out of the range.
    inner = low + (low < min(within[:2])), high - (high > max(within[:2]))
    low, high = inner if inner[0] <= inner[1] else (low, high)
    return _clamped(low, *_limits(dtype)), _clamped(high, *_limits(dtype))


def _clamped(number: Any, least: int, greatest: int) -> int:
    number = float(number) if isinstance(number, str) else number
    return int(min(max(0 if number != number else number, least), greatest))


def _floats(rng: np.random.Generator, dtype: DataType, count: int, low: float, high: float) -> Array:
    bounds = sorted(bound for bound in (low, high) if bound == bound) or [math.nan]
    if bounds[0] != bounds[0] or bounds[0] == math.inf or bounds[-1] == -math.inf:
        return np.repeat(as_type(bounds[:1], dtype), count)
    least, greatest = _limits(dtype)
    low, high = _inward(dtype, *(min(max(bound, least), greatest) for bound in (bounds[0], bounds[-1])))
    # In halves, since the width of the range may be more than a float64 holds.
    values = rng.uniform(-1, 1, count)
    values *= high / 2 - low / 2
    values += high / 2 + low / 2
    return cast(np.clip(values, low, high, out=values), dtype)


def _inward(dtype: DataType, low: float, high: float) -> tuple[float, float]:
    """The bounds as values of the type, inside the range if it has any, so that no rounding leaves it."""
    nearest = as_type([low, high], dtype)
    start, stop = nearest.astype(float).tolist()
    if start == stop:
        return start, stop
    inner = np.nextafter(nearest, nearest[::-1]).astype(float).tolist()
    inside = start if start >= low else inner[0], stop if stop <= high else inner[1]
    return inside if inside[0] <= inside[1] else (start, stop)


@cache
def _limits(dtype: DataType) -> tuple[Any, Any]:
    """The least and the greatest finite value of a type."""
    if dtypes.is_integer(dtype):
        is_signed = dtypes.to_numpy(dtypes.widened(dtype)).kind == "i"
        least = -(2 ** (dtypes.bits(dtype) - 1)) if is_signed else 0
        return least, least + 2 ** dtypes.bits(dtype) - 1
    info = dtypes.float_info(dtype)
    return float(info.min), float(info.max)
