"""Normalisation over trailing axes, and the statistics that every normalisation takes."""

import math
from collections.abc import Iterable
from typing import TypeAlias

import numpy as np

from ge.error import GeError
from ge.graph import DataType, dtypes
from ge.graph.dtypes import Array
from ge.graph.shape import UNKNOWN_DIM, broadcasts_to, fits
from ge.registry import Attr, Input, OptionalInput, Output, Spec, TensorType, holds, infer, reg_op

Triple: TypeAlias = tuple[Array, Array, Array]


def float_inputs(*names: str) -> list[Input]:
    return [Input(name, TensorType.FLOAT) for name in names]


def float_outputs(*names: str) -> list[Output]:
    return [Output(name, TensorType.FLOAT) for name in names]


def _mean(x: Array, axes: Iterable[int]) -> Array:
    """Summed in float64, since numpy adds one by one along any axis but the last."""
    over = tuple(axes)
    total = x.sum(over, np.float64, keepdims=True)
    return (total / math.prod(x.shape[axis] for axis in over)).astype(x.dtype)


def inverse_deviation(variance: Array, epsilon: float) -> Array:
    return 1 / np.sqrt(variance + epsilon)


def standardise(x: Array, axes: Iterable[int], epsilon: float) -> Triple:
    """`x` with mean 0 and variance 1 over `axes`, and the mean and the biased variance that it had."""
    over = tuple(axes)
    mean = _mean(x, over)
    centred = x - mean
    variance = _mean(centred * centred, over)
    return centred * inverse_deviation(variance, epsilon), mean, variance


def statistic_over(x: Spec, dtype: DataType, axes: Iterable[int]) -> Spec:
    over = set(axes)
    return Spec(dtype, tuple(1 if axis in over else dim for axis, dim in enumerate(x.shape)))


def _check_trailing(x: Spec, **parameters: Spec | None) -> None:
    for name, parameter in parameters.items():
        if parameter is not None and parameter.has_rank and not broadcasts_to(parameter.dims, x.dims):
            raise GeError(f"{name} is {parameter}, which does not fit the last dims of x, {x}")


def _layer_norm(
    x: Spec, gamma: Spec, beta: Spec, *, begin_norm_axis: int, begin_params_axis: int
) -> list[Spec]:
    if not x.has_rank:
        return [x.like(), Spec(gamma.dtype), Spec(gamma.dtype)]
    infer.axis(begin_params_axis, x.rank, "begin_params_axis")
    _check_trailing(x, gamma=gamma, beta=beta)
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


def _trailing_statistic(x: Spec, count: int, name: str) -> Spec:
    """A statistic over the last `count` axes, in float32 or wider."""
    dtype = dtypes.widened(x.dtype)
    if not x.has_rank or count == UNKNOWN_DIM:
        return Spec(dtype, (UNKNOWN_DIM,) * x.rank) if x.has_rank else Spec(dtype)
    if count > x.rank:
        raise GeError(f"{name} covers {count} dims, but x is {x}")
    return statistic_over(x, dtype, range(x.rank - count, x.rank))


def _layer_norm_v4(x: Spec, normalized_shape: Spec, gamma: Spec | None, beta: Spec | None) -> list[Spec]:
    if x.has_rank:
        _check_trailing(x, gamma=gamma, beta=beta)
    return [x.like(), *[_trailing_statistic(x, normalized_shape.size, "normalized_shape")] * 2]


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
    rstd = _trailing_statistic(x, gamma.rank if gamma.has_rank else UNKNOWN_DIM, "gamma")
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
    rstd = inverse_deviation(_mean(x * x, range(x.ndim - gamma.ndim, x.ndim)), epsilon)
    return x * rstd * gamma, rstd


def _add_rms_norm(x1: Spec, x2: Spec, gamma: Spec) -> list[Spec]:
    x = x1.like(shape=infer.same_shape(x1=x1.shape, x2=x2.shape))
    return [*_rms_norm(x, gamma), x]


@reg_op(
    "AddRmsNorm",
    *float_inputs("x1", "x2", "gamma"),
    *float_outputs("y", "rstd", "x"),
    Attr("epsilon", float, 1e-6),
    infer=_add_rms_norm,
    same_type=("x1", "x2"),
    kind="normalisation",
)
def add_rms_norm(x1: Array, x2: Array, gamma: Array, *, epsilon: float) -> Triple:
    """RmsNorm of `x1 + x2`, and that sum."""
    x = x1 + x2
    return *rms_norm(x, gamma, epsilon=epsilon), x
