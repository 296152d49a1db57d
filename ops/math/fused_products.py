"""Matrix products that are fused with a transpose, an activation or a second product."""

from collections.abc import Sequence

import numpy as np

from ge.error import GeError
from ge.graph import DataType
from ge.graph.dtypes import Array
from ge.graph.shape import UNKNOWN_DIM, fits
from ge.registry import Attr, Input, OptionalInput, Output, Site, Spec, TensorType, holds, infer, reg_op

from .._shared.quantisation import PACKED, along, requantise, rounded_to, widening
from .._shared.quantised_ties import one_step_off
from ..nn.activation import gelu_v2
from .matrix import flipped, mat_mul, product_shape, with_addend

FAMILY = "matrix"

_FLOAT = TensorType.FLOAT
_PORTS = (Input("x1", _FLOAT, holds.FACTOR), Input("x2", _FLOAT, holds.FACTOR), OptionalInput("bias", _FLOAT))
_RESULT = Output("y", _FLOAT | DataType.DT_INT8)
_HF32 = Attr("enable_hf32", bool, False, inert=True)  # lets a chip trade precision for speed


def _order(perm: Sequence[int], name: str) -> tuple[int, ...]:
    if len(perm) not in (0, 3):
        raise GeError(f"{name} is {list(perm)}, but must order 3 axes")
    return infer.axes(perm or range(3), 3, name)


def _permuted(x: Spec, perm: Sequence[int], name: str) -> list[int]:
    if x.has_rank and x.rank != 3:
        raise GeError(f"{name} is {x}, but must have 3 dims")
    return [x.dims[axis] if x.has_rank else UNKNOWN_DIM for axis in _order(perm, f"perm_{name}")]


