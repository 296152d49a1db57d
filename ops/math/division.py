"""Quotients and remainders, which differ in how they round and in what they do with integers."""

import numpy as np

from ge.error import GeError
from ge.graph import DataType
from ge.graph.dtypes import Array
from ge.registry import Input, Output, Site, Spec, TensorType, holds, infer, reg_op

from .._shared.elementwise import PAIR, elementwise_op, is_exact


def _ports(types: TensorType, result: TensorType | None = None) -> tuple[Input, Input, Output]:
    return Input("x1", types), Input("x2", types, holds.DIVISOR), Output("y", result or types)


def _refuse_zero(x1: Array, x2: Array) -> None:
    if x1.size and not x2.all():
        position = f"{np.argwhere(x2 == 0)[0].tolist()}" if x2.ndim else ""
        raise GeError(f"x2{position} is 0, and integers cannot be divided by zero")


def _floored(x1: Array, x2: Array) -> Array:
    _refuse_zero(x1, x2)
    lowest = np.iinfo(x1.dtype).min
    if lowest and (x2 == -1).any() and ((x1 == lowest) & (x2 == -1)).any():
        raise GeError(f"{lowest} divided by -1 does not fit {x1.dtype}")
    return x1 // x2


def _truncated(x1: Array, x2: Array) -> Array:
    return _floored(x1, x2) + (((x1 < 0) != (x2 < 0)) & (x1 % x2 != 0))


@reg_op(
    "Div",
    *_ports(TensorType.NUMBER),
    infer=infer.broadcast(),
    promote=PAIR,
    kind="elementwise",
    rounds_once=True,
)
def div(x1: Array, x2: Array) -> Array:
    """x1 / x2. Integers round down."""
    return _floored(x1, x2) if is_exact(x1) else x1 / x2


def _real_div_rule(*, site: Site) -> Spec:
    (y,) = infer.broadcast()(site=site)
    if y.dtype in TensorType.INTEGER:
        return y.like(dtype=site.declared_type([DataType.DT_FLOAT], y.dtype))
    return y.like(dtype=DataType.DT_FLOAT) if y.dtype is DataType.DT_BOOL else y


@reg_op(
    "RealDiv",
    *_ports(TensorType.ORDINARY, TensorType.NUMBER),
    infer=_real_div_rule,
    promote=PAIR,
    kind="elementwise",
    rounds_once=True,
)
def real_div(x1: Array, x2: Array, *, site: Site) -> Array:
    """x1 / x2. Integers round toward zero, unless the node declares float32. Booleans give float32."""
    return _truncated(x1, x2) if site.output.dtype in TensorType.INTEGER else x1 / x2


@reg_op(
    "FloorDiv",
    *_ports(TensorType.REAL),
    infer=infer.broadcast(),
    promote=PAIR,
    kind="elementwise",
    discontinuous=True,
)
def floor_div(x1: Array, x2: Array) -> Array:
    """x1 / x2, rounded down."""
    return _floored(x1, x2) if is_exact(x1) else np.floor(x1 / x2)


@reg_op(
    "TruncateDiv",
    *_ports(TensorType.REAL),
    infer=infer.broadcast(),
    promote=PAIR,
    kind="elementwise",
    discontinuous=True,
)
def truncate_div(x1: Array, x2: Array) -> Array:
    """x1 / x2, rounded toward zero."""
    return _truncated(x1, x2) if is_exact(x1) else np.trunc(x1 / x2)


@reg_op("Mod", *_ports(TensorType.REAL), infer=infer.broadcast(), promote=PAIR, kind="elementwise")
def mod(x1: Array, x2: Array) -> Array:
    """The remainder of x1 / x2 that has the sign of x1."""
    if is_exact(x1):
        _refuse_zero(x1, x2)
    return np.fmod(x1, x2)


@reg_op("FloorMod", *_ports(TensorType.REAL), infer=infer.broadcast(), promote=PAIR, kind="elementwise")
def floor_mod(x1: Array, x2: Array) -> Array:
    """The remainder of x1 / x2 that has the sign of x2. A zero divisor gives -1 for int32 and int64."""
    if x1.dtype in (np.int32, np.int64):
        return np.where(x2 == 0, -1, x1 % x2)
    if is_exact(x1):
        _refuse_zero(x1, x2)
    return x1 % x2


@reg_op("TruncateMod", *_ports(TensorType.REAL), infer=infer.broadcast(), promote=PAIR, kind="elementwise")
def truncate_mod(x1: Array, x2: Array) -> Array:
    """The remainder of x1 / x2 that has the sign of x1. For integers, a zero divisor sets every bit."""
    return np.where(x2 == 0, ~np.zeros_like(x1), np.fmod(x1, x2)) if is_exact(x1) else np.fmod(x1, x2)


@elementwise_op("DivNoNan", PAIR, "y", types=TensorType.NUMBER, rounds_once=True)
def div_no_nan(x1: Array, x2: Array) -> Array:
    """x1 / x2, and 0 where x2 is 0. Integers round toward zero."""
    return np.where(x2 == 0, 0, _truncated(x1, np.where(x2 == 0, 1, x2)) if is_exact(x1) else x1 / x2)


@reg_op(
    "Xdivy",
    *_ports(TensorType.INEXACT),
    infer=infer.broadcast(),
    promote=PAIR,
    kind="elementwise",
    rounds_once=True,
)
def xdivy(x1: Array, x2: Array) -> Array:
    """x1 / x2, and 0 where x1 is 0."""
    return np.where(x1 == 0, 0, x1 / x2)


@elementwise_op("Inv", ["x"], "y", types=TensorType.NUMBER, rounds_once=True)
def inv(x: Array) -> Array:
    """1 / x. Integers round toward zero, and 0 gives 0."""
    return div_no_nan(np.ones_like(x), x) if is_exact(x) else 1 / x
