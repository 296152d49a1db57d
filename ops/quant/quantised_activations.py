"""Activations whose result is quantised."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from ge.error import GeError
from ge.graph import DataType
from ge.graph.dtypes import Array
from ge.graph.shape import UNKNOWN_DIM
from ge.registry import Attr, Input, OptionalInput, Output, Site, Spec, TensorType, holds, infer, reg_op

from .._shared.quantisation import (
    FLOAT8,
    GROUPED_ROWS,
    ROUNDINGS,
    ROW_COUNTS,
    along,
    as_working_floats,
    group_counts,
    optional_floats,
    quantise,
    quantise_rows,
    scaled,
    shifted,
    type_attr,
)
from .._shared.quantised_ties import one_step_off
from ..nn.activation import gelu_v2, swish
from ..nn.gated_units import clipped_swiglu, halved, in_groups, swi_glu
from ..nn.normalisation import float_outputs, inverse_deviation, standardise
from .dynamic_scales import for_each_row, without_axis

_MODES = ("static", "dynamic")


def _quantised(x: Array, quant_mode: str, dst_type: int, round_mode: str = "rint") -> tuple[Array, Array]:
    """The values and the scale of each row. With static scales, that has no meaning and is 0."""
    if quant_mode == "dynamic":
        return quantise_rows(x, dst_type, round_mode=round_mode)
    return quantise(x, dst_type, round_mode), np.zeros(x.shape[:-1], x.dtype)


def _static_scale(site: Site) -> list[str]:
    return ["scale", "out_scale"] if site.attrs["quant_mode"] == "static" else []


@reg_op(
    "GeluQuant",
    Input("x", TensorType.FLOAT),
    *optional_floats("input_scale", "input_offset"),
    Output("y", FLOAT8 | DataType.DT_INT8),
    Output("out_scale", TensorType.FLOAT),
    Attr("approximate", str, "none", choices=("none", "tanh")),
    Attr("quant_mode", str, "dynamic", choices=_MODES),
    type_attr("dst_type", DataType.DT_INT8, FLOAT8),
    Attr("round_mode", str, "rint", choices=("rint",), inert=True),
    infer=infer.shaped(lambda x: [x.shape, without_axis(x)], dtype=("dst_type", DataType.DT_FLOAT)),
    kind="other",
    discontinuous=True,
    ties=one_step_off,
    switched_off=_static_scale,
)
def gelu_quant(
    x: Array,
    input_scale: Array | None,
    input_offset: Array | None,
    *,
    approximate: str,
    quant_mode: str,
    dst_type: int,
) -> tuple[Array, Array]:
    """GeluV2, then AscendQuantV2 if `quant_mode` is static, or else DynamicQuant, which has no offset."""
    y = scaled(gelu_v2(x, approximate=approximate), input_scale, "input_scale")
    if quant_mode == "static":
        if input_scale is None:
            raise GeError("quant_mode is 'static', so input 'input_scale' must be connected")
        y = shifted(y, input_offset, "input_offset")
    return _quantised(y, quant_mode, dst_type)


def _gated_shapes(x: Spec, *, activate_dim: int) -> list[tuple[int, ...]]:
    y = x.like(shape=halved(x, dim=activate_dim))
    return [y.shape, without_axis(y)]


def _gated(x: Array, attrs: Mapping[str, Any]) -> Array:
    mode, dim = attrs["swiglu_mode"], attrs["activate_dim"]
    if mode != 1 and not attrs["activate_left"]:
        x = np.roll(x, x.shape[dim] // 2, dim)
    if mode == 0:
        return swi_glu(x, dim=dim)
    clipping = {"alpha": attrs["glu_alpha"], "limit": attrs["clamp_limit"], "bias": attrs["glu_bias"]}
    return clipped_swiglu(x, None, dim=dim, interleaved=mode == 1, clamp_mode=mode == 3, **clipping)


@reg_op(
    "DequantSwigluQuant",
    Input("x", TensorType.FLOAT | DataType.DT_INT32),
    *optional_floats("weight_scale", "activation_scale"),
    OptionalInput("bias", TensorType.FLOAT | DataType.DT_INT32),
    OptionalInput("quant_scale", TensorType.FLOAT, holds.DIVISOR),
    OptionalInput("quant_offset", TensorType.FLOAT),
    OptionalInput("group_index", TensorType.INDEX, ROW_COUNTS),
    Output("y", TensorType(DataType.DT_INT8, FLOAT8, DataType.DT_FLOAT4_E2M1), GROUPED_ROWS),
    Output("scale", TensorType.FLOAT, GROUPED_ROWS),
    Attr("activate_left", bool, False),
    Attr("quant_mode", str, "static", choices=_MODES),
    type_attr("dst_type", DataType.DT_INT8, FLOAT8, DataType.DT_FLOAT4_E2M1),
    Attr("round_mode", str, "rint", choices=tuple(ROUNDINGS)),
    Attr("activate_dim", int, -1),
    Attr("swiglu_mode", int, 0, choices=range(4)),
    Attr("clamp_limit", float, 7.0),
    Attr("glu_alpha", float, 1.702),
    Attr("glu_bias", float, 1.0),
    infer=infer.shaped(_gated_shapes, dtype=("dst_type", DataType.DT_FLOAT)),
    kind="other",
    discontinuous=True,
    ties=one_step_off,
    switched_off=_static_scale,
)
def dequant_swiglu_quant(
    x: Array,
    weight_scale: Array | None,
    activation_scale: Array | None,
    bias: Array | None,
    quant_scale: Array | None,
    quant_offset: Array | None,
    group_index: Array | None,
    *,
    quant_mode: str,
    dst_type: int,
    round_mode: str,
    site: Site,
    **gate: Any,
) -> tuple[Array, Array]:
    """Dequantise int32 sums, apply SwiGLU, and quantise. The second half is the gate, unless `activate_left`.

    `quant_scale` multiplies in dynamic mode and divides in static mode, as Huawei's kernel has it; the
    documentation multiplies in both. `swiglu_mode` 1 to 3 clamp; 1 takes the gate from the even columns.
    Modes 2 and 3 follow the documentation: Huawei's reference function has neither.
    `group_index` holds counts of rows, and each group has its own scales and bias. Rows after the last group
    are undefined, and are 0 here.
    """
    rows = math.prod(x.shape[:-1])
    counts = None if group_index is None else group_counts(group_index, rows, "group_index", are_totals=False)
    if counts is not None and gate["activate_dim"] % x.ndim != x.ndim - 1:
        raise GeError("group_index is connected, so activate_dim must be the last axis")

    def spread(table: Array, name: str) -> Array:
        return along(x, -1, table, name) if counts is None else for_each_row(table, counts, x.shape, name)

    if x.dtype.kind == "i":
        if weight_scale is None:
            raise GeError("x is int32, so input 'weight_scale' must be connected")
        if bias is not None and bias.dtype.kind == "i":
            x, bias = x + spread(bias, "bias"), None
        x = as_working_floats(x, site) * spread(weight_scale, "weight_scale")
        if activation_scale is not None:
            if activation_scale.size != rows:
                raise GeError(f"activation_scale has {activation_scale.size} values, but x has {rows} rows")
            x = x * activation_scale.reshape(*x.shape[:-1], 1)
        x = x if bias is None else x + spread(bias, "bias")
    elif any(each is not None for each in (weight_scale, activation_scale, bias)):
        raise GeError("weight_scale, activation_scale and bias apply only to an x of int32")

    x = _gated(x, gate)
    if quant_scale is not None:
        x = (np.divide if quant_mode == "static" else np.multiply)(x, spread(quant_scale, "quant_scale"))
    if quant_offset is not None and quant_mode == "static":
        x = x + spread(quant_offset, "quant_offset")
    return _quantised(in_groups(x, counts, -1), quant_mode, dst_type, round_mode)


def _group_norm_shapes(x: Spec, *, num_groups: int) -> list[tuple[int, ...]]:
    if x.rank < 2:
        raise GeError(f"x is {x}, but must have a batch and channels")
    if num_groups < 1 or (x.dims[1] != UNKNOWN_DIM and x.dims[1] % num_groups):
        raise GeError(f"num_groups is {num_groups}, but must divide the {x.dims[1]} channels of x")
    return [x.dims, *[(x.dims[0], num_groups)] * 2]


@reg_op(
    "GroupNormSiluQuant",
    Input("x", TensorType.FLOAT),
    *optional_floats("gamma", "beta"),
    Input("quantScale", TensorType.FLOAT, holds.DIVISOR),
    Output("yOut", DataType.DT_INT8),
    *float_outputs("meanOut", "rstdOut"),
    Attr("num_groups", int),
    Attr("eps", float, 1e-5),
    Attr("activate_silu", bool, True),
    infer=infer.shaped(_group_norm_shapes, dtype=(DataType.DT_INT8, "x", "x")),
    kind="normalisation",
    discontinuous=True,
    ties=one_step_off,
)
def group_norm_silu_quant(
    x: Array,
    gamma: Array | None,
    beta: Array | None,
    scale: Array,
    *,
    num_groups: int,
    eps: float,
    activate_silu: bool,
) -> tuple[Array, ...]:
    """GroupNormV2 with the channels on axis 1, Swish if `activate_silu`, then Quantize by `quantScale`."""
    y, mean, variance = standardise(
        x.reshape(len(x), num_groups, math.prod(x.shape[1:]) // num_groups), [2], eps
    )
    y = shifted(scaled(y.reshape(x.shape), gamma, "gamma", 1), beta, "beta", 1)
    y = swish(y, scale=1) if activate_silu else y
    return (
        quantise(y / along(y, 1, scale, "quantScale")),
        mean[..., 0],
        inverse_deviation(variance[..., 0], eps),
    )
