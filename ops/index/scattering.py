"""Writing slices into a tensor where indices point. Updates of one place apply in row-major order."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress

import numpy as np

from ge.error import GeError
from ge.graph.dtypes import Array
from ge.graph.shape import UNKNOWN_DIM, fits
from ge.registry import Attr, Input, OptionalInput, Output, Site, Spec, TensorType, infer, reg_op

from .._shared.axes import require_single
from .._shared.indexing import checked
from .._shared.points import checked_points, point_length
from .._shared.shape_inputs import replaced, sizes

_USE_LOCKING = Attr("use_locking", bool, False, inert=True)
_WIDE_ROW = 256  # elements: from here on a call for each row beats ufunc.at, which goes element by element


def _scattered(target: Array, depth: int, rows: Array, updates: Array, combine: np.ufunc | None) -> Array:
    """A copy of `target`, its first `depth` axes counted as rows, with an update for each of `rows`."""
    result = np.array(target, order="C")
    if updates.size == 0:
        return result
    table, rows = result.reshape(math.prod(target.shape[:depth]), -1), rows.ravel()
    updates = updates.reshape(rows.size, -1)
    distinct, from_end = np.unique(rows[::-1], return_index=True)
    if distinct.size == rows.size:
        table[rows] = updates if combine is None else combine(table[rows], updates)
    elif combine is None:
        # numpy does not promise which of several assignments to one place wins.
        table[distinct] = updates[::-1][from_end]
    elif table.shape[1] >= _WIDE_ROW:
        for row, update in zip(rows, updates, strict=True):
            combine(table[row], update, out=table[row])
    else:
        combine.at(table, rows, updates)
    return result


def _check_updates(updates: Spec, expected: Sequence[int], name: str = "updates") -> None:
    if not fits(updates.shape, expected):
        raise GeError(f"{name} is {updates}, but the indices call for the shape {list(expected)}")


def _updated_at_points(var: Spec, indices: Spec, updates: Spec, *, site: Site) -> Spec:
    with suppress(infer.NotKnown):
        depth = point_length(indices, var, _target_name(site))
        _check_updates(updates, [*indices.dims[:-1], *var.dims[depth:]])
    return var.like()


def _target_name(site: Site) -> str:
    return "x" if site.node.type == "TensorScatterUpdate" else "var"


def _at_points(combine: np.ufunc | None, action: str) -> Callable[..., Array]:
    def kernel(var: Array, indices: Array, updates: Array, *, site: Site) -> Array:
        rows = checked_points(indices, var.shape, of=_target_name(site), wrap=True)
        return _scattered(var, indices.shape[-1], rows, updates, combine)

    kernel.__doc__ = f"{action} the slices at points whose coordinates lie along the last axis of `indices`."
    return kernel


for _type, _types, _combine, _action in [
    ("ScatterNdUpdate", TensorType.ALL, None, "Replace"),
    ("ScatterNdAdd", TensorType.ORDINARY, np.add, "Add `updates` to"),
    ("ScatterNdMax", TensorType.REAL | TensorType.BOOL, np.maximum, "Keep the larger of `updates` and"),
    ("ScatterNdMin", TensorType.REAL | TensorType.BOOL, np.minimum, "Keep the smaller of `updates` and"),
]:
    reg_op(
        _type,
        Input("var", _types),
        Input("indices", TensorType.INDEX),
        Input("updates", _types),
        Output("var", _types),
        _USE_LOCKING,
        infer=_updated_at_points,
        same_type=("var", "updates"),
        widen=_combine is not None,
    )(_at_points(_combine, _action))

reg_op(
    "TensorScatterUpdate",
    Input("x"),
    Input("indices", TensorType.INDEX),
    Input("updates"),
    Output("y"),
    infer=_updated_at_points,
    same_type=("x", "updates"),
    widen=False,
)(_at_points(None, "In a copy of `x`, replace"))


def _summed_at_points(indices: Spec, x: Spec, shape: Spec) -> tuple[int, ...]:
    y = Spec(x.dtype, tuple(sizes(shape, "shape")))
    with suppress(infer.NotKnown):
        _check_updates(x, [*indices.dims[:-1], *y.dims[point_length(indices, y, "y") :]], "x")
    return y.shape


@reg_op(
    "ScatterNd",
    Input("indices", TensorType.INDEX),
    Input("x", TensorType.ORDINARY),
    Input("shape", TensorType.INDEX),
    Output("y", TensorType.ORDINARY),
    infer=infer.shaped(_summed_at_points, dtype="x"),
)
def scatter_nd(indices: Array, x: Array, *, site: Site) -> Array:
    """Add the slices of `x` to zeros of the given `shape`, at the points in `indices`."""
    zeros = np.broadcast_to(np.zeros((), x.dtype), site.output.shape)
    rows = checked_points(indices, zeros.shape, of="y", wrap=False)
    return _scattered(zeros, indices.shape[-1], rows, x, np.add)


def _updated_rows(var: Spec, indices: Spec, updates: Spec) -> Spec:
    with suppress(infer.NotKnown):
        if var.rank == 0:
            raise GeError("var is a scalar, but needs an axis to index")
        if updates.rank > 0:
            _check_updates(updates, [*indices.dims, *var.dims[1:]])
    return var.like()


def _in_rows(var: Array, indices: Array, updates: Array, combine: np.ufunc | None) -> Array:
    rows = checked(indices, len(var), axis=0, of="var", wrap=False)
    return _scattered(var, 1, rows, np.broadcast_to(updates, indices.shape + var.shape[1:]), combine)


@reg_op(
    "ScatterUpdate",
    Input("var"),
    Input("indices", TensorType.INDEX),
    Input("updates"),
    Output("var"),
    _USE_LOCKING,
    infer=_updated_rows,
    same_type=("var", "updates"),
    widen=False,
)
def scatter_update(var: Array, indices: Array, updates: Array) -> Array:
    """Replace the slices `var[indices]` with `updates`, which may be one scalar."""
    return _in_rows(var, indices, updates, None)


@reg_op(
    "ScatterAdd",
    Input("var", TensorType.ORDINARY),
    Input("indices", TensorType.INDEX),
    Input("updates", TensorType.ORDINARY),
    Output("var", TensorType.ORDINARY),
    _USE_LOCKING,
    infer=_updated_rows,
    same_type=("var", "updates"),
)
def scatter_add(var: Array, indices: Array, updates: Array) -> Array:
    """Add `updates`, which may be one scalar, to the slices `var[indices]`."""
    return _in_rows(var, indices, updates, np.add)


def _added_along_axis(var: Spec, indices: Spec, updates: Spec, alpha: Spec | None, *, axis: int) -> Spec:
    require_single(alpha, "alpha")
    with suppress(infer.NotKnown):
        if indices.rank > 1:
            raise GeError(f"indices is {indices}, but must be a vector")
        _check_updates(updates, replaced(var.dims, infer.axis(axis, var.rank), indices.size))
    return var.like()


@reg_op(
    "InplaceIndexAdd",
    Input("var", TensorType.ORDINARY),
    Input("indices", TensorType.INDEX),
    Input("updates", TensorType.ORDINARY),
    OptionalInput("alpha", TensorType.ORDINARY),
    Output("var", TensorType.ORDINARY),
    Attr("axis", int),
    infer=_added_along_axis,
    same_type=("var", "updates", "alpha"),
)
def inplace_index_add(var: Array, indices: Array, updates: Array, alpha: Array | None, *, axis: int) -> Array:
    """Add slice i of `updates` along `axis`, times `alpha`, to slice `indices[i]` of `var`."""
    rows = checked(indices, var.shape[axis], axis=axis % var.ndim, of="var", wrap=False)
    scaled = updates if alpha is None else updates * alpha.reshape(())
    result = _scattered(np.moveaxis(var, axis, 0), 1, rows, np.moveaxis(scaled, axis, 0), np.add)
    return np.moveaxis(result, 0, axis)


def _updated_runs(var: Spec, indices: Spec, updates: Spec, *, axis: int) -> Spec:
    with suppress(infer.NotKnown):
        if (at := infer.axis(axis, var.rank)) == 0:
            raise GeError(f"axis is {axis}, which is the batch axis of var")
        if indices.rank > 1 and not fits(indices.dims, (UNKNOWN_DIM, 2)):
            raise GeError(f"indices is {indices}, but must hold starts, or pairs of a batch and a start")
        batch = indices.dims[0] if indices.dims else 1
        _check_updates(updates, replaced([batch, *var.dims[1:]], at, UNKNOWN_DIM))
        if UNKNOWN_DIM < var.dims[at] < updates.dims[at]:
            raise GeError(f"updates is {updates}, which is longer on axis {at} than var, which is {var}")
        if indices.rank < 2 and UNKNOWN_DIM < var.dims[0] < batch:
            raise GeError(f"indices has {batch} starts, but the batch of var is {var.dims[0]}")
    return var.like()


@reg_op(
    "Scatter",
    Input("var"),
    Input("indices", TensorType.INDEX),
    Input("updates"),
    Output("var"),
    Attr("reduce", str, choices=("update", "none"), inert=True),  # both mean to replace
    Attr("axis", int, -1),
    infer=_updated_runs,
    same_type=("var", "updates"),
    widen=False,
)
def scatter(var: Array, indices: Array, updates: Array, *, axis: int) -> Array:
    """Write `updates[b]` into `var[b]` from position `indices[b]` of `axis` on, as into a key-value cache.

    With two columns, `indices[b]` is the entry of the batch to write to, and then the position.
    """
    axis %= var.ndim
    if indices.ndim == 2:
        batches = checked(indices[:, 0], len(var), axis=0, name="column 0 of indices", of="var", wrap=False)
        starts = indices[:, 1]
    else:
        batches, starts = np.arange(indices.size), indices.ravel()
    run, length = updates.shape[axis], var.shape[axis]
    if (outside := (starts < 0) | (starts > length - run)).any():
        at = int(np.argmax(outside))
        raise GeError(
            f"indices[{at}] starts {run} elements at {starts[at]}, "
            f"but axis {axis} of var has {length} (valid: 0 to {length - run})"
        )
    if updates.size == 0:
        return var
    rows = (batches * length + starts)[:, None] + np.arange(run)
    result = _scattered(np.moveaxis(var, axis, 1), 2, rows, np.moveaxis(updates, axis, 1), None)
    return np.moveaxis(result, 1, axis)
