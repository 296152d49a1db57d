"""Moving blocks of the spatial axes, which follow the batch axis, into the batch and back."""

import math
from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from ge.error import GeError, UnsupportedError
from ge.graph import Format
from ge.graph.dtypes import Array
from ge.graph.shape import UNKNOWN_DIM
from ge.registry import (
    Attr,
    Input,
    Output,
    Spec,
    TensorType,
    holds,
    infer,
    reg_op,
)

from .._shared.axes import divided_dim, require_rank
from .._shared.shape_inputs import entries, unknown
from .creation import WITH_ZERO

FAMILY = "reordering"

_Pairs: TypeAlias = list[tuple[int, int]]


def _pairs(margins: Sequence[int], blocks: Sequence[int]) -> _Pairs:
    """For each spatial axis, how much is padded or cropped before and after it."""
    if min(blocks, default=1) < 1:
        raise GeError(f"the block is {list(blocks)}, but its sizes must be positive")
    if len(margins) != 2 * len(blocks) or min(margins, default=0) < 0:
        raise GeError(
            f"the margins are {list(margins)}, but each of {len(blocks)} axes needs two, not negative"
        )
    return list(zip(margins[::2], margins[1::2], strict=True))


def _batched_shape(dims: Sequence[int], blocks: Sequence[int], pairs: _Pairs) -> list[int]:
    space = [
        dim if dim == UNKNOWN_DIM else divided_dim(dim + sum(pair), block, "a padded dim")
        for dim, block, pair in zip(dims[1:], blocks, pairs, strict=False)
    ]
    return [infer.product([dims[0], *blocks]), *space, *dims[len(blocks) + 1 :]]


def _unbatched_shape(dims: Sequence[int], blocks: Sequence[int], pairs: _Pairs) -> list[int]:
    space = []
    for dim, block, pair in zip(dims[1:], blocks, pairs, strict=False):
        if 0 <= dim * block < sum(pair):
            raise GeError(f"crops take {sum(pair)} elements off an axis that has {dim * block}")
        space.append(dim if dim == UNKNOWN_DIM else dim * block - sum(pair))
    return [divided_dim(dims[0], math.prod(blocks), "the batch"), *space, *dims[len(blocks) + 1 :]]


def _to_batch(x: Array, blocks: Sequence[int], pairs: _Pairs) -> Array:
    """Pad the spatial axes with zeros, and make a batch of the elements at each position of a block."""
    batch, *space = _batched_shape(x.shape, blocks, pairs)
    count = len(blocks)
    padded = np.pad(x, [(0, 0), *pairs] + [(0, 0)] * (x.ndim - count - 1))
    split = [each for pair in zip(space, blocks, strict=False) for each in pair]
    tiles = padded.reshape(len(x), *split, *space[count:])
    return np.moveaxis(tiles, range(2, 2 * count + 1, 2), range(count)).reshape(batch, *space)


def _to_space(x: Array, blocks: Sequence[int], pairs: _Pairs) -> Array:
    """Interleave parts of the batch as the positions of a block, and crop the spatial axes."""
    batch, *space = _unbatched_shape(x.shape, blocks, pairs)
    count = len(blocks)
    tiles = np.moveaxis(x.reshape(*blocks, batch, *x.shape[1:]), range(count), range(2, 2 * count + 1, 2))
    whole = [dim * block for dim, block in zip(x.shape[1:], blocks, strict=False)]
    kept = [slice(before, before + dim) for (before, _), dim in zip(pairs, space, strict=False)]
    return tiles.reshape(batch, *whole, *space[count:])[(slice(None), *kept)]


def _declare(
    type: str, margins_name: str, shape: Callable[..., list[int]], move: Callable[..., Array]
) -> None:
    """Declare the operator for square blocks of an NHWC image, and the one for any block."""

    def shape_for(x: Spec, blocks: list[int], margins: Spec) -> list[int]:
        if x.rank <= len(blocks):
            raise GeError(f"x is {x}, but needs a batch axis and {len(blocks)} spatial ones")
        if x.format in (Format.FORMAT_NCHW, Format.FORMAT_NCDHW) and len(blocks) < x.rank - 1:
            raise UnsupportedError("x has its channels first, but only channels last are implemented")
        if margins.value is None:
            return unknown(x.rank)
        return shape(x.dims, blocks, _pairs(entries(margins, margins_name), blocks))

    def square_shape(x: Spec, margins: Spec, *, block_size: int) -> list[int]:
        return shape_for(x.like(shape=require_rank(x, 4, "x")), [block_size] * 2, margins)

    def any_shape(x: Spec, block_shape: Spec, margins: Spec) -> list[int]:
        if x.rank == 0:
            raise GeError("x is a scalar, but needs a batch axis")
        return (
            unknown(x.rank)
            if block_shape.value is None
            else shape_for(x, entries(block_shape, "block_shape"), margins)
        )

    def any_block(x: Array, block_shape: Array, margins: Array) -> Array:
        blocks = block_shape.ravel().tolist()
        return move(x, blocks, _pairs(margins.ravel().tolist(), blocks))

    def square(x: Array, margins: Array, *, block_size: int) -> Array:
        return any_block(x, np.full(2, block_size), margins)

    any_block.__doc__ = square.__doc__ = move.__doc__
    x, y = Input("x", WITH_ZERO), Output("y", WITH_ZERO)
    margins = Input(margins_name, TensorType.INDEX, holds.OFFSETS)
    block = Input("block_shape", TensorType.INDEX, holds.Size(_ratios))
    reg_op(
        type,
        x,
        margins,
        y,
        Attr("block_size", int),
        infer=infer.shaped(square_shape, format="x"),
        kind="movement",
    )(square)
    reg_op(f"{type}ND", x, block, margins, y, infer=infer.shaped(any_shape, format="x"), kind="movement")(
        any_block
    )


def _ratios(clues: holds.Clues) -> list[list[int]]:
    pairs = zip(clues.x[1:], clues.y[1 : clues.length + 1], strict=False)
    return [[max(pair) // max(min(pair), 1) for pair in pairs]]


_declare("SpaceToBatch", "paddings", _batched_shape, _to_batch)
_declare("BatchToSpace", "crops", _unbatched_shape, _to_space)
