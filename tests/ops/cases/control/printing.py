import numpy as np

from ...case import Case, Refusal, f32


def text(string):
    return np.array(string.encode(), object)


CASES = [
    Case("StringFormat", [[np.arange(7, dtype=np.int32)]], text("[0 1 2 ... 4 5 6]")),
    Case(
        "StringFormat",
        [[f32([[1.5, 2], [3, 4]]), np.array(True)]],
        text("a [[1.5 2]\n [3 4]] b 1"),
        attrs={"template": "a {} b {}", "placeholder": "{}", "summarize": -1},
    ),
    Refusal("StringFormat", [[f32([1]), f32([2])]], "has 1 of '%s', but there are 2 tensors"),
    Case("PrintV2", [text("")], []),
]
