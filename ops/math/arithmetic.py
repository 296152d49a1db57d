"""Arithmetic on two or more tensors, which broadcast and are promoted to a common type."""

from functools import reduce

import numpy as np

from ge.error import GeError
from ge.graph import DataType, dtypes
from ge.graph.casting import cast
from ge.graph.dtypes import Array
from ge.registry import (
    Attr,
    DynamicInput,
    Input,
    OptionalInput,
    Output,
    Site,
    Spec,
    TensorType,
    holds,
    infer,
    reg_op,
)

from .._shared.axes import channel_axis, require_single
from .._shared.elementwise import (
    ORDERED,
    PAIR,
    QUANTIZED,
    as_float,
    as_output,
    binary,
    described,
    is_exact,
    unary,
)


def _subtract(x1: Array, x2: Array) -> Array:
    return x1 ^ x2 if x1.dtype == bool else x1 - x2


def _squared_difference(x1: Array, x2: Array) -> Array:
    difference = x1 - x2
    return difference * (np.conj(difference) if np.iscomplexobj(difference) else difference)


def power(x1: Array, x2: Array) -> Array:
    if x1.dtype.kind != "i":
        return np.power(x1, x2)
    # A negative power truncates to 0, but for the bases 1 and -1, where only its parity counts.
    return np.power(x1, np.where(x2 < 0, x2 & 1, x2)) * ((x2 >= 0) | (np.abs(x1) == 1))


for _type, _function, _types, _summary in (
    ("Add", np.add, TensorType.ORDINARY | DataType.DT_STRING, "x1 + x2."),
    ("AddV2", np.add, TensorType.NUMBER, "x1 + x2."),
    ("Sub", _subtract, TensorType.ORDINARY, "x1 - x2."),
    ("Mul", np.multiply, TensorType.ORDINARY, "x1 * x2."),
    (
        "MulNoNan",
        lambda x1, x2: np.where(x2 == 0, 0, x1 * x2),
        TensorType.NUMBER,
        "x1 * x2, 0 where x2 is 0.",
    ),
    ("Pow", power, TensorType.NUMBER, "x1 to the power x2. Negative powers of integers truncate."),
    ("Maximum", np.maximum, ORDERED, "The greater of x1 and x2, or NaN if either is."),
    ("Minimum", np.minimum, ORDERED, "The lesser of x1 and x2, or NaN if either is."),
    ("SquaredDifference", _squared_difference, TensorType.NUMBER, "|x1 - x2| squared."),
):
    _is_one_step = _function not in (power, _squared_difference)
    reg_op(
        _type,
        *binary(_types),
        infer=infer.broadcast(),
        promote=PAIR,
        kind="elementwise",
        rounds_once=_is_one_step,
    )(described(_function, _summary))


def _pows_rule(x1: Spec, x2: Spec) -> Spec:
    require_single(x2, "x2")
    return x1.like()


@reg_op("Pows", *binary(TensorType.FLOAT), infer=_pows_rule, kind="elementwise")
def pows(x1: Array, x2: Array) -> Array:
    """x1 to the power x2, which is one value."""
    return np.power(x1, x2.reshape(()))


def _scalar_for(x: Array, value: float) -> Array | float:
    """A float attribute as an operand beside `x`. A whole number keeps integer arithmetic exact."""
    if is_exact(x) and value.is_integer() and abs(value) < 2**63:
        return np.array(int(value)).astype(x.dtype)
    return value


@reg_op(
    "Adds",
    *unary(TensorType.NUMBER),
    Attr("value", float),
    infer=infer.like(),
    kind="elementwise",
    rounds_once=True,
)
def adds(x: Array, *, value: float, site: Site) -> Array:
    """x + value, truncated for integers."""
    return as_output(x + _scalar_for(x, value), site)


@reg_op(
    "Muls",
    *unary(TensorType.NUMBER),
    Attr("value", float),
    infer=infer.like(),
    kind="elementwise",
    rounds_once=True,
)
def muls(x: Array, *, value: float, site: Site) -> Array:
    """x * value, truncated for integers."""
    return as_output(x * _scalar_for(x, value), site)


@reg_op(
    "Axpy",
    *binary(TensorType.NUMBER),
    Attr("alpha", float),
    infer=infer.broadcast(),
    promote=PAIR,
    kind="elementwise",
)
def axpy(x1: Array, x2: Array, *, alpha: float, site: Site) -> Array:
    """x1 + alpha * x2, truncated for integers."""
    return as_output(x1 + x2 * _scalar_for(x2, alpha), site)


@reg_op(
    "AxpyV2",
    Input("x1", TensorType.ORDINARY),
    Input("x2", TensorType.ORDINARY),
    Input("alpha", TensorType.ORDINARY),
    Output("y", TensorType.ORDINARY),
    infer=infer.broadcast(),
    promote=(*PAIR, "alpha"),
    kind="elementwise",
)
def axpy_v2(x1: Array, x2: Array, alpha: Array) -> Array:
    """x1 + alpha * x2."""
    return x1 + alpha * x2


