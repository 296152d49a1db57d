"""The thread pool that all tuned kernels share.

The calling thread works too, and any free thread takes the next task, so a call completes even if no worker
is idle. Waking a thread takes longer than many kernels run. A worker therefore spins briefly before it
sleeps, and both sides wait without the GIL, so that neither blocks on it. While it spins, it runs the
routines that `tasks` offers in its mailbox.
"""

import atexit
import ctypes
import os
import sys
import threading
import time
from array import array
from collections.abc import Callable, Iterator
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

import numpy as np

from .routines import (
    Pointer,
    Table,
    Variable,
    Word,
    call_from_python,
    call_with,
    loop,
    pause,
    repeat_while,
    routine,
    when,
    word,
    yield_core,
)
from .tracing import Traced

_T = TypeVar("_T")

# The indices of a worker's words. Those that it writes alone have cache lines of their own.
_POSTED, _MAILBOX, _FINISHED, _IS_SPINNING = 0, 1, 16, 32
_BUSY = 1  # in a mailbox, while the worker runs what was there
_YIELDS, _PAUSES = 40, 2000  # a pause takes about 20 nanoseconds
_HEAD_START = 8000  # loads: about 2 microseconds, for the caller to enter its own kernel and drop the GIL
_MIN_WORK = 1 << 14  # elements; less takes longer to hand over than to compute
_CHUNK_WORK, _MAX_CHUNKS_PER_THREAD = 1 << 17, 4

# Called with the GIL held. It gives -1 where a thread's affinity cannot be set.
_current_core: Callable[[], int] = ctypes.PyDLL(None).sched_getcpu if sys.platform == "linux" else lambda: -1


def parallel_map(task: Callable[[int], _T], count: int, threads: int) -> list[_T]:
    """`[task(0), ..., task(count - 1)]`, on at most `threads` threads. A task should release the GIL."""
    if count < 2 or threads < 2:
        return [task(index) for index in range(count)]
    job = _Job(task, count)
    thread_pool = _thread_pool
    workers = thread_pool.acquire(min(threads, count) - 1)
    try:
        for worker in workers:
            worker.post(job)
        job.work()
        for worker in workers:
            worker.wait()
    finally:
        thread_pool.idle += workers
    if job.errors:
        raise job.errors[min(job.errors)]
    return job.results


