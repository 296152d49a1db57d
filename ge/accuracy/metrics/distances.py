"""How far apart two blocks of elements are: by value, and in units in the last place (ULP)."""

from typing import Any

import numpy as np

from ...graph import DataType, dtypes
from ...graph.casting import cast, widen
from ...graph.dtypes import Array

_LOW_BITS = 0x7FF  # without these, a 64-bit integer fits float64 exactly


def in_float64(block: Array) -> Array:
    """The values as float64 or complex128."""
    block = block if block.dtype.kind in "biuc" or block.dtype.char in "efd" else widen(block)
    return block.astype(np.complex128 if block.dtype.kind == "c" else np.float64, copy=False)


def absolute_error(actual: Array, golden: Array, wide_actual: Array, wide_golden: Array) -> Array:
    """`|actual - golden|` in float64. It is 0 only for equal values, even of integers above 2**53."""
    if _is_long(actual) or _is_long(golden):
        (high_a, low_a), (high_g, low_g) = _split(actual, wide_actual), _split(golden, wide_golden)
        return np.asarray(np.abs((high_a - high_g) + (low_a - low_g)))
    difference = wide_actual - wide_golden
    return np.asarray(np.abs(difference, out=None if difference.dtype.kind == "c" else difference))


def components(block: Array) -> Array:
    """Complex numbers as twice as many real ones."""
    return np.ascontiguousarray(block).view(block.real.dtype) if block.dtype.kind == "c" else block


def ulp(magnitude: Array, dtype: DataType) -> Array:
    """The spacing of `dtype` at each magnitude."""
    info = dtypes.float_info(dtype)
    exponent = np.frexp(np.maximum(magnitude, float(info.smallest_normal)))[1]
    return np.asarray(np.ldexp(1.0, exponent - 1 - info.nmant))


def max_ulp_distance(actual: Array, golden: Array, dtype: DataType) -> int:
    """The greatest distance between two finite elements, in steps from one value of `dtype` to the next."""
    if not all(block.dtype.char in "efd" for block in (actual, golden)):
        actual, golden = widen(actual), widen(golden)
        if "c" in (actual.dtype.kind, golden.dtype.kind):
            actual, golden = (components(cast(block, DataType.DT_COMPLEX128)) for block in (actual, golden))
    signed = np.dtype(f"i{dtypes.to_numpy(dtype).itemsize}")
    first, second = cast(actual, dtype).view(signed), cast(golden, dtype).view(signed)
    # Floats of one sign are ordered like their bits. Few pairs differ in sign, so those are done separately.
    steps = first - second
    if dtypes.float_info(dtype).min > 0:
        return int(np.abs(first.view(np.uint8).astype(int) - second.view(np.uint8)).max())
    sign = np.array(1 << (dtypes.bits(dtype) - 1)).astype(signed)
    opposite = np.flatnonzero(((first ^ second) & sign).astype(bool))
    across = 0
    if opposite.size:
        steps[opposite] = 0
        from_zero = [(bits[opposite] & ~sign).astype(np.uint64) for bits in (first, second)]
        across = int((from_zero[0] + from_zero[1]).max())
    return max(int(steps.max()), -int(steps.min()), across)


def _is_long(block: Array) -> bool:
    return block.dtype.kind in "iu" and block.itemsize == 8


def _split(block: Array, wide: Array) -> tuple[Array, Any]:
    if not _is_long(block):
        return wide, 0.0
    low = block & _LOW_BITS
    return (block - low).astype(np.float64), low.astype(np.float64)
