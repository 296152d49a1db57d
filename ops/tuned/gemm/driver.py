"""The entry point of GEMM: it chooses a loop and divides the work among threads.

Both factors are read in place, in their own types. The order of a sum's terms depends only on the shapes, not
on the number of threads or on the element's position.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ge.compiler.passes.derived import DerivedConstants
from ge.graph import DataType
from ge.graph.dtypes import Array
from ge.registry import Site
from ge.registry.settings import Settings

from ..runtime.arrays import FLOAT_STORAGE
from ..runtime.pointers import CACHE_LINE, SQUARE
from ..runtime.routines import ceil_div, round_up
from ..runtime.tasks import Task, record
from . import packing, skinny
from .blocked import TERMS_UNIT, Blocked, Gemm, Grid, Stored, multiply_blocks, pack_whole
from .epilogue import Epilogue
from .factors import Factor
from .microkernels import DEPTH, HEIGHT, WIDTH, multiply_strip
from .packing import Patches, Shifts

MULTIPLICATIONS_PER_ELEMENT = 16  # that cost as much as one element, the thread pool's unit of work
FLOAT32 = Factor(DataType.DT_FLOAT)

# A block of the right factor and one of sums fit a second-level cache of 512 KiB together.
_BLOCK_COLUMNS, _BLOCK_ROWS = 128, 43 * HEIGHT
_MAX_ROWS_TO_KEEP_PACKED = 2 * _BLOCK_ROWS  # with more, packing takes under a hundredth of the time

weights = DerivedConstants()  # in the forms that kernels read, shared by the plans of all shapes


@dataclass(frozen=True)
class Product:
    """A batch of products. `starts` has a row for each: the elements at which its two factors begin."""

    rows: int
    depth: int
    columns: int
    left: Factor
    right: Factor
    starts: Array
    is_transposed: bool = False  # the right factor
    patches: Patches | Shifts | None = None  # for a right factor that is not a dense matrix


class BatchedGemm:
    """A `constant` right factor is packed once, at the second call: a single run never holds it twice."""

    def __init__(
        self, product: Product, epilogue: Epilogue, settings: Settings, constant: Array | None = None
    ) -> None:
        self._epilogue, self._threads, self._items = epilogue, settings.threads, len(product.starts)
        self._patches = record(product.patches or ())
        self._product, self._has_run = product, False
        self._packed: tuple[Task, Array] | None = None
        gemm = _describe(product, epilogue)
        if product.patches is None and gemm.rows <= skinny.MAX_ROWS and gemm.words <= skinny.MAX_WORDS:
            self._task, self._constant = self._skinny_task(gemm), None
            return
        if product.left == FLOAT32:
            gemm = gemm._replace(left=gemm.left._replace(pack=0))
        else:
            gemm = gemm._replace(left=gemm.left._replace(pack=packing.pack_strip(product.left)))
        gemm = gemm._replace(right=gemm.right._replace(pack=_right_packer(product)))
        self._spec = Blocked(gemm, _grid(gemm, self._items, self._threads, product.left.term))
        self._task = self._blocked_task(self._spec)
        is_worth_keeping = (
            gemm.rows <= _MAX_ROWS_TO_KEEP_PACKED and product.right.bits == 32 and self._items == 1
        )
        self._constant = constant if is_worth_keeping and settings.memory_limit is None else None

    def __call__(
        self, left: Array, right: Array, arrays: Sequence[Any], details: Array | None = None
    ) -> Array:
        """`arrays` are the inputs of the kernel, in which the epilogue finds its operands."""
        if self._has_run and self._constant is not None and self._packed is None:
            self._packed = self._pack(self._constant)
        self._has_run = True
        task, right = self._packed or (self._task, np.ascontiguousarray(right))
        tensors = self._epilogue.tensors(arrays)
        task(np.ascontiguousarray(left), right, self._patches if details is None else details, *tensors)
        return self._epilogue.restored(tensors[-1])

    def _cost(self, gemm: Gemm, count: int) -> float:
        rows = max(gemm.rows, skinny.MAX_ROWS // 2)  # fewer wait for memory
        return float(
            self._items * rows * (gemm.words + 8) * gemm.columns / MULTIPLICATIONS_PER_ELEMENT / count
        )

    def _skinny_task(self, gemm: Gemm) -> Task:
        right = self._product.right
        if gemm.is_transposed:
            function, width = skinny.sum_along_rows(right, 1 if gemm.rows == 1 else 4), 16 * skinny.DOTS
        else:
            # Long runs are read fastest, but the sums should stay in the first-level cache.
            parts = round_up(ceil_div(gemm.columns, max(4096 // gemm.rows, 1024)), self._threads)
            function, width = skinny.sum_down_columns(right), round_up(ceil_div(gemm.columns, parts), WIDTH)
        gemm = gemm._replace(left=gemm.left._replace(pack=packing.pack_strip(self._product.left)))
        spec = skinny.Skinny(gemm, width, round_up(gemm.words, 2 * WIDTH) + WIDTH)
        count = self._items * ceil_div(gemm.columns, width)
        return Task(function, spec, count, self._threads, self._cost(gemm, count), spec.scratch_size())

    def _blocked_task(self, spec: Blocked) -> Task:
        gemm, grid = spec
        count = self._items * grid.rows * grid.columns
        return Task(
            multiply_blocks(),
            spec,
            count,
            self._threads,
            self._cost(gemm, count),
            grid.scratch_size(gemm.rows),
        )

    def _pack(self, constant: Array) -> tuple[Task, Array]:
        gemm, grid = self._spec

        def compute() -> Array:
            packed = aligned(grid.depth * ceil_div(gemm.columns, WIDTH) * grid.panel_pitch)
            task = Task(
                pack_whole(),
                Blocked(gemm, grid._replace(rows=1)),
                grid.columns,
                self._threads,
                gemm.depth * WIDTH,
            )
            task(packed, np.ascontiguousarray(constant), packed)
            return packed

        recipe = ("panels", gemm.depth, gemm.columns, gemm.is_transposed)
        in_place = gemm._replace(right=gemm.right._replace(pack=0))
        return self._blocked_task(Blocked(in_place, grid)), weights.get(recipe, [constant], compute)


def aligned(size: int) -> Array:
    """Words that start on a cache line, outside the pool of short-lived tensors."""
    spare: Array = np.zeros(size + CACHE_LINE, np.float32)
    return spare[-spare.ctypes.data % CACHE_LINE // spare.itemsize :][:size]


def is_float_gemm(site: Site) -> bool:
    """Whether every operand is float32 or a half type, with no quantisation."""
    specs = (*site.inputs[site.factors()[0] :], site.output)
    return not has_offsets(site) and all(spec.dtype in FLOAT_STORAGE for spec in specs if spec)


def has_offsets(site: Site) -> bool:
    has_port = "offset_w" in site.operator.input_index
    return bool((has_port and site.input("offset_w") is not None) or site.attrs.get("offset_x"))


def _describe(product: Product, epilogue: Epilogue) -> Gemm:
    """The routines that pack are left open."""
    rows, depth, columns = product.rows, product.depth, product.columns
    pitches = depth, 0 if product.patches else depth if product.is_transposed else columns
    left, right = (
        Stored(0, pitch, factor.bits, starts.astype(np.int64) * factor.bits // 8)
        for factor, pitch, starts in zip(
            (product.left, product.right), pitches, product.starts.T, strict=True
        )
    )
    words = ceil_div(depth, product.left.terms)
    return Gemm(rows, depth, columns, words, left, right, product.is_transposed, epilogue.layout)


def _right_packer(product: Product) -> int:
    if product.patches is not None:
        pack = packing.pack_patches if isinstance(product.patches, Patches) else packing.pack_shifted
    else:
        pack = packing.pack_columns if product.is_transposed else packing.pack_rows
    return pack(product.right)


def _grid(gemm: Gemm, batch: int, threads: int, term: DataType) -> Grid:
    depth = ceil_div(gemm.words, DEPTH)
    terms = min(ceil_div(ceil_div(gemm.words, TERMS_UNIT), depth) * TERMS_UNIT, round_up(gemm.words, SQUARE))
    # Shallow blocks are wider, and blocks whose sums are not kept are taller.
    width = _BLOCK_COLUMNS * min(max(DEPTH // 2 // terms, 1), 4)
    rows, columns = ceil_div(gemm.rows, _BLOCK_ROWS * (4 if depth == 1 else 1)), ceil_div(gemm.columns, width)
    strips, panels = ceil_div(gemm.rows, HEIGHT), ceil_div(gemm.columns, WIDTH)
    if (blocks := batch * rows * columns) % threads and blocks < 8 * threads:
        # Splitting the rows makes each thread pack the same right factor, but gives smaller parts.
        even = round_up(columns, threads)
        if panels >= strips or not panels % even:
            columns = min(even, panels)
        else:
            rows = min(round_up(rows, threads), strips)
    # With an odd number of cache lines from panel to panel, they do not evict each other.
    return Grid(
        rows,
        depth,
        columns,
        terms * WIDTH + 16,
        ceil_div(panels, columns) * WIDTH,
        multiply_strip(term, WIDTH),
    )
