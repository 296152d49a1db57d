import numpy as np

from ...case import Case, Refusal, bf16, f16, f32, random
from ...oracles import onnx_runtime

i32, i64 = np.int32, np.int64
X, HALF = random(2, 3), random(3, 1, dtype=bf16)

CASES = [
    Case("Tile", [HALF, i64([2, 3])], onnx_runtime("Tile", HALF, i64([2, 3])), rtol=0),
    Case("Tile", [f16([1, 2]), i32([2, 2])], f16([[1, 2, 1, 2]] * 2), rtol=0),
    Case("Tile", [i32([[1], [2]]), i32([2])], i32([[1, 1], [2, 2]])),
    Case("Tile", [X, i64([2**40, 0])], np.empty((2**41, 0), f32)),
    Case("Tile", [f32(2), i64([])], f32(2), note="scalar"),
    Refusal("Tile", [X, i32([1, -1])], "negative"),
    Case("BroadcastTo", [HALF, i64([2, -1, 4])], onnx_runtime("Expand", HALF, i64([2, 3, 4])), rtol=0),
    Case("BroadcastTo", [i64(7), i32([2])], i64([7, 7])),
    Case("BroadcastTo", [f32([1]), i32([2, 0])], np.empty((2, 0), f32)),
    Refusal("BroadcastTo", [X, i32([1, 3])], "does not broadcast"),
    Refusal("BroadcastTo", [X, i32([3])], "does not broadcast"),
    Refusal("BroadcastTo", [X, i32([-1, 2, 3])], "no dim to keep"),
    Case("Expand", [HALF, i64([2, 1, 4])], onnx_runtime("Expand", HALF, i64([2, 1, 4])), rtol=0),
    Case("Expand", [X, i32([-1])], X, rtol=0),
    Case("Expand", [f16([1]), i32([0])], f16([])),
    Refusal("Expand", [X, i32([2])], "do not broadcast"),
]
