import numpy as np

from ...case import Case, Refusal, bf16, f16, f32, random
from ...gradient import Forward, Gradient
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
    Case("TileD", [f16([1, 2])], f16([[1, 2, 1, 2]]), attrs={"multiples": [1, 2]}),
    Case("TileWithAxis", [X], np.vstack([X, X]), attrs={"axis": -2, "tiles": 2}),
    Case("RepeatInterleave", [X, i32([2, 0, 1])], X[:, [0, 0, 2]], attrs={"axis": -1}),
    Case("RepeatInterleave", [f16([1, 2]), i64(2)], f16([1, 1, 2, 2])),
    Refusal("RepeatInterleave", [X, i32([1, 1])], "needs 1 or 3 entries", attrs={"axis": 1}),
    Case("RepeatInterleaveGrad", [random(3), i32([2, 0, 1])], lambda g, _: np.array([g[0] + g[1], 0, g[2]])),
    Refusal("RepeatInterleaveGrad", [X, i32([2])], "repeats gives 2"),
]

GRADIENTS = [
    *(
        Gradient(
            "RepeatInterleaveGrad",
            Forward("RepeatInterleave", [X, repeats], attrs={"axis": 0}),
            lambda dy, x, repeats, y: [dy, repeats],
        )
        for repeats in (i32([3]), i32([1, 2]))
    ),
]
