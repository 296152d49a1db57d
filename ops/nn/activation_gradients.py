"""Gradients of the activation functions. A kernel calls the forward input x, and the forward output y."""

import math

import numpy as np

from ge.error import GeError
from ge.graph.dtypes import Array
from ge.registry import Attr, Input, OptionalInput, Output, Site, Spec, TensorType, infer, reg_op

from .._shared.elementwise import as_float, as_output, elementwise_op
from .._shared.summation import total
from .activation import (
    APPROXIMATE,
    ELU_ATTRS,
    FAST_GELU_SCALE,
    FUSED_LEAKY_ATTRS,
    GELU_CUBIC,
    GELU_SCALE,
    HARD_SIGMOID_ATTRS,
    LAMBD,
    SELU_ALPHA,
    SELU_SCALE,
    SOFTPLUS_ATTRS,
    normal_cdf,
    prelu_rule,
    sigmoid,
    slope_shape,
    softplus,
)

FAMILY = "activation"

_FROM_FEATURES = ("gradients", "features"), "backprops"
_COMPLEX_CONJ = Attr("complex_conj", bool, False)


def swish_slope(x: Array) -> Array:
    """The derivative of x * sigmoid(x)."""
    return sigmoid(x) * (1 + x * sigmoid(-x))


@elementwise_op("ReluGrad", *_FROM_FEATURES, types=TensorType.REAL, rounds_once=True)
def relu_grad(dy: Array, x: Array) -> Array:
    """The gradient of Relu. It multiplies by 0 or 1, so an infinite gradient that is blocked gives NaN."""
    return dy * ~(x <= 0)


@elementwise_op("Relu6Grad", *_FROM_FEATURES, rounds_once=True)
def relu6_grad(dy: Array, x: Array) -> Array:
    """The gradient of Relu6, which is 0 at both corners."""
    return np.where((x > 0) & (x < 6), dy, 0)


@elementwise_op(
    "ThresholdGradV2D", *_FROM_FEATURES, Attr("threshold", float), types=TensorType.REAL, rounds_once=True
)
def threshold_grad(dy: Array, x: Array, *, threshold: float) -> Array:
    """The gradient of ThresholdV2."""
    return np.where(x <= threshold, 0, dy)


@elementwise_op(
    "HardtanhGrad",
    ["result", "grad"],
    "y",
    Attr("min_val", float, -1.0),
    Attr("max_val", float, 1.0),
    rounds_once=True,
)
def hardtanh_grad(x: Array, dy: Array, *, min_val: float, max_val: float) -> Array:
    """The gradient of limiting to a range, which is 0 at both ends."""
    return np.where((x <= min_val) | (x >= max_val), 0, dy)


def shrink_grad(dy: Array, x: Array, *, lambd: float) -> Array:
    """The gradient of HardShrink and of SoftShrink."""
    return np.where(np.abs(x) <= lambd, 0, dy)


elementwise_op("HardShrinkGrad", *_FROM_FEATURES, LAMBD, rounds_once=True)(shrink_grad)
elementwise_op("SoftShrinkGrad", ["input_grad", "input_x"], "output_y", LAMBD, rounds_once=True)(shrink_grad)


@elementwise_op("LeakyReluGrad", *_FROM_FEATURES, Attr("negative_slope", float, 0.0))
def leaky_relu_grad(dy: Array, x: Array, *, negative_slope: float) -> Array:
    """The gradient of LeakyRelu."""
    return np.where(x > 0, dy, dy * negative_slope)


@elementwise_op("FusedBiasLeakyReluGrad", ["y_grad", "features"], "x_grad", *FUSED_LEAKY_ATTRS)
def fused_bias_leaky_relu_grad(dy: Array, biased: Array, *, negative_slope: float, scale: float) -> Array:
    """The gradient of FusedBiasLeakyRelu, from x + bias."""
    return scale * leaky_relu_grad(dy, biased, negative_slope=negative_slope)


