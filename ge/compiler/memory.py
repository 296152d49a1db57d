"""The check that a run's tensors fit, made before they are allocated."""

import os
import sys
from contextlib import suppress
from pathlib import Path

from ..error import GeError
from ..registry.settings import Settings

_ALWAYS_AVAILABLE = 1 << 20  # not worth asking the system about


def check_memory(needed: int, settings: Settings) -> None:
    limit = settings.memory_limit
    if limit is None and needed > _ALWAYS_AVAILABLE:
        limit = _available()
    if limit is not None and needed > limit:
        source = "the memory available" if settings.memory_limit is None else "as set"
        raise GeError(f"the run needs {needed:,} bytes here, but ge.run.memoryLimit is {limit:,} ({source})")


def _available() -> int:
    bounds = [sys.maxsize]
    with suppress(OSError, ValueError, AttributeError):
        bounds.append(os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"))
    with suppress(OSError, ValueError, IndexError):
        bounds.append(1024 * int(Path("/proc/meminfo").read_text().split("MemAvailable:")[1].split()[0]))
    with suppress(OSError, ValueError):
        bounds.append(int(Path("/sys/fs/cgroup/memory.max").read_text()))
    with suppress(ImportError, OSError):
        import resource

        if (cap := resource.getrlimit(resource.RLIMIT_AS)[0]) != resource.RLIM_INFINITY:  # `ulimit -v`
            mapped = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
            bounds.append(max(cap - mapped, 0))
    return min(bounds)
