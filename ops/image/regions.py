"""Pooling regions of interest to a fixed size. A region is its image's number, then x1, y1, x2 and y2."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from ge.error import GeError
from ge.graph import DataType
from ge.graph.dtypes import Array
from ge.graph.shape import UNKNOWN_DIM, fits
from ge.registry import Attr, Input, OptionalInput, Output, Site, Spec, TensorType, reg_op

from .._shared.windows import Axes

FAMILY = "detection"

_REGIONS = Input("rois", TensorType.FLOAT), OptionalInput("rois_n", DataType.DT_INT32)
_SAMPLING = Attr("sample_num", int, 2), Attr("roi_end_mode", int, 1, choices=(0, 1, 2, 3))
_SCALE, _HEIGHT, _WIDTH = Attr("spatial_scale", float), Attr("pooled_height", int), Attr("pooled_width", int)
# For each `roi_end_mode`: what is added to the far corner, the shift after scaling, and the least size.
_END_MODES = {0: (0, 0, 1), 1: (1, 0, 1), 2: (0, -0.5, -math.inf), 3: (0, -0.5, 1)}


def _pooled_dims(image_dims: Sequence[int], site: Site) -> list[int]:
    rois, bins = site.input("rois"), [site.attrs["pooled_height"], site.attrs["pooled_width"]]
    if not fits(rois.shape, (UNKNOWN_DIM, 5)):
        raise GeError(f"rois is {rois}, but must have rows of 5: an image's number and two corners")
    if min(bins) < 1:
        raise GeError(f"pooled_height and pooled_width are {bins}, but must be positive")
    if 0 in image_dims[2:]:
        raise GeError(f"the images are {list(image_dims)}, and have no cells to sample")
    return [rois.dims[0] if rois.has_rank else UNKNOWN_DIM, image_dims[1], *bins]


def _taps(start: float, length: float, bins: int, samples: int, size: int) -> tuple[Array, Array]:
    """Along one axis, the cells around each sample and their weights, both as [bins, samples, 2]."""
    samples = samples if samples > 0 else max(math.ceil(length / bins), 0)
    points = start + (np.arange(bins)[:, None] + (np.arange(samples) + 0.5) / samples) * (length / bins)
    is_near, within = (points >= -1) & (points <= size), points.clip(0, size - 1)
    low, share = np.divmod(within, 1)
    cells = np.stack([low, np.minimum(low + 1, size - 1)], -1).astype(np.intp)
    return cells, np.stack([1 - share, share], -1) * is_near[..., None]


def _regions(rois: Array, sizes: Sequence[int], site: Site) -> Iterator[tuple[int, Array, Array, Array]]:
    """Each region's image, rows, columns and weights, which broadcast to the axes of both `_taps`."""
    if not np.isfinite(rois).all():
        raise GeError("rois has values that are not finite")
    attrs = site.attrs
    extra, shift, least = _END_MODES[attrs["roi_end_mode"]]
    scale, bins = attrs["spatial_scale"], (attrs["pooled_height"], attrs["pooled_width"])
    starts = rois[:, [2, 1]] * scale + shift
    lengths = np.maximum(rois[:, [4, 3]] * scale + extra * scale + shift - starts, least)
    for image, start, length in zip(rois[:, 0], starts, lengths, strict=True):
        (rows, down), (columns, across) = (
            _taps(start[axis], length[axis], bins[axis], attrs["sample_num"], sizes[axis]) for axis in (0, 1)
        )
        yield int(image), rows[..., None, None, None], columns, np.multiply.outer(down, across)


def _rule(features: Spec, *, site: Site) -> Spec:
    layout = Axes.of("features", features, 2, "NCHW")
    return layout.spec(features.dtype, _pooled_dims(layout.dims(features), site), features)


@reg_op(
    "ROIAlign",
    Input("features", TensorType.FLOAT),
    *_REGIONS,
    Output("y", TensorType.FLOAT),
    _SCALE,
    _HEIGHT,
    _WIDTH,
    *_SAMPLING,
    Attr("pool_mode", str, "avg", choices=("avg", "max")),
    infer=_rule,
    kind="resampling",
)
def roi_align(
    features: Array, rois: Array, rois_n: Array | None, *, pool_mode: str, site: Site, **geometry: object
) -> Array:
    """The mean or the largest of the bilinear samples in each bin of each region. `rois_n` is not read."""
    layout = Axes.of("features", site.input("features"), 2, "NCHW")
    x = layout.channels_first(features)
    y = np.zeros(_pooled_dims(x.shape, site), x.dtype)
    for number, (image, rows, columns, weights) in enumerate(_regions(rois, x.shape[2:], site)):
        if not 0 <= image < len(x):
            raise GeError(f"rois[{number}] is in image {image}, but features has {len(x)} images")
        if weights.size:
            samples = (x[image][:, rows, columns] * weights).sum((3, 6))
            y[number] = samples.max((2, 4)) if pool_mode == "max" else samples.mean((2, 4))
    return layout.restore(y)


def _gradient_rule(ydiff: Spec, *, xdiff_shape: list[int], site: Site) -> Spec:
    layout = Axes.of("ydiff", ydiff, 2, "NCHW")
    if len(xdiff_shape) != 4 or min(xdiff_shape) < 0:
        raise GeError(f"xdiff_shape is {list(xdiff_shape)}, but must be the 4 dims of the images")
    dims = layout.pick(xdiff_shape)
    if not fits(layout.dims(ydiff), needed := _pooled_dims(dims, site)):
        raise GeError(f"ydiff is {ydiff}, but its regions, channels, height and width must be {needed}")
    return layout.spec(ydiff.dtype, dims, ydiff)


@reg_op(
    "ROIAlignGrad",
    Input("ydiff", TensorType.FLOAT),
    *_REGIONS,
    Output("xdiff", TensorType.FLOAT),
    Attr("xdiff_shape", list[int]),
    _WIDTH,
    _HEIGHT,
    _SCALE,
    *_SAMPLING,
    infer=_gradient_rule,
    kind="resampling",
)
def roi_align_grad(
    ydiff: Array, rois: Array, rois_n: Array | None, *, site: Site, **geometry: object
) -> Array:
    """The gradient of ROIAlign's mean. A region whose image does not exist adds nothing."""
    layout = Axes.of("ydiff", site.input("ydiff"), 2, "NCHW")
    dx = np.zeros(layout.dims(site.output))
    regions = _regions(rois, dx.shape[2:], site)
    for dy, (image, rows, columns, weights) in zip(layout.channels_first(ydiff), regions, strict=True):
        if 0 <= image < len(dx) and weights.size:
            shares = np.expand_dims(dy, (2, 3, 5, 6)) * (weights / weights.shape[1] / weights.shape[4])
            np.add.at(np.moveaxis(dx[image], 0, -1), (rows, columns), np.moveaxis(shares, 0, -1))
    return layout.restore(dx)
