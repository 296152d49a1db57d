"""Choosing among the boxes that a detector proposes."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
from numpy.typing import DTypeLike

from ge.error import GeError
from ge.graph import DataType, dtypes
from ge.graph.dtypes import Array
from ge.graph.shape import UNKNOWN_DIM, fits
from ge.registry import Attr, Input, OptionalInput, Output, Site, Spec, TensorType, holds, infer, reg_op

from .._shared.axes import named_dims, require_single
from .._shared.shape_inputs import single_size


def _rule(boxes: Spec, scores: Spec) -> Spec:
    batch, _, count = scores.dims if scores.has_rank and scores.rank == 3 else [UNKNOWN_DIM] * 3
    if not (fits(boxes.shape, (batch, count, 4)) and fits(scores.shape, (batch, UNKNOWN_DIM, count))):
        shapes = "[batch, boxes, 4] and [batch, classes, boxes]"
        raise GeError(f"boxes and scores are {boxes} and {scores}, but must be {shapes}")
    return Spec(DataType.DT_INT32, (UNKNOWN_DIM, 3))


def _corners(boxes: Array) -> tuple[Array, Array]:
    """The low and the high corners of boxes that are given by any two opposite ones."""
    return np.minimum(boxes[..., :2], boxes[..., 2:]), np.maximum(boxes[..., :2], boxes[..., 2:])


def _best_first(scores: Array, threshold: Array | None) -> Array:
    order = np.argsort(-scores, kind="stable")
    return order if threshold is None else order[scores[order] > threshold.item()]


def _survivors(
    low: Array,
    high: Array,
    candidates: Array,
    threshold: float,
    offset: int = 0,
    precision: DTypeLike = float,
) -> Iterator[int]:
    """The candidates, best first, but for those that overlap an earlier survivor too much.

    `offset` is added to the length of every side. Overlaps are rounded to `precision`.
    """
    areas = np.prod(np.maximum(high - low + offset, 0), -1)
    while candidates.size:
        best, rest = candidates[0], candidates[1:]
        yield int(best)
        sides = np.minimum(high[best], high[rest]) - np.maximum(low[best], low[rest]) + offset
        shared = np.prod(np.maximum(sides, 0), -1)
        overlaps = (shared / (areas[best] + areas[rest] - shared)).astype(precision)
        candidates = rest[~(overlaps > threshold)]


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
    if center_point_box:
        centres, reach = boxes[..., :2], boxes[..., 2:] / 2
        boxes = np.concatenate([centres - reach, centres + reach], -1)
    low, high = _corners(boxes)
    limit = 0 if max_output_size is None else max(max_output_size.item(), 0)
    threshold = 0 if iou_threshold is None else iou_threshold.item()
    rows = []
    for image, label in np.ndindex(scores.shape[:2]):
        candidates = _best_first(scores[image, label], score_threshold)
        kept = islice(_survivors(low[image], high[image], candidates, threshold), limit)
        rows += [(image, label, box) for box in kept]
    return np.array(rows, np.int32).reshape(-1, 3)


_THRESHOLDS = (
    Input("iou_threshold", TensorType.FLOAT, holds.PROBABILITY),
    Input("score_threshold", TensorType.FLOAT),
)
_ONE_CLASS = (
    Input("max_output_size", DataType.DT_INT32, holds.NON_NEGATIVE),
    *_THRESHOLDS,
    Output("selected_indices", DataType.DT_INT32, holds.VARIABLE_LENGTH),
    Attr("offset", int, 0),
)


def _require_singles(site: Site, *ports: str) -> None:
    for port in (*ports, "iou_threshold", "score_threshold"):
        require_single(site.input(port), port)


def _fraction(iou_threshold: Array) -> float:
    if not 0 <= (threshold := float(iou_threshold.item())) <= 1:
        raise GeError(f"iou_threshold is {threshold:g}, but must be from 0 to 1")
    return threshold


def _one_class_rule(*, site: Site) -> Spec:
    lists = [port.name for port in site.operator.inputs[1:-3]]
    named_dims(site, boxes="boxes, 4", **dict.fromkeys(lists, "boxes"))
    _require_singles(site, "max_output_size")
    return Spec(DataType.DT_INT32, (UNKNOWN_DIM,))


@reg_op(
    "NonMaxSuppressionV3",
    Input("boxes", TensorType.FLOAT),
    Input("scores", TensorType.FLOAT),
    *_ONE_CLASS,
    infer=_one_class_rule,
    same_type=("boxes", "scores"),
    kind="sort",
)
def non_max_suppression_v3(
    boxes: Array,
    scores: Array,
    max_output_size: Array,
    iou_threshold: Array,
    score_threshold: Array,
    *,
    offset: int,
    site: Site,
) -> Array:
    """The boxes that no better one overlaps too much, best first. All is compared in the type of `boxes`."""
    if (limit := max_output_size.item()) < 0:
        raise GeError(f"max_output_size is {limit}, but must not be negative")
    precision = dtypes.to_numpy(site.input("boxes").dtype)
    candidates = _best_first(scores, score_threshold.astype(precision))
    kept = _survivors(
        *_corners(boxes), candidates, _fraction(iou_threshold.astype(precision)), offset, precision
    )
    return np.fromiter(islice(kept, limit), np.int32)


@reg_op(
    "SortedNMS",
    Input("boxes", TensorType.FLOAT),
    Input("sorted_scores", TensorType.FLOAT),
    Input("input_indices", DataType.DT_INT32, holds.index("boxes", distinct=True)),
    *_ONE_CLASS,
    infer=_one_class_rule,
    kind="sort",
)
def sorted_nms(
    boxes: Array,
    sorted_scores: Array,
    input_indices: Array,
    max_output_size: Array,
    iou_threshold: Array,
    score_threshold: Array,
    *,
    offset: int,
) -> Array:
    """Non-maximum suppression of `boxes[input_indices]`. An index that names no box is passed over."""
    if (rises := np.flatnonzero(sorted_scores[1:] > sorted_scores[:-1])).size:
        raise GeError(f"sorted_scores rises after element {rises[0]}, but must be in descending order")
    is_candidate = (
        (sorted_scores > score_threshold.item()) & (input_indices >= 0) & (input_indices < len(boxes))
    )
    kept = _survivors(
        boxes[:, :2], boxes[:, 2:], input_indices[is_candidate], _fraction(iou_threshold), offset
    )
    return np.fromiter(islice(kept, max(max_output_size.item(), 0)), np.int32)


def _combined_rule(
    boxes: Spec,
    scores: Spec,
    max_output_size_per_class: Spec,
    max_total_size: Spec,
    *,
    pad_per_class: bool,
    site: Site,
) -> list[Spec]:
    dims = named_dims(site, boxes="batch, boxes, q, 4", scores="batch, boxes, classes")
    batch, classes = dims["batch"], dims["classes"]
    if dims["q"] != 1 and not fits([dims["q"]], [classes]):
        raise GeError(f"boxes is {boxes}, but its third dim must be 1 or the number of classes, {classes}")
    _require_singles(site)
    per_class = single_size(max_output_size_per_class, "max_output_size_per_class")
    count = single_size(max_total_size, "max_total_size")
    if pad_per_class:
        count = min(count, infer.product([per_class, classes]))
    listed = Spec(scores.dtype, (batch, count))
    return [Spec(boxes.dtype, (batch, count, 4)), listed, listed, Spec(DataType.DT_INT32, (batch,))]


@reg_op(
    "CombinedNonMaxSuppression",
    Input("boxes", TensorType.FLOAT),
    Input("scores", TensorType.FLOAT),
    Input("max_output_size_per_class", DataType.DT_INT32, holds.OUTPUT_DIM),
    Input("max_total_size", DataType.DT_INT32, holds.OUTPUT_DIM),
    *_THRESHOLDS,
    Output("nmsed_boxes", TensorType.FLOAT),
    Output("nmsed_scores", TensorType.FLOAT),
    Output("nmsed_classes", TensorType.FLOAT),
    Output("valid_detections", DataType.DT_INT32),
    Attr("pad_per_class", bool, False),
    Attr("clip_boxes", bool, True),
    infer=_combined_rule,
    kind="sort",
)
def combined_non_max_suppression(
    boxes: Array,
    scores: Array,
    max_output_size_per_class: Array,
    max_total_size: Array,
    iou_threshold: Array,
    score_threshold: Array,
    *,
    clip_boxes: bool,
    site: Site,
) -> tuple[Array, Array, Array, Array]:
    """Suppress within each class, and list each image's best survivors of all classes, followed by zeros."""
    batch, count, _ = site.outputs[0].shape
    threshold, limit = _fraction(iou_threshold), max_output_size_per_class.item()
    boxes = np.broadcast_to(boxes, (*scores.shape, 4))
    listed, valid = np.zeros((batch, count, 6)), np.zeros(batch, np.int32)
    for image in range(batch):
        pairs = []
        for label in range(scores.shape[2]):
            candidates = _best_first(scores[image, :, label], score_threshold)
            kept = _survivors(*_corners(boxes[image, :, label]), candidates, threshold)
            pairs += [(box, label) for box in islice(kept, limit)]
        rows, labels = np.array(pairs, np.intp).reshape(-1, 2).T
        found = np.column_stack([boxes[image, rows, labels], scores[image, rows, labels], labels])
        valid[image] = len(best := _best_first(found[:, 4], None)[:count])
        listed[image, : len(best)] = found[best]
    corners = np.clip(listed[..., :4], 0, 1) if clip_boxes else listed[..., :4]
    return corners, listed[..., 4], listed[..., 5], valid
