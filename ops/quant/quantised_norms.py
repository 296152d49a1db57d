"""Normalisations whose result is quantised.

Many have a second quantised result. As in GE, an output that the node does not ask for has the shape [1].
"""

from collections.abc import Sequence

import numpy as np

from ge.error import GeError
from ge.graph import DataType
from ge.graph.dtypes import Array
from ge.registry import (
    Attr,
    DynamicInput,
    Input,
    OptionalInput,
    Output,
    Site,
    Spec,
    TensorType,
    holds,
    infer,
    reg_op,
)

from .._shared.quantisation import (
    FLOAT8,
    along,
    optional_floats,
    quantise,
    quantise_rows,
    scaled,
    shifted,
    type_attr,
)
from .._shared.quantised_ties import one_step_off
from ..nn.normalisation import (
    float_inputs,
    float_outputs,
    rms_norm,
    standardise,
)
from .static_scales import NARROW

_INT8, _FLOAT = DataType.DT_INT8, DataType.DT_FLOAT
_UNUSED = (1,)
_EPSILON = Attr("epsilon", float, 1e-6)
_RESULTS = (Output("y1", NARROW), Output("y2", NARROW))
_SMOOTH_SCALES = optional_floats("smooth_scale1", "smooth_scale2")


def _summed(site: Site) -> Spec:
    """The sum of `x1` and `x2`."""
    terms = [spec for slot in site.connected_slots("x1", "x2") if (spec := site.inputs[slot])]
    return terms[0].like(
        shape=infer.same_shape(**{f"term {n}": term.shape for n, term in enumerate(terms, 1)})
    )


def _row_scales(x: Spec, gamma: Spec) -> Spec:
    if not (x.has_rank and gamma.has_rank):
        return Spec(_FLOAT)
    if gamma.rank > x.rank:
        raise GeError(f"gamma is {gamma}, but must have the last dims of x, {x}")
    return Spec(_FLOAT, x.dims[: x.rank - gamma.rank])


def _if(is_used: bool, spec: Spec) -> Spec:
    return spec if is_used else Spec(spec.dtype, _UNUSED)


def _unused(dtype: int = _FLOAT) -> Array:
    return quantise(np.zeros(_UNUSED), dtype)


def _check_gamma(gamma: Array, x: Array) -> None:
    if gamma.shape != x.shape[x.ndim - gamma.ndim :]:
        raise GeError(f"gamma has shape {list(gamma.shape)}, but must have the last dims of {list(x.shape)}")


def _flat(x: Array, gamma: Array) -> Array:
    """`x` with the normalised axes as one."""
    return x.reshape(*x.shape[: x.ndim - gamma.ndim], gamma.size)


def _rms_rows(x: Array, gamma: Array, epsilon: float) -> Array:
    _check_gamma(gamma, x)
    return rms_norm(_flat(x, gamma), gamma.ravel(), epsilon=epsilon)[0]


def _vector(parameter: Array | None) -> Array | None:
    return None if parameter is None else parameter.ravel()


def _dynamic(
    rows: Array, x: Array, smooth: Array | None, dst_type: int, is_used: bool = True
) -> tuple[Array, Array]:
    """DynamicQuant of normalised rows, in the shape of `x`."""
    if not is_used:
        return _unused(dst_type), _unused()
    y, scale = quantise_rows(scaled(rows, _vector(smooth), "a smooth scale"), dst_type)
    return y.reshape(x.shape), scale


def _static(
    rows: Array, x: Array, scales: Array | None, zero_points: Array | None, dst_type: int, div_mode: bool
) -> Array:
    if scales is None:
        return _unused(dst_type)
    y = (np.divide if div_mode else np.multiply)(rows, along(rows, -1, scales.ravel(), "a scale"))
    return quantise(shifted(y, _vector(zero_points), "a zero point"), dst_type).reshape(x.shape)


def _rms_norm_dynamic(x: Spec, gamma: Spec) -> list[Spec]:
    return [x.like(dtype=_INT8), _row_scales(x, gamma)]


