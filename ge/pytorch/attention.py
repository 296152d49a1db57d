"""Tracing `scaled_dot_product_attention` as its formula. On a CPU it would become a call that no NPU sees."""

import math
from typing import Any

import torch


def install() -> None:
    """Python kernels are used only while tracing, so eager attention stays PyTorch's own."""
    operator = torch.ops.aten.scaled_dot_product_attention.default
    operator.py_impl(torch._C.DispatchKey.CompositeImplicitAutograd)(_attention)


def _attention(
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attn_mask: torch.Tensor | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    *,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> torch.Tensor:
    dtype, wide = query.dtype, torch.promote_types(query.dtype, torch.float32)
    query, key, value = query.to(wide), key.to(wide), value.to(wide)
    # `int` fixes a dynamic head size, whose root torchair cannot convert.
    query = query * (1 / math.sqrt(int(query.size(-1))) if scale is None else scale)
    is_masked = is_causal or attn_mask is not None

    def stacked(x: torch.Tensor) -> torch.Tensor:
        """The heads of a group share a key and a value. With their rows stacked, neither is repeated."""
        groups = key.size(-3)
        return x.reshape(*query.shape[:-3], groups, query.size(-3) // groups * query.size(-2), x.size(-1))

    def unstacked(x: torch.Tensor) -> torch.Tensor:
        return x.reshape(*query.shape[:-1], x.size(-1))

    scores = _product(stacked(query) if enable_gqa else query, key, False, True)
    scores = unstacked(scores) if enable_gqa and is_masked else scores
    if is_causal:
        rows, columns = torch.arange(query.size(-2)), torch.arange(key.size(-2))
        scores = scores.masked_fill(rows.unsqueeze(-1) < columns, -math.inf)
    if attn_mask is not None:
        # A row that may attend to nothing gives zeros. Left masked, it would give NaN.
        is_seen = attn_mask if attn_mask.dtype is torch.bool else attn_mask != -math.inf
        is_empty = is_seen.any(-1, keepdim=True).logical_not()
        if attn_mask.dtype is torch.bool:
            scores = scores.masked_fill(is_seen.logical_or(is_empty).logical_not(), -math.inf)
        else:
            scores = scores + attn_mask.to(wide).masked_fill(is_empty, 0)
    weights = scores.softmax(-1)
    if dropout_p:
        weights = torch.native_dropout(weights, dropout_p, True)[0]
    result = _product(stacked(weights) if enable_gqa and is_masked else weights, value, False, False)
    result = unstacked(result) if enable_gqa else result
    return (result if attn_mask is None else result.masked_fill(is_empty, 0)).to(dtype)


def _multiply(
    left: torch.Tensor, right: torch.Tensor, transpose_left: bool, transpose_right: bool
) -> torch.Tensor:
    return (left.mT if transpose_left else left) @ (right.mT if transpose_right else right)


def _remember(ctx: Any, inputs: tuple[Any, ...], output: torch.Tensor) -> None:
    ctx.save_for_backward(*inputs[:2])
    ctx.transposes = inputs[2:]


def _gradients(ctx: Any, dy: torch.Tensor) -> tuple[Any, ...]:
    """For a product of the forward pass, which never transposes `left`."""
    (left, right), (_, is_transposed) = ctx.saved_tensors, ctx.transposes
    of_left = _product(dy, right, False, not is_transposed)
    of_right = _product(dy, left, True, False) if is_transposed else _product(left, dy, True, False)
    return of_left.sum_to_size(left.shape), of_right.sum_to_size(right.shape), None, None


# One BatchMatMul. PyTorch's own matmul traces to six calls, and with dynamic shapes to twenty operators.
_product = torch.library.custom_op("ge_run::product", _multiply, mutates_args=())
_product.register_fake(_multiply)
_product.register_autograd(_gradients, setup_context=_remember)


def add_converter(torchair: Any) -> None:
    @torchair.register_fx_node_ge_converter(torch.ops.ge_run.product.default)  # type: ignore[untyped-decorator]
    def convert(left: Any, right: Any, transpose_left: bool, transpose_right: bool) -> Any:
        return torchair.ge.custom_op("BatchMatMul", left, right, transpose_left, transpose_right)
