"""Scatters whose duplicate indices make the result depend on the order in which a device's cores write."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ...graph import dtypes
from ...graph.casting import widen
from ...graph.dtypes import Array
from ...registry import Site
from . import launch
from .findings import Finding
from .overflow import EXACT_INTEGERS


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


def check_duplicates(site: Site, *operands: Any) -> None:
    """Report the elements that another order of the writes could change. The indices are valid."""
    describe, reduction = SCATTERS[site.node.type]
    reduction = site.attrs.get("reduction", reduction)
    is_exact = reduction in ("max", "min") or not dtypes.is_inexact(site.output.dtype)
    if (reduction != "none" and is_exact) or any(x is not None and not x.size for x in operands):
        return
    writes = describe(site, *operands)
    targets, slices = writes.targets.ravel(), math.prod(writes.data.shape[: writes.addressed])
    is_written = np.zeros(slices, bool)
    is_written[targets] = True
    if np.count_nonzero(is_written) == targets.size:
        return
    order = np.argsort(targets, kind="stable")
    targets, updates = targets[order], widen(writes.updates.reshape(targets.size, -1)[order])
    is_first = np.append(True, targets[1:] != targets[:-1])
    starts = np.flatnonzero(is_first)
    previous = np.roll(updates, 1, axis=0)
    differs = (updates != previous) & ((updates == updates) | (previous == previous)) & ~is_first[:, None]
    affected = np.logical_or.reduceat(differs, starts)
    if reduction in ("add", "mean") and site.output.dtype in EXACT_INTEGERS:
        initial = widen(writes.data.reshape(slices, -1)[targets[starts]])
        affected &= ~_sums_exactly(initial, updates, starts, EXACT_INTEGERS[site.output.dtype])
    if affected.any():
        row, column = np.argwhere(affected)[0]
        at = np.unravel_index(targets[starts[row]] * updates.shape[1] + column, writes.data.shape)
        index = tuple(int(at[axis]) for axis in writes.axes or range(len(at)))
        launch.current.get().note(_finding(site, reduction, int(np.count_nonzero(affected)), index))


def _sums_exactly(initial: Array, updates: Array, starts: Array, limit: int) -> Array:
    """Where only small whole numbers are added, which no order rounds."""
    are_whole = (initial % 1 == 0) & np.logical_and.reduceat(updates % 1 == 0, starts)
    return np.asarray(are_whole & (np.abs(initial) + np.add.reduceat(np.abs(updates), starts) < limit))


def _finding(site: Site, reduction: str, count: int, index: tuple[int, ...]) -> Finding:
    effect = "which update survives" if reduction == "none" else "the rounding"
    others = f" and {count - 1:,} more" if count > 1 else ""
    message = (
        f"{site.node} has duplicate indices, so on a real device {effect} depends on the order of the "
        f"writes, at element {list(index)}{others}. Here they are made in row-major order"
    )
    return Finding("duplicates", site.node.name, message, count, index, (site.node.name,))
