"""Sampling a tensor between its cells: on a regular grid of any rank, or at given points."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from typing import Any

import numpy as np

from ge.error import GeError, UnsupportedError
from ge.graph import Format, dtypes
from ge.graph.dtypes import Array
from ge.graph.shape import UNKNOWN_DIM, fits
from ge.registry import Attr, Input, OptionalInput, Output, Site, Spec, TensorType, holds, reg_op

from .taps import GridSampling, Taps, clamped, cubic_taps, linear_taps

_ROUNDINGS: dict[str, Callable[[Array], Array]] = {
    "round_prefer_floor": lambda positions: np.ceil(positions - 0.5),
    "round_prefer_ceil": lambda positions: np.floor(positions + 0.5),
    "floor": np.floor,
    "ceil": np.ceil,
}
_TRANSFORMATIONS = (
    *("half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "tf_half_pixel_for_nn"),
    *("align_corners", "asymmetric", "tf_crop_and_resize"),
)


def _resize_rule(x: Spec, roi: Spec | None, scales: Spec | None, sizes: Spec | None) -> Spec:
    given = [each for each in (sizes, scales) if each is not None and each.size != 0]
    if not x.has_rank:
        return x.like()
    if any(each.value is None for each in given):
        return x.like(shape=[UNKNOWN_DIM] * x.rank)
    if len(given) != 1 or given[0].size != x.rank:
        raise GeError(f"one of scales and sizes must have an entry for each axis of x, which is {x}")
    values = given[0].values()
    if not all(0 <= value < math.inf for value in values):
        raise GeError(f"{'sizes' if given[0] is sizes else 'scales'} is {values}, but none may be negative")
    if given[0] is not sizes:
        # In float32, where 10 times 0.7 is 7.
        pairs = zip(x.dims, values, strict=True)
        values = [dim if dim < 0 else int(np.float32(dim) * np.float32(scale)) for dim, scale in pairs]
    if 0 in x.dims and min(values) > 0:
        raise GeError(f"x is {x}, which has no cells to sample")
    return x.like(shape=values)


def _positions(
    transformation: str, old: int, new: int, scale: float | None, span: Sequence[float], precision: type
) -> Array:
    """Where each of `new` cells lies among the `old` ones. A division by `scale` rounds to `precision`."""
    cells = np.arange(new, dtype=np.float64)

    def shrunk(lengths: Array) -> Array:
        # Rounded as `scale` was, so that a position that is meant to be whole is whole.
        return lengths * old / new if scale is None else (lengths / scale).astype(precision).astype(float)

    match transformation:
        case "asymmetric":
            return shrunk(cells)
        case "tf_half_pixel_for_nn":
            return shrunk(cells + 0.5)
        case "align_corners":
            return cells * (old - 1) / max(new - 1, 1)
        case "tf_crop_and_resize":
            return (old - 1) * (
                np.linspace(span[0], span[1], new) if new > 1 else np.mean(span, keepdims=True)
            )
        case "pytorch_half_pixel" if new == 1:
            return cells
        case "half_pixel_symmetric" if scale is not None:
            return shrunk(cells + 0.5) - 0.5 + (old - new / scale) / 2
    return shrunk(cells + 0.5) - 0.5


@reg_op(
    "Resize",
    Input("x", TensorType.REAL),
    OptionalInput("roi", TensorType.FLOAT),
    OptionalInput("scales", TensorType.FLOAT, holds.Size()),
    OptionalInput("sizes", TensorType.INDEX, holds.Size()),
    Output("y", TensorType.REAL),
    Attr("coordinate_transformation_mode", str, "half_pixel", choices=_TRANSFORMATIONS),
    Attr("cubic_coeff_a", float, -0.75),
    Attr("exclude_outside", int, 0),
    Attr("extrapolation_value", float, 0.0),
    Attr("mode", str, "nearest", choices=("nearest", "linear", "cubic")),
    Attr("nearest_mode", str, "round_prefer_floor", choices=tuple(_ROUNDINGS)),
    infer=_resize_rule,
    kind="resampling",
)
def resize(
    x: Array, roi: Array | None, scales: Array | None, sizes: Array | None, *, site: Site, **attrs: Any
) -> Array:
    """ONNX's Resize: resample each axis in turn, to `sizes` or by `scales`."""
    mode, is_crop = attrs["mode"], attrs["coordinate_transformation_mode"] == "tf_crop_and_resize"
    if not site.output.size:
        return np.empty(site.output.shape, x.dtype)
    if mode != "nearest" and not dtypes.is_float(site.output.dtype):
        raise UnsupportedError(f"mode {mode!r} is implemented for floats only")
    if is_crop and (roi is None or roi.size != 2 * x.ndim):
        raise GeError("roi must have a start and an end for each axis of x")
    outside = np.zeros([1] * x.ndim, bool)
    for axis, positions, taps in resampled_axes(site, roi if is_crop else None, scales):
        along = (-1, *[1] * (x.ndim - 1 - axis))
        if is_crop:
            outside = outside | ((positions < 0) | (positions > x.shape[axis] - 1)).reshape(along)
        terms = (x.take(cells, axis) * weights.astype(x.dtype).reshape(along) for cells, weights in taps)
        x = x.take(taps[0][0], axis) if mode == "nearest" else reduce(np.add, terms)
    fill = np.asarray(attrs["extrapolation_value"])
    return np.where(outside, fill.astype(x.dtype), x) if is_crop else x


