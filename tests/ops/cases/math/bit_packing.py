import numpy as np

from ge import DataType

from ...case import Case, Refusal, f16, f32, random
from ...gradient import Forward, Gradient

u8 = np.uint8
X = f32([[-1, 2, 3, 0, -0.0], [4, 5, -6, 7, -8]])
MASK = u8([0b01100110, 0b01])

CASES = [
    Case("SignBitsPack", [X.ravel()], u8([[0b10000001], [0b01111111]]), attrs={"size": 2}),
    Case("SignBitsPack", [f16([])], u8([[]]), attrs={"size": 1}, note="empty"),
    Refusal("SignBitsPack", [X.ravel()], "divide the 2 results", attrs={"size": 3}),
    Case(
        "SignBitsUnpack",
        [u8([0b00010011])],
        lambda _: np.array([[1.0, 1, -1, -1], [1, -1, -1, -1]]),
        types=[f16],
        attrs={"size": 2, "dtype": DataType.DT_FLOAT16},
    ),
    Case("CompareAndBitpack", [X.ravel()[None, :8], f32(2)], u8([[0b00100110]])),
    Case("CompareAndBitpack", [np.arange(8) < 3, np.array(False)], u8([0b11100000])),
    Refusal("CompareAndBitpack", [X, f32(0)], "multiple of 8"),
    Case("ReluV2", [X], lambda x: [(x + abs(x)) / 2, MASK]),
    Case("ReluGradV2", [random(2, 5), MASK], lambda dy, _: dy * (X > 0)),
    Refusal("ReluGradV2", [X, MASK[:1]], "a bit for each element"),
]

GRADIENTS = [Gradient("ReluGradV2", Forward("ReluV2", [random(2, 8)]), lambda dy, x, y, mask: [dy, mask])]
