"""Whether a graph that runs only once is done sooner by numpy than by kernels that must first be compiled."""

import math
from collections.abc import Collection, Iterable
from contextlib import AbstractContextManager, nullcontext

from ..graph import dtypes
from ..graph.node import CONST_TYPES
from ..registry import Site
from ..registry.traits import PRODUCT_KINDS
from ..registry.tuning import HUGE

# In elements. numpy takes a second or two for this many, and tuned kernels win back about the time that
# loading them takes. Compiling them takes several times as long.
_LIGHT = 1 << 30
_MULTIPLICATIONS_PER_ELEMENT = 64
_SLOWDOWN = 3  # by half types, or by a device that converts around each node
_LOOP_TYPES = ("While", "For")


def is_light_work(sites: Collection[Site], *, is_simulated: bool) -> bool:
    """It goes by types and shapes alone. A tensor of unknown size counts as the largest of known size."""
    computed = [site for site in sites if site.node.type not in CONST_TYPES]
    sizes = [spec.size for site in computed for spec in site.outputs if spec.is_static]
    largest = max(sizes, default=0)
    if largest >= HUGE or any(site.node.type in _LOOP_TYPES for site in computed):
        return False
    work = sum(_work(site, largest) for site in computed)
    return work * (_SLOWDOWN if is_simulated else 1) < _LIGHT


def serial_blas(sites: Iterable[Site]) -> AbstractContextManager[object]:
    """Keep BLAS to one thread if these sites may call it, since it rounds differently on several."""
    if not any(site.operator.kind in PRODUCT_KINDS or site.node.subgraphs for site in sites):
        return nullcontext()
    from threadpoolctl import threadpool_limits

    limits: AbstractContextManager[object] = threadpool_limits(1, "blas")
    return limits


def _work(site: Site, unknown: int) -> int:
    work = sum(spec.size if spec.is_static else unknown for spec in site.outputs)
    if site.operator.kind in PRODUCT_KINDS:
        work += _products(site) // _MULTIPLICATIONS_PER_ELEMENT
    is_half = any(dtypes.is_float(spec.dtype) and dtypes.bits(spec.dtype) < 32 for spec in site.outputs)
    return work * (_SLOWDOWN if is_half else 1)


def _products(site: Site) -> int:
    """For matrices, the square root of the three sizes' product. That is near enough for convolutions."""
    specs = [*(site.inputs[slot] for slot in site.factors()[:2]), site.outputs[0]]
    return math.isqrt(math.prod(spec.size if spec and spec.is_static else 1 for spec in specs))
