import numpy as np
from scipy import special, stats

from ...case import Case, Refusal, f16, f32, random
from ...gradient import Forward, Gradient

X, Y, W, V = (random(3, 4, seed=seed) for seed in range(4))
P, Q = (random(3, 4, low=0.1, high=0.9, seed=seed) for seed in range(2))
REDUCTIONS = {"none": lambda losses: losses, "sum": np.sum, "mean": np.mean}


def entropy(p, q, w=1, hit=1):
    return -w * (hit * q * np.log(p) + (1 - q) * np.log(1 - p))


def of_logits(x, *others):
    return entropy(special.expit(x), *others)


def huber(x, y):
    return special.huber(0.5, x - y) / 0.5


def stirling(x, t):
    return x - t * np.log(x + 0.25) + (t > 1) * np.log(np.sqrt(2 * np.pi * t) * (t / np.e) ** t)


def dy_last(dy, x, label, *rest):
    return [x, label, dy, *rest[:-1]]


def dy_first(dy, x, label, y):
    return [dy, x, label]


# The loss, its inputs, attributes and formula, its gradient, and that one's operands.
REDUCING = [
    ("MseLoss", [X, Y], {}, lambda x, y: (x - y) ** 2, "MseLossGrad", dy_last),
    ("LpLoss", [X, Y], {"p": 1}, lambda x, y: abs(x - y), "L1LossGrad", dy_first),
    ("SmoothL1LossV2", [X, Y], {"sigma": 0.5}, huber, "SmoothL1LossGradV2", dy_last),
    ("SoftMarginLoss", [X, Y], {}, lambda x, y: -special.log_expit(x * y), "SoftMarginLossGrad", dy_last),
    ("BinaryCrossEntropy", [P, Q, W], {}, entropy, "BinaryCrossEntropyGrad", dy_last),
    (
        "SigmoidCrossEntropyWithLogitsV2",
        [X, Q, W, V[0]],
        {},
        of_logits,
        "SigmoidCrossEntropyWithLogitsGradV2",
        dy_last,
    ),
    ("KLDivV2", [X, Q], {}, lambda x, q: special.rel_entr(q, np.exp(x)), "KlDivLossGrad", dy_first),
]
GRADIENTS = [
    *(
        Gradient(gradient, Forward(op, inputs, attrs=attrs | {"reduction": name}), operands, note=name)
        for op, inputs, attrs, _, gradient, operands in REDUCING
        for name in REDUCTIONS
    ),
    Gradient("SmoothL1LossGrad", Forward("SmoothL1Loss", [X, Y], attrs={"sigma": 0.5}), dy_last),
    Gradient("SigmoidCrossEntropyWithLogitsGrad", Forward("SigmoidCrossEntropyWithLogits", [X, Q]), dy_last),
    Gradient(
        "KlDivLossGrad",
        Forward("KLDivV2", [X, Y], attrs={"reduction": "batchmean", "log_target": True}),
        dy_first,
    ),
]

CASES = [
    *(
        Case(
            op,
            inputs,
            lambda *xs, f=formula, g=reduce: g(f(*xs)),
            attrs=attrs | {"reduction": name},
            note=name,
        )
        for op, inputs, attrs, formula, *_ in REDUCING
        for name, reduce in REDUCTIONS.items()
    ),
    Case("MseLoss", [f16([1, 2]), f16([0, 5])], f16(10), attrs={"reduction": "sum"}),
    Case("MseLoss", [f32([[1], [2]]), f32([0, 5])], f32([[1, 16], [4, 9]]), attrs={"reduction": "none"}),
    Case("MseLoss", [f32([]), f32([])], f32(np.nan), note="empty"),
    Case("MseLossGrad", [X, Y, f32(3)], lambda x, y, dy: (x - y) * dy / 6),
    Case("MseLossGrad", [f32([]), f32([]), f32(1)], f32([]), note="empty"),
    Case(
        "L1LossGrad", [f32(3), f32([1, 2, 4]), f32([2, 2, 2])], lambda dy, *_: dy * np.array([-1, 0, 1]) / 3
    ),
    Case("SmoothL1Loss", [X, Y], huber, attrs={"sigma": 0.5}),
    Case("SmoothL1LossV2", [X, X], f32(0), attrs={"sigma": 0.0}, note="no quadratic part"),
    Case("SmoothL1LossGrad", [X, Y, W], lambda x, y, dy: np.clip(x - y, -1, 1) * dy),
    Case("SmoothL1LossGradV2", [X, Y, f32(3)], lambda x, y, dy: np.clip(x - y, -1, 1) * dy / 12),
    Case("SoftMarginLossGrad", [X, Y, W], lambda x, y, dy: -y * special.expit(-x * y) * dy / 12),
    Case(
        "BinaryCrossEntropy",
        [f32([0, 1, 1]), f32([1, 0, 1])],
        f32(200),
        attrs={"reduction": "sum"},
        note="ends",
    ),
    Case("BinaryCrossEntropyGrad", [P, Q, W], lambda p, q, dy: ((1 - q) / (1 - p) - q / p) * dy / 12),
    Case("SigmoidCrossEntropyWithLogits", [X, Q], of_logits),
    Case("SigmoidCrossEntropyWithLogits", [f32([-200, 200]), f32([1, 1])], f32([200, 0]), note="large"),
    Case("SigmoidCrossEntropyWithLogitsGrad", [X, Q, W], lambda x, q, dy: (special.expit(x) - q) * dy),
    Case("SigmoidCrossEntropyWithLogitsGradV2", [X, Q, W], lambda x, q, dy: (special.expit(x) - q) * dy / 12),
    Case("KLDivV2", [f32([[-1, -2]]), f32([[0, 1]])], f32(2), attrs={"reduction": "batchmean"}, note="zero"),
    Case("KlDivLossGrad", [f32(2), X, Q], lambda dy, x, q: -dy * q / 3, attrs={"reduction": "batchmean"}),
    Case(
        "PoissonNllLoss",
        [X, f32([0, 1, 2, 4])],
        lambda x, t: np.mean(np.exp(x) - t * x),
    ),
    Case(
        "PoissonNllLoss",
        [P, f32([0, 1, 1, 0])],
        -stats.poisson.logpmf([0, 1, 1, 0], P).astype(f32),
        attrs={"log_input": False, "reduction": "none"},
        note="rates",
    ),
    Case(
        "PoissonNllLoss",
        [P, 3 * Q],
        stirling,
        attrs={"log_input": False, "full": True, "eps": 0.25, "reduction": "none"},
        note="full",
    ),
    Case("L2Loss", [X], lambda x: np.linalg.norm(x) ** 2 / 2),
    Refusal("MseLoss", [f32(1), f32(1)], "'reduction'", attrs={"reduction": "max"}),
    Refusal("MseLoss", [X, X.T], "do not broadcast"),
    Refusal("LpLoss", [X, Y], "'p' is 2", attrs={"p": 2}),
    Refusal("SmoothL1Loss", [X, Y], "must not be negative", attrs={"sigma": -1.0}),
]
