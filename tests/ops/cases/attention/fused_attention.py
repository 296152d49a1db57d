import ml_dtypes
import numpy as np

from ...attention import attention, from_blocks, named_case, named_refusal, padded
from ...case import bf16, f16, f32, random

FUSED = "FusedInferAttentionScore"
HEADS = {"num_heads": 4, "num_key_value_heads": 2}
BSND = {**HEADS, "scale": 0.5, "input_layout": "BSND"}
Q, K, V = random(2, 3, 4, 8, dtype=f16), random(2, 6, 2, 8, dtype=f16), random(2, 6, 2, 4, dtype=f16)
QKV = {"query": Q, "key": K, "value": V}
ONE = {**QKV, "query": Q[:, :1]}
FIXED = np.triu(np.ones((8, 8), bool), 1)  # stands for the pattern of 2048 by 2048, which is not read
MASK = random(2, 1, 4, 7, dtype=bool)
TABLE, LENGTHS = np.int32([[3, 0, -1], [1, 4, 2]]), np.int64([5, 9])
CACHE_K, CACHE_V = (random(5, 4, 2, 32, dtype=bf16, seed=seed) for seed in (1, 2))
INT_K, INT_V = (random(5, 4, 2, 32, dtype=np.int8, low=-8, high=8, seed=seed) for seed in (1, 2))
DECODING = {"query": random(2, 1, 4, 32, dtype=bf16), "block_table": TABLE, "actual_seq_lengths_kv": LENGTHS}
NO_LSE = np.zeros(0)


def batch(query, key, value, sees=lambda b, i, j: True, queries=None, keys=None):
    """The output [B, S, N, D], and the statistics [B, N, S, 1]."""
    rows = []
    for b in range(len(query)):
        q, length = query[b][: queries and queries[b]], keys and keys[b]
        results = attention(q, key[b][:length], value[b][:length], 0.5, lambda i, j, b=b: sees(b, i, j))
        rows.append(
            [padded(x, query.shape[1], fill) for x, fill in zip(results, (0, -np.inf, 0), strict=True)]
        )
    output, *statistics = map(np.array, zip(*rows, strict=True))
    return output, *(x.swapaxes(1, 2)[..., None] for x in statistics)


def lse(maximum, total):
    return np.where(total > 0, maximum + np.log(np.maximum(total, 1e-9)), np.inf)


def fused(note, inputs, formula, dtype=None, **attrs):
    """`formula` gives the output alone, unless the case asks for `softmax_lse`."""
    both = formula if attrs.get("softmax_lse_flag") else lambda **given: [formula(**given), NO_LSE]
    return named_case(FUSED, inputs, both, note, BSND | attrs, types=(dtype or inputs["query"].dtype, f32))


def masked(note, sees, mask=FIXED, inputs=QKV, **attrs):
    """Sequences of 6 and 2 keys, so that the second has fewer keys than queries."""

    def formula(query, key, value, **_):
        output, *statistics = batch(query, key, value, sees, keys=[6, 2])
        return [output, lse(*statistics)]

    inputs = {**inputs, "atten_mask": mask, "actual_seq_lengths_kv": np.int64([6, 2, 99])}
    return fused(note, inputs, formula, softmax_lse_flag=True, **attrs)


def laid_out(x, layout):
    """`x` [B, S, N, D] in a layout. Along T the sequences are all as long."""
    if "T" in layout:
        return np.einsum(f"TND->{layout}", x.reshape(-1, *x.shape[2:]))
    return x.reshape(*x.shape[:2], -1) if layout == "BSH" else np.einsum(f"BSND->{layout}", x)


def restored(x, layout, shape):
    result = np.empty(shape)
    result.flat[laid_out(np.arange(result.size).reshape(shape), layout)] = x
    return result


def in_layout(layout):
    own, output = layout.split("_")[0], layout.split("_")[-1]
    inputs = {name: laid_out(x, own) for name, x in QKV.items()}
    if "T" in own:
        inputs |= {"actual_seq_lengths": np.int64([3, 6]), "actual_seq_lengths_kv": np.int64([6, 12])}

    def formula(**given):
        y, *statistics = batch(*(restored(given[name], own, x.shape) for name, x in QKV.items()))
        logs = lse(*statistics)
        return [laid_out(y, output), logs.swapaxes(1, 2).reshape(6, 4, 1) if "T" in own else logs]

    return fused(layout, inputs, formula, input_layout=layout, softmax_lse_flag=True)


def gathered(cache):
    return [from_blocks(cache, blocks, length) for blocks, length in zip(TABLE, LENGTHS, strict=True)]


