"""The ways in which a device may legally have rounded, and which of them a dump leaves open."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from ...devices.npu.runtime.overflow import CHECKED_TYPES, has_specials, saturated
from ...formats.dumps.dumped import Dump
from ...graph import DataType, dtypes
from ...graph.casting import cast, widen
from ...graph.dtypes import Array

FP16, BF16, FP32, FP64 = DataType.DT_FLOAT16, DataType.DT_BF16, DataType.DT_FLOAT, DataType.DT_DOUBLE
HALVES = (FP16, BF16)
_HF32_BITS = (10, 11)
_KEEPING_MODES = ("must_keep_origin_dtype", "origin")


@dataclass(frozen=True)
class Arithmetic:
    """One account of where a device rounded. By default, each node rounds to its declared type."""

    half: DataType | None = None  # what all float operands are narrowed to
    hf32_bits: int = 0  # what the Cube keeps of a float32's mantissa
    rounds: bool = True  # False: nothing is rounded on the way, as in a fused kernel
    is_native: bool = False  # kernels get the device's types, on which a few definitions depend
    saturates: bool = False

    @property
    def unit(self) -> float:
        """The relative error of its narrowing, or 0."""
        return unit_of(self.half) if self.half else 2.0 ** -(self.hf32_bits + 1) if self.hf32_bits else 0.0

    def rounded(self, array: Array, dtype: DataType, is_computed: bool = False) -> Array:
        """`array` as the device would hold it. Values that are merely moved never saturate."""
        result = cast(array, dtype)
        may_saturate = self.saturates and dtype in CHECKED_TYPES and (is_computed or result is not array)
        return saturated(result) if may_saturate and has_specials(result) else result


@dataclass(frozen=True)
class Habits:
    """What a dump tells of the device that wrote it."""

    halves: tuple[DataType, ...]  # the half types that it may have used, the likeliest first
    is_npu: bool  # as far as is known
    may_narrow: bool
    narrows: bool  # for certain

    @classmethod
    def of(cls, dump: Dump, declared: Iterable[DataType]) -> "Habits":
        """`declared` has the types of the graph's tensors."""
        options, declared = dump.options, set(declared)
        mode = options.get("ge.exec.precision_mode") or options.get("ge.exec.precision_mode_v2") or ""
        seen = {each.content.dtype for each in dump.tensors if not isinstance(each.content, Exception)}
        is_npu = dump.device != "numpy"
        may_narrow = is_npu and mode not in _KEEPING_MODES
        chosen = (BF16 if "bf" in mode else FP16) if may_narrow else None
        halves = [half for half in HALVES if half in seen] + [chosen, *(declared & set(HALVES))]
        narrows = may_narrow and (dump.device == "npu" or bool(seen & set(HALVES) - declared))
        return cls(tuple(dict.fromkeys(filter(None, halves))), is_npu, may_narrow, narrows)

    def accounts(self, results: Iterable[DataType], has_cube: bool, is_open: bool) -> Iterator[Arithmetic]:
        """The arithmetics that may have led to results of these types, the likeliest first.

        `is_open` tells that the types say little, since they may not be those of the computing.
        """
        results = set(results)
        shown = [half for half in HALVES if half in results]
        possible = [half for half in self.halves if self.may_narrow and half not in shown]
        likely = shown or (possible[:1] if self.narrows and is_open else [])
        if FP64 in results:
            yield Arithmetic(rounds=False)
        yield from (Arithmetic(half) for half in likely)
        yield Arithmetic()
        if has_cube and self.is_npu and not shown:
            yield from (Arithmetic(hf32_bits=bits) for bits in _HF32_BITS)
        if not shown or is_open:
            yield from (Arithmetic(half) for half in possible if half not in likely)
        if is_open:
            yield Arithmetic(rounds=False)
        yield Arithmetic(likely[0] if likely else None, is_native=True)

    def precision_of(self, array: Array) -> DataType:
        """The type that an array was computed in: values that all fit a half type were widened from it."""
        dtype = dtypes.from_numpy(array.dtype)
        for half in (BF16, FP16) if dtype in (FP32, FP16) else ():
            if half in self.halves and np.array_equal(widen(cast(array, half)), array, equal_nan=True):
                return half
        return dtype


def unit_of(dtype: DataType) -> float:
    """The greatest relative error of rounding to a type."""
    return float(dtypes.float_info(dtype).eps) / 2 if dtypes.is_float(dtype) else 0.0
