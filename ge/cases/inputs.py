"""The inputs of a case: drawn in the row's ranges, and valid for the operator."""

import hashlib
import math

import numpy as np

from ..compiler.memory import check_memory
from ..graph import DataType, Tensor
from ..graph.casting import cast, widen
from ..graph.dtypes import Array
from ..graph.layouts import declared_layout
from ..registry import Site
from ..registry.settings import Settings
from ..session.random_data import index_bounds
from .case import Described, Range
from .drawing import as_type, draw, integer_bounds

_DIVISIONS = ("Addcdiv", "Div", "FloorDiv", "FloorMod", "Mod", "RealDiv", "TruncateDiv")

# Where two updates meet, a real device keeps either, or rounds after each in any order.
_ALONG_AXIS = ("ScatterElements", "ScatterElementsV2")
_OVERWRITING = ("ScatterNdUpdate", "ScatterUpdate", "TensorScatterUpdate")


def draw_inputs(site: Site, fed: dict[int, Described], name: str, seed: int) -> list[Tensor]:
    """A tensor for each slot in `fed`. Its values depend on the seed, the case's name and the input alone."""
    check_memory(24 * sum(each.size for each in fed.values()), Settings())
    digest = hashlib.sha256(f"{site.node.type} {name}".encode(errors="replace")).digest()
    drawn: dict[str, Array] = {}
    tensors = []
    for slot, each in fed.items():
        rng = np.random.default_rng([seed, int.from_bytes(digest[:8], "little"), slot])
        desc = each.desc()
        layout = declared_layout(desc)
        shape = tuple(desc.shape) if layout is None else layout.shape
        if (bounds := index_bounds(site._logical or site, slot)) is not None:
            values = _indices(rng, site, shape, bounds, integer_bounds(desc.data_type, each.range))
            values = cast(values, desc.data_type)
        else:
            values = draw(rng, desc.data_type, shape, each.range)
        if site.node.type in _DIVISIONS and each.name == "x2":
            values = _divisors(values, desc.data_type, each.range, drawn.get("x1"))
        elif each.name == "variance" and site._operator.is_builtin:
            values = np.asarray(np.abs(values))
        drawn[each.name] = values
        tensors.append(Tensor._of(values if layout is None else layout.pack(values), desc.data_type, desc))
    return tensors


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
