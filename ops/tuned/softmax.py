"""Softmax and its logarithm over adjacent axes, in three passes over a row that stays in the cache."""

import math
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from ge.graph.dtypes import Array
from ge.registry.site import Kernel, Site

from ..nn.softmax import normalised_axes
from .runtime import approximations as functions
from .runtime.arrays import FLOAT_STORAGE, allocate, grouped, source, target
from .runtime.jit import compiled
from .runtime.pointers import address, prefetch
from .runtime.threads import split
from .runtime.tracing import where
from .runtime.vectors import (
    LANES,
    RUN,
    accumulate,
    across,
    filled,
    lanewise,
    load,
    no_sums,
    padded,
    rounded,
    store,
    total,
)

# These may pass over a NaN: it reaches the whole row anyway, through the sum.
_larger = lanewise(lambda a, b: where(a > b, a, b))
_largest = across(lambda a, b: where(a > b, a, b))
# The weights are all too large by one power of two, which cancels in the quotient.
_exp = lanewise(functions.raised_exp)
# A logarithm near zero would be lost beside the peak's own weight, so the peaks are counted apart.
_is_peak = lanewise(lambda shifted: where(shifted.equals(0), shifted.like(1), 0))
_exp_off_peak = lanewise(lambda shifted: where(shifted.equals(0), 0, functions.raised_exp(shifted)))
_log = lanewise(lambda rest, ties: functions.log1p(rest / functions.RAISE + (ties - 1)))


def tune(site: Site, reference: Kernel) -> Kernel | None:
    given, output = site.inputs[0], site.output
    shape = grouped(output.shape, normalised_axes(site))
    if given is None or shape is None or not {given.dtype, output.dtype} <= FLOAT_STORAGE.keys():
        return None
    outer, length, inner = shape
    is_log = site.node.type == "LogSoftmaxV2"
    loop = _by_rows(is_log, length % LANES == 0) if inner == 1 else _by_columns(is_log)
    width = 1 if inner == 1 else LANES

    def normalise(start: int, stop: int, x: Array, y: Array) -> None:
        loop(start, stop, x, y, np.empty(length * width + LANES, np.float32))

    def kernel(x: Array) -> Sequence[Array]:
        y = allocate(output)
        operands = source(x, FLOAT_STORAGE[given.dtype], shape), target(y, FLOAT_STORAGE[output.dtype], shape)
        split(
            normalise, outer * -(-inner // width), site.settings.threads, *operands, cost=length * width / 4
        )
        return (y,)

    return kernel


@cache
def _by_rows(is_log: bool, fills_lanes: bool) -> Callable[..., None]:
    """Where rows are whole vectors, the masks that guard their ends are compiled away."""

    @compiled
    def softmax_rows(start: int, stop: int, x: Array, y: Array, scratch: Array) -> None:
        length, kept = x.shape[1], address(scratch, 0)
        for index in range(start, stop):
            row, to = address(x, index * length), address(y, index * length)
            peaks = filled(-math.inf)
            for at in range(0, length, LANES):
                end = at + LANES if fills_lanes else length
                peaks = _larger(peaks, padded(load(row, at, end), end - at, -math.inf))
            peak, sums, ties = _largest(peaks), no_sums(), no_sums()
            for first in range(0, length, RUN):
                run = filled(0)
                for at in range(first, min(first + RUN, length), LANES):
                    # This pass leaves memory idle, and the next two would wait for it.
                    prefetch(address(row, length + at), 1)
                    prefetch(address(to, at), 1)
                    end = at + LANES if fills_lanes else length
                    shifted = padded(load(row, at, end) - peak, end - at, -math.inf)
                    weights = _exp_off_peak(shifted) if is_log else _exp(shifted)
                    ties = accumulate(ties, _is_peak(shifted)) if is_log else ties
                    run += weights
                    store(kept, at, at + LANES, shifted if is_log else weights)
                sums = accumulate(sums, run)
            whole = _log(total(sums), total(ties)) if is_log else filled(1 / total(sums))
            for at in range(0, length, LANES):
                values, end = load(kept, at, at + LANES), at + LANES if fills_lanes else length
                store(to, at, end, values - whole if is_log else values * whole)

    return softmax_rows


@cache
def _by_columns(is_log: bool) -> Callable[..., None]:
    @compiled
    def softmax_columns(start: int, stop: int, x: Array, y: Array, scratch: Array) -> None:
        """Each lane works down a column of its own."""
        _, length, inner = x.shape
        strips, kept, end = -(-inner // LANES), address(scratch, 0), length * LANES
        for index in range(start, stop):
            first, left = index // strips * length, index % strips * LANES
            peaks, sums, ties = filled(-math.inf), no_sums(), no_sums()
            for row in range(length):
                values = load(address(x, (first + row) * inner), left, inner)
                peaks = _larger(peaks, values)
                store(kept, row * LANES, end, values)
            for at in range(0, end, LANES):
                shifted = load(kept, at, end) - peaks
                weights = _exp_off_peak(shifted) if is_log else _exp(shifted)
                ties = accumulate(ties, _is_peak(shifted)) if is_log else ties
                sums = accumulate(sums, weights)
                store(kept, at, end, shifted if is_log else weights)
            whole = _log(rounded(sums), rounded(ties)) if is_log else rounded(sums)
            for row in range(length):
                values = load(kept, row * LANES, end)
                store(
                    address(y, (first + row) * inner),
                    left,
                    inner,
                    values - whole if is_log else values / whole,
                )

    return softmax_columns
