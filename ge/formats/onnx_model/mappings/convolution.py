"""Convolutions."""

from dataclasses import replace
from typing import Any

from ....error import GeError, UnsupportedError
from ....graph import DataType
from ....graph.shape import fits
from ..builder import Value
from ..table import Call, maps
from .casting import centred, requantised
from .windows import WINDOW_ATTRS, Window


def _window(filter: Value, kernel_shape: list[int] | None = None, **attrs: Any) -> Window:
    if kernel_shape and filter.has_rank and not fits(kernel_shape, filter.shape[2:]):
        raise GeError(f"kernel_shape is {kernel_shape}, but the filter is {filter.spec}")
    return Window.of(kernel_shape or filter.shape[2:], **attrs)


def _attrs(window: Window, group: int) -> dict[str, Any]:
    attrs = {**window.attrs(), "dilations": [1, 1, *window.lifted().dilations], "groups": group}
    return attrs | ({"auto_pad": window.same} if window.same else {})


@maps("Conv", "ConvInteger", "QLinearConv", also=WINDOW_ATTRS)
def convolution(call: Call, *inputs: Any, group: int, **window_attrs: Any) -> Value:
    def plain(x: Value, filter: Value, bias: Value | None = None) -> Value:
        window = _window(filter, **window_attrs)
        attrs = _attrs(window, group)
        type = "Conv3D" if window.rank == 3 else "Conv2D"
        return window.lower(window.lift(x).op(type, window.lift(filter), bias, **attrs))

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
