"""Sums that keep the channels apart: the gradients of biases, and adding ranges of channel blocks."""

import numpy as np

from ge.error import GeError
from ge.graph.dtypes import Array
from ge.graph.shape import UNKNOWN_DIM
from ge.registry import (
    Attr,
    Input,
    OptionalInput,
    Output,
    Spec,
    TensorType,
    holds,
    infer,
    reg_op,
)

from .._shared.axes import chosen_axis, require_rank
from .._shared.segments import sum_by_segment
from .._shared.shape_inputs import replaced
from .._shared.summation import total

FAMILY = "reduction"


def _bias_axis(rank: int, data_format: str) -> int:
    return min(1, rank - 1) if data_format.startswith("NC") else rank - 1


def _bias_shape(x: Spec, *, data_format: str) -> list[int]:
    if x.shape == ():
        raise GeError("x is a scalar, but needs an axis of channels")
    chosen_axis(x, 0)
    return [x.dims[_bias_axis(x.rank, data_format)]]


@reg_op(
    "BiasAddGrad",
    Input("x", TensorType.NUMBER),
    Output("y", TensorType.NUMBER),
    Attr("data_format", str, "NHWC", choices=("NHWC", "NCHW", "NDHWC", "NCDHW", "ND")),
    infer=infer.shaped(_bias_shape),
    kind="reduction",
)
def bias_add_grad(x: Array, *, data_format: str) -> Array:
    """The gradient of BiasAdd for its bias: the sum over all axes but the channels of `data_format`."""
    channels = _bias_axis(x.ndim, data_format)
    return total(x, tuple(axis for axis in range(x.ndim) if axis != channels)).ravel()


def _group_biases(grad_y: Spec, group_idx: Spec | None) -> list[int]:
    if group_idx is None:
        groups, _, width = require_rank(grad_y, 3, "grad_y without group_idx")
        return [groups, width]
    return [*require_rank(group_idx, 1, "group_idx"), require_rank(grad_y, 2, "grad_y with group_idx")[1]]


def _even_groups(clues: holds.Clues) -> list[list[int]]:
    edges = np.linspace(0, clues.x[0], clues.length + 1, dtype=int)
    return [(np.diff(edges) if clues.attrs.get("group_idx_type") else edges[1:]).tolist()]


@reg_op(
    "GroupedBiasAddGrad",
    Input("grad_y", TensorType.FLOAT),
    OptionalInput("group_idx", TensorType.INDEX, holds.Size(_even_groups)),
    Output("grad_bias", TensorType.FLOAT),
    Attr("group_idx_type", int, 0, choices=(0, 1)),
    infer=infer.shaped(_group_biases),
    kind="reduction",
)
def grouped_bias_add_grad(grad_y: Array, group_idx: Array | None, *, group_idx_type: int) -> Array:
    """The sum of each group's rows. Without `group_idx`, the groups lie along the first of three axes.

    `group_idx` has the row at which each group ends, or with `group_idx_type` 1 its number of rows.
    """
    if group_idx is None:
        return total(grad_y, (1,))[:, 0]
    counts = group_idx if group_idx_type else np.diff(group_idx, prepend=0)
    if (counts < 0).any() or counts.sum() > len(grad_y):
        raise GeError(
            f"the groups of group_idx must follow each other within the {len(grad_y)} rows of grad_y"
        )
    groups = np.repeat(np.arange(counts.size), counts)
    return sum_by_segment(grad_y[: groups.size], groups, counts.size)


def _block_range(x1: Spec, x2: Spec, *, x1_c1_offset: int, x2_c1_offset: int, c1_len: int) -> tuple[int, ...]:
    shapes = {}
    for name, x, offset in (("x1", x1, x1_c1_offset), ("x2", x2, x2_c1_offset)):
        dims = require_rank(x, 5, name)
        if min(offset, c1_len) < 0 or UNKNOWN_DIM < dims[1] < offset + c1_len:
            raise GeError(f"{c1_len} blocks from block {offset} on reach outside {name}, which is {x}")
        shapes[f"the blocks of {name}"] = replaced(dims, 1, c1_len)
    return infer.same_shape(**shapes)


@reg_op(
    "StrideAdd",
    Input("x1", TensorType.FLOAT),
    Input("x2", TensorType.FLOAT),
    Output("y", TensorType.FLOAT),
    Attr("x1_c1_offset", int),
    Attr("x2_c1_offset", int),
    Attr("c1_len", int),
    infer=infer.shaped(_block_range, format="x1"),
    same_type=("x1", "x2"),
    kind="other",
    rounds_once=True,
)
def stride_add(x1: Array, x2: Array, *, x1_c1_offset: int, x2_c1_offset: int, c1_len: int) -> Array:
    """Add `c1_len` blocks of channels of two tensors that are shaped as NC1HWC0, each from its offset on."""
    return np.asarray(x1[:, x1_c1_offset:][:, :c1_len] + x2[:, x2_c1_offset:][:, :c1_len])
