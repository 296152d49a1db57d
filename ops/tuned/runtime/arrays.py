"""Inputs and outputs in the form that compiled kernels take."""

import math
from collections.abc import Sequence

import numpy as np

from ge.compiler import buffers
from ge.graph import DataType, dtypes
from ge.graph.dtypes import Array
from ge.registry import Spec
from ge.registry.settings import Settings
from ge.registry.tuning import tuned_cast

# numba has no half types. They are passed as integers: unsigned for float16, signed for bfloat16.
FLOAT_STORAGE: dict[DataType, type] = {
    DataType.DT_FLOAT: np.float32,
    DataType.DT_FLOAT16: np.uint16,
    DataType.DT_BF16: np.int16,
}
# By element size, for kernels that only move elements and so need no version for each type.
BITS_STORAGE: dict[int, type] = {1: np.uint8, 2: np.uint16, 4: np.uint32, 8: np.uint64, 16: np.complex128}


def bits_storage(dtype: DataType) -> type | None:
    """The storage type for moving elements of this type; None for strings."""
    numpy_type = dtypes.to_numpy(dtype)
    return None if numpy_type.hasobject else BITS_STORAGE[numpy_type.itemsize]


def grouped(shape: Sequence[int], axes: Sequence[int]) -> tuple[int, int, int]:
    """The numbers of elements before, along and after these adjacent, sorted axes."""
    first, end = axes[0], axes[-1] + 1
    return math.prod(shape[:first]), math.prod(shape[first:end]), math.prod(shape[end:])


def matrix_starts(shape: Sequence[int], batch: Sequence[int]) -> Array:
    """Where a factor's matrix begins for each product of the batch."""
    own = np.arange(math.prod(shape[:-2])).reshape(shape[:-2]) * math.prod(shape[-2:])
    return np.broadcast_to(own, batch).ravel()


def source(array: Array, storage: type, shape: Sequence[int] = (-1,)) -> Array:
    """An input's memory as `storage`, flat by default: contiguous and read-only, so one numba type."""
    if not (array.flags.c_contiguous and array.flags.aligned):
        array = array.copy()
    view: Array = array.reshape(-1).view(storage).reshape(shape)
    view.setflags(write=False)
    return view


def as_float32(array: Array, settings: Settings) -> Array:
    """An input, as contiguous float32."""
    is_wide = array.dtype == np.float32
    return np.ascontiguousarray(array if is_wide else tuned_cast(array, DataType.DT_FLOAT, settings))


def target(array: Array, storage: type, shape: Sequence[int] = (-1,)) -> Array:
    """The memory of an array from `allocate` as `storage`, flat by default."""
    return array.reshape(-1).view(storage).reshape(shape)


def allocate(spec: Spec) -> Array:
    """An uninitialised output. A large one starts on a cache line, which `Pointer.stream` relies on."""
    return buffers.empty(spec.shape, dtypes.to_numpy(spec.dtype))
