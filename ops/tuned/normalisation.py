"""LayerNorm, RmsNorm, InstanceNorm and GroupNorm, where the statistics are taken over contiguous elements.

As in the reference kernels, sums are kept in float64, and the variance is that of the centred values.
"""

import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from ge.graph import DataType, dtypes
from ge.graph.casting import cast
from ge.graph.dtypes import Array
from ge.registry.site import Kernel, Site
from ge.registry.tuning import tuned_cast

from ..nn.channel_normalisation import channel_axis
from .runtime.arrays import FLOAT_STORAGE, allocate, source, target
from .runtime.jit import compiled
from .runtime.pointers import address, prefetch
from .runtime.threads import parallel_for
from .runtime.vectors import (
    LANES,
    SUM_BLOCK,
    accumulate,
    fma,
    lane_sum,
    load,
    padded,
    splat,
    store,
    zero_sums,
)

_STATISTICS = ("mean", "variance", "rstd")


class _Rows(NamedTuple):
    """A tensor as rows that are each normalised alone."""

    length: int
    parameters: tuple[int, ...]  # the shape that gamma and beta are given
    per_channel: bool = False  # if so, that shape is [groups, channels in a row]


def tune(site: Site, reference: Kernel) -> Kernel | None:
    output, rows = site.output, _rows(site)
    types = {spec.dtype for spec in (*site.inputs, *site.outputs) if spec and dtypes.is_float(spec.dtype)}
    if rows is None or not types <= FLOAT_STORAGE.keys():
        return None
    loop = _normaliser("RmsNorm" not in site.node.type, rows.per_channel)
    epsilon = site.attrs["epsilon" if "epsilon" in site.attrs else "eps"]
    count, settings = output.size // rows.length, site.settings
    ports, written = site.operator.input_index, FLOAT_STORAGE[output.dtype]

    def parameter(array: Array | None, neutral: float) -> Array:
        wide = np.full((), neutral, np.float32) if array is None else cast(array, DataType.DT_FLOAT)
        if wide.size != math.prod(rows.parameters):
            wide = np.broadcast_to(wide.reshape(wide.shape[-len(rows.parameters) :]), rows.parameters)
        return source(wide, np.float32, (rows.parameters[0] if rows.per_channel else 1, -1))

    def reader(name: str, neutral: float) -> Callable[[Sequence[Array]], Array]:
        """A parameter that is constant or absent is prepared only once."""
        spec = site.input(name) if name in ports else None
        if spec is not None and spec.value is None:
            return lambda arrays: parameter(arrays[ports[name]], neutral)
        ready = parameter(spec and spec.value, neutral)
        return lambda arrays: ready

    # Adding -0.0 changes nothing, not even the sign of a zero.
    gamma, beta = reader("gamma", 1), reader("beta", -0.0)
    others = [(port.name, spec) for port, spec in zip(site.operator.outputs, site.outputs, strict=False)][1:]

    def kernel(*arrays: Array) -> Sequence[Array]:
        x = arrays[0]
        if "x2" in ports:
            x = np.add(*(tuned_cast(term, DataType.DT_FLOAT, settings) for term in arrays[:2]))
        y, statistics = allocate(output), np.empty((len(_STATISTICS), count), np.float32)
        x_rows = source(x, FLOAT_STORAGE[dtypes.from_numpy(x.dtype)], (count, -1))
        operands = x_rows, gamma(arrays), beta(arrays), epsilon, target(y, written), statistics
        parallel_for(loop, count, settings.threads, *operands, cost=rows.length / 4)
        by_name = dict(zip(_STATISTICS, statistics, strict=True), x=x)
        return [y, *(tuned_cast(by_name[name].reshape(to.shape), to.dtype, settings) for name, to in others)]

    return kernel


def _rows(site: Site) -> _Rows | None:
    shape = site.output.shape
    match site.node.type:
        case "InstanceNorm" | "GroupNorm" | "GroupNormV2":
            groups = site.attrs.get("num_groups", shape[1])
            rows = _Rows(math.prod(shape[1:]) // groups, (groups, shape[1] // groups), per_channel=True)
            return rows if channel_axis(site) == 1 else None
        case "LayerNorm" | "LayerNormV3":
            trailing = shape[site.attrs["begin_norm_axis"] :]
        case "LayerNormV4":
            trailing = shape[len(shape) - site.input("normalized_shape").size :]
        case _:
            trailing = site.input("gamma").shape
    parameters = (site.input(name) for name in ("gamma", "beta") if name in site.operator.input_index)
    if not trailing or any(spec and math.prod(spec.shape[: -len(trailing)]) > 1 for spec in parameters):
        return None
    return _Rows(math.prod(trailing), trailing)


@cache
def _normaliser(is_centred: bool, per_channel: bool) -> Callable[..., None]:
    @compiled
    def normalise(
        start: int,
        stop: int,
        x: Array,
        gamma: Array,
        beta: Array,
        epsilon: float,
        y: Array,
        statistics: Array,
    ) -> None:
        count, length = x.shape
        channels = gamma.shape[1] if per_channel else 1
        span = length // channels
        for index in range(start, stop):
            row, sums = address(x, index * length), zero_sums()
            for at in range(0, length if is_centred else 0, LANES):
                sums = accumulate(sums, load(row, at, length))
            mean, sums = np.float32(lane_sum(sums) / length), zero_sums()
            for first in range(0, length, SUM_BLOCK):
                squares = splat(0)
                for at in range(first, min(first + SUM_BLOCK, length), LANES):
                    # This pass is compute-bound, so it prefetches for the next two.
                    prefetch(address(row, length + at), 1)
                    prefetch(address(y, index * length + at), 1)
                    centred = padded(load(row, at, length) - mean, length - at, 0)
                    squares = fma(centred, centred, squares)
                sums = accumulate(sums, squares)
            if lane_sum(sums) == math.inf:  # perhaps only a block's float32 sum overflowed, and no square
                sums = zero_sums()
                for at in range(0, length, LANES):
                    centred = padded(load(row, at, length) - mean, length - at, 0)
                    sums = accumulate(sums, centred * centred)
            variance = np.float32(lane_sum(sums) / length)
            factor = np.float32(1) / np.sqrt(variance + np.float32(epsilon))
            found = address(statistics, index)
            found[0], found[count], found[2 * count] = mean, variance, factor
            for channel in range(channels):
                own = index % gamma.shape[0] * channels + channel
                scales, shifts = address(gamma, own), address(beta, own)
                for at in range(0, span, LANES):
                    scale = splat(scales[0]) if per_channel else load(scales, at, span)
                    shift = splat(shifts[0]) if per_channel else load(shifts, at, span)
                    values = (load(address(row, channel * span), at, span) - mean) * factor
                    store(address(y, index * length + channel * span), at, span, fma(values, scale, shift))

    return normalise
