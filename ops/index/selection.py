"""Choosing elements by a condition or by their place, and finding those that are not zero."""

import numpy as np

from ge.error import GeError, UnsupportedError
from ge.graph import DataType
from ge.graph.casting import cast, widen
from ge.graph.dtypes import Array
from ge.graph.shape import UNKNOWN_DIM
from ge.registry import Attr, Input, OptionalInput, Output, Site, Spec, TensorType, holds, infer, reg_op

from .._shared.axes import require_rank, require_single
from ..tensor.creation import WITH_ZERO


def _on_leading_axes(dims: tuple[int, ...], rank: int) -> tuple[int, ...]:
    return dims + (1,) * (rank - len(dims))


def _selected(condition: Spec, x1: Spec, x2: Spec) -> tuple[int, ...]:
    aligned = _on_leading_axes(condition.dims, max(x1.rank, x2.rank))
    return infer.broadcast_shapes(aligned, x1.dims, x2.dims)


@reg_op(
    "Select",
    Input("condition", TensorType.BOOL),
    Input("x1"),
    Input("x2"),
    Output("y"),
    infer=infer.shaped(_selected, dtype="x1", format="x1"),
    same_type=("x1", "x2"),
    kind="movement",
)
def select(condition: Array, x1: Array, x2: Array) -> Array:
    """`x1` where `condition` holds, else `x2`. A condition of lower rank lines up with the leading axes."""
    return np.where(condition.reshape(_on_leading_axes(condition.shape, max(x1.ndim, x2.ndim))), x1, x2)


@reg_op(
    "SelectV2",
    Input("condition", TensorType.BOOL),
    Input("then"),
    Input("else"),
    Output("result"),
    infer=infer.broadcast(dtype="then"),
    same_type=("then", "else"),
    kind="movement",
)
def select_v2(condition: Array, then: Array, otherwise: Array) -> Array:
    """`then` where `condition` holds, and `else` elsewhere. All three broadcast."""
    return np.where(condition, then, otherwise)


@reg_op(
    "MaskedFill",
    Input("x"),
    Input("mask", TensorType.BOOL),
    Input("value"),
    Output("y"),
    infer=infer.broadcast(),
    kind="movement",
)
def masked_fill(x: Array, mask: Array, value: Array, *, site: Site) -> Array:
    """`value`, in the type of `x`, where `mask` holds, and `x` elsewhere."""
    return np.where(mask, cast(value, site.output.dtype), x)


@reg_op(
    "MaskedScatter",
    Input("x"),
    Input("mask", TensorType.BOOL),
    Input("updates"),
    Output("y"),
    infer=infer.broadcast("x", "mask"),
    same_type=("x", "updates"),
    kind="movement",
)
def masked_scatter(x: Array, mask: Array, updates: Array) -> Array:
    """Replace the elements of `x` where `mask` holds with those of `updates`, in row-major order."""
    x, mask = np.broadcast_arrays(x, mask)
    if (count := np.count_nonzero(mask)) > updates.size:
        raise GeError(f"mask chooses {count} elements, but updates has only {updates.size}")
    y = x.copy()
    y[mask] = updates.ravel()[:count]
    return y


def _matrices(x: Spec, k: Spec | None = None) -> Spec:
    if x.has_rank and x.rank < 2:
        raise GeError(f"x is {x}, but must have at least 2 axes")
    require_single(k, "k")
    return x.like()


def _triangle(x: Array, diagonal: int, upper: bool) -> Array:
    if x.size == 0:
        return x
    rows, columns = x.shape[-2:]
    offsets = np.arange(columns) - np.arange(rows)[:, None]
    return np.where(offsets >= diagonal if upper else offsets <= diagonal, x, np.zeros((), x.dtype))


