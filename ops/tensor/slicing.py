"""Operators that cut a regular block out of a tensor."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

import numpy as np

from ge.error import GeError, UnsupportedError
from ge.graph.dtypes import Array
from ge.graph.shape import UNKNOWN_DIM
from ge.registry import Attr, Input, OptionalInput, Output, Spec, TensorType, holds, infer, reg_op

from .._shared.shape_inputs import entries, length, sizes, unknown

# A numpy index: a slice or a position for each axis, and None for each new one.
_Index: TypeAlias = list[slice | int | None]

_WHOLE = slice(None)  # an axis that no entry speaks of
_MASKS = [Attr(f"{name}_mask", int, 0) for name in ("begin", "end", "ellipsis", "new_axis", "shrink_axis")]


def _block(x: Spec, offsets: Spec, size: Spec) -> list[int]:
    dims = x.shape if x.has_rank else unknown(length(size, "size"))
    for name, vector in {"offsets": offsets, "size": size}.items():
        if vector.size not in (len(dims), UNKNOWN_DIM):
            raise GeError(f"{name} has {vector.size} entries, but needs one for each axis of x, which is {x}")
    if size.value is None:
        return unknown(len(dims))
    if min(counts := size.values(), default=0) < -1:
        raise GeError(f"size is {counts}, but the only negative size is -1, for all that is left")
    return counts if offsets.value is None else _block_sizes(dims, offsets.values(), counts)


def _block_sizes(dims: Sequence[int], offsets: Sequence[int], counts: Sequence[int]) -> list[int]:
    shape = []
    for axis, (dim, start, count) in enumerate(zip(dims, offsets, counts, strict=True)):
        if start < 0 or (dim != UNKNOWN_DIM and start + max(count, 0) > dim):
            raise GeError(f"offset {start} and size {count} reach outside axis {axis} of x {list(dims)}")
        shape.append(dim - start if count == -1 and dim != UNKNOWN_DIM else count)
    return shape


@reg_op(
    "Slice",
    Input("x"),
    Input("offsets", TensorType.INDEX, holds.OFFSETS),
    Input("size", TensorType.INDEX, holds.OUTPUT_SHAPE),
    Output("y"),
    infer=infer.shaped(_block, format="x"),
    kind="movement",
)
def slice_(x: Array, offsets: Array, size: Array) -> Array:
    """The block of `size` elements that starts at `offsets`. A size of -1 reaches to the end."""
    starts = _listed(offsets)
    bounds = zip(starts, _block_sizes(x.shape, starts, _listed(size)), strict=True)
    return _indexed(x, [slice(start, start + count) for start, count in bounds])


def _block_on_axes(x: Spec, offsets: Spec, size: Spec, *, axes: list[int]) -> list[int]:
    if offsets.value is None or size.value is None:
        return [UNKNOWN_DIM if at in infer.axes(axes, x.rank) else dim for at, dim in enumerate(x.dims)]
    return _block(
        x,
        *(
            Spec(size.dtype, (x.rank,), value=each)
            for each in _on_all_axes(x.rank, offsets.value, size.value, axes)
        ),
    )


def _on_all_axes(rank: int, offsets: Array, size: Array, axes: Sequence[int]) -> tuple[Array, Array]:
    _check_entries(_listed(offsets), _listed(size), axes)
    starts, counts, chosen = np.zeros(rank, np.int64), np.full(rank, -1), list(infer.axes(axes, rank))
    starts[chosen], counts[chosen] = offsets.ravel(), size.ravel()
    return starts, counts


@reg_op(
    "SliceWithAxes",
    Input("x"),
    Input("offsets", TensorType.INDEX, holds.OFFSETS),
    Input("size", TensorType.INDEX, holds.Size(lambda clues: [[clues.y[at] for at in clues.attrs["axes"]]])),
    Output("y"),
    Attr("axes", list[int]),
    infer=infer.shaped(_block_on_axes, format="x"),
    kind="movement",
)
def slice_with_axes(x: Array, offsets: Array, size: Array, *, axes: list[int]) -> Array:
    """Slice along `axes` only."""
    return slice_(x, *_on_all_axes(x.ndim, offsets, size, axes))


def _last_dim_sliced(x: Spec, *, start: int, end: int, stride: int) -> list[int]:
    if stride < 1:
        raise GeError(f"stride is {stride}, but must be positive")
    return _indexed_shape(x.dims, [*[_WHOLE] * infer.axis(-1, x.rank), slice(start, end, stride)])


@reg_op(
    "SliceLastDim",
    Input("x"),
    Output("y"),
    Attr("start", int),
    Attr("end", int),
    Attr("stride", int, 1),
    infer=infer.shaped(_last_dim_sliced, format="x"),
    kind="movement",
)
def slice_last_dim(x: Array, *, start: int, end: int, stride: int) -> Array:
    """`x[..., start:end:stride]`."""
    return x[..., start:end:stride]


def _indexed(x: Array, index: _Index) -> Array:
    _indexed_shape(x.shape, index)  # the rule may not have seen the positions that this checks
    # The ellipsis keeps a result of rank 0 an array.
    return x[(*index, ...)]


def _masked_index(
    rank: int, begin: Sequence[int], end: Sequence[int], strides: Sequence[int], masks: Mapping[str, int]
) -> _Index:
    """The index that TensorFlow's strided slice means. Bit i of each mask belongs to entry i."""
    _check_entries(begin, end, strides)
    index: _Index = []
    ellipsis = None
    for at, (start, stop, step) in enumerate(zip(begin, end, strides, strict=True)):
        flags = {mask.name for mask in _MASKS if masks[mask.name] >> at & 1}
        if "ellipsis_mask" in flags:
            if ellipsis is not None:
                raise GeError(f"ellipsis_mask is {masks['ellipsis_mask']}, but may mark only one entry")
            ellipsis = at
        elif "new_axis_mask" in flags:
            index.append(None)
        elif step == 0:
            raise GeError(f"strides is {list(strides)}, but no stride may be 0")
        elif "shrink_axis_mask" in flags:
            index.append(start)
        else:
            index.append(
                slice(None if "begin_mask" in flags else start, None if "end_mask" in flags else stop, step)
            )
    if (spare := rank - len(index) + index.count(None)) < 0:
        raise GeError(f"begin indexes {rank - spare} axes, but the rank of x is {rank}")
    at = len(index) if ellipsis is None else ellipsis
    return [*index[:at], *[_WHOLE] * spare, *index[at:]]


