"""Pools.

GE's pools take undilated windows along two axes. Any other is separable, so it is done one axis at a time,
by gathering each window's cells and reducing them.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ....error import GeError, UnsupportedError
from ....graph import DataType, dtypes
from ..builder import Dim, Value
from ..table import Call, maps, same_inputs
from .scaling import along, headroom, lp_norm
from .windows import WINDOW_ATTRS, Window

_POOL_ATTRS = (*WINDOW_ATTRS, "ceil_mode")

same_inputs({"GlobalAveragePool": "GlobalAveragePool"})


@dataclass(frozen=True)
class _AxisWindows:
    """The windows along one axis. Each tensor is [windows, cells of a window], and broadcasts at `axis`."""

    axis: int
    positions: Value  # of the cells in the input, or of the nearest ones that exist
    in_input: Value
    in_padded: Value  # with `ceil_mode`, a window may reach past even the padding

    def cells(self, x: Value, fill_value: Any) -> Value:
        return self.in_input.where(x.take(self.positions, self.axis), fill_value)


def _windows_by_axis(x: Value, window: Window, ceil_mode: bool) -> Iterator[_AxisWindows]:
    """The last axis comes first, so that of equal cells the first in row-major order wins."""
    builder = x.builder
    for axis in reversed(range(window.rank)):
        size, stride, span = x.dim(2 + axis), window.strides[axis], window.span(axis)
        before: Dim = window.before[axis]
        after: Dim = window.after[axis]
        if window.same:
            count = (size + (stride - 1)) // stride
            padding = _pick(max, (count - 1) * stride + span - size, 0)
            before = (padding + int(window.same == "SAME_LOWER")) // 2
            after = padding - before
        else:
            count = (size + before + after - span + (stride - 1) * ceil_mode) // stride + 1
            if ceil_mode:
                count = _pick(min, count, (size + before + (stride - 1)) // stride)
        starts = builder.arange(count).unsqueeze(1) * stride - before
        positions = starts + builder.arange(window.kernel[axis]) * window.dilations[axis]
        spread = positions.unsqueeze(*range(2, window.rank + 1 - axis))
        inside = (spread >= 0) & (spread < size)
        yield _AxisWindows(2 + axis, positions.clip(0, size - 1), inside, spread < size + after)


def _pick(choice: Any, a: Dim, b: Dim) -> Dim:
    if isinstance(a, Value):
        return a.op("Maximum" if choice is max else "Minimum", b)
    return choice(a, b)  # type: ignore[no-any-return]


def _window(x: Value, kernel_shape: list[int], ceil_mode: int = 0, **attrs: Any) -> tuple[Window, bool]:
    """The window, and whether the output's size rounds up."""
    if min(kernel_shape, default=0) < 1 or (x.has_rank and x.rank != len(kernel_shape) + 2):
        raise GeError(f"kernel_shape is {kernel_shape}, which does not fit the input, {x.spec}")
    return Window.of(kernel_shape, **attrs), bool(ceil_mode) and attrs["auto_pad"] in ("NOTSET", "")


def _fits_ge_pool(window: Window) -> bool:
    is_plain = window.rank <= 2 and set(window.dilations) == {1} and window.same != "SAME_LOWER"
    return is_plain and all(
        max(pads) < size for size, *pads in zip(window.kernel, window.before, window.after, strict=True)
    )


def _ge_pool(type: str, x: Value, window: Window, ceil_mode: bool, **attrs: Any) -> Value:
    mode = "SAME" if window.same else "CALCULATED"
    ksize = [1, 1, *window.lifted().kernel]
    pooled = window.lift(x).op(
        type, ksize=ksize, padding_mode=mode, ceil_mode=ceil_mode, **window.attrs(), **attrs
    )
    return window.lower(pooled)


