"""The ways in which a device may round, and which of them fit a dump."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from ...formats.dumps.dumped import Dump
from ...graph import DataType, dtypes
from ...graph.casting import cast, widen
from ...graph.dtypes import Array
from ...registry import Spec

FP16, BF16, FP32, FP64 = DataType.DT_FLOAT16, DataType.DT_BF16, DataType.DT_FLOAT, DataType.DT_DOUBLE
HALVES = (FP16, BF16)
_HF32_BITS = (10, 11)
_KEEPING_MODES = ("must_keep_origin_dtype", "origin")


@dataclass(frozen=True)
class RoundingModel:
    """Where a device rounds. By default, each node rounds to its declared type."""

    half: DataType | None = None  # what all float operands are narrowed to
    hf32_bits: int = 0  # what the Cube keeps of a float32's mantissa
    rounds: bool = True  # False: nothing is rounded on the way, as in a fused kernel
    is_native: bool = False  # kernels get the device's types, on which a few definitions depend
    saturates: bool = False
    clips_weights: bool = False  # constants are clamped to the range of float16

    @property
    def unit(self) -> float:
        """The relative error of its narrowing, or 0."""
        return unit_of(self.half) if self.half else 2.0 ** -(self.hf32_bits + 1) if self.hf32_bits else 0.0


@dataclass(frozen=True)
class DeviceProfile:
    """What a dump shows about the device that wrote it."""

    halves: tuple[DataType, ...]  # the half types that it may have used, the likeliest first
    is_npu: bool  # as far as is known
    may_narrow: bool
    narrows: bool  # for certain

    @classmethod
    def of(cls, dump: Dump, declared: Iterable[DataType]) -> "DeviceProfile":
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

    def rounding_models(
        self, results: Iterable[DataType], has_cube: bool, may_be_cast: bool
    ) -> Iterator[RoundingModel]:
        """The models that can give results of these types, the likeliest first.

        `may_be_cast` means that the results may have been computed in other types than they have.
        """
        results = set(results)
        shown = [half for half in HALVES if half in results]
        possible = [half for half in self.halves if self.may_narrow and half not in shown]
        likely = shown or (possible[:1] if self.narrows and may_be_cast else [])
        if FP64 in results:
            yield RoundingModel(rounds=False)
        yield from (RoundingModel(half) for half in likely)
        yield RoundingModel()
        if has_cube and self.is_npu and not shown:
            yield from (RoundingModel(hf32_bits=bits) for bits in _HF32_BITS)
        if not shown or may_be_cast:
            yield from (RoundingModel(half) for half in possible if half not in likely)
        if may_be_cast:
            yield RoundingModel(rounds=False)
        yield from (RoundingModel(half, is_native=True) for half in (*likely[:1], None))

    def precision_of(self, array: Array) -> DataType:
        """The type that an array was computed in: values that all fit a half type were widened from it."""
        dtype = dtypes.from_numpy(array.dtype)
        for half in (BF16, FP16) if dtype in (FP32, FP16) else ():
            if half in self.halves and is_held_by(array, half):
                return half
        return dtype


def is_held_by(array: Array, dtype: DataType) -> bool:
    return np.array_equal(widen(cast(array, dtype)), widen(array), equal_nan=True)


def unit_of(dtype: DataType) -> float:
    """The greatest relative error of rounding to a type."""
    return float(dtypes.float_info(dtype).eps) / 2 if dtypes.is_float(dtype) else 0.0


def array_of(value: Spec) -> Array:
    assert value.value is not None
    return value.value


def converted(value: Spec, dtype: DataType) -> Spec:
    return replace(value, dtype=dtype, value=cast(array_of(value), dtype))
