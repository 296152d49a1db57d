"""The gradients of normalisation over trailing axes, and the formulas that all such gradients share."""

from collections.abc import Iterable

import numpy as np

from ge.error import GeError
from ge.graph import DataType, dtypes
from ge.graph.dtypes import Array
from ge.graph.shape import broadcasts_to, fits
from ge.registry import Attr, Site, Spec, infer, reg_op
from ge.registry.traits import masked

from .._shared.axes import chosen_axes
from .._shared.summation import total
from .normalisation import (
    Pair,
    Triple,
    check_trailing,
    float_inputs,
    float_outputs,
    inverse_deviation,
    mean_over,
    non_negative_input,
    own_type,
    trailing_statistic,
    widened,
)

FAMILY = "normalisation"


def standardise_grad(dy: Array, y: Array, rstd: Array, axes: Iterable[int]) -> Array:
    """The gradient for x of `y = (x - mean) * rstd`, where both statistics are those of x over `axes`."""
    over = tuple(axes)
    return (dy - mean_over(dy, over) - y * mean_over(dy * y, over)) * rstd


def broadcast_axes(parameter: Array, x: Array) -> tuple[int, ...]:
    """The axes of `x` along which `parameter` is the same."""
    return tuple(
        axis for axis, dim in enumerate((1,) * (x.ndim - parameter.ndim) + parameter.shape) if dim == 1
    )


def summed_like(parameter: Array, terms: Array) -> Array:
    """The gradient of a `parameter` that was broadcast, from its `terms` at each element."""
    return total(terms, broadcast_axes(parameter, terms)).reshape(parameter.shape)


def like_x(site: Site, *others: str) -> Spec:
    """The input x, which these other inputs must have the shape of."""
    return site.input("x").like(
        shape=infer.same_shape(**{name: site.input(name).shape for name in (*others, "x")})
    )


def _check_statistics(site: Site, *names: str) -> None:
    """Each keeps the normalised axes as dims of 1 or, where those are the axes of gamma, may drop them."""
    x, gamma = site.input("x"), site.input("gamma")
    if not (x.has_rank and gamma.has_rank):
        return
    check_trailing(x, gamma=gamma)
    usual = trailing_statistic(x, gamma.rank, "gamma")
    infer.same_shape(**{name: site.input(name).shape for name in names})
    if (given := site.input(names[0])).has_rank and not (
        broadcasts_to(given.dims, x.dims) if given.rank == x.rank else fits((given.size,), (usual.size,))
    ):
        raise GeError(f"{names[0]} is {given}, but x and gamma give it the shape {list(usual.shape)}")


def _aligned(statistic: Array, x: Array, gamma: Array) -> Array:
    if statistic.ndim == x.ndim:
        return statistic
    return statistic.reshape(x.shape[: x.ndim - gamma.ndim] + (1,) * gamma.ndim)


def _layer_norm_grad(dy: Spec, x: Spec, spread: Spec, mean: Spec, gamma: Spec, *, site: Site) -> list[Spec]:
    _check_statistics(site, "mean", site.operator.inputs[2].name)
    types = (site.declared_type([dtypes.widened(gamma.dtype)], gamma.dtype, slot) for slot in (1, 2))
    return [like_x(site, "dy"), *(gamma.like(dtype=dtype) for dtype in types)]


_LAYER_GRADIENTS = float_outputs("pd_x", "pd_gamma", "pd_beta")


@reg_op(
    "LayerNormGradV3",
    *float_inputs("dy", "x"),
    non_negative_input("rstd"),
    *float_inputs("mean", "gamma"),
    *_LAYER_GRADIENTS,
    Attr("output_mask", list[bool], [True] * 3, inert=True),  # the outputs that a chip need not write
    infer=_layer_norm_grad,
    kind="normalisation",
    switched_off=masked,
)
def layer_norm_grad_v3(dy: Array, x: Array, rstd: Array, mean: Array, gamma: Array) -> Triple:
    """The gradients of LayerNormV3 for x, gamma and beta."""
    mean, rstd = _aligned(mean, x, gamma), _aligned(rstd, x, gamma)
    y = (x - mean) * rstd
    dx = standardise_grad(dy * gamma, y, rstd, broadcast_axes(mean, x))
    return dx, summed_like(gamma, dy * y), summed_like(gamma, dy)


