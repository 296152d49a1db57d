"""Reading and writing a tensor that is indexed with other tensors, as in numpy and PyTorch."""

import itertools
from collections.abc import Iterable, Sequence

import numpy as np

from ge.error import GeError
from ge.graph import DataType
from ge.graph.casting import cast, widen
from ge.graph.dtypes import Array
from ge.registry import (
    Attr,
    DynamicInput,
    Input,
    Output,
    Site,
    Spec,
    TensorType,
    holds,
    infer,
    reg_op,
)
from ge.registry.traits import Scatter, Writes

from .._shared.axes import chosen_axis, require_single
from .._shared.elementwise import ORDERED
from .._shared.indexing import checked, indexed
from .._shared.scatters import scattered
from .._shared.shape_inputs import entries

FAMILY = "gathering"


def _indexed_axes(indices_mask: Sequence[int], count: int, rank: int) -> list[int]:
    axes = [axis for axis, flag in enumerate(indices_mask) if flag] if indices_mask else list(range(count))
    if len(axes) != count or count == 0:
        raise GeError(
            f"the mask of indexed axes is {list(indices_mask)}, but there are {count} tensors of indices"
        )
    if axes[-1] >= rank:
        raise GeError(f"axis {axes[-1]} is indexed, but the rank of x is {rank}")
    return axes


def _place_of_picked(axes: Sequence[int]) -> int:
    """The dims of the indices stand in for adjacent axes, and otherwise come first."""
    return axes[0] if axes[-1] - axes[0] == len(axes) - 1 else 0


def _positions(x: Array, indices: list[Array], mask: Sequence[int]) -> dict[int, Array]:
    infer.broadcast_shapes(*(each.shape for each in indices))
    return {
        axis: checked(indices[at], x.shape[axis], axis=axis, name=f"indices{at}", of="x")
        for at, axis in enumerate(_indexed_axes(mask, len(indices), x.ndim))
    }


def _indexed(x: Spec, indices: list[Spec], *, indices_mask: list[int]) -> list[int]:
    axes = _indexed_axes(indices_mask, len(indices), x.rank)
    picked = infer.broadcast_shapes(*(each.dims for each in indices))
    kept = [dim for axis, dim in enumerate(x.dims) if axis not in axes]
    at = _place_of_picked(axes)
    return [*kept[:at], *picked, *kept[at:]]


def _shortest_indexed(site: Site) -> int:
    dims = site.input("x").dims
    mask = (
        site.attrs["indices_mask"] if "indices_mask" in site.attrs else site.input("indexed_sizes").values()
    )
    axes = _indexed_axes(mask, len(site.input("indices")), len(dims))
    return min(dims[axis] for axis in axes)


@reg_op(
    "IndexByTensor",
    Input("x"),
    DynamicInput("indices", TensorType.INDEX, holds.Index(_shortest_indexed)),
    Output("y"),
    Attr("indices_mask", list[int], []),
    infer=infer.shaped(_indexed),
    kind="movement",
)
def index_by_tensor(x: Array, indices: list[Array], *, indices_mask: list[int]) -> Array:
    """Index `x` with tensors, as numpy and PyTorch do, on the axes where `indices_mask` has a 1."""
    return indexed(x, _positions(x, indices, indices_mask))


def _indexed_by_input(x: Spec, indexed_sizes: Spec, indexed_strides: Spec, indices: list[Spec]) -> list[int]:
    return _indexed(x, indices, indices_mask=entries(indexed_sizes, "indexed_sizes"))


def _masks(clues: holds.Clues) -> Iterable[Sequence[int]]:
    return itertools.product((1, 0), repeat=clues.length)


_MASK_PORTS = (
    Input("indexed_sizes", DataType.DT_INT64, holds.Size(_masks)),
    Input("indexed_strides", DataType.DT_INT64),
    DynamicInput("indices", TensorType.INDEX, holds.Index(_shortest_indexed)),
)


