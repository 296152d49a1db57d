"""Normalisations whose result is quantised with a scale that is taken from each row.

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
    Output,
    Site,
    Spec,
    TensorType,
    infer,
    reg_op,
)

from .._shared.quantisation import (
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
)
from .static_scales import NARROW

_INT8, _FLOAT = DataType.DT_INT8, DataType.DT_FLOAT
_UNUSED = (1,)
EPSILON = Attr("epsilon", float, 1e-6)
RESULTS = (Output("y1", NARROW), Output("y2", NARROW))
_SMOOTH_SCALES = optional_floats("smooth_scale1", "smooth_scale2")


def summed(site: Site) -> Spec:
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


def if_used(is_used: bool, spec: Spec) -> Spec:
    return spec if is_used else Spec(spec.dtype, _UNUSED)


def unused(dtype: int = _FLOAT) -> Array:
    return quantise(np.zeros(_UNUSED), dtype)


def check_gamma(gamma: Array, x: Array) -> None:
    if gamma.shape != x.shape[x.ndim - gamma.ndim :]:
        raise GeError(f"gamma has shape {list(gamma.shape)}, but must have the last dims of {list(x.shape)}")


def flat(x: Array, gamma: Array) -> Array:
    """`x` with the normalised axes as one."""
    return x.reshape(*x.shape[: x.ndim - gamma.ndim], gamma.size)


def rms_rows(x: Array, gamma: Array, epsilon: float) -> Array:
    check_gamma(gamma, x)
    return rms_norm(flat(x, gamma), gamma.ravel(), epsilon=epsilon)[0]


def vector(parameter: Array | None) -> Array | None:
    return None if parameter is None else parameter.ravel()


def _dynamic(
    rows: Array, x: Array, smooth: Array | None, dst_type: int, is_used: bool = True
) -> tuple[Array, Array]:
    """DynamicQuant of normalised rows, in the shape of `x`."""
    if not is_used:
        return unused(dst_type), unused()
    y, scale = quantise_rows(scaled(rows, vector(smooth), "a smooth scale"), dst_type)
    return y.reshape(x.shape), scale


def _rms_norm_dynamic(x: Spec, gamma: Spec) -> list[Spec]:
    return [x.like(dtype=_INT8), _row_scales(x, gamma)]


@reg_op(
    "RmsNormDynamicQuant",
    *float_inputs("x", "gamma"),
    *optional_floats("smooth_scales", "beta"),
    Output("y", _INT8),
    Output("scale", TensorType.FLOAT),
    EPSILON,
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
    return _dynamic(shifted(rms_rows(x, gamma, epsilon), vector(beta), "beta"), x, smooth_scales, dst_type)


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


def dynamic_specs(site: Site, wanted: Sequence[bool], *between: Spec) -> list[Spec]:
    x, dtype = summed(site), DataType(site.attrs.get("dst_type", _INT8))
    y, scale = x.like(dtype=dtype), _row_scales(x, site.input("gamma"))
    return [
        *(if_used(each, y) for each in wanted[:2]),
        *between,
        *(if_used(each, scale) for each in wanted[:2]),
    ]


def _add_rms_norm_dynamic(*, output_mask: list[bool], site: Site) -> list[Spec]:
    x, wanted = summed(site), _wanted(site)
    return dynamic_specs(site, wanted, *map(if_used, wanted[2:], (x.like(dtype=_FLOAT), x)), x)


def dynamic_pair(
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
    rows = rms_rows(x, gamma, epsilon)
    norms = (rows.reshape(x.shape) if each else unused() for each in wanted[2:])
    rows_with_beta = shifted(rows, vector(beta), "beta")
    return dynamic_pair(rows_with_beta, x, (smooth_scale1, smooth_scale2), wanted, dst_type, *norms, x)


for _type, _norms in (("AddRmsNormDynamicQuant", ()), ("AddRmsNormDynamicQuantV2", ("y3", "y4"))):
    reg_op(
        _type,
        *float_inputs("x1", "x2", "gamma"),
        *_SMOOTH_SCALES,
        *optional_floats("beta"),
        *RESULTS,
        *float_outputs(*_norms, "x", "scale1", "scale2"),
        EPSILON,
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
    return dynamic_specs(site, _wanted(site), *[summed(site)] * 2)


@reg_op(
    "MultiAddRmsNormDynamicQuant",
    DynamicInput("x1", TensorType.FLOAT),
    *float_inputs("x2", "gamma"),
    *_SMOOTH_SCALES,
    *RESULTS,
    *float_outputs("x", "y", "scale1", "scale2"),
    EPSILON,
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
    rows = rms_rows(x, gamma, epsilon)
    return dynamic_pair(
        rows, x, (smooth_scale1, smooth_scale2), _wanted(site), _INT8, x, rows.reshape(x.shape)
    )
