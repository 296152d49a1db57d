import numpy as np

from ...case import Case, Refusal, bf16, random

ROWS, EXPERTS = np.int32([4, 0, -1, 5, 2, 1]), np.int32([[0, 1], [1, 1], [1, 0]])
X, X1, X2, BIAS, SCALES = random(6, 4), random(3, 4), random(3, 4, seed=1), random(2, 4), random(3, 2)


def summed(is_row_major):
    def formula(x, rows, x1=None, x2=None, bias=None, scales=None, experts=None):
        x, scales = x.reshape(-1, 4), np.ones((len(rows), 1)) if scales is None else scales
        y = np.zeros((len(scales), 4)) + sum(each for each in (x1, x2) if each is not None)
        for (t, k), scale in np.ndenumerate(scales):
            row = rows[t * scales.shape[1] + k if is_row_major else k * len(scales) + t]
            y[t] += scale * ((x[row] if row >= 0 else 0) + (0 if bias is None else bias[experts[t, k]]))
        return y

    return formula


CASES = [
    *(
        Case(
            "MoeFinalizeRoutingV2",
            [X.reshape(2, 3, 4) if mode % 2 else X, ROWS, X1, X2, BIAS, SCALES, EXPERTS],
            summed(mode > 1),
            attrs={"drop_pad_mode": mode},
            note=f"mode{mode}",
        )
        for mode in range(4)
    ),
    Case("MoeFinalizeRoutingV2", [X.astype(bf16), ROWS], summed(False), note="bare"),
    Case("MoeFinalizeRoutingV2", [X.astype(bf16), ROWS, None, None, None, SCALES], summed(False)),
    Case(
        "MoeFinalizeRouting",
        [X, X1, None, BIAS, SCALES, ROWS, EXPERTS],
        lambda x, x1, x2, bias, scales, rows, experts: summed(False)(x, rows, x1, x2, bias, scales, experts),
    ),
    Refusal("MoeFinalizeRoutingV2", [X[:5], ROWS], r"expanded_row_idx\[3\] is 5"),
    Refusal("MoeFinalizeRoutingV2", [X, ROWS, None, None, BIAS, SCALES], "'expert_idx' is not connected"),
    Refusal("MoeFinalizeRoutingV2", [X, ROWS[:5], None, None, None, SCALES], "has 5 entries"),
]
