"""What each elementwise operator computes, as a formula of traced float32 values.

A bool is 0 or 1, and integers are int32. A formula does its reference kernel's arithmetic in the same order,
so only those that call `approximations` may differ from it, in the last places.
"""

import math
import operator
from collections.abc import Callable
from functools import reduce
from typing import NamedTuple

from ge.graph import DataType
from ge.registry import Site, Spec

from ..._shared.axes import channel_axis
from ...nn import channel_normalisation
from ...nn.activation import SELU_ALPHA, SELU_SCALE, slope_shape
from ..runtime import approximations
from ..runtime.approximations import clamp_max, clamp_min, exp_nonpositive, expm1, log1p, sigmoid, tanh
from ..runtime.elements import INTEGERS, STORAGE
from ..runtime.tracing import Operand, Traced, where

_MAX_OPERANDS = 8
_NOT_IN_FLOAT64 = ("Log", "Log1p", "Softplus", "LogSigmoid", "Mish")  # they take logarithms


class NodeFormula(NamedTuple):
    """How one node is computed: `FORMULAS[formula](*inputs, *scalars)`."""

    formula: str
    scalars: tuple[float, ...]
    shapes: list[tuple[int, ...]]  # of the inputs, aligned for broadcasting


def _maximum(a: Traced, b: Traced) -> Traced:
    return where(a.is_nan(), a, where(a > b, a, b))


def _minimum(a: Traced, b: Traced) -> Traced:
    return where(a.is_nan(), a, where(a < b, a, b))


def _at_least(x: Traced, low: Operand) -> Traced:
    """`_maximum`, for a bound that is not NaN."""
    return where(x <= low, low, x)


def _at_most(x: Traced, high: Operand) -> Traced:
    return where(x >= high, high, x)


def _relu(x: Traced) -> Traced:
    return _at_least(x, 0)


def _clip(x: Traced, low: float, high: float) -> Traced:
    return clamp_max(clamp_min(x, low), high)


def _gelu(x: Traced) -> Traced:
    # The approximation tends to the limit, 0, where the reference kernel's product is NaN.
    return where(x.equals(-math.inf), x * 0, approximations.gelu(x))


def _gelu_tanh(x: Traced) -> Traced:
    return x * sigmoid(2 * math.sqrt(2 / math.pi) * (x + 0.044715 * x * x * x))


def _softplus(x: Traced) -> Traced:
    return _relu(x) + log1p(exp_nonpositive(-abs(x)))


def _leaky(x: Traced, slope: Traced) -> Traced:
    return where(x > 0, x, x * slope)


def _choose(condition: Traced, chosen: Traced, otherwise: Traced) -> Traced:
    return where(condition.equals(0), otherwise, chosen)


def _predicate(holds: Callable[..., Traced]) -> Callable[..., Traced]:
    return lambda *operands: where(holds(*operands), operands[0].like(1), 0)


def _batch_norm(
    x: Traced, scale: Traced, offset: Traced, mean: Traced, variance: Traced, epsilon: Traced
) -> Traced:
    return (x - mean) * (scale * (1 / (variance + epsilon).call("sqrt"))) + offset


_PREDICATES: dict[str, Callable[..., Traced]] = {
    "Less": _predicate(operator.lt),
    "LessEqual": _predicate(operator.le),
    "Greater": _predicate(operator.gt),
    "GreaterEqual": _predicate(operator.ge),
    "Equal": _predicate(lambda a, b: a.equals(b)),
    "NotEqual": _predicate(lambda a, b: a.equals(b) ^ 1),
    "IsNan": _predicate(lambda x: x.is_nan()),
    "LogicalNot": _predicate(lambda x: x.equals(0)),
}

