"""Sums and norms whose terms are scaled first, so that no step overflows unless the result does."""

import math
from collections.abc import Callable, Sequence
from typing import TypeAlias

from ..builder import Value

# Applies a GE reduction, such as ReduceSum, over some axes. `magnitude` needs them kept as dims of 1.
Reduce: TypeAlias = Callable[[str, Value], Value]


def along(axes: Sequence[int]) -> Reduce:
    return lambda type, x: x.op(type, list(axes), keep_dims=True, noop_with_empty_axes=False)


def magnitude(x: Value, reduce: Reduce, least: float = 0) -> Value:
    """What to divide `x` by: its largest magnitude, or 1 unless that is finite and above `least`."""
    peak = reduce("ReduceMax", x.op("Abs"))
    return (peak.op("IsFinite") & (peak.like(least) < peak)).where(peak, 1)


def lp_norm(x: Value, p: int, reduce: Reduce) -> Value:
    unit = magnitude(x, reduce)
    if p == 2:
        return reduce("ReduceSum", (x / unit).op("Square")).op("Sqrt") * unit
    return reduce("ReduceSum", (x / unit).op("Abs").op("Pow", x.like(p))).op("Pow", x.like(1 / p)) * unit


def headroom(count: int) -> float:
    """A factor that keeps a sum of `count` terms in range. It is a power of two, so it rounds nothing."""
    return math.ldexp(1, -(count - 1).bit_length())