def _check_entries(*vectors: Sequence[int]) -> None:
    if len({len(vector) for vector in vectors}) > 1:
        counts = ", ".join(str(len(vector)) for vector in vectors)
        raise GeError(f"the inputs that describe the slice must be equally long, but have {counts} entries")


def _indexed_shape(dims: Sequence[int], index: _Index, *, is_known: bool = True) -> list[int]:
    """The shape that `index` leaves of `dims`. Unless `is_known`, its numbers are placeholders."""
    shape, axes = [], enumerate(dims)
    for entry in index:
        if entry is None:
            shape.append(1)
            continue
        axis, dim = next(axes)
        is_certain = is_known and dim != UNKNOWN_DIM
        if entry is _WHOLE:
            shape.append(dim)
        elif isinstance(entry, slice):
            shape.append(len(range(dim)[entry]) if is_certain else UNKNOWN_DIM)
        elif is_certain and not -dim <= entry < dim:
            raise GeError(f"begin picks element {entry}, but axis {axis} of x has {dim} elements")
    return shape


def _bounds(begin: Spec, end: Spec, strides: Spec | None) -> tuple[list[list[int]], bool]:
    """The entries of begin, end and strides, and whether those are their true values or placeholders."""
    ones = [1] * length(begin, "begin")
    if any(vector is not None and vector.value is None for vector in (begin, end, strides)):
        return [ones, ones, ones], False
    return [
        begin.values(),
        entries(end, "end"),
        ones if strides is None else entries(strides, "strides"),
    ], True


def _strided(x: Spec, begin: Spec, end: Spec, strides: Spec, **masks: int) -> list[int]:
    (starts, stops, steps), is_known = _bounds(begin, end, strides)
    return _indexed_shape(x.dims, _masked_index(x.rank, starts, stops, steps, masks), is_known=is_known)


@reg_op(
    "StridedSlice",
    Input("x"),
    Input("begin", TensorType.INDEX, holds.OFFSETS),
    Input("end", TensorType.INDEX, holds.OUTPUT_SHAPE),
    Input("strides", TensorType.INDEX, holds.STRIDES),
    Output("y"),
    *_MASKS,
    infer=infer.shaped(_strided, format="x"),
    kind="movement",
)
def strided_slice(x: Array, begin: Array, end: Array, strides: Array, **masks: int) -> Array:
    """Index `x` as Python does, with `begin[i]:end[i]:strides[i]` as entry i.

    Bit i of a mask changes entry i: it leaves out the begin or the end, or makes the entry an ellipsis, a new
    axis, or the single position `begin[i]`.
    """
    return _indexed(x, _masked_index(x.ndim, _listed(begin), _listed(end), _listed(strides), masks))


def _whole(shape: Spec) -> list[int]:
    return sizes(shape, "shape")


@reg_op(
    "StridedSliceGrad",
    Input("shape", TensorType.INDEX, holds.OUTPUT_SHAPE),
    Input("begin", TensorType.INDEX, holds.OFFSETS),
    Input("end", TensorType.INDEX, holds.Size(lambda clues: [clues.x[: clues.length]])),
    Input("strides", TensorType.INDEX, holds.STRIDES),
    Input("dy", TensorType.ORDINARY),
    Output("output", TensorType.ORDINARY),
    *_MASKS,
    infer=infer.shaped(_whole, "dy"),
    kind="movement",
)
def strided_slice_grad(
    shape: Array, begin: Array, end: Array, strides: Array, dy: Array, **masks: int
) -> Array:
    """The gradient of StridedSlice: zeros of `shape`, with `dy` in the slice."""
    index = _masked_index(shape.size, _listed(begin), _listed(end), _listed(strides), masks)
    return _assigned(np.zeros(_listed(shape), dy.dtype), index, dy, "dy")


