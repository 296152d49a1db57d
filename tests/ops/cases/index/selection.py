import numpy as np

from ge import DataType

from ...case import Case, Refusal, bf16, f16, f32, random
from ...oracles import onnx_runtime

i32, i64 = np.int32, np.int64
MASK, SQUARE = np.array([True, False]), f16([[1, 2], [3, 4]])
SPARSE = f16([[0, np.nan, -0.0], [2, 0, 3]])


def triangles(x, k):
    for op, upper in [("Tril", 0), ("Triu", 1)]:
        expected = onnx_runtime("Trilu", x, i64(k), upper=upper)
        yield Case(op, [x], expected, attrs={"diagonal": k}, rtol=0)
        yield Case("Trilu", [x, i32(k)], expected, attrs={"upper": upper}, rtol=0)


CASES = [
    Case("Select", [MASK, SQUARE, -SQUARE], f16([[1, 2], [-3, -4]]), rtol=0),
    Case("Select", [MASK, i32([1, 2]), i32([3, 4])], i32([1, 4])),
    Case("Select", [np.False_, f32([]), f32([])], f32([])),
    Refusal("Select", [MASK, random(3, 2), random(3, 2)], "do not broadcast"),
    Case("SelectV2", [MASK, SQUARE, f16(0)], f16([[1, 0], [3, 0]]), rtol=0),
    Case("SelectV2", [MASK[:, None], bf16(1), np.array([2, 3], bf16)], np.array([[1, 1], [2, 3]], bf16)),
    Case("SelectV2", [MASK, random(0, 1), f32(0)], np.empty((0, 2), f32)),
    Refusal("SelectV2", [MASK, SQUARE, f32(0)], "must match"),
    Case("MaskedFill", [SQUARE, MASK, f16(-np.inf)], f16([[-np.inf, 2], [-np.inf, 4]]), rtol=0),
    Case("MaskedFill", [i64([1, 2]), MASK[:, None], f32(7)], i64([[7, 7], [1, 2]])),
    Case("MaskedFill", [random(0, 2), MASK, f32([1])], np.empty((0, 2), f32)),
    *triangles(random(2, 3, 4), 1),
    *triangles(random(4, 3, dtype=bf16), -1),
    *triangles(random(0, 3), 0),
    Case("Trilu", [SQUARE, None], f16([[1, 0], [3, 4]]), rtol=0),
    Case("Tril", [SQUARE], SQUARE, attrs={"diagonal": 2**63 - 1}, rtol=0),
    Refusal("Triu", [f32([1])], "at least 2 axes"),
    Case("Where", [SPARSE], i64([[0, 1], [1, 0], [1, 2]])),
    Case("Where", [np.True_], np.empty((1, 0), i64)),
    Case("Where", [random(0, 2)], np.empty((0, 2), i64)),
    Case("NonZero", [SPARSE.astype(bf16)], i32([[0, 1], [1, 0], [1, 2]]), attrs={"dtype": DataType.DT_INT32}),
    Case("NonZero", [SPARSE], onnx_runtime("NonZero", SPARSE), attrs={"transpose": True}),
    Case("NonZero", [i32([0, 0])], np.empty((0, 1), i64)),
    Case("Select", [MASK, SQUARE[0], SQUARE[1]], np.where),
    Case("SelectV2", [MASK, SQUARE, f16(5)], np.where),
    Case("MaskedFill", [SQUARE, MASK, f16(5)], lambda x, mask, value: np.where(mask, value, x)),
    Case("MaskedScatter", [SQUARE, MASK, f16([7, 8, 9])], f16([[7, 2], [8, 4]])),
    Refusal("MaskedScatter", [SQUARE, MASK, f16([7])], "mask chooses 2 elements"),
    Case(
        "NonZeroWithValue",
        [f16([[0, 2], [3, 0]])],
        lambda x: [np.array([x[0, 1], x[1, 0], 0, 0]), i32([0, 1, 0, 0, 1, 0, 0, 0]), i32([2])],
        attrs={"transpose": True},
    ),
    Refusal("NonZeroWithValue", [SQUARE], "'transpose' is False"),
]
