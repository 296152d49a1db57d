import numpy as np

from ...case import Case, Refusal, random
from ...quantised import dynamic

A, B, C = (random(2, 3, 8, seed=seed) for seed in range(3))
GAMMA, BETA, S1, S2 = (random(8, low=0.5, seed=seed) for seed in range(4))
NO_VALUES, NO_SCALES = np.zeros(1, np.int8), np.zeros(1)
EXACT = {"epsilon": 0.0}


def rms(x, gamma):
    return x * gamma * np.sqrt(x.shape[-1]) / np.linalg.norm(x, axis=-1, keepdims=True)


def both(first, second, *between):
    return [first[0], second[0], *between, first[1], second[1]]


CASES = [
    Refusal("AddRmsNormDynamicQuant", [A, B, GAMMA[:1]], "must have the last dims"),
    Case(
        "RmsNormDynamicQuant",
        [A, GAMMA, S1, BETA],
        lambda x, g, s, b: dynamic((rms(x, g) + b) * s),
        attrs=EXACT,
    ),
    Case(
        "AddRmsNormDynamicQuant",
        [A, B, GAMMA],
        lambda a, b, g: both(dynamic(rms(a + b, g)), [NO_VALUES, NO_SCALES], a + b),
        attrs=EXACT,
    ),
    Case(
        "AddRmsNormDynamicQuant",
        [A, B, GAMMA, S1, S2, BETA],
        lambda a, b, g, s1, s2, beta: both(*(dynamic((rms(a + b, g) + beta) * s) for s in (s1, s2)), a + b),
        attrs=EXACT,
        note="two",
    ),
    Refusal("AddRmsNormDynamicQuant", [A, B, GAMMA, None, S2], "smooth_scale1 must be too"),
    Refusal("AddRmsNormDynamicQuant", [A, B, GAMMA], "must have 2", attrs={"output_mask": [True]}),
    Case(
        "AddRmsNormDynamicQuantV2",
        [A, B, GAMMA, None, S2, BETA],
        lambda a, b, g, _, s, beta: both(
            [NO_VALUES, NO_SCALES], dynamic((rms(a + b, g) + beta) * s), rms(a + b, g), np.zeros(1), a + b
        ),
        attrs=EXACT | {"output_mask": [False, True, True, False]},
    ),
    Case(
        "MultiAddRmsNormDynamicQuant",
        [[A, B], C, GAMMA, S1, S2],
        lambda x1, c, g, *smooth: both(
            *(dynamic(rms(sum(x1) + c, g) * s) for s in smooth), sum(x1) + c, rms(sum(x1) + c, g)
        ),
        attrs=EXACT,
    ),
]
