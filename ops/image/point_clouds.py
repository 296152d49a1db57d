"""Points and boxes in three dimensions, as PointNet++ and the detectors built on it use them."""

import numpy as np

from ge.error import GeError
from ge.graph import DataType
from ge.graph.dtypes import Array
from ge.registry import Attr, Input, Output, Site, Spec, TensorType, holds, reg_op

from .._shared.axes import named_dims
from .._shared.indexing import checked

_NEIGHBOURS = {"idx": "batch, points, 3", "weight": "batch, points, 3"}
_CORNERS = np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j]) / 2
_MARGIN = 0.01  # how far outside a rectangle a corner still counts as within it, in MMCV and on the device
_LEAST_UNION = 1e-6


def _interpolate_rule(features: Spec, *, site: Site) -> Spec:
    dims = named_dims(site, features="batch, known, channels", **_NEIGHBOURS)
    return Spec(features.dtype, (dims["batch"], dims["points"], dims["channels"]))


@reg_op(
    "ThreeInterpolate",
    Input("features", TensorType.FLOAT),
    Input("idx", TensorType.INDEX, holds.index("features", 1)),
    Input("weight", TensorType.FLOAT),
    Output("y", TensorType.FLOAT),
    infer=_interpolate_rule,
    kind="resampling",
)
def three_interpolate(features: Array, idx: Array, weight: Array) -> Array:
    """For each point, the weighted sum of the features of three known points."""
    rows = checked(idx, features.shape[1], axis=1, name="idx", of="features", wrap=False)
    return np.sum(features[np.arange(len(idx))[:, None, None], rows] * weight[..., None], 2)


def _backward_rule(grad_x: Spec, *, m: int, site: Site) -> Spec:
    if m < 1:
        raise GeError(f"m is {m}, but must be positive")
    dims = named_dims(site, grad_x="batch, channels, points", **_NEIGHBOURS)
    return Spec(grad_x.dtype, (dims["batch"], dims["channels"], m))


@reg_op(
    "ThreeInterpolateBackward",
    Input("grad_x", TensorType.FLOAT),
    Input("idx", TensorType.INDEX, holds.Index(lambda site: site.attrs["m"])),
    Input("weight", TensorType.FLOAT),
    Output("grad_y", TensorType.FLOAT),
    Attr("m", int),
    infer=_backward_rule,
    kind="resampling",
)
def three_interpolate_backward(grad_x: Array, idx: Array, weight: Array, *, m: int) -> Array:
    """The gradient for the features of `m` known points. Here the channels come before the points."""
    rows = checked(idx, m, axis=2, name="idx", of="grad_y", wrap=False)
    grad_y = np.zeros((len(idx), m, grad_x.shape[1]))
    shares = grad_x.swapaxes(1, 2)[:, :, None] * weight[..., None]
    np.add.at(grad_y, (np.arange(len(idx))[:, None, None], rows), shares)
    return grad_y.swapaxes(1, 2)


def _ball_rule(*, min_radius: float, max_radius: float, sample_num: int, site: Site) -> Spec:
    if not (min_radius >= 0 and max_radius > 0):
        raise GeError(
            f"the radii are {min_radius:g} and {max_radius:g}, but must be at least 0, and positive"
        )
    if sample_num < 1:
        raise GeError(f"sample_num is {sample_num}, but must be positive")
    dims = named_dims(site, xyz="batch, 3, points", center_xyz="centres, batch, 3")
    return Spec(DataType.DT_INT32, (dims["centres"], dims["batch"], sample_num))


@reg_op(
    "BallQuery",
    Input("xyz", TensorType.FLOAT),
    Input("center_xyz", TensorType.FLOAT),
    Output("idx", DataType.DT_INT32),
    Attr("min_radius", float),
    Attr("max_radius", float),
    Attr("sample_num", int),
    infer=_ball_rule,
    same_type=("xyz", "center_xyz"),
    kind="other",
)
def ball_query(
    xyz: Array, center_xyz: Array, *, min_radius: float, max_radius: float, sample_num: int
) -> Array:
    """The first points that lie between the two radii from each centre, or on the centre itself.

    Spare places repeat the first point that was found, or are 0 if there is none.
    """
    idx = np.zeros((*center_xyz.shape[:2], sample_num), np.int32)
    for image, points in enumerate(xyz if xyz.size else ()):
        squares = sum((center_xyz[:, image, [axis]] - points[axis]) ** 2 for axis in range(3))
        is_near = (squares == 0) | (squares >= min_radius**2) & (squares < max_radius**2)
        places = np.cumsum(is_near, 1, np.int32) - 1
        centres, found = np.nonzero(is_near & (places < sample_num))
        idx[:, image] = np.argmax(is_near, 1, keepdims=True)
        idx[centres, image, places[centres, found]] = found
    return idx


