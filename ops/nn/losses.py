"""Losses, which give a number for each sample, their sum or their mean."""

from contextlib import suppress

import numpy as np

from ge.error import GeError
from ge.graph.dtypes import Array
from ge.graph.shape import fits
from ge.registry import Attr, Input, OptionalInput, Output, Spec, TensorType, holds, infer, reg_op

from .._shared.indexing import checked

_REDUCTION = Attr("reduction", str, "mean", choices=("none", "mean", "sum"))


def _reduced(losses: Array, reduction: str, total_weight: Array | int) -> Array:
    if reduction == "none":
        return losses
    return np.asarray(losses.sum(dtype=np.float64) / (total_weight if reduction == "mean" else 1))


def _mse_shape(predict: Spec, label: Spec, *, reduction: str) -> tuple[int, ...]:
    shape = infer.broadcast_shapes(predict.shape, label.shape)
    return shape if reduction == "none" else ()


@reg_op(
    "MseLoss",
    Input("predict", TensorType.FLOAT),
    Input("label", TensorType.FLOAT),
    Output("y", TensorType.FLOAT),
    _REDUCTION,
    infer=infer.shaped(_mse_shape, format="predict"),
    promote=("predict", "label"),
    kind="loss",
)
def mse_loss(predict: Array, label: Array, *, reduction: str) -> Array:
    """The squares of predict - label."""
    squares = np.square(predict - label)
    return _reduced(squares, reduction, squares.size)


def _nll_rule(x: Spec, target: Spec, weight: Spec | None, *, reduction: str) -> list[Spec]:
    with suppress(infer.NotKnown):
        if x.rank == 0:
            raise GeError("x is a scalar, but needs an axis of classes")
        samples = list(x.dims)
        classes = samples.pop(min(1, x.rank - 1))
        if not fits(target.shape, samples) and not (x.rank == 1 and fits(target.shape, (1,))):
            raise GeError(f"target is {target}, but x is {x}, which calls for the shape {samples}")
        if weight is not None and not fits(weight.shape, (classes,)):
            raise GeError(f"weight is {weight}, but x has {classes} classes")
    return [Spec(x.dtype, target.shape if reduction == "none" else ()), Spec(x.dtype, ())]


@reg_op(
    "NLLLoss",
    Input("x", TensorType.FLOAT),
    Input("target", TensorType.INTEGER, holds.Index(lambda site: site.input("x").dims[:2][-1])),
    OptionalInput("weight", TensorType.FLOAT),
    Output("y", TensorType.FLOAT),
    Output("total_weight", TensorType.FLOAT),
    _REDUCTION,
    Attr("ignore_index", int, -100),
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
    axis = min(1, x.ndim - 1)
    counted = target.astype(np.int64) != ignore_index
    classes = checked(
        np.where(counted, target, 0), x.shape[axis], axis=axis, name="target", of="x", wrap=False
    )
    weights = np.where(counted, 1 if weight is None else weight[classes], 0)
    rows = np.moveaxis(x, axis, -1)
    picked = np.take_along_axis(rows, classes.reshape(*rows.shape[:-1], 1), -1).reshape(target.shape)
    total_weight = np.asarray(weights.sum(dtype=np.float64))
    return _reduced(np.where(counted, -picked * weights, 0), reduction, total_weight), total_weight
