"""Operators that repeat a tensor along its axes."""

import itertools

import numpy as np

from ge.error import GeError
from ge.graph.dtypes import Array
from ge.graph.shape import UNKNOWN_DIM
from ge.registry import Input, Output, Site, Spec, TensorType, holds, infer, reg_op

from .._shared.shape_inputs import entries, length, sizes, unknown


def _tiled(x: Spec, multiples: Spec) -> list[int]:
    pairs = itertools.zip_longest(reversed(x.dims), reversed(sizes(multiples, "multiples")), fillvalue=1)
    return [infer.product(pair) for pair in pairs][::-1]


def _multiples(clues: holds.Clues) -> list[list[int]]:
    x = (1,) * (len(clues.y) - len(clues.x)) + clues.x
    return [[after // max(before, 1) for before, after in zip(x, clues.y, strict=True)][-clues.length :]]


@reg_op(
    "Tile",
    Input("x"),
    Input("multiples", TensorType.INDEX, holds.Size(_multiples)),
    Output("y"),
    infer=infer.shaped(_tiled, format="x"),
    kind="movement",
)
def tile(x: Array, multiples: Array, *, site: Site) -> Array:
    """Lay `multiples[i]` copies of `x` along axis i. The shorter of the two gains leading 1s."""
    if site.output.size == 0:
        return np.empty(site.output.shape, x.dtype)
    return np.tile(x, multiples.ravel().tolist())


def _target(shape: Spec) -> list[int]:
    target = entries(shape, "shape")
    if min(target, default=0) < -1:
        raise GeError(f"shape is {target}, but the only negative entry is -1, which keeps a dim of x")
    return target


def _expanded(x: Spec, shape: Spec) -> tuple[int, ...]:
    if shape.value is None:
        # Dims left unknown make the run come back here, to check `shape` against x.
        return tuple(unknown(max(x.rank, length(shape, "shape"))))
    target = _target(shape)
    if -1 in target[: max(len(target) - x.rank, 0)]:
        raise GeError(f"shape is {target}, but a -1 on a new axis has no dim to keep: x is {x}")
    return infer.broadcast_shapes(x.dims, [1 if dim == -1 else dim for dim in target])


def _broadcast(x: Spec, shape: Spec) -> list[int]:
    if shape.value is None:
        return unknown(length(shape, "shape"))
    target = _target(shape)
    if not x.has_rank:
        return target
    dims = _expanded(x, shape)
    pairs = list(zip(target, dims, strict=False))
    if len(dims) > len(target) or any(asked == 1 and dim not in (1, UNKNOWN_DIM) for asked, dim in pairs):
        raise GeError(f"x is {x}, which does not broadcast to {target}")
    return [dim if asked == -1 else asked for asked, dim in pairs]


@reg_op(
    "BroadcastTo",
    Input("x"),
    Input("shape", TensorType.INDEX, holds.OUTPUT_SHAPE),
    Output("y"),
    infer=infer.shaped(_broadcast, format="x"),
    kind="movement",
)
def broadcast_to(x: Array, *, site: Site) -> Array:
    """Broadcast `x` to `shape`, in which a -1 keeps the dim of `x`."""
    return np.broadcast_to(x, site.output.shape)


@reg_op(
    "Expand",
    Input("x"),
    Input("shape", TensorType.INDEX, holds.OUTPUT_SHAPE),
    Output("y"),
    infer=infer.shaped(_expanded, format="x"),
    kind="movement",
)
def expand(x: Array, *, site: Site) -> Array:
    """Broadcast `x` and `shape` against each other, so a 1 or a -1 in `shape` keeps the dim of `x`."""
    return np.broadcast_to(x, site.output.shape)