class _Rectangles:
    """The outlines of boxes as seen from above, one in each row. Points of the plane are complex numbers."""

    def __init__(self, boxes: Array) -> None:
        x, y, _, self.length, self.width, _, angle = boxes.T[..., None]
        self.centre, self.heading = x + 1j * y, np.exp(1j * angle)
        self.corners = (
            self.centre + (_CORNERS.real * self.length + 1j * _CORNERS.imag * self.width) * self.heading
        )
        self.edges = np.roll(self.corners, -1, 1) - self.corners

    def contain(self, points: Array) -> Array:
        local = (points - self.centre) / self.heading
        return (abs(local.real) < self.length / 2 + _MARGIN) & (abs(local.imag) < self.width / 2 + _MARGIN)


def _cross(a: Array, b: Array) -> Array:
    return a.real * b.imag - a.imag * b.real


def _shared_areas(a: _Rectangles, b: _Rectangles) -> Array:
    """The area of the polygon whose vertices are the crossings of edges and the corners within the other."""
    mine, theirs, gaps = a.edges[:, :, None], b.edges[:, None], b.corners[:, None] - a.corners[:, :, None]
    along_mine, along_theirs = (_cross(gaps, edges) / _cross(mine, theirs) for edges in (theirs, mine))
    do_cross = (along_mine > 0) & (along_mine < 1) & (along_theirs > 0) & (along_theirs < 1)
    crossings = a.corners[:, :, None] + along_mine * mine
    points = np.hstack([crossings.reshape(-1, 16), a.corners, b.corners])
    is_vertex = np.hstack([do_cross.reshape(-1, 16), b.contain(a.corners), a.contain(b.corners)])
    points = points - np.sum(points, 1, where=is_vertex, keepdims=True) / is_vertex.sum(1, keepdims=True)
    order = np.argsort(np.where(is_vertex, np.angle(points), np.inf), 1)
    points, is_vertex = (np.take_along_axis(each, order, 1) for each in (points, is_vertex))
    outline = np.where(is_vertex, points, points[:, :1])
    return np.where(is_vertex[:, 0], abs(_cross(outline, np.roll(outline, -1, 1)).sum(1)) / 2, 0)


def _iou_rule(bboxes: Spec, *, site: Site) -> Spec:
    dims = named_dims(site, bboxes="batch, 7, boxes", gtboxes="batch, 7, others")
    return Spec(bboxes.dtype, (dims["batch"], dims["boxes"], dims["others"]))


@reg_op(
    "Iou3D",
    Input("bboxes", TensorType.FLOAT),
    Input("gtboxes", TensorType.FLOAT),
    Output("iou", TensorType.FLOAT),
    infer=_iou_rule,
    same_type=("bboxes", "gtboxes"),
    kind="other",
)
def iou_3d(bboxes: Array, gtboxes: Array) -> Array:
    """Intersection over union for each pair of boxes: a centre, three sizes and an angle about z."""
    mine, theirs = (each.swapaxes(1, 2).astype(np.float64) for each in (bboxes, gtboxes))
    a, b = mine[:, :, None], theirs[:, None]
    tops, bottoms = ([each[..., 2] + side * each[..., 5] for each in (a, b)] for side in (0.5, -0.5))
    shared = np.maximum(np.minimum(*tops) - np.maximum(*bottoms), 0)
    # Most pairs are far apart, and need no polygon.
    reach = sum(np.hypot(each[..., 3], each[..., 4]) / 2 + _MARGIN for each in (a, b))
    is_far = np.hypot(a[..., 0] - b[..., 0], a[..., 1] - b[..., 1]) > reach
    shared[is_far] = 0
    images, rows, columns = near = np.nonzero(shared)
    shared[near] *= _shared_areas(_Rectangles(mine[images, rows]), _Rectangles(theirs[images, columns]))
    union = np.prod(a[..., 3:6], -1) + np.prod(b[..., 3:6], -1) - shared
    return shared / np.maximum(union, _LEAST_UNION)
