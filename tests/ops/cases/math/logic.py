import math
import operator

import ml_dtypes
import numpy as np

from ...case import Case, Refusal, bf16, f16, f32, random
from ...oracles import by_element

i8, i32 = np.int8, np.int32
SPECIAL = f32([0, -0.0, 1.5, np.nan, np.inf, -np.inf])
FLAGS = np.array([True, False])
COMPARISONS = {
    "Equal": operator.eq,
    "NotEqual": operator.ne,
    "Less": operator.lt,
    "LessEqual": operator.le,
    "Greater": operator.gt,
    "GreaterEqual": operator.ge,
    "LogicalAnd": lambda a, b: bool(a and b),
    "LogicalOr": lambda a, b: bool(a or b),
}
PAIRS = [
    (SPECIAL[:, None], SPECIAL),
    (SPECIAL.astype(bf16), f16(1.5)),
    (np.int64([2**60, 2**60 + 1, 0]), np.int64(2**60)),
    (i8(-1), np.uint8(255)),
    (FLAGS[:, None], FLAGS),
    (random(0, 2, dtype=f16), i32([1, 2])),
]
TESTS = {"IsNan": math.isnan, "IsInf": math.isinf, "IsFinite": math.isfinite, "LogicalNot": operator.not_}
SINGLES = [SPECIAL, SPECIAL.astype(bf16), SPECIAL.astype(ml_dtypes.float8_e5m2), i32(0), FLAGS, random(0)]
BITWISE = {"BitwiseAnd": operator.and_, "BitwiseOr": operator.or_, "BitwiseXor": operator.xor}
WORDS = [
    (random(3, 1, dtype=np.int16, low=-999, high=999), random(4, dtype=np.int16, low=-999, high=999)),
    (np.uint64(2**63 + 5), np.uint64(6)),
    (FLAGS[:, None], FLAGS),
]

CASES = [
    *(
        Case(op, [*pair], by_element(test, *pair, dtype=bool))
        for op, test in COMPARISONS.items()
        for pair in PAIRS
    ),
    *(Case(op, [x], by_element(test, x, dtype=bool)) for op, test in TESTS.items() for x in SINGLES),
    *(Case(op, [*pair], by_element(function, *pair)) for op, function in BITWISE.items() for pair in WORDS),
    Case("Equal", [np.int64([2049]), f16([2048])], np.array([True]), note="promoted"),
    Case("Equal", [np.complex64([1j, 1]), np.complex64(1j)], FLAGS),
    Case("Equal", [np.array(["a", "b"], object), np.array(["a"], object)], FLAGS),
    Refusal("Less", [np.complex64([1]), np.complex64([1])], "complex64"),
    Refusal("BitwiseAnd", [f32([1]), f32([1])], "float32"),
    Case("Invert", [i8([0, -128, 5])], i8([-1, 127, -6])),
    Case("Invert", [np.uint16(1)], np.uint16(65534)),
    Case("LeftShift", [i8([1, -1, 65, 1, 1]), i8([3, 1, 1, 8, -1])], i8([8, -2, -126, -128, 1])),
    Case("LeftShift", [np.uint64([1]), np.uint64(63)], np.uint64([2**63])),
    Case("RightShift", [i32([-7, 7, -7, 7, 7]), i32([1, 1, 32, 32, -1])], i32([-4, 3, -1, 0, 7])),
    Case("RightShift", [i32([100, -100]), i32(-1)], i32([100, -100]), note="negative"),
    Case("RightShift", [np.uint8([156]), np.uint8([8])], np.uint8([1]), note="too far"),
    Case("RightShift", [np.uint8([128]), np.uint8([7])], np.uint8([1])),
    Case("IsPosInf", [SPECIAL], np.bool_([0, 0, 0, 0, 1, 0])),
    Case("IsNegInf", [SPECIAL.astype(bf16)], np.bool_([0, 0, 0, 0, 0, 1])),
    Case("Signbit", [SPECIAL.astype(f16)], np.bool_([0, 1, 0, 0, 0, 1])),
    Case("Signbit", [i8([-1, 0])], FLAGS),
    Case("Gcd", [i32([[-12], [0]]), i32([18, 0])], i32([[6, 12], [18, 0]])),
    Case("PopulationCount", [np.int16([[-1, 0], [5, -32768]])], np.uint8([[16, 0], [2, 1]])),
    Case("PopulationCount", [np.uint64(2**64 - 2)], np.uint8(63)),
    Case("IsClose", [SPECIAL, SPECIAL], np.bool_([1, 1, 1, 0, 1, 1])),
    Case("IsClose", [SPECIAL, f32(np.nan)], np.bool_([0, 0, 0, 1, 0, 0]), attrs={"equal_nan": True}),
    Case("IsClose", [np.uint8([1, 4]), np.uint8([4, 1])], FLAGS, attrs={"rtol": 0.5, "atol": 1.0}),
    Case("ApproximateEqual", [np.uint8([1, 0]), np.uint8(2)], FLAGS, attrs={"tolerance": 2.0}),
    Case(
        "DataCompare", [f32([1, 5, np.nan]), f32([4, 1, 0])], lambda *_: 1.0, attrs={"rtol": 0.5, "atol": 1.5}
    ),
    Case("DataCompare", [i8([-128, 0]), i8([127, 0])], f32(1)),
    Refusal("DataCompare", [SPECIAL, f32([1])], "must be equal"),
    Case("TensorEqual", [f32([0, 1]), f32([-0.0, 1])], np.array([True])),
    Case("TensorEqual", [SPECIAL, SPECIAL], np.array([False]), note="nan"),
    Case("TensorEqual", [i32([1, 1]), i32([1])], np.array([False])),
    Case("NonFiniteCheck", [[random(2), SPECIAL]], lambda _: np.ones(1)),
    Case("NonFiniteCheck", [[f16([1]), f16([])]], f32([0])),
]
