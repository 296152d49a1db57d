"""Memory for large tensors, reused once nothing refers to it.

Fresh pages must be faulted in and zeroed, which can double the time of a memory-bound kernel. A block is
lent until its last view is freed, so a result that the caller holds is never overwritten.
"""

import itertools
import math
import weakref
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..graph.dtypes import Array

_MIN_BYTES = 1 << 17  # below this, the C library keeps freed memory itself
_SLACK_BYTES = 1 << 25  # may stay idle while another size is allocated
_MAX_POOL_BYTES = 1 << 28  # lent or idle; a lent block that is dropped from the pool is freed with its loan
_ALIGNMENT = 64

# Each block with its last loan, oldest first. It is idle once the loan is dead. No callback tells of that,
# since Python loses a Ctrl-C that lands in one. There is no lock: a block belongs to whoever pops it.
_pool: dict[int, tuple[memoryview, "weakref.ref[Array]"]] = {}
_serial = itertools.count()


def empty(shape: Sequence[int], dtype: np.dtype[Any]) -> Array:
    """As `np.empty`. A large array starts on a cache line."""
    size = math.prod(shape) * dtype.itemsize
    if size < _MIN_BYTES or dtype.hasobject:
        return np.empty(shape, dtype)
    block = _idle_block(size) or _new_block(size)
    # Since its own base is no array, this one is the base of every view that is made of it.
    loan = np.frombuffer(block, np.uint8)
    if size <= _MAX_POOL_BYTES:
        _pool[next(_serial)] = block, weakref.ref(loan)
    return np.ndarray(shape, dtype, loan)


def _idle_block(size: int) -> memoryview | None:
    """The one that was used last, and so may still be in the cache."""
    for key, (block, loan) in reversed(_pool.copy().items()):
        if len(block) == size and loan() is None and _pool.pop(key, None) is not None:
            return block
    return None


def _new_block(size: int) -> memoryview:
    _shrink_to(_SLACK_BYTES, {key: block for key, (block, loan) in _pool.copy().items() if loan() is None})
    if size <= _MAX_POOL_BYTES:
        _shrink_to(_MAX_POOL_BYTES - size, {key: block for key, (block, _) in _pool.copy().items()})
    raw = np.empty(size + _ALIGNMENT, np.uint8)
    start = -raw.ctypes.data % _ALIGNMENT
    return raw[start : start + size].data


def _shrink_to(limit: int, blocks: dict[int, memoryview]) -> None:
    """Drop the oldest of these blocks from the pool, until the rest fit the limit."""
    total = sum(map(len, blocks.values()))
    for key, block in blocks.items():
        if total <= limit:
            return
        total -= len(block)
        _pool.pop(key, None)