def _prelu_grad_rule(grads: Spec, features: Spec, weights: Spec) -> tuple[Spec, Spec]:
    infer.same_shape(grads=grads.shape, features=features.shape)
    return prelu_rule(features, weights), weights.like()


@reg_op(
    "PReluGrad",
    Input("grads", TensorType.FLOAT),
    Input("features", TensorType.FLOAT),
    Input("weights", TensorType.FLOAT),
    Output("dx", TensorType.FLOAT),
    Output("da", TensorType.FLOAT),
    infer=_prelu_grad_rule,
    promote=("grads", "features", "weights"),
    kind="reduction",
)
def prelu_grad(dy: Array, x: Array, weights: Array, *, site: Site) -> tuple[Array, Array]:
    """The gradients of PRelu for its input and its weights."""
    slopes = weights.reshape(slope_shape(site.input("features"), site.input("weights")))
    shared = tuple(axis for axis in range(-x.ndim, 0) if axis < -slopes.ndim or slopes.shape[axis] == 1)
    return np.where(x > 0, dy, dy * slopes), total(np.where(x > 0, 0, dy * x), shared).reshape(weights.shape)


@elementwise_op("SigmoidGrad", ["y", "dy"], "z", _COMPLEX_CONJ, types=TensorType.INEXACT)
def sigmoid_grad(y: Array, dy: Array, *, complex_conj: bool) -> Array:
    """The gradient of Sigmoid, from its output, which `complex_conj` conjugates."""
    y = np.conj(y) if complex_conj else y
    return dy * (1 - y) * y


@elementwise_op("TanhGrad", ["y", "dy"], "z", _COMPLEX_CONJ, types=TensorType.INEXACT)
def tanh_grad(y: Array, dy: Array, *, complex_conj: bool) -> Array:
    """The gradient of Tanh, from its output, which `complex_conj` conjugates."""
    y = np.conj(y) if complex_conj else y
    return dy * (1 - y * y)


@elementwise_op("LogSigmoidGrad", ["grads", "features"], "backprops")
def log_sigmoid_grad(dy: Array, x: Array) -> Array:
    """The gradient of LogSigmoid."""
    return dy * sigmoid(-x)


@elementwise_op("HardSigmoidGrad", ["grads", "input_x"], "y", *HARD_SIGMOID_ATTRS)
def hard_sigmoid_grad(dy: Array, x: Array, *, alpha: float, beta: float) -> Array:
    """The gradient of HardSigmoid."""
    line = alpha * x + beta
    return np.where((line > 0) & (line < 1), dy * alpha, 0)


@elementwise_op("HardSwishGrad", ["grad", "x"], "y")
def hard_swish_grad(dy: Array, x: Array) -> Array:
    """The gradient of HardSwish. At -3 and 3 it has the slope of the curved part."""
    return dy * np.select([x < -3, x > 3], [0, 1], x / 3 + 0.5)


@elementwise_op("HardSwishGradV2", ["gradOutput", "self"], "out")
def hard_swish_grad_v2(dy: Array, x: Array) -> Array:
    """The gradient of HardSwish. At -3 and 3 it has the slopes of the straight parts."""
    return dy * np.select([x <= -3, x >= 3], [0, 1], x / 3 + 0.5)


@elementwise_op("EluGrad", ["grads", "activations"], "y")
def elu_grad(dy: Array, y: Array) -> Array:
    """The gradient of Elu with its default attributes, from its output."""
    return np.where(y < 0, dy * (y + 1), dy)


@elementwise_op("EluGradV2", ["grads", "activations"], "y", *ELU_ATTRS, Attr("is_result", bool, False))
def elu_grad_v2(
    dy: Array, activations: Array, *, alpha: float, scale: float, input_scale: float, is_result: bool
) -> Array:
    """The gradient of Elu, from its output if `is_result`, else from its input."""
    if is_result and alpha < 0:
        raise GeError(f"attribute 'alpha' is {alpha}, so the output of Elu does not tell the sign of x")
    curve = activations + alpha * scale if is_result else alpha * scale * np.exp(input_scale * activations)
    return dy * np.where(activations <= 0, input_scale * curve, scale)


