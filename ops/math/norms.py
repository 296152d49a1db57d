"""Norms, sums of squares, and the distances and angles between vectors."""

import numpy as np

from ge.error import GeError
from ge.graph import DataType
from ge.graph.casting import widen
from ge.graph.dtypes import Array
from ge.graph.shape import fits
from ge.registry import (
    Attr,
    Input,
    Output,
    Site,
    Spec,
    TensorType,
    infer,
    reg_op,
)

from .._shared.elementwise import unary
from .._shared.summation import total
from .reduction import finished, reduced_axes, reduced_shape

FAMILY = "reduction"

_BLOCK = 2**20  # differences that Cdist holds at a time


def _norm(magnitudes: Array, axes: tuple[int, ...], p: float) -> Array:
    if p == 0:
        return total(np.where(magnitudes == 0, 0.0, 1.0), axes)
    extreme = (
        magnitudes.max(axes, keepdims=True, initial=0)
        if p > 0
        else magnitudes.min(axes, keepdims=True, initial=np.inf)
    )
    if abs(p) >= 2**31:  # torchair writes the infinities as the limits of int32
        return extreme
    # In units of the element that dominates, no power overflows.
    unit = np.where(np.isfinite(extreme) & (extreme > 0), extreme, 1).astype(np.float64)
    return unit * total((magnitudes / unit) ** p, axes) ** (1 / p)


def _norm_shape(x: Spec, *, axes: list[int], keepdim: bool) -> tuple[int, ...]:
    return reduced_shape(x, axes=axes, keep_dims=keepdim)


@reg_op(
    "LpNormV2",
    *unary(TensorType.FLOAT),
    Attr("p", float, 2.0),
    Attr("axes", list[int], []),
    Attr("keepdim", bool, False),
    Attr("epsilon", float, 1e-12),
    infer=infer.shaped(_norm_shape, format="x"),
    widen=False,  # the kernel must see a float16 output, on every device
    kind="reduction",
)
def lp_norm(x: Array, *, p: float, axes: list[int], keepdim: bool, epsilon: float, site: Site) -> Array:
    """The p-norm over `axes`, or over all if there are none, and at least `epsilon`."""
    over = reduced_axes(site.input("x"), axes)
    if epsilon > 0 and site.output.dtype is DataType.DT_FLOAT16:
        epsilon = max(epsilon, 1e-7)  # as GE does, lest it round to zero
    return finished(np.maximum(_norm(np.abs(widen(x)), over, p), epsilon), over, keepdim)


def _square_sum_shape(
    x: Spec, *, axis: list[int], keep_dims: bool, noop_with_empty_axes: bool
) -> tuple[int, ...]:
    return reduced_shape(x, axes=axis, keep_dims=keep_dims, noop_with_empty_axes=noop_with_empty_axes)


@reg_op(
    "SquareSumV1",
    *unary(TensorType.REAL),
    Attr("axis", list[int]),
    Attr("keep_dims", bool, False),
    Attr("noop_with_empty_axes", bool, False),
    infer=infer.shaped(_square_sum_shape, format="x"),
    kind="reduction",
)
def square_sum(
    x: Array, *, axis: list[int], keep_dims: bool, noop_with_empty_axes: bool, site: Site
) -> Array:
    """The sum of squares over `axis`. An empty one means all, or none with `noop_with_empty_axes`."""
    over = reduced_axes(site.input("x"), axis, noop_with_empty_axes)
    return finished(total(np.square(x), over), over, keep_dims)


@reg_op(
    "SquareSumAll",
    Input("x1", TensorType.FLOAT),
    Input("x2", TensorType.FLOAT),
    Output("y1", TensorType.FLOAT),
    Output("y2", TensorType.FLOAT),
    infer=infer.shaped(lambda: ()),
    same_type=("x1", "x2"),
    kind="reduction",
)
def square_sum_all(x1: Array, x2: Array) -> tuple[Array, ...]:
    """The sum of all squares of `x1`, and that of `x2`."""
    return tuple(np.square(x, dtype=np.float64).sum() for x in (x1, x2))


def _distance_shape(x1: Spec, x2: Spec, *, p: float) -> list[int]:
    if not p >= 0:
        raise GeError(f"p is {p}, but may not be negative")
    if min(x1.rank, x2.rank) < 2 or not fits(x1.dims[-1:], x2.dims[-1:]):
        raise GeError(f"x1 is {x1} and x2 is {x2}, but they must be matrices with rows of one length")
    return [*infer.broadcast_shapes(x1.dims[:-2], x2.dims[:-2]), x1.dims[-2], x2.dims[-2]]


@reg_op(
    "Cdist",
    Input("x1", TensorType.FLOAT),
    Input("x2", TensorType.FLOAT),
    Output("y", TensorType.FLOAT),
    Attr("p", float, 2.0),
    infer=infer.shaped(_distance_shape),
    same_type=("x1", "x2"),
    kind="reduction",
)
def cdist(x1: Array, x2: Array, *, p: float, site: Site) -> Array:
    """The p-norm of the difference between each row of `x1` and each row of `x2`. Batches broadcast."""
    count = min(site.output.size * x1.shape[-1] // _BLOCK, x1.shape[-2]) + 1
    blocks = (np.abs(rows[..., None, :] - x2[..., None, :, :]) for rows in np.array_split(x1, count, -2))
    return np.concatenate([_norm(block, (-1,), p)[..., 0] for block in blocks], -2)


def _similarity_shape(x1: Spec, x2: Spec, *, dim: int) -> tuple[int, ...]:
    both = x1.like(shape=infer.broadcast_shapes(x1.dims, x2.dims))
    return reduced_shape(both, axes=[dim], keep_dims=False)


@reg_op(
    "CosineSimilarity",
    Input("input_x1", TensorType.FLOAT),
    Input("input_x2", TensorType.FLOAT),
    Output("output_y", TensorType.FLOAT),
    Attr("dim", int, 1),
    Attr("eps", float, 1e-8),
    infer=infer.shaped(_similarity_shape),
    same_type=("input_x1", "input_x2"),
    kind="reduction",
)
def cosine_similarity(x1: Array, x2: Array, *, dim: int, eps: float) -> Array:
    """The dot product along `dim` of the two inputs, each divided by the larger of its length and `eps`."""
    first, second = (
        x / np.maximum(_norm(np.abs(x), (dim,), 2), eps) for x in np.broadcast_arrays(*np.atleast_1d(x1, x2))
    )
    return np.asarray(np.sum(first * second, dim))
