"""What the element-by-element families share: their usual ports, and their treatment of integers."""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any, TypeVar

import numpy as np

from ge.graph import DataType, dtypes
from ge.graph.casting import cast
from ge.graph.dtypes import Array
from ge.registry import Attr, Input, Output, Site, Spec, TensorType, infer, reg_op

QUANTIZED = TensorType(map(dtypes.parse, ["qint8", "qint16", "qint32", "quint8", "quint16"]))
FLOAT8 = TensorType(map(dtypes.parse, ["float8_e4m3fn", "float8_e5m2", "float8_e8m0"]))
ORDERED = TensorType.REAL | TensorType.BOOL
PAIR = ("x1", "x2")
_BLOCK = 1 << 14  # elements

Kernel = TypeVar("Kernel", bound=Callable[..., Any])


def unary(types: TensorType, result: TensorType | None = None) -> tuple[Input, Output]:
    """The ports of `y = f(x)`."""
    return Input("x", types), Output("y", result or types)


def binary(types: TensorType, result: TensorType | None = None) -> tuple[Input, Input, Output]:
    """The ports of `y = f(x1, x2)`."""
    return Input("x1", types), Input("x2", types), Output("y", result or types)


def is_exact(x: Array) -> bool:
    """Whether a kernel's operand holds integers or booleans."""
    return x.dtype.kind in "biu"


def as_float(x: Array) -> Array:
    return x.astype(np.float64) if is_exact(x) else x


def floating(x: Spec) -> Spec:
    """The rule of a function that gives float32 for integers and booleans."""
    return x.like(dtype=DataType.DT_FLOAT) if x.dtype in TensorType.INTEGER | TensorType.BOOL else x.like()


def as_output(y: Array, site: Site) -> Array:
    """A result that was computed in floats, truncated if the output holds integers."""
    return cast(np.asarray(y), site.output.dtype) if dtypes.is_integer(site.output.dtype) else y


def in_floats(function: Callable[[Array], Array], summary: str) -> Callable[..., Array]:
    """The kernel that applies `function` to floats, whatever the types of its input and its output."""

    def kernel(x: Array, *, site: Site) -> Array:
        return as_output(function(as_float(x)), site)

    kernel.__doc__ = summary
    return kernel


def described(function: Callable[..., Array], summary: str) -> Callable[..., Array]:
    """The kernel that is just `function`, with a summary of its own for the operator reference."""

    def kernel(*operands: Array) -> Array:
        return function(*operands)

    kernel.__doc__ = summary
    return kernel


def elementwise_op(
    type: str,
    inputs: Sequence[str],
    output: str,
    *attrs: Attr,
    types: TensorType = TensorType.FLOAT,
    **traits: Any,
) -> Callable[[Kernel], Kernel]:
    """`reg_op` for an operator whose inputs all broadcast, and are promoted to the type of its one output."""
    ports: list[Input | Output] = [*(Input(name, types) for name in inputs), Output(output, types)]
    return reg_op(
        type, *ports, *attrs, infer=infer.broadcast(), promote=tuple(inputs), kind="elementwise", **traits
    )


def in_blocks(function: Callable[[Array], Array]) -> Callable[[Array], Array]:
    """Apply a function of each element block by block, so that its many temporary arrays stay small."""

    @wraps(function)
    def blockwise(x: Array) -> Array:
        if x.size <= _BLOCK:
            return function(x)
        flat = x.ravel() if x.flags.c_contiguous else x.flat  # which copies slowly, but only a block
        y = np.empty(x.size, function(flat[:1]).dtype)
        for at in range(0, x.size, _BLOCK):
            y[at : at + _BLOCK] = function(flat[at : at + _BLOCK])
        return y.reshape(x.shape)

    return blockwise
