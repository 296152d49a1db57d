"""Operators whose inputs are shapes, axes or permutations."""

import numpy as np

from ge.error import GeError
from ge.graph import DataType
from ge.graph.dtypes import Array
from ge.graph.shape import UNKNOWN_DIM
from ge.registry import (
    Attr,
    DynamicInput,
    DynamicOutput,
    Input,
    OptionalInput,
    Output,
    Spec,
    TensorType,
    holds,
    infer,
    reg_op,
)

from .._shared.axes import require_rank, require_single
from .._shared.indexing import checked

FAMILY = "shapes"


def _offset_vectors(concat_dim: Spec, x: list[Spec]) -> tuple[int, ...]:
    require_single(concat_dim, "concat_dim")
    return infer.same_shape(**{f"x{at}": require_rank(each, 1, f"x{at}") for at, each in enumerate(x)})


@reg_op(
    "ConcatOffset",
    Input("concat_dim", TensorType.INDEX, holds.AXES),
    DynamicInput("x", TensorType.INDEX, holds.STRIDES),
    DynamicOutput("y", TensorType.INDEX),
    Attr("N", int, inert=True, count_of="x"),
    infer=infer.shaped(_offset_vectors, "x"),
    same_type=("x",),
    kind="other",
)
def concat_offset(concat_dim: Array, x: list[Array]) -> list[Array]:
    """Where tensors of the shapes `x` start once they are joined along `concat_dim`."""
    shapes = np.stack(x)
    axis = infer.axis(concat_dim.item(), shapes.shape[1], "concat_dim")
    if np.delete(shapes != shapes[0], axis, 1).any():
        raise GeError(f"the shapes {shapes.tolist()} may differ only on axis {axis}")
    offsets = np.zeros_like(shapes)
    offsets[1:, axis] = np.cumsum(shapes[:-1, axis])
    return list(offsets)


def _axis_vectors(x1: Spec, x2: Spec) -> list[int]:
    require_rank(x1, 1, "x1")
    require_rank(x2, 1, "x2")
    return [UNKNOWN_DIM]


@reg_op(
    "BroadcastGradientArgs",
    Input("x1", TensorType.INDEX, holds.STRIDES),
    Input("x2", TensorType.INDEX, holds.STRIDES),
    Output("y1", TensorType.INDEX, holds.VARIABLE_LENGTH),
    Output("y2", TensorType.INDEX, holds.VARIABLE_LENGTH),
    infer=infer.shaped(_axis_vectors),
    same_type=("x1", "x2"),
    kind="other",
)
def broadcast_gradient_args(x1: Array, x2: Array) -> tuple[Array, ...]:
    """For each of two shapes that broadcast, the axes where it has 1 or nothing; none if they are equal."""
    shapes = x1.tolist(), x2.tolist()
    if min(shapes[0] + shapes[1], default=0) < 0:
        raise GeError(f"the shapes are {shapes[0]} and {shapes[1]}, but no dim may be negative")
    if shapes[0] == shapes[1]:
        return x1[:0], x2[:0]
    rank = len(infer.broadcast_shapes(*shapes))
    return tuple(np.flatnonzero(np.equal([1] * (rank - len(dims)) + dims, 1)) for dims in shapes)


def _row_number(x: Spec, data_seq: Spec) -> tuple[int, ...]:
    (width,), (size,) = require_rank(x, 1, "x"), require_rank(data_seq, 1, "data_seq")
    if width == 0 or (min(width, size) > 0 and size % width):
        raise GeError(f"data_seq is {data_seq}, but must hold whole rows like x, which is {x}")
    return ()


@reg_op(
    "MapIndex",
    Input("x", DataType.DT_INT32),
    Input("data_seq", DataType.DT_INT32),
    OptionalInput("level_index", DataType.DT_INT32),
    Output("y", DataType.DT_INT32),
    Attr("transpose", bool, False, choices=[False], inert=True),
    infer=infer.shaped(_row_number),
    kind="other",
)
def map_index(x: Array, data_seq: Array, level_index: Array | None) -> Array:
    """The first row of `data_seq` that equals `x`, or -1. As on the Ascend 950, `level_index` is not read."""
    matches = (data_seq.reshape(-1, x.size) == x).all(axis=1)
    return np.array(np.argmax(matches) if matches.any() else -1)


def _permutation(x: Spec) -> tuple[int, ...]:
    return require_rank(x, 1, "x")


@reg_op(
    "InvertPermutation",
    Input("x", TensorType.INDEX, holds.index("x", distinct=True)),
    Output("y", TensorType.INDEX),
    infer=infer.shaped(_permutation),
    kind="other",
)
def invert_permutation(x: Array) -> Array:
    """The permutation that undoes `x`: `y[x[i]]` is i."""
    counts = np.bincount(checked(x, x.size, axis=0, name="x", of="y", wrap=False))
    if counts.max(initial=0) > 1:
        raise GeError(f"x has {np.argmax(counts)} more than once, so it is no permutation")
    return np.argsort(x)


@reg_op(
    "DataFormatDimMap",
    Input("x", TensorType.INDEX, holds.Index(lambda site: len(site.attrs["src_format"]))),
    Output("y", TensorType.INDEX),
    Attr("src_format", str, "NHWC"),
    Attr("dst_format", str, "NCHW"),
    infer=infer.like("x"),
    kind="other",
)
def data_format_dim_map(x: Array, *, src_format: str, dst_format: str) -> Array:
    """For each axis of `src_format` in `x`, the axis of `dst_format` that has the same letter."""
    if not sorted(set(src_format)) == sorted(src_format) == sorted(dst_format):
        raise GeError(f"the formats {src_format!r} and {dst_format!r} must have the same letters, once each")
    axes = np.array([dst_format.index(letter) for letter in src_format], np.intp)
    return axes[checked(x, len(axes), axis=0, name="x", of="src_format"), ...]
