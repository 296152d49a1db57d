"""Softmax over the last axes, in float64."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ge.graph import DataType
from ge.graph.dtypes import Array
from ge.registry.site import Kernel, Site

from ...nn.softmax import normalised_axes
from ..runtime import doubles
from ..runtime.arrays import allocate
from ..runtime.routines import (
    Pointer,
    Table,
    Variable,
    Word,
    constant,
    lane_numbers,
    lanes_of,
    loop,
    routine,
    vectors,
)
from ..runtime.tasks import Task
from ..runtime.tracing import DOUBLE, Traced, where

_LANES = 16


class _Rows(NamedTuple):
    length: Word


def tune(site: Site, reference: Kernel) -> Kernel | None:
    output, axes = site.output, normalised_axes(site)
    if output.dtype is not DataType.DT_DOUBLE or list(axes) != list(
        range(output.rank - len(axes), output.rank)
    ):
        return None
    length = math.prod(output.shape[axis] for axis in axes)
    task = Task(_softmax_rows(), _Rows(length), output.size // length, site.settings.threads, cost=length)

    def kernel(x: Array) -> Sequence[Array]:
        task(np.ascontiguousarray(x, np.float64), y := allocate(output))
        return (y,)

    return kernel


@routine
def _softmax_rows(start: Word, stop: Word, scratch: Word, rows: _Rows, tensors: Table) -> None:
    def read(row: Pointer, count: Traced | None) -> Traced:
        values = row.load(_LANES, count)
        return (
            values
            if count is None
            else where(lane_numbers(_LANES) < lanes_of(count, _LANES), values, -math.inf)
        )

    for index in loop(start, stop):
        x, y = (Pointer(tensors[at], "float64") + index * rows.length for at in range(2))
        maxima, sums = Variable(constant(-math.inf, DOUBLE, _LANES)), Variable(constant(0, DOUBLE, _LANES))
        for at, count in vectors(rows.length, _LANES):
            maxima.value = _larger(read(x + at, count), maxima.value)
        maximum = _across_lanes(_larger, maxima.value)
        for at, count in vectors(rows.length, _LANES):
            weights = doubles.exp(read(x + at, count) - maximum)
            sums.value += weights
            (y + at).store(weights, count)
        total = _across_lanes(Traced.__add__, sums.value)
        for at, count in vectors(rows.length, _LANES):
            (y + at).store((y + at).load(_LANES, count) / total, count)


def _larger(a: Traced, b: Traced) -> Traced:
    """It may skip a NaN, which reaches the whole row anyway, through the sum."""
    return where(a > b, a, b)


def _across_lanes(combine: Callable[[Traced, Traced], Traced], vector: Traced) -> Traced:
    """Every lane gets the result."""
    for distance in (8, 4, 2, 1):
        vector = combine(vector, vector.shuffle(lane ^ distance for lane in range(_LANES)))
    return vector
