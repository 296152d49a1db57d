"""The gradients of batch, instance and group normalisation, whole or in stages."""

import math

import numpy as np

from ge.error import GeError
from ge.graph import dtypes
from ge.graph.dtypes import Array
from ge.graph.shape import broadcasts_to, fits
from ge.registry import Attr, OptionalInput, Output, Site, Spec, TensorType, holds, infer, reg_op
from ge.registry.traits import masked, unless

from .._shared.summation import total
from .channel_normalisation import channel_count, group_statistic, grouped, other_axes, per_channel, ungrouped
from .normalisation import Pair, Triple, float_inputs, float_outputs, inverse_deviation, non_negative_input
from .normalisation_gradients import like_x, standardise_grad, summed_like
from .staged_normalisation import check_instance_statistics, per_instance

FAMILY = "channel normalisation"

_EPSILON = Attr("epsilon", float, 1e-4)
_INSTANCE_EPSILON = 1e-6  # fixed in GE's kernels


def _affine_grad(dy: Array, y: Array, site: Site) -> Pair:
    """The gradients for the scale and the offset of each channel, given the standardised `y`."""
    return total(dy * y, other_axes(site)).ravel(), total(dy, other_axes(site)).ravel()


def _batch_grad(
    dy: Array, x: Array, scale: Array, mean: Array, rstd: Array, is_training: bool, site: Site
) -> Triple:
    """Out of training the statistics are constants."""
    scale, mean, rstd = per_channel(site, scale, mean, rstd)
    y = (x - mean) * rstd
    dx = standardise_grad(dy, y, rstd, other_axes(site)) if is_training else dy * rstd
    return dx * scale, *_affine_grad(dy, y, site)


def _batch_norm_grad(y_backprop: Spec, x: Spec, scale: Spec, *, site: Site) -> list[Spec]:
    channels = channel_count(site, "scale", "reserve_space_1", "reserve_space_2")
    return [like_x(site, "y_backprop"), *[Spec(scale.dtype, (channels,))] * 2, *[Spec(scale.dtype, (1,))] * 2]


def _masked_in_inference(site: Site) -> list[str]:
    """The mask applies only out of training. A node without it is for a chip that writes every output."""
    return masked(site) if "output_mask" in site.node.attrs and not site.attrs["is_training"] else []


@reg_op(
    "BatchNormGrad",
    *float_inputs("y_backprop", "x", "scale", "reserve_space_1"),
    non_negative_input("reserve_space_2"),
    OptionalInput("reserve_space_3", TensorType.FLOAT),
    *float_outputs("x_backprop", "scale_backprop", "offset_backprop"),
    Output("reserve_space_4", TensorType.FLOAT, holds.UNDEFINED),
    Output("reserve_space_5", TensorType.FLOAT, holds.UNDEFINED),
    _EPSILON,
    Attr("data_format", str, "NHWC"),
    Attr("is_training", bool, True),
    Attr("output_mask", list[bool], [True, False, False], inert=True),  # the outputs that a chip must write
    infer=_batch_norm_grad,
    kind="per_channel",
    switched_off=_masked_in_inference,
)
def batch_norm_grad(
    dy: Array,
    x: Array,
    scale: Array,
    mean: Array,
    spread: Array,
    unused: Array | None,
    *,
    epsilon: float,
    is_training: bool,
    site: Site,
    **layout: object,
) -> tuple[Array, ...]:
    """The gradients of BatchNorm for x, scale and offset.

    The reserved inputs are BatchNorm's: the mean, and 1 / sqrt(variance + epsilon) or, out of training, the
    variance.
    """
    rstd = spread if is_training else inverse_deviation(spread, epsilon)
    return *_batch_grad(dy, x, scale, mean, rstd, is_training, site), *np.zeros((2, 1))


def _batch_norm_grad_v3(dy: Spec, x: Spec, weight: Spec, *, is_training: bool, site: Site) -> list[Spec]:
    statistics = ("save_mean", "save_rstd") if is_training else ("running_mean", "running_var")
    return [like_x(site, "dy"), *[Spec(weight.dtype, (channel_count(site, "weight", *statistics),))] * 2]


@reg_op(
    "BatchNormGradV3",
    *float_inputs("dy", "x", "weight", "running_mean"),
    non_negative_input("running_var"),
    *float_inputs("save_mean"),
    non_negative_input("save_rstd"),
    *float_outputs("dx", "dweight", "dbias"),
    Attr("is_training", bool, True),
    Attr("epsilon", float, 1e-5),
    infer=_batch_norm_grad_v3,
    kind="per_channel",
)
def batch_norm_grad_v3(
    dy: Array,
    x: Array,
    weight: Array,
    running_mean: Array,
    running_var: Array,
    save_mean: Array,
    save_rstd: Array,
    *,
    is_training: bool,
    epsilon: float,
    site: Site,
) -> Triple:
    """The gradients of BatchNormV3 for x, weight and bias, by the saved or else the running statistics."""
    if is_training:
        return _batch_grad(dy, x, weight, save_mean, save_rstd, True, site)
    return _batch_grad(dy, x, weight, running_mean, inverse_deviation(running_var, epsilon), False, site)


