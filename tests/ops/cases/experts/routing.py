import numpy as np

from ...case import Case, Refusal, f16, f32, random

i8, i32, i64 = np.int8, np.int32, np.int64
X, SCALES, SMOOTH = random(3, 4), random(3), random(2, 4, seed=1)
IDS = i32([[2, 0], [1, 2], [2, 3]])
TOKENS, ROWS = [0, 1, 0, 1, 2, 2], i32([2, 0, 1, 3, 4, 5])  # of each row; of each choice
NONE = np.zeros(0, i32)
COUNTED = {"expert_num": 5, "expert_tokens_num_flag": True}
RANGE = COUNTED | {"active_expert_range": [1, 3]}
DROP = {"expert_num": 5, "expert_capacity": 2, "drop_pad_mode": 1}
KEPT, KEPT_ROWS = [0, -1, 1, -1, 0, 1, 2, -1, -1, -1], i32([4, 0, 2, 5, -1, 6])
IN_RANGE = [1, 0, 1, 2, -1, -1]


def rows(x, tokens):
    """The token -1 is zeros."""
    return np.concatenate([x, np.zeros_like(x[:1])])[tokens]


def dynamic(x):
    scale = np.abs(x).max(-1) / 127
    return i8(np.rint(x / np.maximum(scale, 1e-30)[..., None])), scale


def smoothed(x, ids, smooth):
    y, scale = dynamic(rows(x, IN_RANGE) * smooth[[0, 1, 1, 1, 0, 0] if len(smooth) > 1 else [0]])
    return [y, i32([1, -1, 0, 2, 3, -1]), i64([1, 4]), scale]


CASES = [
    Case(
        "MoeInitRouting",
        [X, i32([[0, 3], [1, 4], [2, 5]]), IDS],
        [X[TOKENS[:4]], i32([2, 1, 4, 0, 3, 5]), i32([0, 1, 2, 2, 2, 3])],
        attrs={"active_num": 2},
    ),
    Refusal("MoeInitRouting", [X, IDS, IDS], "each number from 0 to 5 once", attrs={"active_num": 3}),
    Case("MoeComputeExpertTokens", [i32([0, 2, 2, 4])], i32([1, 1, 3, 3]), attrs={"num_experts": 4}),
    Refusal("MoeComputeExpertTokens", [i32([1, 0])], "ascending order", attrs={"num_experts": 4}),
    Case(
        "MoeInitRoutingV2",
        [X, IDS],
        [X[TOKENS[:4]], ROWS, NONE, NONE],
        attrs={"active_num": 4},
        note="active",
    ),
    *(
        Case(
            "MoeInitRoutingV2",
            [f16(X), IDS],
            [f16(X)[TOKENS], ROWS, i32(counts), NONE],
            attrs={"expert_num": 5, "expert_tokens_count_or_cumsum_flag": flag},
            note=f"flag{flag}",
        )
        for flag, counts in ((1, [1, 2, 5, 6, 6]), (2, [1, 1, 3, 1, 0]))
    ),
    Case(
        "MoeInitRoutingV2",
        [X, IDS],
        [rows(X, KEPT).reshape(5, 2, 4), KEPT_ROWS, NONE, i32([1, 1, 3, 1, 0])],
        attrs=DROP | {"expert_tokens_before_capacity_flag": True},
        note="dropped",
    ),
    Case(
        "MoeInitRoutingV3", [X, IDS], lambda x, ids: [x[TOKENS], ROWS, i64([]), np.zeros(6)], note="defaults"
    ),
    Case(
        "MoeInitRoutingV3",
        [X[:0], IDS[:0]],
        [X[:0], NONE, i64([0] * 5), f32([])],
        attrs=COUNTED | {"quant_mode": -1},
        note="empty",
    ),
    Case(
        "MoeInitRoutingV3",
        [i8(X * 50), IDS, SCALES],
        [
            rows(i8(X * 50), IN_RANGE),
            i32([2, 0, 3, 4, 5, 1]),
            i64([[1, 1], [2, 3], [0, 0], [0, 0], [0, 0]]),
            rows(SCALES, IN_RANGE),
        ],
        attrs=RANGE | {"row_idx_type": 1, "expert_tokens_num_type": 2},
        note="pairs",
    ),
    *(
        Case(
            "MoeInitRoutingV3",
            [X, IDS, each],
            smoothed,
            attrs=RANGE | {"quant_mode": 1},
            note=f"smooth{len(each)}",
        )
        for each in (SMOOTH, SMOOTH[:1])
    ),
    Case(
        "MoeInitRoutingV3",
        [X, IDS],
        lambda x, ids: [
            dynamic(rows(x, KEPT))[0].reshape(5, 2, 4),
            KEPT_ROWS,
            i64([1, 1, 3, 1, 0]),
            dynamic(rows(x, KEPT))[1],
        ],
        attrs=COUNTED | DROP | {"quant_mode": 1},
        note="dropped",
    ),
    Case(
        "MoeInitRoutingV3",
        [f32([[1.2501, 100, -3]]), i32([[0]]), f32([2]), f32([0])],
        [i8([[2, 127, -6]]), i32([0]), i64([]), f32([0])],
        attrs={"quant_mode": 0},
        note="static-in-float16",
    ),
    Refusal("MoeInitRoutingV3", [X, IDS], "'quant_mode' is 3", attrs={"quant_mode": 3}),
    Refusal("MoeInitRoutingV3", [X, IDS], "'scale' is not connected", attrs={"quant_mode": 0}),
    Refusal("MoeInitRoutingV3", [X, IDS], "expert_num is -1", attrs={"expert_tokens_num_flag": True}),
    Refusal("MoeInitRoutingV3", [X, IDS], "active_expert_range", attrs=RANGE | {"expert_num": 2}),
    Refusal("MoeInitRoutingV3", [X, IDS[:2]], "a row for each token"),
    Case(
        "MoeReRouting",
        [X[TOKENS], i64([[1, 2], [2, 1]]), SCALES[TOKENS]],
        [X[[0, 1, 2, 1, 0, 2]], SCALES[[0, 1, 2, 1, 0, 2]], i32([0, 3, 4, 1, 2, 5]), i64([3, 3])],
    ),
    Case(
        "MoeReRouting",
        [i8([[1], [2], [3]]), i32([[0, 2], [1, 0]])],
        [i8([[3], [1], [2]]), f32([0, 0, 0]), i32([1, 2, 0]), i32([1, 3])],
        attrs={"idx_type": 1, "expert_token_num_type": 0},
    ),
    Refusal("MoeReRouting", [X, i32([[2, 2]])], "counts of at most 3 rows"),
]
