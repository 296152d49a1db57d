from functools import partial

import numpy as np

from ...case import Case, Refusal, f16, f32, random
from ...oracles import onnx_runtime

BOXES, SCORES = random(2, 30, 4, low=0.1, high=3), random(2, 3, 30)


def suppression(*limits, **attrs):
    inputs = [BOXES, SCORES, *limits]
    expected = onnx_runtime("NonMaxSuppression", *inputs, **attrs)
    return Case(
        "NonMaxSuppressionV6",
        inputs,
        expected.then(lambda found: np.int32(found[0])),
        attrs=attrs,
        data_dependent=True,
    )


def one_class(limit, iou, score):
    theirs = onnx_runtime(
        "NonMaxSuppression", BOXES[:1], SCORES[:1, :1], np.int64([limit]), f32([iou]), f32([score])
    )
    inputs = [BOXES[0], SCORES[0, 0], np.int32(limit), f32(iou), f32(score)]
    return Case(
        "NonMaxSuppressionV3",
        inputs,
        theirs.then(lambda found: np.int32(found[0][:, 2])),
        data_dependent=True,
    )


def combined(boxes, scores, per_class, total, iou, score, count, clip):
    """Take the best pair of a box and a class that is left, again and again."""

    def overlap(a, b):
        shared = np.prod((np.minimum(a[2:], b[2:]) - np.maximum(a[:2], b[:2])).clip(0))
        return shared / (np.prod(a[2:] - a[:2]) + np.prod(b[2:] - b[:2]) - shared)

    rows, valid = np.zeros((len(boxes), count, 6)), np.zeros(len(boxes), np.int32)
    for image, table in enumerate(scores):
        kept = [[] for _ in table.T]
        for at, label in sorted(np.ndindex(table.shape), key=lambda pair: -table[pair]):
            box = boxes[image, at, label % boxes.shape[2]]
            has_room = len(kept[label]) < per_class and valid[image] < count
            if (
                has_room
                and table[at, label] > score
                and all(overlap(box, each) <= iou for each in kept[label])
            ):
                kept[label].append(box)
                rows[image, valid[image]] = [*(box.clip(0, 1) if clip else box), table[at, label], label]
                valid[image] += 1
    return [rows[..., :4], rows[..., 4], rows[..., 5], valid]


def all_classes(q, count, **attrs):
    boxes = np.concatenate(
        [random(2, 9, q, 2, low=-0.2, high=0.4), random(2, 9, q, 2, low=0.5, high=1.2)], -1
    )
    inputs = [boxes, random(2, 9, 3), np.int32(2), np.int32(8), f32(0.4), f32(0.5)]
    formula = partial(combined, count=count, clip=attrs.get("clip_boxes", True))
    return Case("CombinedNonMaxSuppression", inputs, formula, attrs=attrs, note=f"q{q}")


def touching(op, inputs, expected, offset):
    """The first two boxes share an edge, which is a third of their pixels if the corners count."""
    inputs = [f16([[0, 0, 1, 1], [1, 0, 2, 1], [5, 5, 6, 6]]), *inputs, np.int32([9]), f16([0.3]), f16([1])]
    return Case(
        op, inputs, np.int32(expected), attrs={"offset": offset}, data_dependent=True, note=f"offset{offset}"
    )


CASES = [
    one_class(99, 0.2, 0.5),
    one_class(3, 0.1, -9),
    touching("NonMaxSuppressionV3", [f16([2, 3, 1])], [1], 1),
    Refusal("NonMaxSuppressionV3", [BOXES[0], SCORES[0, 0], np.int32(2), f32(2), f32(0)], "from 0 to 1"),
    touching("SortedNMS", [f16([3, 2, 1]), np.int32([1, 0, 2])], [1, 0], 0),
    touching("SortedNMS", [f16([4, 3, 2]), np.int32([2, 1, 0])], [2, 1], 1),
    Refusal(
        "SortedNMS",
        [BOXES[0, :2], f32([1, 2]), np.int32([0, 1]), np.int32(2), f32(0.5), f32(0)],
        "descending order",
    ),
    all_classes(1, 8),
    all_classes(3, 6, pad_per_class=True, clip_boxes=False),
    Refusal(
        "CombinedNonMaxSuppression",
        [random(1, 2, 2, 4), random(1, 2, 3), np.int32(2), np.int32(8), f32(0.4), f32(0.5)],
        "1 or the number of classes",
    ),
    suppression(np.int64([99]), f32([0.2]), f32([0.5])),
    suppression(np.int64([4]), f32([0.1]), None, center_point_box=1),
    suppression(None, None, None),
    Refusal("NonMaxSuppressionV6", [BOXES, SCORES[..., :5]], r"must be \[batch, boxes, 4\]"),
]
