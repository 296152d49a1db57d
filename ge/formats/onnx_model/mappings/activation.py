"""Activations."""

import math

from ....graph import DataType
from ..builder import Value
from ..table import Call, maps, renames, same_inputs

_LARGEST_FLOAT16 = 65504

same_inputs({type: type for type in ("HardSwish", "Mish", "Relu", "Sigmoid", "Softplus", "Tanh")})
renames("Gelu", "GeluV2", approximate="approximate")
renames("HardSigmoid", "HardSigmoid", alpha="alpha", beta="beta")
renames("LeakyRelu", "LeakyRelu", alpha="negative_slope")
renames("Swish", "Swish", alpha="scale")


@maps("Elu", "Selu")
def elu(call: Call, x: Value, *, alpha: float, gamma: float = 1.0) -> Value:
    return x.op("Elu", alpha=alpha, scale=gamma)


@maps("Celu")
def celu(call: Call, x: Value, *, alpha: float) -> Value:
    """ONNX's function, `alpha * Elu(x / alpha)`, is wrong for a negative alpha, and can overflow."""
    wide = x.widened()
    return (wide < 0).where((wide / alpha).op("Expm1") * alpha, wide).cast(x.dtype)


@maps("Softsign")
def softsign(call: Call, x: Value) -> Value:
    """At infinity, GE's gives the limit and ONNX's formula gives NaN."""
    return x.op("IsInf").where(x.like(math.nan), x.op("Softsign"))


@maps("PRelu")
def p_relu(call: Call, x: Value, slope: Value) -> Value:
    """GE's PRelu broadcasts a vector of slopes along the channels, and ONNX's along the last axis."""
    return (x < 0).where(x * slope, x)


@maps("Softmax", "LogSoftmax")
def softmax(call: Call, x: Value, *, axis: int) -> Value:
    """Before opset 13, all the axes from `axis` on count as one."""
    type = f"{call.type}V2"
    if (
        type == "SoftmaxV2"
        and call.part_of in ("Attention", "FlexAttention")
        and x.dtype is DataType.DT_FLOAT16
        and x.producer_inputs("Cast")
    ):
        # A cast just before is how Attention states `softmax_precision`, which applies to every step of
        # Softmax's function. SoftmaxV2 would take those steps in float32.
        return _softmax_in_steps(x, axis)
    if call.version >= 13 or axis == -1:
        return x.op(type, axes=[axis])
    if x.has_rank:
        return x.op(type, axes=range(x.axis(axis), x.rank))
    return x.op("Flatten", axis=axis).op(type, axes=[1]).reshape(x.dims())


def _softmax_in_steps(x: Value, axis: int) -> Value:
    """Each step rounds to float16, except a sum that it cannot hold, which would turn the row into zeros."""
    terms = (x - x.op("ReduceMax", [axis], keep_dims=True)).op("Exp").widened()
    total = terms.op("ReduceSum", [axis], keep_dims=True)
    rounded = total.clip(0, _LARGEST_FLOAT16).cast(x.dtype).widened()
    return (terms / (total < _LARGEST_FLOAT16).where(rounded, total)).cast(x.dtype)


@maps("Hardmax")
def hardmax(call: Call, x: Value, *, axis: int) -> Value:
    def along(x: Value, axis: int) -> Value:
        return x.op("ArgMaxV2", axis).op("OneHot", x.dim(axis), x.like(1), x.like(0), axis=x.axis(axis))

    return along(x, axis) if call.version >= 13 else along(x.op("Flatten", axis=axis), 1).reshape(x.dims())
