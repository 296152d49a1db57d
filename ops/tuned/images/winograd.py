"""3x3 convolution by Winograd's F(2x2, 3x3): 16 multiplications for four results, in place of 36.

Its transforms only add, subtract and halve, so small whole numbers stay exact, and a result reads only its
own window. The larger forms are faster but keep neither promise. An infinity could meet its own negative, so
a run with any sum that is not finite is left to the direct method.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from ge.compiler.passes.kernel_choices import allows_winograd
from ge.graph import DataType
from ge.graph.dtypes import Array
from ge.registry import Site

from ...nn.convolution import Convolution
from ..gemm.driver import MULTIPLICATIONS_PER_ELEMENT, weights
from ..gemm.epilogue import Block, Epilogue, Layout
from ..gemm.microkernels import (
    DEPTH,
    HEIGHT,
    WIDTH,
    Panels,
    Prefetches,
    Strip,
    multiply_strip,
    partition,
    strips,
)
from ..runtime.routines import (
    REGISTER,
    Pointer,
    Table,
    Variable,
    Word,
    call,
    ceil_div,
    constant,
    lane_numbers,
    lanes_of,
    least,
    loop,
    round_up,
    routine,
    when,
)
from ..runtime.tasks import Task
from ..runtime.tracing import FLOAT, Traced, where
from ..runtime.vectors import reduce_lanes
from .planes import load_taps

_T = TypeVar("_T", Traced, Array)

_POINTS = 16  # of a transformed tile: each is a matrix product of its own
_TILES = 64  # in a patch of the image, which is an item of work
_PITCH = _TILES + 16  # room for a last vector, and an odd number of cache lines
_FILTERS = 8 * HEIGHT  # whose sums are kept at a time
_SUMS_PITCH = (_FILTERS + HEIGHT) * _PITCH + 16
_MIN_CHANNELS, _MIN_TILES = 16, 32  # with fewer, the transforms or the larger filters cost what is saved


class _Spec(NamedTuple):
    channels: Word
    height: Word
    width: Word
    top: Word  # padding
    left: Word
    filters: Word
    result_height: Word
    result_width: Word
    patch_rows: Word  # in tiles
    patch_columns: Word
    bands: Word  # into which the filters are divided
    multiply_strip: Word
    epilogue: Layout

    @property
    def point_pitch(self) -> Word:
        return self.channels * _PITCH + 16

    @property
    def patches(self) -> tuple[Word, Word]:
        """Down and across an image."""
        return ceil_div(self.result_height, 2 * self.patch_rows), ceil_div(
            self.result_width, 2 * self.patch_columns
        )


class _Patch(NamedTuple):
    """A rectangle of one image's results."""

    image: Word
    row: Word
    rows: Word
    column: Word
    columns: Word

    @property
    def tiles(self) -> tuple[Word, Word]:
        return ceil_div(self.rows, 2), ceil_div(self.columns, 2)


def applies(site: Site, convolution: Convolution) -> bool:
    _, filters, height, width = convolution.output
    return (
        allows_winograd(site)
        and all((each.kernel, each.stride, each.dilation) == (3, 1, 1) for each in convolution.windows)
        and convolution.groups == 1
        and min(filters, convolution.image.dims(site.input("x"))[1]) >= _MIN_CHANNELS
        and height // 2 * (width // 2) >= _MIN_TILES
    )


