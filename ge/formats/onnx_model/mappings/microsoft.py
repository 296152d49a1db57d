"""The fused operators that ONNX Runtime's optimisers write."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

from ....error import UnsupportedError
from ....graph import DataType
from ..builder import Dim, Value
from ..table import Call, choose, maps_vendor
from .convolution import plain_convolution
from .matrix import gemm, mat_mul, scaled_product
from .windows import WINDOW_ATTRS

maps_microsoft = partial(maps_vendor, domain="com.microsoft")

_PLAIN_ACTIVATIONS = ("Relu", "Sigmoid", "Softplus", "Softsign", "Tanh")


def _wide_sum(x: Value, *others: Value | None) -> Value:
    return sum((each.widened() for each in others if each), x.widened())


@maps_microsoft("BiasGelu", "FastGelu", "Gelu")
def gelu(call: Call, x: Value, bias: Value | None = None) -> Value:
    approximate = "tanh" if call.type == "FastGelu" else "none"
    return (_wide_sum(x, bias) if bias else x).op("GeluV2", approximate=approximate).cast(x.dtype)


@maps_microsoft("QuickGelu")
def quick_gelu(call: Call, x: Value, *, alpha: float = 1.702) -> Value:
    return x.op("Swish", scale=alpha)


def _activated(x: Value, activation: str, parameters: Sequence[float]) -> Value:
    """`parameters` are the activation's attributes, in the order of ONNX's definition."""
    match activation, parameters:
        case "", _:
            return x
        case name, _ if name in _PLAIN_ACTIVATIONS:
            return x.op(name)
        case "LeakyRelu", [alpha, *_]:
            return x.op("LeakyRelu", negative_slope=alpha)
        case "HardSigmoid", [alpha, beta, *_]:
            return x.op("HardSigmoid", alpha=alpha, beta=beta)
        case "Elu", [alpha, *_]:
            return x.op("Elu", alpha=alpha)
        case "Clip", [low, high]:
            return x.op("Maximum", x.like(low)).op("Minimum", x.like(high))
    raise UnsupportedError(
        f"activation {activation!r} with the parameters {[*parameters]} is not implemented"
    )


@maps_microsoft("FusedConv", like="Conv", also=("group", *WINDOW_ATTRS))
def fused_conv(
    call: Call,
    x: Value,
    filter: Value,
    bias: Value | None = None,
    residual: Value | None = None,
    *,
    activation: str = "",
    activation_params: list[float] | None = None,
    **attrs: Any,
) -> Value:
    y = plain_convolution(x, filter, bias, **attrs)
    return _activated(y + residual if residual else y, activation, activation_params or [])


@maps_microsoft("FusedGemm", like="Gemm", also=("alpha", "beta", "transA", "transB"))
def fused_gemm(
    call: Call,
    a: Value,
    b: Value,
    c: Value | None = None,
    *,
    activation: str = "",
    activation_alpha: float | None = None,
    activation_beta: float | None = None,
    **attrs: Any,
) -> Value:
    y = gemm(call, a, b, c, **attrs)
    assert isinstance(y, Value)
    return _activated(
        y, activation, [each for each in (activation_alpha, activation_beta) if each is not None]
    )


def _transposed(x: Value, matrices: int, batch: int) -> Value:
    """With `batch`, the first axis holds the rows, and the batch follows it."""
    if not (matrices or batch) or x.rank < 2:
        return x
    *others, rows, columns = [*range(1, x.rank - 1), 0, x.rank - 1] if batch else range(x.rank)
    return x.op("Transpose", [*others, columns, rows] if matrices else [*others, rows, columns])


@maps_microsoft("FusedMatMul")
def fused_mat_mul(
    call: Call,
    a: Value,
    b: Value,
    *,
    alpha: float = 1.0,
    transA: int = 0,
    transB: int = 0,
    transBatchA: int = 0,
    transBatchB: int = 0,
) -> Value:
    a, b = _transposed(a, transA, transBatchA), _transposed(b, transB, transBatchB)
    return (
        mat_mul(call, a, b)
        if alpha == 1
        else scaled_product(partial(mat_mul, call), a, b, alpha).cast(a.dtype)
    )


def _layer_norm(call: Call, x: Value, scale: Value, bias: Value | None, epsilon: float) -> list[Value]:
    """Along the last axis of a wide `x`. The mean and the inverse deviation follow the result."""
    y, *statistics = call.builder.node(
        "LayerNormV4", x, scale.dims(), scale.widened(), bias and bias.widened(), epsilon=epsilon
    )
    return [y.cast(scale.dtype), *(each.cast(DataType.DT_FLOAT) for each in statistics)]


@maps_microsoft("SkipLayerNormalization")
def skip_layer_normalization(
    call: Call,
    x: Value,
    skip: Value,
    scale: Value,
    shift: Value | None = None,
    bias: Value | None = None,
    *,
    epsilon: float = 1e-12,
) -> list[Value]:
    total = _wide_sum(x, skip, bias)
    results = _layer_norm(call, total, scale, shift, epsilon)
    return [*results, total.cast(x.dtype)] if call.output_count > 3 else results


@maps_vendor("SimplifiedLayerNormalization")
def simplified_layer_normalization(
    call: Call, x: Value, scale: Value, *, axis: int = -1, epsilon: float = 1e-5, stash_type: int = 1
) -> list[Value]:
    """ONNX Runtime keeps this one in ONNX's own domain."""
    choose("stash_type", stash_type, {1: DataType.DT_FLOAT})
    weights = scale.cast(x.widened().dtype).op("Expand", x.dims().slice(axis, None))
    y, inverse = call.builder.node("RmsNorm", x.widened(), weights, epsilon=epsilon)
    return [y.cast(scale.dtype), inverse]