@elementwise_op("SeluGrad", ["gradients", "outputs"], "y", types=TensorType.REAL)
def selu_grad(dy: Array, y: Array, *, site: Site) -> Array:
    """The gradient of Selu, from its output, truncated for integers."""
    dx = elu_grad_v2(dy, as_float(y), alpha=SELU_ALPHA, scale=SELU_SCALE, input_scale=1, is_result=True)
    return as_output(dx, site)


@elementwise_op("GeluGradV2", ["dy", "x"], "z", APPROXIMATE)
def gelu_grad_v2(dy: Array, x: Array, *, approximate: str) -> Array:
    """The gradient of GeluV2."""
    if approximate == "none":
        return dy * (normal_cdf(x) + x * np.exp(-x * x / 2) / math.sqrt(2 * math.pi))
    inner = GELU_SCALE * (x + GELU_CUBIC * x * x * x)
    gate = sigmoid(inner)
    # Multiplied in this order, a gate that is flat gives 0 before the cube of x can overflow.
    rise = gate * sigmoid(-inner) * x
    return dy * (gate + GELU_SCALE * (rise + 3 * GELU_CUBIC * rise * x * x))


@elementwise_op("GeluGrad", ["dy", "x", "y"], "z")
def gelu_grad(dy: Array, x: Array, y: Array) -> Array:
    """The gradient of Gelu, which is the tanh approximation. The values of y are not used."""
    return gelu_grad_v2(*np.broadcast_arrays(dy, x, y)[:2], approximate="tanh")


@elementwise_op("FastGeluGrad", ["dy", "x"], "z")
def fast_gelu_grad(dy: Array, x: Array) -> Array:
    """The gradient of FastGelu."""
    return dy * swish_slope(FAST_GELU_SCALE * x)


@elementwise_op("SiluGrad", ["dy", "x"], "dx")
def silu_grad(dy: Array, x: Array) -> Array:
    """The gradient of x * sigmoid(x)."""
    return dy * swish_slope(x)


@elementwise_op("SwishGrad", ["grad", "x", "y"], "grad_x", Attr("scale", float, 1.0))
def swish_grad(dy: Array, x: Array, y: Array, *, scale: float) -> Array:
    """The gradient of Swish. The values of y are not used."""
    return silu_grad(*np.broadcast_arrays(dy, scale * x, y)[:2])


@reg_op(
    "MishGrad",
    Input("grad", TensorType.FLOAT),
    Input("x", TensorType.FLOAT),
    OptionalInput("tanhx", TensorType.FLOAT),
    Output("x_grad", TensorType.FLOAT),
    infer=infer.broadcast(),
    promote=("grad", "x", "tanhx"),
    kind="elementwise",
)
def mish_grad(dy: Array, x: Array, tanhx: Array | None) -> Array:
    """The gradient of Mish. `tanhx` is tanh(softplus(x)), if the forward pass kept it."""
    gate = np.tanh(softplus(x)) if tanhx is None else tanhx
    return dy * (gate + x * sigmoid(x) * (1 - gate * gate))


@elementwise_op("SoftplusGrad", *_FROM_FEATURES)
def softplus_grad(dy: Array, x: Array) -> Array:
    """The gradient of Softplus."""
    return dy * sigmoid(x)


@elementwise_op("SoftplusV2Grad", ["input_gradients", "input_features"], "output_backprops", *SOFTPLUS_ATTRS)
def softplus_v2_grad(dy: Array, x: Array, *, beta: float, threshold: float) -> Array:
    """The gradient of SoftplusV2."""
    return np.where(beta * x > threshold, dy, dy * sigmoid(beta * x))


@elementwise_op("SoftsignGrad", ["gradients", "features"], "output")
def softsign_grad(dy: Array, x: Array) -> Array:
    """The gradient of Softsign."""
    return dy / np.square(1 + np.abs(x))
