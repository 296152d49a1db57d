"""Batch and instance normalisation in stages: first the sums, then the statistics and the result."""

import math

import numpy as np

from ge.error import GeError
from ge.graph import Format, dtypes
from ge.graph.dtypes import Array
from ge.graph.shape import UNKNOWN_DIM, fits
from ge.registry import Attr, Input, OptionalInput, Site, Spec, TensorType, holds, infer, reg_op

from .._shared.summation import total
from .channel_normalisation import bn_infer, channel_count, moved, other_axes, unbiased
from .normalisation import (
    Pair,
    Triple,
    float_inputs,
    float_outputs,
    inverse_deviation,
    non_negative_input,
    statistic_over,
)

FAMILY = "channel normalisation"

# For a blocked tensor that names no origin format: all but C1 and C0.
_BLOCKED_AXES = {Format.FORMAT_NC1HWC0: (0, 2, 3), Format.FORMAT_NDC1HWC0: (0, 1, 3, 4)}
_SUMS = (*float_inputs("sum"), non_negative_input("square_sum"))


def _summed_axes(site: Site) -> tuple[int, ...]:
    axes = _BLOCKED_AXES.get(site.input("x").format) or other_axes(site)
    return axes[1:] if site.node.type == "INTrainingReduceV2" else axes


def _reduce_rule(x: Spec, *, site: Site) -> list[Spec]:
    dtype = dtypes.widened(x.dtype)
    if site.node.type != "INTrainingReduceV2" and x.format not in _BLOCKED_AXES:
        return [Spec(dtype, (channel_count(site),))] * 2
    shape = statistic_over(x, dtype, _summed_axes(site)).shape if x.has_rank else x.shape
    return [x.like(dtype=dtype, shape=shape)] * 2


def training_reduce(x: Array, *, site: Site) -> Pair:
    """The sums of x and of its squares, for each channel of the batch (BN) or of each image (IN)."""
    axes, shape = _summed_axes(site), site.output.shape
    return total(x, axes).reshape(shape), total(np.square(x, dtype=np.float64), axes).reshape(shape)


for _type in ("BNTrainingReduce", "BN3DTrainingReduce", "INTrainingReduceV2"):
    reg_op(
        _type, *float_inputs("x"), *float_outputs("sum", "square_sum"), infer=_reduce_rule, kind="reduction"
    )(training_reduce)


def _moments(sum: Array, square_sum: Array, count: int) -> Pair:
    """The mean and the biased variance. The difference cancels, hence float64."""
    mean = sum.astype(np.float64).ravel() / count
    return mean, square_sum.astype(np.float64).ravel() / count - mean * mean


def _running(mean: Array, variance: Array, own_mean: Array, own_variance: Array, factor: float) -> Pair:
    return moved(mean, 0, own_mean.ravel(), factor), moved(variance, 1, own_variance.ravel(), factor)


def _count(site: Site) -> int:
    return math.prod(site.input("x").dims[axis] for axis in other_axes(site))


def _update_rule(x: Spec, sum: Spec, square_sum: Spec, scale: Spec, *, site: Site) -> list[Spec]:
    channel_count(site, *(port.name for port in site.operator.inputs[1:]))
    return [x.like(), *[scale.like()] * (len(site.operator.outputs) - 1)]


_UPDATE_INPUTS = (*float_inputs("x"), *_SUMS, *float_inputs("scale", "offset"))


@reg_op(
    "BNTrainingUpdateV2",
    *_UPDATE_INPUTS,
    *float_outputs("y", "batch_mean", "batch_variance"),
    Attr("epsilon", float),
    infer=_update_rule,
    kind="per_channel",
)
def bn_training_update_v2(
    x: Array, sum: Array, square_sum: Array, scale: Array, offset: Array, *, epsilon: float, site: Site
) -> Triple:
    """BNInfer with the mean and the biased variance that the sums give, and those two."""
    moments = _moments(sum, square_sum, _count(site))
    mean, variance = (each.astype(x.dtype).reshape(scale.shape) for each in moments)
    return bn_infer(x, scale, offset, mean, variance, epsilon=epsilon, site=site), mean, variance


@reg_op(
    "BNTrainingUpdateV3",
    *_UPDATE_INPUTS,
    *float_outputs("y", "batch_mean", "batch_variance", "reserve_1", "reserve_2"),
    Attr("epsilon", float),
    infer=_update_rule,
    kind="per_channel",
)
def bn_training_update_v3(
    x: Array, sum: Array, square_sum: Array, scale: Array, offset: Array, *, epsilon: float, site: Site
) -> tuple[Array, ...]:
    """BNTrainingUpdateV2 that gives the unbiased variance, and reserves the mean and the biased one."""
    y, mean, variance = bn_training_update_v2(x, sum, square_sum, scale, offset, epsilon=epsilon, site=site)
    return y, mean, unbiased(variance, _count(site)), mean, variance


def bn_training_update(
    x: Array,
    sum: Array,
    square_sum: Array,
    scale: Array,
    offset: Array,
    mean: Array,
    variance: Array,
    *,
    factor: float,
    epsilon: float,
    site: Site,
) -> tuple[Array, ...]:
    """BNTrainingUpdateV2 that also moves the running mean and unbiased variance in place, by `factor`."""
    y, *own = bn_training_update_v2(x, sum, square_sum, scale, offset, epsilon=epsilon, site=site)
    running = _running(mean, variance, own[0], unbiased(own[1], _count(site)), factor)
    return y, *(each.reshape(scale.shape) for each in running), *own


