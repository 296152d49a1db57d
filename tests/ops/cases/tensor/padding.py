import numpy as np

from ...case import Case, Refusal, bf16, f16, f32, random
from ...gradient import Forward, Gradient
from ...oracles import onnx_runtime

i32, i64 = np.int32, np.int64
X, HALF, ROW = random(3, 4), random(2, 3, dtype=bf16), f16([1, 2, 3])


def in_both_orders(x, before, after, mode, value=None):
    paddings = i64(before + after)
    expected = onnx_runtime("Pad", x, paddings, value, mode=mode.replace("circular", "wrap"))
    yield Case(
        "PadV3", [x, paddings, value], expected, attrs={"mode": mode, "paddings_contiguous": False}, rtol=0
    )
    yield Case("PadV3", [x, i32([before, after]).T.ravel(), value], expected, attrs={"mode": mode}, rtol=0)


CASES = [
    Case("Pad", [HALF, i32([[1, 0], [2, 3]])], onnx_runtime("Pad", HALF, i64([1, 2, 0, 3])), rtol=0),
    Case("Pad", [f32([]), i64([[1, 1]])], f32([0, 0])),
    Case("Pad", [f16(3), np.empty((0, 2), i32)], f16(3)),
    Refusal("Pad", [X, i32([[1, 1]])], "two for each axis"),
    Case("PadV2", [ROW, i32([[2, 1]]), f16(-np.inf)], f16([-np.inf, -np.inf, 1, 2, 3, -np.inf]), rtol=0),
    Case("PadV2", [i32([]), i32([[0, 1]]), i32([7])], i32([7])),
    Refusal("PadV2", [ROW, i32([[1, 1]]), ROW], "one value"),
    *in_both_orders(X, [1, -1], [-2, 3], "constant", f32(1.5)),
    *in_both_orders(HALF, [1, 0], [0, 2], "constant"),
    *in_both_orders(X, [2, 1], [0, 3], "reflect"),
    *in_both_orders(HALF, [3, 1], [0, -1], "edge"),
    *in_both_orders(X, [1, 2], [2, 0], "circular"),
    Case("PadV3", [ROW, i32([2, 1]), None], f16([2, 1, 1, 2, 3, 3]), attrs={"mode": "symmetric"}),
    Case("PadV3", [ROW, i32([1, 0]), i64(4)], f16([4, 1, 2, 3]), note="value of another type"),
    Case("PadV3", [ROW, i32([-1, -2]), None], f16([]), note="empty"),
    Case("PadV3", [i32([1, 2, 3]), i32([-4, 2]), i32(7)], i32([7]), note="cropped-into-the-border"),
    Refusal("PadV3", [ROW, i32([-2, -2]), None], "crop 4 elements"),
    Refusal("PadV3", [f32([]), i32([1, 0]), None], "no elements", attrs={"mode": "edge"}),
    Refusal("PadV3", [ROW, i32([1, 0]), None], "'mode' is 'mean'", attrs={"mode": "mean"}),
    Case("MirrorPad", [ROW, i32([[2, 1]])], f16([3, 2, 1, 2, 3, 2]), attrs={"mode": "REFLECT"}),
    Case("MirrorPad", [ROW, i64([[3, 0]])], f16([3, 2, 1, 1, 2, 3]), attrs={"mode": "SYMMETRIC"}),
    Case(
        "MirrorPad", [random(0, 2), i32([[0, 0], [1, 1]])], np.empty((0, 4), f32), attrs={"mode": "REFLECT"}
    ),
    Refusal("MirrorPad", [ROW, i32([[3, 0]])], "only 2 elements", attrs={"mode": "REFLECT"}),
    Case(
        "PadV3Grad",
        [random(6, dtype=f16), i32([2, 1])],
        lambda g, _: np.array([g[2], g[1] + g[3] + g[5], g[0] + g[4]]),
    ),
    Case("PadV3Grad", [i32([1, 2, 3, 4]), i32([2, -1])], i32([6, 4, 0]), attrs={"mode": "edge"}),
    Case("PadV3Grad", [random(0, 4), i32([0, 0, 1, 1])], random(0, 2), note="empty"),
    Refusal("PadV3Grad", [ROW, i32([2, 2])], "add 4 elements to axis 0"),
]

GRADIENTS = [
    *(
        Gradient(
            "PadV3Grad",
            Forward(
                "PadV3", [X, i32([2, 1, -1, 2]), None], attrs={"mode": mode, "paddings_contiguous": order}
            ),
            lambda dy, x, paddings, value, y: [dy, paddings],
            note=mode,
        )
        for mode in ("constant", "reflect", "symmetric", "edge", "circular")
        for order in (True, False)
    ),
]
