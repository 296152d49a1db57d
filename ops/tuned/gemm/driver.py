"""The matrix product that matmuls and convolutions share, and how it is divided among threads.

Both factors are read where they lie, in any float type. So weights are never held twice, and nothing is
prepared before the first run. Each sum takes its terms in an order that the depth alone decides, whatever the
number of threads and wherever the element lies.
"""

from typing import Any

import numpy as np

from ge.graph import DataType
from ge.graph.dtypes import Array
from ge.registry import Site, Spec
from ge.registry.settings import Settings
from ge.registry.tuning import tuned_cast

from ..runtime.arrays import FLOAT_STORAGE, allocate, source, target
from ..runtime.threads import split
from ..runtime.vectors import LANES
from .blocked import BLOCK_COLUMNS, BLOCK_ROWS, Form, Grid, multiply
from .microkernels import DEPTH, HEIGHT, WIDTH
from .packing import Floats
from .skinny import is_thin, multiply_thin

_ABSENT = source(np.zeros(1, np.float32), np.float32)
_MULTIPLICATIONS_PER_ELEMENT = 16  # that take as long as the pool reckons for one element


class Product:
    """A batch of products. `starts` has a row for each: where its left factor, right factor and bias begin.

    `right_rows` tells where each row of a right factor begins from there, if that is no plain matrix.
    """

    def __init__(
        self, form: Form, starts: Array, result: Spec, settings: Settings, right_rows: Array | None = None
    ) -> None:
        grid = _grid(form, len(starts), settings.threads)
        rows = np.arange(form.depth) * form.columns if right_rows is None else right_rows
        self._layout = (form, grid, np.ascontiguousarray(starts, np.int64), rows.astype(np.int64))
        self._result, self._sums, self._settings = result, result.like(dtype=DataType.DT_FLOAT), settings
        self._is_thin = len(starts) == 1 and right_rows is None and is_thin(form)
        self._blocks = len(starts) * grid.rows * grid.columns
        self._cost = _count(result.size * form.depth, self._blocks * _MULTIPLICATIONS_PER_ELEMENT)

    def __call__(self, left: Array, right: Array, bias: Array | None, addend: Array | None) -> Array:
        settings, y = self._settings, allocate(self._sums)
        terms = (_ABSENT if x is None else widened(x, settings) for x in (bias, addend))
        operands: tuple[Any, ...] = (Floats.of(right), *terms, target(y, np.float32))
        if self._is_thin:
            form = self._layout[0]
            vectors, cost = _count(form.columns, LANES), form.depth * LANES
            split(
                multiply_thin, vectors, settings.threads, form, widened(left, settings), *operands, cost=cost
            )
        else:
            split(
                multiply,
                self._blocks,
                settings.threads,
                *self._layout,
                Floats.of(left),
                *operands,
                cost=self._cost,
            )
        return tuned_cast(y, self._result.dtype, settings)


def is_plain(site: Site) -> bool:
    """Whether every operand is float32 or a half type, with no quantisation."""
    specs = dict(zip(site.operator.input_index, site.inputs, strict=False))
    is_quantised = specs.get("offset_w") is not None or site.attrs.get("offset_x")
    return not is_quantised and all(
        spec.dtype in FLOAT_STORAGE for spec in (*specs.values(), site.output) if spec
    )


def with_epilogue(form: Form, site: Site) -> Form:
    """`form` with the work of the nodes that were fused into this one, if any were."""
    if "rectifies" not in site.attrs:
        return form
    return form._replace(has_addend=site.input("addend") is not None, rectifies=site.attrs["rectifies"])


def widened(x: Array, settings: Settings) -> Array:
    """An input as flat float32, for a compiled kernel."""
    return source(tuned_cast(x, DataType.DT_FLOAT, settings), np.float32)


def _grid(form: Form, batch: int, threads: int) -> Grid:
    rows, columns = _count(form.rows, BLOCK_ROWS), _count(form.columns, BLOCK_COLUMNS)
    if (blocks := batch * rows * columns) % threads and blocks < 8 * threads:
        # Splitting the rows makes each thread pack the same right factor, but it cuts finer.
        strips, panels = _count(form.rows, HEIGHT), _count(form.columns, WIDTH)
        even = _count(columns, threads) * threads
        if panels >= strips or not panels % even:
            columns = min(even, panels)
        else:
            rows = min(_count(rows, threads) * threads, strips)
    return Grid(rows, _count(form.depth, DEPTH), columns)


def _count(size: int, step: int) -> int:
    return -(-size // step)
