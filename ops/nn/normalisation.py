"""Normalisation over trailing axes, and the statistics that every normalisation takes."""

import math
from collections.abc import Iterable
from typing import TypeAlias

import numpy as np

from ge.error import GeError
from ge.graph import DataType, dtypes
from ge.graph.dtypes import Array
from ge.graph.shape import UNKNOWN_DIM, broadcasts_to, fits
from ge.registry import Attr, Input, OptionalInput, Output, Site, Spec, TensorType, holds, infer, reg_op
from ge.registry.traits import unless

from .._shared.axes import chosen_axes

Pair: TypeAlias = tuple[Array, Array]
Triple: TypeAlias = tuple[Array, Array, Array]


def float_inputs(*names: str) -> list[Input]:
    return [Input(name, TensorType.FLOAT) for name in names]


def non_negative_input(name: str) -> Input:
    return Input(name, TensorType.FLOAT, holds.NON_NEGATIVE)


def float_outputs(*names: str) -> list[Output]:
    return [Output(name, TensorType.FLOAT) for name in names]


def own_type(site: Site, name: str) -> DataType:
    """The type of an input, or in a float64 run the type that its desc still names."""
    dtype = site.input(name).dtype
    return (
        site.node.input_descs[site.connected_slots(name)[0]].data_type
        if dtype is DataType.DT_DOUBLE
        else dtype
    )


def widened(x: Array) -> Array:
    """For a kernel that takes half types as they are, because its constants depend on the type."""
    return x.astype(np.float32) if x.itemsize < 4 else x


def mean_over(x: Array, axes: Iterable[int]) -> Array:
    """Summed in float64, since numpy adds one by one along any axis but the last."""
    over = tuple(axes)
    total = x.sum(over, np.float64, keepdims=True)
    return (total / math.prod(x.shape[axis] for axis in over)).astype(x.dtype)


def inverse_deviation(variance: Array, epsilon: float) -> Array:
    return 1 / np.sqrt(variance + epsilon)


def standardise(x: Array, axes: Iterable[int], epsilon: float) -> Triple:
    """`x` with mean 0 and variance 1 over `axes`, and the mean and the biased variance that it had."""
    over = tuple(axes)
    mean = mean_over(x, over)
    centred = x - mean
    variance = mean_over(centred * centred, over)
    return centred * inverse_deviation(variance, epsilon), mean, variance


def statistic_over(x: Spec, dtype: DataType, axes: Iterable[int]) -> Spec:
    over = set(axes)
    return Spec(dtype, tuple(1 if axis in over else dim for axis, dim in enumerate(x.shape)))


def check_trailing(x: Spec, **parameters: Spec | None) -> None:
    for name, parameter in parameters.items():
        if parameter is not None and parameter.has_rank and not broadcasts_to(parameter.dims, x.dims):
            raise GeError(f"{name} is {parameter}, which does not fit the last dims of x, {x}")


def _layer_norm(
    x: Spec, gamma: Spec, beta: Spec, *, begin_norm_axis: int, begin_params_axis: int
) -> list[Spec]:
    if not x.has_rank:
        return [x.like(), Spec(gamma.dtype), Spec(gamma.dtype)]
    infer.axis(begin_params_axis, x.rank, "begin_params_axis")
    check_trailing(x, gamma=gamma, beta=beta)
    axes = range(infer.axis(begin_norm_axis, x.rank, "begin_norm_axis"), x.rank)
    return [x.like(), *[statistic_over(x, gamma.dtype, axes)] * 2]


_LAYER_AXES = (Attr("begin_norm_axis", int, 0), Attr("begin_params_axis", int, 0))


@reg_op(
    "LayerNorm",
    *float_inputs("x", "gamma", "beta"),
    *float_outputs("y", "mean", "variance"),
    *_LAYER_AXES,
    Attr("epsilon", float, 1e-7),
    infer=_layer_norm,
    kind="normalisation",
)
def layer_norm(x: Array, gamma: Array, beta: Array, *, begin_norm_axis: int, epsilon: float) -> Triple:
    """Standardise over the axes from `begin_norm_axis` on, then scale by `gamma` and add `beta`."""
    y, mean, variance = standardise(x, range(begin_norm_axis % x.ndim, x.ndim), epsilon)
    return y * gamma + beta, mean, variance


@reg_op(
    "LayerNormV3",
    *float_inputs("x", "gamma", "beta"),
    *float_outputs("y", "mean", "rstd"),
    *_LAYER_AXES,
    Attr("epsilon", float, 1e-5),
    infer=_layer_norm,
    kind="normalisation",
)
def layer_norm_v3(x: Array, gamma: Array, beta: Array, *, begin_norm_axis: int, epsilon: float) -> Triple:
    """LayerNorm, giving 1 / sqrt(variance + epsilon) in place of the variance."""
    y, mean, variance = layer_norm(x, gamma, beta, begin_norm_axis=begin_norm_axis, epsilon=epsilon)
    return y, mean, inverse_deviation(variance, epsilon)


