"""The arithmetic of quantisation: rounding into narrow types, scales for rows, packed scales and int4."""

import functools
import math
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from ge.error import GeError, UnsupportedError
from ge.graph import DataType, casting, dtypes
from ge.graph.dtypes import Array
from ge.graph.shape import broadcasts_to
from ge.registry import Attr, Input, OptionalInput, Site, TensorType, holds
from ge.registry.tuning import tuned_cast
from ge.registry.typesets import Types

FLOAT8 = TensorType(DataType.DT_FLOAT8_E5M2, DataType.DT_FLOAT8_E4M3FN)
PACKED = TensorType(DataType.DT_UINT64, DataType.DT_INT64)

# A packed scale: a float32 of which 19 bits count, a signed offset of 9 bits, and a mark for int8 results.
_SCALE_BITS = 0xFFFFE000
_OFFSET_SHIFT = 37
_SIGNED_RESULT = 1 << 46


def _row_count(site: Site) -> int:
    return math.prod(site.input("x").dims[:-1])


# What a port holds that splits the rows of the input `x` into groups.
ROW_COUNTS = holds.Index(_row_count, groups="counts")
ROW_TOTALS = holds.Index(_row_count, groups="totals")


def _grouped_rows(site: Site) -> int:
    """Along the first axis of `x`, how far its groups reach."""
    if (groups := site.input("group_index")) is None or site.attrs.get("quant_mode") == "pertensor":
        return sys.maxsize
    values, (slot,) = groups.values(), site.connected_slots("group_index")
    rows = sum(values) if site.holds(slot) is ROW_COUNTS else max(values, default=0)
    return (
        int(-(-rows // max(math.prod(site.input("x").dims[1:-1]), 1)))
        if site.input("x").rank > 1
        else sys.maxsize
    )


# What an output holds that has the rows of `x`, of which those after the last group are undefined.
GROUPED_ROWS = holds.DefinedRows(_grouped_rows)


def type_attr(name: str, default: int, *choices: Types, of: str = "y") -> Attr:
    """An attribute that holds the number of the output's type: `default`, or one of `choices`."""
    numbers = sorted(map(int, TensorType(DataType(default), choices)))
    return Attr(name, int, int(default), choices=numbers, type_of=of)


def optional_floats(*names: str) -> list[Input]:
    return [OptionalInput(name, TensorType.FLOAT) for name in names]


def refuse(reason: str, **inputs: Array | None) -> None:
    for name, given in inputs.items():
        if given is not None:
            raise UnsupportedError(f"input {name!r} is connected, but is not implemented {reason}")


def round_half_away(x: Array) -> Array:
    whole = np.trunc(x)
    return whole + np.where(np.abs(x - whole) >= 0.5, np.sign(x), whole * 0)


ROUNDINGS: dict[str, Callable[[Array], Array]] = {
    "rint": np.rint,
    "round": round_half_away,
    "floor": np.floor,
    "ceil": np.ceil,
    "trunc": np.trunc,
}


def limits(dtype: int) -> tuple[float, float]:
    """The lowest and the highest finite value of a type."""
    dtype = DataType(dtype)
    if dtypes.is_float(dtype):
        highest = float(dtypes.float_info(dtype).max)
        return -highest, highest
    count = 2 ** dtypes.bits(dtype)
    lowest = -count // 2 if dtypes.to_numpy(dtypes.widened(dtype)).kind == "i" else 0
    return lowest, lowest + count - 1


def quantise(x: Array, dtype: int = DataType.DT_INT8, round_mode: str = "rint") -> Array:
    """`x` rounded to an integer or a narrow float type. It saturates, and NaN gives the integer 0."""
    dtype, rounding = DataType(dtype), ROUNDINGS[round_mode]
    x = np.asarray(np.clip(x, *limits(dtype)))
    if dtypes.is_integer(dtype):
        x = rounding(x)
    elif round_mode != "rint":
        info = dtypes.float_info(dtype)
        last_place = np.maximum(np.frexp(x)[1] - 1, info.minexp) - info.nmant
        x = np.ldexp(rounding(np.ldexp(x, -last_place)), last_place)
    return casting.cast(np.asarray(x), dtype)


def divided(x: Array, scale: Array) -> Array:
    """`x / scale` for a scale that was taken from `x`, and so is 0 only where all of `x` is."""
    return x / np.where(scale == 0, 1, scale)


def quantise_rows(
    x: Array, dtype: int = DataType.DT_INT8, axis: int | None = -1, round_mode: str = "rint"
) -> tuple[Array, Array]:
    """Each row scaled so that its largest magnitude is the type's, and the scales, which lack `axis`.

    A row of zeros gives zeros and the scale 0.
    """
    scale = np.abs(x).max(axis, keepdims=True, initial=0) * (1 / limits(dtype)[1])
    return quantise(divided(x, scale), dtype, round_mode), scale.squeeze(axis)


def quantise_rows_with_offset(x: Array, dtype: int, axis: int | None = -1) -> tuple[Array, Array, Array]:
    """Each row's range mapped onto the type's, as `x / scale + offset`; then the scales and the offsets."""
    lowest, highest = limits(dtype)
    top = x.max(axis, keepdims=True, initial=-np.inf)
    scale = (top - x.min(axis, keepdims=True, initial=np.inf)) * (1 / (highest - lowest))
    offset = highest - divided(top, scale)
    return quantise(divided(x, scale) + offset, dtype), scale.squeeze(axis), offset.squeeze(axis)


def as_working_floats(x: Array, site: Site) -> Array:
    """Integers as float32, or as float64 if the run asks for it. Floats stay as they are."""
    return x if x.dtype.kind == "f" else x.astype(np.float64 if site.settings.float64 else np.float32)


def widened(x: Array, site: Site) -> Array:
    return tuned_cast(x, dtypes.widened(dtypes.from_numpy(x.dtype)), site.settings)


def widening(kernel: Callable[..., Array]) -> Callable[..., Array]:
    """Widen the operands of a kernel that rounds inner steps to their types.

    Its operator says `widen=False`, so that every device shows it those types in `site`.
    """

    @functools.wraps(kernel)
    def wide(*operands: Array | None, site: Site, **attrs: Any) -> Array:
        return kernel(*(None if x is None else widened(x, site) for x in operands), site=site, **attrs)

    return wide


def rounded_to(x: Array, dtype: DataType, site: Site) -> Array:
    """`x` in its own type, after a pass through `dtype`."""
    return tuned_cast(tuned_cast(x, dtype, site.settings), dtypes.from_numpy(x.dtype), site.settings)


def cut_scales(scale: Array) -> Array:
    """Float32 scales without their lowest 13 bits, which the matrix unit does not read."""
    return unpack_scales(scale.astype(np.float32).view(np.uint32))


def _nine_bits(x: Array) -> Array:
    return np.clip(np.rint(x), -256, 255)


def pack_scales(scale: Array, offset: Array | None = None) -> Array:
    """The uint64 words that hold these scales and offsets."""
    words = cut_scales(scale).view(np.uint32).astype(np.uint64) | _SIGNED_RESULT
    if offset is None:
        return words
    return (
        words
        | (casting.cast(_nine_bits(offset), DataType.DT_INT64) & 0x1FF).astype(np.uint64) << _OFFSET_SHIFT
    )


def unpack_scales(scale: Array) -> Array:
    """The float32 scales in packed words. Scales that are floats already are returned as they are."""
    if scale.dtype.kind not in "iu":
        return scale
    return np.asarray(scale.astype(np.uint32) & _SCALE_BITS).view(np.float32)


def unpack_offsets(words: Array) -> Array:
    """The offsets in packed words, from -256 to 255."""
    return ((words >> _OFFSET_SHIFT & 0x1FF).astype(np.int16) ^ 0x100) - 0x100


def requantise(sums: Array, scale: Array, offset: Array | None = None) -> Array:
    """Floats to int8 as the matrix unit does it: scaled, rounded to 9 bits, then shifted by the offset.

    A packed scale brings its own offset, which takes the place of `offset`.
    """
    if scale.dtype.kind in "iu":
        offset = unpack_offsets(scale)
    y = _nine_bits(sums * unpack_scales(scale))
    return quantise(y if offset is None else y + _nine_bits(offset))


def unpack_int4(words: Array, axis: int = -1) -> Array:
    """The int4 values in wider integers, as int8, so that `axis` grows. The lowest four bits come first."""
    pairs = np.ascontiguousarray(np.moveaxis(words, axis, -1)).view(np.int8)
    values = np.stack([pairs << 4 >> 4, pairs >> 4], axis=-1)
    return np.moveaxis(values.reshape(*pairs.shape[:-1], 2 * pairs.shape[-1]), -1, axis)


def along(x: Array, axis: int, parameter: Array, name: str) -> Array:
    """A parameter with one value, or one for each position along `axis`, shaped to broadcast against `x`.

    One that has the rank of `x` tells its own axis.
    """
    if parameter.size == 1:
        return parameter.reshape(())
    if parameter.ndim == x.ndim and broadcasts_to(parameter.shape, x.shape):
        return parameter
    if not -x.ndim <= axis < x.ndim:
        raise GeError(f"{name} runs along axis {axis}, but the rank is {x.ndim}")
    shape = (x.shape[axis], *[1] * (x.ndim - 1 - axis % x.ndim))
    if parameter.shape not in (shape[:1], (1,) * (parameter.ndim - len(shape)) + shape):
        found = f"{name} has shape {list(parameter.shape)}"
        raise GeError(f"{found}, but must hold 1 value, or {shape[0]} for axis {axis} of {list(x.shape)}")
    return parameter.reshape(shape)


def scaled(x: Array, scale: Array | None, name: str, axis: int = -1) -> Array:
    """`x` times an optional scale along `axis`."""
    return x if scale is None else x * along(x, axis, scale, name)


def shifted(x: Array, offset: Array | None, name: str, axis: int = -1) -> Array:
    """`x` plus an optional offset along `axis`. Integer offsets do not widen the sum."""
    return x if offset is None else x + along(x, axis, offset, name).astype(x.dtype, copy=False)


def group_counts(groups: Array, rows: int, name: str, *, are_totals: bool) -> Array:
    """How many rows each group has, given those counts or their running totals."""
    if groups.ndim > 1:
        raise UnsupportedError(f"{name} has shape {list(groups.shape)}, but only a vector is implemented")
    counts = np.diff(groups.ravel(), prepend=0) if are_totals else groups.ravel()
    if counts.min(initial=0) < 0 or counts.sum() > rows:
        meant = "running totals" if are_totals else "counts"
        raise GeError(f"{name} is {groups.tolist()!s:.80}, but must be {meant} of at most {rows} rows")
    return counts
