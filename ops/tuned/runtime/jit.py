"""The decorators that compile a function with numba."""

import inspect
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba import extending

from ge.graph.forking import wait_before_fork

from .cache import attach_cache, identity
from .numba_internals import CFunc, global_compiler_lock

_F = TypeVar("_F", bound=Callable[..., Any])

ANY = numba.types.Any

# numpy's error model makes a division by zero an infinity, not a branch that keeps a loop from vectorising.
_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}

wait_before_fork(global_compiler_lock)


def compiled(function: _F) -> _F:
    """A function that runs without the GIL, compiled once for each type of arguments and kept on disk.

    It may be a closure over plain values and functions: each closure is a kernel of its own. An array that is
    read-only or strided has another type than one that is not, so pass inputs through `arrays.source`.
    """
    return cast(_F, attach_cache(numba.njit(nogil=True, **_OPTIONS)(_named_uniquely(function)), function))


def subroutine(function: _F) -> _F:
    """A function that only compiled ones call. It is inlined into them, and cached as part of them."""
    decorator = numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)
    return cast(_F, decorator(_named_uniquely(function)))


def callback(function: Callable[..., None], *parameters: Any) -> Any:
    """Compile a C function with parameters of these numba types. Kernels call it by its `address`.

    It compiles much faster than a function that Python can call, and is cached in the same way.
    """
    c_function: Any = CFunc(_named_uniquely(function), (parameters, numba.void), {}, {"error_model": "numpy"})
    attach_cache(c_function, function).compile()
    return c_function


def intrinsic(result: Any, *parameters: Any) -> Callable[[Callable[..., Any]], Any]:
    """Decorate `emit(context, builder, signature, *arguments)`, which emits the LLVM IR of a call.

    Compiled code calls it with the `arguments` alone, which are cast to the numba types `parameters`, except
    where that is `ANY`. `result` is a type, or a function of the arguments' types that gives None to reject.
    """

    def define(emit: Callable[..., Any]) -> Any:
        def resolve(typing: Any, *given: Any) -> Any:
            returned = result if isinstance(result, numba.types.Type) else result(*given)
            if returned is None:
                return None
            taken = (own if each is ANY else each for own, each in zip(given, parameters, strict=True))
            return returned(*taken), lowering(emit)

        # numba reads the number of arguments from here.
        kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
        listed = [inspect.Parameter(f"x{at}", kind) for at in range(len(parameters) + 1)]
        resolve.__signature__ = inspect.Signature(listed)  # type: ignore[attr-defined]
        return extending.intrinsic(resolve)

    return define


def lowering(emit: Callable[..., Any]) -> Callable[..., Any]:
    """`emit` as numba calls it, with the arguments in one sequence."""
    return lambda context, builder, signature, arguments: emit(context, builder, signature, *arguments)


def _named_uniquely(function: _F) -> _F:
    # numba links by name, so cached closures of one function would be confused with each other.
    if function.__closure__:
        function.__qualname__ += f"_{identity(function)[:16]}"
    return function
