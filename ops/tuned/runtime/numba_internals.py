"""All that the kernels use of numba beyond its documented interface. A new release may move any of it.

No kernel compiles without the names that are imported here. Without the others there is only no cache.
"""

import pickle
from typing import Any

from numba.core import cgutils
from numba.core.ccallback import CFunc
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target

__all__ = ["CFunc", "cgutils", "global_compiler_lock"]


def host_features() -> str:
    """The processor's features as LLVM lists them, such as `+avx2,-avx512f`."""
    return target_of(cpu_target.target_context.codegen())[2]


def python_function(value: Any) -> Any:
    """The function behind a compiled one or an intrinsic. Any other value is returned as it is."""
    return getattr(value, "py_func", None) or getattr(value, "_defn", value)


def set_cache(dispatcher: Any, cache: object) -> None:
    dispatcher._cache = cache


def target_of(codegen: Any) -> tuple[str, str, str]:
    """The triple, the name and the features of the processor that code is compiled for."""
    triple, name, features = codegen.magic_tuple()
    return triple, name, features


def dump_kernel(result: Any) -> bytes | None:
    """A compiled kernel as bytes. None if it holds addresses that are valid only in this process."""
    from numba.core import serialize

    return None if result.library.has_dynamic_globals else bytes(serialize.dumps(result._reduce()))


def load_kernel(payload: bytes, context: Any) -> Any:
    from numba.core.compiler import CompileResult
    from numba.core.runtime import rtsys

    rtsys.initialize(context)
    return CompileResult._rebuild(context, *pickle.loads(payload))
