"""Normalisations whose result is quantised with scales that are given."""

import numpy as np

from ge.error import GeError
from ge.graph import DataType
from ge.graph.dtypes import Array
from ge.registry import (
    Attr,
    Input,
    OptionalInput,
    Site,
    Spec,
    TensorType,
    holds,
    reg_op,
)

from .._shared.quantisation import (
    FLOAT8,
    along,
    optional_floats,
    quantise,
    shifted,
    type_attr,
)
from .._shared.quantised_ties import one_step_off
from ..nn.normalisation import (
    float_inputs,
    float_outputs,
    standardise,
)
from .dynamic_norms import (
    EPSILON,
    RESULTS,
    check_gamma,
    dynamic_pair,
    dynamic_specs,
    flat,
    if_used,
    rms_rows,
    summed,
    unused,
    vector,
)

_INT8 = DataType.DT_INT8


def _static(
    rows: Array, x: Array, scales: Array | None, zero_points: Array | None, dst_type: int, div_mode: bool
) -> Array:
    if scales is None:
        return unused(dst_type)
    y = (np.divide if div_mode else np.multiply)(rows, along(rows, -1, scales.ravel(), "a scale"))
    return quantise(shifted(y, vector(zero_points), "a zero point"), dst_type).reshape(x.shape)


def _without_scales(site: Site) -> list[str]:
    """The outputs that mean nothing, for the operators that take `scales1` and `scales2`."""
    names = [] if site.input("scales2") else ["y2", "out_scales2"]
    names += ["out_scales1", "out_scales2"] if site.attrs.get("quant_mode") == "static" else []
    return names if site.attrs.get("additional_output", True) else [*names, "x"]


def _add_rms_norm_static(*, dst_type: int, site: Site) -> list[Spec]:
    x = summed(site)
    y = x.like(dtype=DataType(dst_type))
    return [y, if_used(site.input("scales2") is not None, y), x]


@reg_op(
    "AddRmsNormQuant",
    *float_inputs("x1", "x2", "gamma"),
    Input("scales1", TensorType.FLOAT, holds.DIVISOR),
    OptionalInput("scales2", TensorType.FLOAT, holds.DIVISOR),
    *(OptionalInput(name, TensorType.FLOAT | DataType.DT_INT32) for name in ("zero_points1", "zero_points2")),
    *optional_floats("beta"),
    *RESULTS,
    *float_outputs("x"),
    Attr("axis", int, -1, inert=True),  # GE's kernel does not read it
    EPSILON,
    Attr("div_mode", bool, True),
    type_attr("dst_type", _INT8, FLOAT8, of="y1"),
    infer=_add_rms_norm_static,
    same_type=("x1", "x2"),
    kind="normalisation",
    discontinuous=True,
    ties=one_step_off,
    switched_off=_without_scales,
)
def add_rms_norm_quant(
    x1: Array,
    x2: Array,
    gamma: Array,
    scales1: Array,
    scales2: Array | None,
    zero_points1: Array | None,
    zero_points2: Array | None,
    beta: Array | None,
    *,
    epsilon: float,
    div_mode: bool,
    dst_type: int,
) -> tuple[Array, ...]:
    """Quantize of `RmsNorm(x1 + x2) + beta` with each scale, and that sum. `div_mode` false multiplies."""
    x = x1 + x2
    rows = shifted(rms_rows(x, gamma, epsilon), vector(beta), "beta")
    pairs = (scales1, zero_points1), (scales2, zero_points2)
    return *(_static(rows, x, *pair, dst_type, div_mode) for pair in pairs), x


def _add_layer_norm(*, quant_mode: str, site: Site) -> list[Spec]:
    wanted = [True, site.input("scales2") is not None]
    if site.input("scales1") is None and (wanted[1] or quant_mode == "static"):
        raise GeError("input 'scales1' must be connected if scales2 is, or if quant_mode is 'static'")
    if quant_mode == "dynamic" and site.connected_slots("zero_points1", "zero_points2"):
        raise GeError("quant_mode is 'dynamic', which takes no zero points")
    *results, scale1, scale2 = dynamic_specs(site, wanted, summed(site))
    return [*results, *(if_used(quant_mode == "dynamic", scale) for scale in (scale1, scale2))]


@reg_op(
    "AddLayerNormQuant",
    *float_inputs("x1", "x2", "gamma", "beta"),
    *optional_floats("bias"),
    *(OptionalInput(name, TensorType.FLOAT, holds.DIVISOR) for name in ("scales1", "scales2")),
    *optional_floats("zero_points1", "zero_points2"),
    *RESULTS,
    *float_outputs("x", "out_scales1", "out_scales2"),
    Attr("quant_mode", str, "dynamic", choices=("static", "dynamic")),
    Attr("epsilon", float, 1e-5),
    Attr("additional_output", bool, False, inert=True),  # without it, a chip may leave x unwritten
    Attr("div_mode", bool, True),
    infer=_add_layer_norm,
    same_type=("x1", "x2"),
    kind="normalisation",
    discontinuous=True,
    ties=one_step_off,
    switched_off=_without_scales,
)
def add_layer_norm_quant(
    x1: Array,
    x2: Array,
    gamma: Array,
    beta: Array,
    bias: Array | None,
    scales1: Array | None,
    scales2: Array | None,
    zero_points1: Array | None,
    zero_points2: Array | None,
    *,
    quant_mode: str,
    epsilon: float,
    div_mode: bool,
) -> tuple[Array, ...]:
    """LayerNorm of `x1 + x2 + bias`, quantised with each scale as `quant_mode` says; and that sum."""
    x = x1 + x2
    check_gamma(gamma, x)
    rows = flat(x, gamma)
    if bias is not None:
        rows = rows + bias.reshape(rows.shape) if bias.size == x.size else shifted(rows, bias.ravel(), "bias")
    x = rows.reshape(x.shape)
    rows = shifted(standardise(rows, [-1], epsilon)[0] * gamma.ravel(), beta.ravel(), "beta")
    if quant_mode == "dynamic":
        return dynamic_pair(rows, x, (scales1, scales2), (True, scales2 is not None), _INT8, x)
    pairs = (scales1, zero_points1), (scales2, zero_points2)
    return *(_static(rows, x, *pair, _INT8, div_mode) for pair in pairs), x, unused(), unused()
