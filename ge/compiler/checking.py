"""What is checked before anything runs."""

import os
import sys
from collections import Counter
from contextlib import suppress
from pathlib import Path

import numpy as np

from ..error import GeError, UnsupportedError
from ..formats.weights import is_external
from ..graph import Graph, dtypes
from ..graph.limits import MAX_NODES
from ..graph.node import CONST_TYPES
from ..graph.order import run_order
from ..registry import Site, catalog
from ..registry.settings import Settings

_ALWAYS_AVAILABLE = 1 << 20  # not worth asking the system about
# By kind: the measured scratch of a typical reference kernel, in multiples of its largest tensor.
_TEMPORARIES = {
    **dict.fromkeys(["elementwise", "per_channel", "convolution", "normalisation", "loss"], 2),
    **dict.fromkeys(["scan", "sort", "scatter", "resampling"], 4),
    "pool": 6,
}


def unsupported_types(graph: Graph) -> dict[str, int]:
    """The types in `graph` and its subgraphs that cannot run, with how many nodes each has."""
    lacking = (node for node in graph.get_all_nodes() if not getattr(catalog.find(node), "kernel", None))
    return dict(Counter(sorted(node.type for node in lacking)))


def stripped_constants(graph: Graph) -> list[str]:
    """The names of the constants that have no values."""
    constants = (node for node in graph.get_all_nodes() if node.type in CONST_TYPES and not is_external(node))
    return [node.name for node in constants if not getattr(node.attrs.get("value"), "has_data", False)]


def check_supported(graph: Graph) -> None:
    """Refuse a graph that no inputs could make run."""
    if graph.why_unrunnable:
        raise GeError(graph.why_unrunnable)
    if unsupported := unsupported_types(graph):
        listing = ", ".join(f"{type} x{count}" for type, count in unsupported.items())
        advice = "Declare them with reg_op, or give declared ones a function with ge.kernel"
        raise UnsupportedError(f"{graph} has operators with no kernel: {listing}. {advice}")
    if (count := len(graph.get_all_nodes())) > MAX_NODES:
        raise GeError(f"{graph} has {count:,} nodes, more than the limit of {MAX_NODES:,}")
    for each in graph.walk():
        for name, count in Counter(node.name for node in each.nodes).most_common(1):
            if count > 1:
                raise GeError(f"{each} has {count} nodes named {name!r}")
        run_order(each.nodes)


def check_has_weights(graph: Graph) -> None:
    if names := stripped_constants(graph):
        raise GeError(
            f"{len(names)} constants of {graph} have no values, such as {names[0]!r}. If it is a GE dump, "
            "dump it again with DUMP_GE_GRAPH=1, or let --random make up the floating-point weights"
        )


def check_memory(needed: int, settings: Settings) -> None:
    limit = settings.memory_limit
    if limit is None and needed > _ALWAYS_AVAILABLE:
        limit = _available()
    if limit is not None and needed > limit:
        source = "the memory available" if settings.memory_limit is None else "as set"
        raise GeError(f"the run needs {needed:,} bytes here, but ge.run.memoryLimit is {limit:,} ({source})")


def check_scratch(site: Site, is_tuned: bool) -> None:
    """With a limit set, refuse a kernel whose results and temporary arrays would take over twice that."""
    limit, kind = site.settings.memory_limit, site.operator.kind
    if limit is None or (is_tuned and kind not in ("pool", "convolution")):
        return
    specs = [spec for spec in (*site.inputs, *site.outputs) if spec and spec.is_static]
    wide = [spec.like(dtype=dtypes.widened(spec.dtype)) if site.operator.widen else spec for spec in specs]
    copies = sum(each.nbytes for each, spec in zip(wide, specs, strict=True) if each.dtype is not spec.dtype)
    count = 1 if is_tuned else 0 if isinstance(site.operator.kernel, np.ufunc) else _TEMPORARIES.get(kind, 0)
    scratch = copies + count * max((spec.nbytes for spec in wide), default=0)
    if scratch > _ALWAYS_AVAILABLE and scratch + sum(spec.nbytes for spec in site.outputs) > 2 * limit:
        found = f"its kernel needs about {scratch:,} bytes of scratch memory"
        raise GeError(f"{found}, but ge.run.memoryLimit is {limit:,}")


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