def trailing_statistic(x: Spec, count: int, name: str) -> Spec:
    """A statistic over the last `count` axes, in float32 or wider."""
    dtype = dtypes.widened(x.dtype)
    if not x.has_rank or count == UNKNOWN_DIM:
        return Spec(dtype, (UNKNOWN_DIM,) * x.rank) if x.has_rank else Spec(dtype)
    if count > x.rank:
        raise GeError(f"{name} covers {count} dims, but x is {x}")
    return statistic_over(x, dtype, range(x.rank - count, x.rank))


def _layer_norm_v4(x: Spec, normalized_shape: Spec, gamma: Spec | None, beta: Spec | None) -> list[Spec]:
    if x.has_rank:
        check_trailing(x, gamma=gamma, beta=beta)
    return [x.like(), *[trailing_statistic(x, normalized_shape.size, "normalized_shape")] * 2]


def _trailing_dims(clues: holds.Clues) -> list[tuple[int, ...]]:
    return [clues.x[len(clues.x) - clues.length :]]


@reg_op(
    "LayerNormV4",
    Input("x", TensorType.FLOAT),
    Input("normalized_shape", TensorType.INDEX, holds.Size(_trailing_dims, is_implied=True)),
    OptionalInput("gamma", TensorType.FLOAT),
    OptionalInput("beta", TensorType.FLOAT),
    *float_outputs("y", "mean", "rstd"),
    Attr("epsilon", float, 1e-5),
    infer=_layer_norm_v4,
    kind="normalisation",
)
def layer_norm_v4(
    x: Array, normalized_shape: Array, gamma: Array | None, beta: Array | None, *, epsilon: float
) -> Triple:
    """LayerNormV3 over as many trailing axes as `normalized_shape` has entries, whatever they hold."""
    y, mean, variance = standardise(x, range(x.ndim - normalized_shape.size, x.ndim), epsilon)
    y = y if gamma is None else y * gamma
    return y if beta is None else y + beta, mean, inverse_deviation(variance, epsilon)


def _rms_norm(x: Spec, gamma: Spec) -> list[Spec]:
    rstd = trailing_statistic(x, gamma.rank if gamma.has_rank else UNKNOWN_DIM, "gamma")
    if x.has_rank and gamma.has_rank and not fits(gamma.dims, x.dims[x.rank - gamma.rank :]):
        raise GeError(f"gamma is {gamma}, but must have the last dims of x, {x}")
    return [x.like(), rstd]


@reg_op(
    "RmsNorm",
    *float_inputs("x", "gamma"),
    *float_outputs("y", "rstd"),
    Attr("epsilon", float, 1e-6),
    infer=_rms_norm,
    kind="normalisation",
)
def rms_norm(x: Array, gamma: Array, *, epsilon: float) -> tuple[Array, Array]:
    """Divide by the root mean square over as many trailing axes as `gamma` has, then scale by `gamma`."""
    rstd = inverse_deviation(mean_over(x * x, range(x.ndim - gamma.ndim, x.ndim)), epsilon)
    return x * rstd * gamma, rstd


def _add_rms_norm(x1: Spec, x2: Spec, gamma: Spec) -> list[Spec]:
    x = x1.like(shape=infer.same_shape(x1=x1.shape, x2=x2.shape))
    return [*_rms_norm(x, gamma), x]


def add_rms_norm(x1: Array, x2: Array, gamma: Array, *, epsilon: float) -> Triple:
    """RmsNorm of `x1 + x2`, and that sum."""
    x = x1 + x2
    return *rms_norm(x, gamma, epsilon=epsilon), x


for _type, _outputs in {"AddRmsNorm": ("y", "rstd", "x"), "InplaceAddRmsNorm": ("x1", "rstd", "x2")}.items():
    reg_op(
        _type,
        *float_inputs("x1", "x2", "gamma"),
        *float_outputs(*_outputs),
        Attr("epsilon", float, 1e-6),
        infer=_add_rms_norm,
        same_type=("x1", "x2"),
        kind="normalisation",
    )(add_rms_norm)


@reg_op(
    "AddRmsNormCast",
    *float_inputs("x1", "x2", "gamma"),
    *float_outputs("y1", "y2", "rstd", "x"),
    Attr("epsilon", float, 1e-6),
    infer=lambda x1, x2, gamma: [x1.like(dtype=dtypes.widened(x1.dtype)), *_add_rms_norm(x1, x2, gamma)],
    same_type=("x1", "x2"),
    kind="normalisation",
)
def add_rms_norm_cast(x1: Array, x2: Array, gamma: Array, *, epsilon: float) -> tuple[Array, ...]:
    """AddRmsNorm, which first gives its result in float32 too."""
    y, rstd, x = add_rms_norm(x1, x2, gamma, epsilon=epsilon)
    return y, y, rstd, x


