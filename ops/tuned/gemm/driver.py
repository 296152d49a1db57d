"""The entry point of GEMM: it chooses a loop and divides the work among threads.

Both factors are read in place, in any float type, so weights are never held twice and nothing is prepared
before the first run. The order of a sum's terms depends only on the depth, not on the number of threads or
on the element's position.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from ge.graph import DataType
from ge.graph.dtypes import Array
from ge.registry import Site, Spec
from ge.registry.settings import Settings
from ge.registry.tuning import tuned_cast

from ..runtime.arrays import FLOAT_STORAGE, allocate, float32_source, source, target
from ..runtime.threads import parallel_for
from ..runtime.vectors import LANES
from .blocked import BLOCK_COLUMNS, BLOCK_ROWS, GemmSpec, Grid, multiply
from .microkernels import DEPTH, HEIGHT, WIDTH
from .packing import FloatBuffer
from .skinny import is_skinny, multiply_skinny

_UNUSED = source(np.zeros(1, np.float32), np.float32)
_MULTIPLICATIONS_PER_ELEMENT = 16  # that cost as much as one element, the thread pool's unit of work


class BatchedGemm:
    """A batch of products. `starts` has a row for each: where its left factor, right factor and bias begin.

    `right_rows` gives the offset of each row of a right factor that is not a dense matrix.
    """

    def __init__(
        self, gemm: GemmSpec, starts: Array, result: Spec, settings: Settings, right_rows: Array | None = None
    ) -> None:
        grid = _grid(gemm, len(starts), settings.threads)
        rows = np.arange(gemm.depth) * gemm.columns if right_rows is None else right_rows
        self._layout = (gemm, grid, np.ascontiguousarray(starts, np.int64), rows.astype(np.int64))
        self._result, self._sums, self._settings = result, result.like(dtype=DataType.DT_FLOAT), settings
        self._is_skinny = len(starts) == 1 and right_rows is None and is_skinny(gemm)
        self._blocks = len(starts) * grid.rows * grid.columns
        self._cost = _ceil_div(result.size * gemm.depth, self._blocks * _MULTIPLICATIONS_PER_ELEMENT)

    def __call__(self, left: Array, right: Array, bias: Array | None, addend: Array | None) -> Array:
        settings, y = self._settings, allocate(self._sums)
        terms = (_UNUSED if x is None else float32_source(x, settings) for x in (bias, addend))
        operands: tuple[Any, ...] = (FloatBuffer.of(right), *terms, target(y, np.float32))
        loop: Callable[..., None]
        if self._is_skinny:
            gemm = self._layout[0]
            loop, count, cost = multiply_skinny, _ceil_div(gemm.columns, LANES), gemm.depth * LANES
            operands = gemm, float32_source(left, settings), *operands
        else:
            loop, count, cost = multiply, self._blocks, self._cost
            operands = *self._layout, FloatBuffer.of(left), *operands
        parallel_for(loop, count, settings.threads, *operands, cost=cost)
        return tuned_cast(y, self._result.dtype, settings)


def is_float_gemm(site: Site) -> bool:
    """Whether every operand is float32 or a half type, with no quantisation."""
    specs = dict(zip(site.operator.input_index, site.inputs, strict=False))
    is_quantised = specs.get("offset_w") is not None or site.attrs.get("offset_x")
    return not is_quantised and all(
        spec.dtype in FLOAT_STORAGE for spec in (*specs.values(), site.output) if spec
    )


def with_epilogue(gemm: GemmSpec, site: Site) -> GemmSpec:
    """`gemm` with the Add and the Relu that were fused into this node, if any."""
    if "rectifies" not in site.attrs:
        return gemm
    return gemm._replace(has_addend=site.input("addend") is not None, has_relu=site.attrs["rectifies"])


def _grid(gemm: GemmSpec, batch: int, threads: int) -> Grid:
    rows, columns = _ceil_div(gemm.rows, BLOCK_ROWS), _ceil_div(gemm.columns, BLOCK_COLUMNS)
    if (blocks := batch * rows * columns) % threads and blocks < 8 * threads:
        # Splitting the rows makes each thread pack the same right factor, but gives smaller parts.
        strips, panels = _ceil_div(gemm.rows, HEIGHT), _ceil_div(gemm.columns, WIDTH)
        even = _ceil_div(columns, threads) * threads
        if panels >= strips or not panels % even:
            columns = min(even, panels)
        else:
            rows = min(_ceil_div(rows, threads) * threads, strips)
    return Grid(rows, _ceil_div(gemm.depth, DEPTH), columns)


def _ceil_div(size: int, step: int) -> int:
    return -(-size // step)
