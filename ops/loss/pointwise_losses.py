"""Losses that compare two tensors element by element, and their gradients for the first of the two."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ge.error import GeError
from ge.graph.dtypes import Array
from ge.registry import Attr, Input, OptionalInput, Output, Site, Spec, TensorType, holds, infer, reg_op

REDUCTION = Attr("reduction", str, "mean", choices=("none", "mean", "sum"))
_KL_ATTRS = (
    Attr("reduction", str, "mean", choices=("none", "mean", "sum", "batchmean")),
    Attr("log_target", bool, False),
)
_SIGMA = Attr("sigma", float, 1.0)
_WEIGHT, _POS_WEIGHT = (OptionalInput(name, TensorType.FLOAT) for name in ("weight", "pos_weight"))
_LEAST_LOG, _LEAST_VARIANCE = -100, 1e-12  # PyTorch's bounds, which keep a binary cross entropy finite

_Formula = Callable[..., Array]


def reduced(losses: Array, reduction: str, total_weight: Array | None = None) -> Array:
    """The losses themselves, their sum, or their mean, which divides by `total_weight` if that is given."""
    if reduction == "none":
        return losses
    is_weighted = reduction == "mean" and total_weight is not None
    return np.asarray(
        losses.sum(dtype=np.float64) / (total_weight if is_weighted else _count(losses, reduction))
    )


def _count(losses: Array, reduction: str) -> int:
    """What the reduction divides by."""
    if reduction == "batchmean" and losses.ndim:
        return len(losses)
    return losses.size if reduction == "mean" else 1


def _inputs(*names: str, **special: holds.Holds) -> list[Input]:
    return [Input(name, TensorType.FLOAT, special.get(name)) for name in names]


def _shape(*operands: Spec | None) -> tuple[int, ...]:
    return infer.broadcast_shapes(*(spec.shape for spec in operands if spec))


def _loss(type: str, inputs: list[Input], output: str, *attrs: Attr) -> Callable[[_Formula], _Formula]:
    """Declare the operator that applies a formula and then, if it has that attribute, a `reduction`."""

    def shape(*operands: Spec | None, reduction: str = "none") -> tuple[int, ...]:
        broadcast = _shape(*operands)
        return broadcast if reduction == "none" else ()

    def declare(formula: _Formula) -> _Formula:
        def kernel(*operands: Array, reduction: str = "none", **others: Any) -> Array:
            return reduced(np.asarray(formula(*operands, **others)), reduction)

        kernel.__doc__ = formula.__doc__
        pair = inputs[0].name, inputs[1].name
        rule = infer.shaped(shape, format=pair[0])
        reg_op(
            type, *inputs, Output(output, TensorType.FLOAT), *attrs, infer=rule, promote=pair, kind="loss"
        )(kernel)
        return formula

    return declare


def _gradient(
    type: str, inputs: list[Input], output: str, *attrs: Attr, counts: str | None = None
) -> Callable[[_Formula], _Formula]:
    """Declare its gradient. A mean counts the elements of the input `counts`, or else of the result."""
    names = [port.name for port in inputs]

    def declare(formula: _Formula) -> _Formula:
        def kernel(*operands: Array, site: Site, reduction: str = "none", **others: Any) -> Array:
            gradient = np.broadcast_to(formula(*operands, **others), site.output.shape)
            return gradient / _count(operands[names.index(counts)] if counts else gradient, reduction)

        kernel.__doc__ = formula.__doc__
        rule = infer.shaped(_shape, counts, format=counts or names[0])
        reg_op(type, *inputs, Output(output, TensorType.FLOAT), *attrs, infer=rule, kind="loss")(kernel)
        return formula

    return declare


_PAIR, _PAIR_AND_DOUT = _inputs("predict", "label"), _inputs("predict", "label", "dout")


@_loss("MseLoss", _PAIR, "y", REDUCTION)
def mse_loss(predict: Array, label: Array) -> Array:
    """The squares of predict - label."""
    return np.square(predict - label)


@_gradient("MseLossGrad", _PAIR_AND_DOUT, "y", REDUCTION, counts="predict")
def mse_loss_grad(predict: Array, label: Array, dout: Array) -> Array:
    """The gradient of MseLoss."""
    return 2 * (predict - label) * dout


@_loss("LpLoss", _PAIR, "y", Attr("p", int, choices=(1,)), REDUCTION)
def lp_loss(predict: Array, label: Array, *, p: int) -> Array:
    """|predict - label|. As on the device, `p` must be 1."""
    return np.abs(predict - label)


@_gradient("L1LossGrad", _inputs("grads", "predict", "label"), "y", REDUCTION, counts="label")
def l1_loss_grad(grads: Array, predict: Array, label: Array) -> Array:
    """The gradient of LpLoss, which is 0 where predict equals label."""
    return np.where(predict > label, 1, np.where(predict < label, -1, 0)).astype(grads.dtype) * grads


def _is_near(difference: Array, sigma: float) -> Array:
    if sigma < 0:
        raise GeError(f"attribute 'sigma' is {sigma}, but must not be negative")
    return np.abs(difference) < sigma


@_loss("SmoothL1Loss", _PAIR, "loss", _SIGMA)
@_loss("SmoothL1LossV2", _PAIR, "loss", _SIGMA, REDUCTION)
def smooth_l1_loss(predict: Array, label: Array, *, sigma: float) -> Array:
    """d * d / (2 * sigma) where d = |predict - label| is below `sigma`, and d - sigma / 2 elsewhere."""
    distance = np.abs(predict - label)
    return np.where(_is_near(distance, sigma), distance * distance / (2 * sigma), distance - sigma / 2)


@_gradient("SmoothL1LossGrad", _PAIR_AND_DOUT, "gradient", _SIGMA)
@_gradient("SmoothL1LossGradV2", _PAIR_AND_DOUT, "gradient", _SIGMA, REDUCTION)
def smooth_l1_loss_grad(predict: Array, label: Array, dout: Array, *, sigma: float) -> Array:
    """The gradient of the smooth L1 loss."""
    difference = predict - label
    return np.where(_is_near(difference, sigma), difference / sigma, np.sign(difference)) * dout


@_loss("SoftMarginLoss", _inputs("input_x", "input_y"), "output_z", REDUCTION)
def soft_margin_loss(input_x: Array, input_y: Array) -> Array:
    """log(1 + exp(-input_x * input_y))."""
    return np.logaddexp(0, -input_x * input_y)


@_gradient("SoftMarginLossGrad", _PAIR_AND_DOUT, "gradient", REDUCTION)
def soft_margin_loss_grad(predict: Array, label: Array, dout: Array) -> Array:
    """The gradient of SoftMarginLoss."""
    return -label * dout / (1 + np.exp(predict * label))


def _weighted(values: Array, weight: Array | None) -> Array:
    return values if weight is None else values * weight


_PROBABILITIES = _inputs("x", "y", x=holds.PROBABILITY, y=holds.PROBABILITY)


@_loss("BinaryCrossEntropy", [*_PROBABILITIES, _WEIGHT], "output", REDUCTION)
def binary_cross_entropy(x: Array, y: Array, weight: Array | None) -> Array:
    """-weight * (y * log(x) + (1 - y) * log(1 - x)), with no logarithm below -100."""
    hit, miss = np.maximum(np.log(x), _LEAST_LOG), np.maximum(np.log1p(-x), _LEAST_LOG)
    return _weighted(-(y * hit + (1 - y) * miss), weight)


@_gradient("BinaryCrossEntropyGrad", [*_PROBABILITIES, *_inputs("grad_output"), _WEIGHT], "output", REDUCTION)
def binary_cross_entropy_grad(x: Array, y: Array, grad_output: Array, weight: Array | None) -> Array:
    """The gradient of BinaryCrossEntropy."""
    return _weighted(grad_output * (x - y) / np.maximum(x * (1 - x), _LEAST_VARIANCE), weight)


_LOGITS = _inputs("predict", "target", target=holds.PROBABILITY)
_LOGITS_AND_DOUT = [*_LOGITS, *_inputs("dout")]


@_loss("SigmoidCrossEntropyWithLogits", _LOGITS, "loss")
@_loss("SigmoidCrossEntropyWithLogitsV2", [*_LOGITS, _WEIGHT, _POS_WEIGHT], "loss", REDUCTION)
def sigmoid_cross_entropy(
    predict: Array, target: Array, weight: Array | None = None, pos_weight: Array | None = None
) -> Array:
    """The binary cross entropy of sigmoid(predict)."""
    hits = _weighted(target, pos_weight) * np.logaddexp(0, -predict)
    return _weighted(hits + (1 - target) * np.logaddexp(0, predict), weight)


@_gradient("SigmoidCrossEntropyWithLogitsGrad", _LOGITS_AND_DOUT, "gradient")
@_gradient(
    "SigmoidCrossEntropyWithLogitsGradV2", [*_LOGITS_AND_DOUT, _WEIGHT, _POS_WEIGHT], "gradient", REDUCTION
)
def sigmoid_cross_entropy_grad(
    predict: Array, target: Array, dout: Array, weight: Array | None = None, pos_weight: Array | None = None
) -> Array:
    """The gradient of the binary cross entropy of sigmoid(predict)."""
    slope = (1 - target) / (1 + np.exp(-predict)) - _weighted(target, pos_weight) / (1 + np.exp(predict))
    return _weighted(slope * dout, weight)


@_loss("KLDivV2", _inputs("x", "target", target=holds.PROBABILITY), "y", *_KL_ATTRS)
def kl_div(x: Array, target: Array, *, log_target: bool) -> Array:
    """target * (log(target) - x), where 0 * log(0) is 0. With `log_target`, target comes as its logarithm."""
    if log_target:
        return np.exp(target) * (target - x)
    return target * (np.log(np.where(target == 0, 1, target)) - x)


@_gradient("KlDivLossGrad", _inputs("grad", "input", "target"), "y", *_KL_ATTRS, counts="input")
def kl_div_loss_grad(grad: Array, input: Array, target: Array, *, log_target: bool) -> Array:
    """The gradient of KLDivV2."""
    return -grad * (np.exp(target) if log_target else target)


@_loss(
    "PoissonNllLoss",
    _inputs("input_x", "target", input_x=holds.NON_NEGATIVE, target=holds.NON_NEGATIVE),
    "loss",
    Attr("log_input", bool, True),
    Attr("full", bool, False),
    Attr("eps", float, 1e-8),
    REDUCTION,
)
def poisson_nll_loss(input_x: Array, target: Array, *, log_input: bool, full: bool, eps: float) -> Array:
    """rate - target * log(rate). `full` adds Stirling's approximation of log(target!) for targets above 1."""
    rate, log_rate = (np.exp(input_x), input_x) if log_input else (input_x, np.log(input_x + eps))
    stirling = target * np.log(target) - target + np.log(2 * np.pi * target) / 2 if full else 0
    return rate - target * log_rate + np.where(target <= 1, 0, stirling)


@reg_op(
    "L2Loss", *_inputs("x"), Output("y", TensorType.FLOAT), infer=infer.shaped(lambda x: ()), kind="reduction"
)
def l2_loss(x: Array) -> Array:
    """Half the sum of the squares."""
    return np.asarray(np.square(x, dtype=np.float64).sum() / 2)
