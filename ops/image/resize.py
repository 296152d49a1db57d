"""Resampling images to another height and width."""

import numpy as np

from ge.error import GeError
from ge.graph import DataType, dtypes
from ge.graph.dtypes import Array
from ge.graph.shape import UNKNOWN_DIM
from ge.registry import Attr, Input, Output, Site, Spec, TensorType, holds, reg_op

from .._shared.windows import Axes


def _image(x: Spec) -> Axes:
    return Axes.of("x", x, 2, "NCHW")


def _rule(x: Spec, size: Spec, *, scales: list[float], dtype: DataType | None = None) -> Spec:
    image = _image(x)
    batch, channels, *old = image.dims(x)
    new = [UNKNOWN_DIM] * 2 if size.value is None else size.values()
    if size.value is not None and (len(new) != 2 or min(new) < 0):
        raise GeError(f"size is {new}, but must be a height and a width")
    if len(scales) not in (0, 2):
        raise GeError(f"scales is {scales}, but must have one entry for the height and one for the width")
    if 0 in old and min(new) > 0:
        raise GeError(f"x is {x}, which has no cells to sample")
    return image.spec(x.dtype if dtype is None else dtype, [batch, channels, *new], x)


def _step(old: int, new: int, scale: float, align_corners: bool) -> tuple[float, float]:
    """The distance in x between neighbours in the result, as a numerator and a denominator."""
    if align_corners:
        return old - 1, max(new - 1, 1)
    return (1, scale) if scale > 0 else (old, new)


_PORTS = (
    Input("x", TensorType.REAL),
    Input("size", TensorType.INDEX, holds.Size(lambda clues: (clues.y[2:], clues.y[1:3]))),
    Output("y", TensorType.REAL),
)
_ALIGNMENT = (Attr("align_corners", bool, False), Attr("half_pixel_centers", bool, False))
_SCALES = Attr("scales", list[float], [0.0, 0.0])


@reg_op("ResizeNearestNeighborV2", *_PORTS, *_ALIGNMENT, _SCALES, infer=_rule, widen=False, kind="resampling")
def resize_nearest_neighbor(
    x: Array, size: Array, *, align_corners: bool, half_pixel_centers: bool, scales: list[float], site: Site
) -> Array:
    """Copy the cell that each new one falls in, or under `align_corners` the nearest.

    Positions are worked out in float32, as on the device: that decides which way a tie goes.
    """
    if align_corners and half_pixel_centers:
        raise GeError("align_corners and half_pixel_centers cannot both be set")
    if not site.output.size:
        return np.empty(site.output.shape, x.dtype)
    axes = _image(site.input("x")).order[2:]
    for axis, new, scale in zip(axes, size.ravel().tolist(), scales or [0, 0], strict=True):
        old = x.shape[axis]
        step = np.divide(*_step(old, new, scale, align_corners), dtype=np.float32)
        positions = (np.arange(new, dtype=np.float32) + np.float32(half_pixel_centers / 2)) * step
        cells = np.floor(positions.astype(np.float64) + align_corners / 2)
        x = x.take(np.minimum(cells, old - 1).astype(np.intp), axis)
    return x


@reg_op(
    "ResizeBilinearV2",
    *_PORTS,
    *_ALIGNMENT,
    Attr("dtype", DataType, DataType.DT_FLOAT, choices=sorted(TensorType.FLOAT), type_of="y"),
    _SCALES,
    infer=_rule,
    kind="resampling",
)
def resize_bilinear(
    x: Array, size: Array, *, align_corners: bool, half_pixel_centers: bool, scales: list[float], site: Site
) -> Array:
    """Interpolate between the four cells around each new one. The result's type is `dtype`, not that of x."""
    if not site.output.size:
        return np.empty(site.output.shape)
    x = x.astype(np.result_type(x, dtypes.to_numpy(dtypes.widened(site.output.dtype))), copy=False)
    if x.shape == site.output.shape:
        return x
    axes = _image(site.input("x")).order[2:]
    for axis, new, scale in zip(axes, size.ravel().tolist(), scales or [0, 0], strict=True):
        old, shift = x.shape[axis], half_pixel_centers / 2
        step = np.divide(*_step(old, new, scale, align_corners))
        positions = np.clip((np.arange(new) + shift) * step - shift, 0, old - 1)
        low = positions.astype(np.intp)
        weight = (positions - low).astype(x.dtype).reshape(-1, *[1] * (x.ndim - 1 - axis))
        x = x.take(low, axis) * (1 - weight) + x.take(np.minimum(low + 1, old - 1), axis) * weight
    return x
