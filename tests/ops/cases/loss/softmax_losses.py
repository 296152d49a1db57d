import numpy as np
from scipy import special

from ...case import Case, Refusal, f32, random
from ...gradient import Forward, Gradient

X, W, P = random(3, 4), random(3, 4, low=0.5, seed=1), random(3, 4, low=0.1, high=0.9)
CLASSES = [2, 0, 3]
HOT, PEAKS = np.eye(4, dtype=np.int32)[CLASSES], f32([2, 3, 2.5])


def focal(p, hot, w):
    return (-0.25 * w * (1 - p) ** 2 * np.log(p))[range(3), CLASSES, None]


def focal_slope(p, hot, dy):
    at = p[range(3), CLASSES, None]
    return 0.25 * (2 * (1 - at) * at * np.log(at) - (1 - at) ** 2) * (hot - p) * dy / 12


def shard(x, target, peak):
    weights = np.exp(x - peak[:, None])
    predicted = np.array([0, x[1, 1] - peak[1], 0])
    return [predicted, weights.sum(1), weights, np.int32([0, 1, 0]), np.int32([1, 0, 1])]


GRADIENTS = [
    Gradient(
        "SoftmaxFocalLossGrad",
        Forward("focal loss of logits", [X, HOT, W]),
        lambda dy, x, hot, w, y: [special.softmax(x, 1), hot, np.tile(dy, 4), w],
        formula=lambda x, hot, w: focal(special.softmax(x, 1), hot, w),
        attrs={"reduction": "none"},
    )
]

CASES = [
    Case(
        "SoftmaxCrossEntropyWithLogits",
        [X, P[:1]],
        lambda x, p: [-special.log_softmax(x, 1) @ p[0], special.softmax(x, 1) - p],
    ),
    Refusal("SoftmaxCrossEntropyWithLogits", [X[0], P[0]], "must make a matrix"),
    Case("SoftmaxFocalLoss", [P, HOT, W], lambda *inputs: np.tile(focal(*inputs), 4)),
    Case("SoftmaxFocalLossGrad", [P, HOT, W], focal_slope),
    Case(
        "CrossEntropySumExpAndIndexLogit",
        [X, np.int32([3, 5, 8]), PEAKS],
        shard,
        attrs={"vocab_start_index": 4, "vocab_end_index": 8},
    ),
    Case(
        "FusedCrossEntropyLossWithMaxSum",
        [PEAKS, W[:, 0], X[:, 0], None, None, X],
        lambda peak, total, at, _, __, x: [
            -np.log(np.exp(at) / total),
            (np.exp(x.T) / np.exp(peak) / total).T,
        ],
    ),
]
