import numpy as np

from ge import DataType

from ...case import Case, Refusal, f16, f32, random
from ...gradient import Forward, Gradient
from ...images import laid_out, results_in
from ...oracles import onnx_runtime

X, ROW = random(2, 3, 4, 5), f32([[[[0, 10, 20]]]])
NEAREST, BILINEAR = "ResizeNearestNeighborV2", "ResizeBilinearV2"


def resize(op, size, format, transformation, rounding="floor", **attrs):
    mode = {"mode": "nearest", "nearest_mode": rounding} if op == NEAREST else {"mode": "linear"}
    shape = np.int64([*X.shape[:2], *size])
    theirs = onnx_runtime(
        "Resize", X, None, None, shape, coordinate_transformation_mode=transformation, **mode
    )
    inputs, note = [laid_out(X, format), np.int32(size)], f"{format}-{transformation}"
    return Case(op, inputs, results_in(format, theirs), attrs=attrs, formats={"x": format}, note=note)


def gradient(op, size, format, **attrs):
    inputs, note = [laid_out(X[:1, :2], format), np.int32(size)], "-".join([format, *attrs])
    forward = Forward(op, inputs, attrs=attrs, formats={"x": format}, note=note)
    if op == NEAREST:
        return Gradient(
            f"{op}Grad", forward, lambda dy, *_: [dy, np.int32([4, 5])], formats={"grads": format}
        )
    return Gradient(f"{op}Grad", forward, lambda dy, x, *_: [dy, x], formats={"original_image": format})


GRADIENTS = [
    gradient(op, size, format, **attrs)
    for op in (NEAREST, BILINEAR)
    for format, size in (("NCHW", [7, 3]), ("NHWC", [3, 9]))
    for attrs in ({}, {"align_corners": True}, {"half_pixel_centers": True}, {"scales": [1.5, 0.75]})
]

CASES = [
    Case(f"{NEAREST}Grad", [X, np.int32([2, 1])], lambda dy, _: dy.reshape(2, 3, 2, 1, 10).sum(-1)),
    Case(f"{NEAREST}Grad", [np.int8([[[[1, 2]]]]), np.int32([1, 4])], np.int8([[[[1, 0, 2, 0]]]])),
    Case(f"{NEAREST}Grad", [X[:, :, :0], np.int32([4, 5])], 0 * X, note="empty"),
    Refusal(f"{NEAREST}Grad", [X, np.int32([0, 5])], "no cells to sample"),
    Case(
        f"{BILINEAR}Grad",
        [X[..., :4], X[..., :2]],
        lambda dy, _: dy @ np.array([[1, 0], [0.5, 0.5], [0, 1], [0, 1]]),
    ),
    Case(f"{BILINEAR}Grad", [ROW, f16([[[[7]]]])], f16([[[[30]]]]), note="half"),
    Refusal(f"{BILINEAR}Grad", [X, X[:1]], "forward operator gives the shape"),
    *(
        case
        for op in (NEAREST, BILINEAR)
        for format, size in (("NCHW", [7, 3]), ("NHWC", [3, 9]))
        for case in (
            resize(op, size, format, "asymmetric"),
            resize(op, size, format, "align_corners", "round_prefer_ceil", align_corners=True),
            resize(op, size, format, "half_pixel", "round_prefer_ceil", half_pixel_centers=True),
        )
    ),
    *(
        Case(op, [X[:0], np.int32([2, 2])], np.empty((0, 3, 2, 2), f32), note="empty")
        for op in (NEAREST, BILINEAR)
    ),
    *(Refusal(op, [X, np.int32([2, -1])], "a height and a width") for op in (NEAREST, BILINEAR)),
    Case(
        NEAREST, [ROW.astype(f16), np.int32([1, 4])], f16([[[[0, 0, 10, 10]]]]), attrs={"scales": [1.0, 2.0]}
    ),
    Case(
        NEAREST,
        [ROW.astype(np.uint8), np.int32([2, 1])],
        np.uint8([[[[0], [0]]]]),
        attrs={"align_corners": True},
    ),
    Refusal(
        NEAREST,
        [X, np.int32([2, 2])],
        "cannot both",
        attrs={"align_corners": True, "half_pixel_centers": True},
    ),
    Case(BILINEAR, [ROW.astype(np.uint8), np.int32([1, 4])], f32([[[[0, 7.5, 15, 20]]]])),
    Case(
        BILINEAR, [ROW.astype(f16), np.int32([1, 4])], f32([[[[0, 5, 10, 15]]]]), attrs={"scales": [1.0, 2.0]}
    ),
    Case(
        BILINEAR,
        [ROW, np.int32([1, 2])],
        f16([[[[0, 15]]]]),
        attrs={"dtype": DataType.DT_FLOAT16},
        note="dtype",
    ),
    Refusal(BILINEAR, [ROW, np.int32([1, 2])], "'dtype'", attrs={"dtype": DataType.DT_UINT8}),
]
