"""Quantising with a scale that is taken from each row, each column or the whole tensor."""

import math

import numpy as np

from ge.error import GeError
from ge.graph import DataType
from ge.graph.dtypes import Array
from ge.registry import Attr, Input, OptionalInput, Output, Spec, TensorType, infer, reg_op

from .._shared.quantisation import (
    GROUPED_ROWS,
    ROW_TOTALS,
    group_counts,
    quantise_rows,
    quantise_rows_with_offset,
    scaled,
    type_attr,
)
from .._shared.quantised_ties import one_step_off
from .static_scales import NARROW

_AXES = {"pertoken": -1, "perchannel": -2, "pertensor": None}


def without_axis(x: Spec, axis: int = -1) -> tuple[int, ...]:
    """The shape of the scales that are taken along `axis`."""
    if x.rank < -axis:
        raise GeError(f"x is {x}, which has no axis {axis} to take scales along")
    return x.dims[:axis] + x.dims[x.rank + axis + 1 :]


def for_each_row(table: Array, counts: Array, shape: tuple[int, ...], name: str) -> Array:
    """For each row of a tensor of `shape`, its group's row of `table`. Rows after the last group get ones."""
    groups, width, rows = len(counts), shape[-1], math.prod(shape[:-1])
    if table.size not in (groups, groups * width) or table.shape[:1] != (groups,):
        if table.size in (1, width) and table.size in table.shape[-1:]:
            return table.ravel()
        raise GeError(f"{name} has shape {list(table.shape)}, but must be [{groups}, {width}] or [{groups}]")
    table = table.reshape(groups, 1 if table.size == groups else width)
    table = np.pad(table, ((0, 1), (0, 0)), constant_values=1)
    return np.repeat(table, [*counts, rows - counts.sum()], 0).reshape(*shape[:-1], table.shape[1])


def _smoothed(x: Array, smooth_scales: Array | None, group_index: Array | None, axis: int) -> Array:
    if group_index is None:
        return scaled(x, smooth_scales, "smooth_scales", axis)
    if smooth_scales is None or axis != -1:
        raise GeError(
            "group_index chooses rows of smooth_scales, so it needs them, and excludes 'perchannel'"
        )
    counts = group_counts(group_index, math.prod(x.shape[:-1]), "group_index", are_totals=True)
    return x * for_each_row(smooth_scales, counts, x.shape, "smooth_scales")


_PORTS = (
    Input("x", TensorType.FLOAT),
    OptionalInput("smooth_scales", TensorType.FLOAT),
    OptionalInput("group_index", TensorType.INDEX, ROW_TOTALS),
    Output("y", NARROW, GROUPED_ROWS),
    Output("scale", TensorType.FLOAT, GROUPED_ROWS),
    type_attr("dst_type", DataType.DT_INT8, NARROW),
)


def _shapes(x: Spec, *, quant_mode: str = "pertoken") -> list[tuple[int, ...]]:
    axis = _AXES[quant_mode]
    return [x.shape, *[(1,) if axis is None else without_axis(x, axis)] * 2]


@reg_op(
    "DynamicQuant",
    *_PORTS,
    infer=infer.shaped(_shapes, dtype=("dst_type", DataType.DT_FLOAT)),
    kind="other",
    discontinuous=True,
    ties=one_step_off,
)
def dynamic_quant(
    x: Array, smooth_scales: Array | None, group_index: Array | None, *, dst_type: int
) -> tuple[Array, Array]:
    """Quantise each row of `x * smooth_scales` with the scale that fits its largest magnitude.

    `group_index` holds running totals of rows, and each group has its own row of `smooth_scales`.
    Huawei's references leave a row of zeros open; here it gives zeros and the scale 0.
    """
    return quantise_rows(_smoothed(x, smooth_scales, group_index, -1), dst_type)


@reg_op(
    "DynamicQuantV2",
    *_PORTS,
    Output("offset", TensorType.FLOAT, GROUPED_ROWS),
    Attr("is_symmetrical", bool, False),
    Attr("quant_mode", str, "pertoken", choices=tuple(_AXES)),
    Attr("dst_type_max", float, 0.0, inert=True),  # for hifloat8 only
    infer=infer.shaped(_shapes, dtype=("dst_type", DataType.DT_FLOAT, DataType.DT_FLOAT)),
    kind="other",
    discontinuous=True,
    ties=one_step_off,
    switched_off=lambda site: ["offset"] if site.attrs["is_symmetrical"] else [],
)
def dynamic_quant_v2(
    x: Array,
    smooth_scales: Array | None,
    group_index: Array | None,
    *,
    dst_type: int,
    is_symmetrical: bool,
    quant_mode: str,
) -> tuple[Array, Array, Array]:
    """DynamicQuant for rows, columns or the whole. Unless `is_symmetrical`, `y` is `x / scale + offset`."""
    axis = _AXES[quant_mode]
    x = _smoothed(x, smooth_scales, group_index, axis or -1)
    if is_symmetrical:
        y, scale = quantise_rows(x, dst_type, axis)
        offset = np.zeros_like(scale)
    else:
        y, scale, offset = quantise_rows_with_offset(x, dst_type, axis)
    return (y, scale.reshape(1), offset.reshape(1)) if axis is None else (y, scale, offset)
