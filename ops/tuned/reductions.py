"""Sums, means, maxima and minima of floats.

The kernel reduces the longest run of adjacent axes, in blocks that depend only on the shape. numpy
reduces the partial results, so the order of the additions does not depend on the threads.
"""

import itertools
import math
import operator
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ge.graph import DataType
from ge.graph.casting import cast
from ge.graph.dtypes import Array
from ge.registry.site import Kernel, Site

from ..math.reduction import reduced_axes
from ..nn.adaptive_pooling import spatial_axes
from .elementwise.formulas import FORMULAS
from .runtime.arrays import FLOAT_STORAGE, grouped
from .runtime.elements import STORAGE, decode
from .runtime.routines import (
    Pointer,
    Table,
    Variable,
    Word,
    ceil_div,
    constant,
    least,
    loop,
    routine,
    vectors,
)
from .runtime.rows import filled
from .runtime.tasks import Task
from .runtime.tracing import DOUBLE, Traced
from .runtime.vectors import reduce_lanes

_BLOCK = 1 << 16  # elements
_MIN_ROWS = 256  # in a block, so that the partial results are small compared with the input
_STRIP = 1024  # columns, whose totals stay in the L1 cache
_LANES = 32
_AHEAD = 2048  # bytes to prefetch ahead


class _Kind(NamedTuple):
    neutral: float
    combine: Callable[[Traced, Traced], Traced]
    finish: np.ufunc


_SUM = _Kind(0.0, operator.add, np.add)
_KINDS = {
    "Sum": _SUM,
    "Mean": _SUM,
    "Max": _Kind(-math.inf, FORMULAS["Maximum"], np.maximum),
    "Min": _Kind(math.inf, FORMULAS["Minimum"], np.minimum),
}


class _Blocks(NamedTuple):
    """The input is [outer, length, inner], and the partial results are [outer, blocks, inner]."""

    length: Word
    inner: Word
    block: Word
    blocks: Word


def tune(site: Site, reference: Kernel) -> Kernel | None:
    if "axes" not in site.attrs and site.input("axes").value is None:
        return None
    named = site.attrs["axes"] if "axes" in site.attrs else site.input("axes").values()
    axes = reduced_axes(site.input("x"), named, site.attrs.get("noop_with_empty_axes", False))
    return _kernel(site, site.node.type.removeprefix("Reduce").removesuffix("D"), axes)


def tune_global_pool(site: Site, reference: Kernel) -> Kernel | None:
    return _kernel(site, "Mean", spatial_axes(site.input("x")))


def _kernel(site: Site, name: str, axes: tuple[int, ...]) -> Kernel | None:
    x, output = site.input("x"), site.output
    if not axes or not {x.dtype, output.dtype} <= FLOAT_STORAGE.keys():
        return None
    groups = itertools.groupby(range(x.rank), axes.__contains__)
    runs = [list(run) for is_reduced, run in groups if is_reduced]
    run = max(runs, key=lambda run: math.prod(x.shape[axis] for axis in run))
    outer, length, inner = grouped(x.shape, run)
    block = max(_BLOCK // inner, _MIN_ROWS)
    spec = _Blocks(length, inner, block, ceil_div(length, block))
    partial_shape = (*x.shape[: run[0]], spec.blocks, *[1] * (len(run) - 1), *x.shape[run[-1] + 1 :])
    function = (_reduce_rows if inner == 1 else _reduce_columns)(name, x.dtype)
    count, cost = outer * spec.blocks * ceil_div(inner, _STRIP), min(length, block) * min(inner, _STRIP) / 4
    task = Task(function, spec, count, site.settings.threads, cost)

    def kernel(array: Array, *_: Array) -> Sequence[Array]:
        task(np.ascontiguousarray(array), y := np.empty(partial_shape, np.float64))
        y = _KINDS[name].finish.reduce(y, axes) if y.size > output.size else y
        y = y / (x.size // output.size) if name == "Mean" else y
        return (cast(y.reshape(output.shape), output.dtype),)

    return kernel


def _load(dtype: DataType, source: Pointer, count: Traced | None) -> Traced:
    source.prefetch(_AHEAD, locality=3, size=_LANES * np.dtype(source.storage).itemsize)
    return decode(dtype, source.load(_LANES, count)).convert("fpext", DOUBLE)


@routine
def _reduce_rows(
    name: str, dtype: DataType, /, start: Word, stop: Word, scratch: Word, spec: _Blocks, tensors: Table
) -> None:
    neutral, combine, _ = _KINDS[name]
    for index in loop(start, stop):
        first, lanes = index % spec.blocks * spec.block, Variable(constant(neutral, DOUBLE, _LANES))
        row = Pointer(tensors[0], STORAGE[dtype]) + index // spec.blocks * spec.length + first
        for at, count in vectors(least(spec.block, spec.length - first), _LANES):
            lanes.value = combine(lanes.value, filled(_load(dtype, row + at, count), count, neutral))
        Pointer(tensors[1], "float64")[index] = reduce_lanes(combine, lanes.value)


@routine
def _reduce_columns(
    name: str, dtype: DataType, /, start: Word, stop: Word, scratch: Word, spec: _Blocks, tensors: Table
) -> None:
    (neutral, combine, _), strips = _KINDS[name], ceil_div(spec.inner, _STRIP)
    for index in loop(start, stop):
        piece, left = index // strips, index % strips * _STRIP
        first, width = piece % spec.blocks * spec.block, least(_STRIP, spec.inner - left)
        slab = Pointer(tensors[0], STORAGE[dtype]) + piece // spec.blocks * spec.length * spec.inner + left
        totals = Pointer(tensors[1], "float64") + piece * spec.inner + left
        for at, count in vectors(width, _LANES):
            (totals + at).store(constant(neutral, DOUBLE, _LANES), count)
        for row in loop(first, least(first + spec.block, spec.length)):
            for at, count in vectors(width, _LANES):
                values = _load(dtype, slab + row * spec.inner + at, count)
                (totals + at).store(combine((totals + at).load(_LANES, count), values), count)
