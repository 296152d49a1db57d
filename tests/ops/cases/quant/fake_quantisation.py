import numpy as np

from ...case import Case, Refusal, f32, random
from ...gradient import NoForward

X, DY, LOSS = random(4, 3, low=-4, high=4), random(4, 3), random(4, 3, seed=1)
MASK, OTHER = random(4, 3, dtype=bool), random(4, 3, dtype=bool, seed=1)
LOW, HIGH = f32([-0.9, 0.5, -3]), f32([2.1, 3.5, -1.5])
ZEROS = [1, 0, 3]  # the level that stands for 0, in a grid of four
BITS, RANGE = {"num_bits": 2}, {"min": -1.25, "max": 2.75, "num_bits": 2, "narrow_range": True}


def grid(low, high, zero):
    return (np.arange(4) - zero) * (high - low) / 3


def snapped(x, levels):
    return levels[np.abs(x[..., None] - levels).argmin(-1)]


def passed(dy, x, levels):
    return [dy * (np.clip(x, levels[0], levels[-1]) == x), dy[x < levels[0]].sum(), dy[x > levels[-1]].sum()]


def by_channel(dy, x, low, high):
    results = [passed(dy[:, c], x[:, c], grid(low[c], high[c], ZEROS[c])) for c in range(3)]
    return [np.stack(each, -1) for each in zip(*results, strict=True)]


def ulq(x, low, high):
    step = (high - low) / 255
    levels = (np.arange(255 + 1) - 76) * step  # the lower bound is 76.2 steps from 0
    y, above, below = snapped(x, levels), x >= levels[0], x <= levels[-1]
    return [y, above * 1.0, below * 1.0, np.where(above & below, y - x, levels[0] - low) / (high - low)]


CASES = [
    Case("FakeQuantWithMinMaxArgs", [X], lambda x: snapped(x, np.array([-2.0, 0, 2])), attrs=RANGE),
    Case("FakeQuantWithMinMaxArgsGradient", [DY, X], lambda dy, x: dy * (np.abs(x) <= 2), attrs=RANGE),
    Case(
        "FakeQuantWithMinMaxVars", [X, LOW[0], HIGH[0]], lambda x, a, b: snapped(x, grid(a, b, 1)), attrs=BITS
    ),
    Case("FakeQuantWithMinMaxVars", [X, f32(0), f32(0)], np.zeros_like(X), note="no range"),
    Refusal("FakeQuantWithMinMaxVars", [X, f32(1), f32(0)], "min must not exceed max"),
    Case(
        "FakeQuantWithMinMaxVarsGradient",
        [DY, X, LOW[0], HIGH[0]],
        lambda dy, x, a, b: passed(dy, x, grid(a, b, 1)),
        attrs=BITS,
    ),
    Case(
        "FakeQuantWithMinMaxVarsPerChannel",
        [X, LOW, HIGH],
        lambda x, a, b: np.stack([snapped(x[:, c], grid(a[c], b[c], ZEROS[c])) for c in range(3)], -1),
        attrs=BITS,
    ),
    Case("FakeQuantWithMinMaxVarsPerChannelGradient", [DY, X, LOW, HIGH], by_channel, attrs=BITS),
    Case("ActsULQ", [X, f32([-0.9]), f32([2.11])], ulq),
    Case("ActsULQInputGrad", [DY, MASK, OTHER], lambda dy, a, b: np.where(a & b, dy, 0)),
    Case("ActULQClampMinGrad", [DY, MASK, LOSS], lambda dy, mask, loss: dy[~mask].sum() - np.vdot(dy, loss)),
    Case("ActULQClampMaxGrad", [DY, MASK, LOSS], lambda dy, mask, loss: dy[mask].sum() + np.vdot(dy, loss)),
]

GRADIENTS = [
    NoForward(op, "a straight-through estimate: the forward operator is a step function")
    for op in sorted({case.op for case in CASES if "Grad" in case.op})
]
