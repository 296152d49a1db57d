"""Sums and norms whose terms are scaled first, so that no step overflows unless the result does."""

import math
from collections.abc import Callable, Sequence
from typing import TypeAlias

from ..builder import Value

_SAFE_LOGARITHM = 64  # e to this power leaves room in float32 for a sum of 2^35 terms

# Applies a GE reduction, such as ReduceSum, over some axes. `magnitude` needs them kept as dims of 1.
Reduce: TypeAlias = Callable[[str, Value], Value]


def along(axes: Sequence[int]) -> Reduce:
    return lambda type, x: x.op(type, list(axes), keep_dims=True, noop_with_empty_axes=False)


def magnitude(x: Value, reduce: Reduce, least: float = 0, p: int = 2) -> Value:
    """What to divide `x` by before summing its `p`th powers: 1, or its largest magnitude if that is extreme.

    Extreme is finite, above `least`, and near an end of float32's range when raised to `p`. No float16 is, so
    the npu device shows the overflow that the chip's own expansion has.
    """
    peak = reduce("ReduceMax", x.op("Abs"))
    peak = (peak.op("IsFinite") & (peak.like(least) < peak)).where(peak, 1)
    return (peak.like(_SAFE_LOGARITHM / p) < peak.op("Log").op("Abs")).where(peak, 1)


def lp_norm(x: Value, p: int, reduce: Reduce) -> Value:
    unit = magnitude(x, reduce, p=p)
    if p == 2:
        return reduce("ReduceSum", (x / unit).op("Square")).op("Sqrt") * unit
    return reduce("ReduceSum", (x / unit).op("Abs").op("Pow", x.like(p))).op("Pow", x.like(1 / p)) * unit


def headroom(count: int) -> float:
    """A factor that keeps a sum of `count` terms in range. It is a power of two, so it rounds nothing."""
    return math.ldexp(1, -(count - 1).bit_length())
