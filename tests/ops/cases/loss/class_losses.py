import numpy as np
from scipy import special

from ...case import Case, Refusal, f16, f32, random
from ...gradient import Forward, Gradient

i32 = np.int32
SCORES, TARGETS, WEIGHTS = (
    f32([[-1, -2, -3], [-4, -np.inf, -6], [-7, -8, -9]]),
    i32([2, 0, 1]),
    f32([1, 2, 5]),
)
X, HOT = random(3, 3), np.eye(3)[TARGETS]
SMOOTHED = {"label_smoothing": 0.25, "ignore_index": 0}


def smoothed_entropy(x, t, w):
    log_probs = special.log_softmax(x, 1)
    losses = -((0.75 * HOT + 0.25 / 3) * w * log_probs).sum(1)[t != 0]
    return [np.array([losses.sum() / w[t[t != 0]].sum()]), log_probs, np.zeros(1), np.zeros((3, 3))]


def margins(x, _):
    first = sum(max(0, 1 - x[0, t] + x[0, 1]) for t in (2, 0))
    second = sum(max(0, 1 - x[1, 1] + x[1, c]) for c in (0, 2))
    return [np.array([first, second, 0]) / 3, i32([[1, 0, 1], [0, 1, 0], [0, 0, 0]])]


GRADIENTS = [
    entry
    for name in ("none", "sum", "mean")
    for entry in (
        Gradient(
            "NLLLossGrad",
            Forward(
                "NLLLoss",
                [random(2, 3, 2), i32([[0, 1], [2, 2]]), WEIGHTS],
                attrs={"reduction": name, "ignore_index": 1},
            ),
            lambda dy, x, t, w, y, total: [x, dy, t, w, total],
            note=name,
        ),
        Gradient(
            "CrossEntropyLossGrad",
            Forward("CrossEntropyLoss", [X, TARGETS, WEIGHTS], attrs=SMOOTHED | {"reduction": name}),
            lambda dy, x, t, w, y, log_prob, *_: [dy, log_prob, t, w],
            note=name,
        ),
    )
]

CASES = [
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
    Case(
        "NLLLoss",
        [SCORES, TARGETS, WEIGHTS],
        lambda x, t, w: [-x[range(3), t] @ w[t] / w[t].sum(), w[t].sum()],
    ),
    Case(
        "NLLLossGrad", [X, f32(2), TARGETS, WEIGHTS, f32(8)], lambda x, dy, t, w, total: -HOT * w * dy / total
    ),
    Case("NLLLossGrad", [X[0], f32(2), i32(-100), WEIGHTS, f32(0)], f32([0, 0, 0]), note="all ignored"),
    Refusal("NLLLossGrad", [X, WEIGHTS, TARGETS, WEIGHTS, f32(8)], "y_grad is .* must hold one value"),
    Case("CrossEntropyLoss", [X, TARGETS, WEIGHTS], smoothed_entropy, attrs=SMOOTHED),
    Refusal("CrossEntropyLoss", [X, TARGETS], "lse_square_scale", attrs={"lse_square_scale_for_zloss": 0.5}),
    Case("CrossEntropyLossGrad", [f32([2]), X, TARGETS], lambda dy, x, t: (np.exp(x) - HOT) * dy / 3),
    Case(
        "SparseSoftmaxCrossEntropyWithLogits",
        [X, TARGETS],
        lambda x, t: [special.logsumexp(x, 1) - x[range(3), t], special.softmax(x, 1) - HOT],
    ),
    Refusal("SparseSoftmaxCrossEntropyWithLogits", [X, i32([0, -1, 0])], r"labels\[1\] is -1"),
    Case(
        "MultilabelMarginLoss",
        [X, i32([[2, 0, -1], [1, -1, 2], [-1, 0, 0]])],
        margins,
        attrs={"reduction": "none"},
    ),
    Case("MultilabelMarginLoss", [f32([1, 3]), i32([0, -1])], [f32(1.5), i32([1, 0])], note="one sample"),
]
