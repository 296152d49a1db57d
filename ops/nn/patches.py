"""Operators on the patches of an image: unfolding them, folding them back, and greyscale dilation."""

import functools
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ge.error import GeError, UnsupportedError
from ge.graph.dtypes import Array
from ge.graph.shape import UNKNOWN_DIM, fits
from ge.registry import Attr, Input, Output, Site, Spec, TensorType, holds, infer, reg_op

from .._shared.summation import accumulator, total
from .._shared.windows import Axes, for_each_axis, interior, pad, padded_zeros, taps, windows
from .pooling import MODES, Pooling, lowest

FAMILY = "convolution"


def _unfolding(site: Site) -> Pooling:
    x, attrs = site.input("x"), site.attrs
    image, mode = Axes.of("x", x, 2, "NCHW"), attrs["padding_mode"]
    kernel, strides, dilations = (
        for_each_axis(name, attrs[name], 2) for name in ("ksizes", "strides", "dilations")
    )
    padding = for_each_axis("pads", attrs["pads"], 4) if mode == "CALCULATED" else mode
    return Pooling(image, windows(image.dims(x)[2:], kernel, strides, dilations, padding))


def _im2col(x: Spec, *, site: Site) -> Spec:
    unfolding = _unfolding(site)
    batch, channels, *places = unfolding.dims(x)
    depth = infer.product([channels, *(each.kernel for each in unfolding.windows)])
    return unfolding.image.spec(x.dtype, [batch, depth, *places], x)


@reg_op(
    "Im2col",
    Input("x", TensorType.ALL),
    Output("y", TensorType.ALL),
    Attr("ksizes", list[int]),
    Attr("strides", list[int], [1]),
    Attr("dilations", list[int], [1]),
    Attr("padding_mode", str, "CALCULATED", choices=MODES),
    Attr("pads", list[int], [0]),
    infer=_im2col,
    kind="movement",
)
def im2col(x: Array, *, site: Site, **geometry: object) -> Array:
    """Each window's cells become the channels at its place, in the order channel, row, column."""
    unfolding = _unfolding(site)
    image, sliding = unfolding.image, unfolding.windows
    padded, dims = pad(image.channels_first(x), sliding, 0, site), image.dims(site.output)
    return image.restore(np.stack([padded[met] for _, met in taps(sliding, dims[2:])], 2).reshape(dims))


def _folding(site: Site) -> Pooling:
    x, output_size, attrs = site.input("x"), site.input("output_size"), site.attrs
    image = Axes.of("x", Spec(x.dtype, x.shape), 2, "NCHW")
    sizes = [UNKNOWN_DIM] * 2 if output_size.value is None else output_size.values()
    if output_size.value is not None and (len(sizes) != 2 or min(sizes) < 0):
        raise GeError(f"output_size is {list(sizes)}, but must be a height and a width")
    kernel, strides, dilations = (
        for_each_axis(name, attrs[name], 2) for name in ("kernel_size", "stride", "dilation")
    )
    sliding = windows(sizes, kernel, strides, dilations, for_each_axis("padding", attrs["padding"], 4))
    cells, places = infer.product(kernel), infer.product(each.count for each in sliding)
    if not fits(image.dims(x)[2:], (cells, places)):
        raise GeError(f"x is {x}, but must be [N, C, {cells}, {places}]: a window's cells, then its places")
    return Pooling(image, sliding)


def _col2im(x: Spec, *, site: Site) -> Spec:
    folding = _folding(site)
    return x.like(shape=(*folding.image.dims(x)[:2], *(each.size for each in folding.windows)))


@reg_op(
    "Col2im",
    Input("x", TensorType.FLOAT),
    Input("output_size", TensorType.INDEX, holds.Size(lambda clues: [clues.y[2:]])),
    Output("y", TensorType.FLOAT),
    *(Attr(name, list[int]) for name in ("kernel_size", "dilation", "padding", "stride")),
    infer=_col2im,
    kind="resampling",
)
def col2im(x: Array, output_size: Array, *, site: Site, **geometry: object) -> Array:
    """Add windows, given as [N, C, cells, places], into an image of `output_size`."""
    sliding = _folding(site).windows
    counts, y = [each.count for each in sliding], padded_zeros(x.shape[:2], sliding, accumulator(x), site)
    for number, (_, met) in enumerate(taps(sliding, counts)):
        y[met] += x[:, :, number].reshape(*x.shape[:2], *counts)
    return y[interior(sliding)]


