import numpy as np
from scipy.stats import zscore

from ...case import Case, Refusal
from ...quantised import dynamic, q8
from .dynamic_norms import BETA, EXACT, GAMMA, NO_SCALES, NO_VALUES, S1, S2, A, B, C, both, rms

CASES = [
    Case(
        "AddRmsNormQuant",
        [A, B, GAMMA, S1 / 50, None, np.arange(8, dtype=np.int32), None, BETA],
        lambda a, b, g, s, _, z, __, beta: [q8((rms(a + b, g) + beta) / s + z), NO_VALUES, a + b],
        attrs=EXACT,
    ),
    Case(
        "AddRmsNormQuant",
        [A, B, GAMMA, S1 * 9, S2 * 9, None, BETA],
        lambda a, b, g, s1, s2, _, z: [q8(rms(a + b, g) * s1), q8(rms(a + b, g) * s2 + z), a + b],
        attrs=EXACT | {"div_mode": False},
        note="multiplying",
    ),
    Case(
        "AddLayerNormQuant",
        [A, B, GAMMA, BETA, C, S1, S2],
        lambda a, b, g, beta, c, *smooth: both(
            *(dynamic((zscore(a + b + c, -1) * g + beta) * s) for s in smooth), a + b + c
        ),
        attrs=EXACT,
    ),
    Case(
        "AddLayerNormQuant",
        [A, B, GAMMA, BETA, S2, S1 / 30, None, S2],
        lambda a, b, g, beta, c, s, _, z: [
            *(q8((zscore(a + b + c, -1) * g + beta) / s + z), NO_VALUES),
            *(a + b + c, NO_SCALES, NO_SCALES),
        ],
        attrs=EXACT | {"quant_mode": "static"},
        note="static",
    ),
    Refusal("AddLayerNormQuant", [A, B, GAMMA, BETA], "'scales1' must be", attrs={"quant_mode": "static"}),
]
