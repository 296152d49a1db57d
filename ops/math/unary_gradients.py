"""Gradients of the mathematical functions. A kernel calls the forward input x, and the forward output y."""

import numpy as np

from ge.graph.dtypes import Array
from ge.registry import TensorType

from .._shared.elementwise import described, elementwise_op, is_exact
from .division import truncate_div

FAMILY = "unary"

# GE calls the first input y, whichever of the two it holds.
for _type, _function, _summary in (
    ("AsinGrad", lambda x, dy: dy / np.sqrt((1 - x) * (1 + x)), "The gradient of Asin, from its input."),
    ("AcosGrad", lambda x, dy: -dy / np.sqrt((1 - x) * (1 + x)), "The gradient of Acos, from its input."),
    ("AtanGrad", lambda x, dy: dy / (1 + x * x), "The gradient of Atan, from its input."),
    ("AsinhGrad", lambda y, dy: dy / np.cosh(y), "The gradient of Asinh, from its output."),
    (
        "AcoshGrad",
        lambda x, dy: dy / np.sqrt((x - 1) * (x + 1)),
        "The gradient of Acosh, from its input. TensorFlow's takes the output.",
    ),
    ("SqrtGrad", lambda y, dy: dy / (2 * y), "The gradient of Sqrt, from its output."),
):
    elementwise_op(_type, ["y", "dy"], "z")(described(_function, _summary))


@elementwise_op("RsqrtGrad", ["y", "dy"], "z", types=TensorType.FLOAT | TensorType.SIGNED)
def rsqrt_grad(y: Array, dy: Array) -> Array:
    """The gradient of Rsqrt, from its output. Wide integers truncate dy * y / 2, and int8 the result."""
    if y.dtype == np.int8:
        return truncate_div(dy * y.astype(np.int64) ** 3, np.array(-2)).astype(np.int8)
    return (truncate_div(dy * y, np.array(-2, y.dtype)) if is_exact(y) else dy * y / -2) * (y * y)


@elementwise_op("InvGrad", ["x", "grad"], "y", types=TensorType.FLOAT | TensorType.SIGNED)
def inv_grad(y: Array, dy: Array) -> Array:
    """The gradient of Inv, from its output."""
    return -dy * y * y
