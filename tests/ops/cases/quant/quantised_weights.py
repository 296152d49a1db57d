import numpy as np

from ...case import Case, Refusal, bf16, f16, f32, random
from ...quantised import q8, words

OP = "WeightQuantBatchMatmulV2"
X, W = random(3, 16), random(16, 8, dtype=np.int8, low=-8, high=8)
# Of few bits, so that a device which narrows x to float16 still has exact weights.
SCALE, OFFSET = (np.round(random(2, 8, seed=seed) * 4) / 4 for seed in (0, 1))
GROUPS = {"antiquant_group_size": 10}


def packed(w):
    """Eight values in each int32 along the last axis."""
    nibbles = w.reshape(len(w), -1, 8).astype(np.int64) % 16
    return (nibbles @ 16 ** np.arange(8)).astype(np.int32)


def by_groups(x, scale, offset):
    return sum(
        x[:, rows] @ (W[rows] + offset[g]) * scale[g] for g, rows in enumerate((slice(10), slice(10, 16)))
    )


CASES = [
    Case(
        OP,
        [X, W, SCALE[0], OFFSET[0], None, None, SCALE[1]],
        lambda x, w, s, o, _, __, b: x @ (w + o) * s + b,
    ),
    Case(
        OP, [X, packed(W), SCALE, OFFSET], lambda x, w, s, o: by_groups(x, s, o), attrs=GROUPS, note="along n"
    ),
    Case(OP, [X, packed(W.T).T, SCALE[:1]], lambda x, w, s: x @ W * s, note="along k"),
    Case(
        OP,
        [X.T, packed(W.T), SCALE.T, OFFSET.T],
        lambda x, w, s, o: by_groups(x.T, s.T, o.T),
        attrs=GROUPS | {"transpose_x": True, "transpose_weight": True},
        note="transposed",
    ),
    Case(
        OP,
        [X, W, words([0.5]), np.int32([3]), f32([])],
        lambda x, w, *_: x @ (w + 3) / 2,
        attrs={"dtype": 1},
        types=(f16,),
        note="packed scale",
    ),
    Case(
        OP,
        [X, W, SCALE[0], None, f32([3]), f32([-4])],
        lambda x, w, s, _, q, o: q8(x @ w * s * q + o),
        note="int8",
    ),
    # In bfloat16, 127.75 rounds to 128 and -127.25 to -127.
    Case(
        OP,
        [np.ones((1, 2), bf16), np.int8([[127], [-128]]), np.ones(1, bf16), np.full(1, 0.75, bf16)],
        np.ones((1, 1), bf16),
        rtol=0,
    ),
    Refusal(OP, [X, W, SCALE], r"antiquant_scale has shape \[16\]"),
    Refusal(OP, [X, W, SCALE], "in groups of 4 has 4", attrs={"antiquant_group_size": 4}),
    Refusal(OP, [X, W, SCALE[0]], "exactly when quant_scale", attrs={"dtype": 2}),
]
