"""Reading the elements or slices of a tensor that indices point to."""

import math

import numpy as np

from ge.error import GeError
from ge.graph.dtypes import Array
from ge.graph.limits import MAX_RANK
from ge.graph.shape import UNKNOWN_DIM
from ge.registry import Attr, Input, Output, Spec, TensorType, holds, infer, reg_op

from .._shared.indexing import checked, checked_points, indexed, point_length
from .._shared.shape_inputs import unknown

_BATCH_DIMS = Attr("batch_dims", int, 0)
_IS_PREPROCESSED = Attr("is_preprocessed", bool, False, inert=True)  # a hint for the device's tiling
_NEGATIVE_INDICES = Attr("negative_index_support", bool, False)


def _batch_rank(batch_dims: int, rank: int) -> int:
    if not -rank <= batch_dims <= rank:
        raise GeError(f"batch_dims is {batch_dims}, but the rank of indices is {rank}")
    return batch_dims + rank if batch_dims < 0 else batch_dims


def _gathered(x: Spec, indices: Spec, *, axis: int, batch_dims: int = 0) -> list[int]:
    at, batch = infer.axis(axis, x.rank), _batch_rank(batch_dims, indices.rank)
    if batch > at:
        raise GeError(f"axis {axis} is one of the {batch} batch axes")
    shared = infer.same_shape(**{"the batch of x": x.dims[:batch], "that of indices": indices.dims[:batch]})
    return [*shared, *x.dims[batch:at], *indices.dims[batch:], *x.dims[at + 1 :]]


def _gathered_after_batch(x: Spec, indices: Spec, *, batch_dims: int) -> list[int]:
    return _gathered(x, indices, axis=_batch_rank(batch_dims, indices.rank), batch_dims=batch_dims)


def _gathered_by_input(x: Spec, indices: Spec, axis: Spec, *, batch_dims: int) -> list[int]:
    if axis.value is None:
        return unknown(x.rank - 1 + indices.rank - _batch_rank(batch_dims, indices.rank))
    return _gathered(x, indices, axis=axis.item(), batch_dims=batch_dims)


def _take(x: Array, indices: Array, axis: int, batch: int, wrap: bool) -> Array:
    axis %= x.ndim
    positions = checked(indices, x.shape[axis], axis=axis, of="x", wrap=wrap)
    if batch == 0:
        # Unlike np.take, indexing does not first copy all of an x that is not contiguous.
        return indexed(x, {axis: positions})
    before, picked, after = x.shape[batch:axis], indices.shape[batch:], x.shape[axis + 1 :]
    count = math.prod(x.shape[:batch])
    tables = x.reshape(count, math.prod(before), x.shape[axis], math.prod(after))
    rows = tables[np.arange(count)[:, None], :, positions.reshape(count, math.prod(picked))]
    return rows.swapaxes(1, 2).reshape(*x.shape[:batch], *before, *picked, *after)


@reg_op(
    "Gather",
    Input("x"),
    Input("indices", TensorType.INDEX, holds.index("x", "batch_dims")),
    Output("y"),
    Attr("validate_indices", bool, True, inert=True),  # they always are
    _BATCH_DIMS,
    _IS_PREPROCESSED,
    _NEGATIVE_INDICES,
    infer=infer.shaped(_gathered_after_batch),
    kind="movement",
)
def gather(x: Array, indices: Array, *, batch_dims: int, negative_index_support: bool) -> Array:
    """GatherV2 along the first axis after the batch axes.

    One dim picked from a shape may always count from the end: torchair passes PyTorch's `dim` on as it is.
    """
    batch = _batch_rank(batch_dims, indices.ndim)
    picks_a_dim = indices.ndim == 0 and x.ndim == 1 and x.dtype.kind == "i" and x.size <= MAX_RANK
    return _take(x, indices, batch, batch, negative_index_support or picks_a_dim)


@reg_op(
    "GatherV2",
    Input("x"),
    Input("indices", TensorType.INDEX, holds.index("x", "axis")),
    Input("axis", TensorType.INDEX, holds.AXES),
    Output("y"),
    _BATCH_DIMS,
    _IS_PREPROCESSED,
    _NEGATIVE_INDICES,
    infer=infer.shaped(_gathered_by_input),
    kind="movement",
)
def gather_v2(
    x: Array, indices: Array, axis: Array, *, batch_dims: int, negative_index_support: bool
) -> Array:
    """Replace `axis` of `x` with the slices that `indices` name. The first `batch_dims` axes of both pair up.

    A negative index counts from the end with `negative_index_support`, and is an error without it.
    """
    return _take(x, indices, axis.item(), _batch_rank(batch_dims, indices.ndim), negative_index_support)


@reg_op(
    "GatherV2D",
    Input("x"),
    Input("indices", TensorType.INDEX, holds.index("x", "axis")),
    Output("y"),
    Attr("axis", int),
    infer=infer.shaped(_gathered),
    kind="movement",
)
def gather_v2_d(x: Array, indices: Array, *, axis: int) -> Array:
    """Replace `axis` of `x` with the slices that `indices` name, which may not be negative."""
    return _take(x, indices, axis, batch=0, wrap=False)


def _picked(x: Spec, index: Spec, *, dim: int) -> tuple[int, ...]:
    if x.has_rank and index.has_rank:
        dims, counts = x.dims or (1,), index.dims or (1,)
        if len(dims) != len(counts):
            raise GeError(f"x is {x} and index is {index}, but their ranks must be equal")
        axis = infer.axis(dim, len(dims), "dim")
        for at, (size, count) in enumerate(zip(dims, counts, strict=True)):
            if at != axis and size != UNKNOWN_DIM and count > size:
                raise GeError(f"index is {index}, which is larger on axis {at} than x, which is {x}")
    return index.shape


@reg_op(
    "GatherElements",
    Input("x"),
    Input("index", TensorType.INDEX, holds.index("x", "dim")),
    Output("y"),
    Attr("dim", int, 0),
    infer=infer.shaped(_picked, format="x"),
    kind="movement",
)
def gather_elements(x: Array, index: Array, *, dim: int) -> Array:
    """Pick one element of `x` along `dim` for each entry of `index`. A negative one counts from the end."""
    x = np.atleast_1d(x)
    if index.size == 0:
        return np.empty(index.shape, x.dtype)
    positions = np.atleast_1d(checked(index, x.shape[dim], axis=dim % x.ndim, name="index", of="x"))
    coordinates: list[Array] = list(np.indices(positions.shape, sparse=True))
    coordinates[dim] = positions
    return x[tuple(coordinates)].reshape(index.shape)


def _gathered_at_points(x: Spec, indices: Spec) -> list[int]:
    depth = point_length(indices, x, "x")
    return [*indices.dims[:-1], *x.dims[depth:]]


@reg_op(
    "GatherNd",
    Input("x"),
    Input("indices", TensorType.INDEX, holds.points("x")),
    Output("y"),
    _NEGATIVE_INDICES,
    infer=infer.shaped(_gathered_at_points),
    kind="movement",
)
def gather_nd(x: Array, indices: Array, *, negative_index_support: bool) -> Array:
    """The slices of `x` at points whose leading coordinates lie along the last axis of `indices`."""
    rows = checked_points(indices, x.shape, of="x", wrap=negative_index_support)
    depth = indices.shape[-1]
    return x.reshape(math.prod(x.shape[:depth]), *x.shape[depth:])[rows, ...]