def _bn_infer_grad(grads: Spec, *, site: Site) -> Spec:
    channel_count(site, "scale", "batch_variance")
    return grads.like()


@reg_op(
    "BNInferGrad",
    *float_inputs("grads", "scale"),
    non_negative_input("batch_variance"),
    *float_outputs("x_backprop"),
    _EPSILON,
    infer=_bn_infer_grad,
    kind="per_channel",
)
def bn_infer_grad(grads: Array, scale: Array, variance: Array, *, epsilon: float, site: Site) -> Array:
    """The gradient of BNInfer for x: `grads * scale / sqrt(variance + epsilon)`."""
    scale, variance = per_channel(site, scale, variance)
    return grads * (scale * inverse_deviation(variance, epsilon))


def _update_grad(*, site: Site) -> list[Spec]:
    channels = channel_count(site, "batch_mean", "batch_variance")
    return [Spec(dtypes.widened(like_x(site, "grads").dtype), (channels,))] * 2


def bn_training_update_grad(
    grads: Array, x: Array, mean: Array, variance: Array, *, epsilon: float, site: Site
) -> Pair:
    """The first stage of a batch norm's gradient: those for its scale and its offset."""
    mean, variance = per_channel(site, mean, variance)
    return _affine_grad(grads, (x - mean) * inverse_deviation(variance, epsilon), site)


def _reduce_grad(*, site: Site) -> Spec:
    channel_count(site, "diff_scale", "diff_offset", "scale", "batch_mean", "batch_variance")
    return like_x(site, "grads")


def bn_training_reduce_grad(
    grads: Array,
    x: Array,
    diff_scale: Array,
    diff_offset: Array,
    scale: Array,
    mean: Array,
    variance: Array,
    *,
    epsilon: float,
    site: Site,
) -> Array:
    """The second stage of a batch norm's gradient: that for x, from those for the scale and the offset."""
    diff_scale, diff_offset, scale, mean, variance = per_channel(
        site, diff_scale, diff_offset, scale, mean, variance
    )
    rstd, count = inverse_deviation(variance, epsilon), math.prod(x.shape[axis] for axis in other_axes(site))
    return (grads - (diff_offset + (x - mean) * rstd * diff_scale) / count) * (scale * rstd)


_STATISTICS = (*float_inputs("batch_mean"), non_negative_input("batch_variance"))

for _family in ("BN", "BN3D"):
    reg_op(
        f"{_family}TrainingUpdateGrad",
        *float_inputs("grads", "x"),
        *_STATISTICS,
        *float_outputs("diff_scale", "diff_offset"),
        _EPSILON,
        infer=_update_grad,
        kind="normalisation",
    )(bn_training_update_grad)
    reg_op(
        f"{_family}TrainingReduceGrad",
        *float_inputs("grads", "x", "diff_scale", "diff_offset", "scale"),
        *_STATISTICS,
        *float_outputs("y"),
        _EPSILON,
        infer=_reduce_grad,
        kind="per_channel",
    )(bn_training_reduce_grad)


@reg_op(
    "SyncBatchNormBackwardReduce",
    *float_inputs("sum_dy", "sum_dy_dx_pad", "mean", "invert_std"),
    *float_outputs("sum_dy_xmu", "y"),
    infer=infer.broadcast(),
    kind="elementwise",
)
def sync_batch_norm_backward_reduce(sum_dy: Array, sum_dy_x: Array, mean: Array, rstd: Array) -> Pair:
    """The sum of `dy * (x - mean)`, from those of `dy` and `dy * x`, and the gradient for the weight."""
    centred = sum_dy_x - sum_dy * mean
    return np.broadcast_to(centred, np.broadcast(centred, rstd).shape), centred * rstd


@reg_op(
    "SyncBatchNormBackwardElemt",
    *float_inputs("grad_output", "save_input", "mean", "invstd", "weight", "mean_dy", "mean_dy_xmu"),
    *float_outputs("grad_input"),
    infer=infer.broadcast(dtype="grad_output"),
    kind="elementwise",
)
def sync_batch_norm_backward_elemt(
    dy: Array, x: Array, mean: Array, rstd: Array, weight: Array, mean_dy: Array, mean_dy_xmu: Array
) -> Array:
    """A batch norm's gradient for x, given the means of `dy` and of `dy * (x - mean)` over all devices."""
    return (dy - mean_dy - (x - mean) * (rstd * rstd * mean_dy_xmu)) * rstd * weight


