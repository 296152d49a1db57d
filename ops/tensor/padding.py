"""Operators that add a border to a tensor, or crop one off."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from ge.error import GeError
from ge.graph import dtypes
from ge.graph.casting import cast
from ge.graph.dtypes import Array
from ge.graph.shape import UNKNOWN_DIM
from ge.registry import Attr, Input, OptionalInput, Output, Site, Spec, TensorType, holds, infer, reg_op

from .._shared.axes import require_single
from .._shared.segments import sum_by_segment
from .._shared.shape_inputs import entries, length, unknown

_NUMPY_MODES: dict[str, Literal["reflect", "symmetric", "edge", "wrap"]] = {
    "reflect": "reflect",
    "symmetric": "symmetric",
    "edge": "edge",
    "circular": "wrap",
}


def _pairs(paddings: Sequence[int], contiguous: bool = True) -> list[tuple[int, int]]:
    """For each axis, how much to add before and after it."""
    half = len(paddings) // 2
    sides = (paddings[::2], paddings[1::2]) if contiguous else (paddings[:half], paddings[half:])
    return list(zip(*sides, strict=True))


def _even_paddings(clues: holds.Clues) -> list[list[int]]:
    growth = [after - before for before, after in zip(clues.x, clues.y, strict=True)]
    pairs = [(each // 2, each - each // 2) for each in growth]
    groups = pairs if clues.attrs.get("paddings_contiguous", True) else zip(*pairs, strict=True)
    return [[each for group in groups for each in group]]


def _even_crops(clues: holds.Clues) -> list[list[int]]:
    return _even_paddings(clues._replace(x=clues.y, outputs=[clues.x]))


_PADDINGS = Input("paddings", TensorType.INDEX, holds.Size(_even_paddings))


def _padded(
    x: Spec,
    paddings: Spec,
    constant_values: Spec | None = None,
    *,
    mode: str = "constant",
    paddings_contiguous: bool = True,
) -> list[int]:
    if mode == "constant":
        require_single(constant_values, "constant_values")
    dims = x.shape if x.has_rank else unknown(length(paddings, "paddings") // 2)
    if paddings.size not in (2 * len(dims), UNKNOWN_DIM):
        raise GeError(f"paddings has {paddings.size} entries, but needs two for each axis of x, which is {x}")
    if paddings.value is None:
        return unknown(len(dims))
    pairs = _pairs(entries(paddings, "paddings"), paddings_contiguous)
    return [_padded_dim(axis, dim, *pairs[axis], mode) for axis, dim in enumerate(dims)]


def _padded_dim(axis: int, dim: int, before: int, after: int, mode: str) -> int:
    if dim == UNKNOWN_DIM:
        return dim
    kept = dim + min(before, 0) + min(after, 0)
    if kept < 0 and (mode != "constant" or dim + before + after < 0):
        raise GeError(f"paddings crop {dim - kept} elements off axis {axis}, which has {dim}")
    if kept == 0 and mode != "constant" and max(before, after) > 0:
        raise GeError(f"axis {axis} has no elements for the mode {mode!r} to repeat")
    return dim + before + after


def _pad(x: Array, pairs: list[tuple[int, int]], mode: str, value: Array | None = None) -> Array:
    if not pairs:
        return x
    # Cropping past the far end of an axis goes on into the border there.
    pairs = [
        (max(before, -dim) + min(dim + after, 0), max(after, -dim) + min(dim + before, 0))
        for dim, (before, after) in zip(x.shape, pairs, strict=True)
    ]
    kept = x[
        tuple(
            slice(max(-before, 0), dim + min(after, 0))
            for dim, (before, after) in zip(x.shape, pairs, strict=True)
        )
    ]
    widths = [(max(before, 0), max(after, 0)) for before, after in pairs]
    if mode != "constant":
        return np.pad(kept, widths, _NUMPY_MODES[mode])
    shape = [dim + sum(pair) for dim, pair in zip(kept.shape, widths, strict=True)]
    if value is not None:
        y = np.full(shape, cast(value, dtypes.from_numpy(x.dtype)).reshape(()), x.dtype)
    elif x.dtype == object:
        raise GeError("strings have no zero: give constant_values")
    else:
        y = np.zeros(shape, x.dtype)
    y[tuple(slice(before, before + dim) for dim, (before, _) in zip(kept.shape, widths, strict=True))] = kept
    return y


@reg_op(
    "Pad",
    Input("x"),
    _PADDINGS,
    Output("y"),
    infer=infer.shaped(_padded, format="x"),
    kind="movement",
)
def pad(x: Array, paddings: Array) -> Array:
    """Put `paddings[i]` zeros before and after axis i."""
    return _pad(x, _pairs(paddings.ravel().tolist()), "constant")


@reg_op(
    "PadV2",
    Input("x"),
    _PADDINGS,
    Input("constant_values"),
    Output("y"),
    infer=infer.shaped(_padded, format="x"),
    kind="movement",
)
def pad_v2(x: Array, paddings: Array, constant_values: Array) -> Array:
    """Put `paddings[i]` copies of a value, in the type of `x`, before and after axis i."""
    return _pad(x, _pairs(paddings.ravel().tolist()), "constant", constant_values)


@reg_op(
    "PadV3",
    Input("x"),
    _PADDINGS,
    OptionalInput("constant_values"),
    Output("y"),
    Attr("mode", str, "constant", choices=("constant", *_NUMPY_MODES)),
    Attr("paddings_contiguous", bool, True),
    infer=infer.shaped(_padded, format="x"),
    kind="movement",
)
def pad_v3(
    x: Array, paddings: Array, constant_values: Array | None, *, mode: str, paddings_contiguous: bool
) -> Array:
    """Crop `x` where a padding is negative, and then extend it as `mode` says.

    `paddings` has a before and an after for each axis in turn; unless `paddings_contiguous`, it has all the
    befores first.
    """
    return _pad(x, _pairs(paddings.ravel().tolist(), paddings_contiguous), mode, constant_values)


def _unpadded(x: Spec, paddings: Spec, *, mode: str, paddings_contiguous: bool) -> list[int]:
    dims = _padded(x, paddings.like())
    if paddings.value is None or not x.has_rank:
        return dims
    for axis, pair in enumerate(_pairs(paddings.values(), paddings_contiguous)):
        if (dim := x.dims[axis]) != UNKNOWN_DIM:
            if dim < sum(pair):
                raise GeError(f"paddings add {sum(pair)} elements to axis {axis}, but x has only {dim} there")
            dims[axis] = dim - sum(pair)
            _padded_dim(axis, dims[axis], *pair, mode)
    return dims


@reg_op(
    "PadV3Grad",
    Input("x", TensorType.NUMBER),
    Input("paddings", TensorType.INDEX, holds.Size(_even_crops)),
    Output("y", TensorType.NUMBER),
    Attr("mode", str, "reflect", choices=("constant", *_NUMPY_MODES)),
    Attr("paddings_contiguous", bool, True),
    infer=infer.shaped(_unpadded, format="x"),
    kind="reduction",
)
def pad_v3_grad(x: Array, paddings: Array, *, mode: str, paddings_contiguous: bool, site: Site) -> Array:
    """The gradient of PadV3: each element of `x` is added to the one that it was copied from."""
    pairs = _pairs(paddings.ravel().tolist(), paddings_contiguous)
    if mode == "constant":
        return _pad(x, [(-before, -after) for before, after in pairs], mode)
    for axis, (dim, pair) in enumerate(zip(site.output.shape, pairs, strict=True)):
        if any(pair):
            sources = _pad(np.arange(dim), [pair], mode)
            x = np.moveaxis(sum_by_segment(np.moveaxis(x, axis, 0), sources, dim), 0, axis)
    return x


def _mirrored(x: Spec, paddings: Spec, *, mode: str) -> list[int]:
    shape = _padded(x, paddings, mode=mode.lower())
    if x.has_rank and paddings.value is not None:
        for axis, (dim, pair) in enumerate(zip(x.dims, _pairs(paddings.values()), strict=True)):
            most = max(dim - 1, 0) if mode == "REFLECT" else dim
            if dim != UNKNOWN_DIM and max(pair) > most:
                raise GeError(
                    f"paddings[{axis}] is {list(pair)}, but {mode} has only {most} elements to mirror"
                )
    return shape


@reg_op(
    "MirrorPad",
    Input("x"),
    _PADDINGS,
    Output("y"),
    Attr("mode", str, choices=("REFLECT", "SYMMETRIC")),
    infer=infer.shaped(_mirrored, format="x"),
    kind="movement",
)
def mirror_pad(x: Array, paddings: Array, *, mode: str) -> Array:
    """Extend each axis with its mirror image, which repeats the edge if the mode is SYMMETRIC."""
    return _pad(x, _pairs(paddings.ravel().tolist()), mode.lower())
