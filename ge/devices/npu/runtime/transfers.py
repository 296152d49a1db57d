"""Copies between host and device memory: the only way that values cross."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

import numpy as np

from ....compiler import buffers
from ....graph.dtypes import Array

ALIGNMENT = 512


@dataclass
class Traffic:
    """The bytes copied each way."""

    to_device: int = 0
    to_host: int = 0


_counted: ContextVar[Traffic | None] = ContextVar("counted", default=None)


@contextmanager
def count_traffic() -> Iterator[Traffic]:
    """Count the bytes of the tensors that this thread copies to and from the device."""
    traffic = Traffic()
    token = _counted.set(traffic)
    try:
        yield traffic
    finally:
        _counted.reset(token)


def allocate(size: int) -> Array:
    """`size` bytes of device memory, aligned as the device's are and not cleared."""
    memory = buffers.empty([size + ALIGNMENT], np.dtype(np.uint8))
    start = -memory.__array_interface__["data"][0] % ALIGNMENT
    return memory[start : start + size]


def upload(array: Array) -> Array:
    """A copy of a host array in device memory."""
    if (traffic := _counted.get()) is not None:
        traffic.to_device += array.nbytes
    if array.dtype.hasobject:
        return array.copy()
    resident: Array = np.ndarray(array.shape, array.dtype, allocate(array.nbytes))
    resident[...] = array
    return resident


def download(resident: Array, numbers: Array | None = None) -> Array:
    """A copy in host memory of a device array, or of its elements with these numbers."""
    array = resident.copy() if numbers is None else np.asarray(resident.flat[numbers])
    if (traffic := _counted.get()) is not None:
        traffic.to_host += array.nbytes
    return array