def paged(note, store, load):
    inputs = {**DECODING, "key": store(CACHE_K), "value": store(CACHE_V)}

    def formula(query, key, value, **_):
        return batch(query, gathered(load(key)), gathered(load(value)))[0]

    return fused(note, inputs, formula, block_size=4)


def quantised(mode, shape, spread, dtype=np.int8):
    """`spread` makes of a scale one that broadcasts against the keys [S, N, D] of sequence b."""
    names = [f"{part}_antiquant_{term}" for part in ("key", "value") for term in ("scale", "offset")]
    terms = {name: random(*shape, low=0.1, high=0.3, seed=seed) for seed, name in enumerate(names)}
    caches = {"key": INT_K.reshape(5, 4, 64).astype(dtype), "value": INT_V.reshape(5, 4, 64).astype(dtype)}

    def formula(query, **given):
        def floats(name):
            scale, offset = (given[f"{name}_antiquant_{term}"] for term in ("scale", "offset"))
            stored = gathered(given[name].astype(float).reshape(5, 4, 2, 32))
            return [(x + spread(offset, b)) * spread(scale, b) for b, x in enumerate(stored)]

        return batch(query, floats("key"), floats("value"))[0]

    modes = {"key_antiquant_mode": mode, "value_antiquant_mode": mode}
    return fused(f"antiquant{mode}", DECODING | caches | terms, formula, **modes)


def uneven(query, key, value, **_):
    """Sequences of 2, 0 and 3 queries on 4, 1 and 3 keys, and one token of padding."""
    first = attention(query[:2], key[:4], value[:4], 0.5, lambda i, j: j <= i + 2)[0]
    return padded(
        np.concatenate([first, attention(query[2:5], key[5:8], value[5:8], 0.5, lambda i, j: j <= i)[0]]), 6
    )


def latent(query, key, query_rope, key_rope, dequant_scale_query=1, key_antiquant_scale=1, **given):
    keys = gathered(np.concatenate([key, key_rope], -1)[:, :, None] * key_antiquant_scale)
    values = gathered(given["value"][:, :, None] * given.get("value_antiquant_scale", 1))
    queries = np.concatenate([query, query_rope], -1) * np.expand_dims(dequant_scale_query, -1)
    return batch(queries, keys, values, lambda b, i, j: j <= i + LENGTHS[b] - 2)[0]


LATENT = {
    **DECODING,
    "query": random(2, 2, 4, 32, dtype=bf16),
    "key": CACHE_K[:, :, 0],
    "value": CACHE_K[:, :, 0],
    "query_rope": random(2, 2, 4, 8, dtype=bf16),
    "key_rope": random(5, 4, 8, dtype=bf16),
    "atten_mask": FIXED,
}
INT8_LATENT = {
    **LATENT,
    "query": random(2, 2, 4, 32, dtype=np.int8, low=-99, high=99),
    "key": INT_K[:, :, 0],
    "value": INT_K[:, :, 0],
    "dequant_scale_query": random(2, 2, 4, low=0.01, high=0.05),
    "key_antiquant_scale": f32([0.2]),
    "value_antiquant_scale": f32([0.3]),
}
LONG = {"query": random(1, 70, 64, 2), "key": random(1, 600, 1, 2), "value": random(1, 600, 1, 3)}


def long_band(query, key, value, **_):
    ahead = np.arange(600) - np.arange(70)[:, None] - 530
    weights = np.exp(0.5 * np.einsum("inD,jD->nij", query[0], key[0, :, 0])) * (
        (ahead >= -520) & (ahead <= 3)
    )
    return np.einsum("nij,jD->inD", weights / weights.sum(-1, keepdims=True), value[0, :, 0])[None]


def training(note, sees, extra, **attrs):
    def formula(query, key, value, **_):
        output, *statistics = batch(
            *(
                x.reshape(-1, 2, *y.shape[2:]).swapaxes(0, 1)
                for x, y in zip((query, key, value), (Q, K, V), strict=True)
            ),
            sees,
        )
        return [
            *(x.repeat(8, -1) for x in statistics),
            np.zeros((0,) * 4),
            laid_out(output, "BSH").swapaxes(0, 1),
        ]

    inputs = {name: laid_out(x, "BSH").swapaxes(0, 1) for name, x in QKV.items()} | extra
    attrs |= {"head_num": 4, "scale_value": 0.5, "input_layout": "SBH"}
    return named_case("FlashAttentionScore", inputs, formula, note, attrs, types=(f32, f32, f16, f16))


