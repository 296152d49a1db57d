import numpy as np

from ...case import Case, Refusal, f16, f32, random

ANCHORS, TRUTH = (
    np.hstack([random(5, 2, low=0, high=4, seed=seed), random(5, 2, low=5, high=9, seed=seed)])
    for seed in (0, 1)
)
STATISTICS = {"means": [0.25, 0.0, -0.5, 0.125], "stds": [0.5, 0.25, 2.0, 0.5]}
FLAGS = {"featmap_size": [2, 3], "strides": [4, 8], "num_base_anchors": 2}
BATCH, SHAPES = random(2, 3, 4), np.int32([[10, 20, 3], [7, 5, 3]])


def encoded(anchors, truth):
    def row(x1, y1, x2, y2, u1, v1, u2, v2):
        width, height = x2 - x1 + 1, y2 - y1 + 1
        shifts = [(u1 + u2 - x1 - x2) / 2 / width, (v1 + v2 - y1 - y2) / 2 / height]
        return [*shifts, np.log((u2 - u1 + 1) / width), np.log((v2 - v1 + 1) / height)]

    return (
        np.array([row(*each) for each in np.hstack([anchors, truth])]) - STATISTICS["means"]
    ) / STATISTICS["stds"]


def decoded(anchors, deltas):
    """Each edge moves with the centre, and by half of the growth."""
    dx, dy, dw, dh = (deltas * STATISTICS["stds"] + STATISTICS["means"]).T
    x1, y1, x2, y2 = anchors.T
    width, height, wider, higher = x2 - x1 + 1, y2 - y1 + 1, np.expm1(dw) / 2, np.expm1(dh) / 2
    edges = [
        x1 + width * (dx - wider),
        y1 + height * (dy - higher),
        x2 + width * (dx + wider),
        y2 + height * (dy + higher),
    ]
    return np.stack(edges, 1).clip(0, [12, 9, 12, 9])


CASES = [
    Case("BoundingBoxEncode", [ANCHORS, TRUTH], encoded, attrs=STATISTICS),
    Case("BoundingBoxEncode", [f16([[0, 0, 3, 1]]), f16([[2, 0, 5, 1]])], f16([[0.5, 0, 0, 0]])),
    Case("BoundingBoxEncode", [ANCHORS[:0], TRUTH[:0]], TRUTH[:0], note="empty"),
    Refusal("BoundingBoxEncode", [ANCHORS, TRUTH[:2]], r"must be \[boxes, 4\], with boxes = 5"),
    Refusal("BoundingBoxEncode", [ANCHORS, TRUTH], "no entry may be 0", attrs={"stds": [1.0, 0.0, 1.0, 1.0]}),
    Case(
        "BoundingBoxDecode", [ANCHORS, random(5, 4) / 2], decoded, attrs={**STATISTICS, "max_shape": [9, 12]}
    ),
    Refusal("BoundingBoxDecode", [ANCHORS, TRUTH], "must have 2 entries", attrs={"max_shape": [9]}),
    Case(
        "CheckValid",
        [f16([[0, 0, 9, 5], [0, 0, 5, 9], [-1, 0, 2, 2], [0, 0, 9.5, 5]]), f16([3, 5, 2, 0])],
        np.int8([[1], [0], [0], [0]]),
    ),
    Refusal("CheckValid", [ANCHORS, f32([3, 5])], "a height, a width and a ratio"),
    Case(
        "AnchorResponseFlags",
        [f32([[4, 4, 6, 8], [90, 90, 99, 99]])],
        np.uint8([0, 0, 1, 1, 0, 0, 0, 0, 0, 0, 1, 1]),
        attrs=FLAGS,
    ),
    Case("AnchorResponseFlags", [ANCHORS[:0]], np.zeros(12, np.uint8), attrs=FLAGS, note="empty"),
    Refusal("AnchorResponseFlags", [ANCHORS], "must be positive", attrs={**FLAGS, "strides": [0, 1]}),
    Case("NormalizeBBox", [BATCH, SHAPES], lambda boxes, _: boxes / [[[10, 20, 10, 20]], [[7, 5, 7, 5]]]),
    Case(
        "NormalizeBBox",
        [f16([[[5], [5], [10], [40]]]), SHAPES[:1]],
        f16([[[0.5], [0.25], [1], [2]]]),
        attrs={"reversed_box": True},
    ),
    Refusal("NormalizeBBox", [BATCH, SHAPES[:1]], "a row for each image"),
    Case("ToAbsoluteBBox", [BATCH, np.int32([2, 10, 20, 3])], lambda boxes, _: boxes * [10, 20, 10, 20]),
    Refusal(
        "ToAbsoluteBBox", [BATCH, np.int32([2, 10, 20, 3])], "its second axis", attrs={"reversed_box": True}
    ),
]
