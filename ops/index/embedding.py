"""Looking up rows of a table, and the gradient for the table."""

import numpy as np

from ge.error import GeError
from ge.graph.dtypes import Array
from ge.graph.shape import UNKNOWN_DIM
from ge.registry import Attr, Input, Output, Spec, TensorType, holds, infer, reg_op

from .._shared.indexing import checked
from .._shared.segments import over_frequency, sum_by_segment

FAMILY = "gathering"

_WORDS = holds.Index(lambda site: site.attrs["num_weights"])
_GRADIENT_ATTRS = (
    Attr("num_weights", int),
    Attr("padding_idx", int, -1),
    Attr("scale_grad_by_freq", bool, False),
)


def _looked_up(x: Spec, indices: Spec) -> list[int]:
    if x.rank == 0:
        raise GeError("x is a scalar, but needs an axis to index")
    return [*indices.dims, *x.dims[1:]]


@reg_op(
    "Embedding",
    Input("x"),
    Input("indices", TensorType.INDEX, holds.index("x")),
    Output("y"),
    infer=infer.shaped(_looked_up),
    kind="movement",
)
def embedding(x: Array, indices: Array) -> Array:
    """The rows of `x` that `indices` name."""
    return x[checked(indices, len(x), axis=0, of="x", wrap=False), ...]


def _table(grad: Spec, indices: Spec, *, num_weights: int) -> list[int]:
    if num_weights < 0:
        raise GeError(f"num_weights is {num_weights}, but may not be negative")
    if not grad.has_rank:
        return [num_weights, UNKNOWN_DIM]
    rows = infer.product(grad.dims[:-1])
    if grad.rank == 0 or (rows != indices.size and UNKNOWN_DIM not in (rows, indices.size)):
        raise GeError(f"grad is {grad}, but needs a row for each of the indices, which are {indices}")
    return [num_weights, grad.dims[-1]]


@reg_op(
    "EmbeddingDenseGrad",
    Input("grad", TensorType.FLOAT),
    Input("indices", TensorType.INDEX, _WORDS),
    Output("y", TensorType.FLOAT),
    *_GRADIENT_ATTRS,
    infer=infer.shaped(_table),
    kind="reduction",
)
def embedding_dense_grad(
    grad: Array, indices: Array, *, num_weights: int, padding_idx: int, scale_grad_by_freq: bool
) -> Array:
    """Row i is the sum, or with `scale_grad_by_freq` the mean, of the rows of `grad` whose index is i.

    Rows whose index is `padding_idx` are left out.
    """
    is_word = indices != padding_idx
    ids = checked(np.where(is_word, indices, 0), num_weights, axis=0, of="y", wrap=False)[is_word]
    rows = grad.reshape(*indices.shape, grad.shape[-1])[is_word]
    return sum_by_segment(over_frequency(rows, ids) if scale_grad_by_freq else rows, ids, num_weights)


def _table_from_sorted(grad: Spec, sort_indices: Spec, pos_idx: Spec, *, num_weights: int) -> list[int]:
    infer.same_shape(**{"flat sort_indices": [sort_indices.size], "flat pos_idx": [pos_idx.size]})
    return _table(grad, sort_indices, num_weights=num_weights)


@reg_op(
    "EmbeddingDenseGradV2",
    Input("grad", TensorType.FLOAT),
    Input("sort_indices", TensorType.INDEX, _WORDS),
    Input("pos_idx", TensorType.INDEX, holds.Index(lambda site: site.input("pos_idx").size, distinct=True)),
    Output("y", TensorType.FLOAT),
    *_GRADIENT_ATTRS,
    infer=infer.shaped(_table_from_sorted),
    kind="reduction",
)
def embedding_dense_grad_v2(
    grad: Array,
    sort_indices: Array,
    pos_idx: Array,
    *,
    num_weights: int,
    padding_idx: int,
    scale_grad_by_freq: bool,
) -> Array:
    """EmbeddingDenseGrad for sorted indices: `sort_indices[i]` is the index of row `pos_idx[i]` of `grad`."""
    positions = checked(pos_idx, pos_idx.size, axis=0, name="pos_idx", of="grad", wrap=False)
    return embedding_dense_grad(
        grad.reshape(pos_idx.size, grad.shape[-1])[positions.ravel()],
        sort_indices,
        num_weights=num_weights,
        padding_idx=padding_idx,
        scale_grad_by_freq=scale_grad_by_freq,
    )
