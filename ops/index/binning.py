"""Finding the bin that each value falls in, and counting the values in each bin."""

import math
from typing import Any

import numpy as np

from ge.error import GeError
from ge.graph import DataType
from ge.graph.dtypes import Array
from ge.graph.shape import UNKNOWN_DIM, fits
from ge.registry import (
    Attr,
    Input,
    Output,
    Spec,
    TensorType,
    holds,
    infer,
    reg_op,
)

from .._shared.axes import require_rank, require_single
from .._shared.elementwise import is_exact
from .._shared.indexing import checked
from .._shared.segments import sum_by_segment
from .._shared.shape_inputs import single_size, sizes

_BINARY = Attr("binary_output", bool, False)
_SIZE = Input("size", TensorType.INDEX, holds.Size(lambda clues: [clues.y[-1:]]))
_WEIGHTS = Input("weights", TensorType.REAL)
_BINS = holds.Index(lambda site: site.input("size").item())


def _buckets(x: Array, boundaries: Array, right: bool) -> Array:
    if (boundaries[1:] < boundaries[:-1]).any():
        raise GeError("boundaries must be in ascending order")
    return np.searchsorted(boundaries, x, "right" if right else "left")


@reg_op(
    "Bucketize",
    Input("x", TensorType.REAL),
    Output("y", TensorType.INDEX),
    Attr("boundaries", list[float]),
    Attr("dtype", DataType, DataType.DT_INT32, choices=sorted(TensorType.INDEX), type_of="y"),
    Attr("right", bool, True),
    infer=infer.like("x", "dtype"),
    kind="sort",
)
def bucketize(x: Array, *, boundaries: list[float], right: bool) -> Array:
    """How many of the sorted `boundaries` lie below each element, or with `right` also equal it."""
    return _buckets(x, np.array(boundaries), right)


def _bucket_numbers(x: Spec, boundaries: Spec, *, out_int32: bool) -> Spec:
    require_rank(boundaries, 1, "boundaries")
    return x.like(dtype=DataType.DT_INT32 if out_int32 else DataType.DT_INT64)


@reg_op(
    "BucketizeV2",
    Input("x", TensorType.REAL),
    Input("boundaries", TensorType.REAL),
    Output("y", TensorType.INDEX),
    Attr("out_int32", bool, False),
    Attr("right", bool, False),
    infer=_bucket_numbers,
    promote=("x", "boundaries"),
    kind="sort",
)
def bucketize_v2(x: Array, boundaries: Array, *, right: bool) -> Array:
    """Bucketize with its boundaries as an input."""
    return _buckets(x, boundaries, right)


def _counted(values: Array, weights: Array, rows: Array, shape: tuple[int, int], binary: bool) -> Array:
    """For each row and bin, the sum of the weights. Values past the last bin are skipped."""
    if weights.size not in (0, values.size):
        raise GeError(
            f"there are {weights.size} weights for {values.size} values, but must be as many or none"
        )
    if (least := values.min(initial=0)) < 0:
        raise GeError(f"a value is {least}, but the bins count from 0")
    values = values.ravel()
    weights = np.ones(values.size, np.int64) if binary or not weights.size else weights.ravel()
    is_kept = values < shape[1]
    sums = sum_by_segment(weights[is_kept], (rows * shape[1] + values)[is_kept], math.prod(shape))
    return (np.minimum(sums, 1) if binary else sums).reshape(shape)


def _one_row(array: Spec, size: Spec) -> list[int]:
    return [single_size(size, "size")]


@reg_op(
    "Bincount",
    Input("array", TensorType.INDEX, _BINS),
    _SIZE,
    _WEIGHTS,
    Output("bins", TensorType.REAL),
    infer=infer.shaped(_one_row, "weights"),
    kind="reduction",
)
def bincount(array: Array, size: Array, weights: Array) -> Array:
    """For each number below `size`, the sum of its weights in `array`. Empty `weights` count as ones."""
    return _counted(array, weights, np.zeros(array.size, np.intp), (1, size.item()), binary=False)[0, :]


def _ragged_rows(splits: Spec, values: Spec, size: Spec) -> list[int]:
    if (count := require_rank(splits, 1, "splits")[0]) == 0:
        raise GeError("splits is empty, but must start with 0")
    return [max(count - 1, UNKNOWN_DIM), single_size(size, "size")]


def _even_splits(clues: holds.Clues) -> list[list[int]]:
    return [np.linspace(0, math.prod(clues.x), clues.length, dtype=int).tolist()]


@reg_op(
    "RaggedBinCount",
    Input("splits", DataType.DT_INT64, holds.Size(_even_splits)),
    Input("values", TensorType.INDEX, _BINS),
    _SIZE,
    _WEIGHTS,
    Output("output", TensorType.REAL),
    _BINARY,
    infer=infer.shaped(_ragged_rows, "weights"),
    kind="reduction",
)
def ragged_bin_count(
    splits: Array, values: Array, size: Array, weights: Array, *, binary_output: bool
) -> Array:
    """Bincount of each run of `values` between two `splits`. `binary_output` gives 1 for any that occurs."""
    lengths = np.diff(splits)
    if splits[0] != 0 or splits[-1] != values.size or (lengths < 0).any():
        raise GeError(f"splits must ascend from 0 to the number of values, {values.size}")
    rows = np.repeat(np.arange(lengths.size), lengths)
    return _counted(values, weights, rows, (lengths.size, size.item()), binary_output)


