"""Writing slices into a tensor where indices point. Updates of one place apply in row-major order."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress

import numpy as np

from ge.error import GeError
from ge.graph.dtypes import Array
from ge.graph.shape import UNKNOWN_DIM, fits
from ge.registry import Attr, Input, OptionalInput, Output, Site, Spec, TensorType, holds, infer, reg_op
from ge.registry.traits import Scatter, Writes

from .._shared.axes import require_single
from .._shared.indexing import checked, checked_points, point_length
from .._shared.shape_inputs import replaced, sizes

_USE_LOCKING = Attr("use_locking", bool, False, inert=True)
_WIDE_ROW = 256  # elements: from here on a call for each row beats ufunc.at, which goes element by element


_COMBINE = {"none": None, "add": np.add, "max": np.maximum, "min": np.minimum}


def _scattered(writes: Writes, reduction: str) -> Array:
    """A copy of the data after the writes."""
    result = _written(writes.data, writes.addressed, writes.targets, writes.updates, _COMBINE[reduction])
    return result.transpose(writes.axes or range(result.ndim))


def _written(target: Array, depth: int, rows: Array, updates: Array, combine: np.ufunc | None) -> Array:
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
        depth = point_length(indices, var, site.operator.inputs[0].name)
        _check_updates(updates, [*indices.dims[:-1], *var.dims[depth:]])
    return var.like()


def _at_points(var: Array, indices: Array, updates: Array, *, site: Site) -> Writes:
    rows = checked_points(indices, var.shape, of=site.operator.inputs[0].name, wrap=True)
    return Writes(var, indices.shape[-1], rows, updates)


def _point_kernel(reduction: str, action: str) -> Callable[..., Array]:
    def kernel(var: Array, indices: Array, updates: Array, *, site: Site) -> Array:
        return _scattered(_at_points(var, indices, updates, site=site), reduction)

    kernel.__doc__ = f"{action} the slices at points whose coordinates lie along the last axis of `indices`."
    return kernel


for _type, _types, _reduction, _action in [
    ("ScatterNdUpdate", TensorType.ALL, "none", "Replace"),
    ("ScatterNdAdd", TensorType.ORDINARY, "add", "Add `updates` to"),
    ("ScatterNdMax", TensorType.REAL | TensorType.BOOL, "max", "Keep the larger of `updates` and"),
    ("ScatterNdMin", TensorType.REAL | TensorType.BOOL, "min", "Keep the smaller of `updates` and"),
]:
    reg_op(
        _type,
        Input("var", _types),
        Input("indices", TensorType.INDEX, holds.points("var", distinct=_reduction == "none")),
        Input("updates", _types),
        Output("var", _types),
        _USE_LOCKING,
        infer=_updated_at_points,
        same_type=("var", "updates"),
        widen=_reduction != "none",
        kind="scatter",
        scatter=Scatter(_at_points, _reduction),
    )(_point_kernel(_reduction, _action))

reg_op(
    "TensorScatterUpdate",
    Input("x"),
    Input("indices", TensorType.INDEX, holds.points("x", distinct=True)),
    Input("updates"),
    Output("y"),
    infer=_updated_at_points,
    same_type=("x", "updates"),
    widen=False,
    kind="scatter",
    scatter=Scatter(_at_points),
)(_point_kernel("none", "In a copy of `x`, replace"))


def _summed_at_points(indices: Spec, x: Spec, shape: Spec) -> tuple[int, ...]:
    y = Spec(x.dtype, tuple(sizes(shape, "shape")))
    with suppress(infer.NotKnown):
        _check_updates(x, [*indices.dims[:-1], *y.dims[point_length(indices, y, "y") :]], "x")
    return y.shape


def _into_zeros(indices: Array, x: Array, *, site: Site) -> Writes:
    zeros = np.broadcast_to(np.zeros((), x.dtype), site.output.shape)
    return Writes(zeros, indices.shape[-1], checked_points(indices, zeros.shape, of="y", wrap=False), x)


def _output_extent(site: Site) -> list[int]:
    return site.input("shape").values()[: site.input("indices").dims[-1]]


@reg_op(
    "ScatterNd",
    Input("indices", TensorType.INDEX, holds.Index(_output_extent)),
    Input("x", TensorType.ORDINARY),
    Input("shape", TensorType.INDEX, holds.OUTPUT_SHAPE),
    Output("y", TensorType.ORDINARY),
    infer=infer.shaped(_summed_at_points, dtype="x"),
    kind="scatter",
    scatter=Scatter(_into_zeros, "add"),
)
def scatter_nd(indices: Array, x: Array, *, site: Site) -> Array:
    """Add the slices of `x` to zeros of the given `shape`, at the points in `indices`."""
    return _scattered(_into_zeros(indices, x, site=site), "add")


def _updated_rows(var: Spec, indices: Spec, updates: Spec) -> Spec:
    with suppress(infer.NotKnown):
        if var.rank == 0:
            raise GeError("var is a scalar, but needs an axis to index")
        if updates.rank > 0:
            _check_updates(updates, [*indices.dims, *var.dims[1:]])
    return var.like()


def _in_rows(var: Array, indices: Array, updates: Array) -> Writes:
    rows = checked(indices, len(var), axis=0, of="var", wrap=False)
    return Writes(var, 1, rows, np.broadcast_to(updates, indices.shape + var.shape[1:]))


@reg_op(
    "ScatterUpdate",
    Input("var"),
    Input("indices", TensorType.INDEX, holds.index("var", distinct=True)),
    Input("updates"),
    Output("var"),
    _USE_LOCKING,
    infer=_updated_rows,
    same_type=("var", "updates"),
    widen=False,
    kind="scatter",
    scatter=Scatter(_in_rows),
)
def scatter_update(var: Array, indices: Array, updates: Array) -> Array:
    """Replace the slices `var[indices]` with `updates`, which may be one scalar."""
    return _scattered(_in_rows(var, indices, updates), "none")


@reg_op(
    "ScatterAdd",
    Input("var", TensorType.ORDINARY),
    Input("indices", TensorType.INDEX, holds.index("var")),
    Input("updates", TensorType.ORDINARY),
    Output("var", TensorType.ORDINARY),
    _USE_LOCKING,
    infer=_updated_rows,
    same_type=("var", "updates"),
    kind="scatter",
    scatter=Scatter(_in_rows, "add"),
)
def scatter_add(var: Array, indices: Array, updates: Array) -> Array:
    """Add `updates`, which may be one scalar, to the slices `var[indices]`."""
    return _scattered(_in_rows(var, indices, updates), "add")


def _added_along_axis(var: Spec, indices: Spec, updates: Spec, alpha: Spec | None, *, axis: int) -> Spec:
    require_single(alpha, "alpha")
    with suppress(infer.NotKnown):
        if indices.rank > 1:
            raise GeError(f"indices is {indices}, but must be a vector")
        _check_updates(updates, replaced(var.dims, infer.axis(axis, var.rank), indices.size))
    return var.like()


def _along_axis(var: Array, indices: Array, updates: Array, alpha: Array | None, *, axis: int) -> Writes:
    axis %= var.ndim
    rows = checked(indices, var.shape[axis], axis=axis, of="var", wrap=False)
    scaled = updates if alpha is None else updates * alpha.reshape(())
    axes = (*range(1, axis + 1), 0, *range(axis + 1, var.ndim))
    return Writes(np.moveaxis(var, axis, 0), 1, rows, np.moveaxis(scaled, axis, 0), axes)


@reg_op(
    "InplaceIndexAdd",
    Input("var", TensorType.ORDINARY),
    Input("indices", TensorType.INDEX, holds.index("var", "axis")),
    Input("updates", TensorType.ORDINARY),
    OptionalInput("alpha", TensorType.ORDINARY),
    Output("var", TensorType.ORDINARY),
    Attr("axis", int),
    infer=_added_along_axis,
    same_type=("var", "updates", "alpha"),
    kind="scatter",
    scatter=Scatter(_along_axis, "add"),
)
def inplace_index_add(var: Array, indices: Array, updates: Array, alpha: Array | None, *, axis: int) -> Array:
    """Add slice i of `updates` along `axis`, times `alpha`, to slice `indices[i]` of `var`."""
    return _scattered(_along_axis(var, indices, updates, alpha, axis=axis), "add")


def updated_runs(var: Spec, indices: Spec, updates: Spec, *, axis: int) -> Spec:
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


def _in_runs(var: Array, indices: Array, updates: Array, *, axis: int) -> Writes:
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
    rows = (batches * length + starts)[:, None] + np.arange(run)
    axes = (0, *range(2, axis + 1), 1, *range(axis + 1, var.ndim))
    return Writes(np.moveaxis(var, axis, 1), 2, rows, np.moveaxis(updates, axis, 1), axes)


def run_starts(site: Site) -> int:
    """An index is where a run starts, and may come with the batch that it goes to."""
    var, updates, axis = site.input("var").dims, site.input("updates").dims, site.attrs["axis"]
    return min(var[axis] - updates[axis] + 1, var[0] if site.input("indices").rank > 1 else var[axis])


@reg_op(
    "Scatter",
    Input("var"),
    Input("indices", TensorType.INDEX, holds.Index(run_starts)),
    Input("updates"),
    Output("var"),
    Attr("reduce", str, choices=("update", "none"), inert=True),  # both mean to replace
    Attr("axis", int, -1),
    infer=updated_runs,
    same_type=("var", "updates"),
    widen=False,
    kind="scatter",
    scatter=Scatter(_in_runs),
)
def scatter(var: Array, indices: Array, updates: Array, *, axis: int) -> Array:
    """Write `updates[b]` into `var[b]` from position `indices[b]` of `axis` on, as into a key-value cache.

    With two columns, `indices[b]` is the entry of the batch to write to, and then the position.
    """
    return _scattered(_in_runs(var, indices, updates, axis=axis), "none")
