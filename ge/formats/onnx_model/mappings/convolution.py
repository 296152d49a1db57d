"""Convolutions, and the folding of windows into an image."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ....error import GeError, UnsupportedError
from ....graph import DataType
from ....graph.shape import fits
from ..builder import Dim, Value
from ..table import Call, maps
from .amct import offset_of
from .casting import centred, requantised
from .windows import WINDOW_ATTRS, Window


def _window(filter: Value, kernel_shape: list[int] | None = None, **attrs: Any) -> Window:
    if kernel_shape and filter.has_rank and not fits(kernel_shape, filter.shape[2:]):
        raise GeError(f"kernel_shape is {kernel_shape}, but the filter is {filter.spec}")
    return Window.of(kernel_shape or filter.shape[2:], **attrs)


def _attrs(window: Window, group: int) -> dict[str, Any]:
    attrs = {**window.attrs(), "dilations": [1, 1, *window.lifted().dilations], "groups": group}
    return attrs | ({"auto_pad": window.same} if window.same else {})


def plain_convolution(
    x: Value, filter: Value, bias: Value | None = None, *, group: int, **attrs: Any
) -> Value:
    window = _window(filter, **attrs)
    type = "Conv3D" if window.rank == 3 else "Conv2D"
    if offset := int(offset_of(x) or 0):
        # The image is padded with its offset, whose share of each sum the bias takes out.
        share = filter.cast(DataType.DT_INT32).op("ReduceSum", list(range(1, window.rank + 2))) * -offset
        bias = bias + share if bias else share
    y = window.lift(x).op(type, window.lift(filter), bias, offset_x=offset, **_attrs(window, group))
    return window.lower(y)


@maps("Conv", "ConvInteger", "QLinearConv", also=WINDOW_ATTRS)
def convolution(call: Call, *inputs: Any, group: int, **window_attrs: Any) -> Value:
    def plain(x: Value, filter: Value, bias: Value | None = None) -> Value:
        return plain_convolution(x, filter, bias, group=group, **window_attrs)

    def integer(
        x: Value,
        filter: Value,
        x_zero: Value | None = None,
        zero: Value | None = None,
        bias: Value | None = None,
    ) -> Value:
        return plain(centred(x, x_zero), centred(filter, zero and _leading(zero, filter.rank)), bias)

    if call.type != "QLinearConv":
        return plain(*inputs) if call.type == "Conv" else integer(*inputs)
    x, x_scale, x_zero, filter, scale, zero, y_scale, y_zero, *bias = inputs
    total = integer(x, filter, x_zero, zero, *bias)
    return requantised(total, x_scale, _leading(scale, filter.rank - 1), y_scale, y_zero)


def _leading(parameter: Value, rank: int) -> Value:
    """One value for each filter, or for all, shaped to broadcast along the first of `rank` axes."""
    return parameter.reshape([-1, *[1] * (rank - 1)])


@maps("ConvTranspose", also=WINDOW_ATTRS)
def conv_transpose(
    call: Call,
    x: Value,
    filter: Value,
    bias: Value | None = None,
    *,
    group: int,
    output_padding: list[int] | None = None,
    output_shape: list[int] | None = None,
    **window_attrs: Any,
) -> Value:
    window = _window(filter, **window_attrs)
    extra = output_padding or [0] * window.rank
    if output_shape:
        excess = _excess(x, window, extra, output_shape)
        # A result larger than the input covers is padded at its end.
        extra = [more - min(cells, 0) for more, cells in zip(extra, excess, strict=True)]
        small, large = ([max(cells + odd, 0) // 2 for cells in excess] for odd in (0, 1))
        before, after = (small, large) if window.same == "SAME_UPPER" else (large, small)
        window = replace(window, before=before, after=after, same="")
    attrs = _attrs(window, group)
    rank = len(attrs["strides"])
    # With an input_size of zeros, GE works out the result's shape.
    y = call.builder.op(
        "Conv3DTranspose" if window.rank == 3 else "Conv2DTranspose",
        call.builder.const([0] * rank, DataType.DT_INT32),
        window.lift(x),
        window.lift(filter),
        bias,
        output_padding=[0] * (rank - window.rank) + extra,
        **attrs,
    )
    return window.lower(y)


def _excess(x: Value, window: Window, extra: list[int], output_shape: list[int]) -> list[int]:
    """By how many cells the unpadded result would exceed the wanted one, along each axis."""
    if min(*window.kernel, *x.shape[2:]) < 0:
        raise UnsupportedError(
            "output_shape needs an input and a filter whose sizes are known before the run"
        )
    wanted = output_shape[-window.rank :]
    return [
        (size - 1) * window.strides[axis] + window.span(axis) + extra[axis] - wanted[axis]
        for axis, size in enumerate(x.shape[2:])
    ]


def _cell_positions(window: Window, axis: int, kernel: Sequence[Dim], size: Value) -> Value:
    """Along one axis of the padded image, where each cell of each window lies.

    The result broadcasts to the axes of `kernel`, followed by those of the windows' places.
    """
    builder, rank, stride = size.builder, window.rank, window.strides[axis]
    room = size + (window.before[axis] + window.after[axis] - 1) - (kernel[axis] - 1) * window.dilations[axis]
    cells = (builder.arange(kernel[axis]) * window.dilations[axis]).unsqueeze(*range(1, 2 * rank - axis))
    return cells + (builder.arange(room // stride + 1) * stride).unsqueeze(*range(1, rank - axis))


@maps("Col2Im", also=WINDOW_ATTRS)
def col2im(call: Call, x: Value, image_shape: Value, block_shape: Value, **window_attrs: Any) -> Value:
    """GE's Col2im has two axes and a fixed block, so this sums by the numbers of the padded cells."""
    builder, rank = call.builder, block_shape.size
    if rank < 0:
        raise UnsupportedError("the length of block_shape is not known before the run")
    window, kernel = Window.of([-1] * rank, "NOTSET", **window_attrs), [*map(block_shape.take, range(rank))]
    padded = image_shape + np.add(window.before, window.after)
    numbers = builder.integer(0)
    for axis in range(rank):
        numbers = numbers * padded.take(axis) + _cell_positions(window, axis, kernel, image_shape.take(axis))
    batch, channels = x.dim(0), builder.integer(x.dim(1)) // block_shape.op("ReduceProd", [0])
    terms = x.reshape([batch, channels, numbers.op("Size", dtype=DataType.DT_INT64)]).op(
        "Transpose", [2, 0, 1]
    )
    sums = terms.op("UnsortedSegmentSum", numbers.reshape([-1]), padded.op("ReduceProd", [0]))
    y = sums.op("Transpose", [1, 2, 0]).reshape(builder.concat([builder.vector([batch, channels]), padded]))
    return y.op("StridedSliceV2", window.before, image_shape + window.before, list(range(2, 2 + rank)))


