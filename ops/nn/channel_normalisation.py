"""Normalisation with parameters for each channel: over a batch, an instance or a group of channels."""

import math

import numpy as np

from ge.error import GeError
from ge.graph import DataType
from ge.graph.dtypes import Array
from ge.graph.shape import UNKNOWN_DIM, fits
from ge.registry import Attr, OptionalInput, Site, Spec, TensorType, holds, reg_op

from .._shared.windows import axis_letters
from .activation import swish
from .normalisation import (
    Triple,
    float_inputs,
    float_outputs,
    inverse_deviation,
    non_negative_input,
    standardise,
    statistic_over,
)


def image(site: Site) -> Spec:
    """The input `x` or, where there is none, the gradient that has its shape."""
    return site.input("x" if "x" in site.operator.input_index else "grads")


def channel_axis(site: Site) -> int:
    """The channels of x come second or last, as its format says or, if that is ND, as the node does."""
    x = image(site)
    if x.rank < 2:
        raise GeError(f"x is {x}, but must have a batch and channels")
    letters = axis_letters(x) or _stated_format(site, x.rank)
    if letters == "ND" or letters.startswith("NC"):
        return 1
    if letters not in ("NHWC", "NDHWC"):
        raise GeError(f"the format is {letters!r:.20}, but must be NCHW, NHWC, NCDHW, NDHWC or ND")
    return x.rank - 1


def _stated_format(site: Site, rank: int) -> str:
    match site.node.type:
        case "BatchNorm" | "BatchNormGrad":
            return site.attrs["data_format"]
        case "InstanceNorm" if "data_format" in site.node.attrs or rank == len("NDHWC"):
            return site.attrs["data_format"]
        case "InstanceNormGrad":
            return "NDHWC"
    return "ND"


def other_axes(site: Site) -> tuple[int, ...]:
    """All the axes of x but that of its channels. The first is the batch."""
    return tuple(axis for axis in range(image(site).rank) if axis != channel_axis(site))


def channel_count(site: Site, *parameters: str) -> int:
    """The number of channels, for each of which the parameters must hold one value."""
    x = image(site)
    channels = x.dims[channel_axis(site)] if x.has_rank else UNKNOWN_DIM
    for name in parameters:
        if site.input(name) is not None and not fits((site.input(name).size,), (channels,)):
            raise GeError(
                f"{name} is {site.input(name)}, but x has {channels} channels on axis {channel_axis(site)}"
            )
    return channels


def per_channel(site: Site, *parameters: Array) -> list[Array]:
    """Parameters with one value for each channel, shaped to broadcast with x."""
    trailing = [1] * (image(site).rank - 1 - channel_axis(site))
    return [each.reshape(each.size, *trailing) for each in parameters]


def unbiased(variance: Array, count: int) -> Array:
    return variance * (count / (count - 1) if count > 1 else 0)


def _bn_infer(x: Spec, *, site: Site) -> Spec:
    channel_count(site, "scale", "offset", "mean", "variance")
    return x.like()


@reg_op(
    "BNInfer",
    *float_inputs("x", "scale", "offset", "mean"),
    non_negative_input("variance"),
    *float_outputs("y"),
    Attr("epsilon", float),
    infer=_bn_infer,
    kind="per_channel",
)
def bn_infer(
    x: Array, scale: Array, offset: Array, mean: Array, variance: Array, *, epsilon: float, site: Site
) -> Array:
    """`(x - mean) / sqrt(variance + epsilon) * scale + offset`, with one of each for each channel."""
    scale, offset, mean, variance = per_channel(site, scale, offset, mean, variance)
    return (x - mean) * (scale * inverse_deviation(variance, epsilon)) + offset


def _batch_norm(x: Spec, scale: Spec, *, is_training: bool, site: Site) -> list[Spec]:
    # TensorFlow feeds empty running statistics where it has none.
    running = [
        name
        for name in ("mean", "variance")
        if site.input(name) and (site.input(name).size or not is_training)
    ]
    if len(running) < 2 and not is_training:
        raise GeError("is_training is false, so inputs 'mean' and 'variance' must be connected")
    statistic = Spec(scale.dtype, (channel_count(site, "scale", "offset", *running),))
    return [x.like(), *[statistic] * 4, Spec(scale.dtype, (1,))]


