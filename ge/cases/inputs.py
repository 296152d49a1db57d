"""The inputs of a case: drawn in the row's ranges, and valid for the operator."""

import hashlib

import numpy as np

from ..compiler.checking import check_memory
from ..graph import DataType, Tensor, TensorDesc, dtypes
from ..graph.casting import cast
from ..graph.dtypes import Array
from ..graph.layouts import declared_layout
from ..registry import Site, holds
from ..registry.settings import Settings
from ..session.drawing import draw, draw_indices, integer_bounds, made_valid
from .case import CaseTensor

_FINE_STEP = 2**-20  # a step that is this small a part of the value is within every standard
_REDRAWS = 16


def draw_inputs(site: Site, fed: dict[int, CaseTensor], name: str, seed: int) -> list[Tensor]:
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


def _can_vary(each: CaseTensor) -> bool:
    dtype = each.desc().data_type
    low, high = integer_bounds(dtype, each.range) if dtypes.is_integer(dtype) else each.range[:2]
    return low != high


def _valid(
    rng: np.random.Generator, site: Site, slot: int, each: CaseTensor, drawn: dict[int, Array]
) -> Array:
    desc, held = each.desc(), each.port.holds
    shape = tuple(desc.shape) if (layout := declared_layout(desc)) is None else layout.shape
    if isinstance(held, holds.Index):
        asked = integer_bounds(desc.data_type, each.range)
        return cast(draw_indices(rng, site.logical or site, slot, shape, asked), desc.data_type)
    values = made_valid(draw(rng, desc.data_type, shape, each.range), held, (each.range.high, each.range.low))
    dividends = drawn.get(slot - 1)
    is_signed = dividends is not None and dividends.dtype.kind == values.dtype.kind == "i"
    if held is holds.DIVISOR and is_signed and np.iinfo(drawn[slot - 1].dtype).min in drawn[slot - 1]:
        values[values == -1] = 1  # the one quotient that overflows
    return values


def _stored(values: Array, desc: TensorDesc) -> Tensor:
    layout = declared_layout(desc)
    return Tensor.wrap(values if layout is None else layout.pack(values), desc.data_type, desc)


def _on_steps(site: Site, arrays: list[Array]) -> Array | None:
    """Where a float32 rounding alone decides on which step of a discontinuous operator a result lands.

    Either step is right there, so no device can be judged by it. None if there is no such place.
    """
    kernel, is_whole = site.operator.kernel, len(arrays) == len(site.inputs)
    if not (kernel and is_whole and site.operator.discontinuous and site.output.dtype is DataType.DT_FLOAT):
        return None
    narrow, wide = (site.call(kernel, [array.astype(dtype) for array in arrays]) for dtype in ("f4", "f8"))
    places = np.asarray(np.isfinite(narrow) & (np.abs(narrow - wide) > _FINE_STEP * np.abs(wide)))
    return places if places.any() else None
