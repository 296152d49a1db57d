"""Operators that tell a tensor's shape, or change it and leave the elements in their order."""

import math
from collections.abc import Sequence

import numpy as np

from ge.error import GeError
from ge.graph import DataType, dtypes
from ge.graph.dtypes import Array
from ge.graph.shape import UNKNOWN_DIM
from ge.registry import (
    Attr,
    DynamicInput,
    DynamicOutput,
    Input,
    OptionalInput,
    Output,
    Site,
    Spec,
    TensorType,
    holds,
    infer,
    reg_op,
)

from .._shared.shape_inputs import entries, length, unknown

_INDEX_TYPE = Attr("dtype", int, DataType.DT_INT32, choices=sorted(map(int, TensorType.INDEX)), type_of="y")

_VIEW = Output("y", TensorType.ALL, holds.VIEW)


def _constant(value: int | Sequence[int], dtype: DataType) -> Spec:
    held_as = dtypes.to_numpy(dtype)
    if max(value if isinstance(value, Sequence) else [value], default=0) > np.iinfo(held_as).max:
        raise GeError(f"{value} does not fit {dtypes.name(dtype)}, which the attribute 'dtype' asks for")
    array = np.array(value, held_as)
    array.setflags(write=False)
    return Spec(dtype, array.shape, value=array)


def _shape_of(x: Spec, *, dtype: int) -> Spec:
    if x.has_rank and UNKNOWN_DIM not in x.shape:
        return _constant(x.shape, DataType(dtype))
    return Spec(DataType(dtype), (x.rank if x.has_rank else UNKNOWN_DIM,))


def _size_of(x: Spec, *, dtype: int) -> Spec:
    return Spec(DataType(dtype), ()) if x.size == UNKNOWN_DIM else _constant(x.size, DataType(dtype))


def _rank_of(x: Spec) -> Spec:
    return _constant(x.rank, DataType.DT_INT32) if x.has_rank else Spec(DataType.DT_INT32, ())


@reg_op("Shape", Input("x"), Output("y", TensorType.INDEX), _INDEX_TYPE, infer=_shape_of, kind="shape")
def shape(x: Array) -> Array:
    """The dims of `x`."""
    return np.array(x.shape, np.int64)


def _shapes_of(x: list[Spec], *, dtype: int) -> list[Spec]:
    return [_shape_of(each, dtype=dtype) for each in x]


@reg_op(
    "ShapeN",
    DynamicInput("x"),
    DynamicOutput("y", TensorType.INDEX),
    _INDEX_TYPE,
    infer=_shapes_of,
    kind="shape",
)
def shape_n(x: list[Array]) -> list[Array]:
    """The dims of each tensor."""
    return [shape(each) for each in x]


def _joined_shapes(x: list[Spec]) -> Spec:
    if not all(each.has_rank for each in x):
        return Spec(DataType.DT_INT32, (UNKNOWN_DIM,))
    dims = tuple(dim for each in x for dim in each.dims)
    return _shape_of(Spec(DataType.DT_UNDEFINED, dims), dtype=DataType.DT_INT32)


@reg_op("GetShape", DynamicInput("x"), Output("y", DataType.DT_INT32), infer=_joined_shapes, kind="shape")
def get_shape(x: list[Array]) -> Array:
    """The dims of all the tensors, in one vector."""
    return np.array([dim for each in x for dim in each.shape], np.int64)


@reg_op("Size", Input("x"), Output("y", TensorType.INDEX), _INDEX_TYPE, infer=_size_of, kind="shape")
def size(x: Array) -> Array:
    """The number of elements of `x`."""
    return np.array(x.size)


@reg_op("Rank", Input("x"), Output("y", DataType.DT_INT32), infer=_rank_of, kind="shape")
def rank(x: Array) -> Array:
    """The number of axes of `x`."""
    return np.array(x.ndim)


