"""Looking up rows of a table, and combining those of each bag into one."""

import numpy as np

from ge.error import GeError
from ge.graph.dtypes import Array
from ge.graph.shape import UNKNOWN_DIM, fits
from ge.registry import Attr, Input, OptionalInput, Output, Spec, TensorType, holds, infer, reg_op

from .._shared.indexing import checked


def _bag_count(indices: Spec, offsets: Spec | None, include_last_offset: bool) -> int:
    if not indices.has_rank:
        return UNKNOWN_DIM
    if indices.rank == 2:
        return indices.dims[0]
    if offsets is None:
        raise GeError(f"indices is {indices}, but without offsets it must have a row for each bag")
    if not all(fits(each.shape, (UNKNOWN_DIM,)) for each in (indices, offsets)):
        raise GeError(f"indices is {indices} and offsets is {offsets}, but both must be vectors")
    if include_last_offset and offsets.size == 0:
        raise GeError("offsets is empty, but include_last_offset says that it holds the end")
    return UNKNOWN_DIM if offsets.size == UNKNOWN_DIM else offsets.size - include_last_offset


def _rule(
    weight: Spec,
    indices: Spec,
    offsets: Spec | None,
    scales: Spec | None,
    *,
    mode: str,
    include_last_offset: bool,
) -> list[Spec]:
    if weight.has_rank and weight.rank != 2:
        raise GeError(f"weight is {weight}, but must be a matrix")
    if scales is not None:
        infer.same_shape(indices=indices.shape, per_sample_weights=scales.shape)
    bags = _bag_count(indices, offsets, include_last_offset)
    y = Spec(weight.dtype, (bags, weight.dims[1] if weight.has_rank else UNKNOWN_DIM))
    shapes = (indices.size,), (bags,), y.shape if mode == "max" else (bags,)
    return [y, *(Spec(indices.dtype, shape) for shape in shapes)]


def _lengths(indices: Array, offsets: Array | None, include_last_offset: bool) -> Array:
    """How many indices each bag has."""
    if offsets is None or indices.ndim == 2:
        return np.full(len(indices), indices.shape[1])
    bounds = offsets if include_last_offset else np.append(offsets, indices.size)
    if bounds[0] != 0 or bounds[-1] != indices.size or (bounds[1:] < bounds[:-1]).any():
        raise GeError(f"offsets must rise from 0, and share out all {indices.size} indices")
    return np.diff(bounds)


@reg_op(
    "EmbeddingBag",
    Input("weight", TensorType.FLOAT),
    Input("indices", TensorType.INDEX, holds.index("weight")),
    OptionalInput("offsets", TensorType.INDEX, holds.Index(lambda site: 1)),  # zeros are always valid
    OptionalInput("per_sample_weights", TensorType.FLOAT),
    Output("y", TensorType.FLOAT),
    *(Output(name, TensorType.INDEX) for name in ("offset2bag", "bag_size", "max_indices")),
    Attr("mode", str, "mean", choices=("sum", "mean", "max")),
    Attr("scale_grad_by_freq", bool, False, inert=True),
    Attr("sparse", bool, False, inert=True),
    Attr("include_last_offset", bool, False),
    Attr("padding_idx", int, -1),
    infer=_rule,
    kind="other",
)
def embedding_bag(
    weight: Array,
    indices: Array,
    offsets: Array | None,
    per_sample_weights: Array | None,
    *,
    mode: str,
    include_last_offset: bool,
    padding_idx: int,
) -> tuple[Array, ...]:
    """The sum, mean or maximum of the rows of `weight` in each bag, or zeros for an empty bag.

    The bags are the rows of a matrix of `indices`, or start at `offsets` in a vector. The index `padding_idx`
    does not count and, as on the device, only a sum uses `per_sample_weights`. The other outputs serve the
    gradient: each index's bag, each bag's size, and the row of each maximum or else zeros.
    """
    lengths = _lengths(indices, offsets, include_last_offset)
    offset2bag = np.repeat(np.arange(lengths.size), lengths)
    rows = checked(indices, len(weight), axis=0, of="weight", wrap=False).ravel()
    counted = rows != padding_idx
    rows, bags = rows[counted], offset2bag[counted]
    sizes = np.bincount(bags, minlength=lengths.size)
    filled, starts = sizes > 0, (np.cumsum(sizes) - sizes)[sizes > 0]
    terms, y = weight[rows], np.zeros((sizes.size, weight.shape[1]))
    if mode == "max":
        y[filled] = np.maximum.reduceat(terms, starts)
        places = np.where((terms == y[bags]) | np.isnan(terms), np.arange(rows.size)[:, None], rows.size)
        max_indices = np.zeros(y.shape, np.intp)
        max_indices[filled] = rows[np.minimum.reduceat(places, starts)]
        return y, offset2bag, sizes, max_indices
    if mode == "sum" and per_sample_weights is not None:
        terms = terms * per_sample_weights.reshape(-1, 1)[counted]
    y[filled] = np.add.reduceat(terms, starts, dtype=np.float64)
    if mode == "mean":
        y[filled] /= sizes[filled, None]
    return y, offset2bag, sizes, np.zeros_like(sizes)