@maps_microsoft("SkipSimplifiedLayerNormalization")
def skip_simplified_layer_normalization(
    call: Call, x: Value, skip: Value, scale: Value, bias: Value | None = None, *, epsilon: float = 1e-12
) -> list[Value]:
    """No mean is taken out, so the second output is zero."""
    total = _wide_sum(x, skip, bias)
    y, inverse = simplified_layer_normalization(call, total, scale, epsilon=epsilon)
    return [y, inverse.op("ZerosLike"), inverse, total.cast(x.dtype)] if call.output_count > 1 else [y]


@maps_microsoft("EmbedLayerNormalization")
def embed_layer_normalization(
    call: Call,
    tokens: Value,
    segments: Value | None,
    token_table: Value,
    position_table: Value,
    segment_table: Value | None,
    scale: Value,
    shift: Value,
    mask: Value | None = None,
    positions: Value | None = None,
    *,
    epsilon: float = 1e-12,
    mask_index_type: int = 1,
) -> list[Value]:
    """The second output counts the tokens that the mask keeps. `mask_index_type` says only if it is there."""
    places = position_table.take(positions or call.builder.arange(tokens.dim(1)))
    total = _wide_sum(
        token_table.take(tokens), places, segments and segment_table and segment_table.take(segments)
    )
    kept = (mask.op("Equal", mask.like(1)) if mask else tokens.op("ZerosLike")).cast(DataType.DT_INT32)
    return [
        _layer_norm(call, total, scale, shift, epsilon)[0],
        kept.op("ReduceSum", [1]),
        total.cast(scale.dtype),
    ]


def _visible_keys(mask: Value, keys: Value, batch: Dim) -> Value:
    """From lengths, keys, or keys for each query, to what broadcasts to [batch, head, query, key]."""
    if mask.rank == 1:
        return keys < mask.cast(keys.dtype).reshape([batch, 1, 1, 1])
    return (mask >= 1).unsqueeze(*choose("the rank of mask_index", mask.rank, {2: (1, 2), 3: (1,)}))


@maps_microsoft("Attention")
def attention(
    call: Call,
    x: Value,
    weights: Value,
    bias: Value | None = None,
    mask: Value | None = None,
    past: Value | None = None,
    attention_bias: Value | None = None,
    *,
    num_heads: int,
    mask_filter_value: float = -10000.0,
    qkv_hidden_sizes: list[int] | None = None,
    scale: float = 0.0,
    unidirectional: int = 0,
) -> Value:
    """Self-attention, with the three projections side by side in `weights`."""
    if past:
        raise UnsupportedError("input 'past' is not implemented")
    builder, sizes = call.builder, qkv_hidden_sizes or [weights.shape[1] // 3] * 3
    if min(sizes) < 0:
        raise UnsupportedError("the size of the weights is not known before the run")
    leading = x.dim(0), x.dim(1)
    projected = _wide_sum(mat_mul(call, x.widened(), weights.widened()), bias)
    query, key, value = (
        part.reshape([*leading, num_heads, size // num_heads]).op("Transpose", [0, 2, 1, 3])
        for part, size in zip(
            builder.node("SplitV", projected, sizes, 2, num_split=3, output_count=3), sizes, strict=True
        )
    )
    factor = scale or 1 / math.sqrt(sizes[0] // num_heads)
    scores, keys = (query * factor).op("BatchMatMulV2", key, adj_x2=True), builder.arange(x.dim(1))
    if mask:
        scores += _visible_keys(mask, keys, leading[0]).where(scores.like(0), mask_filter_value)
    scores = _wide_sum(scores, attention_bias)
    if unidirectional:
        scores = (keys.unsqueeze(1) >= keys).where(scores, -math.inf)
    heads = scores.op("SoftmaxV2", axes=[-1]).op("BatchMatMulV2", value)
    return heads.op("Transpose", [0, 2, 1, 3]).reshape([*leading, sizes[2]]).cast(x.dtype)
