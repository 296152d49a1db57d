import math
import operator
from fractions import Fraction

import numpy as np

from ...case import Case, Refusal, bf16, f16, f32, f64, random
from ...oracles import by_element

i32, i64 = np.int32, np.int64


def truncated(a, b):
    return math.trunc(Fraction(a) / Fraction(b))


# For each operator, what it does with floats and with integers.
MEANINGS = {
    "Div": (operator.truediv, operator.floordiv),
    "RealDiv": (operator.truediv, truncated),
    "FloorDiv": (operator.floordiv, operator.floordiv),
    "TruncateDiv": (truncated, truncated),
    "Mod": (math.fmod, lambda a, b: a - b * truncated(a, b)),
    "TruncateMod": (math.fmod, lambda a, b: a - b * truncated(a, b)),
    "DivNoNan": (operator.truediv, truncated),
    "FloorMod": (operator.mod, operator.mod),
}
TAKE_ZERO = ("FloorMod", "TruncateMod", "DivNoNan")
FLOATS = [
    (random(4, 3, low=-9, high=9), random(3)),
    (random(6, dtype=f16, low=-9, high=9), f16(-1.5)),
    (np.array(7, bf16), np.array(-2, bf16)),
    (random(0, 2, dtype=f64), random(2, dtype=f64)),
]
INTEGERS = [
    (i32([[7], [-7], [6], [0]]), i32([2, -2, -1])),
    (i64(-(2**62) - 1), i64(3)),
    (np.int8([-128, 127]), np.int8([3, -128])),
    (np.uint8([255, 7]), np.uint8([2])),
]

CASES = [
    *(
        Case(op, [*pair], by_element(meaning, *pair))
        for op, (meaning, _) in MEANINGS.items()
        for pair in FLOATS
    ),
    *(
        Case(op, [*pair], by_element(meaning, *pair))
        for op, (_, meaning) in MEANINGS.items()
        for pair in INTEGERS
    ),
    *(Refusal(op, [i32([1, 2]), i32([1, 0])], r"x2\[1\] is 0") for op in MEANINGS if op not in TAKE_ZERO),
    Refusal("Div", [i32([-(2**31)]), i32([-1])], "does not fit int32"),
    Refusal("FloorMod", [np.int8(1), np.int8(0)], "x2 is 0"),
    Case("RealDiv", [f32([1, -1, 0]), f32(0)], f32([np.inf, -np.inf, np.nan]), note="zero"),
    Case("RealDiv", [np.array([True, False]), np.array(True)], f32([1, 0])),
    Case("RealDiv", [i64([1]), f16([4])], f16([0.25]), note="mixed"),
    Case("Div", [np.complex64([2j]), np.complex64([1 + 1j])], np.complex64([1 + 1j])),
    Case("FloorMod", [i32([5, 5]), i32([0, 3])], i32([-1, 2]), note="zero"),
    Case("FloorMod", [f32([5]), f32([0])], f32([np.nan]), note="zero"),
    Case("TruncateMod", [i32([-5, 5]), i32([3, 0])], i32([-2, -1]), note="zero"),
    Case("TruncateMod", [np.uint8(5), np.uint8(0)], np.uint8(255), note="zero"),
    Case("DivNoNan", [f32([np.nan, 1]), f32([0, -0.0])], f32([0, 0]), note="zero"),
    Case("DivNoNan", [i32([-7, 1]), i32([2, 0])], i32([-3, 0]), note="zero"),
    *(Case("Xdivy", [*pair], by_element(operator.truediv, *pair)) for pair in FLOATS),
    Case("Xdivy", [f32([0, 1]), f32(0)], f32([0, np.inf]), note="zero"),
    Case("Inv", [FLOATS[0][0]], lambda x: x**-1),
    Case("Inv", [i32([-2, -1, 0, 1, 2])], i32([0, -1, 0, 1, 0])),
]
