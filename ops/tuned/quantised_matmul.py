"""QuantBatchMatmulV3 of a few int8 rows. It is memory-bound, so it reads the weight once, as it is stored."""

from collections.abc import Sequence

import numpy as np

from ge.graph import DataType
from ge.graph.dtypes import Array
from ge.registry import Site
from ge.registry.operator import grouped
from ge.registry.site import Kernel
from ge.registry.tuning import tuned_cast

from .._shared.quantisation import widening
from ..math.matrix import transposes
from ..quant.quantised_matmul import scaled_sums
from .runtime.arrays import source, target
from .runtime.jit import compiled
from .runtime.threads import parallel_for

_MAX_ROWS = 16  # with more, BLAS repays converting the weight
_COLUMNS = 1024  # at a time, so that the sums stay in the cache


def tune(site: Site, reference: Kernel) -> Kernel | None:
    x1, x2, y, threads = site.input("x1"), site.input("x2"), site.output, site.settings.threads
    transpose1, transpose2 = transposes(site)
    depth, columns = x1.shape[-1], y.shape[-1]
    rows = x1.size // depth
    if {x1.dtype, x2.dtype} != {DataType.DT_INT8} or x2.rank > 2 or site.input("scale").rank > 1:
        return None
    if transpose1 or rows > _MAX_ROWS or depth % 4:
        return None
    loop = _along_rows if transpose2 else _down_columns

    def kernel(*arrays: Array | None) -> Sequence[Array]:
        left, right, *rest = grouped(arrays, site.port_slots)
        sums = np.zeros(y.shape, np.int32)
        operands = source(left.astype(np.int16), np.int16), source(right, np.int8), target(sums, np.int32)
        parallel_for(loop, columns, threads, rows, depth, columns, *operands, cost=depth)
        return (tuned_cast(widening(scaled_sums)(sums, *rest, site=site), y.dtype, site.settings),)

    return kernel


@compiled
def _along_rows(
    start: int, stop: int, rows: int, depth: int, columns: int, left: Array, right: Array, sums: Array
) -> None:
    for column in range(start, stop):
        weights = right[column * depth : (column + 1) * depth]
        for row in range(rows):
            factors, total = left[row * depth : (row + 1) * depth], np.int32(0)
            for term in range(depth):
                total = np.int32(total + np.int32(factors[term] * weights[term]))
            sums[row * columns + column] = total


@compiled
def _down_columns(
    start: int, stop: int, rows: int, depth: int, columns: int, left: Array, right: Array, sums: Array
) -> None:
    for column in range(start, stop, _COLUMNS):
        count = min(_COLUMNS, stop - column)
        for term in range(0, depth, 4):
            first = term * columns + column
            a, b = right[first:], right[first + columns :]
            c, d = right[first + 2 * columns :], right[first + 3 * columns :]
            for row in range(rows):
                factors, totals = left[row * depth + term :], sums[row * columns + column :]
                p, q, r, s = factors[0], factors[1], factors[2], factors[3]
                for at in range(count):
                    # Four products of bytes stay below 2**24, and vector units multiply floats fastest.
                    pair = np.float32(a[at]) * np.float32(p) + np.float32(b[at]) * np.float32(q)
                    totals[at] += np.int32(
                        pair + np.float32(c[at]) * np.float32(r) + np.float32(d[at]) * np.float32(s)
                    )
