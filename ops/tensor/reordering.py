"""Operators that put the same elements in another order."""

import math
from collections.abc import Sequence

import numpy as np

from ge.error import GeError
from ge.graph import Format
from ge.graph.dtypes import Array
from ge.graph.shape import UNKNOWN_DIM
from ge.registry import Attr, Input, Output, Site, Spec, TensorType, holds, infer, reg_op

from .._shared.axes import divided_dim, require_rank
from .._shared.shape_inputs import entries, length, unknown

_IMAGE_FORMAT = Attr("data_format", str, "NHWC", choices=("NHWC", "NCHW"))


def _transposed(x: Spec, *, perm: Sequence[int]) -> list[int]:
    dims = x.shape if x.has_rank else unknown(len(perm))
    if len(perm) != len(dims):
        raise GeError(f"perm is {list(perm)}, but must name each axis of x, which is {x}")
    return [dims[axis] for axis in infer.axes(perm, len(dims), "perm")]


def _transposed_by_input(x: Spec, perm: Spec) -> list[int]:
    if perm.value is None:
        if x.has_rank and perm.size not in (x.rank, UNKNOWN_DIM):
            raise GeError(f"perm has {perm.size} entries, but must name each axis of x, which is {x}")
        return unknown(x.rank if x.has_rank else length(perm, "perm"))
    return _transposed(x, perm=entries(perm, "perm"))


def _permutation(clues: holds.Clues) -> list[list[int]]:
    left = list(range(len(clues.x)))[::-1]
    return [[left.pop([clues.x[axis] for axis in left].index(dim)) for dim in clues.y]]


@reg_op(
    "Transpose",
    Input("x"),
    Input("perm", TensorType.INDEX, holds.Size(_permutation)),
    Output("y"),
    infer=infer.shaped(_transposed_by_input),
    kind="movement",
)
def transpose(x: Array, perm: Array) -> Array:
    """Axis i of the result is axis `perm[i]` of `x`."""
    return x.transpose(perm.ravel().tolist())


@reg_op(
    "TransposeD",
    Input("x"),
    Output("y"),
    Attr("perm", list[int]),
    infer=infer.shaped(_transposed),
    kind="movement",
)
def transpose_d(x: Array, *, perm: list[int]) -> Array:
    """Axis i of the result is axis `perm[i]` of `x`."""
    return x.transpose(perm)


@reg_op(
    "ConjugateTranspose",
    Input("x", TensorType.ORDINARY),
    Input("perm", TensorType.INDEX, holds.Size(_permutation)),
    Output("y", TensorType.ORDINARY),
    infer=infer.shaped(_transposed_by_input),
    kind="other",
    rounds_once=True,
)
def conjugate_transpose(x: Array, perm: Array) -> Array:
    """Transpose, with the imaginary parts negated."""
    return transpose(np.asarray(x.conj()) if x.dtype.kind == "c" else x, perm)


def _reshaped_and_transposed(
    x: Spec, *, perm: list[int], shape: list[int], transpose_first: bool
) -> list[int]:
    if min(shape, default=0) < 0 or x.size not in (math.prod(shape), UNKNOWN_DIM):
        raise GeError(f"x is {x}, whose elements do not fill the shape {list(shape)}")
    transposed = _transposed(x if transpose_first else x.like(shape=shape), perm=perm)
    return shape if transpose_first else transposed


@reg_op(
    "ConfusionTransposeD",
    Input("x"),
    Output("y"),
    Attr("perm", list[int]),
    Attr("shape", list[int]),
    Attr("transpose_first", bool),
    infer=infer.shaped(_reshaped_and_transposed),
    kind="movement",
)
def confusion_transpose(x: Array, *, perm: list[int], shape: list[int], transpose_first: bool) -> Array:
    """A Reshape to `shape` and a Transpose by `perm`, or with `transpose_first` the other way round."""
    return x.transpose(perm).reshape(shape) if transpose_first else x.reshape(shape).transpose(perm)


def _whole_order(order: Sequence[int], rank: int) -> list[int]:
    first = infer.axes(order, rank, "order")
    return [*first, *(axis for axis in range(rank) if axis not in first)]


def _permuted(x: Spec, *, order: list[int]) -> list[int]:
    return _transposed(x, perm=_whole_order(order, x.rank))


@reg_op(
    "Permute",
    Input("x"),
    Output("y"),
    Attr("order", list[int], [0]),
    infer=infer.shaped(_permuted),
    kind="movement",
)
def permute(x: Array, *, order: list[int]) -> Array:
    """Put the axes in `order` first; the others follow as they were."""
    return x.transpose(_whole_order(order, x.ndim))


def _reversed(x: Spec, axis: Spec) -> Spec:
    if x.has_rank and axis.value is not None:
        infer.axes(entries(axis, "axis"), x.rank or 1, "axis")
    return x.like()


@reg_op(
    "ReverseV2",
    Input("x"),
    Input("axis", TensorType.INDEX, holds.AXES),
    Output("y"),
    infer=_reversed,
    kind="movement",
)
def reverse(x: Array, axis: Array) -> Array:
    """Reverse `x` along each of the axes in `axis`."""
    axes = infer.axes(axis.ravel(), x.ndim or 1, "axis")
    return np.flip(x, axes) if x.ndim else x


def _sequences(x: Spec, seq_lengths: Spec, *, seq_dim: int, batch_dim: int) -> Spec:
    count = require_rank(seq_lengths, 1, "seq_lengths")
    if x.has_rank:
        batch, _ = infer.axes([batch_dim, seq_dim], x.rank, "batch_dim and seq_dim")
        infer.same_shape(**{"the batch of x": [x.dims[batch]]}, seq_lengths=count)
    return x.like()


