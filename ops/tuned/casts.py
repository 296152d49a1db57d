"""Casts between float32, float16 and bfloat16."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ge.compiler import buffers
from ge.graph import DataType, dtypes
from ge.graph.dtypes import Array
from ge.registry.site import Kernel, Site

from .runtime.arrays import FLOAT_STORAGE, allocate
from .runtime.elements import STORAGE, decode, encode
from .runtime.routines import (
    Pointer,
    Table,
    Variable,
    Word,
    ceil_div,
    constant,
    least,
    routine,
    vectors,
    when,
)
from .runtime.tasks import Task
from .runtime.tracing import INT32, where

_LANES, _BLOCK = 32, 1024
_AHEAD = 2048  # bytes to prefetch ahead
# The least magnitude that rounds to infinity.
_OVERFLOWING = {
    DataType.DT_FLOAT: math.inf,
    DataType.DT_FLOAT16: 65520,
    DataType.DT_BF16: 2.0**128 - 2.0**119,
}


class _Elements(NamedTuple):
    size: Word


def tune(site: Site, reference: Kernel) -> Kernel | None:
    x_type, y_type = site.input("x").dtype, site.output.dtype
    if x_type is y_type or x_type not in FLOAT_STORAGE or y_type not in FLOAT_STORAGE:
        return None

    task = _task(x_type, y_type, site.output.size, site.settings.threads, False)

    def kernel(x: Array) -> Sequence[Array]:
        task(np.ascontiguousarray(x), y := allocate(site.output))
        return (y,)

    return kernel


def convert(x: Array, dtype: DataType, threads: int) -> tuple[Array, bool]:
    """The result, and whether all of it is finite."""
    y, has_specials = buffers.empty(x.shape, dtypes.to_numpy(dtype)), np.zeros(1, np.int64)
    _task(dtypes.from_numpy(x.dtype), dtype, x.size, threads, True)(np.ascontiguousarray(x), y, has_specials)
    return y, not has_specials[0]


@lru_cache(maxsize=1024)
def _task(source: DataType, target: DataType, size: int, threads: int, checks: bool) -> Task:
    return Task(
        _convert(source, target, checks), _Elements(size), ceil_div(size, _BLOCK), threads, _BLOCK // 8
    )


@routine
def _convert(
    source: DataType,
    target: DataType,
    checks: bool,
    /,
    start: Word,
    stop: Word,
    scratch: Word,
    all: _Elements,
    tensors: Table,
) -> None:
    first, peaks = start * _BLOCK, Variable(constant(0, INT32, _LANES))
    x, y = Pointer(tensors[0], STORAGE[source]) + first, Pointer(tensors[1], STORAGE[target]) + first
    for at, count in vectors(least(stop * _BLOCK, all.size) - first, _LANES):
        for stream in (x, y):
            (stream + at).prefetch(_AHEAD, locality=3, size=_LANES * np.dtype(stream.storage).itemsize)
        values = decode(source, (x + at).load(_LANES, count))
        (y + at).store(encode(target, values), count)
        magnitudes = abs(values).bits()  # those of NaN are the largest
        peaks.value = where(magnitudes > peaks.value, magnitudes, peaks.value)
    if checks:
        overflowing = int(np.float32(_OVERFLOWING[target]).view(np.int32))
        with when((peaks.value >= overflowing).any()):
            Pointer(tensors[2], "int64").write_shared(1)
