"""Memory for large tensors, reused once nothing refers to it.

Fresh pages must be faulted in and zeroed, which can double the time of a memory-bound kernel. A block is
lent until its last view is freed, so a result that the caller holds is never overwritten.
"""

import math
import weakref
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..graph.dtypes import Array

_MIN_BYTES = 1 << 17  # below this, the C library keeps freed memory itself
_SLACK_BYTES = 1 << 25  # may stay idle while another size is allocated
_MAX_IDLE_BYTES = 1 << 28
_ALIGNMENT = 64

# Oldest first. Blocks come back from whichever thread drops them, even in the middle of `empty`, so there is
# no lock: a block belongs to whoever pops it.
_idle: dict[int, memoryview] = {}
_lent: dict[int, tuple[memoryview, "weakref.ref[Array]"]] = {}


def empty(shape: Sequence[int], dtype: np.dtype[Any]) -> Array:
    """As `np.empty`. A large array starts on a cache line."""
    size = math.prod(shape) * dtype.itemsize
    if size < _MIN_BYTES or dtype.hasobject:
        return np.empty(shape, dtype)
    block = _idle_block(size) or _new_block(size)
    # Since its own base is no array, this one is the base of every view that is made of it.
    loan = np.frombuffer(block, np.uint8)
    watch = weakref.ref(loan, _take_back)
    _lent[id(watch)] = block, watch
    return np.ndarray(shape, dtype, loan)


def _idle_block(size: int) -> memoryview | None:
    """The one that was used last, and so may still be in the cache."""
    for key, block in reversed(_idle.copy().items()):
        if len(block) == size and _idle.pop(key, None) is not None:
            return block
    return None


def _new_block(size: int) -> memoryview:
    _shrink_to(_SLACK_BYTES)
    raw = np.empty(size + _ALIGNMENT, np.uint8)
    start = -raw.ctypes.data % _ALIGNMENT
    return raw[start : start + size].data


def _take_back(watch: "weakref.ref[Array]") -> None:
    block, _ = _lent.pop(id(watch))
    _idle[id(block)] = block
    _shrink_to(_MAX_IDLE_BYTES)


def _shrink_to(limit: int) -> None:
    blocks = _idle.copy()
    total = sum(map(len, blocks.values()))
    for key, block in blocks.items():
        if total <= limit:
            return
        total -= len(block)
        _idle.pop(key, None)
