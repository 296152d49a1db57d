"""The decorators that compile a function with numba."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba import extending
from numba.core.ccallback import CFunc
from numba.core.compiler_lock import global_compiler_lock

from ge.graph.forking import wait_before_fork

from .cache import KernelCache, identity

_F = TypeVar("_F", bound=Callable[..., Any])

# numpy's error model makes a division by zero an infinity, not a branch that keeps a loop from vectorising.
_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}

wait_before_fork(global_compiler_lock)


def compiled(function: _F) -> _F:
    """A function that runs without the GIL, compiled once for each type of arguments and kept on disk.

    It may be a closure over plain values and functions: each closure is a kernel of its own. An array that is
    read-only or strided has another type than one that is not, so pass inputs through `arrays.source`.
    """
    dispatcher = numba.njit(nogil=True, **_OPTIONS)(_named_uniquely(function))
    dispatcher._cache = KernelCache(function)
    return cast(_F, dispatcher)


def subroutine(function: _F) -> _F:
    """A function that only compiled ones call. It is inlined into them, and cached as part of them."""
    return cast(
        _F, numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(_named_uniquely(function))
    )


def callback(function: Callable[..., None], *parameters: Any) -> Any:
    """Compile a C function with parameters of these numba types. Kernels call it by its `address`.

    That takes a fraction of the time of a kernel that Python can call, and it is kept on disk alike.
    """
    made: Any = CFunc(_named_uniquely(function), (parameters, numba.void), {}, {"error_model": "numpy"})
    made._cache = KernelCache(function)
    made.compile()
    return made


def intrinsic(definition: Callable[..., Any]) -> Any:
    """A function for compiled ones to call, given as numba's intrinsics are: by the IR that it emits."""
    return extending.intrinsic(definition)


def _named_uniquely(function: _F) -> _F:
    # numba links by name, so cached closures of one function would be taken for each other.
    if function.__closure__:
        function.__qualname__ += f"_{identity(function)[:16]}"
    return function
