"""Reducing the rows of a tensor by segment, and dealing rows out to several tensors and back."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from ge.error import GeError
from ge.graph import DataType, dtypes
from ge.graph.casting import widen
from ge.graph.dtypes import Array
from ge.graph.shape import UNKNOWN_DIM, fits
from ge.registry import (
    Attr,
    DynamicInput,
    DynamicOutput,
    Input,
    Output,
    Site,
    Spec,
    TensorType,
    holds,
    infer,
    reg_op,
)
from ge.registry.traits import Writes

from .._shared.axes import require_rank
from .._shared.indexing import checked
from .._shared.scatters import check_updates, scattered
from .._shared.segments import by_segment, over_frequency, sum_by_segment
from .._shared.shape_inputs import single_size


def _evenly(clues: holds.Clues) -> list[list[int]]:
    return [np.linspace(clues.y[0] - 1, 0, clues.length, dtype=int)[::-1].tolist()]


_SORTED_IDS = Input("segment_ids", TensorType.INDEX, holds.Size(_evenly))


def _row_shape(x: Spec, ids: Spec, name: str) -> tuple[int, ...]:
    """The shape of the slice of `x` that each of `ids` stands for."""
    if x.rank < ids.rank or not fits(x.dims[: ids.rank], ids.dims):
        raise GeError(f"{name} is {ids}, but must have the leading dims of the data, which is {x}")
    return x.dims[ids.rank :]


def _as_rows(x: Array, ids: Array) -> Array:
    return x.reshape(ids.size, *x.shape[ids.ndim :])


def _unsorted(x: Spec, segment_ids: Spec, num_segments: Spec) -> list[int]:
    return [single_size(num_segments, "num_segments"), *_row_shape(x, segment_ids, "segment_ids")]


def _of_no_rows(combine: np.ufunc, site: Site) -> Any:
    if combine.identity is not None:
        return combine.identity
    dtype = DataType(site.node.attrs.get(holds.DECLARED_TYPE_ATTR, site.output.dtype))
    limits = dtypes.float_info(dtype) if dtypes.is_float(dtype) else np.iinfo(dtypes.to_numpy(dtype))
    return limits.min if combine is np.maximum else limits.max


def _unsorted_kernel(combine: np.ufunc, result: str, empty: str) -> Callable[..., Array]:
    def kernel(x: Array, segment_ids: Array, num_segments: Array, *, site: Site) -> Array:
        count, is_kept = num_segments.item(), segment_ids >= 0
        checked(segment_ids[is_kept], count, axis=0, name="the non-negative segment_ids", of="y")
        return by_segment(combine, widen(x[is_kept]), segment_ids[is_kept], count, _of_no_rows(combine, site))

    kernel.__doc__ = (
        f"Row i is the {result} of the slices of `x` whose id is i, or {empty}. Negative ids are skipped."
    )
    return kernel


_CHECKS = (
    Attr("is_preprocessed", bool, False, choices=[False], inert=True),
    Attr("check_ids", bool, False, inert=True),
)

for _type, _types, _combine, _result, _empty, _attrs in [
    ("UnsortedSegmentSum", TensorType.NUMBER, np.add, "sum", "0", _CHECKS),
    ("UnsortedSegmentProd", TensorType.NUMBER, np.multiply, "product", "1", ()),
    ("UnsortedSegmentMax", TensorType.REAL, np.maximum, "maximum", "the lowest finite value", ()),
    ("UnsortedSegmentMin", TensorType.REAL, np.minimum, "minimum", "the highest finite value", ()),
]:
    reg_op(
        _type,
        Input("x", _types),
        Input("segment_ids", TensorType.INDEX, holds.Index(lambda site: site.input("num_segments").item())),
        Input("num_segments", TensorType.INDEX, holds.OUTPUT_DIM),
        Output("y", _types, holds.TYPE_LIMIT if _combine.identity is None else None),
        *_attrs,
        infer=infer.shaped(_unsorted),
        widen=False,  # the kernel must see a half type for its limits, on every device
        kind="reduction",
    )(_unsorted_kernel(_combine, _result, _empty))


def _segment_count(ids: Array | None) -> int:
    if ids is None:
        return UNKNOWN_DIM
    if (falls := np.diff(ids, prepend=0) < 0).any():
        at = int(np.argmax(falls))
        raise GeError(f"segment_ids[{at}] is {ids[at]}, but the ids must be sorted and not negative")
    return int(ids[-1]) + 1 if ids.size else 0


def _sorted(x: Spec, segment_ids: Spec) -> list[int]:
    require_rank(segment_ids, 1, "segment_ids")
    return [_segment_count(segment_ids.value), *_row_shape(x, segment_ids, "segment_ids")]


@reg_op(
    "SegmentSum",
    Input("x", TensorType.NUMBER),
    _SORTED_IDS,
    Output("y", TensorType.NUMBER),
    infer=infer.shaped(_sorted),
    kind="reduction",
)
def segment_sum(x: Array, segment_ids: Array) -> Array:
    """Row i is the sum of the rows of `x` whose id is i. The ids are sorted."""
    return sum_by_segment(x, segment_ids, _segment_count(segment_ids))


def _picked_row_shape(x: Spec, indices: Spec, segment_ids: Spec) -> tuple[int, ...]:
    infer.same_shape(
        indices=require_rank(indices, 1, "indices"), segment_ids=require_rank(segment_ids, 1, "segment_ids")
    )
    if x.rank == 0:
        raise GeError("the data is a scalar, but needs an axis to index")
    return x.dims[1:]


def _sparse(x: Spec, indices: Spec, segment_ids: Spec) -> list[int]:
    row = _picked_row_shape(x, indices, segment_ids)
    return [_segment_count(segment_ids.value), *row]


def _sparse_gradient(grad: Spec, indices: Spec, segment_ids: Spec, output_dim0: Spec) -> list[int]:
    return [single_size(output_dim0, "output_dim0"), *_picked_row_shape(grad, indices, segment_ids)]


def _declare_sparse(result: str, types: TensorType, grad_name: str, output_name: str) -> None:
    """Declare SparseSegmentSum or SparseSegmentMean, and its gradient."""
    type = f"SparseSegment{result.title()}"

    def weighted(rows: Array, segment_ids: Array) -> Array:
        return over_frequency(rows, segment_ids) if result == "mean" else rows

    def forward(x: Array, indices: Array, segment_ids: Array) -> Array:
        count, rows = _segment_count(segment_ids), x[checked(indices, len(x), axis=0, of="x", wrap=False)]
        return sum_by_segment(weighted(rows, segment_ids), segment_ids, count)

    def backward(grad: Array, indices: Array, segment_ids: Array, output_dim0: Array) -> Array:
        ids = checked(segment_ids, len(grad), axis=0, name="segment_ids", of=grad_name, wrap=False)
        targets = checked(indices, output_dim0.item(), axis=0, of=output_name, wrap=False)
        return sum_by_segment(weighted(grad[ids], ids), targets, output_dim0.item())

    forward.__doc__ = (
        f"Row i is the {result} of the rows `x[indices]` whose id is i, or 0. The ids are sorted."
    )
    backward.__doc__ = f"The gradient of {type} for an `x` of `output_dim0` rows."
    reg_op(
        type,
        Input("x", types),
        Input("indices", TensorType.INDEX, holds.index("x")),
        _SORTED_IDS,
        Output("y", types),
        infer=infer.shaped(_sparse),
        kind="reduction",
    )(forward)
    reg_op(
        f"{type}Grad",
        Input(grad_name, TensorType.FLOAT),
        Input("indices", TensorType.INDEX, holds.Index(lambda site: site.input("output_dim0").item())),
        Input("segment_ids", TensorType.INDEX, holds.index(grad_name)),
        Input("output_dim0", TensorType.INDEX, holds.OUTPUT_DIM),
        Output(output_name, TensorType.FLOAT),
        infer=infer.shaped(_sparse_gradient),
        kind="reduction",
    )(backward)


_declare_sparse("sum", TensorType.REAL, "grad", "output")
_declare_sparse("mean", TensorType.FLOAT, "x", "y")


def _maxima(x: Spec, indices: Spec, updates: Spec) -> tuple[int, ...]:
    if x.rank == 0:
        raise GeError("x is a scalar, but needs an axis to index")
    check_updates(updates, [*require_rank(indices, 1, "indices"), *x.dims[1:]])
    return x.shape


@reg_op(
    "ScatterMaxWithArgmax",
    Input("x", TensorType.FLOAT),
    Input("indices", TensorType.INDEX, holds.index("x")),
    Input("updates", TensorType.FLOAT),
    Output("y", TensorType.FLOAT),
    Output("argmax", DataType.DT_INT32),
    infer=infer.shaped(_maxima, ("x", DataType.DT_INT32)),
    same_type=("x", "updates"),
    kind="sort",
)
def scatter_max_with_argmax(x: Array, indices: Array, updates: Array) -> tuple[Array, Array]:
    """Row i has the maxima of the rows of `updates` whose index is i, and the first row to give each.

    Only the shape of `x` counts. NaN and values up to -3.4e38 are skipped. Where nothing is left, the maximum
    is 0 and the row is the number of updates.
    """
    ids, none = checked(indices, len(x), axis=0, of="x", wrap=False), len(updates)
    counts = updates > np.float32(-3.4e38)
    maxima = by_segment(np.maximum, np.where(counts, updates, -np.inf), ids, len(x))
    rows = np.where(counts & (updates == maxima[ids]), np.arange(none).reshape(-1, *[1] * (x.ndim - 1)), none)
    argmax = by_segment(np.minimum, rows, ids, len(x), none)
    return np.where(argmax == none, 0, maxima), argmax


def _partitioned(x: Spec, partitions: Spec, *, num_partitions: int, site: Site) -> list[list[int]]:
    if not 0 < num_partitions == site.output_count:
        raise GeError(f"num_partitions is {num_partitions}, but the node has {site.output_count} outputs")
    return [[UNKNOWN_DIM, *_row_shape(x, partitions, "partitions")]] * num_partitions


@reg_op(
    "DynamicPartition",
    Input("x"),
    Input("partitions", TensorType.INDEX, holds.Index(lambda site: site.attrs["num_partitions"])),
    DynamicOutput("y", holds=holds.VARIABLE_LENGTH),
    Attr("num_partitions", int, 1, count_of="y"),
    infer=infer.shaped(_partitioned),
    kind="movement",
)
def dynamic_partition(x: Array, partitions: Array, *, num_partitions: int) -> list[Array]:
    """Output i has the slices of `x` whose entry of `partitions` is i, in their order."""
    checked(partitions, num_partitions, axis=0, name="partitions", of="the list y", wrap=False)
    return [x[partitions == number] for number in range(num_partitions)]


def _stitched(indices: list[Spec], x: list[Spec]) -> list[int]:
    if len(indices) != len(x) or not x:
        raise GeError(f"there are {len(indices)} tensors of indices and {len(x)} of x, but they must pair up")
    rows = {f"the rows of x{at}": _row_shape(x[at], each, f"indices{at}") for at, each in enumerate(indices)}
    count = UNKNOWN_DIM
    with suppress(infer.NotKnown):
        count = max(max([-1, *each.values()]) for each in indices) + 1
    return [count, *infer.same_shape(**rows)]


@reg_op(
    "DynamicStitch",
    DynamicInput(
        "indices",
        TensorType.INDEX,
        holds.Index(lambda site: sum(each.size for each in site.input("indices"))),
    ),
    DynamicInput("x"),
    Output("y", holds=holds.VARIABLE_LENGTH),
    Attr("N", int, 1, inert=True, count_of="x"),
    infer=infer.shaped(_stitched, "x"),
    same_type=("x",),
    kind="movement",
)
def dynamic_stitch(indices: list[Array], x: list[Array]) -> Array:
    """Put each slice of `x[m]` in the row that `indices[m]` names. The last one wins; other rows are zero."""
    ids, rows = np.concatenate(indices, axis=None), np.concatenate([*map(_as_rows, x, indices)])
    y = np.zeros((ids.max(initial=-1) + 1, *rows.shape[1:]), rows.dtype)
    return scattered(Writes(y, 1, checked(ids, len(y), axis=0, of="y", wrap=False), rows), "none")
