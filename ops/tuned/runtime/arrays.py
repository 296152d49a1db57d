"""Arrays as compiled kernels take them."""

import math
from collections.abc import Sequence

import numpy as np

from ge.compiler import buffers
from ge.graph import DataType, dtypes
from ge.graph.dtypes import Array
from ge.registry import Spec

# numba has no half types. Their bits travel as integers, whose signedness tells the two apart.
FLOAT_STORAGE: dict[DataType, type] = {
    DataType.DT_FLOAT: np.float32,
    DataType.DT_FLOAT16: np.uint16,
    DataType.DT_BF16: np.int16,
}
# What a float32 lane can stand for exactly.
LANE_STORAGE: dict[DataType, type] = {**FLOAT_STORAGE, DataType.DT_BOOL: np.uint8}
# By an element's bytes: for kernels that only move elements, and so need no version for each type.
BITS_STORAGE: dict[int, type] = {1: np.uint8, 2: np.uint16, 4: np.uint32, 8: np.uint64, 16: np.complex128}


def bits_storage(dtype: DataType) -> type | None:
    """What to move elements of this type as; None for strings."""
    held_as = dtypes.to_numpy(dtype)
    return None if held_as.hasobject else BITS_STORAGE[held_as.itemsize]


def grouped(shape: Sequence[int], axes: Sequence[int]) -> tuple[int, int, int] | None:
    """The numbers of elements before, along and after these sorted axes; None unless they are adjacent."""
    if not axes or axes[-1] - axes[0] != len(axes) - 1:
        return None
    first, end = axes[0], axes[-1] + 1
    return math.prod(shape[:first]), math.prod(shape[first:end]), math.prod(shape[end:])


def source(array: Array, storage: type, shape: Sequence[int] = (-1,)) -> Array:
    """An input's memory as `storage`, flat by default: always contiguous and read-only, so one type."""
    if not (array.flags.c_contiguous and array.flags.aligned):
        array = array.copy()
    view: Array = array.reshape(-1).view(storage).reshape(shape)
    view.setflags(write=False)
    return view


def target(array: Array, storage: type, shape: Sequence[int] = (-1,)) -> Array:
    """The memory of an array from `allocate` as `storage`, flat by default."""
    return array.reshape(-1).view(storage).reshape(shape)


def allocate(spec: Spec) -> Array:
    """Room for an output. A large one starts on a cache line, which `vectors.stream` relies on."""
    return buffers.empty(spec.shape, dtypes.to_numpy(spec.dtype))
