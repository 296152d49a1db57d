"""Sums, means, maxima and minima of floats.

The kernel reduces the longest run of adjacent axes, in blocks that depend only on the shape. numpy
reduces the partial results, so the order of the additions does not depend on the threads.
"""

import itertools
import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np

from ge.graph.casting import cast
from ge.graph.dtypes import Array
from ge.registry.site import Kernel, Site

from ..math.reduction import reduced_axes
from .elementwise.formulas import FORMULAS
from .runtime.arrays import FLOAT_STORAGE, grouped, source
from .runtime.halves import widen
from .runtime.jit import compiled, subroutine
from .runtime.pointers import address
from .runtime.threads import parallel_for
from .runtime.vectors import LANES, accumulate, horizontal, lane_sum, lanewise, load, padded, splat, zero_sums

_BLOCK = 1 << 16  # elements
_MIN_ROWS = 256  # in a block, so that the partial results are small compared with the input
_STRIP = 1024  # columns, whose totals stay in the L1 cache


def tune(site: Site, reference: Kernel) -> Kernel | None:
    x, output = site.input("x"), site.output
    if "axes" not in site.attrs and site.input("axes").value is None:
        return None
    named = site.attrs["axes"] if "axes" in site.attrs else site.input("axes").values()
    axes = reduced_axes(x, named, site.attrs.get("noop_with_empty_axes", False))
    if not axes or not {x.dtype, output.dtype} <= FLOAT_STORAGE.keys():
        return None
    groups = itertools.groupby(range(x.rank), axes.__contains__)
    runs = [list(run) for is_reduced, run in groups if is_reduced]
    run = max(runs, key=lambda run: math.prod(x.shape[axis] for axis in run))
    outer, length, inner = grouped(x.shape, run)
    block = max(_BLOCK // inner, _MIN_ROWS)
    blocks, strips = -(-length // block), -(-inner // _STRIP)
    partial_shape = (*x.shape[: run[0]], blocks, *[1] * (len(run) - 1), *x.shape[run[-1] + 1 :])
    kind = site.node.type.removeprefix("Reduce").removesuffix("D")
    finish = {"Max": np.maximum, "Min": np.minimum}.get(kind, np.add)
    loop = (_by_rows if inner == 1 else _by_columns)(finish.__name__)
    cost = min(length, block) * min(inner, _STRIP) // 4

    def kernel(array: Array, *_: Array) -> Sequence[Array]:
        partial = np.empty((outer, blocks, inner), np.float64)
        operands = source(array, FLOAT_STORAGE[x.dtype], (outer, length, inner)), block, partial
        parallel_for(loop, outer * blocks * strips, site.settings.threads, *operands, cost=cost)
        y = finish.reduce(partial.reshape(partial_shape), axes, keepdims=True)
        y = y / (x.size // output.size) if kind == "Mean" else y
        return (cast(y.reshape(output.shape), output.dtype),)

    return kernel


_START = {"add": 0.0, "maximum": -math.inf, "minimum": math.inf}
_COMBINE: dict[str, Callable[..., Any]] = {
    "add": subroutine(lambda a, b: a + b),
    "maximum": subroutine(lambda a, b: b if b > a or b != b else a),
    "minimum": subroutine(lambda a, b: b if b < a or b != b else a),
}


@cache
def _by_rows(name: str) -> Callable[..., None]:
    neutral = _START[name]
    begin: Callable[[], Any] = zero_sums
    combine, finish = accumulate, lane_sum
    if name != "add":
        formula = FORMULAS[name.title()]
        begin, combine, finish = subroutine(lambda: splat(neutral)), lanewise(formula), horizontal(formula)

    @compiled
    def reduce_rows(start: int, stop: int, x: Array, block: int, partial: Array) -> None:
        length, blocks = x.shape[1], partial.shape[1]
        for index in range(start, stop):
            row, first = address(x, index // blocks * length), index % blocks * block
            lanes, end = begin(), min(first + block, length)
            for at in range(first, end, LANES):
                lanes = combine(lanes, padded(load(row, at, end), end - at, neutral))
            address(partial, index)[0] = finish(lanes)

    return reduce_rows


@cache
def _by_columns(name: str) -> Callable[..., None]:
    neutral, combine = _START[name], _COMBINE[name]

    @compiled
    def reduce_columns(start: int, stop: int, x: Array, block: int, partial: Array) -> None:
        _, length, inner = x.shape
        blocks, strips = partial.shape[1], -(-inner // _STRIP)
        for index in range(start, stop):
            piece, left = index // strips, index % strips * _STRIP
            first, width = piece % blocks * block, min(_STRIP, inner - left)
            totals = address(partial, piece * inner + left)
            for column in range(width):
                totals[column] = neutral
            for at in range(first, min(first + block, length)):
                row = address(x, (piece // blocks * length + at) * inner + left)
                for column in range(width):
                    totals[column] = combine(totals[column], np.float64(widen(row[column])))

    return reduce_columns
