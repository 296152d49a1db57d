"""Decode two sequences token by token, with grouped-query attention on a paged cache.

As in a graph from torchair, the step writes into the caches that it is fed and does not return them.
The sample then saves the graph and one more step's tensors, as step.air and step.npz.
"""

from typing import Any

import numpy as np

import ge
from ge.es import GraphBuilder
from ge.es.all import FusedInferAttentionScore, Reshape, ScatterPaKvCache

HEADS, KEY_HEADS, WIDTH, BLOCK, STEPS = 4, 2, 16, 4, 5
TABLE = np.int32([[2, 0], [1, 3]])  # the blocks of each sequence
CACHE = (TABLE.size, BLOCK, KEY_HEADS, WIDTH)


def decode_step(example: dict[str, Any]) -> ge.Graph:
    builder = GraphBuilder("step")
    query, key, value, keys, values, slots, lengths, table = (
        builder.create_input(at, name=name, data_type=ge.Tensor(x).get_data_type(), shape=x.shape)
        for at, (name, x) in enumerate(example.items())
    )
    by_token = builder.create_const_int64([-1, BLOCK, KEY_HEADS * WIDTH], [3])
    keys, values = (Reshape(cache, by_token) for cache in ScatterPaKvCache(key, keys, slots, value, values))
    attention, _ = FusedInferAttentionScore(
        query,
        [keys],
        [values],
        actual_seq_lengths=builder.create_const_int64([1, 2], [2]),  # running totals: one query each
        actual_seq_lengths_kv=lengths,
        block_table=table,
        num_heads=HEADS,
        num_key_value_heads=KEY_HEADS,
        scale=WIDTH**-0.5,
        input_layout="TND",
        block_size=BLOCK,
    )
    return builder.build_and_reset([attention])


def plain_attention(query: Any, keys: Any, values: Any) -> Any:
    """In float64, on keys and values [tokens, sequences, heads, width] that are in no cache."""
    keys, values = (np.repeat(x, HEADS // KEY_HEADS, axis=2).astype(float) for x in (keys, values))
    weights = np.exp(np.einsum("bnd,sbnd->sbn", query, keys) * WIDTH**-0.5)
    return np.einsum("sbn,sbnd->bnd", weights / weights.sum(axis=0), values)


def main() -> None:
    rng = np.random.default_rng(0)
    queries, keys, values = (
        rng.standard_normal((STEPS + 1, len(TABLE), heads, WIDTH)).astype(np.float16)
        for heads in (HEADS, KEY_HEADS, KEY_HEADS)
    )
    caches = {"keys": np.zeros(CACHE, np.float16), "values": np.zeros(CACHE, np.float16)}

    def inputs(step: int) -> dict[str, Any]:
        slots = TABLE[:, step // BLOCK] * BLOCK + step % BLOCK
        tokens = {"query": queries[step], "key": keys[step], "value": values[step]}
        return {**tokens, **caches, "slots": slots, "lengths": np.full(len(TABLE), step + 1), "table": TABLE}

    def expected(step: int) -> Any:
        return plain_attention(queries[step], keys[: step + 1], values[: step + 1])

    graph = decode_step(inputs(0))
    with ge.Session({"ge.run.updateInputs": "1"}) as session:
        session.add_graph(0, graph)
        for step in range(STEPS):
            (attention,) = session.run_graph(0, list(inputs(step).values()))
            is_close = np.allclose(attention.numpy(), expected(step), atol=0.01)
            print(f"step {step}: within 0.01 of attention over all {step + 1} tokens: {is_close}")

    stored = {f"input_{at}": x for at, x in enumerate(inputs(STEPS).values())}
    for at, rows in ((3, keys), (4, values)):
        stored[f"after_{at}"] = after = stored[f"input_{at}"].copy()
        after[TABLE[:, STEPS // BLOCK], STEPS % BLOCK] = rows[STEPS]
    ge.save(graph, "step.air")
    np.savez("step.npz", output_0=expected(STEPS).astype(np.float16), **stored)


if __name__ == "__main__":
    main()