@reg_op(
    "RmsNormDynamicQuant",
    *float_inputs("x", "gamma"),
    *optional_floats("smooth_scales", "beta"),
    Output("y", _INT8),
    Output("scale", TensorType.FLOAT),
    _EPSILON,
    type_attr("dst_type", _INT8),
    infer=_rms_norm_dynamic,
    kind="normalisation",
    discontinuous=True,
    ties=one_step_off,
)
def rms_norm_dynamic_quant(
    x: Array, gamma: Array, smooth_scales: Array | None, beta: Array | None, *, epsilon: float, dst_type: int
) -> tuple[Array, Array]:
    """DynamicQuant of `RmsNorm(x) + beta`."""
    return _dynamic(shifted(_rms_rows(x, gamma, epsilon), _vector(beta), "beta"), x, smooth_scales, dst_type)


def _wanted(site: Site) -> Sequence[bool]:
    """Which results the node asks for. Without a mask, a second smooth scale asks for the second."""
    count = sum(port.name[1:].isdigit() for port in site.operator.outputs)  # y1, y2 and so on
    if mask := site.attrs.get("output_mask"):
        if len(mask) != count:
            raise GeError(f"output_mask has {len(mask)} entries, but must have {count}")
        return list(mask)
    first, second = (site.input(port.name) is not None for port in _SMOOTH_SCALES)
    if second and not first:
        raise GeError("smooth_scale2 is connected, so smooth_scale1 must be too")
    return [True, second, True, True][:count]


def _not_asked_for(site: Site) -> list[str]:
    wanted = _wanted(site)
    return [f"{stem}{number}" for number, each in enumerate(wanted, 1) if not each for stem in ("y", "scale")]


def _dynamic_specs(site: Site, wanted: Sequence[bool], *between: Spec) -> list[Spec]:
    x, dtype = _summed(site), DataType(site.attrs.get("dst_type", _INT8))
    y, scale = x.like(dtype=dtype), _row_scales(x, site.input("gamma"))
    return [*(_if(each, y) for each in wanted[:2]), *between, *(_if(each, scale) for each in wanted[:2])]


def _add_rms_norm_dynamic(*, output_mask: list[bool], site: Site) -> list[Spec]:
    x, wanted = _summed(site), _wanted(site)
    return _dynamic_specs(site, wanted, *map(_if, wanted[2:], (x.like(dtype=_FLOAT), x)), x)


def _dynamic_pair(
    rows: Array,
    x: Array,
    smooth: Sequence[Array | None],
    wanted: Sequence[bool],
    dst_type: int,
    *between: Array,
) -> tuple[Array, ...]:
    (y1, scale1), (y2, scale2) = (_dynamic(rows, x, smooth[n], dst_type, wanted[n]) for n in (0, 1))
    return y1, y2, *between, scale1, scale2


def add_rms_norm_dynamic_quant(
    x1: Array,
    x2: Array,
    gamma: Array,
    smooth_scale1: Array | None,
    smooth_scale2: Array | None,
    beta: Array | None,
    *,
    epsilon: float,
    dst_type: int,
    site: Site,
) -> tuple[Array, ...]:
    """DynamicQuant of `RmsNorm(x1 + x2) + beta` with each smooth scale, and that sum.

    V2 also gives the norm without `beta`, in float32 and in the type of `x1`.
    """
    x, wanted = x1 + x2, _wanted(site)
    rows = _rms_rows(x, gamma, epsilon)
    norms = (rows.reshape(x.shape) if each else _unused() for each in wanted[2:])
    rows_with_beta = shifted(rows, _vector(beta), "beta")
    return _dynamic_pair(rows_with_beta, x, (smooth_scale1, smooth_scale2), wanted, dst_type, *norms, x)


for _type, _norms in (("AddRmsNormDynamicQuant", ()), ("AddRmsNormDynamicQuantV2", ("y3", "y4"))):
    reg_op(
        _type,
        *float_inputs("x1", "x2", "gamma"),
        *_SMOOTH_SCALES,
        *optional_floats("beta"),
        *_RESULTS,
        *float_outputs(*_norms, "x", "scale1", "scale2"),
        _EPSILON,
        Attr("output_mask", list[bool], []),
        type_attr("dst_type", _INT8, NARROW, of="y1"),
        infer=_add_rms_norm_dynamic,
        same_type=("x1", "x2"),
        kind="normalisation",
        discontinuous=True,
        ties=one_step_off,
        switched_off=_not_asked_for,
    )(add_rms_norm_dynamic_quant)


def _multi_add(*, site: Site) -> list[Spec]:
    return _dynamic_specs(site, _wanted(site), *[_summed(site)] * 2)