@maps("MaxPool", also=_POOL_ATTRS)
def max_pool(call: Call, x: Value, *, storage_order: int = 0, **attrs: Any) -> list[Value]:
    window, ceil = _window(x, **attrs)
    if call.output_count == 1 and _fits_ge_pool(window):
        return [_ge_pool("MaxPoolV3", x, window, ceil)]
    lowest = -np.inf if dtypes.is_float(x.dtype) else np.iinfo(dtypes.to_numpy(x.dtype)).min
    y, numbers = x, _flat_indices(x, storage_order) if call.output_count > 1 else None
    for windows in _windows_by_axis(x, window, ceil):
        cells, within = windows.cells(y, lowest), windows.axis + 1
        y = cells.op("ReduceMax", [within])
        if numbers is not None:
            winners = cells.op("ArgMaxV2", within).unsqueeze(within)
            candidates = numbers.take(windows.positions, windows.axis)
            numbers = candidates.op("GatherElements", winners, dim=within).squeeze(within)
    return [y, numbers] if numbers else [y]


def _flat_indices(x: Value, storage_order: int) -> Value:
    """The number of each cell, counting the cells of an image by rows or else by columns."""
    numbers = x.builder.arange(x.op("Size", dtype=DataType.DT_INT64))
    if not storage_order:
        return numbers.reshape(x.dims())
    order = [0, 1, *reversed(range(2, x.rank))]
    return numbers.reshape(x.dims().take(order)).op("Transpose", order)


@maps("AveragePool", also=_POOL_ATTRS)
def average_pool(call: Call, x: Value, *, count_include_pad: int, **attrs: Any) -> Value:
    window, ceil = _window(x, **attrs)
    if _fits_ge_pool(window):
        return _ge_pool("AvgPoolV2", x, window, ceil, exclusive=not count_include_pad)
    if ceil and count_include_pad and max(window.dilations) > 1:
        raise UnsupportedError(
            "ONNX's reference and ONNX Runtime differ on dilations with ceil_mode and count_include_pad"
        )
    y = x.widened()
    for windows in _windows_by_axis(x, window, ceil):
        counted = windows.in_padded if count_include_pad else windows.in_input
        factor = headroom(window.kernel[windows.axis - 2])
        total = windows.cells(y * factor, 0).op("ReduceSum", [windows.axis + 1])
        y = total / (counted.cast(y.dtype).op("ReduceSum", [1]) * factor)
    return y.cast(x.dtype)


@maps("LpPool", also=_POOL_ATTRS)
def lp_pool(call: Call, x: Value, *, p: int, **attrs: Any) -> Value:
    window, ceil = _window(x, **attrs)
    y = x.widened()
    for windows in _windows_by_axis(x, window, ceil):
        y = lp_norm(windows.cells(y, 0), p, along([windows.axis + 1])).squeeze(windows.axis + 1)
    return y.cast(x.dtype)


@maps("GlobalMaxPool")
def global_max_pool(call: Call, x: Value) -> Value:
    return x.op("ReduceMax", list(range(2, x.rank)), keep_dims=True)


@maps("GlobalLpPool")
def global_lp_pool(call: Call, x: Value, *, p: int) -> Value:
    return lp_norm(x.widened(), p, along(range(2, x.rank))).cast(x.dtype)


@maps("MaxUnpool", also=WINDOW_ATTRS)
def max_unpool(
    call: Call, x: Value, indices: Value, shape: Value | None = None, *, kernel_shape: list[int], **attrs: Any
) -> Value:
    window, _ = _window(x, kernel_shape, auto_pad="NOTSET", **attrs)
    if shape is None:
        sizes = [
            (x.dim(2 + axis) - 1) * stride + (kernel_shape[axis] - window.before[axis] - window.after[axis])
            for axis, stride in enumerate(window.strides)
        ]
        shape = call.builder.vector([x.dim(0), x.dim(1), *sizes])
    zeros = shape.op("ReduceProd", [0], keep_dims=True).op("Fill", x.like(0))
    return zeros.op("ScatterElements", indices.reshape([-1]), x.reshape([-1]), axis=0).reshape(shape)
