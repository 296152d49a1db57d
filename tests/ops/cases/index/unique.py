import numpy as np

from ge import DataType

from ...case import Case, Refusal, f16, f32, random
from ...oracles import onnx_runtime

i32, i64 = np.int32, np.int64
X, ROWS = f16([4, 4, 1, 4, 2, 2]), random(9, 2, dtype=i64, low=0, high=2)
VARYING = {"data_dependent": True}


def like_onnx(x, axis, is_sorted):
    expected = onnx_runtime("Unique", x, outputs=4, axis=axis, sorted=is_sorted).then(
        lambda y: [y[0], y[2], y[3], y[2]]
    )
    return Case(
        "UniqueWithCountsExt2", [x, i64([axis])], expected, attrs={"sorted": bool(is_sorted)}, **VARYING
    )


CASES = [
    Case("Unique", [X], lambda x: [x[[0, 2, 4]], i32([0, 0, 1, 0, 2, 2])], **VARYING),
    Case("Unique", [f32([np.nan, np.nan])], [f32([np.nan, np.nan]), i32([0, 1])], **VARYING),
    Case("Unique", [i32([])], [i32([]), i32([])], **VARYING),
    Refusal("Unique", [ROWS], "must be a vector"),
    Case(
        "UniqueWithCounts",
        [X],
        lambda x: [x[[0, 2, 4]], i64([0, 0, 1, 0, 2, 2]), i64([3, 1, 2])],
        attrs={"out_idx": DataType.DT_INT64},
        **VARYING,
    ),
    like_onnx(ROWS, 0, is_sorted=0),
    like_onnx(ROWS.T.copy(), -1, is_sorted=1),
    Case(
        "UniqueWithCountsAndSorting",
        [X.reshape(2, 3)],
        lambda x: [x.flat[[2, 4, 0]], i64([[2, 2, 0], [2, 1, 1]]), i64([1, 2, 3])],
        **VARYING,
    ),
    Case(
        "UniqueConsecutive",
        [X.reshape(3, 2)],
        lambda x: [x.flat[[0, 2, 3, 4]], i64([[0, 0], [1, 2], [3, 3]]), i64([2, 1, 1, 2])],
        **VARYING,
    ),
    Case(
        "UniqueConsecutive",
        [i32([[1, 1, 1], [2, 2, 3]])],
        [i32([[1, 1], [2, 3]]), i64([0, 0, 1]), i64([2, 1])],
        attrs={"axis": 1},
        **VARYING,
    ),
    Case("AdjacentDifference", [X.reshape(2, 3)], i32([[0, 0, 1], [1, 1, 0]])),
]