def _add_layer_norm(x1: Spec, x2: Spec, gamma: Spec, beta: Spec, bias: Spec | None = None) -> list[Spec]:
    dtype = x1.dtype if x1.dtype is x2.dtype else DataType.DT_FLOAT
    x, statistic = _rms_norm(x1.like(dtype=dtype, shape=infer.same_shape(x1=x1.shape, x2=x2.shape)), gamma)
    if x.has_rank:
        check_trailing(x, beta=beta, bias=bias)
    return [x, statistic, statistic, x]


def add_layer_norm(
    x1: Array, x2: Array, gamma: Array, beta: Array, bias: Array | None, *, epsilon: float
) -> tuple[Array, ...]:
    """LayerNormV3 of `x1 + x2 + bias` over as many trailing axes as `gamma` has, and that sum."""
    x = x1 + x2 if bias is None else x1 + x2 + bias
    y, mean, variance = standardise(x, range(x.ndim - gamma.ndim, x.ndim), epsilon)
    return y * gamma + beta, mean, inverse_deviation(variance, epsilon), x


for _type, (_result, _sum) in {"AddLayerNorm": ("y", "x"), "InplaceAddLayerNorm": ("x1", "x2")}.items():
    reg_op(
        _type,
        *float_inputs("x1", "x2", "gamma", "beta"),
        OptionalInput("bias", TensorType.FLOAT),
        *float_outputs(_result, "mean", "rstd", _sum),
        Attr("epsilon", float, 1e-5),
        Attr("additional_output", bool, False, inert=True),  # without it a chip need not write the sum
        infer=_add_layer_norm,
        kind="normalisation",
        switched_off=unless(**{_sum: "additional_output"}),
    )(add_layer_norm)


def _deep_norm(x: Spec, gx: Spec, beta: Spec, gamma: Spec) -> list[Spec]:
    infer.same_shape(x=x.shape, gx=gx.shape)
    y, mean, rstd, _ = _add_layer_norm(x, gx, gamma, beta)
    return [mean, rstd, y]


@reg_op(
    "DeepNorm",
    *float_inputs("x", "gx", "beta", "gamma"),
    *float_outputs("mean", "rstd", "y"),
    Attr("alpha", float, 0.3),
    Attr("epsilon", float, 1e-6),
    infer=_deep_norm,
    same_type=("x", "gx"),
    kind="normalisation",
)
def deep_norm(x: Array, gx: Array, beta: Array, gamma: Array, *, alpha: float, epsilon: float) -> Triple:
    """LayerNormV3 of `alpha * x + gx` over as many trailing axes as `gamma` has."""
    y, mean, rstd, _ = add_layer_norm(alpha * x, gx, gamma, beta, None, epsilon=epsilon)
    return mean, rstd, y


@reg_op(
    "MVNV2",
    *float_inputs("x"),
    *float_outputs("y"),
    Attr("eps", float, 1e-9),
    Attr("axes", list[int], [0, 2, 3]),
    infer=infer.like(),
    kind="normalisation",
)
def mvn_v2(x: Array, *, eps: float, axes: list[int], site: Site) -> Array:
    """`(x - mean) / (deviation + eps)` over `axes`."""
    over = chosen_axes(site.input("x"), axes)
    centred = x - mean_over(x.astype(np.float64), over)  # in which no square overflows
    return centred / (np.sqrt(mean_over(centred * centred, over)) + eps)


def lp_norm_update(x: Array, *, p: float, epsilon: float, site: Site) -> Array:
    """The p-th root of a sum of powers, and at least `epsilon`. For p = 0 and ±inf, no root is taken."""
    if own_type(site, "x") is DataType.DT_FLOAT16 and epsilon:
        epsilon = max(epsilon, 1e-7)  # which float16 does not round to 0
    is_infinite = abs(p) >= np.iinfo(np.int32).max  # as an integer attribute spells it
    return np.maximum(
        widened(x) if p in (0, 1) or is_infinite else np.maximum(widened(x), 0) ** (1 / p), epsilon
    )


for _type, _order in {"LpNormUpdate": Attr("p", int, 2), "LpNormUpdateV2": Attr("p", float, 2.0)}.items():
    reg_op(
        _type,
        non_negative_input("x"),
        *float_outputs("y"),
        _order,
        Attr("epsilon", float, 1e-12),
        infer=infer.like(),
        widen=False,
        kind="elementwise",
    )(lp_norm_update)
