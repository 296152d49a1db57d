"""Cutting a region out of an image, and pasting one into it."""

import numpy as np

from ge.compiler.state import updatable
from ge.error import GeError, UnsupportedError
from ge.graph import DataType
from ge.graph.dtypes import Array
from ge.graph.shape import UNKNOWN_DIM, fits
from ge.registry import Attr, Input, Output, Site, Spec, TensorType, holds, infer, reg_op

from .._shared.axes import named_dims
from .._shared.indexing import checked
from .._shared.shape_inputs import sizes
from .._shared.windows import axis_letters
from .taps import interpolated, linear_taps

FAMILY = "resize"


def _crop_starts(rank: int, axis: int, offsets: list[int]) -> list[int]:
    axis = infer.axis(axis, rank)
    if len(offsets) not in (1, rank - axis):
        raise GeError(f"offsets is {offsets}, but must have one entry, or one for each axis from {axis} on")
    return [0] * axis + offsets * ((rank - axis) // len(offsets))


def _crop_shape(x: Spec, size: Spec, *, axis: int, offsets: list[int]) -> tuple[int, ...]:
    starts = _crop_starts(x.rank, axis, offsets)
    if size.rank != x.rank or not fits(size.dims[:axis], x.dims[:axis]):
        raise GeError(f"size is {size}, but must have the rank of x, {x}, and its dims before axis {axis}")
    for start, new, old in zip(starts, size.dims, x.dims, strict=True):
        if start < 0 or (UNKNOWN_DIM not in (new, old) and start + new > old):
            raise GeError(f"a part of the shape {list(size.dims)} at {starts} does not lie within x, {x}")
    return size.dims


@reg_op(
    "Crop",
    Input("x", TensorType.ORDINARY),
    Input("size", TensorType.ORDINARY),
    Output("y", TensorType.ORDINARY),
    Attr("axis", int, 2),
    Attr("offsets", list[int]),
    infer=infer.shaped(_crop_shape, "x", format="x"),
    kind="movement",
)
def crop(x: Array, size: Array, *, axis: int, offsets: list[int]) -> Array:
    """Caffe's Crop: the part of `x` that has the shape of `size`, and begins at `offsets` from `axis` on."""
    starts = _crop_starts(x.ndim, axis, offsets)
    return x[tuple(slice(start, start + length) for start, length in zip(starts, size.shape, strict=True))]


def _crop_and_resize_rule(x: Spec, boxes: Spec, box_index: Spec, crop_size: Spec, *, site: Site) -> Spec:
    if (letters := axis_letters(x)) not in (None, "NHWC"):
        raise UnsupportedError(f"x is in format {letters}, but only NHWC is implemented")
    dims = named_dims(
        site, x="batch, height, width, channels", boxes="boxes, 4", box_index="boxes", crop_size="2"
    )
    if 0 in (dims["height"], dims["width"]):
        raise GeError(f"x is {x}, which has no cells to sample")
    new = [UNKNOWN_DIM] * 2 if crop_size.value is None else sizes(crop_size, "crop_size")
    return x.like(dtype=boxes.dtype, shape=(dims["boxes"], *new, dims["channels"]))


def _spread(ends: Array, old: int, new: int) -> Array:
    """`new` positions between each pair of `ends`, fractions of an axis. A single one is midway."""
    first, last = ends[:, :1], ends[:, 1:]
    if new == 1:
        return (first + last) / 2 * (old - 1)
    return first * (old - 1) + np.arange(new, dtype=ends.dtype) * ((last - first) * (old - 1) / (new - 1))


@reg_op(
    "CropAndResize",
    Input("x", TensorType.REAL),
    Input("boxes", TensorType.FLOAT),
    Input("box_index", TensorType.INDEX, holds.index("x")),
    Input("crop_size", TensorType.INDEX, holds.Size(lambda clues: [clues.y[1:3]])),
    Output("y", TensorType.FLOAT),
    Attr("extrapolation_value", float, 0.0),
    Attr("method", str, "bilinear", choices=("bilinear", "nearest")),
    infer=_crop_and_resize_rule,
    kind="resampling",
)
def crop_and_resize(
    x: Array, boxes: Array, box_index: Array, crop_size: Array, *, extrapolation_value: float, method: str
) -> Array:
    """Resample each box (y1, x1, y2, x2) of image `box_index`. Its corner cells' centres are at 0 and 1."""
    images = checked(box_index, len(x), axis=0, name="box_index", of="x", wrap=False)[:, None, None]
    axes, is_inside = [], np.ones((1, 1, 1), bool)
    for axis, (old, new) in enumerate(zip(x.shape[1:3], crop_size.tolist(), strict=True)):
        ends = boxes[:, axis::2]
        # Golden data makes the same choices as a float32 run, but its weights keep every digit.
        exact, rough = (
            np.expand_dims(_spread(each, old, new), 2 - axis) for each in (ends, ends.astype("f4"))
        )
        is_inside = is_inside & (rough >= 0) & (rough <= old - 1)
        if method == "nearest":
            axes.append([(np.floor(rough.astype(np.float64) + 0.5), np.ones_like(exact))])
        else:
            axes.append(linear_taps(np.clip(exact, 0, old - 1)))
    return np.where(is_inside[..., None], interpolated(x, images, axes), extrapolation_value)


def _paste_rule(
    patch_img: Spec, patch_coord: Spec, core_area_coord: Spec, combine_img: Spec, *, site: Site
) -> Spec:
    images = {"patch_img": "rows, columns, channels", "combine_img": "height, width, channels"}
    named_dims(site, **images, patch_coord="4", core_area_coord="4")
    return combine_img.like()


def _region(start: Array, size: Array, image: Array, name: str) -> tuple[slice, ...]:
    """The index of the rectangle at (x, y), of the size (width, height)."""
    if min(*start, *size) < 0 or np.any(start + size > image.shape[1::-1]):
        place = f"from (x, y) = {tuple(start.tolist())} to {tuple((start + size).tolist())}"
        raise GeError(f"the scaled area {place} does not lie within {name}, of the shape {list(image.shape)}")
    return tuple(map(slice, start[::-1], (start + size)[::-1]))


_PASTED = TensorType.FLOAT | DataType.DT_UINT8


@reg_op(
    "PasteSubImg",
    Input("patch_img", _PASTED),
    Input("patch_coord", DataType.DT_INT32),
    Input("core_area_coord", DataType.DT_INT32),
    Input("combine_img", _PASTED),
    Output("combine_img", _PASTED),
    Attr("scale", float),
    infer=_paste_rule,
    same_type=("patch_img", "combine_img"),
    widen=False,
    kind="other",
)
def paste_sub_img(
    patch_img: Array, patch_coord: Array, core_area_coord: Array, combine_img: Array, *, scale: float
) -> Array:
    """Add the core area (x1, y1, x2, y2) of a patch that lies at `patch_coord` to the image. Bytes saturate.

    All coordinates are multiplied by `scale`, in float32, and rounded down.
    """
    corners = np.array(
        [core_area_coord[:2], core_area_coord[2:], core_area_coord[:2] + patch_coord[:2]], "f4"
    )
    start, end, target = np.floor(corners * np.float32(scale)).astype(np.int64)
    core = patch_img[_region(start, end - start, patch_img, "patch_img")]
    covered = (combined := updatable(combine_img))[_region(target, end - start, combine_img, "combine_img")]
    covered += np.minimum(core, 255 - covered) if core.dtype == np.uint8 else core
    return combined
