"""Running a routine on the thread pool. No thread takes the GIL, so handing work over takes a microsecond."""

import operator
import struct
import threading
from array import array
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ge.graph.dtypes import Array

from .pointers import CACHE_LINE
from .routines import (
    Pointer,
    Rest,
    Table,
    Word,
    call,
    call_with,
    ceil_div,
    entry,
    fetch,
    greatest,
    least,
    loop,
    repeat_while,
    round_up,
    routine,
    spill,
    stack,
    when,
    word,
)
from .threads import borrow_workers, return_workers, take_back

_MIN_WORK = 1 << 12  # elements; less takes longer to hand over than to compute
_RANGE_WORK = 1 << 16  # in the shortest range that is worth balancing
_KEPT_SCRATCH = 1 << 25  # bytes
_MAX_TENSORS = 1024  # far more than the operands of two full chains
# In numpy's C interface, the address of an array's data follows the object's header.
_DATA_OFFSET = object.__basicsize__

_mailbox = operator.attrgetter("mailbox")


def record(fields: Sequence[Any]) -> Array:
    """A NamedTuple of numbers, arrays and other such tuples, as the words that a routine reads."""
    parts = [record(each) if isinstance(each, tuple) else each for each in fields]
    assert all(part.flags.c_contiguous for part in parts if isinstance(part, np.ndarray))
    words = np.array(
        [part.ctypes.data if isinstance(part, np.ndarray) else part for part in parts], np.int64
    ).view(_Record)
    words.parts = parts
    return words


class _Record(np.ndarray[Any, Any]):
    parts: list[Any]  # kept alive, since the words hold their addresses


class Task:
    """A routine `(start, stop, scratch, spec, tensors)`, to be called on ranges that cover `range(count)`.

    `cost` is the number of elements in one item, and `scratch` the bytes that each thread needs for itself.
    The ranges depend on the threads and on timing, so no result may depend on them.
    """

    def __init__(
        self, function: int, spec: Sequence[Any], count: int, threads: int, cost: float, scratch: int = 0
    ) -> None:
        self._threads = max(min(threads, count, int(count * cost) // _MIN_WORK), 1)
        self._spec, scratch = record(spec), round_up(scratch, CACHE_LINE)
        shortest = min(int(_RANGE_WORK / max(cost, 0.01)) + 1, ceil_div(count, self._threads))
        job = _work(), function, count, shortest, self._spec.ctypes.data, scratch, id(None)
        self._job, self._scratch, self._lead = (
            struct.pack(f"{len(job)}q", *job),
            scratch * self._threads,
            entry(_lead()),
        )

    def __call__(self, *tensors: Array | None) -> None:
        """The arrays must be contiguous. The routine gets a table of their addresses, with 0 for None.

        A kernel has just flushed the interpreter from the caches, so this does as little in Python as it can.
        """
        scratch = _scratch.kept if self._scratch <= _scratch.kept.size else _scratch.grow(self._scratch)
        workers = borrow_workers(self._threads - 1) if self._threads > 1 else []
        try:
            words = array(
                "q", (scratch.address, len(workers), len(tensors), *map(_mailbox, workers), *map(id, tensors))
            )
            self._lead(self._job + words)
        finally:
            if workers:
                return_workers(workers)


class _Block:
    def __init__(self, size: int) -> None:
        self.size, self._memory = size, np.zeros(size + CACHE_LINE, np.uint8)
        self.address = round_up(self._memory.ctypes.data, CACHE_LINE)


class _Scratch(threading.local):
    def __init__(self) -> None:
        self.kept = _Block(0)

    def grow(self, size: int) -> _Block:
        block = _Block(size)
        if size <= _KEPT_SCRATCH:
            self.kept = block
        return block


_scratch = _Scratch()


class _Job(NamedTuple):
    work: Word
    function: Word
    count: Word
    shortest: Word  # range
    spec: Word
    scratch_size: Word
    none: Word  # the address of Python's None
    scratch: Word
    workers: Word  # how many: the addresses of their mailboxes follow
    tensors: Word  # likewise: the addresses of their Python objects come last


@routine
def _lead(words: Rest) -> None:
    """Offer the job to each worker, and work on it until nothing is left."""
    job, mailboxes = fetch(_Job, words.address), words + len(_Job._fields)
    tensors = stack(_MAX_TENSORS, "int64")
    for index in loop(0, job.tensors):
        given, tensors[index] = mailboxes[job.workers + index], word(0)
        with when(given.equals(job.none) ^ 1):
            tensors[index] = Pointer(given + _DATA_OFFSET, "int64")[0]
    offer = spill(job.work, job, tensors, spill(0, 0))
    for index in loop(0, job.workers):
        Pointer(mailboxes[index], "int64").write_shared(offer)
    call_with(job.work, offer)
    for index in loop(0, job.workers):
        take_back(Pointer(mailboxes[index], "int64"), offer)


@routine
def _work(own_address: Word, job: _Job, tensors: Table, counters: Table) -> None:
    """Take ranges, which shorten towards the end, so that the other threads can make up for a delayed one."""
    taken, arrived = counters, counters + 1
    scratch = job.scratch + arrived.add_shared(1) * job.scratch_size
    for _ in repeat_while(lambda: taken.read_shared() < job.count):
        left = greatest(job.count - taken.read_shared(), 0)
        length = greatest(left // (2 * job.workers + 1), job.shortest)
        start = taken.add_shared(length)
        with when(start < job.count):
            call(job.function, start, least(start + length, job.count), scratch, job.spec, tensors)