@reg_op(
    "ReverseSequence",
    Input("x"),
    Input("seq_lengths", TensorType.INDEX, holds.index("x", "seq_dim")),
    Output("y"),
    Attr("seq_dim", int),
    Attr("batch_dim", int, 0),
    infer=_sequences,
    kind="movement",
)
def reverse_sequence(x: Array, seq_lengths: Array, *, seq_dim: int, batch_dim: int) -> Array:
    """In entry b along `batch_dim`, reverse the first `seq_lengths[b]` slices along `seq_dim`."""
    steps, lengths = np.arange(x.shape[seq_dim]), seq_lengths[:, None]
    if (is_bad := (seq_lengths < 0) | (seq_lengths > steps.size)).any():
        at = np.argmax(is_bad)
        raise GeError(f"seq_lengths[{at}] is {seq_lengths[at]}, but must be from 0 to {steps.size}")
    sources = np.where(steps < lengths, lengths - 1 - steps, steps)
    sequences = np.moveaxis(x, (batch_dim, seq_dim), (0, 1))
    return np.moveaxis(sequences[np.arange(len(lengths))[:, None], sources], (0, 1), (batch_dim, seq_dim))


def _rolled(x: Spec, *, shifts: list[int], dims: list[int]) -> Spec:
    if len(shifts) != max(len(dims), 1):
        raise GeError(
            f"shifts is {list(shifts)}, but needs one entry for each of dims, or one if that is empty"
        )
    for dim in dims if x.has_rank else ():
        infer.axis(dim, x.rank or 1, "an entry of dims")
    return x.like()


@reg_op(
    "Roll",
    Input("x"),
    Output("y"),
    Attr("shifts", list[int]),
    Attr("dims", list[int], []),
    infer=_rolled,
    kind="movement",
)
def roll(x: Array, *, shifts: list[int], dims: list[int]) -> Array:
    """Rotate `x` by `shifts[i]` along `dims[i]`, or with no `dims` rotate its elements in row-major order."""
    return np.roll(x, shifts, tuple(dims) or None) if x.ndim else x


def _image_dims(x: Spec, block_size: int, data_format: str, site: Site) -> dict[str, int]:
    if block_size < 1:
        raise GeError(f"block_size is {block_size}, but must be positive")
    if x.has_rank and x.rank != 4:
        raise GeError(f"x is {x}, but must have the 4 axes of {data_format}")
    marked = site.node.input_descs[0].format
    if marked in (Format.FORMAT_NCHW, Format.FORMAT_NHWC) and marked is not Format[f"FORMAT_{data_format}"]:
        raise GeError(
            f"x is marked {marked.name.removeprefix('FORMAT_')}, but data_format is {data_format!r}"
        )
    return dict(zip(data_format, x.shape if x.has_rank else unknown(4), strict=True))


def _spread(x: Spec, *, block_size: int, data_format: str, site: Site) -> list[int]:
    dims = _image_dims(x, block_size, data_format, site)
    dims["C"] = divided_dim(dims["C"], block_size**2, "C")
    dims.update({letter: infer.product([dims[letter], block_size]) for letter in "HW"})
    return list(dims.values())


def _stacked(x: Spec, *, block_size: int, data_format: str, site: Site) -> list[int]:
    dims = _image_dims(x, block_size, data_format, site)
    dims["C"] = infer.product([dims["C"], block_size**2])
    dims.update({letter: divided_dim(dims[letter], block_size, letter) for letter in "HW"})
    return list(dims.values())


@reg_op(
    "DepthToSpace",
    Input("x"),
    Output("y"),
    Attr("block_size", int),
    Attr("mode", str, "DCR", choices=("DCR", "CRD")),
    _IMAGE_FORMAT,
    infer=infer.shaped(_spread, format="x"),
    kind="movement",
)
def depth_to_space(x: Array, *, block_size: int, mode: str, data_format: str, site: Site) -> Array:
    """Spread the channels over square blocks of pixels.

    The channels count (row, column, channel) in the mode DCR, and (channel, row, column) in CRD.
    """
    deep = data_format.replace("C", "ijC" if mode == "DCR" else "Cij")
    wide = data_format.replace("HW", "HiWj")
    dims = dict(zip(data_format, x.shape, strict=True), i=block_size, j=block_size)
    dims["C"] //= block_size**2
    return _rearranged(x, dims, deep, wide).reshape(site.output.shape)


@reg_op(
    "SpaceToDepth",
    Input("x"),
    Output("y"),
    Attr("block_size", int),
    _IMAGE_FORMAT,
    infer=infer.shaped(_stacked, format="x"),
    kind="movement",
)
def space_to_depth(x: Array, *, block_size: int, data_format: str, site: Site) -> Array:
    """Stack each square block of pixels in the channels, which count (row, column, channel). Huawei's
    sources differ for NCHW: the Ascend 950 and the golden script count (channel, row, column).

    This order is that of the prototype and of the ONNX plug-in.
    """
    wide, deep = data_format.replace("HW", "HiWj"), data_format.replace("C", "ijC")
    dims = dict(zip(data_format, x.shape, strict=True), i=block_size, j=block_size)
    dims["H"] //= block_size
    dims["W"] //= block_size
    return _rearranged(x, dims, wide, deep).reshape(site.output.shape)


def _rearranged(x: Array, dims: dict[str, int], source: str, target: str) -> Array:
    """View `x` with one axis for each letter of `source`, and put those in the order of `target`."""
    return x.reshape([dims[letter] for letter in source]).transpose([*map(source.index, target)])
