"""Fork-safe locks: a child process must not wait on a lock that a thread of its parent held."""

import functools
import os
import threading
import weakref
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any, TypeVar

_T = TypeVar("_T")


class Lock:
    """A re-entrant lock that is released in a forked child. The data it guards must always be valid."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        _locks.add(weakref.ref(self, _locks.discard))

    def __enter__(self) -> None:
        self._lock.acquire()

    def __exit__(self, *exception: object) -> None:
        self._lock.release()

    def _unlock(self) -> None:
        if self._lock.acquire(blocking=False):
            self._lock.release()  # it is free, or held by the thread that forked
        else:
            self._lock = threading.RLock()


class cached_property(functools.cached_property[_T]):
    """As Python's from 3.12 on. Before that, all instances share one lock while any computes its value."""

    def __init__(self, function: Callable[[Any], _T]) -> None:
        super().__init__(function)
        self.lock = nullcontext()


def wait_before_fork(lock: Any) -> None:
    """Make a fork wait for a re-entrant lock, for data that is invalid while it is being changed."""
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release)


def _unlock_all() -> None:
    for reference in list(_locks):
        if (lock := reference()) is not None:
            lock._unlock()


# Not a WeakSet, whose callback is written in Python: a Ctrl-C that landed in it would be lost.
_locks: set[weakref.ref[Lock]] = set()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_unlock_all)
