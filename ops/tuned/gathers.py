"""Gathers: of slices along one axis, and of single elements."""

import math
from collections.abc import Sequence

import numpy as np

from ge.graph.dtypes import Array
from ge.registry.site import Kernel, Site

from .runtime.arrays import allocate, bits_storage, source, target
from .runtime.jit import compiled
from .runtime.pointers import address, copy, position, prefetch
from .runtime.threads import parallel_for

_AHEAD = 2  # slices
_PREFETCHED = 128  # elements of a slice; the hardware prefetcher takes the rest
_STRIP = 4096  # elements of the result in one item of work


def tune_slices(site: Site, reference: Kernel) -> Kernel | None:
    x, indices, output = site.input("x"), site.input("indices"), site.output
    batch = site.attrs.get("batch_dims", 0)
    batch += indices.rank if batch < 0 else 0
    if site.node.type != "GatherV2":
        axis = site.attrs.get("axis", batch)
    elif site.input("axis").value is not None:
        axis = site.input("axis").item()
    else:
        return None
    if (stored := bits_storage(x.dtype)) is None or x.dtype is not output.dtype:
        return None
    axis, threads = axis % x.rank, site.settings.threads
    batches, width = math.prod(x.shape[:batch]), math.prod(x.shape[axis + 1 :])
    shape, wraps = (batches, -1, x.shape[axis], width), site.attrs.get("negative_index_support", False)

    def kernel(table: Array, ids: Array, *others: Array) -> Sequence[Array]:
        # Making a strided table contiguous could cost far more than the few slices that are read.
        if table.flags.c_contiguous:
            y, chosen = allocate(output), source(ids.astype(np.int64, copy=False), np.int64, (batches, -1))
            operands = source(table, stored, shape), chosen, wraps, target(y, stored)
            if all(parallel_for(_gather_slices, output.size // width, threads, *operands, cost=width)):
                return (y,)
        return reference(table, ids, *others)  # which also reports an index that is out of range

    return kernel


def tune_elements(site: Site, reference: Kernel) -> Kernel | None:
    x, index, output = site.input("x"), site.input("index"), site.output
    stored = bits_storage(x.dtype)
    if stored is None or x.dtype is not output.dtype or not x.shape or not index.shape:
        return None
    axis = site.attrs["dim"] % x.rank
    if any(x.shape[at] != index.shape[at] for at in range(1, x.rank) if at != axis):
        return None
    inner, threads = math.prod(x.shape[axis + 1 :]), site.settings.threads

    def kernel(data: Array, ids: Array) -> Sequence[Array]:
        y, places = allocate(output), source(ids, ids.dtype.type, (-1, index.shape[axis] * inner))
        operands = source(data, stored, (-1, x.shape[axis], inner)), places, target(y, stored)
        items = len(places) * -(-places.shape[1] // _STRIP)
        if all(parallel_for(_gather_elements, items, threads, *operands, cost=output.size // items)):
            return (y,)
        return reference(data, ids)

    return kernel


@compiled
def _gather_slices(start: int, stop: int, x: Array, ids: Array, wraps: bool, y: Array) -> bool:
    """`x` is [batches, tables, length, width] and `ids` [batches, count]. False if an id is out of range."""
    _, tables, length, width = x.shape
    count = ids.shape[1]
    for table in range(start // count, -(-stop // count)):
        rows, chosen = address(x, table * length * width), address(ids, table // tables * count)
        to, end = address(y, table * count * width), min(stop - table * count, count)
        for at in range(max(start - table * count, 0), end):
            place = position(chosen[at], length)
            if place < 0 or (chosen[at] < 0 and not wraps):
                return False
            if width == 1:
                to[at] = rows[place]
            else:
                prefetch(address(rows, chosen[min(at + _AHEAD, end - 1)] * width), min(width, _PREFETCHED))
                copy(address(to, at * width), address(rows, place * width), width)
    return True


@compiled
def _gather_elements(start: int, stop: int, x: Array, ids: Array, y: Array) -> bool:
    """`x` is [outer, length, inner], and `ids` is [outer, count * inner]."""
    _, length, inner = x.shape
    size = ids.shape[1]
    strips = -(-size // _STRIP)
    for item in range(start, stop):
        slab, first = item // strips, item % strips * _STRIP
        values = address(x, slab * length * inner)
        chosen, to = address(ids, slab * size), address(y, slab * size)
        column = first % inner
        for at in range(first, min(first + _STRIP, size)):
            place = position(chosen[at], length)
            if place < 0:
                return False
            if inner == 1:
                to[at] = values[place]
            else:
                to[at] = values[place * inner + column]
                column = column + 1 if column + 1 < inner else 0
    return True