@reg_op(
    "Sxpy",
    Input("x1", TensorType.NUMBER),
    Input("x2", TensorType.NUMBER),
    OptionalInput("alpha", TensorType.NUMBER),
    Output("y", TensorType.NUMBER),
    infer=infer.broadcast(),
    promote=(*PAIR, "alpha"),
    kind="elementwise",
)
def sxpy(x1: Array, x2: Array, alpha: Array | None) -> Array:
    """x1 - alpha * x2. torchair writes it for a number minus a tensor."""
    return x1 - (x2 if alpha is None else alpha * x2)


def total_shape(x: list[Spec], *, N: int) -> tuple[int, ...]:
    if not x or len(x) != N:
        raise GeError(f"attribute 'N' is {N} and there are {len(x)} inputs, but they must agree and not be 0")
    return infer.broadcast_shapes(*(term.shape for term in x))


def add_n(x: list[Array]) -> Array:
    """The sum of the inputs, from first to last."""
    return reduce(np.add, x)


for _type in ("AddN", "AccumulateNV2"):
    reg_op(
        _type,
        DynamicInput("x", TensorType.NUMBER),
        Output("y", TensorType.NUMBER),
        Attr("N", int, count_of="x"),
        infer=infer.shaped(total_shape, format="x"),
        promote=("x",),
        kind="elementwise",
    )(add_n)


def _bias_add_rule(x: Spec, bias: Spec, *, data_format: str) -> Spec:
    if x.shape == () or (bias.has_rank and bias.rank != 1):
        raise GeError(f"x is {x} and bias is {bias}, but bias must be a vector and x have an axis for it")
    if x.has_rank and bias.has_rank:
        axis = channel_axis(x, data_format)
        if x.shape[axis] != bias.size and min(x.shape[axis], bias.size) >= 0:
            raise GeError(f"bias has {bias.size} elements, but x has {x.shape[axis]} channels on axis {axis}")
    return x.like()


@reg_op(
    "BiasAdd",
    Input("x", TensorType.NUMBER),
    Input("bias", TensorType.NUMBER),
    Output("y", TensorType.NUMBER),
    Attr("data_format", str, "NHWC", choices=("NHWC", "NCHW", "NDHWC", "NCDHW", "ND")),
    infer=_bias_add_rule,
    promote=("x", "bias"),
    kind="per_channel",
    rounds_once=True,
)
def bias_add(x: Array, bias: Array, *, data_format: str, site: Site) -> Array:
    """Add `bias` along the channel axis, which the format of `x` gives, or `data_format` if that is ND."""
    axis = channel_axis(site.input("x"), data_format)
    return x + np.expand_dims(bias, tuple(range(1, x.ndim - axis)))


def addcmul(input_data: Array, x1: Array, x2: Array, value: Array) -> Array:
    """input_data + value * x1 * x2."""
    return input_data + cast(value, dtypes.from_numpy(x1.dtype)) * x1 * x2


def addcdiv(input_data: Array, x1: Array, x2: Array, value: Array, *, site: Site) -> Array:
    """input_data + value * x1 / x2, truncated for integers."""
    x1 = as_float(x1)
    return as_output(input_data + cast(value, dtypes.from_numpy(x1.dtype)) * x1 / x2, site)


for _type, _kernel, _x2 in (("Addcmul", addcmul, None), ("Addcdiv", addcdiv, holds.DIVISOR)):
    reg_op(
        _type,
        Input("input_data", TensorType.REAL),
        Input("x1", TensorType.REAL),
        Input("x2", TensorType.REAL, _x2),
        Input("value", TensorType.REAL),
        Output("y", TensorType.REAL),
        infer=infer.broadcast(),
        promote=("input_data", *PAIR),
        kind="elementwise",  # `value` is a coefficient: a float32 one leaves halves as they are
    )(_kernel)


@reg_op(
    "Lerp",
    Input("start", TensorType.FLOAT),
    Input("end", TensorType.FLOAT),
    Input("weight", TensorType.FLOAT),
    Output("y", TensorType.FLOAT),
    infer=infer.broadcast(),
    promote=("start", "end"),
    kind="elementwise",  # as for Addcmul's `value`, a float32 weight leaves halves as they are
)
def lerp(start: Array, end: Array, weight: Array) -> Array:
    """start + weight * (end - start)."""
    weight = cast(weight, dtypes.from_numpy(start.dtype))
    # Measuring from the nearer end makes the weights 0 and 1 exact.
    span = end - start
    return np.where(weight < 0.5, start + weight * span, end - (1 - weight) * span)


def clip_by_value(x: Array, low: Array, high: Array) -> Array:
    """Limit `x` to a range. If the bounds cross, the lower one wins."""
    return np.maximum(np.minimum(x, high), low)


def clip_by_value_v2(x: Array, low: Array, high: Array) -> Array:
    """Limit `x` to a range. If the bounds cross, the upper one wins."""
    return np.minimum(np.maximum(x, low), high)


_CLIP_INPUTS = ("x", "clip_value_min", "clip_value_max")
for _type, _clip in (("ClipByValue", clip_by_value), ("ClipByValueV2", clip_by_value_v2)):
    reg_op(
        _type,
        *(Input(name, ORDERED | QUANTIZED) for name in _CLIP_INPUTS),
        Output("y", ORDERED | QUANTIZED),
        infer=infer.broadcast(),
        promote=_CLIP_INPUTS,
        kind="elementwise",
        rounds_once=True,
    )(_clip)
