import numpy as np

from ...case import Case, Refusal, f32, random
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


CASES = [
    suppression(np.int64([99]), f32([0.2]), f32([0.5])),
    suppression(np.int64([4]), f32([0.1]), None, center_point_box=1),
    suppression(None, None, None),
    Refusal("NonMaxSuppressionV6", [BOXES, SCORES[..., :5]], r"must be \[batch, boxes, 4\]"),
]
