"""Softmax and its logarithm, over any set of axes jointly, and their gradients."""

from collections.abc import Callable, Sequence

import numpy as np

from ge.error import GeError
from ge.graph import dtypes
from ge.graph.dtypes import Array
from ge.registry import Attr, Input, Output, Site, Spec, TensorType, infer, reg_op

from .._shared.axes import chosen_axes, chosen_axis
from .._shared.elementwise import Kernel, unary
from .._shared.summation import log_total_exp, total


def normalised_axes(site: Site) -> tuple[int, ...]:
    """The axes that a softmax or log-softmax node works over."""
    (x,), axes = site.inputs, site.attrs["axes"]
    assert x is not None
    # GE marks a softmax from ONNX before opset 13, which takes in every axis from the named one on.
    if site.node.attrs.get("need_fusion") and x.rank > 2 and axes:
        axes = range(chosen_axis(x, axes[0]), x.rank)
    return _named_axes(x, axes)


def _named_axes(x: Spec, axes: Sequence[int], name: str = "axes") -> tuple[int, ...]:
    if not axes:
        raise GeError(f"attribute {name!r} is empty, but must name an axis to normalise over")
    return chosen_axes(x, axes)


def _rule(x: Spec, *, axes: list[int], half_to_float: bool = False, site: Site) -> Spec:
    if x.has_rank:
        normalised_axes(site)
    return x.like(dtype=dtypes.widened(x.dtype) if half_to_float else x.dtype)


def _below_peak(x: Array, axes: tuple[int, ...]) -> Array:
    """`x` less its maximum, so that no exponential overflows."""
    return x - np.max(x, axes, keepdims=True, initial=-np.inf)


@reg_op(
    "SoftmaxV2",
    *unary(TensorType.FLOAT),
    Attr("axes", list[int], [-1]),
    Attr("half_to_float", bool, False),
    infer=_rule,
    kind="normalisation",
)
def softmax(x: Array, *, site: Site) -> Array:
    """exp(x) divided by its sum over `axes`. With `half_to_float`, a half type gives float32."""
    over = normalised_axes(site)
    weights = np.exp(_below_peak(x, over))
    return weights / total(weights, over).astype(x.dtype)


@reg_op(
    "LogSoftmaxV2",
    Input("logits", TensorType.FLOAT),
    Output("logsoftmax", TensorType.FLOAT),
    Attr("axes", list[int], [-1]),
    infer=_rule,
    kind="normalisation",
)
def log_softmax(logits: Array, *, site: Site) -> Array:
    """The logarithm of the softmax over `axes`."""
    over = normalised_axes(site)
    shifted = _below_peak(logits, over)
    return shifted - log_total_exp(shifted, over).astype(logits.dtype)


def _gradient_rule(first: Spec, second: Spec, *, site: Site) -> Spec:
    names = (port.name for port in site.operator.inputs)
    return first.like(shape=infer.same_shape(**dict(zip(names, (first.shape, second.shape), strict=False))))


def _gradient_op(type: str, inputs: Sequence[str], output: str, *attrs: Attr) -> Callable[[Kernel], Kernel]:
    ports = [Input(name, TensorType.FLOAT) for name in inputs]
    return reg_op(
        type,
        *ports,
        Output(output, TensorType.FLOAT),
        *attrs,
        infer=_gradient_rule,
        promote=tuple(inputs),
        kind="normalisation",
    )


def _centred(dy: Array, y: Array, over: tuple[int, ...]) -> Array:
    """`dy` less its mean under the probabilities `y`."""
    return dy - total(dy * y, over).astype(dy.dtype)


@_gradient_op("SoftmaxGrad", ["softmax", "grad_softmax"], "grad_x", Attr("axes", list[int], [-1]))
def softmax_grad(y: Array, dy: Array, *, axes: list[int], site: Site) -> Array:
    """The gradient of SoftmaxV2, from its output."""
    return y * _centred(dy, y, _named_axes(site.output, axes))


@_gradient_op(
    "SoftmaxGradExt",
    ["grad", "x1", "x2"],
    "y",
    Attr("axes", int, 1),
    Attr("keep_dims", bool, True, choices=(True,), inert=True),
)
def softmax_grad_ext(dy: Array, y: Array, scale: Array, *, axes: int, site: Site) -> Array:
    """The gradient of SoftmaxV2 from its output `x1`, times `x2`."""
    if scale.size != 1 and infer.broadcast_shapes(y.shape, scale.shape) != y.shape:
        raise GeError(f"x2 is {site.input('x2')}, which does not broadcast to {site.output}")
    return softmax_grad(y, dy, axes=[axes], site=site) * (scale.reshape(()) if scale.size == 1 else scale)


@_gradient_op("ConfusionSoftmaxGrad", ["grad", "x"], "y")
def confusion_softmax_grad(dy: Array, y: Array, *, site: Site) -> Array:
    """grad - sum(grad * x) over the last axis. Times x, that is the gradient of a softmax that gave x."""
    return _centred(dy, y, _named_axes(site.output, [-1]))


@_gradient_op("LogSoftmaxGrad", ["grad", "x"], "y", Attr("axis", list[int], [-1]))
def log_softmax_grad(dy: Array, y: Array, *, axis: list[int], site: Site) -> Array:
    """The gradient of LogSoftmaxV2, from its output `x`."""
    return dy - np.exp(y) * total(dy, _named_axes(site.output, axis, "axis")).astype(dy.dtype)