@reg_op(
    "BatchNorm",
    *float_inputs("x", "scale", "offset"),
    OptionalInput("mean", TensorType.FLOAT),
    OptionalInput("variance", TensorType.FLOAT, holds.NON_NEGATIVE),
    *float_outputs(
        "y", "batch_mean", "batch_variance", "reserve_space_1", "reserve_space_2", "reserve_space_3"
    ),
    Attr("epsilon", float, 1e-4),
    Attr("data_format", str, "NHWC"),
    Attr("is_training", bool, True),
    Attr("exponential_avg_factor", float, 1.0),
    infer=_batch_norm,
    kind="per_channel",
)
def batch_norm(
    x: Array,
    scale: Array,
    offset: Array,
    mean: Array | None,
    variance: Array | None,
    *,
    epsilon: float,
    is_training: bool,
    exponential_avg_factor: float,
    site: Site,
    **layout: object,
) -> tuple[Array, ...]:
    """BNInfer or, in training, the same with the batch's own statistics.

    Training moves the running mean and the running unbiased variance towards the batch's by
    `exponential_avg_factor`, and reserves the batch's mean and 1 / sqrt(variance + epsilon).
    """
    unused = np.zeros(1, x.dtype)
    if not is_training:
        assert mean is not None
        assert variance is not None
        y = bn_infer(x, scale, offset, mean, variance, epsilon=epsilon, site=site)
        return y, mean.ravel(), variance.ravel(), mean.ravel(), variance.ravel(), unused
    others = other_axes(site)
    y, own_mean, own_variance = standardise(x, others, epsilon)
    count = math.prod(x.shape[each] for each in others)
    scale, offset = per_channel(site, scale, offset)
    return (
        y * scale + offset,
        moved(mean, 0, own_mean.ravel(), exponential_avg_factor),
        moved(variance, 1, unbiased(own_variance.ravel(), count), exponential_avg_factor),
        own_mean.ravel(),
        inverse_deviation(own_variance.ravel(), epsilon),
        unused,
    )


def moved(running: Array | None, start: float, latest: Array, factor: float) -> Array:
    if factor == 1:
        return latest
    return (1 - factor) * (
        running.ravel() if running is not None and running.size else start
    ) + factor * latest


def _batch_norm_v3(
    x: Spec, weight: Spec, bias: Spec, mean: Spec, variance: Spec, *, site: Site
) -> list[Spec]:
    saved = Spec(DataType.DT_FLOAT, (channel_count(site, "weight", "bias", "running_mean", "running_var"),))
    return [x.like(), mean.like(), variance.like(), saved, saved]


@reg_op(
    "BatchNormV3",
    *float_inputs("x", "weight", "bias", "running_mean"),
    non_negative_input("running_var"),
    *float_outputs("y", "running_mean", "running_var", "save_mean", "save_rstd"),
    Attr("epsilon", float, 1e-5),
    Attr("momentum", float, 0.1),
    Attr("is_training", bool, True),
    infer=_batch_norm_v3,
    kind="per_channel",
)
def batch_norm_v3(
    x: Array,
    weight: Array,
    bias: Array,
    running_mean: Array,
    running_var: Array,
    *,
    epsilon: float,
    momentum: float,
    is_training: bool,
    site: Site,
) -> tuple[Array, ...]:
    """BatchNorm that moves the running statistics in place, by `momentum`. Out of training it saves zeros.

    `save_rstd` is 1 / sqrt(variance + epsilon), as on Ascend 950. Atlas A2 and A3 put the variance there.
    """
    y, mean, variance, *saved, _ = batch_norm(
        x,
        weight,
        bias,
        running_mean,
        running_var,
        epsilon=epsilon,
        is_training=is_training,
        exponential_avg_factor=momentum,
        site=site,
    )
    if not is_training:
        saved = [np.zeros_like(each) for each in saved]
    return y, mean.reshape(running_mean.shape), variance.reshape(running_var.shape), *saved


def _instance_norm(x: Spec, gamma: Spec, *, site: Site) -> list[Spec]:
    channel_count(site, "gamma", "beta")
    if not x.has_rank:
        return [x.like(), Spec(gamma.dtype), Spec(gamma.dtype)]
    return [x.like(), *[statistic_over(x, gamma.dtype, other_axes(site)[1:])] * 2]