def _dilation(site: Site) -> Pooling:
    x, filter, attrs = site.input("x"), site.input("filter"), site.attrs
    image, mode = Axes.of("x", x, 2, attrs["data_format"]), attrs["padding_mode"]
    if image.letters not in ("NCHW", "NHWC"):
        raise GeError(f"the format of x is {image.letters}, but must be NCHW or NHWC")
    _, channels, *sizes = image.dims(x)
    dims = filter.dims if filter.has_rank else [UNKNOWN_DIM] * 3
    if len(dims) != 3 or not fits(image.pick([1, *dims])[1:2], [channels]):
        raise GeError(f"filter is {filter}, but must be in {image.letters[1:]}, with the channels of x, {x}")
    strides, rates = (image.spatial(name, attrs[name]) for name in ("strides", "rates"))
    padding = attrs["pads"] if mode == "CALCULATED" else mode
    sliding = windows(sizes, image.pick([1, *dims])[2:], strides, rates, padding)
    if mode == "CALCULATED" and attrs["ceil_mode"]:  # unlike a pool's, this window may start in the padding
        sliding = [replace(each, after=each.after + each.stride - 1) for each in sliding]
    return Pooling(image, sliding)


def _sums(x: Array, filter: Array, site: Site) -> Iterator[tuple[tuple[int, int], Array]]:
    """Each cell of the filter, and its sums with what it meets. In the padding they are the lowest value."""
    dilation = _dilation(site)
    image, sliding = dilation.image, dilation.windows
    x, weights = image.channels_first(x), image.channels_first(filter[None])
    wide = x.dtype if x.dtype.kind == "f" else np.dtype(np.int64)
    padded = pad(x.astype(wide, copy=False), sliding, 0, site)
    is_inside = pad(np.ones((1, 1, *x.shape[2:]), bool), sliding, False, site)
    for (row, column), met in taps(sliding, [each.count for each in sliding]):
        sums = padded[met] + weights[:, :, row, column, None, None]
        yield (row, column), np.where(is_inside[met], sums, lowest(padded))


def _maxima(x: Array, filter: Array, site: Site) -> Array:
    return functools.reduce(np.maximum, (sums for _, sums in _sums(x, filter, site)))


def dilation_2d(x: Array, filter: Array, *, site: Site, **geometry: object) -> Array:
    """The largest `x + filter` in each window. Padding never wins, and integers saturate."""
    y = _dilation(site).image.restore(_maxima(x, filter, site))
    return y if x.dtype.kind == "f" else y.clip(np.iinfo(x.dtype).min, np.iinfo(x.dtype).max)


def _backprop_rule(x: Spec, filter: Spec, out_backprop: Spec, *, site: Site) -> Spec:
    if site.attrs["padding_mode"] == "CALCULATED" and any(site.attrs["pads"]):
        raise UnsupportedError(
            "attribute 'pads' is not implemented: GE's gradient pads unlike its Dilation2D"
        )
    dilation = _dilation(site)
    dilation.image.require("out_backprop", out_backprop, dilation.dims(x))
    return filter.like()


def dilation_2d_backprop_filter(
    x: Array, filter: Array, out_backprop: Array, *, site: Site, **geometry: object
) -> Array:
    """Each window adds its gradient to the first cell of the filter that gave its maximum."""
    image, y = _dilation(site).image, _maxima(x, filter, site)
    unclaimed = image.channels_first(out_backprop)
    weights = np.zeros_like(image.channels_first(filter[None]), accumulator(filter))
    for (row, column), sums in _sums(x, filter, site):
        wins = (sums == y) | np.isnan(sums)
        weights[0, :, row, column] = total(np.where(wins, unclaimed, 0), (0, 2, 3)).ravel()
        unclaimed = np.where(wins, 0, unclaimed)
    return image.restore(weights)[0]


_OPERANDS = (Input("x", TensorType.REAL), Input("filter", TensorType.REAL))
_RESULT_AND_ATTRS = (
    Output("y", TensorType.REAL),
    Attr("strides", list[int]),
    Attr("rates", list[int]),
    Attr("padding_mode", str, "SAME", choices=MODES),
    Attr("pads", list[int], [0, 0, 0, 0]),
    Attr("ceil_mode", bool, False),
    Attr("data_format", str, "NHWC"),
)

reg_op(
    "Dilation2D",
    *_OPERANDS,
    *_RESULT_AND_ATTRS,
    infer=lambda x, *, site: _dilation(site).output(x, x.dtype),
    same_type=("x", "filter"),
    kind="pool",
    rounds_once=True,
)(dilation_2d)
reg_op(
    "Dilation2DBackpropFilter",
    *_OPERANDS,
    Input("out_backprop", TensorType.REAL),
    *_RESULT_AND_ATTRS,
    infer=_backprop_rule,
    same_type=("x", "filter", "out_backprop"),
    kind="pool",
    discontinuous=True,
)(dilation_2d_backprop_filter)
