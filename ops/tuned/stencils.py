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
from .planes import Planes, has_small_padding, rearrange
from .runtime.arrays import FLOAT_STORAGE, allocate, float32_source, source, target
from .runtime.jit import compiled
from .runtime.pointers import address
from .runtime.threads import parallel_for
from .runtime.tracing import where
from .runtime.vectors import LANES, fma, lanewise, load, splat, store

_MAX_AVERAGED = 256  # elements: a longer sum in float32 would be less accurate than the reference


def tune_max_pool(site: Site, reference: Kernel) -> Kernel | None:
    pooling, x = Pooling.at(site), site.input("x")
    if x.dtype not in FLOAT_STORAGE or not has_small_padding(pooling.windows):
        return None
    down, across = pooling.windows
    has_argmax = len(site.outputs) > 1
    if has_argmax and down.reach * across.reach > 2**24:
        return None  # indices are tracked in float32
    planes, settings = Planes.of(pooling.windows), site.settings
    result = Spec(DataType.DT_FLOAT, tuple(pooling.image.dims(site.output)))
    tap_offsets = np.add.outer(
        np.arange(down.kernel) * down.dilation * across.size, np.arange(across.kernel) * across.dilation
    )
    corners = np.add.outer(down.starts * across.size, across.starts)
    offsets = tap_offsets.astype(np.float32).ravel()

    def kernel(x: Array) -> Any:
        y, argmax = allocate(result), np.empty(result.size * has_argmax, np.float32)
        values = float32_source(pooling.image.channels_first(x), settings)
        operands = (values, target(y, np.float32), argmax, offsets)
        parallel_for(_maxima, y.shape[0] * y.shape[1], settings.threads, *operands, planes, cost=planes.size)
        results = [tuned_cast(y, site.output.dtype, settings)]
        if has_argmax:
            if (y == -np.inf).any():
                return reference(x)  # the argmax may point into the padding
            results.append(allocate(Spec(site.outputs[1].dtype, y.shape)))
            np.add(argmax.reshape(y.shape), corners, out=results[1], casting="unsafe")
        return [pooling.image.restore(each) for each in results]

    return kernel


def tune_avg_pool(site: Site, reference: Kernel) -> Kernel | None:
    pooling, x = Pooling.at(site), site.input("x")
    if x.dtype not in FLOAT_STORAGE or not has_small_padding(pooling.windows):
        return None
    if (taps := pooling.windows[0].kernel * pooling.windows[1].kernel) > _MAX_AVERAGED:
        return None
    channels = pooling.image.dims(x)[1]
    weights, bias = np.ones(channels * taps, np.float32), np.full(channels, -0.0, np.float32)
    compute = _weighted_sum(site, pooling, pooling.divisors(site))
    may_overflow = x.dtype is not DataType.DT_FLOAT16

    def kernel(x: Array) -> Any:
        y = compute(x, weights, bias)
        # The float32 sum of a window may overflow where its mean does not. The reference sums in float64.
        return reference(x) if may_overflow and not np.isfinite(y).all() else (y,)

    return kernel


def depthwise(site: Site, convolution: Convolution) -> Kernel:
    compute = _weighted_sum(site, convolution, np.ones(()))
    no_bias = np.zeros(convolution.output[1], np.float32)

    def kernel(
        x: Array, filter: Array, bias: Array | None = None, offset_w: None = None, addend: Array | None = None
    ) -> Any:
        weights = convolution.weights(filter, site)
        y = compute(x, weights, no_bias if bias is None else bias)
        return (apply_epilogue(y, addend, site.attrs.get("rectifies", False)),)

    return kernel


def _weighted_sum(site: Site, sliding: Pooling | Convolution, divisors: Array) -> Any:
    """The function of an image, and of weights and a bias for each channel of the result."""
    image, settings, planes = sliding.image, site.settings, Planes.of(sliding.windows)
    result = Spec(DataType.DT_FLOAT, tuple(image.dims(site.output)))
    batch, channels, height, width = result.shape
    multiplier = channels // image.dims(site.input("x"))[1]
    table = source(np.broadcast_to(divisors, (height, width)).astype(np.float32), np.float32)

    def compute(x: Array, weights: Array, bias: Array) -> Array:
        y = allocate(result)
        inputs = image.channels_first(x), weights, bias
        x, weights, bias = (float32_source(each, settings) for each in inputs)
        operands = (x, target(y, np.float32), weights, bias, table, multiplier)
        parallel_for(_weighted_sums, batch * channels, settings.threads, *operands, planes, cost=planes.size)
        return image.restore(tuned_cast(y, site.output.dtype, settings))

    return compute


# Selects the first NaN, or else the first of equal maxima.
_if_larger = lanewise(
    lambda new, old, then, otherwise: where((new > old) | (new.is_nan() & old.equals(old)), then, otherwise)
)


@compiled
def _maxima(start: int, stop: int, x: Array, y: Array, argmax: Array, offsets: Array, planes: Planes) -> None:
    scratch, taps = np.zeros(planes.size + LANES, np.float32), planes.taps
    height, width = planes.result_height, planes.result_width
    for index in range(start, stop):
        rearrange(address(scratch, 0), x, index, planes, np.float32(-np.inf))
        for row in range(height):
            out = (index * height + row) * width
            for at in range(0, width, LANES):
                largest, best = splat(-np.inf), splat(0)
                for tap in range(taps.size):
                    values = load(address(scratch, row * planes.pitch + at + taps[tap]), 0, LANES)
                    best = _if_larger(values, largest, offsets[tap], best)
                    largest = _if_larger(values, largest, values, largest)
                store(address(y, out), at, width, largest)
                if argmax.size:
                    store(address(argmax, out), at, width, best)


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
    scratch, taps = np.zeros(planes.size + LANES, np.float32), planes.taps
    height, width = planes.result_height, planes.result_width
    for index in range(start, stop):
        rearrange(address(scratch, 0), x, index // multiplier, planes, np.float32(0))
        channel = index % bias.size
        factors = address(weights, channel * taps.size)
        for row in range(height):
            for at in range(0, width, LANES):
                total = splat(-0.0)  # the only start that keeps a sum of negative zeros negative
                for tap in range(taps.size):
                    values = load(address(scratch, row * planes.pitch + at + taps[tap]), 0, LANES)
                    total = fma(values, factors[tap], total)
                total = total / load(address(divisors, row * width), at, width) + bias[channel]
                store(address(y, (index * height + row) * width), at, width, total)
