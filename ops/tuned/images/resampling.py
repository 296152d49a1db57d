"""Resize: one pass for each axis, with the reference's cells, weights and order of arithmetic."""

import operator
from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from ge.graph import DataType
from ge.graph.dtypes import Array
from ge.registry.site import Kernel, Site

from ...image.interpolation import resampled_axes
from ..runtime.arrays import allocate, grouped
from ..runtime.elements import STORAGE
from ..runtime.routines import REGISTER, Pointer, Table, Word, loop, routine, vectors
from ..runtime.tasks import Task
from ..runtime.tracing import Traced


class _Pass(NamedTuple):
    """From [outer, old, inner] to [outer, new, inner]. The cells and their weights are [new, taps]."""

    old: Word
    new: Word
    inner: Word
    cells: Table
    weights: Word


def tune(site: Site, reference: Kernel) -> Kernel | None:
    x, scales, passes = site.input("x"), site.input("scales"), []
    is_crop = site.attrs["coordinate_transformation_mode"] == "tf_crop_and_resize"
    if is_crop or x.dtype is not site.output.dtype or x.dtype not in (DataType.DT_FLOAT, DataType.DT_DOUBLE):
        return None
    for axis, _, taps in resampled_axes(site, None, scales and scales.value):
        outer, old, inner = grouped(x.shape, [axis])
        cells, weights = (np.stack(each, 1) for each in zip(*taps, strict=True))
        spec = _Pass(old, len(cells), inner, cells.astype(np.int64), weights.astype(STORAGE[x.dtype]))
        function = (_along_rows if inner == 1 else _down_columns)(x.dtype, len(taps))
        count, cost = (outer, spec.new) if inner == 1 else (outer * spec.new, inner / 4)
        x = x.like(shape=(*x.shape[:axis], spec.new, *x.shape[axis + 1 :]))
        passes.append((Task(function, spec, count, site.settings.threads, cost), x))

    def kernel(x: Array, *_: Array) -> Sequence[Array]:
        for task, result in passes:
            task(np.ascontiguousarray(x), x := allocate(result))
        return (x,)

    return kernel if passes else None


@routine
def _along_rows(
    dtype: DataType, taps: int, /, start: Word, stop: Word, scratch: Word, spec: _Pass, tensors: Table
) -> None:
    x, y, weights = (Pointer(each, STORAGE[dtype]) for each in (tensors[0], tensors[1], spec.weights))
    for row in loop(start, stop):
        source, to = x + row * spec.old, y + row * spec.new
        for cell in loop(0, spec.new):
            met = [(source[spec.cells[cell * taps + tap]], weights[cell * taps + tap]) for tap in range(taps)]
            to[cell] = _blend(met)


@routine
def _down_columns(
    dtype: DataType, taps: int, /, start: Word, stop: Word, scratch: Word, spec: _Pass, tensors: Table
) -> None:
    x, y, weights = (Pointer(each, STORAGE[dtype]) for each in (tensors[0], tensors[1], spec.weights))
    for row in loop(start, stop):
        slab, first = row // spec.new * spec.old, row % spec.new * taps
        sources = [x + (slab + spec.cells[first + tap]) * spec.inner for tap in range(taps)]
        shares = [(weights + first + tap).broadcast(REGISTER) for tap in range(taps)]
        for at, count in vectors(spec.inner, REGISTER):
            values = ((source + at).load(REGISTER, count) for source in sources)
            (y + row * spec.inner + at).store(_blend(list(zip(values, shares, strict=True))), count)


def _blend(met: Sequence[tuple[Traced, Traced]]) -> Traced:
    """The sum of values times their weights. A lone value is copied."""
    return reduce(operator.add, (value * weight for value, weight in met)) if len(met) > 1 else met[0][0]
