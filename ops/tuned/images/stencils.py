"""Windows that stay within one channel, which pooling and depthwise convolution share."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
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
from ..runtime.tracing import FLOAT, Traced, multiply_add, where
from .planes import Planes, load_taps, rearrange

# A weighted sum; a plain one; the largest element; the weight of the tap that meets the largest element.
Kind = Literal["weighted", "sum", "max", "argmax"]

# Only -0.0 keeps a sum of negative zeros negative.
_STARTS = {"weighted": 0.0, "sum": -0.0, "max": -math.inf, "argmax": -math.inf}
_ROWS = 4  # at a time, to hide the latency of each one's sum
_UNROLLED_TAPS = 25
_ELEMENTS = 2048  # in an item of work, unless one plane has more


class _Stencil(NamedTuple):
    planes: Planes
    channels: Word  # of the result
    multiplier: Word  # how many of those each channel of the image gives
    group: Word  # the channels in an item of work
    epilogue: Layout


class _SmallWindow(NamedTuple):
    height: int
    width: int


def _small(down: Window, across: Window) -> _SmallWindow | None:
    is_plain = down.dilation == across.dilation == 1 and down.stride == across.stride <= 2
    return (
        _SmallWindow(down.kernel, across.kernel)
        if is_plain and down.kernel * across.kernel <= _UNROLLED_TAPS
        else None
    )


def stencil(
    kind: Kind,
    windows: Sequence[Window],
    multiplier: int,
    epilogue: Epilogue,
    dims: Sequence[int],
    settings: Settings,
) -> Callable[[Array, Array, Sequence[Any]], Array]:
    """The function of a channels-first float32 image, its weights, and the inputs that the epilogue reads.

    `dims` are those of the result, channels first.
    """
    planes, (batch, channels, height, width) = Planes.of(windows), dims
    group = min(max(_ELEMENTS // (height * width), 1), channels)
    spec = _Stencil(planes, channels, multiplier, group, epilogue.layout)
    cost, scratch = (
        group * height * width * (1 + planes.tap_count / 8),
        planes.size + planes.width + group * height * width + _ROWS * width + REGISTER,
    )
    count, function = batch * ceil_div(channels, group), _slide(kind, _small(*windows), min(planes.stride, 3))
    task = Task(function, spec, count, settings.threads, cost, 4 * scratch)

    def compute(x: Array, weights: Array, arrays: Sequence[Any]) -> Array:
        tensors = epilogue.tensors(arrays)
        task(x, weights, *tensors)
        return epilogue.restored(tensors[-1])

    return compute


@routine
def _slide(
    kind: Kind,
    window: _SmallWindow | None,
    stride: int,
    /,
    start: Word,
    stop: Word,
    scratch: Floats,
    spec: _Stencil,
    tensors: Table,
) -> None:
    """A small window reads the image in place. For any other, the planes are rearranged first."""
    planes, x, weights = spec.planes, Pointer(tensors[0]), Pointer(tensors[1])
    groups, area = ceil_div(spec.channels, spec.group), planes.result_height * planes.result_width
    results, fill = scratch + planes.size + planes.width, -math.inf if "max" in kind else 0
    corner = planes.rows[0], planes.phases[0]
    if window is not None:
        for at in loop(0, planes.width, REGISTER):  # a row of padding
            (scratch + at).store(constant(fill, FLOAT, REGISTER))
    for number in loop(start, stop):
        first = number % groups * spec.group
        block = Block(number // groups, first, least(spec.group, spec.channels - first), 0, area)
        for index in loop(0, block.rows):
            plane = (
                x
                + (block.item * spec.channels + first + index)
                // spec.multiplier
                * planes.height
                * planes.width
            )
            own = weights + (first + index) * planes.tap_count if kind == "weighted" else weights
            if window is None:
                rearrange(scratch, plane, planes, stride, fill)
                taps = partial(_rearranged_taps, scratch, planes)
            else:
                taps = partial(_taps_in_place, plane, scratch, corner, planes, window, stride, fill)
            _slide_over_plane(kind, results + index * area, taps, own, planes)
        spec.epilogue.finish(tensors + 2, block, results, area)


# For the rows of the result from `top` on: the row's number, a tap's number, and what it meets from `at` on.
_Taps = Iterator[tuple[int, Word, Traced]]


def _rearranged_taps(plane: Pointer, planes: Planes, top: Word, at: Word) -> _Taps:
    rows = [
        plane + least(top + index, planes.result_height - 1) * planes.pitch + at for index in range(_ROWS)
    ]
    for tap in loop(0, planes.tap_count):
        for index, row in enumerate(rows):
            yield index, tap, (row + planes.taps[tap]).load(REGISTER)


def _taps_in_place(
    plane: Pointer,
    padding: Pointer,
    corner: tuple[Word, Word],
    planes: Planes,
    window: _SmallWindow,
    stride: int,
    fill: float,
    top: Word,
    at: Word,
) -> _Taps:
    """Each row of the image is read once for all the rows of the result that it serves."""
    first, origin = corner[1] + at * stride, corner[0] + top * stride
    for offset in range((_ROWS - 1) * stride + window.height):
        row = origin + offset
        line = Pointer(
            where((row >= 0) & (row < planes.height), (plane + row * planes.width).address, padding.address)
        )
        if offset < _ROWS * stride:
            (line + first + 2 * _ROWS * stride * planes.width).prefetch(locality=3)
        for column, values in enumerate(load_taps(line, first, planes.width, window.width, stride, fill)):
            for index in range(_ROWS):
                if 0 <= (down := offset - index * stride) < window.height:
                    yield index, down * window.width + column, values


def _slide_over_plane(
    kind: Kind, to: Pointer, taps: Callable[[Word, Word], _Taps], weights: Pointer, planes: Planes
) -> None:
    across = ceil_div(planes.result_width, REGISTER)
    for top in loop(0, planes.result_height, _ROWS):
        for step in loop(0, across):
            at = (
                across - 1 - step
            ) * REGISTER  # from the right, since the last vector runs into the next row
            totals = [Variable(constant(_STARTS[kind], FLOAT, REGISTER)) for _ in range(_ROWS)]
            chosen = [Variable(constant(0, FLOAT, REGISTER)) for _ in totals]
            for index, tap, new in taps(top, at):
                old, weight = totals[index].value, (weights + tap).broadcast(REGISTER)
                if kind == "weighted":
                    totals[index].value = multiply_add(new, weight, old)
                elif kind == "sum":
                    totals[index].value = old + new
                else:
                    # The first NaN wins, or else the first of equal maxima.
                    is_larger = (new > old) | (new.is_nan() & old.equals(old))
                    totals[index].value = where(is_larger, new, old)
                    chosen[index].value = where(is_larger, weight, chosen[index].value)
            # Rows past the plane's last are overwritten by the next plane, or fall into spare room.
            for index, result in enumerate(chosen if kind == "argmax" else totals):
                (to + (top + index) * planes.result_width + at).store(result.value)
