"""The one pool of threads that all tuned kernels share.

The caller works too, and whoever is free takes the next task, so a call completes however few workers are
idle or awake. Waking a thread takes longer than many kernels run. A worker therefore spins for a moment
before it sleeps, and both sides wait without the GIL, so that neither is put to sleep asking for it.
"""

import atexit
import ctypes
import os
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from ge.graph.dtypes import Array

from .jit import compiled, intrinsic

_T = TypeVar("_T")

_POSTED, _FINISHED = 0, 16  # where a worker's two counters lie, a cache line apart
_YIELDS, _PAUSES = 40, 2000  # a pause takes some 20 nanoseconds
_HEAD_START = 8000  # loads: some 2 microseconds, for the caller to enter its own kernel and drop the GIL
_LEAST_WORK = 1 << 14  # elements; less is done sooner than it is handed over
_WORK_OF_A_TURN, _MOST_TURNS = 1 << 17, 4

# Called with the GIL held. It gives -1 where a thread cannot be told its cores.
_current_core: Callable[[], int] = ctypes.PyDLL(None).sched_getcpu if sys.platform == "linux" else lambda: -1


def each(task: Callable[[int], _T], count: int, threads: int) -> list[_T]:
    """`[task(0), ..., task(count - 1)]`, on at most `threads` threads. A task should release the GIL."""
    if count < 2 or threads < 2:
        return [task(index) for index in range(count)]
    job = _Job(task, count)
    pool = _pool
    workers = pool.borrow(min(threads, count) - 1)
    try:
        for worker in workers:
            worker.post(job)
        job.work()
        for worker in workers:
            worker.wait()
    finally:
        pool.idle += workers
    if job.errors:
        raise job.errors[min(job.errors)]
    return job.results


def split(
    function: Callable[..., _T], count: int, threads: int, *arguments: Any, cost: float = _LEAST_WORK
) -> list[_T]:
    """Call `function(start, stop, *arguments)` on ranges that cover `range(count)`, and list what it returns.

    `cost` is the number of elements that one item stands for: little work is not split. The ranges depend on
    `threads`, so no result may depend on them.
    """
    work = int(count * cost)
    # Much work is cut finer, so that the others can make up for a thread that is held up.
    turns = min(max(work // (threads * _WORK_OF_A_TURN), 1), _MOST_TURNS)
    pieces = min(threads * turns, count, work // _LEAST_WORK)
    if pieces < 2 or threads < 2:
        return [function(0, count, *arguments)]
    return each(
        lambda at: function(count * at // pieces, count * (at + 1) // pieces, *arguments), pieces, threads
    )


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
        self._inbox: SimpleQueue[tuple[int, _Job | None]] = SimpleQueue()
        self._counters = np.zeros(2 * _FINISHED, np.int64)
        self._ticket = 0
        self._avoided_core = -1
        self.thread = threading.Thread(target=self._serve, name="ge-run kernels", daemon=True)
        self.thread.start()

    def post(self, job: _Job | None) -> None:
        self._keep_off(_current_core())
        self._ticket += 1
        self._inbox.put((self._ticket, job))
        self._counters[_POSTED] = self._ticket

    def wait(self) -> None:
        """Wait for the job posted last, or take it back if it has not been started."""
        try:
            self._inbox.get_nowait()
        except Empty:
            while not _reaches(self._counters, _FINISHED, self._ticket):
                time.sleep(5e-5)

    def _keep_off(self, core: int) -> None:
        """Linux often wakes a thread on its waker's core, and leaves the two to take turns there."""
        if core != self._avoided_core and self.thread.native_id:
            self._avoided_core, allowed = core, os.sched_getaffinity(0)
            with suppress(OSError):
                os.sched_setaffinity(self.thread.native_id, allowed - {core} or allowed)

    def _serve(self) -> None:
        np.seterr(all="ignore")
        while True:
            ticket, job = self._inbox.get()
            if job is None:
                return
            job.work()
            del job  # it holds the run's arrays
            _finish_and_linger(self._counters, ticket)


class _Pool:
    def __init__(self) -> None:
        self.idle: list[_Worker] = []
        self._size = 0
        self._lock = threading.Lock()

    def borrow(self, count: int) -> list[_Worker]:
        """Up to `count` workers. The pool grows to the most that one call asked for, and no further."""
        with self._lock:
            if self._size < count:
                self._grow(count)
            return [self.idle.pop() for _ in range(min(count, len(self.idle)))]

    def _grow(self, size: int) -> None:
        # Compiled here, where a failure reaches the caller.
        counters = np.ones(2 * _FINISHED, np.int64)
        _reaches(counters, _FINISHED, 0)
        _finish_and_linger(counters, 0)
        while self._size < size:
            try:
                self.idle.append(_Worker())
            except RuntimeError:
                return  # the system has no more threads to give
            self._size += 1


def _replace_pool() -> None:
    global _pool
    _pool = _Pool()


@atexit.register
def _stop_workers() -> None:
    """No worker may still be spinning in compiled code when the interpreter frees it."""
    while _pool.idle:
        worker = _pool.idle.pop()
        worker.post(None)
        worker.thread.join()


_pool = _Pool()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_replace_pool)


@compiled
def _reaches(counters: Array, which: int, ticket: int) -> bool:
    """Spin for a millisecond or two, until a counter reaches `ticket`."""
    for _ in range(_YIELDS):
        for _ in range(_PAUSES):
            if _load(counters, which) >= ticket:
                return True
            _pause()
        _yield()  # whoever is awaited may be waiting for this very core
    return False


@compiled
def _finish_and_linger(counters: Array, ticket: int) -> None:
    _store(counters, _FINISHED, ticket)
    if _reaches(counters, _POSTED, ticket + 1):
        for _ in range(_HEAD_START):
            _load(counters, _POSTED)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.gep(
        context.make_array(signature.args[0])(context, builder, arguments[0]).data, [arguments[1]]
    )


@intrinsic
def _load(typing: Any, counters: Any, which: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load_atomic(_address(context, builder, signature, arguments), "acquire", 8)

    return types.int64(counters, types.intp), emit


@intrinsic
def _store(typing: Any, counters: Any, which: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store_atomic(arguments[2], _address(context, builder, signature, arguments), "release", 8)

    return types.void(counters, types.intp, types.int64), emit


def _call(builder: Any, name: str, *arguments: Any) -> None:
    declared = ir.FunctionType(ir.VoidType(), [argument.type for argument in arguments])
    builder.call(cgutils.get_or_insert_function(builder.module, declared, name), arguments)


@intrinsic
def _pause(typing: Any) -> Any:
    """Leave the core's units to the hardware thread that shares them."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        if builder.module.triple.startswith("x86_64"):
            _call(builder, "llvm.x86.sse2.pause")
        elif builder.module.triple.startswith(("aarch64", "arm64")):
            _call(builder, "llvm.aarch64.isb", ir.IntType(32)(15))

    return types.void(), emit


@intrinsic
def _yield(typing: Any) -> Any:
    name = "SwitchToThread" if sys.platform == "win32" else "sched_yield"
    return types.void(), lambda context, builder, *_: _call(builder, name)
