"""Short formulas over several tensors, most of which GE's fusion passes make from separate nodes."""

from functools import reduce

import numpy as np

from ge.error import GeError
from ge.graph.dtypes import Array
from ge.registry import Attr, DynamicInput, Input, Output, Site, Spec, TensorType, infer, reg_op

from .._shared.axes import chosen_axis, require_single
from .._shared.elementwise import PAIR, binary, elementwise_op
from .._shared.summation import accumulator
from .arithmetic import add_n, total_shape

FAMILY = "arithmetic"

_FLOAT, _REAL = TensorType.FLOAT, TensorType.REAL
_TRIPLE = (*PAIR, "x3")


@elementwise_op("FusedMulAdd", _TRIPLE, "y", types=_REAL)
def fused_mul_add(x1: Array, x2: Array, x3: Array) -> Array:
    """x1 * x2 + x3."""
    return x1 * x2 + x3


@elementwise_op("FusedMulAddAdd", [*_TRIPLE, "x4"], "y", types=_REAL)
def fused_mul_add_add(x1: Array, x2: Array, x3: Array, x4: Array) -> Array:
    """x1 * x2 + x3 + x4."""
    return x1 * x2 + x3 + x4


def _scaled_sum_rule(x1: Spec, x2: Spec, x3: Spec) -> Spec:
    require_single(x3, "x3")
    return x1.like(shape=infer.same_shape(x1=x1.shape, x2=x2.shape))


@reg_op(
    "FusedMulAddN",
    *(Input(name, _REAL) for name in _TRIPLE),
    Output("y", _REAL),
    infer=_scaled_sum_rule,
    promote=_TRIPLE,
    kind="elementwise",
)
def fused_mul_add_n(x1: Array, x2: Array, x3: Array) -> Array:
    """x1 * x3 + x2, where x3 is one value."""
    return x1 * x3.reshape(()) + x2


@reg_op(
    "FusedMulAddNL2loss",
    *(Input(name, _FLOAT) for name in _TRIPLE),
    Output("y1", _FLOAT),
    Output("y2", _FLOAT),
    infer=lambda x1, x2, x3: (_scaled_sum_rule(x1, x2, x3), Spec(x1.dtype, ())),
    promote=_TRIPLE,
    kind="reduction",
)
def fused_mul_add_n_l2_loss(x1: Array, x2: Array, x3: Array) -> tuple[Array, Array]:
    """FusedMulAddN, and half the sum of the squares of x1."""
    return fused_mul_add_n(x1, x2, x3), np.square(x1, dtype=accumulator(x1)).sum() / 2


def add_mat_mat_elements(c: Array, a: Array, b: Array, beta: Array, alpha: Array) -> Array:
    """Update c to beta * c + alpha * a * b."""
    return beta.reshape(()) * c + alpha.reshape(()) * a * b


def _update_rule(c: Spec, a: Spec, b: Spec, beta: Spec, alpha: Spec) -> Spec:
    require_single(beta, "beta")
    require_single(alpha, "alpha")
    return c.like(shape=infer.broadcast_shapes(c.shape, a.shape, b.shape))


for _type in ("AddMatMatElements", "AddMatMatElementsPlus"):
    reg_op(
        _type,
        *(Input(name, _FLOAT) for name in ("c", "a", "b", "beta", "alpha")),
        Output("c", _FLOAT),
        infer=_update_rule,
        same_type=("c", "a", "b"),
        kind="elementwise",
    )(add_mat_mat_elements)


@reg_op(
    "MaskedScale",
    Input("x", _FLOAT),
    Input("mask", _REAL | TensorType.BOOL),
    Output("y", _FLOAT),
    Attr("value", float),
    infer=infer.broadcast(),
    kind="elementwise",
)
def masked_scale(x: Array, mask: Array, *, value: float) -> Array:
    """x * mask * value."""
    return x * mask * value


@elementwise_op("ClipByNormNoDivSum", ["x", "greater_zeros", "select_ones", "maximum_ones"], "y")
def clip_by_norm_divisor(x: Array, zeros: Array, ones: Array, floor: Array) -> Array:
    """The divisor of clip-by-norm: sqrt(x) where x is above `greater_zeros`, and at least `maximum_ones`."""
    return np.maximum(np.where(x <= zeros, x, np.sqrt(np.where(x > zeros, x, ones))), floor)


@reg_op(
    "Eltwise",
    DynamicInput("x", _FLOAT),
    Output("y", _FLOAT),
    Attr("N", int, count_of="x"),
    Attr("mode", int, 1, choices=(0, 1, 2)),
    Attr("coeff", list[float], []),
    infer=infer.shaped(total_shape, format="x"),
    promote=("x",),
    kind="elementwise",
)
def eltwise(x: list[Array], *, mode: int, coeff: list[float]) -> Array:
    """By `mode`, the product of the inputs (0), their sum weighted by `coeff` (1), or their maximum (2)."""
    if mode != 1:
        return reduce(np.maximum if mode else np.multiply, x)
    if coeff and len(coeff) != len(x):
        raise GeError(f"attribute 'coeff' has {len(coeff)} entries, but there are {len(x)} inputs")
    return add_n([weight * term for weight, term in zip(coeff, x, strict=True)] if coeff else x)


def _products_shape(x1: list[Spec], x2: list[Spec], *, N: int) -> tuple[int, ...]:
    return infer.broadcast_shapes(total_shape(x1, N=N), total_shape(x2, N=N))


@reg_op(
    "MulAddn",
    DynamicInput("x1", _FLOAT),
    DynamicInput("x2", _FLOAT),
    Output("y", _FLOAT),
    Attr("N", int, count_of="x1"),
    infer=infer.shaped(_products_shape),
    promote=PAIR,
    kind="elementwise",
)
def mul_add_n(x1: list[Array], x2: list[Array]) -> Array:
    """The sum of the products of the two lists, pair by pair."""
    return add_n(list(map(np.multiply, x1, x2)))


_FIRST_OF_THREE = -65530  # as `dim`, this stands for the first axis that has three elements


@reg_op(
    "Cross",
    *binary(TensorType.NUMBER),
    Attr("dim", int, _FIRST_OF_THREE),
    infer=infer.broadcast(),
    promote=PAIR,
    kind="other",
)
def cross(x1: Array, x2: Array, *, dim: int, site: Site) -> Array:
    """The cross product along `dim`, by default along the first axis that has three elements."""
    x1, x2 = np.broadcast_arrays(x1, x2)
    axes = range(x1.ndim) if dim == _FIRST_OF_THREE else [chosen_axis(site.output, dim, "dim")]
    if (axis := next((at for at in axes if x1.shape[at : at + 1] == (3,)), None)) is None:
        raise GeError(f"the inputs are {site.output}, but the axis of a cross product needs 3 elements")
    return np.cross(x1, x2, axis=axis)
