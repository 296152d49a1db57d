"""Losses whose target is the number of each sample's class, and their gradients."""

from contextlib import suppress

import numpy as np

from ge.error import GeError
from ge.graph import DataType
from ge.graph.dtypes import Array
from ge.graph.shape import fits
from ge.registry import Attr, Input, OptionalInput, Output, Spec, TensorType, holds, infer, reg_op

from .._shared.axes import require_single
from .._shared.indexing import checked
from .._shared.summation import log_total_exp
from .pointwise_losses import REDUCTION, reduced

_FLOAT = TensorType.FLOAT
_WEIGHT = OptionalInput("weight", _FLOAT, holds.NON_NEGATIVE)
_NLL_ATTRS = REDUCTION, Attr("ignore_index", int, -100)
_ENTROPY_ATTRS = (
    *_NLL_ATTRS,
    Attr("label_smoothing", float, 0.0),
    Attr("lse_square_scale_for_zloss", float, 0.0, choices=(0.0,), inert=True),
)


def log_probabilities(logits: Array) -> Array:
    """The logarithm of the softmax of each row."""
    shifted = logits - logits.max(-1, keepdims=True, initial=-np.inf)
    return shifted - log_total_exp(shifted, (-1,)).astype(logits.dtype)


def require_matrix(spec: Spec, name: str) -> None:
    if spec.has_rank and spec.rank != 2:
        raise GeError(f"{name} is {spec}, but needs an axis of samples and one of classes")


def _target(scores: str, name: str = "target") -> Input:
    return Input(name, TensorType.INTEGER, holds.Index(lambda site: site.input(scores).dims[:2][-1]))


def _check_classes(
    x: Spec, target: Spec, weight: Spec | None, names: tuple[str, str] = ("x", "target")
) -> None:
    with suppress(infer.NotKnown):
        if x.rank == 0:
            raise GeError(f"{names[0]} is a scalar, but needs an axis of classes")
        samples = list(x.dims)
        classes = samples.pop(min(1, x.rank - 1))
        if not fits(target.shape, samples) and not (x.rank == 1 and fits(target.shape, (1,))):
            raise GeError(
                f"{names[1]} is {target}, but {names[0]} is {x}, which calls for the shape {samples}"
            )
        if weight is not None and not fits(weight.shape, (classes,)):
            raise GeError(f"weight is {weight}, but {names[0]} has {classes} classes")


def _check_incoming(gradient: Spec, name: str, target: Spec, reduction: str) -> None:
    if reduction != "none":
        require_single(gradient, name)
    elif gradient.size != 1:
        infer.same_shape(**{name: gradient.shape, "target": target.shape})


class _Labels:
    """Each sample's class and weight, with the dims of the scores but 1 along their axis of classes.

    `names` are those of the scores and the target, for errors.
    """

    def __init__(
        self,
        scores: Array,
        names: tuple[str, str],
        target: Array,
        weight: Array | None = None,
        ignore_index: int | None = None,
    ) -> None:
        self._scores, self._axis = scores, (axis := min(1, scores.ndim - 1))
        counted = np.asarray(target.astype(np.int64) != ignore_index)
        given = np.where(counted, target, 0)
        classes = checked(given, scores.shape[axis], axis=axis, name=names[1], of=names[0], wrap=False)
        self._dims = (*scores.shape[:axis], 1, *scores.shape[axis + 1 :])
        self.counted, self._classes = counted.reshape(self._dims), classes.reshape(self._dims)
        self.weights = np.where(self.counted, 1 if weight is None else weight[self._classes], 0)
        self.total_weight = np.asarray(self.weights.sum(dtype=np.float64))

    def losses(self, log_probs: Array) -> Array:
        return np.where(
            self.counted, -np.take_along_axis(log_probs, self._classes, self._axis) * self.weights, 0
        )

    def by_sample(self, values: Array) -> Array:
        """One value for all samples or one for each, with 0 for the ignored ones."""
        return np.where(self.counted, values.reshape(() if values.size == 1 else self._dims), 0)

    def spread(self, values: Array) -> Array:
        """Zeros like the scores, with each sample's weighted value at its class."""
        result = np.zeros_like(self._scores)
        np.put_along_axis(result, self._classes, values * self.weights, self._axis)
        return result


def _nll_rule(x: Spec, target: Spec, weight: Spec | None, *, reduction: str) -> list[Spec]:
    _check_classes(x, target, weight)
    return [Spec(x.dtype, target.shape if reduction == "none" else ()), Spec(x.dtype, ())]


