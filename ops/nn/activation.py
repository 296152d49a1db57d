"""Activation functions. Each but Threshold keeps NaN.

Where one is x times a gate, an infinity times a closed gate is NaN, as in GE's kernels: Gelu(-inf) is NaN.
"""

import math

import numpy as np

from ge.error import GeError, UnsupportedError
from ge.graph import dtypes
from ge.graph.casting import cast
from ge.graph.dtypes import Array
from ge.graph.shape import UNKNOWN_DIM, fits
from ge.registry import Attr, Input, OptionalInput, Output, Site, Spec, TensorType, infer, reg_op

from .._shared.axes import channel_axis, require_single
from .._shared.elementwise import (
    QUANTIZED,
    as_float,
    as_output,
    described,
    elementwise_op,
    floating,
    in_blocks,
    in_floats,
    unary,
)
from .._shared.error_function import erfc

SELU_ALPHA = 1.6732632423543772
SELU_SCALE = 1.0507009873554805
GELU_SCALE = 2 * math.sqrt(2 / math.pi)
GELU_CUBIC = 0.044715
FAST_GELU_SCALE = 1.702

# Attributes that an activation shares with its gradient.
ELU_ATTRS = Attr("alpha", float, 1.0), Attr("scale", float, 1.0), Attr("input_scale", float, 1.0)
FUSED_LEAKY_ATTRS = Attr("negative_slope", float, 0.2), Attr("scale", float, 1.414213562373)
HARD_SIGMOID_ATTRS = Attr("alpha", float, 0.16666666), Attr("beta", float, 0.5)
SOFTPLUS_ATTRS = Attr("beta", float, 1.0), Attr("threshold", float, 20.0)
APPROXIMATE = Attr("approximate", str, "none", choices=("none", "tanh"))
LAMBD = Attr("lambd", float, 0.5)


def sigmoid(x: Array) -> Array:
    return 1 / (1 + np.exp(-x))


def softplus(x: Array) -> Array:
    return np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x)))


def _softsign(x: Array) -> Array:
    return np.where(np.isinf(x), np.sign(x), x / (1 + np.abs(x)))


@in_blocks
def gelu_tanh(x: Array) -> Array:
    # (1 + tanh(u)) / 2 is sigmoid(2u), which does not cancel for negative u.
    return x * sigmoid(GELU_SCALE * (x + GELU_CUBIC * x * x * x))


@in_blocks
def normal_cdf(x: Array) -> Array:
    return erfc(-math.sqrt(0.5) * x) / 2


def _fast_gelu_v2(x: Array) -> Array:
    tail = 0.1444 * np.square(np.minimum(0.7071 * np.abs(x), 1.769) - 1.769)
    return x * np.where(x < 0, tail, 1 - tail)


for _type, _function, _types, _summary in (
    ("Relu", lambda x: np.maximum(x, 0), TensorType.REAL | QUANTIZED, "max(x, 0)."),
    ("Relu6", lambda x: np.clip(x, 0, 6), TensorType.REAL, "x limited to the range from 0 to 6."),
    ("Gelu", gelu_tanh, TensorType.FLOAT, "GELU by tanh; GeluV2 has the exact one. -inf gives NaN."),
    ("FastGelu", lambda x: x * sigmoid(FAST_GELU_SCALE * x), TensorType.FLOAT, "x * sigmoid(1.702 * x)."),
    ("FastGeluV2", _fast_gelu_v2, TensorType.FLOAT, "GELU with two parabolas in place of erf."),
    ("HardSwish", lambda x: x * (np.clip(x + 3, 0, 6) / 6), TensorType.FLOAT, "x * relu6(x + 3) / 6."),
    ("Mish", lambda x: x * np.tanh(softplus(x)), TensorType.FLOAT, "x * tanh(softplus(x))."),
    ("LogSigmoid", lambda x: -softplus(-x), TensorType.FLOAT, "log(sigmoid(x))."),
    ("Softplus", softplus, TensorType.FLOAT, "log(1 + exp(x))."),
    ("BNLL", softplus, TensorType.FLOAT, "Caffe's name for Softplus."),
    ("Softsign", _softsign, TensorType.FLOAT, "x / (1 + |x|)."),
):
    _selects = _type in ("Relu", "Relu6")
    reg_op(_type, *unary(_types), infer=infer.like(), kind="elementwise", rounds_once=_selects)(
        described(_function, _summary)
    )

