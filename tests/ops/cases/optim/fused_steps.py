import numpy as np

from ...case import Case, f32, random

G, M, W = (random(3, 2, seed=name) for name in "gmw")
V = random(3, 2, low=0.5)
LR, DECAY, EPSILON = f32([0.5]), f32(0.125), f32(0.25)
BETAS = [f32(0.75), f32(0.25), f32(0.875), f32(0.125)]


def adam(g, v, m, w, lr, b1, c1, b2, c2, *rest):
    *decay, epsilon = rest
    v, m = b2 * v + c2 * g**2, b1 * m + c1 * g
    return [v, m, w * (1 - lr * sum(decay)) - lr * m / (v**0.5 + epsilon)]


def lamb(g, v, m, w, b1, c1, b2, c2, epsilon, steps, uses, decay):
    v, m = b2 * v + c2 * g**2, b1 * m + c1 * g
    return [m / (1 - b1**steps) / ((v / (1 - b2**steps)) ** 0.5 + epsilon) + uses * decay * w, v, m]


def lamb_next(decays):
    def formula(square, v, k2, g, m, k1, w, b1, c1, b2, c2, decay, epsilon):
        v, m = b2 * v + c2 * square, b1 * m + c1 * g
        last = m / k1 / ((v / k2) ** 0.5 + epsilon) + decays * decay * w
        return [m / k1 * (v / k2 + epsilon) ** -0.5 + decay * w, m, v, last]

    return formula


def lars(w, g, w2, g2, decay, lr):
    return (g + decay * w) * 0.5 / (decay + (g2**0.5 + 0.25) / w2**0.5)


NEXT = [G * G, V, f32(0.5), G, M, f32(0.75), W, *BETAS, DECAY, EPSILON]
NORMS, SUMS, LARS = (
    [f32([[3], [0], [3]]), f32([[2], [2], [0]])],
    [f32(9), f32(4)],
    {"hyperpara": 0.5, "epsilon": 0.25},
)

CASES = [
    *(Case(f"AdamApplyOne{form}", [G, V, M, W, LR, *BETAS, EPSILON], adam) for form in ("", "Assign")),
    *(
        Case(f"AdamApplyOneWithDecay{form}", [G, V, M, W, LR, *BETAS, DECAY, EPSILON], adam)
        for form in ("", "Assign")
    ),
    Case(
        "AdamApplyOne",
        [G[0], V[0], M[0], W, LR, *BETAS, EPSILON],
        lambda *xs: list(np.broadcast_arrays(*adam(*xs))),
        note="broadcast",
    ),
    Case("LambApplyOptimizerAssign", [G, V, M, W, *BETAS, EPSILON, f32(3), f32(1), DECAY], lamb),
    Case("LambNextMV", NEXT, lamb_next(0)),
    Case("LambNextMVWithDecay", NEXT, lamb_next(1)),
    Case(
        "LambNextRight",
        [G, V, *BETAS[2:], f32(2), EPSILON],
        lambda g, v, b, c, k, epsilon: [b * v + c * g**2, (k * b * v + k * c * g**2) ** 0.5 + epsilon],
    ),
    Case(
        "LambApplyWeightAssign",
        [*NORMS, LR, G, W],
        lambda a, b, lr, g, w: w - lr * g * [a[0] / b[0], [1], [1]],
    ),
    Case(
        "LambUpdateWithLrV2",
        [*NORMS, LR, G, W, f32(0), f32(2)],
        lambda a, b, lr, g, w, _, e: w - lr * g * [a[0] / b[0], [e], [e]],
    ),
    Case(
        "LambUpdateWithLr",
        [f32([[1], [0], [1]]), f32([[3], [3], [90]]), f32(2), LR, G, W, f32(0), f32(2), f32(10)],
        lambda _, a, b, lr, g, w, least, e, most: w - lr * g * [a[0] / b, [e], [most]],
    ),
    Case("LarsV2Update", [W, G, *SUMS, DECAY, LR], lars, attrs=LARS),
    Case(
        "LarsV2Update",
        [W, G, *SUMS, DECAY, LR],
        lambda w, g, a, b, decay, lr: g + decay * w,
        attrs=LARS | {"use_clip": True},
        note="clipped",
    ),
]
