import numpy as np

from ...case import Case, Refusal, f16, f32, random

i32, i64 = np.int32, np.int64
X, ROWS, COLUMNS, NO_STRIDES = random(3, 4, 5), i32([[2], [-3]]), i32([1, 3, 1]), i64([])


def put(mask, index, value, accumulate):
    def expected(x, value, *_):
        y = x.copy()
        (np.add.at if accumulate else np.ndarray.__setitem__)(y, index, value)
        return y

    return Case(
        "IndexPutV2",
        [X, value, i64(mask), NO_STRIDES, [ROWS, COLUMNS]],
        expected,
        attrs={"accumulate": accumulate},
    )


CASES = [
    Case("Index", [X, i64([1, 0, 1]), NO_STRIDES, [ROWS, COLUMNS]], X[ROWS, :, COLUMNS]),
    Case("Index", [X, i64([0, 1]), NO_STRIDES, [COLUMNS]], X[:, COLUMNS]),
    put([1, 0, 1], np.s_[ROWS, :, COLUMNS], random(2, 3, 4), accumulate=True),
    put([0, 1, 1], np.s_[:, ROWS, COLUMNS], random(3, 2, 3), accumulate=True),
    put([0, 1, 1], np.s_[:, ROWS, COLUMNS], random(3, 2, 1), accumulate=False),
    Refusal("IndexPutV2", [X, random(2, 3, 4, 5), i64([1]), NO_STRIDES, [i32([0])]], "the indices call for"),
    Case("IndexFill", [f16([[1, 2], [3, 4]]), i64([-1]), f16([9])], f16([[1, 9], [3, 9]]), attrs={"dim": 1}),
    Refusal("IndexFill", [X, i32([3]), f32(0)], "axis 0 of x has 3 elements", attrs={"dim": 0}),
    Case("IndexFillD", [f16([1, 2]), f16([1, 0]), f16([0, 7])], f16([1, 7]), attrs={"dim": 0}),
]
