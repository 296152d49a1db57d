"""Operators that have several right answers: where the device's is one of them, it becomes the golden one."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ...devices.npu.scatters import overwrites, write_positions
from ...graph import Format, dtypes
from ...graph.dtypes import Array
from ...registry import Site
from ..distances import in_float64

# The output that holds positions, and the attribute that names their axis unless the second input does.
_RANKINGS = {
    "ArgMaxV2": (0, None),
    "ArgMin": (0, None),
    "ArgMaxD": (0, "dimension"),
    "ArgMaxWithValue": (0, "dimension"),
    "ArgMinWithValue": (0, "dimension"),
    "Sort": (1, "axis"),
    "TopK": (1, "dim"),
    "TopKV2": (1, "dim"),
}


def with_legal_choices(
    site: Site, golden: Mapping[int, Array], actual: Mapping[int, Array], slack: float
) -> dict[int, Array]:
    """Both map output slots to arrays. Values within the relative `slack` of each other count as tied."""
    type, chosen = site.node.type, dict(golden)
    operands: list[Any] = [spec and spec.value for spec in site.inputs]
    if any(actual[slot].shape != golden[slot].shape or not golden[slot].size for slot in actual):
        return chosen
    if overwrites(site):
        chosen[0] = _surviving_writes(site, operands, golden[0], actual[0], slack)
    elif type == "MaxPoolWithArgmaxV1" and 1 in actual and site.output.format is not Format.FORMAT_NHWC:
        chosen[1] = _pooled_positions(site, operands[0], golden[1], actual[1], slack)
    elif type in _RANKINGS and operands[0].ndim and not site.attrs.get("stable"):
        slot, attr = _RANKINGS[type]
        axis = site.attrs[attr] if attr else int(operands[1].item())
        if site.attrs.get("sorted") is False:
            chosen = _in_any_order(operands[0], axis, chosen, actual)
        if slot in actual:
            chosen[slot] = _positions(operands[0], axis, chosen[slot], actual[slot], slack)
    return chosen


def _surviving_writes(
    site: Site, operands: Sequence[Any], golden: Array, actual: Array, slack: float
) -> Array:
    if any(x is not None and not x.size for x in operands):
        return golden
    positions, updates = write_positions(site, operands)
    # The update may have been narrowed on its way.
    survives = _tied(actual.ravel()[positions], updates, slack or 2.0**-23)
    chosen = golden.flatten()
    chosen[positions[survives]] = actual.ravel()[positions[survives]]
    return chosen.reshape(golden.shape)


def _positions(x: Array, axis: int, golden: Array, actual: Array, slack: float) -> Array:
    """A position is as good as another that holds the same value, but none may come twice."""
    right, given = (at if at.ndim == x.ndim else np.expand_dims(at, axis) for at in (golden, actual))
    within = _within(given, x.shape[axis])
    is_legal = _tied(np.take_along_axis(x, within, axis), np.take_along_axis(x, right, axis), slack)
    is_legal &= (within == given) & np.diff(np.sort(given, axis), axis=axis).all(axis, keepdims=True)
    return np.where(is_legal, within, right).astype(golden.dtype).reshape(golden.shape)


def _in_any_order(
    x: Array, axis: int, golden: dict[int, Array], actual: Mapping[int, Array]
) -> dict[int, Array]:
    """An unsorted TopK's values and positions, in the order that the device gave them."""
    given = np.take_along_axis(x, _within(actual[1], x.shape[axis]), axis) if 1 in actual else actual[0]
    right = np.take_along_axis(x, golden[1], axis)
    ranks = np.argsort(np.argsort(in_float64(given), axis, kind="stable"), axis)
    order = np.take_along_axis(np.argsort(right, axis, kind="stable"), ranks, axis)
    return {slot: np.take_along_axis(array, order, axis) for slot, array in golden.items()}


def _pooled_positions(site: Site, x: Array, golden: Array, actual: Array, slack: float) -> Array:
    """Positions count within one plane of an NCHW image, and must lie in their window."""
    planes = x.reshape(*x.shape[:2], -1)
    within = _within(actual, planes.shape[-1])
    given, right = (np.take_along_axis(planes, at.reshape(*x.shape[:2], -1), -1) for at in (within, golden))
    is_legal = (within == actual) & _tied(given, right, slack).reshape(golden.shape)
    windows = np.indices(golden.shape[2:], sparse=True)
    for axis, (at, window) in enumerate(zip(np.divmod(within, x.shape[3]), windows, strict=True), 1):
        size, stride, pad, step = (site.attrs[key][axis] for key in ("ksize", "strides", "pads", "dilation"))
        offset = at - (window * stride - pad)
        is_legal &= (offset >= 0) & (offset < size * step) & (offset % step == 0)
    return np.where(is_legal, within, golden).astype(golden.dtype)


def _within(positions: Array, length: int) -> Array:
    return np.asarray(np.clip(np.nan_to_num(in_float64(positions)), 0, length - 1), np.intp)


def _tied(first: Array, second: Array, slack: float) -> Array:
    if not dtypes.is_inexact(dtypes.from_numpy(second.dtype)):
        return np.asarray(first == second)
    return np.isclose(in_float64(first), in_float64(second), slack, 0, equal_nan=True)