def parallel_for(
    function: Callable[..., _T], count: int, threads: int, *arguments: Any, cost: float = _MIN_WORK
) -> list[_T]:
    """Call `function(start, stop, *arguments)` on ranges that cover `range(count)`, and list what it returns.

    `cost` is the number of elements in one item: little work is not split. The ranges depend on
    `threads`, so no result may depend on them.
    """
    work = int(count * cost)
    # Large work is cut into more chunks, so that the other threads can make up for a delayed one.
    per_thread = min(max(work // (threads * _CHUNK_WORK), 1), _MAX_CHUNKS_PER_THREAD)
    chunks = min(threads * per_thread, count, work // _MIN_WORK)
    if chunks < 2 or threads < 2:
        return [function(0, count, *arguments)]
    bounds = [count * at // chunks for at in range(chunks + 1)]
    return parallel_map(lambda at: function(bounds[at], bounds[at + 1], *arguments), chunks, threads)


def borrow_workers(count: int) -> list["_Worker"]:
    """Up to `count` workers, which will soon watch their mailboxes. Give them to `return_workers`."""
    workers = _thread_pool.acquire(count)
    for worker in workers:
        worker.wake()
    return workers


def return_workers(workers: list["_Worker"]) -> None:
    _thread_pool.idle += workers


class _Job:
    __slots__ = ("_indexes", "_task", "errors", "results")

    def __init__(self, task: Callable[[int], Any], count: int) -> None:
        self._task = task
        self._indexes = list(range(count - 1, -1, -1))
        self.results: list[Any] = [None] * count
        self.errors: dict[int, BaseException] = {}

    def work(self) -> None:
        while not self.errors:
            try:
                index = self._indexes.pop()
            except IndexError:
                return
            try:
                self.results[index] = self._task(index)
            except BaseException as error:
                self.errors[index] = error


class _Worker:
    def __init__(self) -> None:
        self._queue: SimpleQueue[tuple[int, _Job | None]] = SimpleQueue()
        self._counters = array("q", [0] * (_IS_SPINNING + 16))
        self._address = self._counters.buffer_info()[0]
        self.mailbox = self._address + _MAILBOX * self._counters.itemsize
        self._job_id = 0
        self._avoided_core = -1
        self.thread = threading.Thread(target=self._serve, name="ge-run kernels", daemon=True)
        self.thread.start()

    def post(self, job: _Job | None) -> None:
        self._avoid_core(_current_core())
        self._job_id += 1
        self._queue.put((self._job_id, job))
        self._counters[_POSTED] = self._job_id

    def wake(self) -> None:
        if not self._counters[_IS_SPINNING] and self._queue.empty():
            self.post(_Job(int, 0))
        elif (core := _current_core()) != self._avoided_core:
            self._avoid_core(core)

    def wait(self) -> None:
        """Wait for the job posted last, or take it back if it has not been started."""
        try:
            self._queue.get_nowait()
        except Empty:
            call_from_python(_await(), self._address, self._job_id)
            while self._counters[_FINISHED] < self._job_id:
                time.sleep(5e-5)
                call_from_python(_await(), self._address, self._job_id)

    def _avoid_core(self, core: int) -> None:
        """Linux often wakes a thread on its waker's core, and leaves the two to share it."""
        if core != self._avoided_core and self.thread.native_id:
            self._avoided_core, allowed = core, os.sched_getaffinity(0)
            with suppress(OSError):
                os.sched_setaffinity(self.thread.native_id, allowed - {core} or allowed)

    def _serve(self) -> None:
        np.seterr(all="ignore")
        while True:
            job_id, job = self._queue.get()
            if job is None:
                return
            job.work()
            del job  # it holds the run's arrays
            call_from_python(_finish_and_spin(), self._address, job_id)


class _ThreadPool:
    def __init__(self) -> None:
        self.idle: list[_Worker] = []
        self._size = 0
        self._lock = threading.Lock()

    def acquire(self, count: int) -> list[_Worker]:
        """Up to `count` workers. The pool grows to the most that one call asked for, and no further."""
        with self._lock:
            if self._size < count:
                self._grow(count)
            return [self.idle.pop() for _ in range(min(count, len(self.idle)))]

    def _grow(self, size: int) -> None:
        # Compiled here, where a failure reaches the caller.
        _await()
        _finish_and_spin()
        while self._size < size:
            try:
                self.idle.append(_Worker())
            except RuntimeError:
                return  # the system cannot start more threads
            self._size += 1


def _replace_thread_pool() -> None:
    global _thread_pool
    _thread_pool = _ThreadPool()


@atexit.register
def _stop_workers() -> None:
    """No worker may still be spinning in compiled code when the interpreter frees it."""
    while _thread_pool.idle:
        worker = _thread_pool.idle.pop()
        worker.post(None)
        worker.thread.join()


_thread_pool = _ThreadPool()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_replace_thread_pool)


def _spin(is_over: Callable[[], Traced], patience: Variable | None = None) -> Iterator[None]:
    """Loop until `is_over`, or until `patience` has counted down to zero."""
    spins = patience or Variable(word(1 << 62))
    for _ in repeat_while(lambda: (is_over() ^ 1) & (spins.value > 0)):
        yield
        pause()
        spins.value -= 1
        with when((spins.value % _PAUSES).equals(0)):
            yield_core()  # the other thread may be waiting for this core


def take_back(mailbox: Pointer, offer: Pointer) -> None:
    """In a routine: withdraw an offer, or wait for the worker that took it."""
    mailbox.replace_shared(offer, 0)
    for _ in _spin(lambda: mailbox.read_shared().equals(0)):
        pass


@routine
def _await(counters: Table, job_id: Word) -> None:
    """Spin for a millisecond or two, until the job is finished."""
    for _ in _spin(lambda: (counters + _FINISHED).read_shared() >= job_id, Variable(word(_YIELDS * _PAUSES))):
        pass


@routine
def _finish_and_spin(counters: Table, job_id: Word) -> None:
    """An offer is the address of a routine's arguments, of which the first is the routine's own address."""
    mailbox, patience = counters + _MAILBOX, Variable(word(_YIELDS * _PAUSES))
    (counters + _IS_SPINNING).write_shared(1)
    (counters + _FINISHED).write_shared(job_id)
    for _ in _spin(lambda: (counters + _POSTED).read_shared() > job_id, patience):
        offer = mailbox.read_shared()
        with when(offer > _BUSY), when(mailbox.replace_shared(offer, _BUSY)):
            arguments = Pointer(offer, "int64")
            call_with(arguments[0], arguments)
            mailbox.write_shared(0)
            patience.value = word(_YIELDS * _PAUSES)
    (counters + _IS_SPINNING).write_shared(0)
    for _ in loop(0, _HEAD_START):
        (counters + _POSTED).read_shared()