for _type in ("BNTrainingUpdate", "BN3DTrainingUpdate"):
    reg_op(
        _type,
        *_UPDATE_INPUTS,
        *float_inputs("mean"),
        non_negative_input("variance"),
        *float_outputs("y", "mean", "variance", "batch_mean", "batch_variance"),
        Attr("factor", float),
        Attr("epsilon", float),
        infer=_update_rule,
        kind="per_channel",
    )(bn_training_update)


def _gather_stats(
    total_sum: Spec, total_square_sum: Spec, counts: Spec, mean: Spec, variance: Spec
) -> list[Spec]:
    sums = infer.same_shape(total_sum=total_sum.shape, total_square_sum=total_square_sum.shape)
    infer.same_shape(mean=mean.shape, variance=variance.shape)
    if not fits(sums, (counts.size, mean.size)):
        wanted = f"a row for each of sample_count, {counts}, and a column for each of mean, {mean}"
        raise GeError(f"total_sum is {total_sum}, but must have {wanted}")
    return [mean.like(), mean.like(), mean.like(), variance.like()]


@reg_op(
    "SyncBatchNormGatherStats",
    *float_inputs("total_sum"),
    non_negative_input("total_square_sum"),
    Input("sample_count", TensorType.INDEX, holds.NON_NEGATIVE),
    *float_inputs("mean"),
    non_negative_input("variance"),
    *float_outputs("batch_mean", "batch_invstd", "mean", "variance"),
    Attr("momentum", float, 0.1),
    Attr("eps", float, 1e-5),
    infer=_gather_stats,
    kind="normalisation",
)
def sync_batch_norm_gather_stats(
    sums: Array,
    square_sums: Array,
    counts: Array,
    mean: Array,
    variance: Array,
    *,
    momentum: float,
    eps: float,
) -> list[Array]:
    """The mean and 1 / sqrt(variance + eps) from each device's sums. The running statistics move in place."""
    count = int(counts.sum())
    own_mean, own_variance = _moments(total(sums, (0,)), total(square_sums, (0,)), count)
    running = _running(mean, variance, own_mean, unbiased(own_variance, count), momentum)
    return [each.reshape(mean.shape) for each in (own_mean, inverse_deviation(own_variance, eps), *running)]


@reg_op(
    "SyncBNTrainingUpdate",
    *float_inputs("mean", "running_mean"),
    *float_outputs("running_mean_update"),
    Attr("momentum", float, 0.1),
    infer=infer.broadcast("mean", "running_mean"),
    same_type=("mean", "running_mean"),
    kind="elementwise",
)
def sync_bn_training_update(mean: Array, running_mean: Array, *, momentum: float) -> Array:
    """The running mean, moved towards `mean` by `momentum`."""
    return mean * momentum + running_mean * (1 - momentum)


def _instance_shape(site: Site) -> tuple[int, ...]:
    x = site.input("x")
    return statistic_over(x, x.dtype, other_axes(site)[1:]).shape


def check_instance_statistics(site: Site, *names: str) -> None:
    """Each of these inputs, if connected, must hold one value for each channel of each image."""
    size = infer.product(_instance_shape(site)) if site.input("x").has_rank else UNKNOWN_DIM
    for name in names:
        if (given := site.input(name)) is not None and not fits((given.size,), (size,)):
            raise GeError(
                f"{name} is {given}, but must be {list(_instance_shape(site))}: one for each instance"
            )


def per_instance(statistic: Array, site: Site) -> Array:
    """One value for each channel of each image, shaped to broadcast with x."""
    return statistic.reshape(_instance_shape(site))


def _in_infer(
    x: Spec, gamma: Spec | None, beta: Spec | None, mean: Spec | None, variance: Spec | None, *, site: Site
) -> list[Spec]:
    if mean is None or variance is None:
        raise GeError("inputs 'mean' and 'variance' must be connected")
    if (gamma is None) != (beta is None):
        raise GeError("inputs 'gamma' and 'beta' must be connected both or neither")
    check_instance_statistics(site, "gamma", "beta", "mean", "variance")
    return [x.like(), mean.like(), variance.like()]


@reg_op(
    "INInferV2",
    *float_inputs("x"),
    *(OptionalInput(name, TensorType.FLOAT) for name in ("gamma", "beta", "mean")),
    OptionalInput("variance", TensorType.FLOAT, holds.NON_NEGATIVE),
    *float_outputs("y", "batch_mean", "batch_variance"),
    Attr("epsilon", float, 1e-5),
    infer=_in_infer,
    kind="normalisation",
)
def in_infer_v2(
    x: Array,
    gamma: Array | None,
    beta: Array | None,
    mean: Array,
    variance: Array,
    *,
    epsilon: float,
    site: Site,
) -> Triple:
    """`(x - mean) / sqrt(variance + epsilon) * gamma + beta`, with parameters for each image's channels."""
    y = (x - per_instance(mean, site)) * inverse_deviation(per_instance(variance, site), epsilon)
    if gamma is not None and beta is not None:
        y = y * per_instance(gamma, site) + per_instance(beta, site)
    return y, mean, variance
