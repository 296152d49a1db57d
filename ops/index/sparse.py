"""Sparse tensors: a row of coordinates for each value, and the shape of the dense tensor."""

import math

import numpy as np

from ge.error import GeError
from ge.graph import DataType
from ge.graph.dtypes import Array
from ge.graph.shape import UNKNOWN_DIM, fits
from ge.registry import (
    Attr,
    Input,
    Output,
    Site,
    Spec,
    TensorType,
    holds,
    infer,
    reg_op,
)
from ge.registry.traits import Writes

from .._shared.axes import require_rank, require_single
from .._shared.indexing import checked_points
from .._shared.scatters import check_updates, scattered
from .._shared.shape_inputs import sizes

FAMILY = "scattering"


def _dense(indices: Spec, output_shape: Spec, values: Spec, default_value: Spec) -> list[int]:
    require_single(default_value, "default_value")
    dims = sizes(output_shape, "output_shape")
    if indices.has_rank:
        count, *point = (*indices.dims, 1, 1)[: max(indices.rank, 2)]
        if not fits(point, [len(dims)]):
            raise GeError(f"indices is {indices}, but needs a row of {len(dims)} coordinates for each value")
        if values.shape != ():
            check_updates(values, [count], "values")
    return dims


@reg_op(
    "SparseToDense",
    Input(
        "indices",
        TensorType.INDEX,
        holds.Index(lambda site: site.input("output_shape").values(), distinct=True),
    ),
    Input("output_shape", TensorType.INDEX, holds.OUTPUT_SHAPE),
    Input("values"),
    Input("default_value"),
    Output("y"),
    Attr("validate_indices", bool, True, inert=True),  # as on the Ascend 950, their order is not checked
    infer=infer.shaped(_dense, "values"),
    same_type=("values", "default_value"),
    kind="movement",
)
def sparse_to_dense(
    indices: Array, output_shape: Array, values: Array, default_value: Array, *, site: Site
) -> Array:
    """`values`, which may be one scalar, at the points `indices`, and `default_value` elsewhere."""
    y = np.broadcast_to(default_value.reshape(()), site.output.shape)
    targets = checked_points(
        indices if indices.ndim == 2 else indices.reshape(-1, 1), y.shape, of="y", wrap=False
    )
    return scattered(Writes(y, y.ndim, targets, np.broadcast_to(values, targets.shape)), "none")


def _count_and_rank(indices: Spec, **vectors: Spec) -> tuple[int, int]:
    count, rank = require_rank(indices, 2, "indices")
    lengths = {name: vector.shape for name, vector in vectors.items()}
    return count, infer.same_shape(**{"a row of indices": [rank]}, **lengths)[0]


def _sliced(indices: Spec, values: Spec, shape: Spec, start: Spec, size: Spec) -> list[list[int]]:
    count, rank = _count_and_rank(indices, shape=shape, start=start, size=size)
    check_updates(values, [count], "values")
    return [[UNKNOWN_DIM, rank], [UNKNOWN_DIM], [rank]]


@reg_op(
    "SparseSlice",
    Input("indices", DataType.DT_INT64, holds.NON_NEGATIVE),
    Input("values"),
    Input("shape", DataType.DT_INT64, holds.NON_NEGATIVE),
    Input("start", DataType.DT_INT64, holds.NON_NEGATIVE),
    Input("size", DataType.DT_INT64, holds.NON_NEGATIVE),
    Output("y_indices", DataType.DT_INT64, holds.VARIABLE_LENGTH),
    Output("y_values", holds=holds.VARIABLE_LENGTH),
    Output("y_shape", DataType.DT_INT64),
    infer=infer.shaped(_sliced, ("indices", "values", "shape")),
    kind="movement",
)
def sparse_slice(
    indices: Array, values: Array, shape: Array, start: Array, size: Array
) -> tuple[Array, Array, Array]:
    """The block of `size` elements from `start` on, cut short where `shape` ends."""
    if (start < 0).any() or (size < 0).any():
        raise GeError(f"start is {start.tolist()} and size is {size.tolist()}, but no entry may be negative")
    moved = indices - start
    is_inside = ((moved >= 0) & (moved < size)).all(axis=1)
    return moved[is_inside], values[is_inside], np.clip(shape - start, 0, size)


