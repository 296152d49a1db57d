import operator

import numpy as np
from scipy import special

from ...case import Case, f32

X, Y = f32([-7, -1.5, 0.5, 4]), f32([2, -2, 0.25, 8])

CASES = [
    Case("BitwiseNot", [np.uint8([0, 5])], np.uint8([255, 250])),
    Case("BitwiseNot", [np.array([True, False])], np.array([False, True])),
    Case("InvertV2", [np.int16([0, -6])], np.int16([-1, 5])),
    Case("CeilV2", [X], lambda x: -(-x // 1)),
    Case("TruncV2", [X], lambda x: np.modf(x)[1]),
    Case("SquareV2", [X], lambda x: x * x),
    Case("Log1pV2", [f32([0, 1.75])], special.log1p),
    Case("HardSwishV2", [X], lambda x: np.select([x <= -3, x >= 3], [0 * x, x], x * (x + 3) / 6)),
    Case("SubV2", [X, Y], operator.sub),
    Case("MulV2", [X, Y], operator.mul),
    Case("MaximumV2", [X, Y], lambda x, y: np.where(x > y, x, y)),
    Case("DivV2", [X, Y], operator.truediv),
    Case("DivV3", [X, Y], operator.truediv),
    Case("DivV3", [X, Y], f32([-3, 0, 2, 0]), attrs={"mode": 1}, note="trunc"),
    Case("DivV3", [X, Y], f32([-4, 0, 2, 0]), attrs={"mode": 2}, note="floor"),
]
