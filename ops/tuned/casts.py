"""Casts between float32, float16 and bfloat16."""

from collections.abc import Sequence

from ge.graph import DataType, dtypes
from ge.graph.dtypes import Array
from ge.registry import Spec
from ge.registry.site import Kernel, Site

from .runtime.arrays import FLOAT_STORAGE, allocate, source, target
from .runtime.jit import compiled
from .runtime.pointers import address
from .runtime.threads import parallel_for
from .runtime.vectors import LANES, load, store

_BLOCK = 1024


def tune(site: Site, reference: Kernel) -> Kernel | None:
    x_type, y_type = site.input("x").dtype, site.output.dtype
    if x_type is y_type or x_type not in FLOAT_STORAGE or y_type not in FLOAT_STORAGE:
        return None

    def kernel(x: Array) -> Sequence[Array]:
        return (convert(x, y_type, site.settings.threads),)

    return kernel


def convert(x: Array, dtype: DataType, threads: int) -> Array:
    y = allocate(Spec(dtype, x.shape))
    operands = source(x, FLOAT_STORAGE[dtypes.from_numpy(x.dtype)]), target(y, FLOAT_STORAGE[dtype])
    parallel_for(_convert, -(-x.size // _BLOCK), threads, *operands, cost=_BLOCK // 4)
    return y


@compiled
def _convert(start: int, stop: int, x: Array, y: Array) -> None:
    end = min(stop * _BLOCK, x.size)
    for at in range(start * _BLOCK, end, LANES):
        store(address(y, 0), at, end, load(address(x, 0), at, end))
