"""Activation functions. Each keeps NaN.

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

from .._shared.axes import channel_axis, chosen_axis, require_single
from .._shared.elementwise import QUANTIZED, as_float, as_output, described, floating, in_floats, unary
from .._shared.error_function import erfc

SELU_ALPHA = 1.6732632423543772
SELU_SCALE = 1.0507009873554805


def _sigmoid(x: Array) -> Array:
    return 1 / (1 + np.exp(-x))


def _softplus(x: Array) -> Array:
    return np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x)))


def _softsign(x: Array) -> Array:
    return np.where(np.isinf(x), np.sign(x), x / (1 + np.abs(x)))


def _gelu_tanh(x: Array) -> Array:
    # (1 + tanh(u)) / 2 is sigmoid(2u), which does not cancel for negative u.
    return x * _sigmoid(2 * math.sqrt(2 / math.pi) * (x + 0.044715 * x * x * x))


for _type, _function, _types, _summary in (
    ("Relu", lambda x: np.maximum(x, 0), TensorType.REAL | QUANTIZED, "max(x, 0)."),
    ("Relu6", lambda x: np.clip(x, 0, 6), TensorType.REAL, "x limited to the range from 0 to 6."),
    ("Gelu", _gelu_tanh, TensorType.FLOAT, "GELU by tanh; GeluV2 has the exact one. -inf gives NaN."),
    ("FastGelu", lambda x: x * _sigmoid(1.702 * x), TensorType.FLOAT, "x * sigmoid(1.702 * x)."),
    ("HardSwish", lambda x: x * (np.clip(x + 3, 0, 6) / 6), TensorType.FLOAT, "x * relu6(x + 3) / 6."),
    ("Mish", lambda x: x * np.tanh(_softplus(x)), TensorType.FLOAT, "x * tanh(softplus(x))."),
    ("LogSigmoid", lambda x: -_softplus(-x), TensorType.FLOAT, "log(sigmoid(x))."),
    ("Softplus", _softplus, TensorType.FLOAT, "log(1 + exp(x))."),
    ("Softsign", _softsign, TensorType.FLOAT, "x / (1 + |x|)."),
):
    _selects = _type in ("Relu", "Relu6")
    reg_op(_type, *unary(_types), infer=infer.like(), kind="elementwise", rounds_once=_selects)(
        described(_function, _summary)
    )

for _type, _function, _summary in (
    ("Sigmoid", _sigmoid, "1 / (1 + exp(-x))."),
    ("Tanh", np.tanh, "The hyperbolic tangent of x."),
):
    _declare = reg_op(
        _type, *unary(TensorType.ORDINARY, TensorType.INEXACT), infer=floating, kind="elementwise"
    )
    _declare(in_floats(_function, _summary))


@reg_op(
    "LeakyRelu",
    *unary(TensorType.FLOAT),
    Attr("negative_slope", float, 0.0),
    infer=infer.like(),
    kind="elementwise",
)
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


def _prelu_rule(x: Spec, weight: Spec) -> Spec:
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
    infer=_prelu_rule,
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


@reg_op(
    "Elu",
    *unary(TensorType.FLOAT),
    Attr("alpha", float, 1.0),
    Attr("scale", float, 1.0),
    Attr("input_scale", float, 1.0),
    infer=infer.like(),
    kind="elementwise",
)
def elu(x: Array, *, alpha: float, scale: float, input_scale: float) -> Array:
    """scale * x where x is positive, else scale * alpha * (exp(input_scale * x) - 1)."""
    return scale * np.where(x > 0, x, alpha * np.expm1(input_scale * x))


@reg_op("Selu", *unary(TensorType.REAL), infer=infer.like(), kind="elementwise")
def selu(x: Array, *, site: Site) -> Array:
    """Elu with the constants that make it self-normalising, truncated for integers."""
    return as_output(elu(as_float(x), alpha=SELU_ALPHA, scale=SELU_SCALE, input_scale=1), site)


@reg_op(
    "GeluV2",
    *unary(TensorType.FLOAT),
    Attr("approximate", str, "none", choices=("none", "tanh")),
    infer=infer.like(),
    kind="elementwise",
)
def gelu_v2(x: Array, *, approximate: str) -> Array:
    """x times the normal distribution function of x, or its tanh approximation. -inf gives NaN."""
    return _gelu_tanh(x) if approximate == "tanh" else x * (erfc(-math.sqrt(0.5) * x) / 2)


@reg_op(
    "HardSigmoid",
    Input("input_x", TensorType.REAL),
    Output("output_y", TensorType.REAL),
    Attr("alpha", float, 0.16666666),
    Attr("beta", float, 0.5),
    infer=infer.like(),
    kind="elementwise",
)
def hard_sigmoid(x: Array, *, alpha: float, beta: float, site: Site) -> Array:
    """alpha * x + beta, limited to the range from 0 to 1, and truncated for integers."""
    return as_output(np.clip(alpha * as_float(x) + beta, 0, 1), site)


@reg_op("Swish", *unary(TensorType.FLOAT), Attr("scale", float, 1.0), infer=infer.like(), kind="elementwise")
def swish(x: Array, *, scale: float) -> Array:
    """x * sigmoid(scale * x)."""
    return x * _sigmoid(scale * x)


def _halved(x: Spec, *, dim: int) -> list[int]:
    dims, axis = list(x.dims), chosen_axis(x, dim, "dim")
    if not dims or (dims[axis] > 0 and dims[axis] % 2):
        raise GeError(f"x is {x}, which cannot be halved along axis {axis}")
    if dims[axis] != UNKNOWN_DIM:
        dims[axis] //= 2
    return dims


@reg_op(
    "SwiGlu",
    *unary(TensorType.FLOAT),
    Attr("dim", int, -1),
    infer=infer.shaped(_halved, format="x"),
    kind="other",
)
def swi_glu(x: Array, *, dim: int) -> Array:
    """Swish of the first half of `x` along `dim`, times the second half."""
    first, second = np.split(x, 2, dim)
    return swish(first, scale=1) * second


@reg_op(
    "GLU",
    *unary(TensorType.FLOAT),
    Attr("dim", int, -1),
    infer=infer.shaped(_halved, format="x"),
    kind="other",
)
def glu(x: Array, *, dim: int) -> Array:
    """The first half of `x` along `dim`, times the sigmoid of the second half."""
    first, second = np.split(x, 2, dim)
    return first * _sigmoid(second)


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