def training_along_t(query, key, value, **_):
    output, *statistics = batch(*(x.reshape(2, -1, *x.shape[1:]) for x in (query, key, value)))
    return [
        *(x.reshape(6, 4, 1).repeat(8, -1) for x in statistics),
        np.zeros((0,) * 4),
        laid_out(output, "TND"),
    ]


def refused(message, inputs=(), base=QKV, **attrs):
    return named_refusal(FUSED, base | dict(inputs), message, BSND | attrs)


OLDER = {**HEADS, "scale_value": 0.5, "input_layout": "BSND"}
PAGED = {**DECODING, "key": CACHE_K.swapaxes(1, 2), "value": CACHE_V.swapaxes(1, 2)}
LEAD = (3, -1)
CASES = [
    *map(
        in_layout,
        ("BSH", "BSND", "BNSD", "TND", "NTD", "BNSD_BSND", "BSH_BNSD", "BSND_NBSD", "TND_NTD", "NTD_TND"),
    ),
    fused("no-mask", QKV, lambda **x: batch(**x)[0], pre_tokens=0, next_tokens=0),
    masked(
        "mode0", lambda b, i, j: not MASK[b, 0, i, j] and -1 <= j - i <= 2, MASK, pre_tokens=1, next_tokens=2
    ),
    masked(
        "mode1",
        lambda b, i, j: not MASK[0, 0, i, j],
        MASK[0, 0].astype(np.int8),
        sparse_mode=1,
        next_tokens=0,
    ),
    masked("mode2", lambda b, i, j: j <= i, sparse_mode=2),
    masked("mode3", lambda b, i, j: j <= i + LEAD[b], sparse_mode=3),
    masked("mode4", lambda b, i, j: -2 <= j - i - LEAD[b] <= -1, sparse_mode=4, pre_tokens=2, next_tokens=-1),
    masked("one-token", lambda b, i, j: not MASK[b, 0, 1, j], MASK[:, 0, 1], ONE, next_tokens=0),
    masked("one-token-mode2", lambda b, i, j: True, inputs=ONE, sparse_mode=2),
    fused(
        "padded-queries",
        {**QKV, "actual_seq_lengths": np.int64([2, 0]), "actual_seq_lengths_kv": np.int64([4])},
        lambda query, key, value, **_: batch(query, key, value, queries=[2, 0], keys=[4, 4])[0],
    ),
    fused("no-keys", {"query": Q, "key": K[:, :0], "value": V[:, :0]}, lambda **_: np.zeros((2, 3, 4, 4))),
    fused("no-queries", {**QKV, "query": Q[:, :0]}, lambda **_: np.zeros((2, 0, 4, 4))),
    fused(
        "lists",
        {**ONE, "key": [K[:1], K[1:, :2]], "value": [V[:1], V[1:, :2]]},
        lambda query, key, value: batch(query, [x[0] for x in key], [x[0] for x in value])[0],
    ),
    fused(
        "uneven",
        {name: laid_out(x, "TND") for name, x in QKV.items()}
        | {
            "actual_seq_lengths": np.int64([2, 2, 5]),
            "actual_seq_lengths_kv": np.int64([4, 5, 8]),
            "atten_mask": FIXED,
        },
        uneven,
        input_layout="TND",
        sparse_mode=3,
    ),
    fused(
        "several-blocks",
        {**LONG, "atten_mask": FIXED},
        long_band,
        num_heads=64,
        num_key_value_heads=1,
        sparse_mode=4,
        pre_tokens=520,
        next_tokens=3,
    ),
    paged("paged3", lambda x: x.reshape(5, 4, 64), lambda x: x.reshape(5, 4, 2, 32)),
    paged("paged4", lambda x: x.swapaxes(1, 2), lambda x: x.swapaxes(1, 2)),
    paged(
        "nz",
        lambda x: np.stack([x[..., :16], x[..., 16:]], 1).transpose(0, 3, 1, 2, 4),
        lambda x: np.concatenate([x[:, :, 0], x[:, :, 1]], -1).swapaxes(1, 2),
    ),
    quantised(0, (1, 2, 1, 32), lambda x, b: x[0, :, 0]),
    quantised(0, (1,), lambda x, b: x, ml_dtypes.int4),
    quantised(1, (1, 2, 12), lambda x, b: x[0, b, : LENGTHS[b], None, None]),
    quantised(2, (2,), lambda x, b: x[:, None]),
    quantised(3, (2, 2, 12), lambda x, b: x[b].T[: LENGTHS[b], :, None]),
    quantised(3, (2, 2, 12, 1), lambda x, b: x[b].swapaxes(0, 1)[: LENGTHS[b]]),
    quantised(4, (5, 4), lambda x, b: gathered(x)[b][:, None, None]),
    quantised(5, (5, 2, 4), lambda x, b: gathered(x.swapaxes(1, 2))[b][..., None]),
    fused("rope", LATENT, latent, num_key_value_heads=1, sparse_mode=3),
    fused("int8-query", INT8_LATENT, latent, bf16, num_key_value_heads=1, sparse_mode=3, query_quant_mode=3),
    fused("out-dtype", INT8_LATENT, latent, f16, num_key_value_heads=1, sparse_mode=3, out_dtype=5),
    named_case(
        "PromptFlashAttention",
        {**QKV, "atten_mask": np.zeros((3, 6), bool)},
        lambda atten_mask, **x: batch(**x, sees=lambda b, i, j: j <= i)[0],
        attrs=OLDER,
    ),
    named_case(
        "IncreFlashAttention",
        {
            "query": DECODING["query"],
            "key": INT_K[:2],
            "value": INT_V[:2],
            "actual_seq_lengths": np.int64([3, 1]),
            "antiquant_scale": random(2, 2, 32, dtype=bf16, low=0.1, high=0.3),
        },
        lambda query, key, value, antiquant_scale, **_: batch(
            query, key * antiquant_scale[0], value * antiquant_scale[1], keys=[3, 1]
        )[0],
        attrs=OLDER,
    ),
    *(
        named_case(
            "FlashAttentionScore",
            {name: laid_out(x, "TND") for name, x in QKV.items()}
            | {"actual_seq_qlen": np.int64([3, 6, *idle]), "actual_seq_kvlen": np.int64([6, 12, *idle])},
            training_along_t,
            f"TND-{len(idle)}-idle",
            {"head_num": 4, "scale_value": 0.5, "input_layout": "TND"},
            types=(f32, f32, f16, f16),
        )
        for idle in ([], [0, 0])
    ),
    training("no-mask", lambda b, i, j: True, {"q_start_idx": np.int64(0)}, sparse_mode=2),
    training(
        "prefix",
        lambda b, i, j: j <= i + 3 or j < (5, 3)[b],
        {"atten_mask": FIXED, "prefix": np.int64([5, 3])},
        sparse_mode=6,
    ),
    *(
        refused(f"'{name}' is connected, but is not implemented", {name: f32([1])})
        for name in ("pse_shift", "quant_scale2", "kv_padding_size", "key_shared_prefix", "learnable_sink")
    ),
    refused(
        "key_antiquant_scale has shape .* mode 0 calls for",
        {"key": K.astype(np.int8), "key_antiquant_scale": f32([1, 2, 3])},
    ),
    refused("'sparse_mode' is 9", sparse_mode=9),
    refused("query has shape .* but the number of heads is 2", num_heads=2),
    refused("the layout BSH has 3 axes", input_layout="BSH"),
    refused("a head of query has size 8, but one of key 4", {"key": V}),
    refused("key has 6 tokens of 2 heads, but .* has 5", {"value": V[:, :5]}),
    refused("key has 1 sequences, but query has 2", {"key": K[:1]}),
    refused(r"actual_seq_lengths_kv\[1\] is 7, but .* 0 to 6", {"actual_seq_lengths_kv": np.int64([6, 7])}),
    refused("atten_mask has shape .* cover 3 queries and 6 keys", {"atten_mask": FIXED[:, :5]}),
    refused("query_rope and key_rope must be given together", {"query_rope": Q}),
    refused("a quantised key and its antiquant scale", {"key": K.astype(np.int8)}),
    refused(
        "TND needs the input 'actual_seq_lengths'",
        {"query": Q[0], "key": K[0], "value": V[0]},
        input_layout="TND",
    ),
    refused(r"block_table\[0\]\[2\] is -1", {"actual_seq_lengths_kv": np.int64([9, 9])}, PAGED),
    refused("needs the inputs 'block_table' and", {"actual_seq_lengths_kv": None}, PAGED),
    refused("block_size is 8, but key has blocks of 4", base=PAGED, block_size=8),
    named_refusal("IncreFlashAttention", QKV, "query has 3 tokens for each sequence", OLDER),
    named_refusal(
        "FlashAttentionScore",
        QKV,
        "'keep_prob' is 0.5",
        {"head_num": 4, "input_layout": "BSND", "keep_prob": 0.5},
    ),
]
