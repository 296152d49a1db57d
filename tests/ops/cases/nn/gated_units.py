import numpy as np
from scipy.special import expit, ndtr

from ...case import Case, Refusal, f16, f32, random
from ...gradient import Forward, Gradient
from ...oracles import by_element
from .activation import gelu_tanh, inf, nan, sigmoid

X, DY, ODD, CUBE = random(4, 6), random(4, 3), random(3), random(2, 4, 6)
HALF, WEIGHT, GROUPS = X.astype(f16), random(4, 1), np.int64([1, 2])
IN_GROUPS = np.c_[[1, 1, 1, 0]]
CLIPPED = {"alpha": 1.5, "limit": 1.0, "bias": 0.5}


def swi_glu(first, second):
    return by_element(lambda a, b: a * sigmoid(a) * b, first, second)


def clipped(a, b, alpha=1.5, bias=0.5):
    a = np.minimum(a, 1)
    return a * expit(alpha * a) * (np.clip(b, -1, 1) + bias)


def swi_glu_grad(dy, x):
    a, b = x[:, :3], x[:, 3:]
    return np.hstack([dy * b * (expit(a) + a * np.exp(-a) * expit(a) ** 2), dy * a * expit(a)])


def glu_grad(dy, x):
    a, b = x[:, :3], x[:, 3:]
    return np.hstack([dy * expit(b), dy * a * np.exp(-b) * expit(b) ** 2])


def ge_glu_grad(dy, x, gelu):
    a, b = x[:, :3], x[:, 3:]
    return np.hstack([dy * gelu, dy * a * (ndtr(b) + b * np.exp(-b * b / 2) / np.sqrt(2 * np.pi))])


def ge_glu_left(x):
    gelu = np.vectorize(gelu_tanh)(x[:2])
    return [gelu * x[2:], gelu]


CASES = [
    Case("GLU", [f32([inf, -inf])], f32([nan]), note="edges"),
    Case("SwiGlu", [f32([-inf, 1])], f32([nan]), note="edges"),
    Case("SwiGlu", [X], swi_glu(X[:, :3], X[:, 3:])),
    Case("SwiGlu", [HALF], swi_glu(HALF[:2], HALF[2:]), attrs={"dim": -2}),
    Case("SwiGlu", [random(0, 4)], random(0, 2), note="empty"),
    Refusal("SwiGlu", [ODD], "cannot be halved"),
    Case("GLU", [X], by_element(lambda a, b: a * sigmoid(b), X[:, :3], X[:, 3:])),
    Case("GLU", [HALF], by_element(lambda a, b: a * sigmoid(b), HALF[:2], HALF[2:]), attrs={"dim": -2}),
    Case("GLU", [random(0, 4)], random(0, 2), note="empty"),
    Refusal("GLU", [ODD], "cannot be halved"),
    Case("GLUGrad", [DY, X], glu_grad),
    Case("SwiGluGrad", [DY.astype(f16), HALF], swi_glu_grad),
    Refusal("GLUGrad", [X, X], r"half of x \[4, 3\] must be equal"),
    Case("GeGluV2", [HALF], ge_glu_left, attrs={"dim": 0, "activate_left": True}),
    Case(
        "GeGluV2",
        [X],
        lambda x: [x[:, :3] * x[:, 3:] * ndtr(x[:, 3:]), x[:, 3:] * ndtr(x[:, 3:])],
        attrs={"approximate": 0},
    ),
    Case("GeGluGradV2", [DY, X, random(4, 3, seed=1)], ge_glu_grad, attrs={"approximate": 0}),
    Case("ClippedSwiglu", [CUBE], lambda x: clipped(x[:, ::2], x[:, 1::2]), attrs=CLIPPED | {"dim": 1}),
    Case(
        "ClippedSwiglu",
        [HALF, GROUPS],
        lambda x, _: clipped(x[:, :3], x[:, 3:]) * IN_GROUPS,
        attrs=CLIPPED | {"interleaved": False},
    ),
    Case(
        "ClippedSwiglu",
        [X],
        lambda x: np.minimum(x[:, ::2] * expit(x[:, ::2]), 1) * np.clip(x[:, 1::2], -1, 1),
        attrs={"limit": 1.0, "clamp_mode": 1},
        note="clamped after",
    ),
    Refusal("ClippedSwiglu", [X, -GROUPS], "cannot be negative"),
    Case("ClippedSwigluGrad", [DY, X], swi_glu_grad, attrs={"alpha": 1.0, "bias": 0.0, "interleaved": False}),
    Case(
        "SwigluGroup",
        [HALF, WEIGHT, GROUPS],
        lambda x, weight, _: clipped(x[:, :3], x[:, 3:], 1, 0) * weight * IN_GROUPS,
        attrs={"clamp_limit": 1.0},
    ),
    Refusal("SwigluGroup", [X, ODD], "weight has 3 elements, but x has 4 rows"),
    Refusal("SwigluGroup", [X], "must be positive, or -1", attrs={"clamp_limit": 0.0}),
    Case("SwigluGroupGrad", [DY, X], lambda dy, x: [swi_glu_grad(dy, x), np.empty(0)]),
    Refusal("SwigluGroupGrad", [DY, X, WEIGHT], "must be connected together"),
]

GRADIENTS = [
    Gradient("GLUGrad", Forward("GLU", [CUBE], attrs={"dim": 1}), lambda dy, x, y: [dy, x]),
    Gradient("SwiGluGrad", Forward("SwiGlu", [CUBE], attrs={"dim": 0}), lambda dy, x, y: [dy, x]),
    *(
        Gradient("GeGluGradV2", Forward("GeGluV2", [X], attrs=attrs), lambda dy, x, y, gelu: [dy, x, gelu])
        for attrs in ({}, {"dim": 0, "approximate": 0, "activate_left": True})
    ),
    Gradient(
        "ClippedSwigluGrad",
        Forward("ClippedSwiglu", [CUBE, np.int64([1])], attrs=CLIPPED | {"dim": 1}),
        lambda dy, x, groups, y: [dy, x, groups],
    ),
    Gradient(
        "SwigluGroupGrad",
        Forward("SwigluGroup", [X, WEIGHT, GROUPS], attrs={"clamp_limit": 1.0}),
        lambda dy, x, weight, groups, y: [dy, x, weight, y / weight, groups],
        wrt=(0, 1),
    ),
]