def _instance_norm_grad(
    dy: Spec, x: Spec, variance: Spec, mean: Spec, gamma: Spec, *, site: Site
) -> list[Spec]:
    check_instance_statistics(site, "variance", "mean")
    return [like_x(site, "dy"), *[Spec(gamma.dtype, (channel_count(site, "gamma"),))] * 2]


_INSTANCE_INPUTS = (*float_inputs("dy", "x"), non_negative_input("variance"), *float_inputs("mean"))


@reg_op(
    "InstanceNormGrad",
    *_INSTANCE_INPUTS,
    *float_inputs("gamma"),
    *float_outputs("pd_x", "pd_gamma", "pd_beta"),
    infer=_instance_norm_grad,
    kind="normalisation",
)
def instance_norm_grad(
    dy: Array, x: Array, variance: Array, mean: Array, gamma: Array, *, site: Site
) -> Triple:
    """The gradients of InstanceNorm for x, gamma and beta, with epsilon 1e-6. ND is channels last."""
    rstd = inverse_deviation(per_instance(variance, site), _INSTANCE_EPSILON)
    y, (gamma,) = (x - per_instance(mean, site)) * rstd, per_channel(site, gamma)
    return standardise_grad(dy, y, rstd, other_axes(site)[1:]) * gamma, *_affine_grad(dy, y, site)


def _in_training_update_grad(dy: Spec, x: Spec, variance: Spec, mean: Spec, *, site: Site) -> list[Spec]:
    x, mean = like_x(site, "dy"), mean.like(shape=infer.same_shape(variance=variance.shape, mean=mean.shape))
    if x.has_rank and mean.has_rank and (mean.rank != x.rank or not broadcasts_to(mean.dims, x.dims)):
        raise GeError(f"mean is {mean}, but must be x, {x}, with its spatial dims as 1")
    return [mean.like(dtype=dtypes.widened(x.dtype))] * 2


@reg_op(
    "INTrainingUpdateGrad",
    *_INSTANCE_INPUTS,
    *float_outputs("res_gamma", "res_beta"),
    infer=_in_training_update_grad,
    kind="normalisation",
)
def in_training_update_grad(dy: Array, x: Array, variance: Array, mean: Array) -> Pair:
    """Each image's part of an instance norm's gradients for gamma and beta, with an epsilon of 1e-6."""
    y = (x - mean) * inverse_deviation(variance, _INSTANCE_EPSILON)
    return summed_like(mean, dy * y), summed_like(mean, dy)


def _group_norm_grad(dy: Spec, mean: Spec, rstd: Spec, x: Spec, gamma: Spec, *, site: Site) -> list[Spec]:
    wanted = group_statistic(site, x.dtype, "gamma")
    for name, given in {"mean": mean, "rstd": rstd}.items():
        if not fits((given.size,), (wanted.size,)):
            raise GeError(f"{name} is {given}, but must be {list(wanted.shape)}: the images, then the groups")
    return [like_x(site, "dy"), *[Spec(gamma.dtype, gamma.shape)] * 2]


@reg_op(
    "GroupNormGrad",
    *float_inputs("dy", "mean"),
    non_negative_input("rstd"),
    *float_inputs("x", "gamma"),
    *float_outputs("dx", "dgamma", "dbeta"),
    Attr("num_groups", int),
    Attr("data_format", str, "NCHW", choices=("NCHW", "NCDHW", "ND"), inert=True),
    # The outputs that a chip must write.
    *(Attr(f"{name}_is_require", bool, True, inert=True) for name in ("dx", "dgamma", "dbeta")),
    infer=_group_norm_grad,
    kind="normalisation",
    switched_off=unless(dx="dx_is_require", dgamma="dgamma_is_require", dbeta="dbeta_is_require"),
)
def group_norm_grad(
    dy: Array, mean: Array, rstd: Array, x: Array, gamma: Array, *, num_groups: int, site: Site
) -> Triple:
    """The gradients of GroupNormV2 for x, gamma and beta."""
    mean, rstd = (each.reshape(len(x), num_groups, 1) for each in (mean, rstd))
    y, scaled = (grouped(x, site) - mean) * rstd, grouped(dy * per_channel(site, gamma)[0], site)
    dgamma, dbeta = (each.reshape(gamma.shape) for each in _affine_grad(dy, ungrouped(y, site), site))
    return ungrouped(standardise_grad(scaled, y, rstd, [2]), site), dgamma, dbeta
