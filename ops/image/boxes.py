"""Arithmetic on bounding boxes. Unless an operator says otherwise, a box is (x1, y1, x2, y2) in pixels."""

import math

import numpy as np

from ge.error import GeError
from ge.graph import DataType, dtypes
from ge.graph.dtypes import Array
from ge.graph.shape import UNKNOWN_DIM, fits
from ge.registry import Attr, Input, Output, Site, Spec, TensorType, holds, reg_op

from .._shared.axes import named_dims

FAMILY = "detection"

_STATISTICS = (Attr("means", list[float], [0.0] * 4), Attr("stds", list[float], [1.0] * 4))


def _require_entries(count: int, **attrs: list[int] | list[float]) -> None:
    for name, entries in attrs.items():
        if len(entries) != count:
            raise GeError(f"{name} is {entries}, but must have {count} entries")


def _centres_and_sizes(boxes: Array) -> tuple[Array, Array]:
    """A box covers the pixels of both its corners."""
    return (boxes[:, :2] + boxes[:, 2:]) / 2, boxes[:, 2:] - boxes[:, :2] + 1


def _encode_rule(anchor_box: Spec, *, means: list[float], stds: list[float], site: Site) -> Spec:
    _require_entries(4, means=means, stds=stds)
    if 0 in stds:
        raise GeError(f"stds is {stds}, but no entry may be 0")
    dims = named_dims(site, anchor_box="boxes, 4", ground_truth_box="boxes, 4")
    return anchor_box.like(shape=(dims["boxes"], 4))


@reg_op(
    "BoundingBoxEncode",
    Input("anchor_box", TensorType.FLOAT),
    Input("ground_truth_box", TensorType.FLOAT),
    Output("delats", TensorType.FLOAT),
    *_STATISTICS,
    infer=_encode_rule,
    same_type=("anchor_box", "ground_truth_box"),
    kind="other",
)
def bounding_box_encode(
    anchor_box: Array, ground_truth_box: Array, *, means: list[float], stds: list[float]
) -> Array:
    """Faster R-CNN's targets: the shift of the centre in anchor sizes, and the logarithm of the growth."""
    (centres, sizes), (true_centres, true_sizes) = map(_centres_and_sizes, (anchor_box, ground_truth_box))
    deltas = np.hstack([(true_centres - centres) / sizes, np.log(true_sizes / sizes)])
    return (deltas - means) / stds


def _decode_rule(
    rois: Spec, *, means: list[float], stds: list[float], max_shape: list[int], site: Site
) -> Spec:
    _require_entries(4, means=means, stds=stds)
    _require_entries(2, max_shape=max_shape)
    return rois.like(shape=(named_dims(site, rois="boxes, 4", deltas="boxes, 4")["boxes"], 4))


@reg_op(
    "BoundingBoxDecode",
    Input("rois", TensorType.FLOAT),
    Input("deltas", TensorType.FLOAT),
    Output("bboxes", TensorType.FLOAT),
    *_STATISTICS,
    Attr("max_shape", list[int]),
    Attr("wh_ratio_clip", float, 0.016, inert=True),
    infer=_decode_rule,
    same_type=("rois", "deltas"),
    kind="other",
)
def bounding_box_decode(
    rois: Array, deltas: Array, *, means: list[float], stds: list[float], max_shape: list[int]
) -> Array:
    """Undo BoundingBoxEncode, and cut the boxes to an image of `max_shape`.

    `wh_ratio_clip` does not limit the growth: Huawei's published kernel and golden data do not use it.
    """
    centres, sizes = _centres_and_sizes(rois)
    shifts, growths = np.hsplit(deltas * stds + means, 2)
    centres, reach = centres + sizes * shifts, (sizes * np.exp(growths) - 1) / 2
    corners = np.nan_to_num(np.hstack([centres - reach, centres + reach]))
    return np.clip(corners, 0, max_shape[::-1] * 2)


def _valid_rule(bbox_tensor: Spec, img_metas: Spec, *, site: Site) -> Spec:
    if 0 <= img_metas.size < 3:
        raise GeError(f"img_metas is {img_metas}, but must begin with a height, a width and a ratio")
    return Spec(DataType.DT_INT8, (named_dims(site, bbox_tensor="boxes, 4")["boxes"], 1))


@reg_op(
    "CheckValid",
    Input("bbox_tensor", TensorType.FLOAT),
    Input("img_metas", TensorType.FLOAT),
    Output("valid_tensor", DataType.DT_INT8),
    infer=_valid_rule,
    kind="other",
)
def check_valid(bbox_tensor: Array, img_metas: Array) -> Array:
    """1 for each box that lies within the image. `img_metas` has its height, its width and their scale."""
    height, width, ratio = img_metas.ravel()[:3]
    is_inside = (bbox_tensor[:, :2] >= 0) & (bbox_tensor[:, 2:] <= np.array([width, height]) * ratio - 1)
    return np.all(is_inside, 1, keepdims=True).astype(np.int8)


