"""Guessing the cause of a mismatch from its pattern."""

import itertools
import math
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from ..error import GeError
from ..graph import DataType, Format, dtypes
from ..graph.casting import widen
from ..graph.dtypes import Array
from ..graph.layouts import Layout, default_c0, format_name
from .metrics.distances import in_float64
from .metrics.error_stats import ErrorStats
from .reading.logical import LogicalTensor

_SAMPLE = 128
_MAX_PERMUTED_RANK = 5
_BLOCKED = (Format.FORMAT_NC1HWC0, Format.FORMAT_FRACTAL_NZ, Format.FORMAT_FRACTAL_Z, Format.FORMAT_NDC1HWC0)
_TYPES_BY_WIDTH = {
    1: ("int8", "uint8"),
    2: ("float16", "int16", "uint16", "bfloat16"),
    4: ("float32", "int32", "uint32"),
    8: ("float64", "int64", "uint64", "complex64"),
}
_FLOAT16_MAX = 65504.0


def hints_for_values(actual: LogicalTensor, golden: LogicalTensor, stats: ErrorStats) -> list[str]:
    """What may explain why two tensors of one shape differ."""
    sums = stats.sums
    if not sums.count:
        return []
    if not stats.misplaced and not sums.actual.squares:
        return ["the actual tensor is all zeros: was it ever written?"]
    if not stats.misplaced and not sums.golden.squares:
        return ["the golden tensor is all zeros"]
    hints = [*_saturation(actual, stats), *_tail(stats)]
    if hints or stats.count == 1:
        return hints
    numbers = np.union1d(_sample(stats.count), [each.number for each in stats.worst_elements]).astype(int)
    sample = actual.take(numbers), golden.take(numbers)
    # Guesses are checked with a wide tolerance. If the two are that close already, any guess would pass.
    if _agree(*sample):
        return [*_scaling(stats)] or [*_narrower_arithmetic(*sample, stats)]
    spread = 0.02 * math.sqrt(float(sums.golden.squares / sums.golden.count))
    # A reordering leaves the mean and the spread as they were.
    drift = max(abs(sums.actual.std - sums.golden.std), abs(float(sums.actual.mean - sums.golden.mean)))
    reorderings = _reorderings(actual, golden, numbers) if drift <= spread else ()
    return list(itertools.islice(itertools.chain(reorderings, _other_types(*sample), _scaling(stats)), 1))


def hints_for_shapes(actual: LogicalTensor, golden: LogicalTensor) -> list[str]:
    """What may explain why two tensors differ in shape."""
    if not golden.count or not actual.count or DataType.DT_STRING in (actual.dtype, golden.dtype):
        return []
    numbers = _sample(golden.count)
    if actual.count == golden.count and _agree(actual.take(numbers), golden.take(numbers)):
        return ["the values seem to agree in order: only the shape differs"]
    return list(itertools.islice(_reorderings(actual, golden, numbers), 1))


def _saturation(actual: LogicalTensor, stats: ErrorStats) -> Iterator[str]:
    if dtypes.is_float(actual.dtype):
        limits = {_FLOAT16_MAX, float(dtypes.float_info(actual.dtype).max), math.inf}
    elif dtypes.to_numpy(actual.dtype).kind in "iu" and dtypes.bits(actual.dtype) >= 8:
        info = np.iinfo(dtypes.to_numpy(actual.dtype))
        limits = {limit for limit in (info.max, -info.min) if limit}
    else:
        return
    for _, _, value, wanted in stats.worst_elements[:1]:
        if abs(value) == math.inf and math.isfinite(abs(wanted)):
            yield "the actual values overflowed to infinity: the type they were computed in saturated"
        elif abs(value) in limits and abs(wanted) > abs(value):
            yield f"the actual values saturated at {value:g}, the limit of the type they were computed in"


def _tail(stats: ErrorStats) -> Iterator[str]:
    """Failures that are all near the end of the tensor or of one axis, and fill most of that part."""
    if stats.outside < (2 if stats.count < 8 else 1):
        return
    length = stats.count - stats.first_failure
    if length <= stats.count / 2 and stats.outside > length / 2:
        yield f"only the tail is wrong: the last {length:,} of {stats.count:,} elements, the last block"
        return
    for axis, (lowest, dim) in enumerate(zip(stats.lowest_index, stats.shape, strict=True)):
        tail = stats.count * (dim - lowest) / dim
        if stats.outside > 1 and lowest >= dim / 2 and stats.outside > tail * 0.75:
            yield f"only the tail of axis {axis} is wrong: the last block, from index {lowest} of {dim}"
            return