@reg_op(
    "NLLLoss",
    Input("x", _FLOAT),
    _target("x"),
    _WEIGHT,
    Output("y", _FLOAT),
    Output("total_weight", _FLOAT),
    *_NLL_ATTRS,
    infer=_nll_rule,
    kind="loss",
)
def nll_loss(
    x: Array, target: Array, weight: Array | None, *, reduction: str, ignore_index: int
) -> tuple[Array, Array]:
    """Minus the entry of `x` at each sample's class `target`, times the weight of that class.

    Classes lie along axis 1, or along a vector. The mean divides by the samples' total weight, and a sample
    whose target is `ignore_index` has none.
    """
    labels = _Labels(x, ("x", "target"), target, weight, ignore_index)
    return reduced(
        labels.losses(x).reshape(target.shape), reduction, labels.total_weight
    ), labels.total_weight


def _nll_grad_rule(
    x: Spec, y_grad: Spec, target: Spec, weight: Spec, total_weight: Spec, *, reduction: str
) -> Spec:
    _check_classes(x, target, weight)
    _check_incoming(y_grad, "y_grad", target, reduction)
    require_single(total_weight if reduction == "mean" else None, "total_weight")
    return x.like()


@reg_op(
    "NLLLossGrad",
    Input("x", _FLOAT),
    Input("y_grad", _FLOAT),
    _target("x"),
    Input("weight", _FLOAT),
    Input("total_weight", _FLOAT, holds.DIVISOR),
    Output("x_grad", _FLOAT),
    *_NLL_ATTRS,
    infer=_nll_grad_rule,
    kind="loss",
)
def nll_loss_grad(
    x: Array,
    y_grad: Array,
    target: Array,
    weight: Array,
    total_weight: Array,
    *,
    reduction: str,
    ignore_index: int,
) -> Array:
    """The gradient of NLLLoss."""
    labels = _Labels(x, ("x", "target"), target, weight, ignore_index)
    return labels.spread(labels.by_sample(-y_grad / (total_weight if reduction == "mean" else 1)))


def _entropy_shapes(
    input: Spec, target: Spec, weight: Spec | None, *, reduction: str
) -> list[tuple[int, ...]]:
    require_matrix(input, "input")
    _check_classes(input, target, weight, ("input", "target"))
    loss = target.shape if reduction == "none" else (1,)
    return [
        loss,
        input.shape,
        loss,
        input.shape,
    ]  # GE infers no shapes for the last two, and its tests give these


def _smoothing_weights(scores: Array, weight: Array | None, label_smoothing: float) -> Array:
    """The share of a sample's weight that smoothing gives to each class."""
    if not 0 <= label_smoothing <= 1:
        raise GeError(f"attribute 'label_smoothing' is {label_smoothing}, but must be from 0 to 1")
    classes = scores.shape[1]
    return (np.ones(classes, scores.dtype) if weight is None else weight) * label_smoothing / classes


@reg_op(
    "CrossEntropyLoss",
    Input("input", _FLOAT),
    _target("input"),
    _WEIGHT,
    Output("loss", _FLOAT),
    Output("log_prob", _FLOAT),
    Output("zloss", _FLOAT, holds.UNDEFINED),
    Output("lse_for_zloss", _FLOAT, holds.UNDEFINED),
    *_ENTROPY_ATTRS,
    Attr("return_zloss", bool, False, inert=True),
    infer=infer.shaped(_entropy_shapes),
    kind="loss",
)
def cross_entropy_loss(
    input: Array,
    target: Array,
    weight: Array | None,
    *,
    reduction: str,
    ignore_index: int,
    label_smoothing: float,
) -> tuple[Array, ...]:
    """NLLLoss of the log-softmax of each row, with smoothed labels. As on the device, there is no z-loss."""
    labels, log_prob = (
        _Labels(input, ("input", "target"), target, weight, ignore_index),
        log_probabilities(input),
    )
    losses = (1 - label_smoothing) * labels.losses(log_prob)
    if label_smoothing:
        smoothed = log_prob * _smoothing_weights(input, weight, label_smoothing)
        losses = losses - labels.by_sample(smoothed.sum(1, dtype=np.float64))
    loss = reduced(losses, reduction, labels.total_weight).ravel()
    return loss, log_prob, np.zeros_like(loss), np.zeros_like(input)


