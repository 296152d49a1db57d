import numpy as np

from ...case import Case, Refusal, bf16, f16, random
from ...gradient import Forward, Gradient
from ...oracles import onnx_runtime

i32, i64 = np.int32, np.int64
X, HALF, EMPTY = random(3, 4, 5), random(6, dtype=bf16), random(0, 3)
END = 2**63 - 1


def strided(x, begin, end, strides, expected, /, **masks):
    masks = {f"{name}_mask": mask for name, mask in masks.items()}
    yield Case("StridedSlice", [x, i32(begin), i32(end), i64(strides)], expected, attrs=masks, rtol=0)
    yield Case(
        "StridedSliceD",
        [x],
        expected,
        attrs={"begin": begin, "end": end, "strides": strides, **masks},
        rtol=0,
    )


def as_onnx(x, *vectors):
    inputs = [x, *(None if vector is None else i64(vector) for vector in vectors)]
    return Case("StridedSliceV2", inputs, onnx_runtime("Slice", *inputs), rtol=0)


CASES = [
    Case("Slice", [X, i32([1, 0, 2]), i32([2, -1, 1])], X[1:3, :, 2:3], rtol=0),
    Case("Slice", [HALF, i64([6]), i64([-1])], HALF[:0]),
    Case("Slice", [f16(1), i64([]), i64([])], f16(1)),
    Refusal("Slice", [HALF, i64([4]), i64([3])], "reach outside axis 0"),
    Refusal("Slice", [HALF, i64([-1]), i64([1])], "reach outside axis 0"),
    Refusal("Slice", [X, i64([0]), i64([1])], "one for each axis"),
    *strided(X, [1, -1], [9, 0], [1, -2], X[1:, -1:0:-2]),
    *strided(X, [1, 1], [2, 2], [1, -1], X[:2, 1::-1], begin=0b101, end=0b10),
    *strided(X, [0, 0, -2], [0, 0, 0], [1, 1, 1], X[None, ..., -2], new_axis=1, ellipsis=2, shrink_axis=4),
    *strided(X, [0, 1], [0, 3], [1, 1], X[..., None], ellipsis=1, new_axis=3, shrink_axis=3),
    *strided(HALF, [-1], [0], [1], HALF[5], shrink_axis=1),
    *strided(EMPTY, [0, 1], [5, 3], [1, 1], EMPTY[:, 1:]),
    Refusal("StridedSlice", [HALF, i32([6]), i32([7]), i32([1])], "element 6", attrs={"shrink_axis_mask": 1}),
    Refusal("StridedSlice", [HALF, i32([0]), i32([7]), i32([0])], "no stride may be 0"),
    Refusal("StridedSlice", [HALF, *i32([[0, 0], [1, 1], [1, 1]])], "indexes 2 axes"),
    Refusal("StridedSlice", [X, *i32([[0, 0], [1, 1], [1, 1]])], "only one", attrs={"ellipsis_mask": 3}),
    as_onnx(X, [1, 0], [END, -1], None, None),
    as_onnx(X, [-1, 1], [-END, 1000], [-1, 0], [-2, 1]),
    as_onnx(HALF, [-9], [-END], None, [-1]),
    as_onnx(HALF, [4], [2], [0], None),
    as_onnx(EMPTY, [1], [2], [1], [1]),
    Case("StridedSliceV2", [X, i64(1), i64(2**31 - 1), i64(-2), i64(2)], X[:, 1::2], note="scalars", rtol=0),
    Case("StridedSliceV2", [X, i64([1]), i64([2]), None, None], X[1], attrs={"shrink_axis_mask": 1}, rtol=0),
    Refusal("StridedSliceV2", [X, i64([1]), i64([2]), i64([1]), None], "end_mask", attrs={"end_mask": 1}),
    Refusal("StridedSliceV2", [X, i64([1]), i64([2, 2]), None, None], "equally long"),
    Case("SliceWithAxes", [X, i32([1, 2]), i32([-1, 1])], X[2:, :, 1:], attrs={"axes": [-1, 0]}),
    Case("SliceLastDim", [X], X[:, :, [1, 3]], attrs={"start": -4, "end": 9, "stride": 2}),
    Case("StridedSliceV3", [X, i64([-1]), i64([-END]), i64([1]), i64([-2])], X[:, [3, 1]]),
    Case("StridedSliceGrad", [i32([4]), i32([3]), i32([0]), i32([-2]), f16([1, 2])], f16([0, 2, 0, 1])),
    Case(
        "StridedSliceAssignV2",
        [f16([[1, 2, 3]]), f16([[7, 8]]), i64([0]), i64([3]), i64([2]), i64([-1])],
        f16([[7, 2, 8]]),
    ),
    Refusal("StridedSliceAssignV2", [X, X, i64([0]), i64([1]), i64([1]), None], "but the slice has"),
]

GRADIENTS = [
    Gradient(
        "StridedSliceGrad",
        Forward(
            "StridedSlice",
            [X, i32([1, 0, 4]), i32([2, 0, 0]), i32([1, 1, -2])],
            attrs={"shrink_axis_mask": 1, "ellipsis_mask": 2},
        ),
        lambda dy, x, begin, end, strides, y: [i32(x.shape), begin, end, strides, dy],
    ),
]
