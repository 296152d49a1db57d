import itertools

import numpy as np

from ...case import Case, Refusal, bf16, f16, f32, random
from ...oracles import onnx_runtime

i32 = np.int32
SETUPS = [(random(2, 3, 4), 1), (random(3, 5, dtype=bf16), -1), (random(4, 2, dtype=np.int64, high=99), 0)]
FLAGS = [{"exclusive": a, "reverse": b} for a, b in itertools.product((False, True), repeat=2)]

CASES = [
    *(
        Case("Cumsum", [x, i32(axis)], onnx_runtime("CumSum", x, i32(axis), **attrs), attrs=attrs)
        for x, axis in SETUPS
        for attrs in FLAGS
    ),
    Case("Cumsum", [f32([2**24, 1, 1]), i32([0])], f32([2**24, 2**24, 2**24 + 2]), note="no-drift", rtol=0),
    Case("Cumsum", [f32([1, np.inf, 1]), i32(0)], f32([0, 1, np.inf]), attrs={"exclusive": True}, note="inf"),
    Case("Cumsum", [f16(3), i32(0)], f16(3), note="scalar"),
    Case("Cumsum", [random(2, 0), i32(1)], random(2, 0), attrs={"exclusive": True}, note="empty"),
    Case("Cumprod", [f32([[2, 3, 4]]), i32(1)], f32([[2, 6, 24]])),
    Case("Cumprod", [i32([2, 3, 4]), i32(0)], i32([12, 4, 1]), attrs={"exclusive": True, "reverse": True}),
    Refusal("Cumsum", [random(2), i32(1)], "axis is 1, but the rank is 1"),
    Refusal("Cumsum", [random(2), i32([0, 0])], "must hold one value"),
    Case("Cumprod", [random(2, 3), i32(1)], np.cumprod),
    Case("CumulativeLogsumexp", [random(2, 3), np.int16(1)], lambda x, _: np.log(np.exp(x).cumsum(1))),
    Case(
        "CumulativeLogsumexp",
        [f32([1, 500, -np.inf]), i32(0)],
        f32([500, -np.inf, -np.inf]),
        attrs={"exclusive": True, "reverse": True},
    ),
]
