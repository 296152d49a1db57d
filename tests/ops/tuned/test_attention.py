import numpy as np
import pytest

import ge

from ..attention import named_case
from ..case import bf16, f16, f32, random
from .running import assert_close

LENGTHS, BLOCK = np.int64([601, 0, 37]), 16
TABLE = np.random.default_rng(0).permutation(3 * 38).astype(np.int32).reshape(3, 38)
ORDERS = {
    "by token": lambda x: x.reshape(*x.shape[:2], -1),
    "by head": lambda x: x.swapaxes(1, 2).copy(),
    "nz": lambda x: x.reshape(*x.shape[:3], -1, 16).transpose(0, 2, 3, 1, 4).copy(),
}


@pytest.mark.parametrize(
    ("order", "dtype", "tokens", "attrs"),
    [
        ("by token", bf16, 1, {"sparse_mode": 1}),
        ("by head", f32, 3, {"sparse_mode": 4, "pre_tokens": 300, "next_tokens": 0}),
        ("nz", f16, 2, {"sparse_mode": 3}),
    ],
)
def test_decoding_agrees_with_the_reference_on_any_number_of_threads(
    order, dtype, tokens, attrs, monkeypatch
):
    def cache(width, seed):
        x = random(TABLE.size, BLOCK, 2, width, dtype=dtype, seed=seed)
        x[TABLE[0, -1], 601 % BLOCK :] = np.nan  # past the end of a sequence
        return ORDERS[order](x)

    inputs = {
        "query": random(3, tokens, 6, 32, dtype=dtype),
        "query_rope": random(3, tokens, 6, 16, dtype=dtype),
        "key": cache(32, 1),
        "key_rope": cache(16, 2),
        "value": cache(48, 3),
        "atten_mask": random(3, tokens, 608, dtype=bool),
        "actual_seq_lengths_kv": LENGTHS,
        "block_table": TABLE,
    }
    attrs |= {"num_heads": 6, "num_key_value_heads": 2, "input_layout": "BSND", "softmax_lse_flag": True}
    case = named_case("FusedInferAttentionScore", inputs, None, attrs=attrs)
    monkeypatch.setattr("ge.ops.tuned.attention.attend", None)  # nothing may fall back on the reference
    alone, shared, reference = (
        [
            y.numpy()
            for y in ge.run(case.graph(), case.arrays, {"ge.run.kernels": kernels, "ge.run.threads": threads})
        ]
        for kernels, threads in (("tuned", "1"), ("tuned", "3"), ("reference", "1"))
    )
    assert [y.tobytes() for y in alone] == [y.tobytes() for y in shared]
    assert np.isfinite(alone[0].astype(f32)).all()
    assert_close(alone[0], reference[0], {bf16: 2**-7, f16: 2**-10, f32: 0}[dtype], 2e-5)
    assert_close(alone[1], reference[1], 1e-6)
