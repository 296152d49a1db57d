"""Finding extremes and sorting along an axis. Ties keep their order, and a NaN sorts above every number."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from ge.error import GeError
from ge.graph import DataType
from ge.graph.dtypes import Array
from ge.graph.shape import UNKNOWN_DIM, fits
from ge.registry import Attr, Input, OptionalInput, Output, Site, Spec, TensorType, holds, infer, reg_op

from .._shared.axes import chosen_axis, require_rank, require_single
from .._shared.elementwise import ORDERED
from .._shared.indexing import checked
from .._shared.ties import ranked

_Finder: TypeAlias = Callable[..., Array]

_INDEX_TYPES = (DataType.DT_INT32, DataType.DT_INT64)


def _extreme_shape(x: Spec, *, dimension: int, keep_dims: bool = False) -> tuple[int, ...]:
    axis = chosen_axis(x, dimension, "dimension")
    if x.shape[axis : axis + 1] == (0,):
        raise GeError(f"x is {x}, which has no element to choose along axis {axis}")
    return x.shape[:axis] + (1,) * (keep_dims and x.rank > 0) + x.shape[axis + 1 :]


def _extreme_shape_by_input(x: Spec, dimension: Spec) -> tuple[int, ...]:
    require_single(dimension, "dimension")
    if dimension.value is None:
        return (UNKNOWN_DIM,) * (x.rank - 1)
    return _extreme_shape(x, dimension=dimension.item())


def _position(find: _Finder, x: Array, dimension: Array, site: Site) -> Array:
    spec = site.input("x")
    shape = _extreme_shape(spec, dimension=dimension.item())
    return find(np.atleast_1d(x), dimension.item()).reshape(shape)


def arg_max(x: Array, dimension: Array, *, site: Site) -> Array:
    """The position of the first maximum along `dimension`, or of the first NaN."""
    return _position(np.argmax, x, dimension, site)


def arg_min(x: Array, dimension: Array, *, site: Site) -> Array:
    """The position of the first minimum along `dimension`, or of the first NaN."""
    return _position(np.argmin, x, dimension, site)


for _type, _kernel in (("ArgMaxV2", arg_max), ("ArgMin", arg_min)):
    reg_op(
        _type,
        Input("x", ORDERED),
        Input("dimension", TensorType.INDEX, holds.AXES),
        Output("y", TensorType.INDEX),
        Attr("dtype", DataType, DataType.DT_INT64, choices=_INDEX_TYPES, type_of="y"),
        infer=infer.shaped(_extreme_shape_by_input, "dtype"),
        kind="sort",
        ties=ranked(0, "dimension"),
    )(_kernel)


@reg_op(
    "ArgMaxD",
    Input("x", ORDERED),
    Output("y", DataType.DT_INT32),
    Attr("dimension", int),
    Attr("dtype", DataType, DataType.DT_INT64, choices=_INDEX_TYPES, inert=True),
    infer=infer.shaped(_extreme_shape, DataType.DT_INT32),
    kind="sort",
    rounds_once=True,
    ties=ranked(0, "dimension"),
)
def arg_max_d(x: Array, *, dimension: int) -> Array:
    """The position of the first maximum along `dimension`. GE declares it int32, whatever `dtype` says."""
    return np.argmax(np.atleast_1d(x), dimension)


def _position_and_value(find: _Finder, x: Array, dimension: int, site: Site) -> tuple[Array, Array]:
    x = np.atleast_1d(x)
    positions = find(x, dimension, keepdims=True)
    values = np.take_along_axis(x, positions, dimension)
    return positions.reshape(site.output.shape), values.reshape(site.output.shape)


def arg_max_with_value(x: Array, *, dimension: int, site: Site) -> tuple[Array, Array]:
    """The position and the value of the first maximum along `dimension`, or of the first NaN."""
    return _position_and_value(np.argmax, x, dimension, site)


def arg_min_with_value(x: Array, *, dimension: int, site: Site) -> tuple[Array, Array]:
    """The position and the value of the first minimum along `dimension`, or of the first NaN."""
    return _position_and_value(np.argmin, x, dimension, site)


for _type, _with_value in (("ArgMaxWithValue", arg_max_with_value), ("ArgMinWithValue", arg_min_with_value)):
    reg_op(
        _type,
        Input("x", ORDERED),
        Output("indice", TensorType.INDEX),
        Output("values", ORDERED),
        Attr("dimension", int),
        Attr("keep_dims", bool, False),
        Attr("indice_dtype", DataType, DataType.DT_INT32, choices=_INDEX_TYPES, type_of="indice"),
        infer=infer.shaped(_extreme_shape, ("indice_dtype", "x"), format="x"),
        kind="sort",
        ties=ranked(0, "dimension"),
        rounds_once=True,
    )(_with_value)


def _first_in_order(x: Array, axis: int, descending: bool, count: int | None = None) -> tuple[Array, Array]:
    """The first `count` elements of `x` when it is sorted along `axis`, and where they came from."""
    rows = np.moveaxis(np.atleast_1d(x), axis, -1)
    if descending:
        # Reversing before and after keeps ties in order. Negating would misplace NaN and the lowest integer.
        order = rows.shape[-1] - 1 - np.argsort(rows[..., ::-1], kind="stable")[..., ::-1][..., :count]
    else:
        order = np.argsort(rows, kind="stable")[..., :count]
    if x.ndim == 0:
        return x, order.reshape(())
    return np.moveaxis(np.take_along_axis(rows, order, -1), -1, axis), np.moveaxis(order, -1, axis)


def _sorted_shape(x: Spec, *, axis: int) -> tuple[int, ...]:
    chosen_axis(x, axis)
    return x.shape


@reg_op(
    "Sort",
    Input("x", ORDERED),
    Output("y1", ORDERED),
    Output("y2", TensorType.INDEX),
    Attr("axis", int, -1),
    Attr("descending", bool, False),
    Attr("stable", bool, False, inert=True),
    Attr("y2_dtype", DataType, DataType.DT_INT32, choices=_INDEX_TYPES, type_of="y2"),
    infer=infer.shaped(_sorted_shape, ("x", "y2_dtype"), format="x"),
    kind="sort",
    ties=ranked(1, "axis"),
    rounds_once=True,
)
def sort(x: Array, *, axis: int, descending: bool) -> tuple[Array, Array]:
    """`x` sorted along `axis`, and where each element came from. The sort is always stable."""
    return _first_in_order(x, axis, descending)


def _radix_shape(x: Spec) -> tuple[int, ...]:
    return require_rank(x, 1, "x")


@reg_op(
    "RadixSort",
    Input("x", TensorType.INTEGER),
    Output("sorted_values", TensorType.INTEGER),
    Output("sorted_indices", DataType.DT_INT64),
    Attr("descending", bool, False),
    infer=infer.shaped(_radix_shape, ("x", DataType.DT_INT64)),
    kind="sort",
)
def radix_sort(x: Array, *, descending: bool) -> tuple[Array, Array]:
    """A vector of integers after a stable sort, and where each came from."""
    return _first_in_order(x, 0, descending)


def _shape_with_index(x: Spec, index: Spec, *, axis: int) -> tuple[int, ...]:
    return infer.same_shape(x=_sorted_shape(x, axis=axis), index=index.shape)


@reg_op(
    "SortWithIndex",
    Input("x", ORDERED),
    Input("index", TensorType.INDEX),
    Output("y", ORDERED),
    Output("sorted_index", TensorType.INDEX),
    Attr("axis", int, -1),
    Attr("descending", bool, False),
    Attr("stable", bool, False, inert=True),
    infer=infer.shaped(_shape_with_index, ("x", "index"), format="x"),
    kind="sort",
    rounds_once=True,
)
def sort_with_index(x: Array, index: Array, *, axis: int, descending: bool) -> tuple[Array, Array]:
    """`x` sorted along `axis`, and `index` in the same new order. The sort is always stable."""
    y, order = _first_in_order(x, axis, descending)
    return y, np.take_along_axis(index, order, axis) if x.ndim else index


def _top_shape(x: Spec, k: Spec, *, dim: int) -> tuple[int, ...]:
    require_single(k, "k")
    axis = chosen_axis(x, dim, "dim")
    count = UNKNOWN_DIM if k.value is None else _checked_count(x, axis, k.item())
    return (*x.shape[:axis], count, *x.shape[axis + 1 :]) if x.rank else ()


def _checked_count(x: Spec, axis: int, k: int) -> int:
    fewest, most = (0, x.shape[axis]) if x.rank else (1, 1)
    if k < fewest or k > most != UNKNOWN_DIM:
        raise GeError(f"k is {k}, but must be from {fewest} to the length of axis {axis} of {x}")
    return k


def top_k(x: Array, k: Array, *, dim: int, largest: bool, site: Site) -> tuple[Array, Array]:
    """The `k` largest or smallest elements along `dim`, and their positions. They always come sorted."""
    spec = site.input("x")
    return _first_in_order(x, dim, largest, _checked_count(spec, chosen_axis(spec, dim), k.item()))


_TOP_K_PORTS = Input("x", ORDERED), Input("k", TensorType.INDEX, holds.OUTPUT_DIM), Output("values", ORDERED)

reg_op(
    "TopK",
    *_TOP_K_PORTS,
    Output("indices", DataType.DT_INT32),
    Attr("sorted", bool, True, inert=True),
    Attr("largest", bool, True),
    Attr("dim", int, -1),
    infer=infer.shaped(_top_shape, ("x", DataType.DT_INT32), format="x"),
    kind="sort",
    ties=ranked(1, "dim"),
    rounds_once=True,
)(top_k)

reg_op(
    "TopKV2",
    *_TOP_K_PORTS,
    Output("indices", TensorType.INDEX),
    Attr("sorted", bool, True, inert=True),
    Attr("dim", int, -1),
    Attr("largest", bool, True),
    Attr(
        "indices_dtype",
        int,
        DataType.DT_INT32,
        choices=[int(dtype) for dtype in _INDEX_TYPES],
        type_of="indices",
    ),
    infer=infer.shaped(_top_shape, ("x", "indices_dtype"), format="x"),
    kind="sort",
    ties=ranked(1, "dim"),
    rounds_once=True,
)(top_k)


@reg_op(
    "TopKV2D",
    *_TOP_K_PORTS[:2],
    Input("assist_seq", TensorType.FLOAT),
    Output("values", ORDERED),
    Output("indices", DataType.DT_INT32),
    Attr("sorted", bool, True, inert=True),
    Attr("dim", int, -1),
    Attr("largest", bool, True),
    infer=infer.shaped(_top_shape, ("x", DataType.DT_INT32), format="x"),
    kind="sort",
    ties=ranked(1, "dim"),
    rounds_once=True,
)
def top_k_v2_d(
    x: Array, k: Array, assist_seq: Array, *, dim: int, largest: bool, site: Site
) -> tuple[Array, Array]:
    """TopKV2 as GE rewrites it. `assist_seq` is a table of positions for the device, and is not read."""
    return top_k(x, k, dim=dim, largest=largest, site=site)


def _searched(sorted_sequence: Spec, values: Spec, sorter: Spec | None) -> tuple[int, ...]:
    if sorter is not None:
        infer.same_shape(sorted_sequence=sorted_sequence.shape, sorter=sorter.shape)
    if sorted_sequence.has_rank and values.has_rank and sorted_sequence.rank != 1:
        rows = sorted_sequence.dims[:-1]
        if not rows or not fits(values.dims[:-1], rows):
            raise GeError(
                f"sorted_sequence is {sorted_sequence}, but must be a vector, "
                f"or match all but the last dim of values, {values}"
            )
    return values.shape


@reg_op(
    "SearchSorted",
    Input("sorted_sequence", TensorType.REAL),
    Input("values", TensorType.REAL),
    OptionalInput("sorter", TensorType.INDEX),
    Output("out", TensorType.INDEX),
    Attr("dtype", DataType, DataType.DT_INT64, choices=_INDEX_TYPES, type_of="out"),
    Attr("right", bool, False),
    infer=infer.shaped(_searched, "dtype"),
    promote=("sorted_sequence", "values"),
    kind="sort",
)
def search_sorted(sorted_sequence: Array, values: Array, sorter: Array | None, *, right: bool) -> Array:
    """Where each value goes in its row of the sequence: before its equals, or after them with `right`.

    `sorter` holds the positions that put each row in order, if it is not in order already.
    """
    if sorter is not None:
        axis = sorter.ndim - 1
        order = checked(
            sorter, sorter.shape[axis], axis=axis, name="sorter", of="sorted_sequence", wrap=False
        )
        sorted_sequence = np.take_along_axis(sorted_sequence, order, axis)
    places = np.empty(values.shape, np.int64)
    for row in np.ndindex(sorted_sequence.shape[:-1]):
        places[row] = np.searchsorted(sorted_sequence[row], values[row], "right" if right else "left")
    return places
