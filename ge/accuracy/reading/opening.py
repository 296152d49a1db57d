"""Reading a dumped tensor as the graph sees it, whatever the device did to its layout and shape."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from ...error import GeError
from ...formats.dumps.dumped import DumpedTensor
from ...graph import DataType, Format, Layout, dtypes
from ...graph.casting import cast
from ...graph.shape import fits
from ...registry import Spec
from ..metrics.distances import in_float64
from .describing import TensorOverrides, resolve_desc
from .logical import LogicalTensor

_ORDERS = {
    rank: [Format[f"FORMAT_{axes}"] for axes in names]
    for rank, names in ((4, ("NCHW", "NHWC", "HWCN")), (5, ("NCDHW", "NDHWC", "DHWCN")))
}


def open_as(tensor: DumpedTensor, like: Spec) -> LogicalTensor:
    """`like` is what the graph has at that port, with its value if that is known."""
    stored = tensor.stored
    desc = like.to_desc() if like.dtype is not DataType.DT_UNDEFINED else None
    try:
        logical = resolve_desc(tensor, TensorOverrides(), desc)
    except GeError as error:
        if not (stored.is_bare and like.dtype is DataType.DT_FLOAT):
            raise
        try:
            logical = resolve_desc(tensor, TensorOverrides(DataType.DT_FLOAT16), desc)
        except GeError:
            raise error from None
    if like.has_rank and not fits(logical.shape, like.shape):
        return _in_shape(logical, like)
    is_image = logical.layout.is_blocked and logical.layout.format is not Format.FORMAT_FRACTAL_NZ
    if is_image and stored.desc.origin_format is Format.FORMAT_ND and like.value is not None:
        return _in_likeliest_order(logical, like)
    return logical


def value_of(logical: LogicalTensor, like: Spec) -> Spec:
    """The tensor, as an operand. A device may hold integers and bools in other types than the graph's."""
    is_kept = like.dtype is DataType.DT_UNDEFINED or dtypes.is_inexact(like.dtype)
    dtype = logical.dtype if is_kept else like.dtype
    return replace(like, dtype=dtype, shape=logical.shape, value=cast(logical.array(), dtype))


def _in_shape(logical: LogicalTensor, like: Spec) -> LogicalTensor:
    """The graph may itself hold the tensor blocked, and a device pads shapes with ones."""
    stored = logical.stored
    if fits(stored.desc.shape, like.shape):
        return LogicalTensor(stored, Layout(Format.FORMAT_ND, Format.FORMAT_ND, tuple(stored.desc.shape)))
    if [dim for dim in logical.shape if dim != 1] == [dim for dim in like.shape if dim != 1]:
        return LogicalTensor.of(logical.array().reshape(like.shape), name=stored.name)
    return logical


def _in_likeliest_order(logical: LogicalTensor, like: Spec) -> LogicalTensor:
    """A container does not say which logical axis of a blocked input is which, and several may fit."""
    readings = [logical]
    for order in _ORDERS.get(len(logical.shape), ()):
        with suppress(GeError):
            layout = replace(logical.layout, origin_format=order)
            if layout != logical.layout and layout.storage_shape == logical.layout.storage_shape:
                readings.append(LogicalTensor(logical.stored, layout))
    if len(readings) == 1 or like.value is None or not dtypes.is_inexact(like.dtype):
        return logical
    wanted = in_float64(like.value)
    return min(readings, key=lambda each: float(np.nansum(np.abs(in_float64(each.array()) - wanted))))