def _reshaped(x: Spec, shape: Spec, *, axis: int, num_axes: int, site: Site) -> list[int]:
    # Neither attribute is declared: the Caffe parser sets `shape`, and the ONNX parser `allowzero`.
    listed = site.node.attrs.get("shape")
    listed = listed if isinstance(listed, list) else None
    is_caffe = axis != 0 or num_axes != -1 or 0 in (listed or ())
    start, stop = _caffe_span(x.rank, axis, num_axes) if is_caffe else (0, None)
    before, after = x.shape[:start], () if stop is None else x.shape[stop:]
    if is_caffe and listed is not None:
        asked = listed
    elif shape.value is None:
        return [*before, *unknown(length(shape, "shape")), *after]
    else:
        asked = entries(shape, "shape")
    if asked.count(-1) > 1 or min(asked, default=0) < -1:
        raise GeError(f"shape is {asked}, but only one entry may be negative, and that must be -1")
    if is_caffe or not site.node.attrs.get("allowzero", 1):
        asked = [_copied_dim(x, start + at) if dim == 0 else dim for at, dim in enumerate(asked)]
    return _completed([*before, *asked, *after], x)


def _caffe_span(rank: int, axis: int, num_axes: int) -> tuple[int, int]:
    start = axis if axis >= 0 else rank + 1 + axis
    stop = rank if num_axes == -1 else start + num_axes
    if not 0 <= start <= stop <= rank:
        raise GeError(f"axis {axis} and num_axes {num_axes} reach outside x, whose rank is {rank}")
    return start, stop


def _copied_dim(x: Spec, axis: int) -> int:
    if x.has_rank and axis >= x.rank:
        raise GeError(f"a 0 in shape copies axis {axis} of x, but x is {x}")
    return x.shape[axis] if x.has_rank else UNKNOWN_DIM


