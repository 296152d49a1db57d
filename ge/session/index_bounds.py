"""Which inputs of an operator hold indices, and how large those may be."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..registry import Site
from ..registry.spec import NotKnown


def _along(port: str, axis: Callable[[Site], int]) -> Callable[[Site], Any]:
    return lambda site: site.input(port).dims[axis(site)]


def _leading(port: str) -> Callable[[Site], Any]:
    """Each index is a row of coordinates into the leading axes."""
    return lambda site: site.input(port).dims[: site.input("indices").dims[-1]]


def _indexed_axes(site: Site) -> Any:
    marks = site.input("indexed_sizes").values() if "indexed_sizes" in site.operator.input_index else None
    marks = marks or site.attrs.get("indices_mask") or [1] * len(site.input("indices"))
    return min(dim for dim, mark in zip(site.input("x").dims, marks, strict=False) if mark)


def _scatter_start(site: Site) -> Any:
    """An index is where a block of updates starts, and may come with the batch that it goes to."""
    var, updates, axis = site.input("var").dims, site.input("updates").dims, site.attrs["axis"]
    return min(var[axis] - updates[axis] + 1, var[0] if site.input("indices").rank > 1 else var[axis])


# For each operator that takes indices: their port, and the number that they must stay below.
_INDEX_PORTS: dict[str, tuple[str, Callable[[Site], Any]]] = {
    "EmbeddingBag": ("indices", _along("weight", lambda site: 0)),
    "Gather": ("indices", _along("x", lambda site: site.attrs["batch_dims"])),
    "GatherV2": ("indices", _along("x", lambda site: site.input("axis").item())),
    "GatherV2D": ("indices", _along("x", lambda site: site.attrs["axis"])),
    "GatherElements": ("index", _along("x", lambda site: site.attrs["dim"])),
    "GatherNd": ("indices", _leading("x")),
    "GetRows": ("indices", _along("table", lambda site: -2)),
    "IndexByTensor": ("indices", _indexed_axes),
    "InplaceIndexAdd": ("indices", _along("var", lambda site: site.attrs["axis"])),
    "NLLLoss": ("target", _along("x", lambda site: min(1, site.input("x").rank - 1))),
    "OneHot": ("x", lambda site: site.input("depth").item()),
    "Scatter": ("indices", _scatter_start),
    "ScatterAdd": ("indices", _along("var", lambda site: 0)),
    "ScatterElements": ("indices", _along("data", lambda site: site.attrs["axis"])),
    "ScatterElementsV2": ("indices", _along("var", lambda site: site.attrs["axis"])),
    "ScatterNd": ("indices", lambda site: site.input("shape").values()[: site.input("indices").dims[-1]]),
    "ScatterNdAdd": ("indices", _leading("var")),
    "ScatterNdMax": ("indices", _leading("var")),
    "ScatterNdMin": ("indices", _leading("var")),
    "ScatterNdUpdate": ("indices", _leading("var")),
    "ScatterUpdate": ("indices", _along("var", lambda site: 0)),
    "TensorScatterUpdate": ("indices", _leading("x")),
}


def index_bounds(site: Site, slot: int) -> list[int] | None:
    """The number that the input at `slot` must stay below if it holds indices; None if it holds none.

    For rows of coordinates there is a number for each.
    """
    if site.node.type == "EmbeddingBag" and slot in site.connected_slots("offsets"):
        return [1]  # they must rise from 0, which zeros do
    port, bound = _INDEX_PORTS.get(site.node.type, (None, None))
    if port is None or bound is None or slot not in site.connected_slots(port):
        return None
    try:
        return [max(int(each), 1) for each in np.ravel(bound(site))] or [1]
    except (NotKnown, IndexError, ValueError):
        return [1]
