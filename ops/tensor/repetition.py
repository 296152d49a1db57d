"""Operators that repeat a tensor along its axes."""

import itertools

import numpy as np

from ge.error import GeError
from ge.graph.dtypes import Array
from ge.graph.shape import UNKNOWN_DIM
from ge.registry import Attr, Input, Output, Site, Spec, TensorType, holds, infer, reg_op

from .._shared.segments import sum_by_segment
from .._shared.shape_inputs import entries, length, replaced, sizes, unknown


def _times(dims: tuple[int, ...], multiples: list[int]) -> list[int]:
    pairs = itertools.zip_longest(reversed(dims), reversed(multiples), fillvalue=1)
    return [infer.product(pair) for pair in pairs][::-1]


def _tiled(x: Spec, multiples: Spec) -> list[int]:
    return _times(x.dims, sizes(multiples, "multiples"))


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


def _tiled_by_attribute(x: Spec, *, multiples: list[int]) -> list[int]:
    if min(multiples, default=0) < 0:
        raise GeError(f"multiples is {list(multiples)}, but no entry may be negative")
    return _times(x.dims, multiples)


@reg_op(
    "TileD",
    Input("x"),
    Output("y"),
    Attr("multiples", list[int]),
    infer=infer.shaped(_tiled_by_attribute, format="x"),
    kind="movement",
)
def tile_d(x: Array, *, multiples: list[int], site: Site) -> Array:
    """Tile with its multiples as an attribute."""
    return tile(x, np.array(multiples, np.int64), site=site)


def _tiled_along(x: Spec, *, axis: int, tiles: int) -> list[int]:
    if tiles < 1:
        raise GeError(f"tiles is {tiles}, but must be positive")
    return _times(x.dims, replaced([1] * x.rank, infer.axis(axis, x.rank), tiles))


@reg_op(
    "TileWithAxis",
    Input("x"),
    Output("y"),
    Attr("axis", int, 1),
    Attr("tiles", int),
    infer=infer.shaped(_tiled_along, format="x"),
    kind="movement",
)
def tile_with_axis(x: Array, *, axis: int, tiles: int) -> Array:
    """Lay `tiles` copies of `x` along `axis`."""
    return np.tile(x, replaced([1] * x.ndim, axis % x.ndim, tiles))


def _repeat_axis(axis: int, rank: int) -> int:
    """The default, 1000, stands for no axis. Huawei's sources agree on its meaning only for a vector."""
    return 0 if (axis, rank) == (1000, 1) else infer.axis(axis, rank)


def _repeat_counts(repeats: Array, slices: int) -> Array:
    """How often each slice is repeated."""
    if repeats.ndim > 1 or repeats.size not in (1, slices):
        raise GeError(f"repeats has the shape {list(repeats.shape)}, but needs 1 or {slices} entries")
    if (least := repeats.min(initial=0)) < 0:
        raise GeError(f"repeats has {least}, but no entry may be negative")
    return np.broadcast_to(repeats, slices)


def _interleaved(x: Spec, repeats: Spec, *, axis: int) -> list[int]:
    dim = x.dims[at := _repeat_axis(axis, x.rank)]
    is_known = repeats.value is not None and dim != UNKNOWN_DIM
    return replaced(
        x.dims, at, int(_repeat_counts(np.asarray(repeats.value), dim).sum()) if is_known else UNKNOWN_DIM
    )


def _even_repeats(clues: holds.Clues) -> list[list[int]]:
    axis = _repeat_axis(clues.attrs["axis"], len(clues.x))
    few, many = sorted([clues.x[axis], clues.y[axis]])
    if clues.length == 1:
        return [[many // max(few, 1)]]
    return [np.diff(np.linspace(0, count, clues.length + 1, dtype=int)).tolist() for count in (many, few)]


_REPEATS = Input("repeats", TensorType.INDEX, holds.Size(_even_repeats))


@reg_op(
    "RepeatInterleave",
    Input("x"),
    _REPEATS,
    Output("y"),
    Attr("axis", int, 1000),
    infer=infer.shaped(_interleaved, format="x"),
    kind="movement",
)
def repeat_interleave(x: Array, repeats: Array, *, axis: int) -> Array:
    """Put `repeats[i]` copies of slice i along `axis` in its place. One count may stand for all."""
    axis = _repeat_axis(axis, x.ndim)
    return np.repeat(x, _repeat_counts(repeats, x.shape[axis]), axis)


def _counts_that_gave(repeats: Array, dim: int) -> Array:
    counts = _repeat_counts(repeats, dim // max(repeats.item(), 1) if repeats.size == 1 else repeats.size)
    if counts.sum() != dim:
        raise GeError(f"y_grad has {dim} slices along the axis, but repeats gives {counts.sum()}")
    return counts


def _before_repeating(y_grad: Spec, repeats: Spec, *, axis: int) -> list[int]:
    dim = y_grad.dims[at := infer.axis(axis, y_grad.rank)]
    if repeats.value is None or dim == UNKNOWN_DIM:
        return replaced(y_grad.dims, at, UNKNOWN_DIM)
    return replaced(y_grad.dims, at, _counts_that_gave(repeats.value, dim).size)


@reg_op(
    "RepeatInterleaveGrad",
    Input("y_grad", TensorType.FLOAT),
    _REPEATS,
    Output("x_grad", TensorType.FLOAT),
    Attr("axis", int, -1),
    infer=infer.shaped(_before_repeating, format="y_grad"),
    kind="reduction",
)
def repeat_interleave_grad(y_grad: Array, repeats: Array, *, axis: int) -> Array:
    """The gradient of RepeatInterleave: the sum over the copies of each slice."""
    counts = _counts_that_gave(repeats, y_grad.shape[axis])
    sources = np.repeat(np.arange(counts.size), counts)
    return np.moveaxis(sum_by_segment(np.moveaxis(y_grad, axis, 0), sources, counts.size), 0, axis)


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