def _completed(dims: list[int], x: Spec) -> list[int]:
    """`dims` with its -1 worked out, if the size of `x` is known."""
    if x.size == UNKNOWN_DIM or dims.count(UNKNOWN_DIM) > 1:
        return dims
    given = math.prod(dim for dim in dims if dim != UNKNOWN_DIM)
    completed = [x.size // max(given, 1) if dim == UNKNOWN_DIM else dim for dim in dims]
    if math.prod(completed) != x.size:
        raise GeError(f"x is {x}, whose {x.size} elements do not fill the shape {dims}")
    return completed


@reg_op(
    "Reshape",
    Input("x"),
    Input("shape", TensorType.INDEX, holds.OUTPUT_SHAPE),
    _VIEW,
    Attr("axis", int, 0),
    Attr("num_axes", int, -1),
    infer=infer.shaped(_reshaped),
    kind="movement",
)
def reshape(x: Array, *, site: Site) -> Array:
    """Give `x` a new shape, in which one -1 stands for what is left.

    A 0 is a dim of 0, unless the node has `allowzero` = 0: then it copies the dim of `x`. With `axis` or
    `num_axes`, only those axes are replaced, and a 0 always copies.
    """
    return x.reshape(site.output.shape)


def _flattened(x: Spec, *, axis: int) -> list[int]:
    if not x.has_rank:
        return unknown(2)
    cut = axis if axis == x.rank else infer.axis(axis, x.rank)
    return [infer.product(x.dims[:cut]), infer.product(x.dims[cut:])]


@reg_op("Flatten", Input("x"), _VIEW, Attr("axis", int, 1), infer=infer.shaped(_flattened), kind="movement")
def flatten(x: Array, *, site: Site) -> Array:
    """Make a matrix: the axes before `axis` become its rows, and the rest its columns."""
    return x.reshape(site.output.shape)


def _merged(x: Spec, *, axis: int, end_axis: int) -> list[int]:
    dims = x.dims or (1,)
    first, last = infer.axis(axis, len(dims)), infer.axis(end_axis, len(dims), "end_axis")
    if first > last:
        raise GeError(f"axis {axis} comes after end_axis {end_axis}")
    return [*dims[:first], infer.product(dims[first : last + 1]), *dims[last + 1 :]]


@reg_op(
    "FlattenV2",
    Input("x"),
    _VIEW,
    Attr("axis", int, 1),
    Attr("end_axis", int, -1),
    infer=infer.shaped(_merged),
    kind="movement",
)
def flatten_v2(x: Array, *, site: Site) -> Array:
    """Merge the axes from `axis` to `end_axis`, both included."""
    return x.reshape(site.output.shape)


def _squeezed(x: Spec, *, axis: Sequence[int]) -> list[int]:
    if not axis:
        if UNKNOWN_DIM in x.dims:
            raise infer.NotKnown
        return [dim for dim in x.dims if dim != 1]
    dropped = {infer.axis(each, x.rank) for each in axis}
    for each in dropped:
        if x.dims[each] not in (1, UNKNOWN_DIM):
            raise GeError(f"axis {each} of x has {x.dims[each]} elements, but must have 1 to be squeezed")
    return [dim for each, dim in enumerate(x.dims) if each not in dropped]


def _squeezed_by_input(x: Spec, axes: Spec | None) -> list[int]:
    if axes is None or length(axes, "axes") == 0:
        return _squeezed(x, axis=())
    if axes.value is None:
        raise infer.NotKnown  # an axis may be named twice
    return _squeezed(x, axis=entries(axes, "axes"))


@reg_op(
    "Squeeze",
    Input("x"),
    _VIEW,
    Attr("axis", list[int], []),
    infer=infer.shaped(_squeezed),
    kind="movement",
)
@reg_op(
    "SqueezeV2",
    Input("x"),
    _VIEW,
    Attr("axis", list[int], []),
    infer=infer.shaped(_squeezed),
    kind="movement",
)
@reg_op(
    "SqueezeV3",
    Input("x"),
    OptionalInput("axes", TensorType.INDEX, holds.AXES),
    _VIEW,
    infer=infer.shaped(_squeezed_by_input),
    kind="movement",
)
def squeeze(x: Array, *, site: Site) -> Array:
    """Drop the given axes, which have one element each; if none is given, drop all such axes.

    GE's shape rule for SqueezeV2 leaves a tensor of rank 3 as it is. Here it is squeezed like any other.
    """
    return x.reshape(site.output.shape)


def _unsqueezed(x: Spec, *, axes: Sequence[int]) -> list[int]:
    rank = x.rank + len(axes)
    added, dims = set(infer.axes(axes, rank)), iter(x.dims)
    return [1 if axis in added else next(dims) for axis in range(rank)]


def _unsqueezed_at(x: Spec, *, axis: Sequence[int]) -> list[int]:
    return _unsqueezed(x, axes=axis)


def _unsqueezed_by_input(x: Spec, axes: Spec) -> list[int]:
    if axes.value is None:
        return unknown(x.rank + length(axes, "axes"))
    return _unsqueezed(x, axes=entries(axes, "axes"))


def _expanded(x: Spec, axis: Spec) -> list[int]:
    return unknown(x.rank + 1) if axis.value is None else _unsqueezed(x, axes=[axis.item()])


@reg_op(
    "Unsqueeze",
    Input("x"),
    _VIEW,
    Attr("axes", list[int], []),
    infer=infer.shaped(_unsqueezed),
    kind="movement",
)
@reg_op(
    "UnsqueezeV2",
    Input("x"),
    _VIEW,
    Attr("axis", list[int], []),
    infer=infer.shaped(_unsqueezed_at),
    kind="movement",
)
@reg_op(
    "UnsqueezeV3",
    Input("x"),
    Input("axes", TensorType.INDEX, holds.AXES),
    _VIEW,
    infer=infer.shaped(_unsqueezed_by_input),
    kind="movement",
)
@reg_op(
    "ExpandDims",
    Input("x"),
    Input("axis", TensorType.INDEX, holds.AXES),
    _VIEW,
    infer=infer.shaped(_expanded),
    kind="movement",
)
def unsqueeze(x: Array, *, site: Site) -> Array:
    """Insert axes of one element. Their positions count in the result."""
    return x.reshape(site.output.shape)


@reg_op("TensorRedirect", Input("x"), Output("output_x"), infer=infer.like("x"), kind="movement")
def tensor_redirect(x: Array) -> Array:
    """The input, unchanged."""
    return x
