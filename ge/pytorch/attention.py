"""Tracing `scaled_dot_product_attention` as its formula. On a CPU it would become a call that no NPU sees."""

import math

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
    scores = _product(query, key.transpose(-2, -1), enable_gqa)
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
    result = _product(weights, value, enable_gqa)
    return (result if attn_mask is None else result.masked_fill(is_empty, 0)).to(dtype)


def _product(left: torch.Tensor, right: torch.Tensor, is_grouped: bool) -> torch.Tensor:
    """The heads of a group share one matrix of `right`, so their rows are stacked and it is not repeated."""
    if not is_grouped:
        return left @ right
    *batch, heads, rows, size = left.shape
    stacked = left.reshape(*batch, right.size(-3), heads // right.size(-3) * rows, size)
    return (stacked @ right).reshape(*batch, heads, rows, right.size(-1))