for _type, _function, _summary in (
    ("Sigmoid", sigmoid, "1 / (1 + exp(-x))."),
    ("Tanh", np.tanh, "The hyperbolic tangent of x."),
):
    _declare = reg_op(
        _type, *unary(TensorType.ORDINARY, TensorType.INEXACT), infer=floating, kind="elementwise"
    )
    _declare(in_floats(_function, _summary))


@elementwise_op("LeakyRelu", ["x"], "y", Attr("negative_slope", float, 0.0))
def leaky_relu(x: Array, *, negative_slope: float) -> Array:
    """x where it is positive, else negative_slope * x."""
    return np.where(x > 0, x, x * negative_slope)


def slope_shape(x: Spec, weight: Spec) -> tuple[int, ...]:
    """The shape in which `weight` broadcasts to `x`."""
    if weight.size == 1:
        return ()
    if weight.rank == 1 and x.rank > 1:
        axis = channel_axis(x, "NCHW")
        if x.shape[axis] in (weight.size, UNKNOWN_DIM):
            return weight.shape + (1,) * (x.rank - 1 - axis)
    return weight.shape


def prelu_rule(x: Spec, weight: Spec) -> Spec:
    if x.has_rank and weight.is_static:
        slopes = slope_shape(x, weight)
        needed = [UNKNOWN_DIM if size == 1 else size for size in slopes]
        if len(slopes) > x.rank or not fits(needed, x.shape[x.rank - len(slopes) :]):
            raise GeError(
                f"weight is {weight}, which neither matches the channels of {x} nor broadcasts to it"
            )
    return x.like()


@reg_op(
    "PRelu",
    Input("x", TensorType.FLOAT),
    Input("weight", TensorType.FLOAT),
    Output("y", TensorType.FLOAT),
    infer=prelu_rule,
    promote=("x", "weight"),
    kind="per_channel",
)
def prelu(x: Array, weight: Array, *, site: Site) -> Array:
    """x where it is positive, else weight * x.

    A vector with one weight for each channel lies along the channel axis, which is 1 unless the format of `x`
    puts it last. Any other weight broadcasts.
    """
    slopes = weight.reshape(slope_shape(site.input("x"), site.input("weight")))
    return np.where(x > 0, x, x * slopes)


@elementwise_op("Elu", ["x"], "y", *ELU_ATTRS)
def elu(x: Array, *, alpha: float, scale: float, input_scale: float) -> Array:
    """scale * x where x is positive, else scale * alpha * (exp(input_scale * x) - 1)."""
    return scale * np.where(x > 0, x, alpha * np.expm1(input_scale * x))


@reg_op("Selu", *unary(TensorType.REAL), infer=infer.like(), kind="elementwise")
def selu(x: Array, *, site: Site) -> Array:
    """Elu with the constants that make it self-normalising, truncated for integers."""
    return as_output(elu(as_float(x), alpha=SELU_ALPHA, scale=SELU_SCALE, input_scale=1), site)


@elementwise_op("Celu", ["x"], "y", *(Attr(name, float, 1.0) for name in ("alpha1", "alpha2", "alpha3")))
def celu(x: Array, *, alpha1: float, alpha2: float, alpha3: float) -> Array:
    """alpha1 * (exp(x / alpha2) - 1) where x is negative, else alpha3 * x."""
    if alpha2 == 0:
        raise GeError("the alpha that divides x is 0")
    return np.where(x < 0, alpha1 * np.expm1(x / alpha2), alpha3 * x)


@elementwise_op("CeluV2", ["x"], "y", Attr("alpha", float, 1.0))
def celu_v2(x: Array, *, alpha: float) -> Array:
    """alpha * (exp(x / alpha) - 1) where x is negative, else x."""
    return celu(x, alpha1=alpha, alpha2=alpha, alpha3=1)


@elementwise_op("SoftplusV2", ["x"], "y", *SOFTPLUS_ATTRS)
def softplus_v2(x: Array, *, beta: float, threshold: float) -> Array:
    """softplus(beta * x) / beta, or just x where beta * x is above `threshold`."""
    return np.where(beta * x > threshold, x, softplus(beta * x) / beta)


