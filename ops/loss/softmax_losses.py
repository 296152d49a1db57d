"""Losses of a softmax whose target is a row of weights, or whose classes are shared among devices."""

import numpy as np

from ge.error import GeError
from ge.graph import DataType
from ge.graph.dtypes import Array
from ge.graph.shape import UNKNOWN_RANK
from ge.registry import Attr, Input, OptionalInput, Output, Spec, TensorType, holds, infer, reg_op

from .._shared.indexing import checked
from .class_losses import log_probabilities
from .pointwise_losses import REDUCTION

_FLOAT, _FP32, _INT32 = TensorType.FLOAT, DataType.DT_FLOAT, DataType.DT_INT32
_FOCAL_INPUTS = Input("pred", _FLOAT, holds.PROBABILITY), Input("target", _INT32, holds.Index(lambda site: 2))
_FOCAL_ATTRS = Attr("gamma", float, 2.0), Attr("alpha", float, 0.25)
_WEIGHT = OptionalInput("weight", _FLOAT)


def _row_sums(x: Array) -> Array:
    return np.asarray(x.sum(-1, keepdims=True))


def _samples(shape: tuple[int, ...], name: str) -> tuple[int, ...]:
    if not shape:
        raise GeError(f"{name} is a scalar, but needs an axis of classes")
    return shape if shape == UNKNOWN_RANK else shape[:-1]


def _dense_shapes(features: Spec, labels: Spec) -> list[tuple[int, ...]]:
    shape = infer.broadcast_shapes(features.shape, labels.shape)
    if shape != UNKNOWN_RANK and len(shape) != 2:
        raise GeError(f"features and labels broadcast to {list(shape)}, but must make a matrix")
    return [_samples(shape, "features"), shape]


@reg_op(
    "SoftmaxCrossEntropyWithLogits",
    Input("features", _FLOAT),
    Input("labels", _FLOAT, holds.PROBABILITY),
    Output("loss", _FLOAT),
    Output("backprop", _FLOAT),
    infer=infer.shaped(_dense_shapes),
    kind="loss",
)
def softmax_cross_entropy(features: Array, labels: Array) -> tuple[Array, Array]:
    """Each row's cross entropy of labels with softmax(features), and softmax(features) - labels."""
    log_probs = log_probabilities(np.broadcast_arrays(features, labels)[0])
    return -(labels * log_probs).sum(-1), np.exp(log_probs) - labels


def _focal_shape(pred: Spec, *others: Spec | None) -> tuple[int, ...]:
    _samples(pred.shape, "pred")
    for other in filter(None, others):
        infer.same_shape(**{"pred": pred.shape, "every other input": other.shape})
    return pred.shape


@reg_op(
    "SoftmaxFocalLoss",
    *_FOCAL_INPUTS,
    _WEIGHT,
    Output("y", _FLOAT),
    *_FOCAL_ATTRS,
    Attr("reduction", str, "mean", choices=REDUCTION.choices, inert=True),
    infer=infer.shaped(_focal_shape, format="pred"),
    kind="loss",
)
def softmax_focal_loss(
    pred: Array, target: Array, weight: Array | None, *, gamma: float, alpha: float
) -> Array:
    """-alpha * weight * (1 - p) ** gamma * log(p) in a whole row, where p is `pred` at its one-hot target.

    As on the device, `reduction` has no effect.
    """
    chosen = target.astype(pred.dtype)
    entropy = _row_sums(-np.log(pred) * (chosen if weight is None else chosen * weight))
    return entropy * _row_sums(alpha * (1 - pred) ** gamma * chosen) * np.ones_like(pred)


@reg_op(
    "SoftmaxFocalLossGrad",
    *_FOCAL_INPUTS,
    Input("dout", _FLOAT),
    _WEIGHT,
    Output("grad", _FLOAT),
    *_FOCAL_ATTRS,
    REDUCTION,
    infer=infer.shaped(_focal_shape, format="pred"),
    kind="loss",
)
def softmax_focal_loss_grad(
    pred: Array,
    target: Array,
    dout: Array,
    weight: Array | None,
    *,
    gamma: float,
    alpha: float,
    reduction: str,
) -> Array:
    """`dout` times the gradient of a row's focal loss for the logits whose softmax is `pred`."""
    chosen = target.astype(pred.dtype)
    weighted = chosen if weight is None else chosen * weight
    entropy, entropy_slope = _row_sums(-np.log(pred) * weighted), pred * _row_sums(weighted) - weighted
    focus, lower = _row_sums(alpha * (1 - pred) ** gamma * chosen), alpha * (1 - pred) ** (gamma - 1) * chosen
    focus_slope = -gamma * pred * (focus - _row_sums(lower) + lower)
    return (entropy_slope * focus + focus_slope * entropy) * dout / (pred.size if reduction == "mean" else 1)


