import numpy as np

from ...case import Case, Refusal, bf16, f16, f32, f64, random
from ...oracles import by_element, onnx_runtime

i8, i32, i64 = np.int8, np.int32, np.int64
P, Q = np.array([True, True, False, False]), np.array([True, False, True, False])
X, Y, Z = random(2, 3), random(3, seed=1), random(2, 1, seed=2)
CUBE = random(2, 3, 3, 3)
PAIRS = [
    (random(2, 1, 3, low=0.1), random(4, 1)),
    (random(5, dtype=f16, low=0.1), random(dtype=f16)),
    (random(dtype=bf16, low=0.1), random(dtype=bf16, seed=1)),
    (random(0, 3, dtype=f64), random(3, dtype=f64)),
]
ONNX_NAMES = {"Add": "Add", "Sub": "Sub", "Mul": "Mul", "Pow": "Pow", "Maximum": "Max", "Minimum": "Min"}

CASES = [
    *(Case(op, [*pair], onnx_runtime(name, *pair)) for op, name in ONNX_NAMES.items() for pair in PAIRS),
    Case("Add", [f32([0.5]), i64([2])], f32([2.5]), note="mixed"),
    Case("Add", [f16([1]), np.array([2**-20], bf16)], f32([1 + 2**-20]), note="mixed", rtol=0),
    Case("Add", [i8([127]), i8([1])], i8([-128]), note="wraps"),
    Case("Add", [P, Q], np.array([True, True, True, False])),
    Case("Sub", [P, Q], np.array([False, True, True, False])),
    Case("Mul", [i8([-100]), np.uint8([200])], np.int16([-20000]), note="mixed"),
    Case("Mul", [P, f16([2, 3, 4, 5])], f16([2, 3, 0, 0]), note="mixed"),
    Case("Mul", [np.complex64([1 + 2j]), np.complex64([3j])], np.complex64([-6 + 3j])),
    Refusal("Add", [random(2), random(3)], "do not broadcast"),
    Refusal("Add", [np.uint32([1]), i32([1])], "no common type"),
    Case(
        "Pow", [i32([2, 1, -1, -1, -3, 0, 5]), i32([-1, -5, -3, -2, 3, 0, -2])], i32([0, 1, -1, 1, -27, 1, 0])
    ),
    Case("Pow", [i64([3]), i64([39])], i64([3**39])),
    Case("Pow", [i32([4]), f32([0.5])], f32([2]), note="mixed"),
    Case("Maximum", [f32([np.nan, 1]), f32([1, np.nan])], f32([np.nan, np.nan]), note="nan"),
    Case("Minimum", [f32([np.nan, 1]), f32([1, np.nan])], f32([np.nan, np.nan]), note="nan"),
    Case("SquaredDifference", [X, Y], by_element(lambda a, b: (a - b) ** 2, X, Y)),
    Case("SquaredDifference", [np.complex64([4 + 4j]), np.complex64([1])], np.complex64([25])),
    Case("Adds", [f16([1, 2048])], f16([1.5, 2048]), attrs={"value": 0.5}, rtol=0),
    Case("Adds", [i64([2**60 + 1])], i64([2**60 - 2]), attrs={"value": -3.0}),
    Case("Muls", [X], by_element(lambda x: x * 0.25, X), attrs={"value": 0.25}),
    Case("Muls", [i32([3, -3])], i32([7, -7]), attrs={"value": 2.5}),
    Case("Muls", [i64(2**60 + 1)], i64(2**61 + 2), attrs={"value": 2.0}),
    Case("Axpy", [X, Y], by_element(lambda a, b: a - 1.5 * b, X, Y), attrs={"alpha": -1.5}),
    Case("Axpy", [i32([1, 2]), i32([10])], i32([31, 32]), attrs={"alpha": 3.0}),
    Case("AxpyV2", [X, Y, f32(3)], lambda a, b, alpha: a + alpha * b),
    Case("AxpyV2", [f16([1]), i32([2]), i64([3])], f16([7]), note="mixed"),
    Case("AddN", [[X, Y, Z]], onnx_runtime("Sum", X, Y, Z), attrs={"N": 3}),
    Case("AddN", [[f16([2048]), f16([1]), f16([1])]], f16([2050]), attrs={"N": 3}, rtol=0),
    Case("AccumulateNV2", [[i32([1, 2])]], i32([1, 2]), attrs={"N": 1}),
    Refusal("AddN", [[X, X]], "'N' is 3 and there are 2 inputs", attrs={"N": 3}),
    Case("BiasAdd", [CUBE, Y], onnx_runtime("Add", CUBE, Y)),
    Case("BiasAdd", [CUBE, Y], onnx_runtime("Add", CUBE, Y.reshape(3, 1, 1)), attrs={"data_format": "NCHW"}),
    Case("BiasAdd", [CUBE, Y], onnx_runtime("Add", CUBE, Y.reshape(3, 1, 1)), formats={"x": "NCHW"}),
    Case(
        "BiasAdd",
        [CUBE, Y],
        onnx_runtime("Add", CUBE, Y),
        attrs={"data_format": "NCHW"},
        formats={"x": "NHWC"},
    ),
    Refusal("BiasAdd", [X, random(2)], "2 elements, but x has 3 channels"),
    Refusal("BiasAdd", [CUBE, Y], "format HWCN", formats={"x": "HWCN"}),
    Case("Addcmul", [X, Y, Z, f32([2])], lambda x, a, b, value: x + value * a * b),
    Case("Addcmul", [f16([1]), f16([2]), f16([3]), f32([0.5])], f16([4])),
    Case("Addcmul", [i32([1]), i32([2]), i32([3]), i32([-2])], i32([-11])),
    Case("Addcdiv", [X, Y, Z, i32([2])], by_element(lambda x, a, b: x + 2 * a / b, X, Y, Z)),
    Case("Addcdiv", [i64([1]), i64([7]), i64([2]), i64([3])], i64([11])),
    Case("Lerp", [X, Y, Z], by_element(lambda a, b, w: a + w * (b - a), X, Y, Z)),
    Case("Lerp", [f32(1e8), f32(1), f32([0, 1])], f32([1e8, 1]), note="ends", rtol=0),
    Case("Lerp", [f16([0]), f16([4096]), f32([2**-30])], f16([2**-18]), note="float32 weight", rtol=0),
    *(
        case
        for op, crossed in (("ClipByValue", 3), ("ClipByValueV2", 1))
        for case in (
            Case(op, [X, f32(-1), f32(0.5)], onnx_runtime("Clip", X, f32(-1), f32(0.5))),
            Case(op, [f16([np.nan, 5]), f16([0]), f16([1, 2])], f16([np.nan, 2])),
            Case(op, [i32([0, 2, 4]), i32(3), i32(1)], i32([crossed] * 3), note="crossed"),
        )
    ),
    Case("Sxpy", [f32(1), X, f32(0.5)], lambda a, b, alpha: a - alpha * b),
    Case("Sxpy", [f16([1, 2]), f16([[3], [5]])], f16([[-2, -1], [-4, -3]]), note="no alpha"),
    Case("Sxpy", [i64(2**60 + 1), i32([1, -2]), i32([3])], i64([2**60 - 2, 2**60 + 7])),
    Case("Sxpy", [f32(1), X[:0], f32(1)], X[:0], note="empty"),
    Case("Adds", [X], lambda x: x + 0.75, attrs={"value": 0.75}),
    Case("AccumulateNV2", [[X, X * X]], sum, attrs={"N": 2}),
    *(Case("AddV2", [*pair], onnx_runtime("Add", *pair)) for pair in PAIRS),
    Case("MulNoNan", [X, Y], onnx_runtime("Mul", X, Y)),
    Case("MulNoNan", [f16([np.inf, np.nan, 0]), f16([0, 0, np.inf])], f16([0, 0, np.nan])),
    Case("Pows", [abs(X), f32([3])], lambda x, k: np.exp(k * np.log(x))),
    Refusal("Pows", [X, Y], "must hold one value"),
]
