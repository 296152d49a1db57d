import numpy as np

from ...case import Case, random

i32, i64 = np.int32, np.int64
X = random(2, 3, 4)

CASES = [
    Case(
        "ReduceVar",
        [X],
        lambda x: [x.var((0, 2), ddof=2), x.mean((0, 2))],
        attrs={"dim": [0, -1], "correction": 2},
    ),
    Case("ReduceStdV2Update", [X, X / 4], lambda x, mean: np.square(x - mean).sum(1) / 2, attrs={"dim": [1]}),
    Case(
        "ReduceStdV2Update",
        [X, 0 * X],
        lambda x, _: np.sqrt(np.mean(x * x)),
        attrs={"dim": [], "if_std": True, "unbiased": False},
    ),
]