@elementwise_op("Relu6D", ["x"], "y", Attr("scale", float, 1.0), types=TensorType.REAL)
def relu6_d(x: Array, *, scale: float, site: Site) -> Array:
    """x limited to the range from 0 to 6 * scale, and truncated for integers."""
    return as_output(np.minimum(np.maximum(as_float(x), 0), 6 * scale), site)


@elementwise_op("FusedBiasLeakyRelu", ["x", "bias"], "y", *FUSED_LEAKY_ATTRS)
def fused_bias_leaky_relu(x: Array, bias: Array, *, negative_slope: float, scale: float) -> Array:
    """scale * leaky_relu(x + bias)."""
    return scale * leaky_relu(x + bias, negative_slope=negative_slope)


@elementwise_op("HardShrink", ["input_x"], "output_y", LAMBD, rounds_once=True)
def hard_shrink(x: Array, *, lambd: float) -> Array:
    """0 where |x| is at most `lambd`, and x elsewhere."""
    return np.where(np.abs(x) <= lambd, 0, x)


@elementwise_op("SoftShrink", ["input_x"], "output_y", LAMBD, rounds_once=True)
def soft_shrink(x: Array, *, lambd: float) -> Array:
    """x moved toward 0 by `lambd`, but not past it."""
    if lambd < 0:
        raise GeError(f"attribute 'lambd' is {lambd}, but must not be negative")
    return x - np.clip(x, -lambd, lambd)


@elementwise_op("Threshold", ["x"], "y", Attr("threshold", float, 0.0), rounds_once=True)
def step(x: Array, *, threshold: float) -> Array:
    """1 where x is above `threshold`, and 0 elsewhere."""
    return (x > threshold).astype(x.dtype)


@elementwise_op("GeluV2", ["x"], "y", APPROXIMATE)
def gelu_v2(x: Array, *, approximate: str) -> Array:
    """x times the normal distribution function of x, or its tanh approximation. -inf gives NaN."""
    return gelu_tanh(x) if approximate == "tanh" else x * normal_cdf(x)


@elementwise_op("HardSigmoid", ["input_x"], "output_y", *HARD_SIGMOID_ATTRS, types=TensorType.REAL)
def hard_sigmoid(x: Array, *, alpha: float, beta: float, site: Site) -> Array:
    """alpha * x + beta, limited to the range from 0 to 1, and truncated for integers."""
    return as_output(np.clip(alpha * as_float(x) + beta, 0, 1), site)


@reg_op("Swish", *unary(TensorType.FLOAT), Attr("scale", float, 1.0), infer=infer.like(), kind="elementwise")
def swish(x: Array, *, scale: float) -> Array:
    """x * sigmoid(scale * x)."""
    return x * sigmoid(scale * x)


def _threshold_rule(x: Spec, threshold: Spec, value: Spec | None) -> Spec:
    for name, operand in (("threshold", threshold), ("value", value)):
        if operand is not None and not fits(operand.shape, x.shape):
            require_single(operand, name)
    return x.like()


def _repeated(operand: Array, name: str) -> Array:
    """One value, perhaps repeated in the shape of x. What GE makes of values that differ is not published."""
    if np.unique(operand).size > 1:
        raise UnsupportedError(f"a {name} whose elements differ is not implemented")
    return operand.reshape(()) if operand.size == 1 else operand


@reg_op(
    "ThresholdV2",
    Input("x", TensorType.REAL),
    Input("threshold", TensorType.REAL),
    OptionalInput("value", TensorType.REAL),
    Output("y", TensorType.REAL),
    infer=_threshold_rule,
    kind="elementwise",
)
def threshold_v2(x: Array, threshold: Array, value: Array | None) -> Array:
    """`value`, or 0 without one, where x is at most `threshold`, and x elsewhere."""
    filler = 0 if value is None else cast(_repeated(value, "value"), dtypes.from_numpy(x.dtype))
    return np.where(x <= _repeated(threshold, "threshold"), filler, x)


@reg_op(
    "Dropout",
    *unary(TensorType.FLOAT),
    Attr("dropout_ratio", float, 0.5, inert=True),
    Attr("scale_train", bool, True, choices=(True,), inert=True),
    Attr("alpha", float, 1.0, choices=(1.0,), inert=True),
    Attr("beta", float, 0.0, choices=(0.0,), inert=True),
    infer=infer.like(),
    kind="movement",
)
def dropout(x: Array) -> Array:
    """x unchanged: this is the dropout of inference, which drops nothing."""
    return x
