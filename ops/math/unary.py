"""Mathematical functions of one tensor, element by element."""

import math

import numpy as np

from ge.error import GeError, UnsupportedError
from ge.graph import DataType
from ge.graph.casting import cast
from ge.graph.dtypes import PART_OF, Array
from ge.registry import Attr, Input, Output, Site, Spec, TensorType, infer, reg_op

from .._shared.elementwise import ORDERED, as_float, described, floating, in_floats, is_exact, unary
from .._shared.error_function import erf

_NATURAL = -1.0  # as a base, this stands for e
_BASE_SCALE_SHIFT = Attr("base", float, _NATURAL), Attr("scale", float, 1.0), Attr("shift", float, 0.0)


def _magnitude(x: Spec) -> Spec:
    return x.like(dtype=PART_OF.get(x.dtype))


@reg_op("Abs", *unary(TensorType.ORDINARY, ORDERED), infer=_magnitude, kind="elementwise", rounds_once=True)
def absolute(x: Array) -> Array:
    """The magnitude of x, which is real."""
    return np.abs(x)


def sign(x: Array) -> Array:
    return x if x.dtype == bool else np.where(np.isnan(x), 0, np.sign(x))


for _type, _function, _types, _summary in (
    ("Neg", np.negative, TensorType.NUMBER, "-x."),
    ("Square", np.square, TensorType.NUMBER, "x * x."),
    ("Sign", sign, TensorType.ORDINARY, "x / |x|, or 0 for 0 and for NaN."),
    ("Ceil", lambda x: x if is_exact(x) else np.ceil(x), TensorType.REAL, "x rounded up."),
    ("Rint", np.rint, TensorType.FLOAT, "x rounded to the nearest whole number, with ties to even."),
    ("Floor", lambda x: x if is_exact(x) else np.floor(x), TensorType.REAL, "x rounded down."),
):
    reg_op(
        _type, *unary(_types), infer=infer.like(), kind="elementwise", rounds_once=_function is not np.square
    )(described(_function, _summary))

for _type, _function, _summary in (
    ("Sqrt", np.sqrt, "The square root of x."),
    ("Rsqrt", lambda x: 1 / np.sqrt(x), "1 / sqrt(x)."),
    ("Reciprocal", lambda x: 1 / x, "1 / x."),
    ("Expm1", np.expm1, "exp(x) - 1, accurate near 0."),
    ("Log1p", np.log1p, "log(1 + x), accurate near 0."),
    ("Sin", np.sin, "The sine of x."),
    ("Cos", np.cos, "The cosine of x."),
    ("Atan", np.arctan, "The inverse tangent of x."),
    ("Sinh", np.sinh, "The hyperbolic sine of x."),
    ("Cosh", np.cosh, "The hyperbolic cosine of x."),
    ("Asinh", np.arcsinh, "The inverse hyperbolic sine of x."),
    ("Acosh", np.arccosh, "The inverse hyperbolic cosine of x."),
    ("Atanh", np.arctanh, "The inverse hyperbolic tangent of x."),
):
    _declare = reg_op(
        _type, *unary(TensorType.ORDINARY, TensorType.INEXACT), infer=floating, kind="elementwise"
    )
    _declare(in_floats(_function, _summary))

reg_op("Erf", *unary(ORDERED, TensorType.FLOAT), infer=floating, kind="elementwise")(
    in_floats(erf, "The error function of x.")
)

# GE declares these three from integers to integers.
for _type, _function, _summary in (
    ("Tan", np.tan, "The tangent of x, truncated for integers."),
    ("Asin", np.arcsin, "The inverse sine of x, truncated for integers."),
    ("Acos", np.arccos, "The inverse cosine of x, truncated for integers."),
):
    reg_op(_type, *unary(TensorType.NUMBER), infer=infer.like(), kind="elementwise")(
        in_floats(_function, _summary)
    )


@reg_op(
    "Trunc",
    Input("input_x", TensorType.REAL),
    Output("output_y", TensorType.REAL),
    infer=infer.like(),
    kind="elementwise",
    rounds_once=True,
)
def trunc(x: Array) -> Array:
    """x rounded toward zero."""
    return x if is_exact(x) else np.trunc(x)


