import numpy as np

from ge import DataType

from ...case import Case, Refusal, bf16, f16, f32, random
from ...oracles import onnx_runtime

i32, i64 = np.int32, np.int64
X, HALF, EMPTY, ONES = random(2, 3, 4), random(2, 6, dtype=bf16), random(0, 3), random(1, 3, 1, dtype=f16)
INT64 = {"dtype": DataType.DT_INT64}


def becomes(op, inputs, shape, /, **attrs):
    """The elements keep their order, so only the shape is worked out by hand."""
    return Case(op, inputs, np.reshape(inputs[0], shape), attrs=attrs, rtol=0, note=str(shape))


CASES = [
    Case("Shape", [X], i32([2, 3, 4])),
    Case("Shape", [EMPTY], i64([0, 3]), attrs=INT64),
    Case("Shape", [f16(1)], i32([])),
    Refusal("Shape", [X], "'dtype' is 0", attrs={"dtype": 0}),
    Refusal("Shape", [np.empty((0, 2**31), np.int8)], "does not fit int32"),
    Case("Size", [HALF], i32(12)),
    Case("Size", [EMPTY], i64(0), attrs=INT64),
    Case("Rank", [X], i32(3)),
    Case("Rank", [f16(1)], i32(0)),
    becomes("Reshape", [X, i64([4, -1])], (4, 6)),
    becomes("Reshape", [HALF, i32([3, 2, 2])], (3, 2, 2)),
    becomes("Reshape", [f32([5]), i64([])], ()),
    becomes("Reshape", [EMPTY, i64([3, 0])], (3, 0)),
    becomes("Reshape", [EMPTY, i64([0, -1])], (0, 0)),
    becomes("Reshape", [X, i64([0, -1])], (2, 12), allowzero=0),
    becomes("Reshape", [X, i64([1, 0, -1])], (2, 1, 4, 3), axis=1),
    becomes("Reshape", [X, i64([6])], (6, 4), num_axes=2),
    becomes("Reshape", [X, i64([1])], (2, 3, 4, 1), axis=-1, num_axes=0),
    becomes("Reshape", [X, i64([24])], (2, 3, 2, 2), shape=[0, 0, 2, -1]),
    Refusal("Reshape", [X, i64([0, 12])], "24 elements do not fill"),
    Refusal("Reshape", [X, i64([5, -1])], "24 elements do not fill"),
    Refusal("Reshape", [X, i64([-1, -1])], "only one entry"),
    Refusal("Reshape", [X, np.ones(1000, i64)], "limit on rank"),
    Refusal("Reshape", [X, i64([24])], "reach outside", attrs={"axis": 2, "num_axes": 2}),
    *(
        Case("Flatten", [x], onnx_runtime("Flatten", x, axis=axis), attrs={"axis": axis}, rtol=0)
        for x, axis in [(X, 0), (X, 3), (X, -1), (HALF, 1), (EMPTY, 1)]
    ),
    becomes("FlattenV2", [X], (2, 12)),
    becomes("FlattenV2", [X.astype(f16)], (6, 4), axis=0, end_axis=-2),
    becomes("FlattenV2", [f32(3)], (1,), axis=0),
    becomes("FlattenV2", [EMPTY], (0,), axis=0),
    Refusal("FlattenV2", [X], "comes after", attrs={"axis": 2, "end_axis": 1}),
    becomes("Squeeze", [ONES], (3,)),
    becomes("Squeeze", [ONES], (1, 3), axis=[-1]),
    becomes("Squeeze", [random(1, 0)], (0,)),
    Refusal("Squeeze", [ONES], "axis 1 of x has 3 elements", attrs={"axis": [1]}),
    becomes("SqueezeV3", [ONES, None], (3,)),
    becomes("SqueezeV3", [ONES, i64([])], (3,)),
    becomes("SqueezeV3", [ONES, i64([-3])], (3, 1)),
    becomes("Unsqueeze", [HALF], (1, 2, 6, 1), axes=[-1, 0]),
    becomes("Unsqueeze", [f32(2)], (1,), axes=[0]),
    Refusal("Unsqueeze", [X], "twice", attrs={"axes": [0, -5]}),
    becomes("UnsqueezeV3", [HALF, i64([3, 1])], (2, 1, 6, 1)),
    becomes("UnsqueezeV3", [EMPTY, i64([-2])], (0, 1, 3)),
    becomes("ExpandDims", [HALF, i32(-1)], (2, 6, 1)),
    becomes("ExpandDims", [EMPTY, i64([0])], (1, 0, 3)),
    Refusal("ExpandDims", [X, i32(4)], "rank is 4"),
    Case("ShapeN", [[X, f16(1)]], [i64([2, 3, 4]), i64([])], attrs=INT64, counts=(2,)),
    Case("GetShape", [[X, f16(1), EMPTY]], i32([2, 3, 4, 0, 3])),
    Case("SqueezeV2", [ONES[None]], ONES[:, :, 0], attrs={"axis": [0, -1]}),
    Case("UnsqueezeV2", [HALF], HALF[None, :, :, None], attrs={"axis": [0, -1]}),
    Case("TensorRedirect", [HALF], HALF),
]
