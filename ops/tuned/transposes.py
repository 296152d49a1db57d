"""Tiled transposes, with a contiguous result. The reference returns a view, which is copied later."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ge.graph.dtypes import Array
from ge.registry.site import Kernel, Site

from .runtime.arrays import allocate, bits_storage, source, target
from .runtime.jit import compiled, subroutine
from .runtime.pointers import SQUARE, address, copy, transpose_square
from .runtime.threads import parallel_for

_TILE = 32  # rows of the result, which are read together
_BAND = 256  # columns of the result in one item of work


def tune(site: Site, reference: Kernel) -> Kernel | None:
    x, output, stored = site.input("x"), site.output, bits_storage(site.output.dtype)
    if stored in (None, np.complex128) or x.dtype is not output.dtype or (order := axis_order(site)) is None:
        return None
    axes = _merged_axes(x.shape, order)
    if len(axes) < 2:
        return None  # no element moves
    # A plane's columns are the result's last axis. Its rows are the input's, or else the axis before.
    columns = axes.pop()
    rows = axes.pop(next((at for at, axis in enumerate(axes) if axis[1] == 1), -1))
    layout = np.array([*axes, rows, columns], np.intp)
    items = math.prod(axis[0] for axis in axes) * -(-rows[0] // _TILE) * -(-columns[0] // _BAND)

    def kernel(array: Array, *_: Array) -> Sequence[Array]:
        y = allocate(output)
        operands = source(array, stored), layout, target(y, stored)
        parallel_for(_transpose, items, site.settings.threads, *operands, cost=output.size / items / 8)
        return (y,)

    return kernel


def axis_order(site: Site) -> list[int] | None:
    rank = site.output.rank
    if site.node.type == "Transpose":
        named = None if site.input("perm").value is None else site.input("perm").values()
    else:
        named = site.attrs["order" if site.node.type == "Permute" else "perm"]
    return None if named is None else list(dict.fromkeys([*(axis % rank for axis in named), *range(rank)]))


def _merged_axes(shape: Sequence[int], order: Sequence[int]) -> list[tuple[int, int, int]]:
    """The result's axes, as (length, stride in the input, stride in the result), merged where they can be."""
    axes: list[tuple[int, int, int]] = []
    written = math.prod(shape)
    for axis in order:
        if (length := shape[axis]) > 1:
            stride, written = math.prod(shape[axis + 1 :]), written // length
            if axes and axes[-1][1] == length * stride:
                length *= axes.pop()[0]
            axes.append((length, stride, written))
    return axes


@compiled
def _transpose(start: int, stop: int, x: Array, layout: Array, y: Array) -> None:
    rank = len(layout)
    rows, row_stride, pitch = layout[rank - 2, 0], layout[rank - 2, 1], layout[rank - 2, 2]
    columns, stride = layout[rank - 1, 0], layout[rank - 1, 1]
    down, across = -(-rows // _TILE), -(-columns // _BAND)
    for item in range(start, stop):
        left, top, plane = item % across * _BAND, item // across % down * _TILE, item // across // down
        read, written = top * row_stride + left * stride, top * pitch + left
        for axis in range(rank - 3, -1, -1):
            index, plane = plane % layout[axis, 0], plane // layout[axis, 0]
            read, written = read + index * layout[axis, 1], written + index * layout[axis, 2]
        height, width = min(_TILE, rows - top), min(_BAND, columns - left)
        if stride == 1:
            for row in range(height):
                copy(address(y, written + row * pitch), address(x, read + row * row_stride), width)
        else:
            _transpose_tile(address(y, written), pitch, address(x, read), stride, height, width)


@subroutine
def _transpose_tile(to: Any, pitch: int, start: Any, stride: int, height: int, width: int) -> None:
    """`to[row * pitch + column] = start[column * stride + row]`, by squares wherever a whole one fits."""
    for left in range(0, width, SQUARE):
        for top in range(0, height, SQUARE):
            corner, origin = address(to, top * pitch + left), address(start, left * stride + top)
            if left + SQUARE <= width and top + SQUARE <= height:
                transpose_square(corner, pitch, origin, stride)
                continue
            for row in range(min(SQUARE, height - top)):
                for column in range(min(SQUARE, width - left)):
                    corner[row * pitch + column] = origin[column * stride + row]