FORMULAS: dict[str, Callable[..., Traced]] = {
    **_PREDICATES,
    **dict.fromkeys(["Add", "Adds", "BiasAdd"], operator.add),
    **dict.fromkeys(["Mul", "Muls"], operator.mul),
    **dict.fromkeys(["Div", "RealDiv"], operator.truediv),
    **dict.fromkeys(["Axpy", "AxpyV2"], lambda a, b, alpha: a + b * alpha),
    **dict.fromkeys(["Select", "SelectV2"], _choose),
    **dict.fromkeys(["LeakyRelu", "PRelu"], _leaky),
    "Sub": operator.sub,
    "Neg": operator.neg,
    "Abs": operator.abs,
    "AddN": lambda *terms: reduce(operator.add, terms),
    "Cast": lambda x: x,
    "MaskedFill": lambda x, mask, value: _choose(mask, value, x),
    "Maximum": _maximum,
    "Minimum": _minimum,
    "ClipByValue": lambda x, low, high: _maximum(_minimum(x, high), low),
    "ClipByValueV2": lambda x, low, high: _minimum(_maximum(x, low), high),
    "ClipByValue numbers": lambda x, low, high: _at_least(_at_most(x, high), low),
    "ClipByValueV2 numbers": lambda x, low, high: _at_most(_at_least(x, low), high),
    "Square": lambda x: x * x,
    "SquaredDifference": lambda a, b: (a - b) * (a - b),
    "Pow 2": lambda x, _: x * x,
    "Pow 3": lambda x, _: x * x * x,
    "Round": lambda x: x.call("rint"),
    "Sqrt": lambda x: x.call("sqrt"),
    "Rsqrt": lambda x: 1 / x.call("sqrt"),
    "Reciprocal": lambda x: 1 / x,
    "BNInfer": _batch_norm,
    "Exp": approximations.exp,
    "Expm1": expm1,
    "Log": approximations.log,
    "Log1p": log1p,
    "Erf": approximations.erf,
    "Tanh": tanh,
    "Sigmoid": sigmoid,
    "Relu": _relu,
    "Relu6": lambda x: _clip(x, 0, 6),
    "Gelu": _gelu_tanh,
    "GeluV2 tanh": _gelu_tanh,
    "GeluV2 none": _gelu,
    "FastGelu": lambda x: x * sigmoid(1.702 * x),
    "Swish": lambda x, scale: x * sigmoid(scale * x),
    "HardSwish": lambda x: x * (_clip(x + 3, 0, 6) / 6),
    "HardSigmoid": lambda x, alpha, beta: _clip(alpha * x + beta, 0, 1),
    "Softplus": _softplus,
    "LogSigmoid": lambda x: -_softplus(-x),
    "Mish": lambda x: x * tanh(_softplus(x)),
    "Elu": lambda x, alpha, scale, input_scale: scale * where(x > 0, x, alpha * expm1(input_scale * x)),
    "Selu": lambda x, alpha, scale: scale * where(x > 0, x, alpha * expm1(x)),
}


def _is_known_number(spec: Spec) -> bool:
    return spec.size == 1 and spec.value is not None and not math.isnan(spec.item())


def _takes_integers(name: str, types: list[DataType]) -> bool:
    if name == "Cast":
        return types != [DataType.DT_INT32, DataType.DT_BF16]  # through float32 it would round twice
    return name in ("Add", "Sub", "Mul") and set(types) == {DataType.DT_INT32}


def formula_for(site: Site) -> NodeFormula | None:
    """None if no formula fits the node's types and attributes."""
    inputs, output = [spec for spec in site.inputs if spec is not None], site.output
    types = [spec.dtype for spec in (*inputs, output)]
    if len(inputs) > _MAX_OPERANDS or not STORAGE.keys() >= set(types):
        return None
    if DataType.DT_DOUBLE in types and (len(set(types)) > 1 or site.node.type in _NOT_IN_FLOAT64):
        return None
    if not INTEGERS.isdisjoint(types) and not _takes_integers(site.node.type, types):
        return None
    if output.dtype is DataType.DT_BOOL and site.node.type not in (*_PREDICATES, "Cast"):
        return None
    name, attrs = site.node.type, site.attrs
    shapes = [spec.shape for spec in inputs]
    match name:
        case "Exp" | "Log":
            is_default = (attrs["base"], attrs["scale"], attrs["shift"]) == (-1, 1, 0)
            return NodeFormula(name, (), shapes) if is_default else None
        case "Pow" if inputs[1].size == 1 and inputs[1].value is not None:
            name += f" {inputs[1].item():.17g}"
        case "Round" if attrs["decimals"]:
            return None
        case "ClipByValue" | "ClipByValueV2" if all(map(_is_known_number, inputs[1:])):
            name += " numbers"
        case "Selu":
            return NodeFormula(name, (SELU_ALPHA, SELU_SCALE), shapes)
        case "GeluV2":
            name += f" {attrs['approximate']}"
        case "Select":
            shapes[0] += (1,) * (output.rank - len(shapes[0]))
        case "PRelu":
            shapes[1] = slope_shape(*inputs)
        case "BiasAdd":
            shapes[1] += (1,) * (output.rank - 1 - channel_axis(inputs[0], attrs["data_format"]))
        case "BNInfer":
            ones = (1,) * (output.rank - 1 - channel_normalisation.channel_axis(site))
            shapes[1:] = [(spec.size, *ones) for spec in inputs[1:]]
    # Every float attribute of these operators is an operand, in the order of its declaration.
    scalars = tuple(value for value in attrs.values() if isinstance(value, float))
    return NodeFormula(name, scalars, shapes) if name in FORMULAS else None
