"""Finding the distinct elements or slices of a tensor. No NaN equals another."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ge.graph import DataType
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
from ge.registry.traits import unless

from .._shared.axes import require_rank
from .._shared.shape_inputs import replaced

FAMILY = "sorting"

_NO_AXIS = 1000  # GE's way to ask for the flattened tensor
_X, _Y = Input("x", TensorType.ORDINARY), Output("y", TensorType.ORDINARY, holds.VARIABLE_LENGTH)
_IDX, _COUNT = Output("idx", TensorType.INDEX), Output("count", TensorType.INDEX, holds.VARIABLE_LENGTH)
_AXIS = Input("axis", TensorType.INDEX, holds.AXES)


class _Groups(NamedTuple):
    distinct: Array
    inverse: Array  # for each slice of x, its position among the distinct ones
    counts: Array


def _out_idx(default: Any) -> Attr:
    return Attr("out_idx", DataType, default, choices=sorted(TensorType.INDEX), type_of="idx")


def _flag(name: str) -> Attr:
    """Whether a device must write an output. Here it is always written."""
    return Attr(name, bool, False, inert=True)


def _starts_run(x: Array) -> Array:
    """Whether each slice along the first axis differs from the one before."""
    return np.append(True, (x[1:] != x[:-1]).any(tuple(range(1, x.ndim))))[: len(x)]


def _groups(x: Array, axis: int, is_sorted: bool) -> _Groups:
    """The distinct slices along `axis`, in ascending order or in that of their first appearance."""
    slices = np.moveaxis(x, axis, 0)
    order = np.lexsort(slices.reshape(len(slices), -1).T[::-1]) if x.size else np.arange(len(slices))
    is_first = _starts_run(slices[order])
    firsts, inverse = order[is_first], np.empty_like(order)
    inverse[order] = np.cumsum(is_first) - 1
    if not is_sorted:
        firsts, inverse = np.unique(firsts[inverse], return_inverse=True)
    return _Groups(x.take(firsts, axis), inverse, np.bincount(inverse))


def _flat_shapes(x: Spec) -> list[Sequence[int]]:
    return [[UNKNOWN_DIM], x.shape, [UNKNOWN_DIM]]


def _vector_shapes(x: Spec) -> list[Sequence[int]]:
    return _flat_shapes(x.like(shape=require_rank(x, 1, "x")))


def _slice_shapes(x: Spec, *, axis: int) -> list[Sequence[int]]:
    if axis == _NO_AXIS:
        return _flat_shapes(x)
    at = infer.axis(axis, x.rank)
    return [replaced(x.dims, at, UNKNOWN_DIM), [x.dims[at]], [UNKNOWN_DIM]]


def _slice_shapes_by_input(x: Spec, axis: Spec) -> list[Sequence[int]]:
    distinct, inverse, counts = _slice_shapes(x, axis=infer.axis(axis.item(), x.rank))
    return [distinct, inverse, counts, inverse]


def _rule(shapes: Callable[..., Any]) -> Callable[..., list[Spec]]:
    return infer.shaped(shapes, ("x", "out_idx", "out_idx", "out_idx"))


@reg_op("Unique", _X, _Y, _IDX, _out_idx(DataType.DT_INT32), infer=_rule(_vector_shapes), kind="sort")
def unique(x: Array) -> tuple[Array, ...]:
    """The distinct elements of a vector in the order that they appear, and where each element is in those."""
    return _groups(x, 0, is_sorted=False)[:2]


@reg_op("UniqueWithCounts", _X, _Y, _IDX, _COUNT, _out_idx(...), infer=_rule(_vector_shapes), kind="sort")
def unique_with_counts(x: Array) -> tuple[Array, ...]:
    """Unique, and how often each distinct element occurs."""
    return _groups(x, 0, is_sorted=False)


@reg_op(
    "UniqueWithCountsExt2",
    _X,
    _AXIS,
    _Y,
    _IDX,
    _COUNT,
    Output("inverse_idx", TensorType.INDEX),
    _out_idx(DataType.DT_INT64),
    Attr("sorted", bool, False),
    _flag("return_inverse"),
    infer=_rule(_slice_shapes_by_input),
    kind="sort",
    switched_off=unless(inverse_idx="return_inverse"),
)
def unique_slices(x: Array, axis: Array, *, sorted: bool) -> tuple[Array, ...]:
    """UniqueWithCounts for the slices along `axis`, in ascending order if `sorted`.

    `inverse_idx` repeats `idx`.
    """
    groups = _groups(x, axis.item(), sorted)
    return *groups, groups.inverse


@reg_op(
    "UniqueWithCountsAndSorting",
    _X,
    _Y,
    Output("indices", TensorType.INDEX),
    Output("counts", TensorType.INDEX, holds.VARIABLE_LENGTH),
    _flag("return_inverse"),
    _flag("return_counts"),
    Attr("sorted", bool, True, inert=True),  # without it, any order is right
    Attr("out_idx", DataType, DataType.DT_INT64, choices=sorted(TensorType.INDEX), type_of="indices"),
    infer=_rule(_flat_shapes),
    kind="sort",
    switched_off=unless(indices="return_inverse", counts="return_counts"),
)
def unique_sorted(x: Array) -> tuple[Array, ...]:
    """The distinct elements in ascending order, where each element is in those, and how often each occurs."""
    distinct, inverse, counts = _groups(x.ravel(), 0, is_sorted=True)
    return distinct, inverse.reshape(x.shape), counts


@reg_op(
    "UniqueConsecutive",
    _X,
    _Y,
    _IDX,
    _COUNT,
    _flag("return_idx"),
    _flag("return_counts"),
    Attr("axis", int, _NO_AXIS),
    _out_idx(DataType.DT_INT64),
    infer=_rule(_slice_shapes),
    kind="sort",
    switched_off=unless(idx="return_idx", count="return_counts"),
)
def unique_consecutive(x: Array, *, axis: int) -> tuple[Array, ...]:
    """The first of each run of equal slices along `axis`, each slice's run, and the lengths of the runs.

    The axis 1000 stands for the flattened tensor.
    """
    source, at = (x.ravel(), 0) if axis == _NO_AXIS else (x, axis)
    is_first = _starts_run(np.moveaxis(source, at, 0))
    runs = np.cumsum(is_first) - 1
    return (
        source.compress(is_first, at),
        runs.reshape(x.shape) if axis == _NO_AXIS else runs,
        np.bincount(runs),
    )


@reg_op(
    "AdjacentDifference",
    _X,
    Output("y", TensorType.INDEX),
    Attr("y_dtype", int, DataType.DT_INT32, choices=sorted(map(int, TensorType.INDEX)), type_of="y"),
    infer=infer.like("x", "y_dtype"),
    kind="sort",
)
def adjacent_difference(x: Array) -> Array:
    """1 for each element that differs from the one before it in row-major order, and 0 for the others."""
    differs = _starts_run(x.ravel()).astype(np.int32)
    differs[:1] = 0
    return differs.reshape(x.shape)
