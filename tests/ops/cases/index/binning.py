import numpy as np

from ...case import Case, Refusal, f32, random

i32, i64 = np.int32, np.int64
X, VALUES, WEIGHTS = f32([-5, 0, 3, 10, np.nan]), i32([1, 1, 7, 0]), random(4)
ROWS = i64([[0, 0], [1, 0], [1, 1], [1, 2]])


def by_row(*inputs):
    weights = inputs[-1]
    return np.array([[0, weights[0]], [weights[3], weights[1]]])


CASES = [
    Case("Bucketize", [X], i32([0, 1, 1, 2, 2]), attrs={"boundaries": [0.0, 10.0]}),
    Refusal("Bucketize", [X], "ascending", attrs={"boundaries": [1.0, 0.0]}),
    Case("BucketizeV2", [X, f32([0, 10])], i64([0, 0, 1, 1, 2])),
    Case("BucketizeV2", [i32(3), i32([3])], i32(1), attrs={"right": True, "out_int32": True}),
    Case("Bincount", [VALUES, i32(3), WEIGHTS], lambda _, size, w: np.array([w[3], w[0] + w[1], 0])),
    Case("Bincount", [VALUES, i32(2), i64([])], i64([1, 2])),
    Refusal("Bincount", [i32([-1]), i32(2), i64([])], "a value is -1"),
    Case("RaggedBinCount", [i64([0, 1, 4]), VALUES, i32(2), WEIGHTS], by_row),
    Case(
        "RaggedBinCount",
        [i64([0, 4]), VALUES, i32(3), WEIGHTS],
        f32([[1, 1, 0]]),
        attrs={"binary_output": True},
    ),
    Refusal("RaggedBinCount", [i64([0, 3]), VALUES, i32(2), WEIGHTS], "splits must ascend"),
    Case("SparseBincount", [ROWS, VALUES, i64([2, 3]), i32(2), WEIGHTS], by_row),
    Case("SparseBincount", [i64([[0], [1], [2], [3]]), VALUES, i64([4]), i32(2), i32([])], i32([1, 2])),
    Case("HistogramV2", [X, f32([0]), f32([10])], i32([1, 1, 0, 1]), attrs={"bins": 4}),
    Case(
        "HistogramV2", [np.int8([-100, 0, 100]), np.int8(-100), np.int8(100)], i32([1, 2]), attrs={"bins": 2}
    ),
    Case("HistogramV2", [X, f32(3), f32(3)], i32([0, 1, 0]), attrs={"bins": 3}),
    Refusal("HistogramV2", [X, f32(3), f32(1)], "finite and in order"),
    Case("HistogramFixedWidth", [X, f32([0, 5]), i32(5)], i32([2, 0, 0, 1, 1])),
    Case("HistogramFixedWidth", [VALUES, i32([0, 2]), i32([2])], i32([1, 3])),
]
