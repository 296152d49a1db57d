"""Writing slices into a tensor where indices point. Updates of one place apply in row-major order."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np

from ge.error import GeError
from ge.graph.dtypes import Array
from ge.registry import Attr, Input, OptionalInput, Output, Site, Spec, TensorType, holds, infer, reg_op
from ge.registry.traits import Scatter, Writes

from .._shared.axes import require_rank, require_single
from .._shared.indexing import checked, checked_points, point_length
from .._shared.scatters import check_updates, scattered
from .._shared.shape_inputs import replaced, sizes

_USE_LOCKING = Attr("use_locking", bool, False, inert=True)


def _updated_at_points(var: Spec, indices: Spec, updates: Spec, *, site: Site) -> Spec:
    with suppress(infer.NotKnown):
        depth = point_length(indices, var, site.operator.inputs[0].name)
        check_updates(updates, [*indices.dims[:-1], *var.dims[depth:]])
    return var.like()


def _at_points(var: Array, indices: Array, updates: Array, *, site: Site) -> Writes:
    rows = checked_points(indices, var.shape, of=site.operator.inputs[0].name, wrap=True)
    return Writes(var, indices.shape[-1], rows, updates)


def _point_kernel(reduction: str, action: str) -> Callable[..., Array]:
    def kernel(var: Array, indices: Array, updates: Array, *, site: Site) -> Array:
        return scattered(_at_points(var, indices, updates, site=site), reduction)

    kernel.__doc__ = f"{action} the slices at points whose coordinates lie along the last axis of `indices`."
    return kernel


for _type, _types, _reduction, _action in [
    ("ScatterNdUpdate", TensorType.ALL, "none", "Replace"),
    ("ScatterNdAdd", TensorType.ORDINARY, "add", "Add `updates` to"),
    ("ScatterNdSub", TensorType.NUMBER, "sub", "Subtract `updates` from"),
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
        check_updates(x, [*indices.dims[:-1], *y.dims[point_length(indices, y, "y") :]], "x")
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
    return scattered(_into_zeros(indices, x, site=site), "add")


def _updated_rows(var: Spec, indices: Spec, updates: Spec) -> Spec:
    with suppress(infer.NotKnown):
        if var.rank == 0:
            raise GeError("var is a scalar, but needs an axis to index")
        if updates.rank > 0:
            check_updates(updates, [*indices.dims, *var.dims[1:]])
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
    return scattered(_in_rows(var, indices, updates), "none")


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
    return scattered(_in_rows(var, indices, updates), "add")


def _in_existing_rows(var: Array, indices: Array, updates: Array) -> Writes:
    exists = (indices >= 0) & (indices < len(var))
    return Writes(var, 1, indices[exists], np.broadcast_to(updates, indices.shape + var.shape[1:])[exists])


def _row_kernel(writes: Callable[..., Writes], reduction: str, summary: str) -> Callable[..., Array]:
    def kernel(var: Array, indices: Array, updates: Array) -> Array:
        return scattered(writes(var, indices, updates), reduction)

    kernel.__doc__ = summary
    return kernel


for _type, _reduction, _action in [
    ("ScatterMax", "max", "Keep the larger of `var[indices]` and `updates`."),
    ("ScatterMin", "min", "Keep the smaller of `var[indices]` and `updates`."),
    ("ScatterMul", "mul", "Multiply `var[indices]` by `updates`."),
    ("ScatterDiv", "div", "Divide `var[indices]` by `updates`. Integers truncate, and skip a divisor of 0."),
]:
    reg_op(
        _type,
        Input("var", TensorType.REAL),
        Input("indices", TensorType.INDEX, holds.index("var")),
        Input("updates", TensorType.REAL, holds.DIVISOR if _reduction == "div" else None),
        Output("var", TensorType.REAL),
        _USE_LOCKING,
        infer=_updated_rows,
        same_type=("var", "updates"),
        kind="scatter",
        scatter=Scatter(_in_existing_rows, _reduction),
    )(_row_kernel(_in_existing_rows, _reduction, f"{_action} An index that is out of range is skipped."))


def _copy_with_rows(x: Spec, indices: Spec, v: Spec) -> Spec:
    count = require_rank(indices, 1, "indices")
    if x.shape == ():
        raise GeError("x is a scalar, but needs an axis to index")
    if x.has_rank:
        check_updates(v, [*count, *x.dims[1:]], "v")
    return x.like()


def _in_rows_of_copy(x: Array, indices: Array, v: Array) -> Writes:
    return Writes(x, 1, checked(indices, len(x), axis=0, of="x", wrap=False), v)


def _in_wrapped_rows(x: Array, indices: Array, v: Array) -> Writes:
    return _in_rows_of_copy(x, indices % max(len(x), 1), v)


for _type, _writes, _reduction, _action in [
    ("InplaceUpdate", _in_rows_of_copy, "none", "replace the rows `indices` with `v`"),
    ("InplaceAdd", _in_wrapped_rows, "add", "add `v` to the rows `indices`, modulo their number"),
    ("InplaceSub", _in_wrapped_rows, "sub", "subtract `v` from the rows `indices`, modulo their number"),
]:
    reg_op(
        _type,
        Input("x", TensorType.NUMBER),
        Input("indices", TensorType.INDEX, holds.index("x", distinct=True)),
        Input("v", TensorType.NUMBER),
        Output("y", TensorType.NUMBER),
        infer=_copy_with_rows,
        same_type=("x", "v"),
        widen=_reduction != "none",
        kind="scatter",
        scatter=Scatter(_writes, _reduction),
    )(_row_kernel(_writes, _reduction, f"In a copy of `x`, {_action}."))


def _added_along_axis(var: Spec, indices: Spec, updates: Spec, alpha: Spec | None, *, axis: int) -> Spec:
    require_single(alpha, "alpha")
    with suppress(infer.NotKnown):
        if indices.rank > 1:
            raise GeError(f"indices is {indices}, but must be a vector")
        check_updates(updates, replaced(var.dims, infer.axis(axis, var.rank), indices.size))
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
    return scattered(_along_axis(var, indices, updates, alpha, axis=axis), "add")
