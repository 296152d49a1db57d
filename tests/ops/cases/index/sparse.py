import numpy as np

from ...case import Case, Refusal, f16

i32, i64 = np.int32, np.int64
POINTS, VALUES, SHAPE = i64([[0, 1], [1, 0], [1, 2]]), f16([1, 2, 3]), i64([2, 3])

CASES = [
    Case("SparseToDense", [POINTS, SHAPE, VALUES, f16(9)], f16([[9, 1, 9], [2, 9, 3]])),
    Case("SparseToDense", [i32([2, 0]), i32([3]), i32(1), i32([0])], i32([1, 0, 1])),
    Refusal("SparseToDense", [POINTS, i64([2, 2]), VALUES, f16(0)], "axis 1 of y has 2 elements"),
    Case(
        "SparseSlice",
        [POINTS, VALUES, SHAPE, i64([0, 1]), i64([2, 5])],
        [i64([[0, 0], [1, 1]]), f16([1, 3]), i64([2, 2])],
        data_dependent=True,
    ),
    Case(
        "SparseFillEmptyRows",
        [i64([[2, 2], [0, 1], [2, 0]]), VALUES, i64([4, 3]), f16(9)],
        [
            i64([[0, 1], [1, 0], [2, 2], [2, 0], [3, 0]]),
            f16([2, 9, 1, 3, 9]),
            np.array([False, True, False, True]),
            i64([2, 0, 3]),
        ],
        data_dependent=True,
    ),
    Refusal("SparseFillEmptyRows", [POINTS, VALUES, i64([1, 3]), f16(0)], "axis 0 of the dense tensor"),
    Case("SparseReshape", [POINTS, SHAPE, i64([-1, 2])], [i64([[0, 1], [1, 1], [2, 1]]), i64([3, 2])]),
    Refusal("SparseReshape", [POINTS, SHAPE, i64([-1, 4])], "do not fill"),
]
