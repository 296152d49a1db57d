"""Quotients and remainders, which differ in how they round and in what they do with integers."""

import numpy as np

from ge.error import GeError
from ge.graph import DataType
from ge.graph.dtypes import Array
from ge.registry import Site, Spec, TensorType, infer, reg_op

from .._shared.elementwise import PAIR, binary, is_exact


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


@reg_op("Div", *binary(TensorType.NUMBER), infer=infer.broadcast(), promote=PAIR)
def div(x1: Array, x2: Array) -> Array:
    """x1 / x2. Integers round down."""
    return _floored(x1, x2) if is_exact(x1) else x1 / x2


def _real_div_rule(*, site: Site) -> Spec:
    (y,) = infer.broadcast()(site=site)
    return y.like(dtype=DataType.DT_FLOAT) if y.dtype is DataType.DT_BOOL else y


@reg_op("RealDiv", *binary(TensorType.ORDINARY, TensorType.NUMBER), infer=_real_div_rule, promote=PAIR)
def real_div(x1: Array, x2: Array) -> Array:
    """x1 / x2. Integers round toward zero, and booleans give float32."""
    return _truncated(x1, x2) if x1.dtype.kind in "iu" else x1 / x2


@reg_op("FloorDiv", *binary(TensorType.REAL), infer=infer.broadcast(), promote=PAIR)
def floor_div(x1: Array, x2: Array) -> Array:
    """x1 / x2, rounded down."""
    return _floored(x1, x2) if is_exact(x1) else np.floor(x1 / x2)


@reg_op("TruncateDiv", *binary(TensorType.REAL), infer=infer.broadcast(), promote=PAIR)
def truncate_div(x1: Array, x2: Array) -> Array:
    """x1 / x2, rounded toward zero."""
    return _truncated(x1, x2) if is_exact(x1) else np.trunc(x1 / x2)


@reg_op("Mod", *binary(TensorType.REAL), infer=infer.broadcast(), promote=PAIR)
def mod(x1: Array, x2: Array) -> Array:
    """The remainder of x1 / x2 that has the sign of x1."""
    if is_exact(x1):
        _refuse_zero(x1, x2)
    return np.fmod(x1, x2)


@reg_op("FloorMod", *binary(TensorType.REAL), infer=infer.broadcast(), promote=PAIR)
def floor_mod(x1: Array, x2: Array) -> Array:
    """The remainder of x1 / x2 that has the sign of x2. A zero divisor gives -1 for int32 and int64."""
    if x1.dtype in (np.int32, np.int64):
        return np.where(x2 == 0, -1, x1 % x2)
    if is_exact(x1):
        _refuse_zero(x1, x2)
    return x1 % x2
