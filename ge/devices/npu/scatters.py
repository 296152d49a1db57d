"""Where each kind of scatter writes, and what."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...graph.dtypes import Array
from ...registry import Site


class _Writes(NamedTuple):
    """A scatter as writes of whole slices."""

    data: Array  # with the axes that the indices address first
    addressed: int  # how many those are
    targets: Array  # for each write, the row-major number of its slice
    updates: Array
    axes: tuple[int, ...] | None = None  # where each of the output's axes lies in `data`


def _elements(site: Site, data: Array, indices: Array, updates: Array) -> _Writes:
    data, indices, updates = np.atleast_1d(data, indices, updates)
    index: list[Any] = list(np.indices(indices.shape, sparse=True))
    index[site.attrs["axis"]] = indices
    targets = np.ravel_multi_index(index, data.shape, mode="wrap")
    return _Writes(data, data.ndim, targets, updates[tuple(map(slice, indices.shape))])


def _nd(site: Site, data: Array, indices: Array, updates: Array) -> _Writes:
    depth = indices.shape[-1]
    index = tuple(np.moveaxis(indices, -1, 0))
    targets = np.ravel_multi_index(index, data.shape[:depth], mode="wrap") if depth else indices.sum(-1)
    return _Writes(data, depth, np.asarray(targets), updates)


def _nd_into_zeros(site: Site, indices: Array, x: Array, shape: Array) -> _Writes:
    return _nd(site, np.broadcast_to(np.zeros((), x.dtype), site.output.shape), indices, x)


def _rows(site: Site, data: Array, indices: Array, updates: Array) -> _Writes:
    updates = np.broadcast_to(updates, indices.shape + data.shape[1:])
    return _Writes(data, 1, np.asarray(indices % len(data)), updates)


def _along_axis(site: Site, data: Array, indices: Array, updates: Array, *alpha: Any) -> _Writes:
    axis = site.attrs["axis"] % data.ndim
    writes = _rows(site, np.moveaxis(data, axis, 0), indices.ravel(), np.moveaxis(updates, axis, 0))
    return writes._replace(axes=(*range(1, axis + 1), 0, *range(axis + 1, data.ndim)))


def _runs(site: Site, data: Array, indices: Array, updates: Array) -> _Writes:
    """Each index starts a run of slices within one entry of the batch."""
    axis = site.attrs["axis"] % data.ndim
    batches, starts = indices.T if indices.ndim == 2 else (np.arange(indices.size), indices.ravel())
    targets = (batches * data.shape[axis] + starts)[:, None] + np.arange(updates.shape[axis])
    axes = (0, *range(2, axis + 1), 1, *range(axis + 1, data.ndim))
    return _Writes(np.moveaxis(data, axis, 1), 2, targets, np.moveaxis(updates, axis, 1), axes)


# How each scatter writes, and its reduction unless an attribute names that.
SCATTERS: dict[str, tuple[Callable[..., _Writes], str]] = {
    "ScatterElements": (_elements, "none"),
    "ScatterElementsV2": (_elements, "none"),
    "ScatterNd": (_nd_into_zeros, "add"),
    "ScatterNdAdd": (_nd, "add"),
    "ScatterNdUpdate": (_nd, "none"),
    "TensorScatterUpdate": (_nd, "none"),
    "ScatterAdd": (_rows, "add"),
    "ScatterUpdate": (_rows, "none"),
    "Scatter": (_runs, "none"),
    "InplaceIndexAdd": (_along_axis, "add"),
}


def reduction_of(site: Site) -> str:
    """How a scatter combines an update with what is there: `none` replaces it."""
    return str(site.attrs.get("reduction", SCATTERS[site.node.type][1]))


def overwrites(site: Site) -> bool:
    """Whether the node is a scatter that only copies its updates."""
    return site.node.type in SCATTERS and reduction_of(site) == "none"


def write_positions(site: Site, operands: Sequence[Any]) -> tuple[Array, Array]:
    """For each element that a scatter writes: its number in the output, and its value."""
    numbers = np.arange(site.output.size).reshape(site.output.shape)
    writes = SCATTERS[site.node.type][0](site, *operands)
    if writes.axes is None:
        numbers = numbers.reshape(writes.data.shape)
    else:
        numbers = numbers.transpose(np.argsort(writes.axes))
    positions = numbers.reshape(math.prod(numbers.shape[: writes.addressed]), -1)[writes.targets.ravel()]
    return positions, writes.updates.reshape(positions.shape)
