import numpy as np

from ge import DataType

from ...case import Case, Refusal, f16, random

i32, i64 = np.int32, np.int64
X, PAIR = f16([[1, 2, 3], [4, 5, 6], [7, 8, 9]]), f16([1, 2])
BANDS = {
    "RIGHT_LEFT": f16([[0, 2, 6], [1, 5, 9], [4, 8, 0]]),
    "LEFT_RIGHT": f16([[2, 6, 0], [1, 5, 9], [0, 4, 8]]),
}
TRIDIAGONAL, ANY = f16([[1, 2, 0], [4, 5, 6], [0, 8, 9]]), i32(-1)

CASES = [
    Case("Diag", [PAIR[None]], f16([[[[1, 0]], [[0, 2]]]])),
    Case("DiagPart", [X.reshape(1, 3, 1, 3)], f16([[1, 5, 9]])),
    Refusal("DiagPart", [X[:2]], "must be equal"),
    Case("DiagFlat", [PAIR[:, None]], f16([[0, 0, 0], [1, 0, 0], [0, 2, 0]]), attrs={"diagonal": -1}),
    Case("DiagV2", [X], f16([2, 6]), attrs={"diagonal": 1}),
    Case("DiagV2", [X], f16([]), attrs={"diagonal": -4}),
    Case("DiagV2", [PAIR], f16([[1, 0], [0, 2]])),
    Case(
        "Eye",
        [],
        lambda: np.array([[[1.0, 0, 0], [0, 1, 0]]]),
        attrs={"num_rows": 2, "num_columns": 3, "batch_shape": [1]},
    ),
    Case("Eye", [], np.array([[True]]), attrs={"num_rows": 1, "dtype": DataType.DT_BOOL}),
    Case("Trace", [random(2, 3)], lambda x: x[0, 0] + x[1, 1]),
    Case("Trace", [np.uint8([[200, 0], [0, 200]])], i64(400)),
    Case("MatrixDiagPart", [X[None, :2]], f16([[1, 5]])),
    Case("MatrixDiag", [PAIR[None]], f16([[[1, 0], [0, 2]]])),
    *(
        Case("MatrixDiagPartV3", [X, i32([-1, 1]), f16(0)], band, attrs={"align": align})
        for align, band in BANDS.items()
    ),
    Case("MatrixDiagPartV3", [X, i32([1, 2]), f16(0)], f16([[0, 3], [2, 6]])),
    Refusal("MatrixDiagPartV3", [X, i32([1, 0]), f16(0)], "the lowest and the highest"),
    *(
        Case("MatrixDiagV3", [band, i32([-1, 1]), ANY, ANY, f16(0)], TRIDIAGONAL, attrs={"align": align})
        for align, band in BANDS.items()
    ),
    Case("MatrixDiagV3", [PAIR, i32(-1), i32(3), ANY, f16(9)], f16([[9, 9], [1, 9], [9, 2]])),
    Refusal("MatrixDiagV3", [PAIR, i32(0), i32(3), i32(3), f16(9)], "one of them exactly"),
    Case("MatrixSetDiag", [X[:2], -PAIR], f16([[-1, 2, 3], [4, -2, 6]])),
    Refusal("MatrixSetDiag", [X, PAIR], r"must have \[3\]"),
    Case(
        "MatrixSetDiagV2",
        [X, f16([[-1, -2], [-3, -4]]), i32([-2, -1])],
        f16([[1, 2, 3], [-1, 5, 6], [-3, -2, 9]]),
    ),
]
