"""Windows that stay within one channel, which pooling and depthwise convolution share."""

import math
from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple

from ge.graph.dtypes import Array
from ge.registry.settings import Settings

from ..._shared.windows import Window
from ..gemm.epilogue import Block, Epilogue, Layout
from ..runtime.routines import (
    REGISTER,
    Floats,
    Pointer,
    Table,
    Variable,
    Word,
    ceil_div,
    constant,
    least,
    loop,
    routine,
)
from ..runtime.tasks import Task
from ..runtime.tracing import FLOAT, multiply_add, where
from .planes import Planes, rearrange

# A weighted sum; a plain one; the largest element; the weight of the tap that meets the largest element.
Kind = Literal["weighted", "sum", "max", "argmax"]

# Only -0.0 keeps a sum of negative zeros negative.
_STARTS = {"weighted": 0.0, "sum": -0.0, "max": -math.inf, "argmax": -math.inf}
_ROWS = 4  # at a time, to hide the latency of each one's sum
_ELEMENTS = 2048  # in an item of work, unless one plane has more


class _Stencil(NamedTuple):
    planes: Planes
    channels: Word  # of the result
    multiplier: Word  # how many of those each channel of the image gives
    group: Word  # the channels in an item of work
    epilogue: Layout


def stencil(
    kind: Kind,
    windows: Sequence[Window],
    multiplier: int,
    epilogue: Epilogue,
    dims: Sequence[int],
    settings: Settings,
) -> Callable[[Array, Array | None, Sequence[Any]], Array]:
    """The function of a channels-first float32 image, its weights, and the inputs that the epilogue reads.

    `dims` are those of the result, channels first.
    """
    planes, (batch, channels, height, width) = Planes.of(windows), dims
    group = min(max(_ELEMENTS // planes.size, 1), channels)
    spec = _Stencil(planes, channels, multiplier, group, epilogue.layout)
    cost, scratch = (
        group * height * width * (1 + planes.tap_count / 8),
        group * (planes.size + height * width) + REGISTER,
    )
    count, function = batch * ceil_div(channels, group), _slide(kind, min(planes.stride, 3))
    task = Task(function, spec, count, settings.threads, cost, 4 * scratch)

    def compute(x: Array, weights: Array | None, arrays: Sequence[Any]) -> Array:
        tensors = epilogue.tensors(arrays)
        task(x, weights, *tensors)
        return epilogue.restored(tensors[-1])

    return compute


@routine
def _slide(
    kind: Kind, stride: int, /, start: Word, stop: Word, scratch: Floats, spec: _Stencil, tensors: Table
) -> None:
    planes, x, weights = spec.planes, Pointer(tensors[0]), Pointer(tensors[1])
    groups, area = ceil_div(spec.channels, spec.group), planes.result_height * planes.result_width
    results = scratch + spec.group * planes.size
    for number in loop(start, stop):
        first = number % groups * spec.group
        block = Block(number // groups, first, least(spec.group, spec.channels - first), 0, area)
        for index in loop(0, block.rows):
            source = (block.item * spec.channels + first + index) // spec.multiplier
            plane = x + source * planes.height * planes.width
            rearrange(scratch + index * planes.size, plane, planes, stride, -math.inf if "max" in kind else 0)
        for index in loop(0, block.rows):
            own = weights + (first + index) * planes.tap_count if kind == "weighted" else weights
            _slide_over_plane(kind, results + index * area, scratch + index * planes.size, own, planes)
        spec.epilogue.finish(tensors + 2, block, results, area)


def _slide_over_plane(kind: Kind, to: Pointer, plane: Pointer, weights: Pointer, planes: Planes) -> None:
    across = ceil_div(planes.result_width, REGISTER)
    for top in loop(0, planes.result_height, _ROWS):
        rows = [least(top + index, planes.result_height - 1) for index in range(_ROWS)]
        for step in loop(0, across):
            at = (
                across - 1 - step
            ) * REGISTER  # from the right, since the last vector runs into the next row
            totals = [Variable(constant(_STARTS[kind], FLOAT, REGISTER)) for _ in rows]
            chosen = [Variable(constant(0, FLOAT, REGISTER)) for _ in rows]
            for tap in loop(0, planes.tap_count):
                for row, total, best in zip(rows, totals, chosen, strict=True):
                    new, old = (
                        (plane + (row * planes.pitch + at) + planes.taps[tap]).load(REGISTER),
                        total.value,
                    )
                    if kind == "weighted":
                        total.value = multiply_add(new, (weights + tap).broadcast(REGISTER), old)
                    elif kind == "sum":
                        total.value = old + new
                    else:
                        # The first NaN wins, or else the first of equal maxima.
                        is_larger = (new > old) | (new.is_nan() & old.equals(old))
                        total.value = where(is_larger, new, old)
                        if kind == "argmax":
                            best.value = where(is_larger, (weights + tap).broadcast(REGISTER), best.value)
            for row, result in zip(rows, chosen if kind == "argmax" else totals, strict=True):
                (to + row * planes.result_width + at).store(result.value)
