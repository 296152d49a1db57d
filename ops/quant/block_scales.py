"""Quantising with a float scale for each block of a matrix."""

from collections.abc import Mapping
from typing import TypeAlias

import numpy as np

from ge.error import GeError
from ge.graph import DataType
from ge.graph.dtypes import Array
from ge.graph.shape import UNKNOWN_DIM
from ge.registry import Attr, Input, Output, Site, Spec, TensorType, holds, infer, reg_op

from .._shared.quantisation import FLOAT8, divided, group_counts, limits, quantise, type_attr
from .._shared.quantised_ties import one_step_off

Blocks: TypeAlias = Mapping[int, Array]  # for each axis that is cut, the lengths of the pieces
GROUP_ENDS = holds.Index(lambda site: site.input("x").dims[-2], groups="totals")


def block_count(length: int, size: int) -> int:
    if size < 1:
        raise GeError(f"a block size is {size}, but must be positive")
    return UNKNOWN_DIM if length == UNKNOWN_DIM else -(-length // size)


def cut(length: int, size: int) -> Array:
    """The lengths of the blocks along an axis. The last may be short."""
    return np.minimum(length - np.arange(0, length, size), size)


def peaks(x: Array, blocks: Blocks) -> Array:
    """The largest magnitude in each block."""
    x = np.abs(x)
    for axis, lengths in blocks.items():
        x = np.maximum.reduceat(x, lengths.cumsum() - lengths, axis)
    return x


def spread(scale: Array, blocks: Blocks) -> Array:
    """Each block's scale, at each of its elements."""
    for axis, lengths in blocks.items():
        scale = scale.repeat(lengths, axis)
    return scale


def cut_groups(ends: Array, rows: int, size: int, name: str, run: int = 1) -> tuple[Array, Array]:
    """Blocks that start anew with each group of rows: their lengths, and the rows that their scales go to.

    Scales are stored in runs of `run`, and each group has one run to spare, so that it finds its own place.
    """
    counts = group_counts(ends, rows, name, are_totals=True)
    if counts.sum() != rows or not counts.size:
        raise GeError(f"{name} is {ends.tolist()!s:.80}, but must end with the {rows} rows of x")
    lengths = [cut(count, size) for count in counts]
    firsts = ((ends - counts) // (size * run) + np.arange(len(counts))) * run
    places = [first + np.arange(len(each)) for first, each in zip(firsts, lengths, strict=True)]
    return np.concatenate(lengths), np.concatenate(places)


def grouped_count(rows: int, size: int, groups: Spec) -> int:
    """How many runs of scales `cut_groups` needs, for `size` rows in a run."""
    return (
        UNKNOWN_DIM if UNKNOWN_DIM in (block_count(rows, size), groups.size) else rows // size + groups.size
    )


def check_matrix(x: Spec) -> None:
    if x.rank < 2:
        raise GeError(f"x is {x}, but must have rows and columns")


def _shapes(
    x: Spec, group_list: Spec | None = None, *, row_block_size: int, col_block_size: int
) -> list[tuple[int, ...]]:
    check_matrix(x)
    *batch, rows, columns = x.dims
    count = (
        grouped_count(rows, row_block_size, group_list) if group_list else block_count(rows, row_block_size)
    )
    return [x.dims, (*batch, count, block_count(columns, col_block_size))]


def _quantised(x: Array, peak: Array, blocks: Blocks, min_scale: float, dst_type: int) -> tuple[Array, Array]:
    scale = peak / limits(dst_type)[1]
    if min_scale:
        scale = np.where(np.isfinite(scale), np.minimum(scale, 1 / min_scale), scale)
    return quantise(np.nan_to_num(divided(x, spread(scale, blocks))), dst_type), scale


_RESULTS = (Output("y", FLOAT8 | DataType.DT_INT8), Output("scale", TensorType.FLOAT))
_ATTRS = (
    Attr("min_scale", float, 0.0),
    Attr("round_mode", str, "rint", choices=("rint",), inert=True),
    type_attr("dst_type", DataType.DT_FLOAT8_E5M2, FLOAT8, DataType.DT_INT8),
    Attr("row_block_size", int, 1),
    Attr("col_block_size", int, 128),
)
_TYPE_MAX = Attr("dst_type_max", float, 0.0, inert=True)  # for hifloat8 only
_RULE = infer.shaped(_shapes, dtype=("dst_type", DataType.DT_FLOAT))


@reg_op(
    "DynamicBlockQuant",
    Input("x", TensorType.FLOAT),
    *_RESULTS,
    *_ATTRS,
    _TYPE_MAX,
    infer=_RULE,
    kind="other",
    discontinuous=True,
    ties=one_step_off,
)
def dynamic_block_quant(
    x: Array, *, min_scale: float, dst_type: int, row_block_size: int, col_block_size: int
) -> tuple[Array, Array]:
    """Quantise each block by its largest finite magnitude. No scale exceeds `1 / min_scale`."""
    blocks = {-1: cut(x.shape[-1], col_block_size), -2: cut(x.shape[-2], row_block_size)}
    return _quantised(x, peaks(np.where(np.isfinite(x), x, 0), blocks), blocks, min_scale, dst_type)


@reg_op(
    "GroupedDynamicBlockQuant",
    Input("x", TensorType.FLOAT),
    Input("group_list", TensorType.INDEX, GROUP_ENDS),
    *_RESULTS,
    *_ATTRS,
    Attr("group_list_type", int, 0, choices=(0,), inert=True),
    _TYPE_MAX,
    infer=_RULE,
    kind="other",
    discontinuous=True,
    ties=one_step_off,
)
def grouped_dynamic_block_quant(
    x: Array,
    group_list: Array,
    *,
    min_scale: float,
    dst_type: int,
    row_block_size: int,
    col_block_size: int,
    site: Site,
) -> tuple[Array, Array]:
    """DynamicBlockQuant of each group of rows, which `group_list` gives by their ends.

    The scales of group g start at row `first row // row_block_size + g`. Those between groups are 1.
    """
    lengths, places = cut_groups(group_list, x.shape[-2], row_block_size, "group_list")
    blocks = {-1: cut(x.shape[-1], col_block_size), -2: lengths}
    y, scale = _quantised(x, peaks(x, blocks), blocks, min_scale, dst_type)
    scales = np.ones(site.outputs[1].shape, scale.dtype)
    scales[..., places, :] = scale
    return y, scales