@reg_op(
    "Index", Input("x"), *_MASK_PORTS, Output("y"), infer=infer.shaped(_indexed_by_input), kind="movement"
)
def index(x: Array, indexed_sizes: Array, indexed_strides: Array, indices: list[Array]) -> Array:
    """IndexByTensor with `indexed_sizes` as its mask. `indexed_strides` has no effect."""
    return indexed(x, _positions(x, indices, indexed_sizes.ravel().tolist()))


def _put(
    x: Array, value: Array, indexed_sizes: Array, indexed_strides: Array, indices: list[Array]
) -> Writes:
    positions = _positions(x, indices, indexed_sizes.ravel().tolist())
    axes, kept = list(positions), [axis for axis in range(x.ndim) if axis not in positions]
    targets = np.asarray(
        np.ravel_multi_index(tuple(positions.values()), [x.shape[axis] or 1 for axis in axes])
    )
    at, rest = _place_of_picked(axes), [x.shape[axis] for axis in kept]
    shape = (*rest[:at], *targets.shape, *rest[at:])
    if infer.broadcast_shapes(value.shape, shape) != shape:
        raise GeError(f"value has the shape {list(value.shape)}, but the indices call for {list(shape)}")
    updates = np.moveaxis(np.broadcast_to(value, shape), range(at, at + targets.ndim), range(targets.ndim))
    order = axes + kept
    return Writes(x.transpose(order), len(axes), targets, updates, tuple(np.argsort(order).tolist()))


@reg_op(
    "IndexPutV2",
    Input("x", TensorType.ORDINARY),
    Input("value", TensorType.ORDINARY),
    *_MASK_PORTS,
    Output("x", TensorType.ORDINARY),
    Attr("accumulate", bool, False),
    infer=infer.like("x"),
    same_type=("x", "value"),
    kind="scatter",
    scatter=Scatter(_put, reduction_attr="accumulate"),
)
def index_put(
    x: Array,
    value: Array,
    indexed_sizes: Array,
    indexed_strides: Array,
    indices: list[Array],
    *,
    accumulate: bool,
) -> Array:
    """Write `value`, or with `accumulate` add it, to the elements of `x` that Index would read."""
    return scattered(_put(x, value, indexed_sizes, indexed_strides, indices), "add" if accumulate else "none")


def _filled(x: Spec, indices: Spec, val: Spec) -> Spec:
    require_single(val, "val")
    if indices.has_rank and indices.rank > 1:
        raise GeError(f"indices is {indices}, but must be a scalar or a vector")
    return x.like()


@reg_op(
    "IndexFill",
    Input("x"),
    Input("indices", TensorType.INDEX, holds.index("x", "dim")),
    Input("val"),
    Output("y"),
    Attr("dim", int),
    infer=_filled,
    kind="movement",
)
def index_fill(x: Array, indices: Array, val: Array, *, dim: int, site: Site) -> Array:
    """Fill the slices of `x` at `indices` along `dim` with `val`. A negative index counts from the end."""
    axis, y = chosen_axis(site.input("x"), dim, "dim"), np.array(x, ndmin=1)
    positions = checked(indices, y.shape[axis], axis=axis, of="x")
    np.moveaxis(y, axis, 0)[positions] = cast(val, site.output.dtype).reshape(())
    return y.reshape(x.shape)


@reg_op(
    "IndexFillD",
    Input("x", TensorType.ORDINARY),
    Input("assist1", ORDERED),
    Input("assist2", TensorType.ORDINARY),
    Output("y", TensorType.ORDINARY),
    Attr("dim", int, inert=True),  # it went into making the two assists
    infer=infer.broadcast(),
    same_type=("x", "assist2"),
    kind="movement",
)
def index_fill_d(x: Array, assist1: Array, assist2: Array) -> Array:
    """`x` where `assist1` is positive, and `assist2` elsewhere."""
    return np.where(widen(assist1) > 0, x, assist2)
