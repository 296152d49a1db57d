"""Resampling images, and choosing boxes in them."""

from typing import Any

from ....error import UnsupportedError
from ....graph import DataType
from ..builder import Value
from ..table import Call, choose, maps

_GRID_MODES = {"nearest": "nearest", "linear": "bilinear", "cubic": "bicubic"}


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
        each if each and each.spec.size else None for each in (*inputs, None, None, None)[:3]
    )
    if coordinate_transformation_mode != "tf_crop_and_resize":
        roi = None
    elif factors:
        raise UnsupportedError("with both roi and scales, ONNX leaves the result's shape in doubt")
    if call.version < 11 and mode == "nearest" and factors and min(factors.constant or [1]) < 1:
        raise UnsupportedError("before opset 11, ONNX does not say which cells a smaller result keeps")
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
