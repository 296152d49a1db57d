import numpy as np

from ...attention import attention, from_blocks, named_case, named_refusal
from ...case import f16, f32, random

TABLE, LENGTHS, ENDS = np.int32([[3, 0, -1], [1, 4, 2]]), np.int32([3, 9]), np.int32([2, 5])
PAGING = {"block_table": TABLE, "actual_seq_lengths_query": ENDS}
SEQUENCE, VISIBLE = [0, 0, 1, 1, 1], [2, 3, 7, 8, 9]  # for each token
QUERY, CACHE = random(5, 4, 8, dtype=f16), random(5, 4, 1, 8, dtype=f16)
INDEXER = {"query": QUERY, "key": CACHE, "weights": random(5, 4, dtype=f16)}
PICKS = np.int32([[1, 0, -1], [0, -1, 1], [4, 0, 3], [-1, -1, -1], [4, 2, 1]])[:, None]
PICKED = [[0, 1], [0, 1], [0, 1, 6], [], [8, 4, 5, 2, 3]]  # in runs of 2
SPARSE = {
    "query": QUERY,
    "key": CACHE,
    "value": CACHE,
    "sparse_indices": PICKS,
    "query_rope": random(5, 4, 2, dtype=f16),
    "key_rope": random(5, 4, 1, 2, dtype=f16),
    "actual_seq_lengths_kv": LENGTHS,
    **PAGING,
}


def best(query, keys, weights):
    """The positions and the scores of a token's four best keys."""
    scores = [sum(w * max(q @ k[0], 0) for q, w in zip(query, weights, strict=True)) for k in keys]
    order = sorted(range(len(keys)), key=lambda j: -scores[j])[:4]
    return [order + [-1] * (4 - len(order))], [[scores[j] for j in order] + [-np.inf] * (4 - len(order))]


def paged_best(query, key, weights, **_):
    keys = (from_blocks(key, TABLE[b], count) for b, count in zip(SEQUENCE, VISIBLE, strict=True))
    return [*map(np.array, zip(*map(best, query, keys, weights), strict=True))]


def batched_best(query, key, weights):
    return [
        np.array([[best(q, key[0], w)[0] for q, w in zip(query[0], weights[0], strict=True)]]),
        np.zeros(0),
    ]


def paged_attention(query, key, value, query_rope, key_rope, **_):
    rows = []
    for at, (b, picked) in enumerate(zip(SEQUENCE, PICKED, strict=True)):
        k, v = (from_blocks(x, TABLE[b], LENGTHS[b]) for x in (np.concatenate([key, key_rope], -1), value))
        rows.append(
            attention(np.concatenate([query, query_rope], -1)[at : at + 1], k[picked], v[picked], 0.5)
        )
    output, maximum, total = map(np.concatenate, zip(*rows, strict=True))
    return [output, maximum[None], total[None]]


def batched_attention(query, key, value, sparse_indices):
    output = attention(query[0], key[0], value[0], 0.5, lambda i, j: j in sparse_indices[0, i, 0])[0]
    return [output[None], np.zeros(0), np.zeros(0)]


FLAT = CACHE.reshape(1, 20, 1, 8)
PAGED = {"scale_value": 0.5, "layout_query": "TND", "layout_kv": "PA_BSND"}
CASES = [
    named_case(
        "LightningIndexer",
        {**INDEXER, **PAGING, "actual_seq_lengths_key": LENGTHS},
        paged_best,
        "paged",
        {"layout_query": "TND", "layout_key": "PA_BSND", "sparse_count": 4, "return_values": True},
        types=(np.int32, f16),
    ),
    named_case(
        "LightningIndexer",
        {"query": QUERY[None], "key": FLAT, "weights": INDEXER["weights"][None]},
        batched_best,
        attrs={"sparse_count": 4, "sparse_mode": 0},
        types=(np.int32, f16),
    ),
    named_case(
        "SparseFlashAttention",
        SPARSE,
        paged_attention,
        "paged",
        {**PAGED, "sparse_block_size": 2, "return_softmax_lse": True},
        types=(f16, f32, f32),
    ),
    named_case(
        "SparseFlashAttention",
        {
            "query": QUERY[None],
            "key": FLAT,
            "value": -FLAT,
            "sparse_indices": np.int32([[[[at, 19 - at]] for at in range(5)]]),
        },
        batched_attention,
        attrs={"scale_value": 0.5, "sparse_mode": 0},
        types=(f16, f32, f32),
    ),
    named_refusal(
        "LightningIndexer", INDEXER, "needs the input 'actual_seq_lengths_query'", {"layout_query": "TND"}
    ),
    named_refusal(
        "SparseFlashAttention",
        SPARSE,
        "'block_table' needs the layout PA_BSND",
        PAGED | {"layout_kv": "BSND"},
    ),
    named_refusal("SparseFlashAttention", SPARSE, "'pre_tokens' is 4", PAGED | {"pre_tokens": 4}),
]
