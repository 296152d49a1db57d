"""Running a routine on the thread pool. No thread takes the GIL, so handing work over takes a microsecond."""

import threading
from collections.abc import Iterator, Sequence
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
    call_from_python,
    call_with,
    ceil_div,
    fetch,
    greatest,
    least,
    loop,
    repeat_while,
    round_up,
    routine,
    spill,
    when,
)
from .threads import borrow_workers, return_workers, take_back

_MIN_WORK = 1 << 12  # elements; less takes longer to hand over than to compute
_RANGE_WORK = 1 << 16  # in the shortest range that is worth balancing
_KEPT_SCRATCH = 1 << 25  # bytes


class Record:
    """A NamedTuple of numbers, arrays and other such tuples, as the words that a routine reads."""

    def __init__(self, fields: Sequence[Any]) -> None:
        self._parts = [Record(each) if isinstance(each, tuple) else each for each in fields]
        self._words = np.array(list(self._addresses()), np.int64)
        self.address: int = self._words.ctypes.data

    def _addresses(self) -> Iterator[int]:
        for part in self._parts:
            if isinstance(part, np.ndarray):
                assert part.flags.c_contiguous
                yield part.ctypes.data
            else:
                yield part.address if isinstance(part, Record) else part


class Task:
    """A routine `(start, stop, scratch, spec, tensors)`, to be called on ranges that cover `range(count)`.

    `cost` is the number of elements in one item, and `scratch` the bytes that each thread needs for itself.
    The ranges depend on the threads and on timing, so no result may depend on them.
    """

    def __init__(
        self, function: int, spec: Sequence[Any], count: int, threads: int, cost: float, scratch: int = 0
    ) -> None:
        self._threads = max(min(threads, count, int(count * cost) // _MIN_WORK), 1)
        self._spec, self._scratch = Record(spec), round_up(scratch, CACHE_LINE)
        shortest = min(int(_RANGE_WORK / max(cost, 0.01)) + 1, ceil_div(count, self._threads))
        self._job = _work(), function, count, shortest, self._spec.address, self._scratch
        self._lead = _lead()

    def __call__(self, *tensors: Array | Record | None) -> None:
        """Arrays must be contiguous. The routine gets a table of their addresses, with 0 for None."""
        addresses = [
            0 if each is None else each.address if isinstance(each, Record) else each.ctypes.data
            for each in tensors
        ]
        scratch = _scratch.at_least(self._scratch * self._threads)
        workers = borrow_workers(self._threads - 1) if self._threads > 1 else []
        try:
            mailboxes = [worker.mailbox for worker in workers]
            call_from_python(self._lead, *self._job, scratch.address, len(workers), *mailboxes, *addresses)
        finally:
            return_workers(workers)


class _Block:
    def __init__(self, size: int) -> None:
        self.size, self._memory = size, np.zeros(size + CACHE_LINE, np.uint8)
        self.address = round_up(self._memory.ctypes.data, CACHE_LINE)


class _Scratch(threading.local):
    def __init__(self) -> None:
        self._kept = _Block(0)

    def at_least(self, size: int) -> _Block:
        if size > _KEPT_SCRATCH:
            return _Block(size)
        if size > self._kept.size:
            self._kept = _Block(size)
        return self._kept


_scratch = _Scratch()


class _Job(NamedTuple):
    work: Word
    function: Word
    count: Word
    shortest: Word  # range
    spec: Word
    scratch_size: Word
    scratch: Word
    workers: Word  # how many: the addresses of their mailboxes follow, and then those of the tensors


@routine
def _lead(words: Rest) -> None:
    """Offer the job to each worker, and work on it until nothing is left."""
    job, mailboxes = fetch(_Job, words.address), words + len(_Job._fields)
    offer = spill(job.work, job, mailboxes + job.workers, spill(0, 0))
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