def _assigned(y: Array, index: _Index, value: Array, name: str) -> Array:
    if (target := _indexed(y, index)).shape != value.shape:
        raise GeError(f"{name} has the shape {list(value.shape)}, but the slice has {list(target.shape)}")
    target[...] = value
    return y


def _listed(vector: Array) -> list[int]:
    return vector.ravel().tolist()


def _strided_by_attributes(
    x: Spec, *, begin: list[int], end: list[int], strides: list[int], **masks: int
) -> list[int]:
    return _indexed_shape(x.dims, _masked_index(x.rank, begin, end, strides, masks))


@reg_op(
    "StridedSliceD",
    Input("x"),
    Output("y"),
    Attr("begin", list[int]),
    Attr("end", list[int]),
    Attr("strides", list[int]),
    *_MASKS,
    infer=infer.shaped(_strided_by_attributes, format="x"),
    kind="movement",
)
def strided_slice_d(x: Array, *, begin: list[int], end: list[int], strides: list[int], **masks: int) -> Array:
    """StridedSlice with its bounds as attributes."""
    return _indexed(x, _masked_index(x.ndim, begin, end, strides, masks))


def _index_on_axes(
    dims: Sequence[int], bounds: Sequence[Sequence[int]], axes: Sequence[int] | None, masks: Mapping[str, int]
) -> _Index:
    """The index that ONNX's Slice means, or TensorFlow's if there are masks."""
    begin, end, strides = bounds
    leading = tuple(range(len(begin)))
    if used := [name for name, mask in masks.items() if mask]:
        if axes is not None and infer.axes(axes, len(dims)) != leading:
            raise UnsupportedError(
                f"{used[0]} is implemented only for the leading axes, not for {list(axes)}"
            )
        return _masked_index(len(dims), begin, end, strides, masks)
    axes = infer.axes(leading if axes is None else axes, len(dims))
    _check_entries(begin, end, axes, strides)
    if 0 in strides:
        raise GeError(f"strides is {list(strides)}, but no stride may be 0")
    index: _Index = [_WHOLE] * len(dims)
    for axis, start, stop, step in zip(axes, begin, end, strides, strict=True):
        # Going backwards from before the first element, ONNX still takes that element, and Python none.
        index[axis] = slice(max(start, -dims[axis]), stop, step)
    return index


def _strided_on_axes(
    x: Spec, begin: Spec, end: Spec, axes: Spec | None, strides: Spec | None, **masks: int
) -> list[int]:
    is_placed = begin.size != UNKNOWN_DIM and (axes is None or axes.value is not None)
    if not is_placed and not any(masks.values()):
        return unknown(x.rank)
    bounds, is_known = _bounds(begin, end, strides)
    index = _index_on_axes(x.dims, bounds, None if axes is None else entries(axes, "axes"), masks)
    return _indexed_shape(x.dims, index, is_known=is_known)


_PORTS_WITH_AXES = (
    Input("x"),
    Input("begin", TensorType.INDEX, holds.OFFSETS),
    Input("end", TensorType.INDEX, holds.OUTPUT_SHAPE),
    OptionalInput("axes", TensorType.INDEX, holds.AXES),
    OptionalInput("strides", TensorType.INDEX, holds.STRIDES),
    Output("y"),
)
_RULE_WITH_AXES = infer.shaped(_strided_on_axes, format="x")


@reg_op("StridedSliceV2", *_PORTS_WITH_AXES, *_MASKS, infer=_RULE_WITH_AXES, kind="movement")
@reg_op("StridedSliceV3", *_PORTS_WITH_AXES, infer=_RULE_WITH_AXES, kind="movement")
def strided_slice_v2(
    x: Array, begin: Array, end: Array, axes: Array | None, strides: Array | None, **masks: int
) -> Array:
    """Take `begin[i]:end[i]:strides[i]` on `axes[i]`. By default the axes lead and the strides are 1."""
    bounds = _listed(begin), _listed(end), [1] * begin.size if strides is None else _listed(strides)
    return _indexed(x, _index_on_axes(x.shape, bounds, None if axes is None else _listed(axes), masks))


@reg_op(
    "StridedSliceAssignV2",
    Input("var"),
    Input("input_value"),
    Input("begin", TensorType.INDEX, holds.OFFSETS),
    Input("end", TensorType.INDEX, holds.OUTPUT_SHAPE),
    Input("strides", TensorType.INDEX, holds.STRIDES),
    OptionalInput("axes", TensorType.INDEX, holds.AXES),
    Output("var"),
    infer=infer.like("var"),
    same_type=("var", "input_value"),
    kind="movement",
)
def strided_slice_assign(
    var: Array, value: Array, begin: Array, end: Array, strides: Array, axes: Array | None
) -> Array:
    """Replace the slice of `var` that StridedSliceV3 would take with `input_value`, which has its shape."""
    bounds = _listed(begin), _listed(end), _listed(strides)
    index = _index_on_axes(var.shape, bounds, None if axes is None else _listed(axes), {})
    return _assigned(var.copy(), index, value, "input_value")
