"""SwiGlu in one pass, with no float32 copy of what is the largest activation of a language model."""

import math
from collections.abc import Sequence

from ge.graph.dtypes import Array
from ge.registry.site import Kernel, Site

from .runtime.approximations import sigmoid
from .runtime.arrays import FLOAT_STORAGE, allocate, source, target
from .runtime.jit import compiled
from .runtime.pointers import address
from .runtime.threads import parallel_for
from .runtime.vectors import LANES, lanewise, load, store

_gated = lanewise(lambda gate, linear: gate * sigmoid(gate) * linear)


def tune(site: Site, reference: Kernel) -> Kernel | None:
    given, output = site.input("x"), site.output
    if not {given.dtype, output.dtype} <= FLOAT_STORAGE.keys():
        return None
    length = math.prod(output.shape[site.attrs["dim"] :])

    def kernel(x: Array) -> Sequence[Array]:
        y = allocate(output)
        operands = source(x, FLOAT_STORAGE[given.dtype]), target(y, FLOAT_STORAGE[output.dtype]), length
        parallel_for(_swi_glu, output.size // length, site.settings.threads, *operands, cost=length)
        return (y,)

    return kernel


@compiled
def _swi_glu(start: int, stop: int, x: Array, y: Array, length: int) -> None:
    for row in range(start, stop):
        gate, linear = address(x, 2 * row * length), address(x, (2 * row + 1) * length)
        for at in range(0, length, LANES):
            store(
                address(y, row * length), at, length, _gated(load(gate, at, length), load(linear, at, length))
            )