@reg_op(
    "LayerNormGrad",
    *float_inputs("dy", "x"),
    non_negative_input("variance"),
    *float_inputs("mean", "gamma"),
    *_LAYER_GRADIENTS,
    infer=_layer_norm_grad,
    widen=False,
    kind="normalisation",
)
def layer_norm_grad(dy: Array, x: Array, variance: Array, mean: Array, gamma: Array, *, site: Site) -> Triple:
    """The gradients of LayerNorm for x, gamma and beta, with epsilon 1e-5 for half types, else 1e-12."""
    epsilon = 1e-5 if own_type(site, "x") in (DataType.DT_FLOAT16, DataType.DT_BF16) else 1e-12
    dy, x, variance, mean, gamma = map(widened, (dy, x, variance, mean, gamma))
    return layer_norm_grad_v3(dy, x, inverse_deviation(variance, epsilon), mean, gamma)


def _deep_norm_grad(dy: Spec, x: Spec, gx: Spec, gamma: Spec, *, site: Site) -> list[Spec]:
    _check_statistics(site, "mean", "rstd")
    return [like_x(site, "dy", "gx")] * 2 + [gamma.like(dtype=dtypes.widened(gamma.dtype))] * 2


@reg_op(
    "DeepNormGrad",
    *float_inputs("dy", "x", "gx", "gamma", "mean"),
    non_negative_input("rstd"),
    *float_outputs("dx", "dgx", "dbeta", "dgamma"),
    Attr("alpha", float, 0.3),
    infer=_deep_norm_grad,
    same_type=("x", "gx"),
    kind="normalisation",
)
def deep_norm_grad(
    dy: Array, x: Array, gx: Array, gamma: Array, mean: Array, rstd: Array, *, alpha: float
) -> tuple[Array, ...]:
    """The gradients of DeepNorm for x, gx, beta and gamma."""
    dgx, dgamma, dbeta = layer_norm_grad_v3(dy, alpha * x + gx, rstd, mean, gamma)
    return alpha * dgx, dgx, dbeta, dgamma


def _rms_norm_grad(dy: Spec, x: Spec, rstd: Spec, gamma: Spec, *, site: Site) -> list[Spec]:
    _check_statistics(site, "rstd")
    return [like_x(site, "dy"), gamma.like(dtype=dtypes.widened(gamma.dtype))]


@reg_op(
    "RmsNormGrad",
    *float_inputs("dy", "x"),
    non_negative_input("rstd"),
    *float_inputs("gamma"),
    *float_outputs("dx", "dgamma"),
    infer=_rms_norm_grad,
    kind="normalisation",
)
def rms_norm_grad(dy: Array, x: Array, rstd: Array, gamma: Array) -> Pair:
    """The gradients of RmsNorm for x and gamma."""
    rstd = _aligned(rstd, x, gamma)
    y, scaled = x * rstd, dy * gamma
    return (scaled - y * mean_over(scaled * y, broadcast_axes(rstd, x))) * rstd, summed_like(gamma, dy * y)


@reg_op(
    "L2NormalizeGrad",
    *float_inputs("x", "y", "dy"),
    *float_outputs("dx"),
    Attr("dim", list[int], [1]),
    Attr("eps", float, 1e-4),
    infer=lambda *, site: like_x(site, "y", "dy"),
    same_type=("x", "y", "dy"),
    kind="normalisation",
)
def l2_normalize_grad(x: Array, y: Array, dy: Array, *, dim: list[int], eps: float, site: Site) -> Array:
    """`(dy - y * sum(y * dy)) / max(norm(x), eps)` over `dim`: the gradient of `y = x / norm(x)`."""
    axes = chosen_axes(site.input("x"), dim or [1])
    return (dy - y * total(y * dy, axes)) / np.maximum(np.sqrt(total(x * x, axes)), eps)
