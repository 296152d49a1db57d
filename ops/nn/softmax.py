"""Softmax and its logarithm, over any set of axes jointly."""

import numpy as np

from ge.error import GeError
from ge.graph import dtypes
from ge.graph.dtypes import Array
from ge.registry import Attr, Input, Output, Site, Spec, TensorType, reg_op

from .._shared.axes import chosen_axes, chosen_axis
from .._shared.elementwise import unary
from .._shared.summation import log_total_exp, total


def normalised_axes(site: Site) -> tuple[int, ...]:
    """The axes that a softmax or log-softmax node works over."""
    (x,), axes = site.inputs, site.attrs["axes"]
    assert x is not None
    if not axes:
        raise GeError("attribute 'axes' is empty, but must name an axis to normalise over")
    # GE marks a softmax from ONNX before opset 13, which takes in every axis from the named one on.
    if site.node.attrs.get("need_fusion") and x.rank > 2:
        axes = range(chosen_axis(x, axes[0]), x.rank)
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
