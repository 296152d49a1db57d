"""Operators that put the same elements in another order."""

from collections.abc import Sequence

import numpy as np

from ge.error import GeError
from ge.graph import Format
from ge.graph.dtypes import Array
from ge.graph.shape import UNKNOWN_DIM
from ge.registry import Attr, Input, Output, Site, Spec, TensorType, holds, infer, reg_op

from .._shared.shape_inputs import entries, length, unknown

_IMAGE_FORMAT = Attr("data_format", str, "NHWC", choices=("NHWC", "NCHW"))


def _transposed(x: Spec, *, perm: Sequence[int]) -> list[int]:
    dims = x.shape if x.has_rank else unknown(len(perm))
    if len(perm) != len(dims):
        raise GeError(f"perm is {list(perm)}, but must name each axis of x, which is {x}")
    return [dims[axis] for axis in infer.axes(perm, len(dims), "perm")]


def _transposed_by_input(x: Spec, perm: Spec) -> list[int]:
    if perm.value is None:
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


def _divided(dims: dict[str, int], letter: str, divisor: int) -> int:
    if dims[letter] == UNKNOWN_DIM:
        return UNKNOWN_DIM
    if dims[letter] % divisor:
        raise GeError(f"{letter} is {dims[letter]}, but block_size needs a multiple of {divisor}")
    return dims[letter] // divisor


def _spread(x: Spec, *, block_size: int, data_format: str, site: Site) -> list[int]:
    dims = _image_dims(x, block_size, data_format, site)
    dims["C"] = _divided(dims, "C", block_size**2)
    dims.update({letter: infer.product([dims[letter], block_size]) for letter in "HW"})
    return list(dims.values())


def _stacked(x: Spec, *, block_size: int, data_format: str, site: Site) -> list[int]:
    dims = _image_dims(x, block_size, data_format, site)
    dims["C"] = infer.product([dims["C"], block_size**2])
    dims.update({letter: _divided(dims, letter, block_size) for letter in "HW"})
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
