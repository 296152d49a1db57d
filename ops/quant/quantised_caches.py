"""Quantising new rows and writing them into a key-value cache."""

import numpy as np

from ge.error import GeError
from ge.graph import DataType
from ge.graph.dtypes import Array
from ge.graph.shape import fits
from ge.registry import Attr, Input, OptionalInput, Output, Site, Spec, TensorType, holds, infer, reg_op

from .._shared.quantisation import FLOAT8, along, quantise, scaled, shifted
from .._shared.quantised_ties import one_step_off
from ..index.cache_updates import run_starts, scatter, updated_runs

_INDICES = Input("indices", TensorType.INDEX, holds.Index(run_starts))
_UPDATES = Input("updates", TensorType.FLOAT)
_REDUCE = Attr("reduce", str, choices=("update", "none", ""), inert=True)  # all mean to replace
_CACHE = TensorType(DataType.DT_INT8, FLOAT8, DataType.DT_DOUBLE)


@reg_op(
    "QuantUpdateScatter",
    Input("var", _CACHE),
    _INDICES,
    _UPDATES,
    Input("quant_scales", TensorType.FLOAT, holds.DIVISOR),
    OptionalInput("quant_zero_points", TensorType.FLOAT | DataType.DT_INT32),
    Output("var", _CACHE),
    _REDUCE,
    Attr("axis", int, -2),
    Attr("quant_axis", int, -1),
    Attr("reciprocal_scale", bool, False),
    Attr("round_mode", str, "rint", choices=("rint",), inert=True),
    infer=updated_runs,
    kind="other",
    discontinuous=True,
    ties=one_step_off,
)
def quant_update_scatter(
    var: Array,
    indices: Array,
    updates: Array,
    quant_scales: Array,
    quant_zero_points: Array | None,
    *,
    axis: int,
    quant_axis: int,
    reciprocal_scale: bool,
    site: Site,
) -> Array:
    """Quantize `updates` to the type of `var`, then Scatter them. Scales multiply if `reciprocal_scale`."""
    scales = along(updates, quant_axis, quant_scales.ravel(), "quant_scales")
    zero_points = None if quant_zero_points is None else quant_zero_points.ravel()
    y = shifted(
        updates * scales if reciprocal_scale else updates / scales,
        zero_points,
        "quant_zero_points",
        quant_axis,
    )
    return scatter(var, indices, quantise(y, site.output.dtype).astype(var.dtype), axis=axis)


def _with_scales(var: Spec, var_scale: Spec, indices: Spec, updates: Spec, *, axis: int) -> list[Spec]:
    if var.has_rank and infer.axis(axis, var.rank) == var.rank - 1:
        raise GeError(f"axis is {axis}, but the last axis is the one that is quantised")
    if var.has_rank and not any(fits(var_scale.shape, var.dims[:-1] + last) for last in ((), (1,))):
        raise GeError(f"var_scale is {var_scale}, but must have one value for each row of var, {var}")
    return [updated_runs(var, indices, updates, axis=axis), var_scale.like()]


@reg_op(
    "DynamicQuantUpdateScatter",
    Input("var", DataType.DT_INT8),
    Input("var_scale", TensorType.FLOAT),
    _INDICES,
    _UPDATES,
    OptionalInput("smooth_scales", TensorType.FLOAT),
    Output("var", DataType.DT_INT8),
    Output("var_scale", TensorType.FLOAT),
    _REDUCE,
    Attr("axis", int, 0),
    infer=_with_scales,
    kind="other",
    discontinuous=True,
    ties=one_step_off,
)
def dynamic_quant_update_scatter(
    var: Array, var_scale: Array, indices: Array, updates: Array, smooth_scales: Array | None, *, axis: int
) -> tuple[Array, Array]:
    """DynamicQuant of `updates`, then Scatter of the values and of the scales."""
    rows = scaled(updates, smooth_scales, "smooth_scales")
    factor = 127 / np.abs(rows).max(-1, keepdims=True, initial=0)  # its kernel multiplies, which decides ties
    scales = scatter(var_scale.reshape(*var.shape[:-1], 1), indices, 1 / factor, axis=axis)
    return scatter(var, indices, quantise(rows * factor), axis=axis), scales.reshape(var_scale.shape)


def _token_shapes(
    x: Spec, indices: Spec, var: Spec, var_scale: Spec, var_offset: Spec
) -> list[tuple[int, ...]]:
    if x.rank != 3 or var.rank < 3:
        raise GeError(f"x is {x} and var is {var}, but they must be [B, 1, H] and [B, S, 1, H]")
    batch, length, width = var.dims[0], var.dims[1], x.dims[2]
    expected = {
        "x": (batch, 1, width),
        "indices": (batch,),
        "var": (batch, length, *[1] * (var.rank - 3), width),
    }
    for (name, dims), found in zip(expected.items(), (x, indices, var), strict=True):
        if not fits(found.shape, dims):
            raise GeError(f"{name} is {found}, but must have the shape {list(dims)}")
    for name, found in (("var_scale", var_scale), ("var_offset", var_offset)):
        if not fits((found.size,), (infer.product((batch, length)),)):
            raise GeError(f"{name} is {found}, but must have one value for each row of var, {var}")
    return [(batch, length, width), *[(1, batch, length)] * 2]


@reg_op(
    "DynamicQuantUpdateScatterV2",
    Input("x", TensorType.FLOAT),
    Input("indices", TensorType.INDEX, holds.index("var", 1)),
    Input("var", DataType.DT_INT4),
    Input("var_scale", TensorType.FLOAT),
    Input("var_offset", TensorType.FLOAT),
    Output("var", DataType.DT_INT4),
    Output("var_scale", TensorType.FLOAT),
    Output("var_offset", TensorType.FLOAT),
    infer=infer.shaped(_token_shapes, dtype=("var", "var_scale", "var_offset")),
    kind="other",
    discontinuous=True,
    ties=one_step_off,
)
def dynamic_quant_update_scatter_v2(
    x: Array, indices: Array, var: Array, var_scale: Array, var_offset: Array
) -> tuple[Array, ...]:
    """Write one token of each sequence at its index, as int4 with a scale and an offset.

    A token is `(var + var_offset) * var_scale`. An index outside the cache writes nothing.
    """
    batch, length = var.shape[:2]
    written = np.flatnonzero((indices >= 0) & (indices < length))
    rows, at = x[written, 0], (written, indices[written])
    top = rows.max(-1, initial=-np.inf)
    scale = np.maximum((top - rows.min(-1, initial=np.inf)) / 15, 1e-12)
    offset = top / scale - 7
    var = var.reshape(batch, length, x.shape[2]).copy()
    scales, offsets = (each.reshape(batch, length).copy() for each in (var_scale, var_offset))
    var[at] = quantise(rows * (1 / scale[:, None]) - offset[:, None], DataType.DT_INT4)
    scales[at], offsets[at] = scale, offset
    return var, scales[None], offsets[None]