@reg_op(
    "Tril",
    Input("x", WITH_ZERO),
    Output("y", WITH_ZERO),
    Attr("diagonal", int, 0),
    infer=_matrices,
    kind="movement",
)
def tril(x: Array, *, diagonal: int) -> Array:
    """Zero what lies above `diagonal` in each matrix."""
    return _triangle(x, diagonal, upper=False)


@reg_op(
    "Triu",
    Input("x", WITH_ZERO),
    Output("y", WITH_ZERO),
    Attr("diagonal", int, 0),
    infer=_matrices,
    kind="movement",
)
def triu(x: Array, *, diagonal: int) -> Array:
    """Zero what lies below `diagonal` in each matrix."""
    return _triangle(x, diagonal, upper=True)


@reg_op(
    "Trilu",
    Input("x", WITH_ZERO),
    OptionalInput("k", TensorType.INDEX),
    Output("y", WITH_ZERO),
    Attr("upper", int, 0, choices=(0, 1)),
    infer=_matrices,
    kind="movement",
)
def trilu(x: Array, k: Array | None, *, upper: int) -> Array:
    """Keep the lower or the `upper` triangle of each matrix, up to the diagonal `k`."""
    return _triangle(x, 0 if k is None else k.item(), bool(upper))


def _coordinates(x: Spec, *, transpose: bool = False) -> list[int]:
    count = UNKNOWN_DIM if x.value is None else int(np.count_nonzero(widen(x.value)))
    rank = x.rank if x.has_rank else UNKNOWN_DIM
    return [rank, count] if transpose else [count, rank]


@reg_op(
    "Where",
    Input("x", TensorType.ORDINARY),
    Output("y", DataType.DT_INT64, holds.VARIABLE_LENGTH),
    infer=infer.shaped(_coordinates, dtype=DataType.DT_INT64),
    kind="sort",
)
def where(x: Array) -> Array:
    """The coordinates of the elements that are not zero, one row each, in row-major order."""
    return np.argwhere(x)


@reg_op(
    "NonZero",
    Input("x", TensorType.ORDINARY),
    Output("y", TensorType.INDEX, holds.VARIABLE_LENGTH),
    Attr("transpose", bool, False),
    Attr("dtype", DataType, DataType.DT_INT64, choices=sorted(TensorType.INDEX), type_of="y"),
    infer=infer.shaped(_coordinates, dtype="dtype"),
    kind="sort",
)
def non_zero(x: Array, *, transpose: bool) -> Array:
    """The coordinates of the elements that are not zero: one row each, or one column with `transpose`."""
    return np.argwhere(x).T if transpose else np.argwhere(x)


def _room_for_all(x: Spec, *, transpose: bool) -> list[list[int]]:
    if not transpose:
        raise UnsupportedError("attribute 'transpose' is False, but only the layout of True is published")
    size = infer.product(require_rank(x, 2, "x"))
    return [[size], [infer.product([2, size])], [1]]


@reg_op(
    "NonZeroWithValue",
    Input("x", TensorType.ORDINARY),
    Output("value", TensorType.ORDINARY, holds.DefinedRows(lambda site: _coordinates(site.input("x"))[0])),
    Output("index", DataType.DT_INT32),
    Output("count", DataType.DT_INT32),
    Attr("transpose", bool, False),
    Attr("dtype", DataType, DataType.DT_INT32, choices=[DataType.DT_INT32], type_of="index"),
    infer=infer.shaped(_room_for_all, ("x", "dtype", DataType.DT_INT32)),
    kind="sort",
)
def non_zero_with_value(x: Array) -> tuple[Array, Array, Array]:
    """The elements of a matrix that are not zero, their rows and then their columns, and their number.

    Each list has room for all of `x`. Its rest is zero here, and unspecified on a device.
    """
    found = np.nonzero(x)
    spare = x.size - len(found[0])
    return (
        np.pad(x[found], (0, spare)),
        np.pad(found, [(0, 0), (0, spare)]).ravel(),
        np.array([len(found[0])]),
    )