@reg_op(
    "Round",
    *unary(TensorType.REAL),
    Attr("decimals", int, 0),
    infer=infer.like(),
    kind="elementwise",
    rounds_once=True,
    discontinuous=True,
)
def round_half_even(x: Array, *, decimals: int) -> Array:
    """x rounded to `decimals` places, with ties to even."""
    if is_exact(x):
        if decimals < 0:
            raise UnsupportedError(f"attribute 'decimals' is {decimals}, but integers take none below 0")
        return x
    if decimals == 0:
        return np.rint(x)
    scale = np.power(10.0, abs(decimals)).astype(x.dtype)
    if decimals < 0:
        units = np.rint(x / scale)
        return np.where(np.isinf(x), x, np.where(units == 0, units, units * scale))
    # A value that overflows when scaled has no digits that far down.
    return np.where(np.isfinite(x * scale), np.rint(x * scale) / scale, x)


def _affine(x: Array, scale: float, shift: float) -> Array:
    if (scale, shift) == (1, 0):
        return as_float(x)
    # An exponential would magnify the rounding of a float32 argument to hundreds of ULP.
    scaled = x.astype(np.promote_types(x.dtype, np.float64)) * scale
    return scaled if shift == 0 else scaled + shift


def _with_base(x: Spec, *, base: float) -> Spec:
    if not (base > 0 or base == _NATURAL):
        raise GeError(f"attribute 'base' is {base}, but must be positive, or -1 for e")
    return floating(x)


@reg_op(
    "Exp",
    *unary(TensorType.ORDINARY, TensorType.INEXACT),
    *_BASE_SCALE_SHIFT,
    infer=_with_base,
    kind="elementwise",
)
def exp(x: Array, *, base: float, scale: float, shift: float) -> Array:
    """`base` to the power scale * x + shift. The base -1 stands for e."""
    exponent = _affine(x, scale, shift)
    return np.exp(exponent) if base == _NATURAL else np.power(base, exponent)


@reg_op(
    "Log",
    *unary(TensorType.ORDINARY, TensorType.INEXACT),
    *_BASE_SCALE_SHIFT,
    infer=_with_base,
    kind="elementwise",
)
def log(x: Array, *, base: float, scale: float, shift: float) -> Array:
    """The logarithm of scale * x + shift to `base`. The base -1 stands for e."""
    argument = _affine(x, scale, shift)
    # The special functions are exact at powers of their base, which matters to a Floor that follows.
    if exact := {_NATURAL: np.log, 2: np.log2, 10: np.log10}.get(base):
        return exact(argument)
    return np.log(argument) / math.log(base)


@reg_op(
    "Power",
    *unary(TensorType.INEXACT),
    Attr("power", float, 1.0),
    Attr("scale", float, 1.0),
    Attr("shift", float, 0.0),
    infer=infer.like(),
    kind="elementwise",
)
def affine_power(x: Array, *, power: float, scale: float, shift: float) -> Array:
    """scale * x + shift, to the power `power`."""
    return np.power(_affine(x, scale, shift), power)


@reg_op(
    "NanToNum",
    *unary(TensorType.FLOAT),
    Attr("nan", float),
    Attr("posinf", float),
    Attr("neginf", float),
    infer=infer.like(),
    kind="elementwise",
)
def nan_to_num(x: Array, *, nan: float, posinf: float, neginf: float) -> Array:
    """x with a given number in place of each NaN and each infinity."""
    return np.select([np.isnan(x), np.isposinf(x), np.isneginf(x)], [nan, posinf, neginf], x)


@reg_op("Fills", *unary(TensorType.ORDINARY), Attr("value", float), infer=infer.like(), kind="creation")
def fills(x: Array, *, value: float, site: Site) -> Array:
    """`value` in the shape and the type of x, truncated for integers."""
    return cast(np.full(x.shape, value), site.output.dtype)


@reg_op(
    "AdaCast",
    *unary(TensorType(DataType.DT_UINT16), TensorType.FLOAT),
    Attr("pixel", int, 65535),
    infer=infer.like(dtype=DataType.DT_FLOAT16),
    kind="elementwise",
)
def ada_cast(x: Array, *, pixel: int) -> Array:
    """x / pixel in float16, limited to its largest finite value. `pixel` is an image's white level."""
    if pixel <= 0:
        raise GeError(f"attribute 'pixel' is {pixel}, but must be positive")
    return np.minimum(x / pixel, float(np.finfo(np.float16).max))