@maps("DeformConv", also=WINDOW_ATTRS)
def deform_conv(
    call: Call,
    x: Value,
    filter: Value,
    offsets: Value,
    bias: Value | None = None,
    mask: Value | None = None,
    *,
    group: int,
    offset_group: int,
    **window_attrs: Any,
) -> Value:
    """Sample each window at its moved cells, make those channels, and convolve with filters of one cell."""
    builder, window = call.builder, _window(filter, auto_pad="NOTSET", **window_attrs)
    if min(window.kernel) < 0:
        raise UnsupportedError("the filter's size is not known before the run: set kernel_shape")
    wide, dims, rank, cells = x.widened(), x.dims(), window.rank, math.prod(window.kernel)
    images, places = x.dim(0) * offset_group, [offsets.dim(2 + axis) for axis in range(rank)]
    # GridSample's coordinates are fractions of the image, which only in float64 keep whole positions whole.
    moves = offsets.cast(DataType.DT_DOUBLE).reshape([images, *window.kernel, rank, *places])
    coordinates = []
    for axis in reversed(range(rank)):
        size = dims.take(2 + axis)
        unmoved = _cell_positions(window, axis, window.kernel, size) - window.before[axis]
        positions = moves.take(axis, rank + 1) + unmoved.cast(moves.dtype)
        coordinates.append((positions * 2 + 1) / size.cast(moves.dtype) - 1)
    points = [places[0] * cells, *places[1:]]
    grid = builder.op("Pack", tuple(coordinates), axis=-1, N=rank).reshape([images, *points, rank])
    samples = wide.reshape(builder.concat([builder.vector([images, -1]), dims.slice(2, None)]))
    samples = samples.op("GridSample", grid)
    if mask:
        samples *= mask.widened().reshape([images, 1, *points])
    columns = samples.reshape([x.dim(0), x.dim(1) * cells, *places])
    flat = filter.widened().reshape([filter.dim(0), filter.dim(1) * cells, *[1] * rank])
    attrs: dict[str, Any] = {"group": group, "auto_pad": "NOTSET", "kernel_shape": [1] * rank}
    return plain_convolution(columns, flat, bias and bias.widened(), **attrs).cast(x.dtype)
