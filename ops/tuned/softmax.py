"""Softmax and its logarithm over adjacent axes, in three passes over a row that stays in the cache."""

import math
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from ge.graph.dtypes import Array
from ge.registry.site import Kernel, Site

from ..nn.softmax import normalised_axes
from .runtime import approximations
from .runtime.arrays import FLOAT_STORAGE, allocate, grouped, source, target
from .runtime.jit import compiled
from .runtime.pointers import address, prefetch
from .runtime.threads import parallel_for
from .runtime.tracing import where
from .runtime.vectors import (
    LANES,
    SUM_BLOCK,
    accumulate,
    horizontal,
    lane_sum,
    lanewise,
    load,
    narrow_sums,
    padded,
    splat,
    store,
    zero_sums,
)

# These may skip a NaN: it reaches the whole row anyway, through the sum.
_larger = lanewise(lambda a, b: where(a > b, a, b))
_largest = horizontal(lambda a, b: where(a > b, a, b))
# The weights are all too large by one power of two, which cancels in the quotient.
_exp = lanewise(approximations.scaled_exp)
# The maxima are counted separately: adding their weight of 1 would round away a logarithm near zero.
_is_max = lanewise(lambda shifted: where(shifted.equals(0), shifted.like(1), 0))
_exp_below_max = lanewise(lambda shifted: where(shifted.equals(0), 0, approximations.scaled_exp(shifted)))
_log = lanewise(lambda rest, ties: approximations.log1p(rest / approximations.EXP_SCALE + (ties - 1)))


def tune(site: Site, reference: Kernel) -> Kernel | None:
    given, output = site.inputs[0], site.output
    axes = normalised_axes(site)
    are_adjacent = bool(axes) and axes[-1] - axes[0] == len(axes) - 1
    if given is None or not are_adjacent or not {given.dtype, output.dtype} <= FLOAT_STORAGE.keys():
        return None
    outer, length, inner = shape = grouped(output.shape, axes)
    is_log = site.node.type == "LogSoftmaxV2"
    loop = _by_rows(is_log, length % LANES == 0) if inner == 1 else _by_columns(is_log)
    width = 1 if inner == 1 else LANES
    items = outer * -(-inner // width)

    def normalise(start: int, stop: int, x: Array, y: Array) -> None:
        loop(start, stop, x, y, np.empty(length * width + LANES, np.float32))

    def kernel(x: Array) -> Sequence[Array]:
        y = allocate(output)
        operands = source(x, FLOAT_STORAGE[given.dtype], shape), target(y, FLOAT_STORAGE[output.dtype], shape)
        parallel_for(normalise, items, site.settings.threads, *operands, cost=length * width / 4)
        return (y,)

    return kernel


@cache
def _by_rows(is_log: bool, fills_lanes: bool) -> Callable[..., None]:
    """Where rows are whole vectors, the masks that guard their ends are compiled away."""

    @compiled
    def softmax_rows(start: int, stop: int, x: Array, y: Array, scratch: Array) -> None:
        length, saved = x.shape[1], address(scratch, 0)
        for index in range(start, stop):
            row, to = address(x, index * length), address(y, index * length)
            maxima = splat(-math.inf)
            for at in range(0, length, LANES):
                end = at + LANES if fills_lanes else length
                maxima = _larger(maxima, padded(load(row, at, end), end - at, -math.inf))
            maximum, sums, ties = _largest(maxima), zero_sums(), zero_sums()
            for first in range(0, length, SUM_BLOCK):
                run = splat(0)
                for at in range(first, min(first + SUM_BLOCK, length), LANES):
                    # This pass is compute-bound, so it prefetches for the next two.
                    prefetch(address(row, length + at), 1)
                    prefetch(address(to, at), 1)
                    end = at + LANES if fills_lanes else length
                    shifted = padded(load(row, at, end) - maximum, end - at, -math.inf)
                    weights = _exp_below_max(shifted) if is_log else _exp(shifted)
                    ties = accumulate(ties, _is_max(shifted)) if is_log else ties
                    run += weights
                    store(saved, at, at + LANES, shifted if is_log else weights)
                sums = accumulate(sums, run)
            norm = _log(lane_sum(sums), lane_sum(ties)) if is_log else splat(1 / lane_sum(sums))
            for at in range(0, length, LANES):
                values, end = load(saved, at, at + LANES), at + LANES if fills_lanes else length
                store(to, at, end, values - norm if is_log else values * norm)

    return softmax_rows


@cache
def _by_columns(is_log: bool) -> Callable[..., None]:
    @compiled
    def softmax_columns(start: int, stop: int, x: Array, y: Array, scratch: Array) -> None:
        """Each lane handles one column."""
        _, length, inner = x.shape
        strips, saved, end = -(-inner // LANES), address(scratch, 0), length * LANES
        for index in range(start, stop):
            first, left = index // strips * length, index % strips * LANES
            maxima, sums, ties = splat(-math.inf), zero_sums(), zero_sums()
            for row in range(length):
                values = load(address(x, (first + row) * inner), left, inner)
                maxima = _larger(maxima, values)
                store(saved, row * LANES, end, values)
            for at in range(0, end, LANES):
                shifted = load(saved, at, end) - maxima
                weights = _exp_below_max(shifted) if is_log else _exp(shifted)
                ties = accumulate(ties, _is_max(shifted)) if is_log else ties
                sums = accumulate(sums, weights)
                store(saved, at, end, shifted if is_log else weights)
            norm = _log(narrow_sums(sums), narrow_sums(ties)) if is_log else narrow_sums(sums)
            for row in range(length):
                values = load(saved, row * LANES, end)
                to = address(y, (first + row) * inner)
                store(to, left, inner, values - norm if is_log else values / norm)

    return softmax_columns
