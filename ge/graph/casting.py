"""Conversion of arrays between element types, rounding once."""

import numpy as np

from . import dtypes
from .dtypes import COMPLEX32, Array
from .types import DataType


def cast(array: Array, dtype: DataType) -> Array:
    """Convert by value: floats round to nearest even, and a complex number gives its real part.

    A float becomes an integer by truncation; out of range it saturates, and NaN gives 0. An array that has
    the type already is returned as it is.
    """
    target = dtypes.to_numpy(dtype)
    if array.dtype == target:
        return array
    source = dtypes.from_numpy(array.dtype)
    if source is DataType.DT_COMPLEX32:
        return cast(_join(array["real"], array["imag"]), dtype)
    if dtype is DataType.DT_COMPLEX32:
        halves = np.empty(array.shape, COMPLEX32)
        halves["real"] = cast(array.real, DataType.DT_FLOAT16)
        halves["imag"] = cast(array.imag, DataType.DT_FLOAT16) if dtypes.is_complex(source) else 0
        return halves
    if dtypes.is_complex(source) and not dtypes.is_complex(dtype) and dtype is not DataType.DT_BOOL:
        return cast(array.real, dtype)
    if dtypes.is_missing_from_numpy(source):
        # ml_dtypes converts only some of its types to each other, but all of them to the wide ones.
        array = array.astype(dtypes.to_numpy(dtypes.widened(source)))
    elif (
        dtypes.is_missing_from_numpy(dtype)
        and dtypes.is_float(dtype)
        and array.itemsize > 2
        and array.dtype != np.float32
    ):
        array = _round_to_odd(array)
    if dtypes.is_float(source) and dtypes.is_integer(dtype):
        return _truncate(widen(array), dtype)
    with np.errstate(all="ignore"):
        return array.astype(target, copy=False)


def widen(array: Array) -> Array:
    """Convert a half or narrower type to the one its arithmetic is done in; leave the others."""
    return cast(array, dtypes.widened(dtypes.from_numpy(array.dtype)))


def _join(real: Array, imag: Array) -> Array:
    joined = np.empty(real.shape, np.complex64)
    joined.real, joined.imag = real, imag
    return joined


def _truncate(floats: Array, dtype: DataType) -> Array:
    """C leaves the conversion undefined out of range, and processors differ, so such values are clamped."""
    target, carrier = dtypes.to_numpy(dtype), dtypes.to_numpy(dtypes.widened(dtype))
    lowest = -(2 ** (dtypes.bits(dtype) - 1)) if carrier.kind == "i" else 0
    beyond = lowest + 2 ** dtypes.bits(dtype)  # exact as a float, which the highest value may not be
    if floats.min(initial=0) >= lowest and floats.max(initial=0) < beyond:
        return floats.astype(carrier).astype(target, copy=False)
    integers = np.where((floats >= lowest) & (floats < beyond), floats, 0).astype(carrier)
    integers[floats < lowest] = lowest
    integers[floats >= beyond] = beyond - 1
    return integers.astype(target, copy=False)


def _round_to_odd(wide: Array) -> Array:
    """Narrow float64 or integers to float32 so that narrowing further rounds as if done in one step.

    ml_dtypes goes through float32, which can put a value exactly on a tie. Truncating, and setting the last
    bit where anything was lost, keeps it off the tie.
    """
    if wide.dtype.kind in "iu" and wide.itemsize == 8:
        # Past 53 bits, the step to float64 needs the same care.
        lost = wide & 0x7FF
        wide = np.where(np.abs(wide) < 2**53, wide, (wide - lost) | np.sign(lost) << 11)
    wide = wide.astype(np.float64, copy=False)
    with np.errstate(all="ignore"):
        narrow = wide.astype(np.float32)
    magnitude = narrow.view(np.uint32)
    magnitude -= np.abs(narrow) > np.abs(wide)
    magnitude |= np.abs(narrow) < np.abs(wide)
    return narrow