def _entropy_grad_rule(
    grad_loss: Spec, log_prob: Spec, target: Spec, weight: Spec | None, *, reduction: str
) -> Spec:
    require_matrix(log_prob, "log_prob")
    _check_classes(log_prob, target, weight, ("log_prob", "target"))
    _check_incoming(grad_loss, "grad_loss", target, reduction)
    return log_prob.like()


@reg_op(
    "CrossEntropyLossGrad",
    Input("grad_loss", _FLOAT),
    Input("log_prob", _FLOAT),
    _target("log_prob"),
    _WEIGHT,
    OptionalInput("grad_zloss", _FLOAT),
    OptionalInput("lse_gor_zloss", _FLOAT),  # spelt so in GE
    Output("x_grad", _FLOAT),
    *_ENTROPY_ATTRS,
    infer=_entropy_grad_rule,
    kind="loss",
)
def cross_entropy_loss_grad(
    grad_loss: Array,
    log_prob: Array,
    target: Array,
    weight: Array | None,
    *,
    reduction: str,
    ignore_index: int,
    label_smoothing: float,
) -> Array:
    """The gradient of CrossEntropyLoss. The inputs for the z-loss have no effect: its scale must be 0."""
    labels = _Labels(log_prob, ("log_prob", "target"), target, weight, ignore_index)
    incoming = labels.by_sample(grad_loss / (labels.total_weight if reduction == "mean" else 1))
    wanted = labels.spread(incoming * (1 - label_smoothing))
    wanted = wanted + incoming * _smoothing_weights(log_prob, weight, label_smoothing)
    return np.asarray(np.exp(log_prob) * wanted.sum(1, keepdims=True) - wanted)


def _sparse_shapes(features: Spec, labels: Spec) -> list[tuple[int, ...]]:
    require_matrix(features, "features")
    _check_classes(features, labels, None, ("features", "labels"))
    return [labels.shape, features.shape]


@reg_op(
    "SparseSoftmaxCrossEntropyWithLogits",
    Input("features", _FLOAT),
    _target("features", "labels"),
    Output("loss", _FLOAT),
    Output("backprop", _FLOAT),
    infer=infer.shaped(_sparse_shapes),
    kind="loss",
)
def sparse_softmax_cross_entropy(features: Array, labels: Array) -> tuple[Array, Array]:
    """Minus the log-softmax of each row at its label, and the gradient of that."""
    classes, log_probs = _Labels(features, ("features", "labels"), labels), log_probabilities(features)
    return classes.losses(log_probs).ravel(), np.exp(log_probs) - classes.spread(np.ones(()))


def _multilabel_shapes(x: Spec, target: Spec, *, reduction: str) -> list[tuple[int, ...]]:
    if x.has_rank and x.rank > 2:
        raise GeError(f"x is {x}, but may have at most 2 axes")
    shape = infer.same_shape(x=x.shape, target=target.shape)
    samples = shape[:-1] if x.has_rank or target.has_rank else shape
    return [samples if reduction == "none" else (), shape]


@reg_op(
    "MultilabelMarginLoss",
    Input("x", _FLOAT),
    Input("target", TensorType.INDEX, holds.index("x", -1)),
    Output("y", _FLOAT),
    Output("is_target", DataType.DT_INT32),
    REDUCTION,
    infer=infer.shaped(_multilabel_shapes, dtype=("x", DataType.DT_INT32)),
    kind="loss",
)
def multilabel_margin_loss(x: Array, target: Array, *, reduction: str) -> tuple[Array, Array]:
    """The sum of max(0, 1 - x[t] + x[c]) over targets t and other classes c, over the number of classes.

    A sample's targets end at its first negative entry.
    """
    scores, targets = np.atleast_2d(x, target)
    is_listed = np.logical_and.accumulate(targets >= 0, axis=1)
    given = np.where(is_listed, targets, 0)
    classes = checked(given.reshape(x.shape), scores.shape[1], axis=x.ndim - 1, name="target", of="x")
    samples, listed = np.nonzero(is_listed)[0], classes.reshape(scores.shape)[is_listed]
    is_target = np.zeros(scores.shape, bool)
    is_target[samples, listed] = True
    margins = np.maximum(1 - scores[samples, listed, None] + scores[samples], 0)
    totals = margins.sum(1, dtype=np.float64, where=~is_target[samples])
    losses = np.bincount(samples, totals, len(scores)) / scores.shape[1]
    return reduced(losses.reshape(x.shape[:-1]), reduction), is_target.reshape(x.shape)
