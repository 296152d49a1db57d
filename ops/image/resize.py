"""Resampling images to another height and width, and the gradients of that."""

import numpy as np

from ge.error import GeError
from ge.graph import DataType, dtypes
from ge.graph.dtypes import Array
from ge.graph.shape import UNKNOWN_DIM
from ge.registry import Attr, Input, Output, Site, Spec, TensorType, holds, reg_op

from .._shared.summation import accumulator
from .._shared.windows import Axes
from .taps import Taps, clamped, linear_taps


def _image(x: Spec, name: str = "x") -> Axes:
    return Axes.of(name, x, 2, "NCHW")


def _check_scales(scales: list[float]) -> None:
    if len(scales) not in (0, 2):
        raise GeError(f"scales is {scales}, but must have one entry for the height and one for the width")


def _resized(x: Spec, size: Spec, name: str) -> Spec:
    image = _image(x, name)
    new = [UNKNOWN_DIM] * 2 if size.value is None else size.values()
    if size.value is not None and (len(new) != 2 or min(new) < 0):
        raise GeError(f"size is {new}, but must be a height and a width")
    return image.spec(x.dtype, [*image.dims(x)[:2], *new], x)


def _check_sampled(x: Spec, y: Spec, name: str) -> None:
    image = _image(x, name)
    if 0 in image.dims(x)[2:] and min(image.dims(y)[2:]) > 0:
        raise GeError(f"{name} is {x}, which has no cells to sample")


def _rule(x: Spec, size: Spec, *, scales: list[float], dtype: DataType | None = None) -> Spec:
    _check_scales(scales)
    _check_sampled(x, y := _resized(x, size, "x"), "x")
    return y.like(dtype=dtype)


def _step(old: int, new: int, scale: float, align_corners: bool) -> tuple[float, float]:
    """The distance in x between neighbours in the result, as a numerator and a denominator."""
    if align_corners:
        return old - 1, max(new - 1, 1)
    return (1, scale) if scale > 0 else (old, new)


def _nearest_cells(old: int, new: int, scale: float, align_corners: bool, half_pixel_centers: bool) -> Array:
    """Positions are worked out in float32, as on the device: that decides which way a tie goes."""
    step = np.divide(*_step(old, new, scale, align_corners), dtype=np.float32)
    positions = (np.arange(new, dtype=np.float32) + np.float32(half_pixel_centers / 2)) * step
    return clamped(np.floor(positions.astype(np.float64) + align_corners / 2), old)


def _bilinear_taps(old: int, new: int, scale: float, align_corners: bool, half_pixel_centers: bool) -> Taps:
    step, shift = np.divide(*_step(old, new, scale, align_corners)), half_pixel_centers / 2
    positions = np.clip((np.arange(new) + shift) * step - shift, 0, old - 1)
    return [(clamped(cells, old), weights) for cells, weights in linear_taps(positions)]


def _weighted(x: Array, weights: Array, axis: int) -> Array:
    return x * weights.astype(x.dtype).reshape(-1, *[1] * (x.ndim - 1 - axis))


def _added_into(cells: Array, dy: Array, axis: int, size: int) -> Array:
    """The gradient of `take`, for `cells` in ascending order."""
    reached, starts = np.unique(cells, return_index=True)
    dy = np.moveaxis(dy, axis, 0)
    dx = np.zeros((size, *dy.shape[1:]), accumulator(dy))
    dx[reached] = np.add.reduceat(dy, starts, dtype=dx.dtype)
    return np.moveaxis(dx, 0, axis)


def _check_alignment(align_corners: bool, half_pixel_centers: bool) -> None:
    if align_corners and half_pixel_centers:
        raise GeError("align_corners and half_pixel_centers cannot both be set")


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
    """Copy the cell that each new one falls in, or under `align_corners` the nearest."""
    _check_alignment(align_corners, half_pixel_centers)
    if not site.output.size:
        return np.empty(site.output.shape, x.dtype)
    axes = _image(site.input("x")).order[2:]
    for axis, new, scale in zip(axes, size.ravel().tolist(), scales or [0, 0], strict=True):
        x = x.take(_nearest_cells(x.shape[axis], new, scale, align_corners, half_pixel_centers), axis)
    return x


def _nearest_gradient_rule(grads: Spec, size: Spec, *, scales: list[float]) -> Spec:
    _check_scales(scales)
    _check_sampled(y := _resized(grads, size, "grads"), grads, "the image of that size")
    return y


@reg_op(
    "ResizeNearestNeighborV2Grad",
    Input("grads", TensorType.REAL),
    *_PORTS[1:],
    *_ALIGNMENT,
    _SCALES,
    infer=_nearest_gradient_rule,
    kind="resampling",
)
def resize_nearest_neighbor_grad(
    grads: Array,
    size: Array,
    *,
    align_corners: bool,
    half_pixel_centers: bool,
    scales: list[float],
    site: Site,
) -> Array:
    """For each cell of an image of `size`, the sum of `grads` over its copies."""
    _check_alignment(align_corners, half_pixel_centers)
    if not grads.size:
        return np.zeros(site.output.shape, grads.dtype)
    axes = _image(site.input("grads")).order[2:]
    for axis, old, scale in zip(axes, size.ravel().tolist(), scales or [0, 0], strict=True):
        cells = _nearest_cells(old, grads.shape[axis], scale, align_corners, half_pixel_centers)
        grads = _added_into(cells, grads, axis, old)
    return grads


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
        taps = _bilinear_taps(x.shape[axis], new, scale, align_corners, half_pixel_centers)
        x = np.add(*(_weighted(x.take(cells, axis), weights, axis) for cells, weights in taps))
    return x


def _bilinear_gradient_rule(grads: Spec, original_image: Spec, *, scales: list[float]) -> Spec:
    _check_scales(scales)
    image = _image(original_image, "original_image")
    image.require("grads", grads, [*image.dims(original_image)[:2], UNKNOWN_DIM, UNKNOWN_DIM])
    _check_sampled(original_image, grads, "original_image")
    return original_image.like()


@reg_op(
    "ResizeBilinearV2Grad",
    Input("grads", TensorType.FLOAT),
    Input("original_image", TensorType.FLOAT),
    Output("y", TensorType.FLOAT),
    *_ALIGNMENT,
    _SCALES,
    infer=_bilinear_gradient_rule,
    kind="resampling",
)
def resize_bilinear_grad(
    grads: Array,
    original_image: Array,
    *,
    align_corners: bool,
    half_pixel_centers: bool,
    scales: list[float],
    site: Site,
) -> Array:
    """Share each element of `grads` among the four cells that it was interpolated from."""
    if not grads.size:
        return np.zeros_like(original_image)
    if grads.shape == original_image.shape:
        return grads
    for axis, scale in zip(_image(site.input("original_image")).order[2:], scales or [0, 0], strict=True):
        old = original_image.shape[axis]
        taps = _bilinear_taps(old, grads.shape[axis], scale, align_corners, half_pixel_centers)
        grads = np.add(*(_added_into(at, _weighted(grads, weights, axis), axis, old) for at, weights in taps))
    return grads
