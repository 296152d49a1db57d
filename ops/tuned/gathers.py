"""Gathers: of slices along one axis, and of single elements."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ge.graph import dtypes
from ge.graph.dtypes import Array
from ge.registry.site import Kernel, Site

from .runtime.arrays import allocate, bits_storage
from .runtime.routines import (
    Pointer,
    Table,
    Variable,
    Word,
    ceil_div,
    greatest,
    least,
    loop,
    routine,
    stack,
    vectors,
    when,
    word,
)
from .runtime.tasks import Task
from .runtime.tracing import INT64, where
from .runtime.vectors import emit_splat

_AHEAD = 2  # slices
_PREFETCHED = 512  # bytes of a slice; the hardware prefetcher takes the rest
_BYTES_AHEAD = 2048
_STRIP = 4096  # elements of the result in one item of work
_LANES = 16


class _Slices(NamedTuple):
    """The input is [batches, tables, length, width], and the indices are [batches, taken]."""

    tables: Word
    length: Word
    lowest: Word  # valid index
    taken: Word
    width: Word  # in bytes


class _Elements(NamedTuple):
    """The input is [slabs, length, inner], and the indices are [slabs, taken]."""

    length: Word
    inner: Word
    taken: Word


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
    if bits_storage(x.dtype) is None or x.dtype is not output.dtype:
        return None
    axis, threads, size = axis % x.rank, site.settings.threads, x.nbytes // x.size
    batches, width = math.prod(x.shape[:batch]), math.prod(x.shape[axis + 1 :])
    count, wraps = output.size // width, site.attrs.get("negative_index_support", False)
    taken, length = indices.size // batches, x.shape[axis]
    spec = _Slices(math.prod(x.shape[batch:axis]), length, -length if wraps else 0, taken, width * size)
    task = Task(_gather_slices(size if width == 1 else None), spec, count, threads, width / 2)

    def kernel(table: Array, ids: Array, *others: Array) -> Sequence[Array]:
        # Making a strided table contiguous could cost far more than the few slices that are read.
        if table.flags.c_contiguous:
            y, has_failed = allocate(output), np.zeros(1, np.int64)
            task(table, np.ascontiguousarray(ids, np.int64), y, has_failed)
            if not has_failed[0]:
                return (y,)
        return reference(table, ids, *others)  # which also reports an index that is out of range

    return kernel


def tune_elements(site: Site, reference: Kernel) -> Kernel | None:
    x, index, output = site.input("x"), site.input("index"), site.output
    if bits_storage(x.dtype) is None or x.dtype is not output.dtype or not x.shape or not index.shape:
        return None
    axis = site.attrs["dim"] % x.rank
    if any(x.shape[at] != index.shape[at] for at in range(1, x.rank) if at != axis):
        return None
    inner, index_type = math.prod(x.shape[axis + 1 :]), dtypes.to_numpy(index.dtype).name
    spec = _Elements(x.shape[axis], inner, index.shape[axis] * inner)
    count = output.size // spec.taken * ceil_div(spec.taken, _STRIP)
    function = _gather_elements(x.nbytes // x.size, index_type, inner == 1)
    task = Task(function, spec, count, site.settings.threads, output.size / count)

    def kernel(data: Array, ids: Array) -> Sequence[Array]:
        y, has_failed = allocate(output), np.zeros(1, np.int64)
        task(np.ascontiguousarray(data), np.ascontiguousarray(ids), y, has_failed)
        return reference(data, ids) if has_failed[0] else (y,)

    return kernel


@routine
def _gather_slices(
    size: int | None, /, start: Word, stop: Word, scratch: Word, spec: _Slices, tensors: Table
) -> None:
    """`size` is the bytes of a slice that is one element, which is copied in line."""
    width = size or spec.width
    for table in loop(start // spec.taken, ceil_div(stop, spec.taken)):
        x, first = Pointer(tensors[0], "uint8") + table * spec.length * width, table * spec.taken
        ids, end = (
            Pointer(tensors[1], "int64") + table // spec.tables * spec.taken,
            least(stop - first, spec.taken),
        )
        for at in loop(greatest(start - first, 0), end):
            if size is None:
                (x + ids[least(at + _AHEAD, end - 1)] * width).prefetch(locality=3, size=_PREFETCHED)
            chosen, y = ids[at], Pointer(tensors[2], "uint8") + (first + at) * width
            is_valid = (chosen >= spec.lowest) & (chosen < spec.length)
            with when(is_valid):
                y.copy_from(x + where(chosen < 0, chosen + spec.length, chosen) * width, width)
            with when(is_valid ^ 1):
                Pointer(tensors[3], "int64").write_shared(1)


@routine
def _gather_elements(
    size: int,
    index_type: str,
    is_last_axis: bool,
    /,
    start: Word,
    stop: Word,
    scratch: Word,
    spec: _Elements,
    tensors: Table,
) -> None:
    """`size` is the bytes of an element. An index that is out of range reads the first."""
    strips, inner = ceil_div(spec.taken, _STRIP), 1 if is_last_axis else spec.inner
    failures = Variable(word(0))
    for item in loop(start, stop):
        slab, first = item // strips, item % strips * _STRIP
        x = Pointer(tensors[0], "uint8") + slab * spec.length * inner * size
        ids = Pointer(tensors[1], index_type) + slab * spec.taken + first
        y, column = Pointer(tensors[2], "uint8") + (slab * spec.taken + first) * size, Variable(first % inner)
        for at, count in vectors(least(_STRIP, spec.taken - first), _LANES):
            # The processor cannot foresee the reads of a slab, so the next one is fetched meanwhile.
            (x + (spec.length * inner + first + at) * size).prefetch(locality=3, size=_LANES * size)
            for stream, itemsize in ((ids + at, np.dtype(index_type).itemsize), (y + at * size, size)):
                stream.prefetch(_BYTES_AHEAD, locality=3, size=_LANES * itemsize)
            chosen = (ids + at).load(_LANES, count).convert("sext", INT64)
            length = emit_splat(spec.length, _LANES)
            places = where(chosen < 0, chosen + length, chosen)
            is_outside = (places < 0) | (places >= length)
            failures.value |= word(is_outside.any())
            safe = stack(_LANES, "int64")
            safe.store(where(is_outside, 0, places))
            for lane in range(_LANES) if count is None else loop(0, count):
                (y + (at + lane) * size).copy_from(x + (safe[lane] * inner + column.value) * size, size)
                if not is_last_axis:
                    column.value = where(column.value + 1 < inner, column.value + 1, 0)
    with when(failures.value > 0):
        Pointer(tensors[3], "int64").write_shared(1)
