import numpy as np

from ...case import Case, Refusal, f16, f32, random
from ...quantised import dynamic, e4m3, i4, nearest, q8

X, SMOOTH = random(2, 3, 8), random(3, 8, low=0.5)


def asymmetric(x, axis):
    low, high = x.min(axis, keepdims=True), x.max(axis, keepdims=True)
    scale = (high - low) / 255
    return [
        q8((x - low) / scale - 128),
        *(np.atleast_1d(each.squeeze(axis)) for each in (scale, -128 - low / scale)),
    ]


CASES = [
    Case(
        "DynamicQuant",
        [X.astype(f16), SMOOTH[0].astype(f16)],
        lambda x, s: dynamic(x * s),
        types=(np.int8, f32),
    ),
    Case(
        "DynamicQuant",
        [X, SMOOTH, np.int32([2, 2, 6])],
        lambda x, s, ends: dynamic(x * s[[[0, 0, 2], [2, 2, 2]]]),
        note="groups",
    ),
    Case(
        "DynamicQuant",
        [f32([[0, 0], [-14, 4.2]])],
        [np.int8([[0, 0], [-7, 2]]).astype(i4), f32([0, 2])],
        attrs={"dst_type": 29},
        note="zeros",
    ),
    Case(
        "DynamicQuant",
        [X],
        lambda x: [nearest(448 * x / np.abs(x).max(-1, keepdims=True), e4m3), np.abs(x).max(-1) / 448],
        attrs={"dst_type": 36},
        types=(e4m3, f32),
    ),
    Case("DynamicQuant", [X[:0]], [np.zeros((0, 3, 8), np.int8), np.zeros((0, 3), f32)], note="empty"),
    Refusal("DynamicQuant", [X, SMOOTH, np.int32([4, 2, 6])], "running totals of at most 6 rows"),
    Refusal("DynamicQuant", [X, SMOOTH, np.int32([4, 6])], r"must be \[2, 8\] or \[2\]"),
    Case("DynamicQuantV2", [X], lambda x: asymmetric(x, -1)),
    Case(
        "DynamicQuantV2", [X], lambda x: asymmetric(x, None), attrs={"quant_mode": "pertensor"}, note="whole"
    ),
    Case(
        "DynamicQuantV2",
        [X, SMOOTH[:, 0]],
        lambda x, s: asymmetric(x * s[:, None], -2),
        attrs={"quant_mode": "perchannel"},
        note="columns",
    ),
    Case("DynamicQuantV2", [X], lambda x: [*dynamic(x), np.zeros((2, 3))], attrs={"is_symmetrical": True}),
]
