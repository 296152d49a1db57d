"""Choosing among the boxes that a detector proposes."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from ge.error import GeError
from ge.graph import DataType
from ge.graph.dtypes import Array
from ge.graph.shape import UNKNOWN_DIM, fits
from ge.registry import Attr, Input, OptionalInput, Output, Spec, TensorType, holds, reg_op


def _rule(boxes: Spec, scores: Spec) -> Spec:
    batch, _, count = scores.dims if scores.has_rank and scores.rank == 3 else [UNKNOWN_DIM] * 3
    if not (fits(boxes.shape, (batch, count, 4)) and fits(scores.shape, (batch, UNKNOWN_DIM, count))):
        shapes = "[batch, boxes, 4] and [batch, classes, boxes]"
        raise GeError(f"boxes and scores are {boxes} and {scores}, but must be {shapes}")
    return Spec(DataType.DT_INT32, (UNKNOWN_DIM, 3))


def _survivors(low: Array, high: Array, candidates: Array, threshold: float) -> Iterator[int]:
    """The candidates, best first, but for those that overlap an earlier survivor too much."""
    areas = np.prod(high - low, -1)
    while candidates.size:
        best, rest = candidates[0], candidates[1:]
        yield int(best)
        sides = np.minimum(high[best], high[rest]) - np.maximum(low[best], low[rest])
        shared = np.prod(np.maximum(sides, 0), -1)
        candidates = rest[~(shared / (areas[best] + areas[rest] - shared) > threshold)]


@reg_op(
    "NonMaxSuppressionV6",
    Input("boxes", TensorType.FLOAT),
    Input("scores", TensorType.FLOAT),
    OptionalInput("max_output_size", TensorType.INDEX),
    OptionalInput("iou_threshold", TensorType.FLOAT),
    OptionalInput("score_threshold", TensorType.FLOAT),
    Output("selected_indices", DataType.DT_INT32, holds.VARIABLE_LENGTH),
    Attr("center_point_box", int, 0, choices=(0, 1)),
    Attr("max_boxes_size", int, 0, choices=(0,), inert=True),
    infer=_rule,
    kind="sort",
)
def non_max_suppression(
    boxes: Array,
    scores: Array,
    max_output_size: Array | None,
    iou_threshold: Array | None,
    score_threshold: Array | None,
    *,
    center_point_box: int,
) -> Array:
    """A row (image, class, box) for each box that no better one of its class overlaps too much.

    A box is two opposite corners or, with `center_point_box`, its centre and its size.
    """
    first, second = boxes[..., :2], boxes[..., 2:]
    if center_point_box:
        first, second = first - second / 2, first + second / 2
    low, high = np.minimum(first, second), np.maximum(first, second)
    limit = 0 if max_output_size is None else max(max_output_size.item(), 0)
    threshold = 0 if iou_threshold is None else iou_threshold.item()
    rows = []
    for image, label in np.ndindex(scores.shape[:2]):
        candidates = np.argsort(-scores[image, label], kind="stable")
        if score_threshold is not None:
            candidates = candidates[scores[image, label, candidates] > score_threshold.item()]
        kept = islice(_survivors(low[image], high[image], candidates, threshold), limit)
        rows += [(image, label, box) for box in kept]
    return np.array(rows, np.int32).reshape(-1, 3)