def _scaling(stats: ErrorStats) -> Iterator[str]:
    sums = stats.sums
    if stats.misplaced or not sums.squared_errors:
        return
    factor = sums.products / sums.golden.squares
    shift = sums.actual.mean - sums.golden.mean
    if sums.actual.squares - factor * sums.products < 0.02 * min(sums.squared_errors, sums.actual.squares):
        yield f"the actual values are the golden ones times a constant factor of {float(factor):.6g}"
    elif sums.squared_errors - shift * shift * sums.golden.count < 0.02 * sums.squared_errors:
        yield f"the actual values are the golden ones plus a constant offset of {float(shift):.6g}"


def _reorderings(actual: LogicalTensor, golden: LogicalTensor, numbers: Array) -> Iterator[str]:
    """Try each other order of the axes, and each blocked layout, on a sample of the golden elements."""
    if not golden.shape:
        return
    wanted, index = golden.take(numbers), np.unravel_index(numbers, golden.shape)
    rank = len(golden.shape)
    if actual.count == golden.count and rank <= _MAX_PERMUTED_RANK:
        for axes in itertools.islice(itertools.permutations(range(rank)), 1, None):
            dims = [golden.shape[axis] for axis in axes]
            moved = np.unravel_index(numbers, dims)
            for first, second, position, shape in (
                ("actual", "golden", [index[axis] for axis in axes], dims),
                ("golden", "actual", [moved[axes.index(axis)] for axis in range(rank)], golden.shape),
            ):
                if _found_at(actual, np.asarray(np.ravel_multi_index(position, shape)), wanted):
                    transposed = f"the {first} tensor is the {second} one transposed by {axes}"
                    yield f"{transposed}: is it in another layout?"
    for format, c0 in itertools.product(_BLOCKED, dict.fromkeys([default_c0(actual.dtype), 16, 8])):
        with suppress(GeError):
            layout = Layout(format, Format.FORMAT_ND, golden.shape, c0)
            fits = math.prod(layout.storage_shape) == actual.count
            if fits and _found_at(actual, np.asarray(layout.offsets(index)), wanted):
                name = format_name(format)
                yield f"the actual tensor holds the golden values in the layout {name}: give --format {name}"


def _found_at(actual: LogicalTensor, places: Array, wanted: Array) -> bool:
    """Check a few elements first: they rule out nearly every guess."""
    few = slice(None, None, max(places.size // 8, 1))
    return _agree(actual.take(places[few]), wanted[few]) and _agree(actual.take(places), wanted)


def _narrower_arithmetic(actual: Array, golden: Array, stats: ErrorStats) -> Iterator[str]:
    def fits_float16(values: Array) -> bool:
        return np.array_equal(values.astype(np.float16), values, equal_nan=True)

    is_single = actual.dtype == np.float32 and stats.tolerance.precision == "float32"
    if is_single and fits_float16(actual) and not fits_float16(in_float64(golden).real):
        yield "the actual values look like float16 results: use --precision float16 for float16 tolerances"


def _other_types(actual: Array, golden: Array) -> Iterator[str]:
    sample = {"actual": actual, "golden": golden}
    for (side, bits), other in zip(sample.items(), reversed(sample.values()), strict=True):
        held = dtypes.name(dtypes.from_numpy(bits.dtype))
        for name in _TYPES_BY_WIDTH.get(bits.itemsize, ()):
            if name == held:
                continue
            # A bfloat16 is the upper half of a float32, which avoids importing ml_dtypes.
            is_bfloat16 = name == "bfloat16"
            read = (bits.view("u2").astype("u4") << 16).view("f4") if is_bfloat16 else bits.view(name)
            if _agree(read, other):
                yield f"the {side} data agrees when read as {name}, not {held}: is its type mislabelled?"


def _sample(count: int) -> Array:
    """Element numbers that are spread evenly, with no period that could match an axis."""
    if count <= _SAMPLE:
        return np.arange(count)
    return np.unique((np.arange(_SAMPLE) * (math.sqrt(5) - 1) / 2 % 1 * count).astype(np.int64))


def _agree(first: Array, second: Array) -> bool:
    if widen(first).dtype.kind in "biu" and widen(second).dtype.kind in "biu":
        return bool(np.array_equal(widen(first), widen(second)))
    first, second = in_float64(first), in_float64(second)
    scale = float(np.abs(second[np.isfinite(second)]).max(initial=0))
    return bool(np.allclose(first, second, rtol=0.01, atol=0.002 * scale, equal_nan=True))
