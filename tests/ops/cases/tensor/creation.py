import numpy as np

from ...case import Case, Refusal, bf16, f16, f32, f64, random
from ...oracles import onnx_runtime

i32, i64 = np.int32, np.int64
CLASSES = i32([[0, 2], [1, 5]])

CASES = [
    Case("Fill", [i64([2, 1]), f32(1.5)], f32([[1.5], [1.5]]), rtol=0),
    Case("Fill", [i32(2), np.array([3], bf16)], np.array([3, 3], bf16), rtol=0),
    Case("Fill", [i64([]), np.True_], np.True_),
    Case("Fill", [i64([0, 2]), f16(1)], np.empty((0, 2), f16)),
    Refusal("Fill", [i64([-1]), f32(1)], "negative"),
    Refusal("Fill", [i64([2]), f32([1, 2])], "one value"),
    Refusal("Fill", [i64([2**30, 2**30]), f32(1)], "memoryLimit"),
    Case("ZerosLike", [f16([np.nan, 2])], f16([0, 0]), rtol=0),
    Case("ZerosLike", [random(0, 2)], np.empty((0, 2), f32)),
    Case("OnesLike", [random(2, dtype=bf16)], np.array([1, 1], bf16), rtol=0),
    Case("OnesLike", [np.False_], np.True_),
    Case("OnesLike", [np.complex64([2j])], np.complex64([1]), rtol=0),
    *(
        Case("Range", [*bounds], onnx_runtime("Range", *bounds))
        for bounds in [i32([10, 3, -3]), i64([0, 7, 2]), i64([3, 1, 1]), f32([1, 2, 0.3]), f16([0, 3, 0.5])]
    ),
    Case("Range", [*i64([2**60, 2**60 + 3, 2])], i64([2**60, 2**60 + 2]), note="exact"),
    Case("Range", [*i32([0, 6, 3])], i32([0, 3, 6]), attrs={"is_closed": True}),
    Case("Range", [*f64([1, 0, -0.5])], f64([1, 0.5, 0]), attrs={"is_closed": True}),
    Case("Range", [i32(1), i64(3), f16(0.5)], f32([1, 1.5, 2, 2.5]), note="mixed"),
    Refusal("Range", [*i32([0, 3, 0])], "no finite range"),
    Refusal("Range", [*f32([0, np.inf, 1])], "no finite range"),
    Case("LinSpace", [f32(0), f32(1), i32(5)], f32([0, 0.25, 0.5, 0.75, 1]), rtol=0),
    Case("LinSpace", [f16([4]), f16([-2]), i64([3])], f16([4, 1, -2]), rtol=0),
    Case("LinSpace", [i32(0), i32(5), i32(3)], i32([0, 2, 5])),
    Case("LinSpace", [f32(3), f32(9), i32(1)], f32([3]), note="one"),
    Case("LinSpace", [f32(3), f32(9), i32(0)], f32([]), note="empty"),
    *(
        Case(
            "OneHot",
            [CLASSES, i32(3), dtype(5), dtype(-1)],
            onnx_runtime("OneHot", i64(CLASSES), i64(3), np.array([-1, 5], dtype), axis=axis),
            attrs={"axis": axis},
            rtol=0,
        )
        for axis, dtype in [(-1, f32), (0, f16), (-2, bf16)]
    ),
    Case("OneHot", [i64(-1), i32([2]), i32(1), i32(0)], i32([0, 0]), note="negative"),
    Case("OneHot", [np.uint8([]), i32(300), f32(1), f32(0)], np.empty((0, 300), f32)),
    Case("Fill", [i64([2]), f32(0.3)], np.full),
    Case("ZerosLike", [random(2)], np.zeros_like),
    Case("OnesLike", [random(2)], np.ones_like),
    Case("LinSpace", [f32(0.1), f32(2), i32(7)], np.linspace),
]