def _filled(indices: Spec, values: Spec, dense_shape: Spec, default_value: Spec) -> list[list[int]]:
    count, rank = _count_and_rank(indices, dense_shape=dense_shape)
    check_updates(values, [count], "values")
    require_single(default_value, "default_value")
    if rank == 0:
        raise GeError("dense_shape is empty, so the tensor has no rows")
    rows = UNKNOWN_DIM if dense_shape.value is None else sizes(dense_shape, "dense_shape")[0]
    return [[UNKNOWN_DIM, rank], [UNKNOWN_DIM], [rows], [count]]


@reg_op(
    "SparseFillEmptyRows",
    Input("indices", DataType.DT_INT64, holds.Index(lambda site: site.input("dense_shape").values())),
    Input("values"),
    Input("dense_shape", DataType.DT_INT64, holds.STRIDES),
    Input("default_value"),
    Output("y_indices", DataType.DT_INT64, holds.VARIABLE_LENGTH),
    Output("y_values", holds=holds.VARIABLE_LENGTH),
    Output("empty_row_indicator", DataType.DT_BOOL),
    Output("reverse_index_map", DataType.DT_INT64),
    infer=infer.shaped(_filled, ("indices", "values", DataType.DT_BOOL, "indices")),
    same_type=("values", "default_value"),
    kind="movement",
)
def sparse_fill_empty_rows(
    indices: Array, values: Array, dense_shape: Array, default_value: Array
) -> tuple[Array, Array, Array, Array]:
    """The entries in order of their rows, with `default_value` at the start of each row that had none.

    The last two outputs tell which rows those are, and where each of the given entries went.
    """
    is_empty = np.ones(dense_shape[0], bool)
    is_empty[checked_points(indices[:, :1], is_empty.shape, of="the dense tensor", wrap=False)] = False
    added = np.pad(np.argwhere(is_empty), [(0, 0), (0, indices.shape[1] - 1)])
    points = np.concatenate([indices, added])
    filled = np.concatenate([values, default_value.repeat(len(added))])
    order = np.argsort(points[:, 0], kind="stable")
    return points[order], filled[order], is_empty, np.argsort(order)[: len(values)]


def _reshaped(indices: Spec, shape: Spec, new_shape: Spec) -> list[list[int]]:
    (rank,) = require_rank(new_shape, 1, "new_shape")
    return [[_count_and_rank(indices, shape=shape)[0], rank], [rank]]


@reg_op(
    "SparseReshape",
    Input("indices", TensorType.INDEX, holds.Index(lambda site: site.input("shape").values())),
    Input("shape", TensorType.INDEX, holds.STRIDES),
    Input("new_shape", TensorType.INDEX, holds.STRIDES),
    Output("y_indices", TensorType.INDEX),
    Output("y_shape", TensorType.INDEX),
    infer=infer.shaped(_reshaped, ("indices", "shape")),
    kind="other",
)
def sparse_reshape(indices: Array, shape: Array, new_shape: Array) -> tuple[Array, Array]:
    """The coordinates of the same elements in `new_shape`, and that shape with its one -1 worked out."""
    old, asked = shape.tolist(), new_shape.tolist()
    size, given = math.prod(old), math.prod(dim for dim in asked if dim != -1)
    new = [size // max(given, 1) if dim == -1 else dim for dim in asked]
    if asked.count(-1) > 1 or min(old + new, default=0) < 0 or math.prod(new) != size:
        raise GeError(f"shape is {old}, whose elements do not fill new_shape, {asked}")
    offsets = checked_points(indices, old, of="the dense tensor", wrap=False)
    strides = np.array([math.prod(new[axis + 1 :]) for axis in range(len(new))], np.int64)
    dims = np.array(new, np.int64)
    return offsets[:, None] // strides % dims, dims