def _sparse_rows(indices: Spec, values: Spec, dense_shape: Spec, size: Spec) -> list[int]:
    dims = sizes(dense_shape, "dense_shape")
    if not dims or not fits(indices.shape, (values.size, len(dims))):
        raise GeError(f"indices is {indices}, but needs a point of dense_shape for each value")
    return [*dims[: len(dims) > 1], single_size(size, "size")]


@reg_op(
    "SparseBincount",
    Input("indices", DataType.DT_INT64, holds.Index(lambda site: site.input("dense_shape").values())),
    Input("values", TensorType.INDEX, _BINS),
    Input("dense_shape", DataType.DT_INT64, holds.Size(lambda clues: [clues.y[:1] * clues.length])),
    _SIZE,
    _WEIGHTS,
    Output("output", TensorType.REAL),
    _BINARY,
    infer=infer.shaped(_sparse_rows, "weights"),
    kind="reduction",
)
def sparse_bincount(
    indices: Array, values: Array, dense_shape: Array, size: Array, weights: Array, *, binary_output: bool
) -> Array:
    """Bincount of a sparse vector, or of each row of a sparse matrix, with RaggedBinCount's options."""
    if dense_shape.size == 1:
        return _counted(values, weights, np.zeros(values.size, np.intp), (1, size.item()), binary_output)[
            0, :
        ]
    count = int(dense_shape.flat[0])
    rows = checked(indices[:, 0], count, axis=0, name="column 0 of indices", of="output", wrap=False)
    return _counted(values, weights, rows, (count, size.item()), binary_output)


def _with_limits(x: Array, limits: Array) -> tuple[Array, Any, Any]:
    """The elements and the two limits, in a type in which their differences do not wrap."""
    wide = np.int64 if is_exact(x) else x.dtype
    low, high = limits.astype(wide)
    if not (np.isfinite(limits).all() and low <= high):
        raise GeError(f"the range is {low} to {high}, but must be finite and in order")
    return x.astype(wide).ravel(), low, high


def _histogram(positions: Array, bins: int) -> Array:
    """The last bin includes its upper edge."""
    return np.bincount(np.minimum(positions.astype(np.intp), bins - 1), minlength=bins)


def _bins_by_attribute(x: Spec, low: Spec, high: Spec, *, bins: int) -> list[int]:
    require_single(low, "min")
    require_single(high, "max")
    if bins < 1:
        raise GeError(f"bins is {bins}, but must be positive")
    return [bins]


@reg_op(
    "HistogramV2",
    Input("x", TensorType.REAL),
    Input("min", TensorType.REAL),
    Input("max", TensorType.REAL),
    Output("y", (DataType.DT_INT32, DataType.DT_FLOAT)),
    Attr("bins", int, 100),
    Attr("y_dtype", DataType, DataType.DT_INT32, choices=(DataType.DT_INT32, DataType.DT_FLOAT), type_of="y"),
    infer=infer.shaped(_bins_by_attribute, "y_dtype"),
    same_type=("x", "min", "max"),
    kind="sort",
    discontinuous=True,
)
def histogram(x: Array, low: Array, high: Array, *, bins: int) -> Array:
    """Count the elements in equal bins from `min` to `max`. If those are equal, each moves out by 1."""
    x, start, stop = _with_limits(x, np.append(low, high))
    if start == stop:
        start, stop = start - 1, stop + 1
    offsets = x[(x >= start) & (x <= stop)] - start
    return _histogram(offsets * float(bins) / (stop - start), bins)


def _bins_by_input(x: Spec, limits: Spec, nbins: Spec) -> list[int]:
    if not fits(limits.shape, (2,)):
        raise GeError(f"range is {limits}, but must hold a minimum and a maximum")
    if (bins := single_size(nbins, "nbins")) == 0:
        raise GeError("nbins is 0, but must be positive")
    return [bins]


@reg_op(
    "HistogramFixedWidth",
    Input("x", TensorType.REAL),
    Input("range", TensorType.REAL),
    Input("nbins", TensorType.INDEX, holds.OUTPUT_DIM),
    Output("y", DataType.DT_INT32),
    Attr("dtype", int, DataType.DT_INT32, choices=[int(DataType.DT_INT32)], type_of="y"),
    infer=infer.shaped(_bins_by_input, "dtype"),
    same_type=("x", "range"),
    kind="sort",
    discontinuous=True,
)
def histogram_fixed_width(x: Array, limits: Array, nbins: Array) -> Array:
    """Count the finite elements in equal bins over `range`. Those outside it go to the nearest bin."""
    (x, low, high), bins = _with_limits(x, limits), nbins.item()
    if low == high:
        raise GeError(f"the range is {low} to {high}, which leaves the bins no width")
    offsets = np.clip(x[np.isfinite(x)], low, high) - low
    # Floats are multiplied by a reciprocal, as on the device: it decides the bin of a value on an edge.
    return _histogram(
        offsets * float(bins) / (high - low) if is_exact(x) else offsets * (1 / (high - low)) * bins, bins
    )
