"""The Foreach family: an element-by-element operation on every tensor of a list, as in `torch._foreach_*`.

Tensors at the same position of several lists have one shape and type. A coefficient is one value for all
positions or, if its port is called `scalars`, one value for each.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ge.error import GeError, UnsupportedError
from ge.graph import DataType
from ge.graph.dtypes import Array
from ge.registry import Attr, DynamicInput, DynamicOutput, Input, Site, Spec, TensorType, holds, infer, reg_op

from .._shared.axes import require_single
from .._shared.elementwise import is_exact
from .._shared.error_function import erf, erfc
from .._shared.summation import accumulator
from ..nn.activation import sigmoid
from .arithmetic import lerp, power
from .division import div_no_nan
from .unary import sign

_FLOAT, _REAL = TensorType.FLOAT, TensorType.REAL
_EACH = "scalars"


def _rule(*operands: list[Spec] | Spec, site: Site) -> list[Spec]:
    named = dict(zip((port.name for port in site.operator.inputs), operands, strict=True))
    lists = {name: entry for name, entry in named.items() if isinstance(entry, list)}
    (first, tensors), *_ = lists.items()
    for name, entry in named.items():
        if isinstance(entry, Spec) and name != _EACH:
            require_single(entry, name)
        elif (count := len(entry) if isinstance(entry, list) else entry.size) not in (len(tensors), -1):
            raise GeError(f"{first} has {len(tensors)} tensors, but {name} has {count} entries")
    if site.operator.outputs and site.output_count != len(tensors):
        raise GeError(f"{first} has {len(tensors)} tensors, but the node has {site.output_count} outputs")
    return _results(lists)[: site.output_count]


def _results(lists: dict[str, list[Spec]]) -> list[Spec]:
    results = []
    for at, specs in enumerate(zip(*lists.values(), strict=True)):
        shapes = {f"{name}{at}": spec.shape for name, spec in zip(lists, specs, strict=True)}
        if len({spec.dtype for spec in specs} - {DataType.DT_UNDEFINED}) > 1:
            raise GeError(
                f"{' and '.join(shapes)} must have one type, but are {' and '.join(map(str, specs))}"
            )
        results.append(specs[0].like(shape=infer.same_shape(**shapes)))
    return results


def _coefficient(values: Array, at: int, x: Array) -> Array:
    """The coefficient at a position of the list, in the type that `x` is computed in."""
    value: Array = values.flat[at if values.size > 1 else 0]
    if is_exact(x) and value % 1:
        raise GeError(f"the coefficient {value} is no whole number, but the tensors hold integers")
    return np.asarray(value).astype(x.dtype)


def _for_each(function: Callable[..., Array], summary: str) -> Callable[..., list[Array]]:
    def kernel(*operands: list[Array] | Array, **attrs: Any) -> list[Array]:
        tensors = next(entry for entry in operands if isinstance(entry, list))
        return [
            function(
                *(entry[at] if isinstance(entry, list) else _coefficient(entry, at, x) for entry in operands),
                **attrs,
            )
            for at, x in enumerate(tensors)
        ]

    kernel.__doc__ = summary
    return kernel


def _declare(
    name: str,
    inputs: str,
    function: Callable[..., Array],
    formula: str,
    types: TensorType = _REAL,
    *attrs: Attr,
    forms: Sequence[str] = ("", "Inplace"),
) -> None:
    """Declare `Foreach<name>` and `Foreach<name>Inplace`. In `inputs`, a star marks a list."""
    ports: list[Input] = []
    for word in inputs.split():
        port = word.removesuffix("*")
        held = holds.DIVISOR if formula.endswith(f"/ {port}") else None
        ports.append(Input(port, _REAL, held) if port == word else DynamicInput(port, types, held))
    for form in forms:
        outputs, updates = ([], [ports[0].name]) if form else ([DynamicOutput("y", types)], [])
        summary = f"For each tensor{', in place' if form else ''}: {formula}."
        reg_op(f"Foreach{name}{form}", *ports, *outputs, *attrs, infer=_rule, kind="other", updates=updates)(
            _for_each(function, summary)
        )


_PURE = ("",)  # GE has no Inplace form of these

_FUNCTIONS: dict[str, Callable[[Array], Array]] = {
    "ACos": np.arccos,
    "ASin": np.arcsin,
    "ATan": np.arctan,
    "Cos": np.cos,
    "Cosh": np.cosh,
    "Exp": np.exp,
    "Expm1": np.expm1,
    "Log": np.log,
    "Log10": np.log10,
    "Log1p": np.log1p,
    "Log2": np.log2,
    "Reciprocal": np.reciprocal,
    "Sigmoid": sigmoid,
    "Sin": np.sin,
    "Sinh": np.sinh,
    "Sqrt": np.sqrt,
    "Tan": np.tan,
    "Tanh": np.tanh,
}
for _name, _function in _FUNCTIONS.items():
    _declare(_name, "x*", _function, f"{_name.lower()}(x)", _FLOAT)

for _name, _function in (
    ("Acos", np.arccos),
    ("Asin", np.arcsin),
    ("Atan", np.arctan),
    ("Erf", erf),
    ("Erfc", erfc),
):
    _declare(_name, "x*", _function, f"{_name.lower()}(x)", _FLOAT, forms=_PURE)

_declare("Abs", "x*", np.abs, "|x|")
_declare("Neg", "x*", np.negative, "-x")
_declare("Sign", "x*", sign, "the sign of x", forms=_PURE)
_declare("Copy", "x*", np.copy, "x", _REAL | TensorType.BOOL, forms=_PURE)
_declare("Zero", "x*", np.zeros_like, "zeros", forms=["Inplace"])

for _name, _binary, _formula, _types in (
    ("Add", np.add, "{} + {}", _REAL),
    ("Sub", np.subtract, "{} - {}", _REAL),
    ("Mul", np.multiply, "{} * {}", _REAL),
    ("Div", np.divide, "{} / {}", _FLOAT),
    ("Pow", power, "{} to the power {}", _REAL),
    ("Maximum", np.maximum, "max({}, {})", _REAL),
    ("Minimum", np.minimum, "min({}, {})", _REAL),
):
    _declare(f"{_name}Scalar", "x* scalar", _binary, _formula.format("x", "scalar"), _types)
    _declare(f"{_name}ScalarList", "x* scalars", _binary, _formula.format("x", "scalars"), _types)
    if _name not in ("Add", "Sub"):
        _declare(f"{_name}List", "x1* x2*", _binary, _formula.format("x1", "x2"), _types)

_declare("AddList", "x1* x2* alpha", lambda x1, x2, alpha: x1 + alpha * x2, "x1 + alpha * x2")
_declare("SubList", "x1* x2* alpha", lambda x1, x2, alpha: x1 - alpha * x2, "x1 - alpha * x2")
_declare("PowScalarAndTensor", "scalar x*", power, "scalar to the power x", forms=_PURE)
_declare("LerpList", "x1* x2* weight*", lerp, "x1 + weight * (x2 - x1)", _FLOAT, forms=_PURE)
_declare("LerpScalar", "x1* x2* weight", lerp, "x1 + weight * (x2 - x1)", _FLOAT, forms=_PURE)

for _name, _ternary, _formula, _types in (
    ("Addcmul", lambda x1, x2, x3, scalar: x1 + scalar * (x2 * x3), "x2 * x3", _REAL),
    ("Addcdiv", lambda x1, x2, x3, scalar: x1 + scalar * (x2 / x3), "x2 / x3", _FLOAT),
):
    for _suffix, _port in (("Scalar", "scalar"), ("ScalarList", _EACH), ("List", _EACH)):
        _declare(
            _name + _suffix,
            f"x1* x2* x3* {_port}",
            _ternary,
            f"x1 + {_port} * {_formula}",
            _types,
            forms=_PURE,
        )


def _binary_op(x1: Array, x2: Array, *, op_code: int) -> Array:
    operations = np.add, np.subtract, np.multiply, div_no_nan if is_exact(x1) else np.divide
    return operations[op_code](x1, x2)


_declare(
    "BinaryOp",
    "x1* x2*",
    _binary_op,
    "the sum, difference, product or quotient, by `op_code`. Integers divide as in DivNoNan",
    _REAL,
    Attr("op_code", int, choices=(0, 1, 2, 3)),
    forms=_PURE,
)

_ROUNDINGS: dict[float, Callable[[Array], Array]] = {
    1: np.rint,
    2: np.floor,
    3: np.ceil,
    4: lambda x: np.trunc(x) + np.trunc(2 * np.modf(x)[0]),
    5: np.trunc,
    7: lambda x: x - np.trunc(x),
}


def _round_off(x: Array, mode: Array) -> Array:
    if (rounding := _ROUNDINGS.get(mode.item())) is None:
        raise UnsupportedError(f"roundMode is {mode:g}, but only 1 to 5 and 7 are implemented")
    return rounding(x)


_declare(
    "RoundOffNumber",
    "x* roundMode",
    _round_off,
    "x rounded to even (1), down (2), up (3), half away from 0 (4) or toward 0 (5), or its fraction (7)",
    _FLOAT,
    forms=_PURE,
)


def _norm_rule(x: list[Spec], scalar: Spec, *, site: Site) -> list[Spec]:
    return [spec.like(shape=[1]) for spec in _rule(x, scalar, site=site)]


@reg_op(
    "ForeachNorm",
    DynamicInput("x", _FLOAT),
    Input("scalar", _REAL),
    DynamicOutput("y", _FLOAT),
    infer=_norm_rule,
    kind="reduction",
)
def norms(tensors: list[Array], scalar: Array) -> list[Array]:
    """The norm of each whole tensor, of the order 1, 2 or infinity."""
    if (order := scalar.item()) not in (1, 2, np.inf):
        raise UnsupportedError(
            f"scalar is {order}, but only norms of order 1, 2 and infinity are implemented"
        )
    # The extra zero changes no norm, and gives an empty tensor one.
    return [np.linalg.norm(np.append(x, 0).astype(accumulator(x)), order, 0, keepdims=True) for x in tensors]


@reg_op(
    "ForeachNonFiniteCheckAndUnscale",
    DynamicInput("scaled_grads", _FLOAT),
    Input("found_inf", _FLOAT),
    Input("inv_scale", _FLOAT),
    infer=_rule,
    kind="other",
    updates=("scaled_grads", "found_inf"),
)
def check_and_unscale(grads: list[Array], found_inf: Array, inv_scale: Array) -> tuple[list[Array], Array]:
    """In place: set `found_inf` to 1 if a gradient is not finite, and multiply them all by `inv_scale`."""
    is_finite = all(np.isfinite(grad).all() for grad in grads)
    return [grad * inv_scale.reshape(()) for grad in grads], found_inf if is_finite else np.ones_like(
        found_inf
    )