def prepare(
    site: Site, convolution: Convolution, epilogue: Epilogue
) -> Callable[[Array, Sequence[Any]], Array | None]:
    """The function of the channels-first image and the kernel's inputs. None means a sum was not finite."""
    (batch, filters, height, width), (down, across) = convolution.output, convolution.windows
    channels, threads, filter = (
        convolution.image.dims(site.input("x"))[1],
        site.settings.threads,
        site.input("filter"),
    )
    recipe = ("winograd", convolution.filter.order)
    points = weights.get(
        recipe, [filter.value], lambda: _transform_filters(convolution.weights(filter.value, site)[0])
    )
    tile_rows, tile_columns = ceil_div(height, 2), ceil_div(width, 2)
    columns = min(round_up(ceil_div(tile_columns, ceil_div(tile_columns, _TILES)), REGISTER), tile_columns)
    rows = ceil_div(tile_rows, ceil_div(tile_rows, _TILES // columns))
    patches = batch * ceil_div(tile_rows, rows) * ceil_div(tile_columns, columns)
    bands = min(threads, ceil_div(filters, _FILTERS)) if patches < 4 * threads else 1
    image = channels, down.size, across.size, down.before, across.before
    spec = _Spec(
        *image,
        filters,
        height,
        width,
        rows,
        columns,
        bands,
        multiply_strip(DataType.DT_FLOAT, _PITCH),
        epilogue.layout,
    )
    cost = points.size * rows * columns / bands / MULTIPLICATIONS_PER_ELEMENT
    scratch = Prefetches.SIZE + 4 * (_POINTS * (spec.point_pitch + _SUMS_PITCH) + 4 * _FILTERS * _PITCH)
    task = Task(_convolve(), spec, patches * bands, threads, cost, scratch)

    def compute(x: Array, arrays: Sequence[Any]) -> Array | None:
        tensors, is_spoiled = epilogue.tensors(arrays), np.zeros(1, np.int64)
        task(np.ascontiguousarray(x), points, is_spoiled, *tensors)
        return None if is_spoiled[0] else epilogue.restored(tensors[-1])

    return compute


def _on_both_axes(transform: Callable[..., Sequence[_T]], square: Sequence[Sequence[_T]]) -> list[_T]:
    columns = [transform(*column) for column in zip(*square, strict=True)]
    return [each for row in zip(*columns, strict=True) for each in transform(*row)]


def _transform_filters(filters: Array) -> Array:
    """From [filter, channel, 3, 3] to [point, filter, channel]."""
    square = [list(row) for row in np.ascontiguousarray(filters.transpose(2, 3, 0, 1))]
    with np.errstate(all="ignore"):
        return np.stack(_on_both_axes(lambda a, b, c: (a, (a + c + b) / 2, (a + c - b) / 2, c), square))


@routine
def _convolve(start: Word, stop: Word, scratch: Word, spec: _Spec, tensors: Table) -> None:
    tiles = Pointer(scratch + Prefetches.SIZE)
    sums = tiles + _POINTS * spec.point_pitch
    results, (down, across) = sums + _POINTS * _SUMS_PITCH, spec.patches
    for number in loop(start, stop):
        place, band = number // spec.bands, number % spec.bands
        row, column = place // across % down * 2 * spec.patch_rows, place % across * 2 * spec.patch_columns
        rows = least(2 * spec.patch_rows, spec.result_height - row)
        patch = _Patch(
            place // across // down,
            row,
            rows,
            column,
            least(2 * spec.patch_columns, spec.result_width - column),
        )
        with when(number.equals(start) | band.equals(0)):
            _transform_image(tiles, Pointer(tensors[0]), patch, spec)
        lowest, count = partition(spec.filters, 1, band, spec.bands)
        parts = ceil_div(count, _FILTERS)
        for part in loop(0, parts):
            first, filters = partition(count, 1, part, parts)
            first += lowest
            _multiply(sums, Pointer(tensors[1]) + first * spec.channels, filters, tiles, patch, spec, scratch)
            with when(_transform_sums(results, sums, filters, patch).is_nan()):
                Pointer(tensors[2], "int64").write_shared(1)
            # Rows that span the image follow each other in the result.
            step = where(across.equals(1), rows, 1)
            for at in loop(0, rows, step):
                block = Block(
                    patch.image, first, filters, (row + at) * spec.result_width + column, step * patch.columns
                )
                spec.epilogue.finish(tensors + 3, block, results + at * patch.columns, 4 * _PITCH)


def _transform_image(tiles: Pointer, x: Pointer, patch: _Patch, spec: _Spec) -> None:
    """Write [point, channel, tile]."""
    (down, across), area = patch.tiles, spec.height * spec.width
    for channel in loop(0, spec.channels):
        plane = x + (patch.image * spec.channels + channel) * area
        for tile_row in loop(0, down):
            rows = [patch.row + 2 * tile_row - spec.top + index for index in range(4)]
            for at in loop(0, across, REGISTER):
                first, square = patch.column + 2 * at - spec.left, []
                for row in rows:
                    line, width = (
                        plane + row * spec.width,
                        where((row >= 0) & (row < spec.height), spec.width, 0),
                    )
                    (line + first + 2 * area).prefetch(locality=3, size=8 * REGISTER)
                    square.append(load_taps(line, first, width, 4, 2))
                to = tiles + channel * _PITCH + tile_row * across + at
                for point, vector in enumerate(
                    _on_both_axes(lambda a, b, c, d: (a - c, b + c, c - b, b - d), square)
                ):
                    (to + point * spec.point_pitch).store(vector)


def _multiply(
    sums: Pointer, points: Pointer, filters: Word, tiles: Pointer, patch: _Patch, spec: _Spec, scratch: Word
) -> None:
    """Write [point, filter, tile]."""
    point_size = spec.filters * spec.channels
    for point in loop(0, _POINTS):
        for _, row, height in strips(filters):
            for term in loop(0, spec.channels, DEPTH):
                terms = least(DEPTH, spec.channels - term)
                strip = Strip(points + point * point_size + row * spec.channels + term, spec.channels, height)
                panels = Panels(
                    tiles + point * spec.point_pitch + term * _PITCH,
                    WIDTH,
                    patch.tiles[0] * patch.tiles[1],
                    terms,
                )
                prefetches, ahead = (
                    Prefetches(scratch),
                    where(point + 1 < _POINTS, point_size, filters * spec.channels - point * point_size),
                )
                prefetches.add_rows((strip.address + ahead).address, 4 * spec.channels, height, 4 * terms)
                to = sums + point * _SUMS_PITCH + row * _PITCH
                call(
                    spec.multiply_strip,
                    to,
                    _PITCH,
                    term,
                    strip,
                    panels,
                    prefetches.entries,
                    prefetches.count.value,
                )


def _transform_sums(results: Pointer, sums: Pointer, filters: Word, patch: _Patch) -> Traced:
    """Write [filter, row, column]. Return NaN if any result is not finite."""
    (down, across), check = patch.tiles, Variable(constant(0, FLOAT, REGISTER))
    interleaved = [lane // 2 + lane % 2 * REGISTER for lane in range(2 * REGISTER)]
    for filter in loop(0, filters):
        for tile_row in loop(0, down):
            for at in loop(0, across, REGISTER):
                first = sums + filter * _PITCH + tile_row * across + at
                square = [
                    [(first + (4 * i + j) * _SUMS_PITCH).load(REGISTER) for j in range(4)] for i in range(4)
                ]
                a, b, c, d = _on_both_axes(lambda a, b, c, d: (a + b + c, b - c - d), square)
                is_tile = lane_numbers(REGISTER) < lanes_of(across - at, REGISTER)
                check.value += where(is_tile, (a + b + (c + d)) * 0, 0)
                to = results + filter * 4 * _PITCH + 2 * tile_row * patch.columns + 2 * at
                to.store(a.shuffle(interleaved, b), patch.columns - 2 * at)
                (to + patch.columns).store(c.shuffle(interleaved, d))
    return reduce_lanes(operator.add, check.value)
