"""The inputs of a case: drawn in the row's ranges, and valid for the operator."""

import hashlib
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ..compiler.memory import check_memory
from ..graph import DataType, Tensor, TensorDesc, dtypes
from ..graph.casting import cast, widen
from ..graph.dtypes import Array
from ..graph.layouts import declared_layout
from ..registry import Site
from ..registry.settings import Settings
from ..session.index_bounds import index_bounds
from .case import Described, Range
from .drawing import as_type, draw, integer_bounds

_DIVISIONS = ("Addcdiv", "Div", "FloorDiv", "FloorMod", "Mod", "RealDiv", "TruncateDiv")

# Where two updates meet, a real device keeps either, or rounds after each in any order.
_ALONG_AXIS = ("ScatterElements", "ScatterElementsV2")
_OVERWRITING = ("ScatterNdUpdate", "ScatterUpdate", "TensorScatterUpdate")

_STEPS: dict[str, Callable[..., Any]] = {
    "FloorDiv": lambda site, x1, x2: np.floor(x1 / x2),
    "TruncateDiv": lambda site, x1, x2: np.trunc(x1 / x2),
    "Round": lambda site, x: _in_last_places(x, site.attrs["decimals"]),
}
_FINE_STEPS = 2**20  # beyond this, a step of 1 is within every standard
_REDRAWS = 16


def draw_inputs(site: Site, fed: dict[int, Described], name: str, seed: int) -> list[Tensor]:
    """A tensor for each slot in `fed`. The values depend on the seed, `name` and the inputs alone."""
    check_memory(24 * sum(each.size for each in fed.values()), Settings())
    digest = hashlib.sha256(f"{site.node.type} {name}".encode(errors="replace")).digest()
    rng = np.random.default_rng([seed, int.from_bytes(digest[:8], "little")])
    drawn: dict[int, Array] = {}
    for slot, each in fed.items():
        drawn[slot] = _valid(rng, site, slot, each, drawn)
    for _ in range(_REDRAWS):
        if (on_steps := _on_steps(site, list(drawn.values()))) is None:
            break
        slot = max(drawn, key=lambda slot: drawn[slot].size * _can_vary(fed[slot]))
        places = np.broadcast_to(np.arange(drawn[slot].size).reshape(drawn[slot].shape), on_steps.shape)
        again = _valid(rng, site, slot, fed[slot], drawn)
        drawn[slot].flat[places[on_steps]] = again.flat[places[on_steps]]
    return [_stored(drawn[slot], each.desc()) for slot, each in fed.items()]


def _can_vary(each: Described) -> bool:
    dtype = each.desc().data_type
    low, high = integer_bounds(dtype, each.range) if dtypes.is_integer(dtype) else each.range[:2]
    return low != high


def _valid(
    rng: np.random.Generator, site: Site, slot: int, each: Described, drawn: dict[int, Array]
) -> Array:
    desc = each.desc()
    shape = tuple(desc.shape) if (layout := declared_layout(desc)) is None else layout.shape
    if (bounds := index_bounds(site.logical or site, slot)) is not None:
        asked = integer_bounds(desc.data_type, each.range)
        return cast(_indices(rng, site, shape, bounds, asked), desc.data_type)
    is_reserved = each.name == "offset_w" and site.operator.is_builtin
    values = draw(rng, desc.data_type, shape, Range(0, 0) if is_reserved else each.range)
    if site.node.type in _DIVISIONS and each.name == "x2":
        return _divisors(values, desc.data_type, each.range, drawn.get(slot - 1))
    is_variance = each.name in ("variance", "running_var") and site.operator.is_builtin
    return np.asarray(np.abs(values)) if is_variance else values


def _stored(values: Array, desc: TensorDesc) -> Tensor:
    layout = declared_layout(desc)
    return Tensor.wrap(values if layout is None else layout.pack(values), desc.data_type, desc)


def _on_steps(site: Site, arrays: list[Array]) -> Array | None:
    """Where the rounding of a float32 quotient or product alone decides which whole number it becomes.

    Either number is right there, so no device can be judged by it. None if there is no such place.
    """
    step = _STEPS.get(site.node.type)
    if step is None or site.output.dtype is not DataType.DT_FLOAT or len(arrays) < len(site.inputs):
        return None
    narrow, wide = (step(site, *(array.astype(dtype) for array in arrays)) for dtype in ("f4", "f8"))
    places = np.asarray((narrow != wide) & (np.abs(wide) < _FINE_STEPS))
    return places if places.any() else None


def _in_last_places(x: Array, decimals: int) -> Any:
    scale = np.power(10.0, abs(decimals)).astype(x.dtype)
    return np.rint(x * scale if decimals >= 0 else x / scale)


def _indices(
    rng: np.random.Generator, site: Site, shape: tuple[int, ...], bounds: list[int], asked: tuple[int, int]
) -> Array:
    """Indices below `bounds`: one, or one for each coordinate. They keep to `asked` where they can."""
    low, high = max(asked[0], 0), asked[1]
    spans = [(low, min(high + 1, bound)) if low <= min(high, bound - 1) else (0, bound) for bound in bounds]
    starts, stops = np.array(spans, np.int64).reshape(-1, 2).T
    if site.node.type not in _ALONG_AXIS + _OVERWRITING or not shape or not math.prod(shape):
        return np.asarray(rng.integers(starts.squeeze(), stops.squeeze(), shape))
    axis = site.attrs["axis"] if site.node.type in _ALONG_AXIS else None
    count = math.prod(shape) // len(bounds) if axis is None else shape[axis]
    if math.prod((stops - starts).tolist()) < count:
        starts, stops = np.zeros_like(starts), np.array(bounds)
    room = math.prod((stops - starts).tolist())
    if axis is None:
        places = np.resize(rng.choice(room, min(count, room), replace=False), count)
        return (np.stack(np.unravel_index(places, tuple(stops - starts)), -1) + starts).reshape(shape)
    lanes = np.moveaxis(np.empty(shape, bool), axis, -1).shape[:-1]
    steps = rng.integers(0, room, (*lanes, 1)) + np.arange(count)
    return np.ascontiguousarray(np.moveaxis(rng.permutation(room)[steps % room] + starts[0], -1, axis))


def _divisors(values: Array, dtype: DataType, within: Range, dividends: Array | None) -> Array:
    """With a bound of the range, or else 1, for each zero; and without the one quotient that overflows."""
    spares = as_type([within.high, within.low, 1], dtype)
    values[widen(values) == 0] = spares[np.flatnonzero(widen(spares))[0]]
    is_signed = dividends is not None and dividends.dtype.kind == values.dtype.kind == "i"
    if dividends is not None and is_signed and (dividends == np.iinfo(dividends.dtype).min).any():
        values[values == -1] = 1
    return values
