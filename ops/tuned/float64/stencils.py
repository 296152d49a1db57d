"""Windows that stay within one channel, in float64: depthwise convolution and max pooling."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ge.graph import DataType
from ge.graph.dtypes import Array
from ge.registry.site import Kernel, Site

from ..._shared.windows import Window
from ...nn.pooling import Pooling
from ..images.planes import has_small_padding
from ..runtime.arrays import allocate
from ..runtime.routines import (
    REGISTER,
    Pointer,
    Table,
    Variable,
    Word,
    constant,
    loop,
    routine,
    vectors,
    when,
)
from ..runtime.tasks import Task
from ..runtime.tracing import DOUBLE, multiply_add, where

_LANES = REGISTER // 2
_TOGETHER = 4  # vectors, to hide the latency of each one's sum


class _Stencil(NamedTuple):
    """Each plane is copied into a padded one, whose rows have room for the lanes past their end."""

    height: Word
    width: Word
    pitch: Word  # of the padded plane
    size: Word
    corner: Word  # where the image begins in it
    tap_count: Word
    taps: Table
    vector_count: Word
    vectors: Table  # for each vector of a result: where its window begins, where it goes, and its lanes
    area: Word  # of a plane of the result
    channels: Word  # of the result
    multiplier: Word  # how many of those each channel of the image gives


def suits(windows: Sequence[Window]) -> bool:
    return has_small_padding(windows) and windows[1].stride <= 2


def stencil(
    site: Site, windows: Sequence[Window], dims: Sequence[int], multiplier: int | None
) -> Callable[..., Array]:
    """The function of a channels-first image, its weights and its bias. With no `multiplier` it takes maxima.

    `dims` are those of the result, channels first.
    """
    (down, across), (batch, channels, height, width) = windows, dims
    rows, columns = (max(each.reach, each.before + each.size) for each in windows)
    pitch = columns + 2 * _LANES
    taps = np.add.outer(
        np.arange(down.kernel) * down.dilation * pitch, np.arange(across.kernel) * across.dilation
    )
    row, column = (each.ravel() for each in np.mgrid[:height, :width:_LANES])
    places = [
        row * down.stride * pitch + column * across.stride,
        row * width + column,
        np.minimum(width - column, _LANES),
    ]
    table = np.pad(np.stack(places, 1), [(0, -len(row) % _TOGETHER), (0, 0)], "edge")
    spec = _Stencil(
        *(down.size, across.size, pitch, rows * pitch, down.before * pitch + across.before),
        *(taps.size, taps, len(table), table, height * width, channels, multiplier or 1),
    )
    function, cost = _slide(multiplier is None, across.stride), spec.area * (1 + taps.size / 4)
    task = Task(function, spec, batch * channels, site.settings.threads, cost, 8 * spec.size)
    result = site.output.like(shape=dims)

    def compute(*operands: Array | None) -> Array:
        task(y := allocate(result), *(x if x is None else np.ascontiguousarray(x) for x in operands))
        return y

    return compute


def tune_max_pool(site: Site, reference: Kernel) -> Kernel | None:
    pooling, x = Pooling.at(site), site.input("x")
    if x.dtype is not DataType.DT_DOUBLE or not suits(pooling.windows):
        return None
    image, maxima = pooling.image, stencil(site, pooling.windows, pooling.dims(x), None)
    return lambda x: (image.restore(maxima(image.channels_first(x), None, None)),)


@routine
def _slide(
    takes_maxima: bool, stride: int, /, start: Word, stop: Word, scratch: Word, spec: _Stencil, tensors: Table
) -> None:
    y, x, weights, bias = (Pointer(tensors[at], "float64") for at in range(4))
    padded, fill = Pointer(scratch, "float64"), constant(-math.inf if takes_maxima else 0, DOUBLE, _LANES)
    for at, count in vectors(spec.size, _LANES):
        (padded + at).store(fill, count)
    for plane in loop(start, stop):
        channel, shift = plane % spec.channels, Variable(constant(0, DOUBLE, _LANES))
        with when(tensors[3] > 0):
            shift.value = (bias + channel).broadcast(_LANES)
        for row in loop(0, spec.height):
            source = x + (plane // spec.multiplier * spec.height + row) * spec.width
            for at, count in vectors(spec.width, _LANES):
                (padded + spec.corner + row * spec.pitch + at).store((source + at).load(_LANES, count), count)
        for first in loop(0, spec.vector_count, _TOGETHER):
            places = [spec.vectors + (first + index) * 3 for index in range(_TOGETHER)]
            corners, totals = [padded + place[0] for place in places], [Variable(fill) for _ in places]
            for tap in loop(0, spec.tap_count):
                for corner, total in zip(corners, totals, strict=True):
                    cells = (corner + spec.taps[tap]).load(_LANES * stride)
                    new, old = cells.shuffle(range(0, _LANES * stride, stride)), total.value
                    if takes_maxima:
                        total.value = where((new > old) | new.is_nan(), new, old)
                    else:
                        weight = (weights + channel * spec.tap_count + tap).broadcast(_LANES)
                        total.value = multiply_add(new, weight, old)
            for place, total in zip(places, totals, strict=True):
                value = total.value if takes_maxima else total.value + shift.value
                (y + plane * spec.area + place[1]).store(value, place[2])