def _flags_rule(*, featmap_size: list[int], strides: list[int], num_base_anchors: int, site: Site) -> Spec:
    named_dims(site, gt_bboxes="boxes, 4")
    _require_entries(2, featmap_size=featmap_size, strides=strides)
    if min(*featmap_size, *strides, num_base_anchors) < 1:
        found = f"{featmap_size}, {strides} and {num_base_anchors}"
        raise GeError(f"featmap_size, strides and num_base_anchors are {found}, but must be positive")
    return Spec(DataType.DT_UINT8, (math.prod(featmap_size) * num_base_anchors,))


@reg_op(
    "AnchorResponseFlags",
    Input("gt_bboxes", TensorType.FLOAT),
    Output("flags", DataType.DT_UINT8),
    Attr("featmap_size", list[int]),
    Attr("strides", list[int]),
    Attr("num_base_anchors", int),
    infer=_flags_rule,
    kind="other",
)
def anchor_response_flags(
    gt_bboxes: Array, *, featmap_size: list[int], strides: list[int], num_base_anchors: int
) -> Array:
    """YOLO's responsible anchors: those of each cell that has a box's centre, or is the nearest to it.

    `featmap_size` has the height first, but `strides` the step along x.
    """
    centres = np.nan_to_num(_centres_and_sizes(gt_bboxes)[0], posinf=0, neginf=0)
    cells = np.floor(centres / np.array(strides, centres.dtype))
    columns, rows = np.clip(cells, 0, np.subtract(featmap_size[::-1], 1)).astype(np.intp).T
    flags = np.zeros((*featmap_size, num_base_anchors), np.uint8)
    flags[rows, columns] = 1
    return flags.ravel()


def _scaled_like(boxes: Spec, name: str, reversed_box: bool) -> Spec:
    if boxes.has_rank and (boxes.rank < 2 or boxes.dims[1 if reversed_box else -1] not in (4, UNKNOWN_DIM)):
        axis = "second" if reversed_box else "last"
        raise GeError(f"{name} is {boxes}, but must have a batch, and 4 coordinates along its {axis} axis")
    return boxes.like()


def _extents(sizes: Array, boxes: Array, reversed_box: bool, site: Site) -> Array:
    """Rows of (height, width), laid out to scale boxes of (y1, x1, y2, x2), and rounded to their type."""
    extents = np.tile(sizes, 2).astype(dtypes.to_numpy(site.output.dtype)).astype(boxes.dtype)
    extents = extents.reshape(len(sizes), *[1] * (boxes.ndim - 2), 4)
    return np.moveaxis(extents, -1, 1) if reversed_box else extents


def _normalize_rule(boxes: Spec, shape_hw: Spec, *, reversed_box: bool, site: Site) -> Spec:
    y, batch = _scaled_like(boxes, "boxes", reversed_box), named_dims(site, shape_hw="batch, 3")["batch"]
    if boxes.has_rank and not fits(boxes.dims[:1], [batch]):
        raise GeError(
            f"shape_hw is {shape_hw}, but must have a row for each image of boxes, which is {boxes}"
        )
    return y


@reg_op(
    "NormalizeBBox",
    Input("boxes", TensorType.FLOAT),
    Input("shape_hw", DataType.DT_INT32, holds.DIVISOR),
    Output("y", TensorType.FLOAT),
    Attr("reversed_box", bool, False),
    infer=_normalize_rule,
    kind="other",
)
def normalize_bbox(boxes: Array, shape_hw: Array, *, reversed_box: bool, site: Site) -> Array:
    """Boxes of (y1, x1, y2, x2) as fractions of their images, whose shapes are (height, width, channels)."""
    return boxes / _extents(shape_hw[:, :2], boxes, reversed_box, site)


def _absolute_rule(normalized_boxes: Spec, *, reversed_box: bool, site: Site) -> Spec:
    named_dims(site, shape_hw="4")
    return _scaled_like(normalized_boxes, "normalized_boxes", reversed_box)


@reg_op(
    "ToAbsoluteBBox",
    Input("normalized_boxes", TensorType.FLOAT),
    Input("shape_hw", DataType.DT_INT32),
    Output("y", TensorType.FLOAT),
    Attr("reversed_box", bool, False),
    infer=_absolute_rule,
    kind="other",
)
def to_absolute_bbox(normalized_boxes: Array, shape_hw: Array, *, reversed_box: bool, site: Site) -> Array:
    """Fractions (y1, x1, y2, x2) in pixels, for images of the shape (batch, height, width, channels)."""
    return normalized_boxes * _extents(shape_hw[None, 1:3], normalized_boxes, reversed_box, site)
