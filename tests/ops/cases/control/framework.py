import numpy as np

from ge import DataType

from ...case import Case, Refusal, bf16, f16, f32, random

X, HALF = random(2, 3), random(4, dtype=bf16)

CASES = [
    Case("Const", [], X, attrs={"value": X}, rtol=0),
    Case("Constant", [], HALF, attrs={"value": HALF}, rtol=0),
    Case("Identity", [X], X, rtol=0),
    Case("TensorMove", [HALF], HALF, rtol=0),
    Case("TensorMove", [random(0, 2)], np.empty((0, 2), f32), note="empty"),
    Case("IdentityN", [[X, HALF]], [X, HALF], counts=(2,), rtol=0),
    Case("Empty", [np.int32([2, 1])], np.zeros((2, 1), np.int32)),
    Case("Empty", [np.int32([0, 3])], np.zeros((0, 3), f16), attrs={"dtype": DataType.DT_FLOAT16}),
    Refusal("Empty", [np.int32([2, -1])], "negative"),
    Case("Assign", [f32([1, 2]), f32([3, 4])], f32([3, 4])),
    Refusal("Assign", [f32([1, 2]), f32([3])], "must be equal"),
    Refusal("Assign", [f32([1]), f16([3])], "float16, but must match 'ref'"),
    Case("AssignAdd", [f16([1, 2048]), f16([3, 1])], f16([4, 2048]), rtol=0),
    Case("AssignAdd", [np.int32([1, 2]), np.int32([3, -4])], np.int32([4, -2])),
    Case("AssignAdd", [X, X * X], np.add),
    Case("AssignAdd", [np.float32([1, 2048]), f16([3, 1])], np.float32([4, 2049]), rtol=0),
    Case("AssignSub", [X, X * X], np.subtract),
    Case("AssignSub", [np.uint8([1, 9]), np.uint8([2, 4])], np.uint8([255, 5])),
    Case("Assign", [X, X * X], lambda ref, value: value),
    Case("Empty", [np.int32([2])], np.zeros, attrs={"dtype": DataType.DT_FLOAT}),
]