def _transposed_product(
    x1: Spec,
    x2: Spec,
    bias: Spec | None,
    scale: Spec | None,
    *,
    perm_x1: list[int],
    perm_x2: list[int],
    perm_y: list[int],
    batch_split_factor: int,
) -> Spec:
    left, right = _permuted(x1, perm_x1, "x1"), _permuted(x2, perm_x2, "x2")
    if not fits(left[::2], right[:2]):
        raise GeError(f"the permuted factors are {left} and {right}, but must be [b, m, k] and [b, k, n]")
    batch, rows, columns = dims = with_addend((max(left[0], right[0]), left[1], right[2]), "bias", bias)
    parts = batch_split_factor
    if parts < 1 or (batch != UNKNOWN_DIM and batch % parts) or (scale and parts > 1):
        raise GeError(
            f"batch_split_factor is {parts}, but must divide the batch of {batch}, and be 1 with a scale"
        )
    if scale:
        return Spec(DataType.DT_INT8, (rows, 1, infer.product((batch, columns))))
    if parts > 1:
        return Spec(x1.dtype, (parts, rows, infer.product((batch // parts, columns))))
    return Spec(x1.dtype, tuple(dims[axis] for axis in _order(perm_y, "perm_y")))


@reg_op(
    "TransposeBatchMatMul",
    *_PORTS,
    OptionalInput("scale", PACKED),
    _RESULT,
    *(Attr(name, list[int], []) for name in ("perm_x1", "perm_x2", "perm_y")),
    _HF32,
    Attr("batch_split_factor", int, 1),
    infer=_transposed_product,
    same_type=("x1", "x2"),
    kind="matmul",
    ties=one_step_off,
)
def transpose_batch_mat_mul(
    x1: Array,
    x2: Array,
    bias: Array | None,
    scale: Array | None,
    *,
    perm_x1: list[int],
    perm_x2: list[int],
    perm_y: list[int],
    batch_split_factor: int,
    site: Site,
) -> Array:
    """A batched product of permuted factors, itself permuted.

    With `batch_split_factor` f, the products stand side by side as [f, m, b / f * n]. With a packed `scale`
    they do so as [m, 1, b * n], in int8.
    """
    y = x1.transpose(_order(perm_x1, "perm_x1")) @ x2.transpose(_order(perm_x2, "perm_x2"))
    y = y if bias is None else y + bias
    if scale is None and batch_split_factor == 1:
        return y.transpose(_order(perm_y, "perm_y"))
    y = y.reshape(batch_split_factor, len(y) // batch_split_factor, *y.shape[1:])
    y = y.swapaxes(1, 2).reshape(site.output.shape)
    return y if scale is None else requantise(y, along(y, -1, scale, "scale"))


_WITH_X3 = ("add", "mul", "quant", "relu_quant")


def _fused_product(
    x1: Spec, x2: Spec, bias: Spec | None, x3: Spec | None, *, fused_op_type: str, site: Site
) -> Spec:
    is_quantised = fused_op_type.endswith("quant")
    if (x3 is None) == (fused_op_type in _WITH_X3):
        raise GeError(
            f"fused_op_type is {fused_op_type!r}, so input 'x3' must {'not ' * bool(x3)}be connected"
        )
    if x3 and is_quantised != (x3.dtype in PACKED):
        raise GeError(
            f"x3 is {x3}, but {fused_op_type!r} takes {'a packed scale' if is_quantised else 'floats'}"
        )
    dtype = (
        DataType.DT_INT8 if is_quantised else DataType.DT_FLOAT if fused_op_type == "16cast32" else x1.dtype
    )
    if not (x1.has_rank and x2.has_rank):
        return Spec(dtype)
    return Spec(dtype, with_addend(with_addend(product_shape(x1, x2, site), "bias", bias), "x3", x3))


@reg_op(
    "FusedMatMul",
    *_PORTS,
    OptionalInput("x3", _FLOAT | PACKED),
    _RESULT,
    Attr("transpose_x1", bool, False),
    Attr("transpose_x2", bool, False),
    _HF32,
    Attr("fused_op_type", str, "", choices=("", "16cast32", "relu", "gelu_erf", "gelu_tanh", *_WITH_X3)),
    Attr("inner_precise", int, 1, choices=(0, 1)),
    infer=_fused_product,
    same_type=("x1", "x2"),
    widen=False,
    kind="matmul",
    ties=one_step_off,
)
@widening
def fused_mat_mul(
    x1: Array,
    x2: Array,
    bias: Array | None,
    x3: Array | None,
    *,
    transpose_x1: bool,
    transpose_x2: bool,
    fused_op_type: str,
    inner_precise: int,
    site: Site,
) -> Array:
    """`x1 @ x2 + bias`, and then an activation, a sum or a product with `x3`, or quantisation by it.

    Before `add` and `mul`, the product is rounded to the result's type unless `inner_precise` is 0.
    """
    y = mat_mul(x1, x2, bias, transpose_x1=transpose_x1, transpose_x2=transpose_x2)
    if fused_op_type.startswith("gelu"):
        return gelu_v2(y, approximate="tanh" if fused_op_type == "gelu_tanh" else "none")
    y = np.maximum(y, 0) if fused_op_type.startswith("relu") else y
    if x3 is None:
        return y
    if fused_op_type.endswith("quant"):
        return requantise(y, x3)
    y = rounded_to(y, site.output.dtype, site) if inner_precise else y
    return y + x3 if fused_op_type == "add" else y * x3


def _split_product(x: Spec, w_high: Spec, w_low: Spec, *, site: Site) -> tuple[int, ...]:
    return product_shape(x, w_high.like(shape=infer.same_shape(w_high=w_high.shape, w_low=w_low.shape)), site)


@reg_op(
    "MatmulEmuSplitWeight",
    *(Input(name, _FLOAT, holds.FACTOR) for name in ("x", "w_high", "w_low")),
    Output("y", _FLOAT),
    Attr("w_low_scale", float, 0.00390625),
    Attr("transpose_x", bool, False),
    Attr("transpose_w", bool, False),
    Attr("y_dtype", int, 0, choices=(0,), type_of="y"),
    infer=infer.shaped(_split_product, dtype="y_dtype"),
    kind="matmul",
)
def matmul_emu_split_weight(
    x: Array, w_high: Array, w_low: Array, *, w_low_scale: float, transpose_x: bool, transpose_w: bool
) -> Array:
    """`x @ (w_high + w_low * w_low_scale)`: a float32 weight that is stored as two of bfloat16."""
    return flipped(x, transpose_x) @ flipped(w_high + w_low * w_low_scale, transpose_w)
