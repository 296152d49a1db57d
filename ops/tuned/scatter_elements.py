"""ScatterElements: copy a block that fits the cache, and scatter into it while it is there.

Tensors are seen as [outer, axis, inner]. Threads never split the axis, so the updates of one element apply in
order on one thread.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np

from ge.compiler import buffers
from ge.graph import DataType, dtypes
from ge.graph.dtypes import Array
from ge.registry.site import Kernel, Site

from .runtime.arrays import BITS_STORAGE, FLOAT_STORAGE, allocate, grouped, source, target
from .runtime.halves import narrow, widen
from .runtime.jit import compiled, subroutine
from .runtime.pointers import CACHE_LINE, address, copy, position, prefetch
from .runtime.threads import parallel_for

_TILE_BYTES = 1 << 20
_PREFETCHED_BYTES = 1 << 14  # a larger slab and its copy would not fit the first-level cache
_RUN = 32  # updates between prefetches
_AHEAD = 8  # rows of a tile

_COMBINE = {
    "none": subroutine(lambda old, new: new),
    "add": subroutine(lambda old, new: old + new),
    "mul": subroutine(lambda old, new: old * new),
    "max": subroutine(lambda old, new: old if old >= new or old != old else new),
    "min": subroutine(lambda old, new: old if old <= new or old != old else new),
}


def tune(site: Site, reference: Kernel) -> Kernel | None:
    output, reduction, threads = site.output, site.attrs["reduction"], site.settings.threads
    if reduction not in _COMBINE or (reduction != "none" and not site.attrs.get("include_self", True)):
        return None
    chosen = _update_rule(output.dtype, reduction) if site.input("updates").dtype is output.dtype else None
    if chosen is None:
        return None
    storage, combine = chosen
    shape, counts = output.shape or (1,), site.input("indices").shape or (1,)
    axis = site.attrs["axis"] % len(shape)
    corner = tuple(map(slice, counts))
    # Outer and inner dims merge only where indices spans all of each group but its first.
    heads = (0, axis, axis + 1)
    extent = tuple(size if at in heads else counts[at] for at, size in enumerate(shape))

    def scatter(data: Array, indices: Array, updates: Array, y: Array) -> bool:
        ids = source(indices, indices.dtype.type, grouped(counts, [axis]))
        values = source(updates, storage, grouped(updates.shape, [axis]))
        dims = grouped(data.shape, [axis])
        return _scatter(combine, source(data, storage, dims), ids, values, target(y, storage, dims), threads)

    def kernel(*arrays: Array) -> Sequence[Array]:
        data, indices, updates = np.atleast_1d(*arrays)
        if any(updates.shape[at] != count for at, count in enumerate(counts) if at not in heads):
            updates = updates[corner]
        y = allocate(output)
        if extent == shape:
            in_range = scatter(data, indices, updates, y)
        else:
            region, part = tuple(map(slice, extent)), allocate(output.like(shape=extent))
            in_range = scatter(data[region], indices, updates, part)
            y[...] = data
            y[region] = part
        return (y,) if in_range else reference(*arrays)  # which reports the index that is out of range

    return kernel


def _update_rule(dtype: DataType, reduction: str) -> tuple[type, Callable[..., Any]] | None:
    """The storage type of the elements, and the function that applies an update to one."""
    if reduction == "none":
        return BITS_STORAGE[dtypes.bits(dtype) // 8], _COMBINE[reduction]
    if dtype is DataType.DT_BOOL:
        return np.uint8, _COMBINE["max" if reduction in ("add", "max") else "min"]
    if dtype in (DataType.DT_FLOAT16, DataType.DT_BF16):
        return FLOAT_STORAGE[dtype], _on_halves(_COMBINE[reduction])
    return None if dtype is DataType.DT_COMPLEX32 else (dtypes.to_numpy(dtype).type, _COMBINE[reduction])


@cache
def _on_halves(combine: Callable[..., Any]) -> Callable[..., Any]:
    return subroutine(lambda old, new: narrow(combine(widen(old), widen(new)), old))


def _scatter(combine: Any, data: Array, ids: Array, values: Array, y: Array, threads: int) -> bool:
    outer, length, inner = data.shape
    slabs, count, columns = ids.shape
    line = CACHE_LINE // data.itemsize
    fitting = _TILE_BYTES // (length * data.itemsize) // line * line
    if inner <= max(fitting, line) and (slabs >= threads or columns <= line):
        cost = length * inner + count * columns
        return all(parallel_for(_by_slabs(combine), outer, threads, data, ids, values, y, cost=cost))
    if (slabs, columns) != (outer, inner):
        parallel_for(_copy_rest, outer * length, threads, data, y, slabs, columns, cost=inner)
    width = max(min(fitting, -(-columns // (line * threads)) * line), line)
    tiles, cost = slabs * -(-columns // width), (length + count) * width

    def scatter_tiles(start: int, stop: int) -> bool:
        # Rows that are a power of two apart would evict each other from the cache, so a tile is packed.
        tile = buffers.empty((length, width) if fitting else (0, width), y.dtype)
        return _by_tiles(combine)(start, stop, data, ids, values, y, tile)

    return all(parallel_for(scatter_tiles, tiles, threads, cost=cost))


@cache
def _by_slabs(combine: Callable[..., Any]) -> Callable[..., bool]:
    @compiled
    def scatter_slabs(start: int, stop: int, data: Array, ids: Array, values: Array, y: Array) -> bool:
        _, length, inner = data.shape
        slabs, count, columns = ids.shape
        _, value_count, value_columns = values.shape
        for slab in range(start, stop):
            to = address(y, slab * length * inner)
            copy(to, address(data, slab * length * inner), length * inner)
            if slab >= slabs:
                continue
            places = address(ids, slab * count * columns)
            updates = address(values, slab * value_count * value_columns)
            if inner == value_columns == 1:
                share = -(-length * _RUN // count) if length * y.itemsize <= _PREFETCHED_BYTES else 0
                for first in range(0, count, _RUN):
                    # Memory would be idle during the updates, so it fetches the next slab.
                    upcoming = (slab + 1) * length + first // _RUN * share
                    prefetch(address(data, upcoming), share)
                    prefetch(address(y, upcoming), share)
                    prefetch(address(places, count + first), _RUN)
                    prefetch(address(updates, value_count + first), _RUN)
                    for at in range(first, min(first + _RUN, count)):
                        place = position(places[at], length)
                        if place < 0:
                            return False
                        to[place] = combine(to[place], updates[at])
                continue
            for at in range(count):
                for column in range(columns):
                    place = position(places[at * columns + column], length)
                    if place < 0:
                        return False
                    offset = place * inner + column
                    to[offset] = combine(to[offset], updates[at * value_columns + column])
        return True

    return scatter_slabs


@cache
def _by_tiles(combine: Callable[..., Any]) -> Callable[..., bool]:
    @compiled
    def scatter_tiles(
        start: int, stop: int, data: Array, ids: Array, values: Array, y: Array, tile: Array
    ) -> bool:
        """A tile is some columns of one slab. It is worked on in `tile`, or in place if that is empty."""
        _, length, inner = data.shape
        _, count, columns = ids.shape
        _, value_count, value_columns = values.shape
        across = -(-columns // tile.shape[1])
        for number in range(start, stop):
            slab, left = number // across, number % across * tile.shape[1]
            width = min(tile.shape[1], columns - left)
            to = address(y, slab * length * inner + left)
            block, pitch = (address(tile, 0), width) if tile.size else (to, inner)
            _copy_rows(block, pitch, address(data, slab * length * inner + left), inner, length, width)
            for at in range(count):
                places = address(ids, (slab * count + at) * columns + left)
                updates = address(values, (slab * value_count + at) * value_columns + left)
                prefetch(address(places, _AHEAD * columns), width)
                prefetch(address(updates, _AHEAD * value_columns), width)
                for column in range(width):
                    place = position(places[column], length)
                    if place < 0:
                        return False
                    offset = place * pitch + column
                    block[offset] = combine(block[offset], updates[column])
            if tile.size:
                _copy_rows(to, inner, block, pitch, length, width)
        return True

    return scatter_tiles


@subroutine
def _copy_rows(to: Any, to_pitch: int, start: Any, pitch: int, rows: int, width: int) -> None:
    for row in range(rows):
        prefetch(address(start, (row + _AHEAD) * pitch), width)
        prefetch(address(to, (row + _AHEAD) * to_pitch), width)
        copy(address(to, row * to_pitch), address(start, row * pitch), width)


@compiled
def _copy_rest(start: int, stop: int, data: Array, y: Array, slabs: int, columns: int) -> None:
    """Copy what is beyond the slabs and columns of the indices, in these rows of [outer * axis, inner]."""
    _, length, inner = data.shape
    for row in range(start, stop):
        left = columns if row < slabs * length else 0
        copy(address(y, row * inner + left), address(data, row * inner + left), inner - left)
