import numpy as np
from scipy.special import expit, ndtr
from scipy.stats import zscore

from ...case import Case, Refusal, f32, random
from ...quantised import dynamic, q8, silu

X, SUMS = random(4, 6, low=-9, high=9), random(4, 6, dtype=np.int32, low=-900, high=900)
WEIGHT, TOKEN, SMOOTH = random(3, 6, low=0.005, high=0.01), random(4, low=0.5), random(3, 3, low=0.5)
BIAS = random(3, 6, dtype=np.int32, low=-90, high=90)
DYNAMIC = {"quant_mode": "dynamic"}
LEFT = DYNAMIC | {"activate_left": True}


def left(v):
    return silu(v[:, :3]) * v[:, 3:]


def clamped(gate, up):
    gate = np.minimum(gate, 7)
    return dynamic(gate * expit(2 * gate) * (np.clip(up, -7, 7) + 1))


def grouped(x, weight, token, bias, smooth, offset, counts):
    groups = [0, 2, 2]
    y, scale = dynamic(left((x[:3] + bias[groups]) * weight[groups] * token[:3, None]) * smooth[groups])
    return [np.pad(y, ((0, 1), (0, 0))), np.append(scale, 0)]


def group_norm(x, gamma, beta, scale):
    groups = x.reshape(2, 2, -1)
    y = zscore(groups, -1).reshape(x.shape) * gamma[:, None] + beta[:, None]
    return [q8(silu(y) / scale[:, None]), groups.mean(-1), 1 / groups.std(-1)]


CASES = [
    Case("GeluQuant", [X, WEIGHT[0]], lambda x, s: dynamic(x * ndtr(x) * s)),
    Case(
        "GeluQuant",
        [X, f32([20]), f32([-9])],
        lambda x, s, o: [q8(x * ndtr(x) * s + o), np.zeros(4)],
        attrs={"quant_mode": "static"},
        note="static",
    ),
    Refusal("GeluQuant", [X], "'input_scale' must be connected", attrs={"quant_mode": "static"}),
    Case("DequantSwigluQuant", [X], lambda x: dynamic(silu(x[:, 3:]) * x[:, :3]), attrs=DYNAMIC),
    Case(
        "DequantSwigluQuant",
        [SUMS, WEIGHT[:1], TOKEN[:, None], X[0], SMOOTH[0]],
        lambda x, w, a, b, s: dynamic(left(x * w * a + b) * s),
        attrs=LEFT,
    ),
    Case(
        "DequantSwigluQuant",
        [SUMS, WEIGHT, TOKEN, BIAS, SMOOTH, None, np.int64([1, 0, 2])],
        grouped,
        attrs=LEFT,
    ),
    Case(
        "DequantSwigluQuant",
        [X, None, None, None, f32([0.3]), f32([5])],
        lambda x, w, a, b, s, o: [q8(left(x) / s + o), np.zeros(4)],
        attrs={"activate_left": True},
        note="static",
    ),
    Case(
        "DequantSwigluQuant",
        [X],
        lambda x: dynamic(silu(x[:2]) * x[2:]),
        attrs=LEFT | {"activate_dim": 0},
        note="rows",
    ),
    *(
        Case(
            "DequantSwigluQuant",
            [X],
            formula,
            attrs=DYNAMIC | {"swiglu_mode": mode, "glu_alpha": 2.0},
            note=str(mode),
        )
        for mode, formula in {
            1: lambda x: clamped(x[:, ::2], x[:, 1::2]),
            2: lambda x: clamped(x[:, 3:], x[:, :3]),
            3: lambda x: dynamic(np.minimum(silu(x[:, 3:]), 7) * np.clip(x[:, :3], -7, 7)),
        }.items()
    ),
    Refusal("DequantSwigluQuant", [SUMS], "'weight_scale' must be connected"),
    Refusal("DequantSwigluQuant", [X, WEIGHT[0]], "only to an x of int32"),
    Refusal("DequantSwigluQuant", [X, *[None] * 5, np.int64([3, 2])], "counts of at most 4 rows"),
    Case(
        "GroupNormSiluQuant",
        [random(2, 6, 3), X[0], X[1], WEIGHT[0] * 9],
        group_norm,
        attrs={"num_groups": 2, "eps": 0.0},
    ),
    Refusal(
        "GroupNormSiluQuant",
        [random(2, 3, 8), None, None, f32([1])],
        "must divide the 3 channels",
        attrs={"num_groups": 2},
    ),
]
