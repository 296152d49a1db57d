"""Resampling images, and choosing boxes in them."""

from typing import Any

from ....error import UnsupportedError
from ....graph import DataType, Format
from ..builder import Value
from ..table import Call, choose, maps

_GRID_MODES = {"nearest": "nearest", "linear": "bilinear", "cubic": "bicubic"}
_ROI_END_MODES = {"output_half_pixel": 0, "half_pixel": 2}


@maps("Resize", "Upsample")
def resize(
    call: Call,
    x: Value,
    *inputs: Value | None,
    mode: str,
    axes: list[int] | None = None,
    coordinate_transformation_mode: str = "asymmetric",
    cubic_coeff_a: float = -0.75,
    exclude_outside: int = 0,
    extrapolation_value: float = 0.0,
    nearest_mode: str = "floor",
    scales: list[float] | None = None,
) -> Value:
    """The defaults are for the opsets before 11, which had no such attributes and only the input `scales`."""
    builder = call.builder
    if call.version < 11:
        inputs = (None, builder.const(scales, DataType.DT_FLOAT) if scales else inputs[0])
    roi, factors, sizes = (
        each if each and not _is_empty(each) else None for each in (*inputs, None, None, None)[:3]
    )
    if coordinate_transformation_mode != "tf_crop_and_resize":
        roi = None
    elif factors:
        raise UnsupportedError("with both roi and scales, ONNX leaves the result's shape in doubt")
    if call.version < 11 and factors:
        x, factors = _before_opset_11(x, factors, mode)
    if axes:
        roi = roi and _for_all_axes(roi.like([[0] * x.rank, [1] * x.rank]), [axes] * 2, roi.reshape([2, -1]))
        factors = factors and _for_all_axes(factors.like([1] * x.rank), axes, factors)
        sizes = sizes and _for_all_axes(x.dims(), axes, sizes)
    return x.op(
        "Resize",
        roi,
        factors,
        sizes,
        mode=mode,
        coordinate_transformation_mode=coordinate_transformation_mode,
        cubic_coeff_a=cubic_coeff_a,
        exclude_outside=exclude_outside,
        extrapolation_value=extrapolation_value,
        nearest_mode=nearest_mode,
    )


def _before_opset_11(x: Value, factors: Value, mode: str) -> tuple[Value, Value]:
    """What is left to resize, and by how much. ONNX does not say which cells are taken, so ONNX Runtime does.

    It copies a tensor whose shape stays, and rounds to the next cell up along an axis that shrinks.
    """
    known = None if factors.sources else factors.constant
    if not known or (min(known) >= 1 and 1 < max(known) < 2):
        dims = x.dims()
        stays = (dims.cast(factors.dtype) * factors).cast(dims.dtype).op("Equal", dims).op("ReduceAll", [0])
        factors = stays.where(factors.like(1), factors)
    if mode == "nearest" and min(known or [0]) < 1:
        shrinking = factors.op("Minimum", factors.like(1))
        x = x.op("Resize", None, shrinking, coordinate_transformation_mode="asymmetric", nearest_mode="ceil")
        factors = factors.op("Maximum", factors.like(1))
    return x, factors


def _is_empty(x: Value) -> bool:
    """Only an empty one pins a shape: sizes are often computed from the image's."""
    return x.spec.size == 0 == x.size


def _for_all_axes(neutral: Value, axes: list[Any], given: Value) -> Value:
    return neutral.op("ScatterElements", axes, given, axis=-1).reshape([-1])


@maps("GridSample")
def grid_sample(
    call: Call, x: Value, grid: Value, *, align_corners: int, mode: str, padding_mode: str
) -> Value:
    mode = choose("mode", mode, _GRID_MODES) if call.version >= 20 else mode
    return x.op(
        "GridSample",
        grid,
        interpolation_mode=mode,
        padding_mode=padding_mode,
        align_corners=bool(align_corners),
    )


@maps("NonMaxSuppression")
def non_max_suppression(call: Call, boxes: Value, *others: Value | None, center_point_box: int) -> Value:
    return boxes.op("NonMaxSuppressionV6", *others, center_point_box=center_point_box).cast(DataType.DT_INT64)


@maps("RoiAlign")
def roi_align(
    call: Call,
    x: Value,
    boxes: Value,
    images: Value,
    *,
    output_height: int,
    output_width: int,
    sampling_ratio: int,
    spatial_scale: float,
    coordinate_transformation_mode: str = "output_half_pixel",
) -> Value:
    """GE has no mode like ONNX's "max", which compares weighted cells and not samples."""
    boxes = boxes.widened()
    return x.op(
        "ROIAlign",
        call.builder.concat([images.cast(boxes.dtype).unsqueeze(1), boxes], 1),
        pooled_height=output_height,
        pooled_width=output_width,
        roi_end_mode=choose("coordinate_transformation_mode", coordinate_transformation_mode, _ROI_END_MODES),
        sample_num=sampling_ratio,
        spatial_scale=spatial_scale,
        format=Format.FORMAT_NCHW,
    )