@reg_op(
    "InstanceNorm",
    *float_inputs("x", "gamma", "beta"),
    *float_outputs("y", "mean", "variance"),
    Attr("data_format", str, "NDHWC"),
    Attr("epsilon", float, 1e-6),
    infer=_instance_norm,
    kind="normalisation",
)
def instance_norm(
    x: Array, gamma: Array, beta: Array, *, data_format: str, epsilon: float, site: Site
) -> Triple:
    """Standardise each channel of each image, then scale by `gamma` and add `beta`."""
    y, mean, variance = standardise(x, other_axes(site)[1:], epsilon)
    gamma, beta = per_channel(site, gamma, beta)
    return y * gamma + beta, mean, variance


def group_statistic(site: Site, dtype: DataType, *parameters: str) -> Spec:
    """One value for each group of each image."""
    x, num_groups, channels = site.input("x"), site.attrs["num_groups"], channel_count(site, *parameters)
    if num_groups < 1 or (channels != UNKNOWN_DIM and channels % num_groups):
        raise GeError(f"num_groups is {num_groups}, but must divide the {channels} channels of x")
    return Spec(dtype, (x.dims[0] if x.has_rank else UNKNOWN_DIM, num_groups))


def grouped(x: Array, site: Site) -> Array:
    """An array of the shape of x as [batch, groups, cells in a group]."""
    groups = site.attrs["num_groups"]
    return np.moveaxis(x, channel_axis(site), 1).reshape(len(x), groups, math.prod(x.shape[1:]) // groups)


def ungrouped(groups: Array, site: Site) -> Array:
    """Undo `grouped`."""
    axis, dims = channel_axis(site), list(site.input("x").dims)
    dims.insert(1, dims.pop(axis))
    return np.moveaxis(groups.reshape(dims), 1, axis)


def _group_norm(x: Spec, *, site: Site) -> list[Spec]:
    return [x.like(), *[group_statistic(site, x.dtype, "gamma", "beta")] * 2]


def group_norm(x: Array, gamma: Array, beta: Array, *, num_groups: int, eps: float, site: Site) -> Triple:
    """Standardise each group of channels of each image, then scale and shift each channel."""
    y, mean, variance = standardise(grouped(x, site), [2], eps)
    gamma, beta = per_channel(site, gamma, beta)
    return ungrouped(y, site) * gamma + beta, mean[..., 0], variance[..., 0]


def group_norm_v2(x: Array, gamma: Array, beta: Array, *, num_groups: int, eps: float, site: Site) -> Triple:
    """GroupNorm, giving 1 / sqrt(variance + eps) in place of the variance."""
    y, mean, variance = group_norm(x, gamma, beta, num_groups=num_groups, eps=eps, site=site)
    return y, mean, inverse_deviation(variance, eps)


for _type, _spread, _format, _eps, _kernel in (
    ("GroupNorm", "variance", "NCHW", 1e-4, group_norm),
    ("GroupNormV2", "rstd", "NHWC", 1e-5, group_norm_v2),
):
    reg_op(
        _type,
        *float_inputs("x", "gamma", "beta"),
        *float_outputs("y", "mean", _spread),
        Attr("num_groups", int),
        Attr("data_format", str, _format, inert=True),  # reserved: torchair writes NHWC beside NCHW tensors
        Attr("eps", float, _eps),
        Attr("is_training", bool, True, inert=True),
        infer=_group_norm,
        kind="normalisation",
    )(_kernel)


def _group_norm_silu(x: Spec, gamma: Spec | None, beta: Spec | None, *, site: Site) -> list[Spec]:
    return [x.like(), *[group_statistic(site, (gamma or beta or x).dtype, "gamma", "beta")] * 2]


@reg_op(
    "GroupNormSilu",
    *float_inputs("x"),
    OptionalInput("gamma", TensorType.FLOAT),
    OptionalInput("beta", TensorType.FLOAT),
    *float_outputs("y", "mean", "rstd"),
    Attr("num_groups", int),
    Attr("eps", float, 1e-5),
    Attr("activate_silu", bool, True),
    infer=_group_norm_silu,
    kind="normalisation",
)
def group_norm_silu(
    x: Array,
    gamma: Array | None,
    beta: Array | None,
    *,
    num_groups: int,
    eps: float,
    activate_silu: bool,
    site: Site,
) -> Triple:
    """GroupNormV2 and then, with `activate_silu`, y * sigmoid(y)."""
    gamma = np.ones(1, x.dtype) if gamma is None else gamma
    beta = np.zeros(1, x.dtype) if beta is None else beta
    y, mean, rstd = group_norm_v2(x, gamma, beta, num_groups=num_groups, eps=eps, site=site)
    return swish(y, scale=1) if activate_silu else y, mean, rstd
