"""Normalisations."""

from typing import Any

from ....error import UnsupportedError
from ....graph import DataType
from ..builder import Value
from ..table import EXPAND, Call, Outputs, choose, maps
from ..types import data_type
from .scaling import along, magnitude


def _by_channel(call: Call, type: str, x: Value, *parameters: Value, **attrs: Any) -> list[Value]:
    return call.builder.node(type, x, *parameters, data_format="NCHW", **attrs)


@maps("BatchNormalization")
def batch_normalization(
    call: Call,
    x: Value,
    scale: Value,
    bias: Value,
    mean: Value,
    variance: Value,
    *,
    epsilon: float,
    momentum: float,
    training_mode: int = 0,
) -> list[Value]:
    if not training_mode:
        if call.output_count > 1:
            raise UnsupportedError("training is implemented from opset 14 on, where it is a mode")
        weights = scale, bias, mean, variance
        return _by_channel(call, "BatchNorm", x, *weights, epsilon=epsilon, is_training=False)[:1]
    y = _by_channel(call, "BatchNorm", x, scale, bias, epsilon=epsilon, is_training=True)[0]
    # GE's running variance is the unbiased one, and ONNX's is not.
    others, wide = [0, *range(2, x.rank)], x.widened()
    own_mean = wide.op("ReduceMean", others, keep_dims=True)
    own_variance = wide.op("SquaredDifference", own_mean).op("ReduceMean", others)
    running = [
        (old.cast(new.dtype) * momentum + new * (1 - momentum)).cast(old.dtype)
        for old, new in ((mean, own_mean.reshape([-1])), (variance, own_variance))
    ]
    return [y, *running]


@maps("InstanceNormalization")
def instance_normalization(call: Call, x: Value, scale: Value, bias: Value, *, epsilon: float) -> Value:
    return _by_channel(call, "InstanceNorm", x, scale, bias, epsilon=epsilon)[0]


def _is_float32(stash_type: int) -> bool:
    return data_type(stash_type) is DataType.DT_FLOAT


def _count_of_trailing(x: Value, axis: int) -> int:
    return -axis if axis < 0 and not x.has_rank else x.rank - x.axis(axis)


def _is_whole(scale: Value, count: int) -> bool:
    """A scale may be broadcast, but if no dim of it is 1 it has the shape of the `count` last axes."""
    return scale.size >= 0 and scale.rank == count and 1 not in scale.shape


@maps("GroupNormalization")
def group_normalization(
    call: Call, x: Value, scale: Value, bias: Value, *, epsilon: float, num_groups: int, stash_type: int = 1
) -> Outputs:
    """Before opset 21, the scale and the bias were for each group."""
    if not _is_float32(stash_type):
        return EXPAND
    if call.version < 21:
        groups = call.builder.arange(x.dim(1)) * num_groups // x.dim(1)
        scale, bias = scale.take(groups), bias.take(groups)
    return _by_channel(call, "GroupNorm", x, scale, bias, num_groups=num_groups, eps=epsilon)[0]


@maps("LayerNormalization")
def layer_normalization(
    call: Call,
    x: Value,
    scale: Value,
    bias: Value | None = None,
    *,
    axis: int,
    epsilon: float,
    stash_type: int,
) -> Outputs:
    if not _is_float32(stash_type):
        return EXPAND
    count = _count_of_trailing(x, axis)
    normalized = list(scale.shape) if _is_whole(scale, count) else x.dims().slice(-count, None)
    y, *statistics = call.builder.node("LayerNormV4", x, normalized, scale, bias, epsilon=epsilon)
    return [y, *(each.cast(DataType.DT_FLOAT) for each in statistics[: call.output_count - 1])]


@maps("RMSNormalization")
def rms_normalization(
    call: Call, x: Value, scale: Value, *, axis: int, epsilon: float, stash_type: int
) -> Outputs:
    if not _is_float32(stash_type):
        return EXPAND
    count = _count_of_trailing(x, axis)
    if x.dtype is scale.dtype and _is_whole(scale, count):
        return x.op("RmsNorm", scale, epsilon=epsilon)
    ones = x.dims().slice(-count, None).op("Fill", x.like(1))
    return x.op("RmsNorm", ones, epsilon=epsilon).cast(scale.dtype) * scale


@maps("LpNormalization")
def lp_normalization(call: Call, x: Value, *, axis: int, p: int) -> Value:
    wide = x.widened()
    scaled = wide / magnitude(wide, along([axis]))
    total = along([axis])("ReduceSum", scaled.op(choose("p", p, {1: "Abs", 2: "Square"})))
    norm = total if p == 1 else total.op("Sqrt")
    return norm.op("NotEqual", norm.like(0)).where(scaled / norm, 0).cast(x.dtype)


@maps("MeanVarianceNormalization")
def mean_variance_normalization(call: Call, x: Value, *, axes: list[int], epsilon: float = 1e-9) -> Value:
    """Before opset 29, ONNX's function takes the variance as a difference of two means, which cancels."""
    wide, reduce = x.widened(), along(axes)
    centred = wide - reduce("ReduceMean", wide)
    unit = magnitude(centred, reduce)
    deviation = reduce("ReduceMean", (centred / unit).op("Square")).op("Sqrt") * unit
    return (centred / (deviation + epsilon)).cast(x.dtype)


@maps("LRN")
def lrn(call: Call, x: Value, *, alpha: float, beta: float, bias: float, size: int) -> Value:
    """GE's LRN has only windows of odd size, so this sums over the channels by their indices."""
    builder, wide = call.builder, x.widened()
    pads = [0, 0, (size - 1) // 2, size // 2, *[0, 0] * (x.rank - 2)]
    neighbours = builder.arange(x.dim(1)).unsqueeze(1) + builder.arange(size)
    cells = wide.op("PadV3", pads).take(neighbours, 1)
    unit = magnitude(cells, along([2]), least=1)
    total, unit = (cells / unit).op("Square").op("ReduceSum", [2]), unit.squeeze(2)
    base = total * (alpha / size) + unit.like(bias) / unit / unit
    return (wide / unit * base.op("Power", power=-beta) * unit.op("Power", power=1 - 2 * beta)).cast(x.dtype)