def resampled_axes(site: Site, roi: Array | None, scales: Array | None) -> Iterator[tuple[int, Array, Taps]]:
    """Each axis that a Resize changes, where its new cells lie, and the cells that they draw on."""
    attrs, x = site.attrs, site.input("x")
    spans = [[0, 1]] * x.rank if roi is None else roi.reshape(2, -1).T.tolist()
    factors = scales.ravel().tolist() if scales is not None and scales.size else [None] * x.rank
    # Golden data takes the same nearest cells as a float32 run, but its weights keep every digit.
    precision = np.float64 if site.settings.float64 and attrs["mode"] != "nearest" else np.float32
    for axis, (old, new) in enumerate(zip(x.shape, site.output.shape, strict=True)):
        if old == new and factors[axis] in (None, 1) and spans[axis] == [0, 1]:
            continue
        transformation = attrs["coordinate_transformation_mode"]
        positions = _positions(transformation, old, new, factors[axis], spans[axis], precision)
        if attrs["mode"] == "nearest":
            nearest = _ROUNDINGS[attrs["nearest_mode"]](positions)
            yield axis, positions, [(clamped(nearest, old), np.ones(new))]
            continue
        is_linear = attrs["mode"] == "linear"
        taps = linear_taps(positions) if is_linear else cubic_taps(positions, attrs["cubic_coeff_a"])
        if attrs["exclude_outside"]:
            taps = [(cells, weights * (cells >= 0) * (cells < old)) for cells, weights in taps]
        total = sum(weights for _, weights in taps)
        yield axis, positions, [(clamped(cells, old), weights / total) for cells, weights in taps]


def _has_channels_last(x: Spec, channel_last: bool) -> bool:
    """The attribute decides for images, but the format for volumes."""
    if x.rank != 5:
        return channel_last
    if channel_last and x.format is not Format.FORMAT_NDHWC:
        raise GeError("channel_last is true, so a volume x must have the format NDHWC")
    return x.format is Format.FORMAT_NDHWC


def _grid_rule(x: Spec, grid: Spec, *, channel_last: bool) -> Spec:
    if not (x.has_rank and grid.has_rank):
        return Spec(x.dtype)
    if x.rank < 3 or not fits(grid.dims, (x.dims[0], *[UNKNOWN_DIM] * (x.rank - 2), x.rank - 2)):
        raise GeError(f"grid is {grid}, but must hold a grid of points for each image of x, which is {x}")
    is_last = _has_channels_last(x, channel_last)
    channels, sizes = (x.dims[-1], x.dims[1:-1]) if is_last else (x.dims[1], x.dims[2:])
    if 0 in sizes:
        raise GeError(f"x is {x}, which has no cells to sample")
    shape = (x.dims[0], channels, *grid.dims[1:-1])
    return Spec(x.dtype, shape) if is_last else x.like(shape=shape)


@reg_op(
    "GridSample",
    Input("x", TensorType.FLOAT),
    Input("grid", TensorType.FLOAT),
    Output("y", TensorType.FLOAT),
    Attr("interpolation_mode", str, "bilinear", choices=("bilinear", "nearest", "bicubic")),
    Attr("padding_mode", str, "zeros", choices=("zeros", "border", "reflection")),
    Attr("align_corners", bool, False),
    Attr("channel_last", bool, False),
    Attr("scheduler_mode", int, 1, inert=True),
    infer=_grid_rule,
    kind="resampling",
)
def grid_sample(
    x: Array,
    grid: Array,
    *,
    interpolation_mode: str,
    padding_mode: str,
    align_corners: bool,
    channel_last: bool,
    site: Site,
) -> Array:
    """Sample each image at the points of its grid, whose coordinates run from -1 to 1, last axis first.

    The result has its channels first, wherever `x` has them.
    """
    if _has_channels_last(site.input("x"), channel_last):
        x = np.moveaxis(x, -1, 1)
    return GridSampling(interpolation_mode, padding_mode, align_corners).sample(x, grid)