@reg_op(
    "MultiAddRmsNormDynamicQuant",
    DynamicInput("x1", TensorType.FLOAT),
    *float_inputs("x2", "gamma"),
    *_SMOOTH_SCALES,
    *_RESULTS,
    *float_outputs("x", "y", "scale1", "scale2"),
    _EPSILON,
    infer=_multi_add,
    same_type=("x1", "x2"),
    kind="normalisation",
    discontinuous=True,
    ties=one_step_off,
    switched_off=_not_asked_for,
)
def multi_add_rms_norm_dynamic_quant(
    x1: list[Array],
    x2: Array,
    gamma: Array,
    smooth_scale1: Array | None,
    smooth_scale2: Array | None,
    *,
    epsilon: float,
    site: Site,
) -> tuple[Array, ...]:
    """AddRmsNormDynamicQuant of any number of terms, which also gives the norm itself."""
    x = sum(x1, x2)
    rows = _rms_rows(x, gamma, epsilon)
    return _dynamic_pair(
        rows, x, (smooth_scale1, smooth_scale2), _wanted(site), _INT8, x, rows.reshape(x.shape)
    )


def _without_scales(site: Site) -> list[str]:
    """The outputs that mean nothing, for the operators that take `scales1` and `scales2`."""
    unused = [] if site.input("scales2") else ["y2", "out_scales2"]
    unused += ["out_scales1", "out_scales2"] if site.attrs.get("quant_mode") == "static" else []
    return unused if site.attrs.get("additional_output", True) else [*unused, "x"]


def _add_rms_norm_static(*, dst_type: int, site: Site) -> list[Spec]:
    x = _summed(site)
    y = x.like(dtype=DataType(dst_type))
    return [y, _if(site.input("scales2") is not None, y), x]


@reg_op(
    "AddRmsNormQuant",
    *float_inputs("x1", "x2", "gamma"),
    Input("scales1", TensorType.FLOAT, holds.DIVISOR),
    OptionalInput("scales2", TensorType.FLOAT, holds.DIVISOR),
    *(OptionalInput(name, TensorType.FLOAT | DataType.DT_INT32) for name in ("zero_points1", "zero_points2")),
    *optional_floats("beta"),
    *_RESULTS,
    *float_outputs("x"),
    Attr("axis", int, -1, inert=True),  # GE's kernel does not read it
    _EPSILON,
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
    rows = shifted(_rms_rows(x, gamma, epsilon), _vector(beta), "beta")
    pairs = (scales1, zero_points1), (scales2, zero_points2)
    return *(_static(rows, x, *pair, dst_type, div_mode) for pair in pairs), x


def _add_layer_norm(*, quant_mode: str, site: Site) -> list[Spec]:
    wanted = [True, site.input("scales2") is not None]
    if site.input("scales1") is None and (wanted[1] or quant_mode == "static"):
        raise GeError("input 'scales1' must be connected if scales2 is, or if quant_mode is 'static'")
    if quant_mode == "dynamic" and site.connected_slots("zero_points1", "zero_points2"):
        raise GeError("quant_mode is 'dynamic', which takes no zero points")
    *results, scale1, scale2 = _dynamic_specs(site, wanted, _summed(site))
    return [*results, *(_if(quant_mode == "dynamic", scale) for scale in (scale1, scale2))]


@reg_op(
    "AddLayerNormQuant",
    *float_inputs("x1", "x2", "gamma", "beta"),
    *optional_floats("bias"),
    *(OptionalInput(name, TensorType.FLOAT, holds.DIVISOR) for name in ("scales1", "scales2")),
    *optional_floats("zero_points1", "zero_points2"),
    *_RESULTS,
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
    _check_gamma(gamma, x)
    rows = _flat(x, gamma)
    if bias is not None:
        rows = rows + bias.reshape(rows.shape) if bias.size == x.size else shifted(rows, bias.ravel(), "bias")
    x = rows.reshape(x.shape)
    rows = shifted(standardise(rows, [-1], epsilon)[0] * gamma.ravel(), beta.ravel(), "beta")
    if quant_mode == "dynamic":
        return _dynamic_pair(rows, x, (scales1, scales2), (True, scales2 is not None), _INT8, x)
    pairs = (scales1, zero_points1), (scales2, zero_points2)
    return *(_static(rows, x, *pair, _INT8, div_mode) for pair in pairs), x, _unused(), _unused()
