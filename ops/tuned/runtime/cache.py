"""The on-disk cache of compiled kernels: one file each, named by a digest of all that determines its code.

numba's own cache is not enough. Its index is not safe when two processes write at once, it misses edits to
the modules that a kernel imports, and it fails where no folder is writable.
"""

import hashlib
import logging
import os
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np

from ge.error import GeError, GeWarning
from ge.formats.atomic import atomic_write

from . import numba_internals

_MAX_FILES = 4096
_SUFFIX = ".kernel"
_VERSIONS = (sys.version, np.__version__, numba.__version__, llvmlite.__version__)
# Any module of ops/tuned may affect a kernel's code. Values from other packages are passed as arguments.
_SOURCES = [path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py")) if path.is_file()]
# Without the sources an edit would go unseen, so no other process's kernels are used.
_SOURCE_DIGEST = hashlib.sha256(b"\0".join(_SOURCES) or os.urandom(16)).hexdigest()


def folder() -> Path | None:
    """Where kernels are kept, or None if this user has no such place."""
    if chosen := os.environ.get("GE_RUN_CACHE_DIR"):
        return Path(chosen)
    base = os.environ.get("NUMBA_CACHE_DIR") or os.environ.get("XDG_CACHE_HOME")
    path = Path(base or os.path.expanduser("~/.cache"))
    return path / "ge-run" / "kernels" if base or path.is_absolute() else None


def identity(value: Any) -> str:
    """A digest of a function's source and of the values that it closes over. Other values give `repr`."""
    if isinstance(value, np.ndarray):
        return _digest(value.dtype, value.shape, value.tobytes())
    function = numba_internals.python_function(value)
    if not hasattr(function, "__code__"):
        return repr(value)
    code = function.__code__
    captured = [identity(cell.cell_contents) for cell in function.__closure__ or ()]
    return _digest(_SOURCE_DIGEST, function.__module__, code.co_name, code.co_firstlineno, captured)


def attach_cache(dispatcher: Any, function: Callable[..., Any]) -> Any:
    """Make numba's `dispatcher` of `function` use this cache, and return it."""
    numba_internals.set_cache(dispatcher, _KernelCache(function))
    return dispatcher


class _KernelCache:
    """The cache of one function, with the methods that numba calls before and after it compiles."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self.cache_path = folder()

    def load_overload(self, signature: Any, context: Any) -> Any:
        # A file that is missing, damaged or another user's only costs a compilation.
        with suppress(Exception), _unless_numba_differs():
            with self._path(signature, context.codegen()).open("rb") as file:
                is_ours = not hasattr(os, "getuid") or os.fstat(file.fileno()).st_uid in (0, os.getuid())
                checksum, payload = file.read(32), file.read()
            if is_ours and hashlib.sha256(payload).digest() == checksum:
                return numba_internals.load_kernel(payload, context)
        _announce_compiling(self.cache_path)
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        with suppress(OSError, GeError), _unless_numba_differs():
            path = self._path(signature, result.codegen)
            if (payload := numba_internals.dump_kernel(result)) is None:
                return
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with atomic_write(path) as file:
                file.write(hashlib.sha256(payload).digest() + payload)
            _drop_oldest(path.parent)

    def flush(self) -> None:
        """Nothing is ever stale, since a change gives another file name."""

    def _path(self, signature: Any, codegen: Any) -> Path:
        if self.cache_path is None:
            raise FileNotFoundError
        key = _digest(identity(self._function), str(signature), numba_internals.target_of(codegen), _VERSIONS)
        return self.cache_path / f"{self._function.__name__}-{key[:32]}{_SUFFIX}"


@contextmanager
def _unless_numba_differs() -> Iterator[None]:
    try:
        yield
    except (ImportError, AttributeError, TypeError):
        _warn_of_no_cache()


@cache
def _announce_compiling(directory: Path | None) -> None:
    """Once in a process. Unless the program has set up logging, the line goes to stderr."""
    nearest = directory and next(filter(os.path.exists, (directory, *directory.parents)), None)
    if nearest and nearest.is_dir() and os.access(nearest, os.W_OK):
        outlook = f"This happens once: they are kept in {directory}"
    else:
        outlook = "To have this happen only once, set GE_RUN_CACHE_DIR to a folder that can be written"
    logging.getLogger("ge").warning("note: compiling kernels for this processor. %s", outlook)


@cache
def _warn_of_no_cache() -> None:
    message = f"kernels cannot be cached with numba {numba.__version__}, so each process compiles its own"
    warnings.warn(message, GeWarning, stacklevel=1)


def _drop_oldest(directory: Path) -> None:
    if len(paths := list(directory.glob(f"*{_SUFFIX}"))) > _MAX_FILES:
        for path in sorted(paths, key=os.path.getmtime)[: _MAX_FILES // 4]:
            path.unlink(missing_ok=True)


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()