def _shard_shapes(logits: Spec, target: Spec, peak: Spec) -> list[tuple[int, ...]]:
    rows = _samples(logits.shape, "vocab_parallel_logits")
    samples = infer.same_shape(
        **{"the logits' rows": rows}, target=target.shape, global_logits_max=peak.shape
    )
    return [samples, samples, logits.shape, samples, samples]


@reg_op(
    "CrossEntropySumExpAndIndexLogit",
    Input("vocab_parallel_logits", _FLOAT),
    Input("target", TensorType.INDEX, holds.index("vocab_parallel_logits", -1)),
    Input("global_logits_max", _FLOAT),
    *(Output(name, _FP32) for name in ("predicted_logits", "sum_exp_logits", "exp_logits")),
    *(Output(name, _INT32) for name in ("target_offset", "target_mask")),
    Attr("vocab_start_index", int),
    Attr("vocab_end_index", int),
    infer=infer.shaped(_shard_shapes, dtype=(_FP32, _FP32, _FP32, _INT32, _INT32)),
    kind="loss",
)
def cross_entropy_sum_exp_and_index_logit(
    logits: Array, target: Array, peak: Array, *, vocab_start_index: int, vocab_end_index: int
) -> tuple[Array, ...]:
    """One device's part of a cross entropy. The mask marks the targets that lie outside its vocabulary."""
    shifted, length = logits - peak[..., None], logits.shape[-1]
    is_outside = (target < vocab_start_index) | (target >= (vocab_end_index or length))
    offsets = np.where(is_outside, 0, target - vocab_start_index)
    offsets = checked(offsets, length, axis=logits.ndim - 1, name="target_offset", of="vocab_parallel_logits")
    predicted = np.where(is_outside, 0, np.take_along_axis(shifted, offsets[..., None], -1)[..., 0])
    weights = np.exp(shifted)
    return predicted, weights.sum(-1), weights, offsets, is_outside


def _joined_shapes(
    peak: Spec, total: Spec, predicted: Spec, input: Spec | None, weight: Spec | None, logits: Spec | None
) -> list[tuple[int, ...]]:
    rows = UNKNOWN_RANK if logits is None else _samples(logits.shape, "vocab_parallel_logits")
    given = {"logits_max": peak.shape, "sum_exp_logits": total.shape, "predicted_logits": predicted.shape}
    samples = infer.same_shape(**given, **{"the logits' rows": rows})
    return [samples, (1,) if logits is None else logits.shape]


@reg_op(
    "FusedCrossEntropyLossWithMaxSum",
    Input("logits_max", _FLOAT),
    Input("sum_exp_logits", _FLOAT, holds.NON_NEGATIVE),
    Input("predicted_logits", _FLOAT),
    *(OptionalInput(name, _FLOAT) for name in ("input", "weight", "vocab_parallel_logits")),
    Output("loss", _FP32),
    Output("softmax_logits", _FP32),
    Attr("label_smoothing", float, 0.0, choices=(0.0,), inert=True),
    infer=infer.shaped(_joined_shapes, dtype=_FP32),
    kind="loss",
)
def fused_cross_entropy_loss_with_max_sum(
    peak: Array,
    total: Array,
    predicted: Array,
    input: Array | None,
    weight: Array | None,
    logits: Array | None,
) -> tuple[Array, Array]:
    """A cross entropy from all devices' parts, and the softmax of the logits, or [0] without them.

    As on the device, `input` and `weight` have no effect.
    """
    softmax = np.zeros(1) if logits is None else np.exp(logits - peak[..., None]) / total[..., None]
    return np.log(total) - predicted, softmax
