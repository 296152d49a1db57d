import numpy as np

from ge import DataType

from ...case import Case, Refusal, bf16, f16, f32, random
from ...oracles import onnx_runtime

i32, i64, nan = np.int32, np.int64, np.nan
INT32, INT64 = DataType.DT_INT32, DataType.DT_INT64
X, TIES = random(2, 5, 3), random(3, 40, dtype=i32, low=0, high=4)
SETUPS = [(X, 1), (X.astype(f16), -1), (X.astype(bf16), -3), (TIES, 1)]
ROWS, WITH_NAN = f16([[1, 7, 7], [4, -2, -2]]), f32([1, nan, np.inf, nan, -1])


def top(x, k, axis, largest, index=i32):
    theirs = onnx_runtime("TopK", x, i64([k]), outputs=2, axis=axis, largest=largest)
    return theirs.then(lambda found: [found[0], found[1].astype(index)])


CASES = [
    *(
        Case(op, [x, i32(axis)], onnx_runtime(name, x, axis=axis, keepdims=0))
        for op, name in (("ArgMaxV2", "ArgMax"), ("ArgMin", "ArgMin"))
        for x, axis in SETUPS
    ),
    Case("ArgMaxV2", [WITH_NAN, i64([0])], i32(1), attrs={"dtype": INT32}, note="nan"),
    Case("ArgMin", [WITH_NAN, i64([0])], i64(1), note="nan"),
    Case("ArgMin", [f32(3), i32(0)], i64(0), note="scalar"),
    Case("ArgMaxV2", [random(0, 3), i32(1)], i64([]), note="empty"),
    Refusal("ArgMaxV2", [random(0, 3), i32(0)], "no element to choose"),
    Refusal("ArgMaxV2", [X, i32(3)], "dimension is 3"),
    Refusal("ArgMin", [X, i32(0)], "'dtype'", attrs={"dtype": DataType.DT_FLOAT}),
    Case("ArgMaxD", [ROWS], i32([1, 0]), attrs={"dimension": -1}),
    Case("ArgMaxWithValue", [ROWS], [i32([1, 0]), f16([7, 4])], attrs={"dimension": -1}),
    Case("ArgMaxWithValue", [f32(2)], [i32(0), f32(2)], attrs={"dimension": 0, "keep_dims": True}),
    Case(
        "ArgMinWithValue",
        [ROWS],
        [i64([[0], [1]]), f16([[1], [-2]])],
        attrs={"dimension": 1, "keep_dims": True, "indice_dtype": INT64},
    ),
    *(
        case
        for x, axis in SETUPS
        for largest in (False, True)
        for case in (
            Case(
                "Sort", [x], top(x, x.shape[axis], axis, largest), attrs={"axis": axis, "descending": largest}
            ),
            Case("TopK", [x, i32(2)], top(x, 2, axis, largest), attrs={"dim": axis, "largest": largest}),
        )
    ),
    Case(
        "Sort", [WITH_NAN], [f32([-1, 1, np.inf, nan, nan]), i64([4, 0, 2, 1, 3])], attrs={"y2_dtype": INT64}
    ),
    Case(
        "Sort", [WITH_NAN], [f32([nan, nan, np.inf, 1, -1]), i32([1, 3, 2, 0, 4])], attrs={"descending": True}
    ),
    Case("Sort", [np.int8([-128, 0])], [np.int8([0, -128]), i32([1, 0])], attrs={"descending": True}),
    Case("Sort", [f32(2)], [f32(2), i32(0)], attrs={"stable": True}, note="scalar"),
    Case("Sort", [random(2, 0)], [random(2, 0), i32([[], []])], note="empty"),
    Case(
        "TopKV2",
        [TIES, i64([7])],
        top(TIES, 7, -1, True, i64),
        attrs={"indices_dtype": INT64, "sorted": False},
    ),
    Case("TopKV2", [X, i32(3)], top(X, 3, 1, False), attrs={"dim": 1, "largest": False}),
    Case("TopKV2", [WITH_NAN, i32(0)], [f32([]), i32([])], note="none"),
    Case("TopKV2D", [X, i32(3), np.float16([0, 1])], top(X, 3, 1, False), attrs={"dim": 1, "largest": False}),
    Refusal("TopK", [X, i32(4)], "k is 4"),
    Refusal("TopKV2", [X, i32(-1)], "k is -1"),
    Case("SearchSorted", [f32([1, 3, 3, 5]), f32([[0, 3], [6, nan]])], i64([[0, 1], [4, 4]])),
    Case("SearchSorted", [i32([1, 3]), f32(1.5)], i64(1), note="mixed"),
    Case(
        "SearchSorted",
        [ROWS, f16([[7, 0], [-2, 3]]), i64([[0, 1, 2], [1, 2, 0]])],
        i32([[3, 0], [2, 2]]),
        attrs={"right": True, "dtype": INT32},
    ),
    Case("SearchSorted", [f32([]), f32([1])], i64([0]), note="empty"),
    Refusal("SearchSorted", [ROWS, ROWS[0]], "must be a vector, or match"),
    Refusal("SearchSorted", [f32([1, 2]), f32(1), i64([0, 2])], r"sorter\[1\] is 2"),
    Case("ArgMaxWithValue", [X], lambda x: [i32(x.argmax(1)), x.max(1)], attrs={"dimension": 1}),
    Case("ArgMinWithValue", [X], lambda x: [i32(x.argmin(1)), x.min(1)], attrs={"dimension": 1}),
    Case(
        "RadixSort", [i32([2, -1, 2, 5])], [i32([5, 2, 2, -1]), i64([3, 0, 2, 1])], attrs={"descending": True}
    ),
    Case(
        "SortWithIndex",
        [ROWS, i32([[5, 6, 7], [8, 9, 3]])],
        lambda x, _: [np.sort(x), i32([[5, 6, 7], [9, 3, 8]])],
    ),
]
