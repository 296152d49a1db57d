import numpy as np

from ...case import Case, Refusal, f16, f32, random

i32 = np.int32
SCORES, TARGETS, WEIGHTS = (
    f32([[-1, -2, -3], [-4, -np.inf, -6], [-7, -8, -9]]),
    i32([2, 0, 1]),
    f32([1, 2, 5]),
)

CASES = [
    Case("MseLoss", [f32([1, 2]), f32([0, 5])], f32(5)),
    Case("MseLoss", [f16([1, 2]), f16([0, 5])], f16(10), attrs={"reduction": "sum"}),
    Case("MseLoss", [f32([[1], [2]]), f32([0, 5])], f32([[1, 16], [4, 9]]), attrs={"reduction": "none"}),
    Case("MseLoss", [f32([]), f32([])], f32(np.nan), note="empty"),
    Refusal("MseLoss", [f32(1), f32(1)], "'reduction'", attrs={"reduction": "max"}),
    Case("NLLLoss", [SCORES, TARGETS], [f32(5), f32(3)]),
    Case("NLLLoss", [SCORES, TARGETS, WEIGHTS], [f32((15 + 4 + 16) / 8), f32(8)], note="weighted"),
    Case("NLLLoss", [f16(SCORES), i32([2, -100, 0])], [f16(10), f16(2)], attrs={"reduction": "sum"}),
    Case(
        "NLLLoss",
        [SCORES, i32([2, 1, 0])],
        [f32([3, 0, 7]), f32(2)],
        attrs={"reduction": "none", "ignore_index": 1},
        note="ignored",
    ),
    Case("NLLLoss", [SCORES[0], i32(1)], [f32(2), f32(1)], note="one sample"),
    Case("NLLLoss", [SCORES[None], TARGETS[None] % 2], [f32(3), f32(3)], note="a row of samples"),
    Case("NLLLoss", [random(0, 3), i32([])], [f32(0), f32(0)], attrs={"reduction": "sum"}, note="empty"),
    Refusal("NLLLoss", [SCORES, i32([0, 3, 0])], r"target\[1\] is 3"),
    Refusal("NLLLoss", [SCORES, TARGETS[:2]], r"calls for the shape \[3\]"),
    Refusal("NLLLoss", [SCORES, TARGETS, WEIGHTS[:2]], "x has 3 classes"),
    Case("MseLoss", [random(5), random(5, seed=1)], lambda a, b: np.mean((a - b) ** 2)),
    Case(
        "NLLLoss",
        [SCORES, TARGETS, WEIGHTS],
        lambda x, t, w: [-x[range(3), t] @ w[t] / w[t].sum(), w[t].sum()],
    ),
]
