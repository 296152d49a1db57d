"""The gradients of a convolution, for its image and for its filter."""

import numpy as np

from ge.graph import dtypes
from ge.graph.dtypes import Array
from ge.graph.layouts import is_blocked
from ge.registry import Input, Output, Site, Spec, TensorType, holds, reg_op

from .._shared.windows import described_by, pad, taps
from .convolution import ENABLE_HF32, MATRICES, Convolution, geometry_attrs

FAMILY = "convolution"


def _forward(site: Site, x: Spec, filter: Spec) -> Convolution:
    convolution = Convolution.of(site, x, filter)
    convolution.image.require("out_backprop", site.input("out_backprop"), convolution.output)
    return convolution


def _input_rule(input_size: Spec, filter: Spec, out_backprop: Spec, *, site: Site) -> Spec:
    x = described_by(site, "input_size", out_backprop)
    _forward(site, x, filter)
    return x


def backprop_input(
    input_size: Array, filter: Array, out_backprop: Array, *, site: Site, **geometry: object
) -> Array:
    """The gradient for an image of `input_size`: each cell of `out_backprop` adds a scaled filter to it."""
    convolution = _forward(
        site, described_by(site, "input_size", site.input("out_backprop")), site.input("filter")
    )
    return convolution.image.restore(convolution.spread(out_backprop, filter, site))


def _filter_rule(x: Spec, *, site: Site) -> Spec:
    """Only the output's desc can tell the order of the axes in `filter_size`."""
    desc = site.node.output_descs[0]
    format = desc.origin_format if is_blocked(desc.format) else desc.format
    filter = described_by(site, "filter_size", Spec(dtypes.widened(x.dtype), format=format))
    _forward(site, x, filter)
    return filter


def backprop_filter(
    x: Array, filter_size: Array, out_backprop: Array, *, site: Site, **geometry: object
) -> Array:
    """The gradient for a filter of `filter_size`: each weight sums the cells it met times `out_backprop`."""
    convolution = _forward(site, site.input("x"), site.output)
    image, sliding = convolution.image, convolution.windows
    padded, dy = pad(image.channels_first(x), sliding, 0, site), image.channels_first(out_backprop)

    def by_group(array: Array) -> Array:
        """[groups, channels in a group, the cells of all images], so that one product sums the batch too."""
        batch, groups, channels, cells = (grouped := convolution.grouped(array)).shape
        return np.moveaxis(grouped, 0, 2).reshape(groups, channels, batch * cells)

    rows, weights = by_group(dy), np.empty(convolution.filter.dims(site.output), x.dtype)
    for cell, met in taps(sliding, dy.shape[2:]):
        weights[MATRICES + cell] = (rows @ by_group(padded[met]).mT).reshape(weights.shape[:2])
    return convolution.filter.restore(weights)


_GRADIENT = (Input("out_backprop", TensorType.FLOAT, holds.FACTOR), Output("y", TensorType.FLOAT))

for _pattern, _attrs in {
    "Conv2DBackprop{}": geometry_attrs("NHWC"),
    "Conv3DBackprop{}": geometry_attrs("NDHWC"),
    "Conv3DBackprop{}V2": (*geometry_attrs("NDHWC"), ENABLE_HF32),
}.items():
    reg_op(
        _pattern.format("Input"),
        Input("input_size", TensorType.INDEX, holds.OUTPUT_SHAPE),
        Input("filter", TensorType.FLOAT, holds.FACTOR),
        *_GRADIENT,
        *_attrs,
        infer=_input_rule,
        same_type=("filter", "out_backprop"),
        kind="convolution",
    )(backprop_input)
    reg_op(
        _pattern.format("Filter"),
        Input("x", TensorType.FLOAT, holds.FACTOR),
        Input("filter_size", TensorType.INDEX, holds.OUTPUT_SHAPE),
        *_GRADIENT,
        *_attrs,
        infer=_filter_rule,
        same_type=("x", "out_backprop"),
        kind="convolution",
    )(backprop_filter)
