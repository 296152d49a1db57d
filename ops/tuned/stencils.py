"""Windows that stay within one channel: pooling and depthwise convolution."""

from typing import Any

import numpy as np

from ge.compiler.passes.epilogues import apply_epilogue
from ge.graph import DataType
from ge.graph.dtypes import Array
from ge.registry import Site, Spec
from ge.registry.site import Kernel
from ge.registry.tuning import tuned_cast

from ..nn.convolution import Convolution
from ..nn.pooling import Pooling
from .gemm.driver import widened
from .planes import Planes, is_modest, rearrange
from .runtime.arrays import FLOAT_STORAGE, allocate, source, target
from .runtime.jit import compiled
from .runtime.pointers import address
from .runtime.threads import split
from .runtime.tracing import multiply_add, where
from .runtime.vectors import LANES, filled, lanewise, load, store

_MOST_AVERAGED = 256  # cells: a longer sum in float32 would stray from the reference's


def tune_max_pool(site: Site, reference: Kernel) -> Kernel | None:
    pooling, x = Pooling.at(site), site.input("x")
    if x.dtype not in FLOAT_STORAGE or not is_modest(pooling.windows):
        return None
    down, across = pooling.windows
    has_argmax = len(site.outputs) > 1
    if has_argmax and down.reach * across.reach > 2**24:
        return None  # places are tracked in float32
    planes, settings = Planes.of(pooling.windows), site.settings
    result = Spec(DataType.DT_FLOAT, tuple(pooling.image.dims(site.output)))
    places = np.add.outer(
        np.arange(down.kernel) * down.dilation * across.size, np.arange(across.kernel) * across.dilation
    )
    corners = np.add.outer(down.starts * across.size, across.starts)
    offsets = places.astype(np.float32).ravel()

    def kernel(x: Array) -> Any:
        y, winners = allocate(result), np.empty(result.size * has_argmax, np.float32)
        cells = widened(pooling.image.channels_first(x), settings)
        operands = (cells, target(y, np.float32), winners, offsets)
        split(_maxima, y.shape[0] * y.shape[1], settings.threads, *operands, planes, cost=planes.size)
        results = [tuned_cast(y, site.output.dtype, settings)]
        if has_argmax:
            if (y == -np.inf).any():
                return reference(x)  # padding may have won a tie
            results.append(allocate(Spec(site.outputs[1].dtype, y.shape)))
            np.add(winners.reshape(y.shape), corners, out=results[1], casting="unsafe")
        return [pooling.image.restore(each) for each in results]

    return kernel


def tune_avg_pool(site: Site, reference: Kernel) -> Kernel | None:
    pooling, x = Pooling.at(site), site.input("x")
    if x.dtype not in FLOAT_STORAGE or not is_modest(pooling.windows):
        return None
    if (cells := pooling.windows[0].kernel * pooling.windows[1].kernel) > _MOST_AVERAGED:
        return None
    channels = pooling.image.dims(x)[1]
    weights, bias = np.ones(channels * cells, np.float32), np.full(channels, -0.0, np.float32)
    weigh = _weigher(site, pooling, pooling.divisors(site))
    return lambda x: (weigh(x, weights, bias),)


def depthwise(site: Site, convolution: Convolution) -> Kernel:
    weigh = _weigher(site, convolution, np.ones(()))
    no_bias = np.zeros(convolution.output[1], np.float32)

    def kernel(
        x: Array, filter: Array, bias: Array | None = None, offset_w: None = None, addend: Array | None = None
    ) -> Any:
        weights = convolution.weights(filter, site)
        y = weigh(x, weights, no_bias if bias is None else bias)
        return (apply_epilogue(y, addend, site.attrs.get("rectifies", False)),)

    return kernel


def _weigher(site: Site, sliding: Pooling | Convolution, divisors: Array) -> Any:
    """A function of an image, and of weights and a bias for each channel of the result."""
    image, settings, planes = sliding.image, site.settings, Planes.of(sliding.windows)
    result = Spec(DataType.DT_FLOAT, tuple(image.dims(site.output)))
    batch, channels, height, width = result.shape
    multiplier = channels // image.dims(site.input("x"))[1]
    table = source(np.broadcast_to(divisors, (height, width)).astype(np.float32), np.float32)

    def weigh(x: Array, weights: Array, bias: Array) -> Array:
        y = allocate(result)
        x, weights, bias = (widened(each, settings) for each in (image.channels_first(x), weights, bias))
        operands = (x, target(y, np.float32), weights, bias, table, multiplier)
        split(_weighted_sums, batch * channels, settings.threads, *operands, planes, cost=planes.size)
        return image.restore(tuned_cast(y, site.output.dtype, settings))

    return weigh


# The first NaN wins, and so does the first of equals.
_if_larger = lanewise(
    lambda new, old, then, otherwise: where((new > old) | (new.is_nan() & old.equals(old)), then, otherwise)
)
_multiply_add = lanewise(multiply_add)


@compiled
def _maxima(
    start: int, stop: int, x: Array, y: Array, winners: Array, offsets: Array, planes: Planes
) -> None:
    room, taps = np.zeros(planes.size + LANES, np.float32), planes.taps
    height, width = planes.result_height, planes.result_width
    for index in range(start, stop):
        rearrange(address(room, 0), x, index, planes, np.float32(-np.inf))
        for row in range(height):
            out = (index * height + row) * width
            for at in range(0, width, LANES):
                largest, winner = filled(-np.inf), filled(0)
                for tap in range(taps.size):
                    cells = load(address(room, row * planes.pitch + at + taps[tap]), 0, LANES)
                    winner = _if_larger(cells, largest, offsets[tap], winner)
                    largest = _if_larger(cells, largest, cells, largest)
                store(address(y, out), at, width, largest)
                if winners.size:
                    store(address(winners, out), at, width, winner)


@compiled
def _weighted_sums(
    start: int,
    stop: int,
    x: Array,
    y: Array,
    weights: Array,
    bias: Array,
    divisors: Array,
    multiplier: int,
    planes: Planes,
) -> None:
    room, taps = np.zeros(planes.size + LANES, np.float32), planes.taps
    height, width = planes.result_height, planes.result_width
    for index in range(start, stop):
        rearrange(address(room, 0), x, index // multiplier, planes, np.float32(0))
        channel = index % bias.size
        factors = address(weights, channel * taps.size)
        for row in range(height):
            for at in range(0, width, LANES):
                total = filled(-0.0)  # the only start that keeps a sum of negative zeros negative
                for tap in range(taps.size):
                    cells = load(address(room, row * planes.pitch + at + taps[tap]), 0, LANES)
                    total = _multiply_add(cells, factors[tap], total)
                total = total / load(address(divisors, row * width), at, width) + bias[channel]
                store(address(y, (index * height + row) * width), at, width, total)
