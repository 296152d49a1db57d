"""Reading an image between its cells: which cells a position draws on, and with what weights."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import TypeAlias

import numpy as np

from ge.graph.dtypes import Array

Taps: TypeAlias = list[tuple[Array, Array]]  # for each neighbour of some positions: its cell and its weight

_GRID_CUBIC = -0.75  # the free parameter of cubic convolution, as PyTorch sets it


def linear_taps(positions: Array) -> Taps:
    below = np.floor(positions)
    return [(below, 1 - (positions - below)), (below + 1, positions - below)]


def cubic_taps(positions: Array, a: float, *, slopes: bool = False) -> Taps:
    """Keys' kernel, whose slope at a distance of one cell is `a`. With `slopes`, the weights' derivatives."""
    taps = []
    for offset in (-1, 0, 1, 2):
        cells = np.floor(positions) + offset
        d, is_near = np.abs(positions - cells), offset in (0, 1)
        if slopes:
            outward = (3 * (a + 2) * d - 2 * (a + 3)) * d if is_near else a * (d - 2) * (3 * d - 4)
            taps.append((cells, outward if offset <= 0 else -outward))
        else:
            taps.append(
                (cells, ((a + 2) * d - (a + 3)) * d * d + 1 if is_near else a * (d - 1) * (d - 2) ** 2)
            )
    return taps


def clamped(cells: Array, size: int) -> Array:
    return np.clip(np.nan_to_num(cells), 0, size - 1).astype(np.intp)


def neighbours(
    axes: Sequence[Taps], sizes: Sequence[int]
) -> Iterator[tuple[tuple[Array, ...], Array, Array]]:
    """For each choice of one tap on every axis: the cells, whether they exist, and their weights.

    The last two have an axis for the channels.
    """
    bounded = [
        [(clamped(cells, size), (cells >= 0) & (cells < size), weights) for cells, weights in taps]
        for taps, size in zip(axes, sizes, strict=True)
    ]
    for choice in itertools.product(*bounded):
        cells, is_inside, weights = zip(*choice, strict=True)
        yield cells, reduce(np.logical_and, is_inside)[..., None], reduce(np.multiply, weights)[..., None]


def interpolated(x: Array, images: Array | int, axes: Sequence[Taps]) -> Array:
    """The weighted sums of cells of `x[images]`, whose channels are last. Beyond an image lie zeros."""
    terms = (
        np.where(is_inside, x[(images, *cells)], 0) * weights
        for cells, is_inside, weights in neighbours(axes, x.shape[1:-1])
    )
    return reduce(np.add, terms)


def unnormalised(coordinates: Array, size: Array | int, align_corners: bool) -> Array:
    """The positions of coordinates from -1 to 1.

    Those limits are the outer edges of `size` cells or, with `align_corners`, the centres of the end cells.
    """
    return (coordinates + 1) / 2 * (size - 1) if align_corners else ((coordinates + 1) * size - 1) / 2


@dataclass(frozen=True)
class GridSampling:
    """PyTorch's grid_sample, for any rank. Images have their channels first, and points their last axis."""

    interpolation_mode: str
    padding_mode: str
    align_corners: bool

    def sample(self, x: Array, grid: Array) -> Array:
        axes = [self._taps(*each) for each in _along_axes(x, grid)]
        return np.moveaxis(interpolated(np.moveaxis(x, 1, -1), _image_numbers(grid), axes), -1, 1)

    def gradients(self, dy: Array, x: Array, grid: Array) -> tuple[Array, Array]:
        """The gradients for `x` and for `grid`."""
        along, images = _along_axes(x, grid), _image_numbers(grid)
        axes = [self._taps(*each) for each in along]
        x, dy = np.moveaxis(x, 1, -1), np.moveaxis(dy, 1, -1)
        dx, dgrid = np.zeros(x.shape), np.zeros(grid.shape)
        for cells, is_inside, weights in neighbours(axes, x.shape[1:-1]):
            np.add.at(dx, (images, *cells), np.where(is_inside, dy * weights, 0))
        if self.interpolation_mode != "nearest":
            for axis, each in enumerate(along):
                slopes = interpolated(x, images, [*axes[:axis], self._slopes(*each), *axes[axis + 1 :]])
                dgrid[..., -1 - axis] = np.sum(dy * slopes, -1, np.float64)
        return np.moveaxis(dx, -1, 1), dgrid

    def _taps(self, coordinates: Array, size: int) -> Taps:
        positions = unnormalised(coordinates, size, self.align_corners)
        if self.interpolation_mode == "bicubic":
            return [
                (self._folded(at, size)[0], weights) for at, weights in cubic_taps(positions, _GRID_CUBIC)
            ]
        positions, _ = self._folded(positions, size)
        if self.interpolation_mode == "nearest":
            return [(np.rint(positions), np.ones_like(positions))]
        return linear_taps(positions)

    def _slopes(self, coordinates: Array, size: int) -> Taps:
        """The same cells as `_taps`, with the derivatives of their weights by the coordinate."""
        positions = unnormalised(coordinates, size, self.align_corners)
        stretch = (size - self.align_corners) / 2
        if self.interpolation_mode == "bicubic":
            taps = cubic_taps(positions, _GRID_CUBIC, slopes=True)
            return [(self._folded(at, size)[0], slopes * stretch) for at, slopes in taps]
        positions, direction = self._folded(positions, size)
        return [(np.floor(positions), -direction * stretch), (np.floor(positions) + 1, direction * stretch)]

    def _folded(self, positions: Array, size: int) -> tuple[Array, Array]:
        """Positions brought within an axis as the padding does it, and their derivatives: 1, 0 or -1."""
        direction = np.ones_like(positions)
        if self.padding_mode == "zeros":
            return positions, direction
        if self.padding_mode == "reflection":
            start, length = (0, size - 1) if self.align_corners else (-0.5, size)
            past_end = (positions - start) % max(2 * length, 1) - length
            positions, direction = start + length - np.abs(past_end), -np.sign(past_end)
        return np.clip(positions, 0, size - 1), direction * ((positions > 0) & (positions < size - 1))


def _along_axes(x: Array, grid: Array) -> list[tuple[Array, int]]:
    """For each spatial axis of `x`, the points' coordinates and its size."""
    return list(zip(np.moveaxis(grid, -1, 0)[::-1], x.shape[2:], strict=True))


def _image_numbers(grid: Array) -> Array:
    return np.arange(len(grid)).reshape(len(grid), *[1] * (grid.ndim - 2))
