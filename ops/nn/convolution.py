"""Convolutions: plain, depthwise and transposed, in two and three dims."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ge.error import GeError, UnsupportedError
from ge.graph import DataType, dtypes
from ge.graph.dtypes import Array
from ge.graph.layouts import default_filter_axes
from ge.graph.shape import UNKNOWN_DIM, fits
from ge.registry import Attr, Input, OptionalInput, Output, Site, Spec, TensorType, holds, infer, reg_op

from .._shared.windows import Axes, Window, blank, interior, pad, spatial_rank, taps, windows
from ..math.matrix import check_bias_type, multiply, product_type, refuse_offsets

_OPERAND = TensorType(
    TensorType.FLOAT,
    DataType.DT_FLOAT8_E4M3FN,
    DataType.DT_INT4,
    DataType.DT_INT8,
    DataType.DT_UINT8,
    DataType.DT_INT32,
)
MATRICES: tuple[Any, ...] = (...,)  # the axes of the weights before the kernel's
_PADDING_MODES = {"VALID": "VALID", "SAME": "SAME", "SAME_UPPER": "SAME", "SAME_LOWER": "SAME_LOWER"}


@dataclass(frozen=True)
class Convolution:
    """What a node's formats and attributes come to. A transposed one's windows slide over its output."""

    image: Axes
    filter: Axes
    groups: int
    windows: list[Window]
    output: list[int]  # channels first

    @classmethod
    def at(cls, site: Site) -> "Convolution":
        return cls.of(site, site.input("x"), site.input("filter"))

    @classmethod
    def of(cls, site: Site, x: Spec, filter: Spec) -> "Convolution":
        attrs, spatial = site.attrs, spatial_rank(site)
        image = Axes.of("x", x, spatial, attrs["data_format"])
        filter_axes = Axes.of("filter", filter, spatial, default_filter_axes(image.letters))
        batch, channels, *sizes = image.dims(x)
        filters, depth, *kernel = filter_axes.dims(filter)
        strides, dilations = (image.spatial(name, attrs[name]) for name in ("strides", "dilations"))
        groups = attrs.get("groups", max(channels, 1))
        if groups < 1:
            raise GeError(f"groups is {groups}, but must be positive")
        if "output_padding" in attrs:
            _check_groups(groups, filters, filter)
            _check_channels(channels, filters, f"filter is {filter} in {filter_axes.letters}")
            filters = infer.product((depth, groups))
            sliding = _transposed_windows(site, image, [batch, filters], sizes, kernel, strides, dilations)
            return cls(
                image, filter_axes, groups, sliding, [batch, filters, *(each.size for each in sliding)]
            )
        if "groups" in attrs:
            _check_groups(groups, filters, filter)
            found = f"filter is {filter} in {filter_axes.letters} and groups is {groups}"
            _check_channels(channels, infer.product((depth, groups)), found)
        else:
            # A depthwise filter is [multiplier, channels] or [channels * multiplier, 1].
            if depth > 1:
                _check_channels(channels, depth, f"filter is {filter} in {filter_axes.letters}")
            _check_groups(groups, filters := infer.product((filters, depth)), filter)
        sliding = windows(sizes, kernel, strides, dilations, _padding(site))
        return cls(image, filter_axes, groups, sliding, [batch, filters, *(each.count for each in sliding)])

    def weights(self, filter: Array, site: Site) -> Array:
        """The filter as [groups, filters in a group, channels in a group, *kernel]."""
        weights = self.filter.channels_first(filter)
        filters, depth, *kernel = weights.shape
        if "groups" not in site.attrs:
            return weights.swapaxes(0, 1).reshape(self.groups, filters * depth // self.groups, 1, *kernel)
        return weights.reshape(self.groups, filters // self.groups, depth, *kernel)

    def grouped(self, x: Array) -> Array:
        """A channels-first image as [batch, groups, channels in a group, cells]."""
        return x.reshape(len(x), self.groups, x.shape[1] // self.groups, math.prod(x.shape[2:]))

    def gather(self, x: Array, filter: Array, fill: int, site: Site) -> Array:
        """The channels-first sums of products, on an image that is padded with `fill`."""
        weights, y = self.weights(filter, site), np.zeros(self.output, _sum_type(x))
        if y.size:
            x = pad(self.image.channels_first(x), self.windows, fill, site)
            for cell, met in taps(self.windows, y.shape[2:]):
                matrices = np.ascontiguousarray(weights[MATRICES + cell])
                y += multiply(matrices, self.grouped(np.ascontiguousarray(x[met]))).reshape(y.shape)
        return y

    def spread(self, x: Array, filter: Array, site: Site) -> Array:
        """The transpose of `gather`: each cell of `x` adds a scaled filter to a channels-first image."""
        weights, x = self.weights(filter, site), np.ascontiguousarray(self.image.channels_first(x))
        padded = (each.before + each.size + each.after for each in self.windows)
        y = blank((len(x), self.groups * weights.shape[2], *padded), 0, _sum_type(x), site)
        for cell, met in taps(self.windows, x.shape[2:]):
            matrices = np.ascontiguousarray(weights[MATRICES + cell].mT)
            y[met] += multiply(matrices, self.grouped(x)).reshape(*y.shape[:2], *x.shape[2:])
        return y[interior(self.windows)]

    def finish(self, y: Array, bias: Array | None) -> Array:
        """Add the bias to a channels-first result, and give it the layout of the input."""
        return self.image.restore(
            y if bias is None else y + bias.reshape(bias.size, *[1] * len(self.windows))
        )


def _check_groups(groups: int, filters: int, filter: Spec) -> None:
    if filters != UNKNOWN_DIM and filters % groups:
        raise GeError(f"filter is {filter}, and its {filters} filters do not divide into {groups} groups")


def _check_channels(channels: int, needed: int, reason: str) -> None:
    if not fits((channels,), (needed,)):
        raise GeError(f"x has {channels} channels, but needs {needed}, since {reason}")


def _padding(site: Site) -> Sequence[int] | str:
    """The pads, unless `pad_mode` or an undeclared attribute that GE's parsers leave overrides them."""
    for name in ("pad_mode", "auto_pad", "padding", "_padding"):
        mode = site.node.attrs.get(name, "")
        if mode in ("", "NOTSET", "EXPLICIT", "SPECIFIC"):
            continue
        if not isinstance(mode, str) or mode not in _PADDING_MODES:
            raise UnsupportedError(
                f"attribute {name!r} is {mode!r}, but must be one of {', '.join(_PADDING_MODES)}"
            )
        return _PADDING_MODES[mode]
    pads: list[int] = site.attrs["pads"]
    return "SAME" if set(pads) == {UNKNOWN_DIM} else pads  # as GE writes SAME for unknown dims


def _transposed_windows(
    site: Site,
    image: Axes,
    leading: Sequence[int],
    counts: Sequence[int],
    kernel: Sequence[int],
    strides: Sequence[int],
    dilations: Sequence[int],
) -> list[Window]:
    """The windows of the convolution that this one is the gradient of. They take `counts` places."""
    padding, input_size = _padding(site), site.input("input_size")
    extras = image.spatial("output_padding", site.attrs["output_padding"], neutral=0)
    unsized = windows([UNKNOWN_DIM] * len(counts), kernel, strides, dilations, padding)
    if input_size.value is None:
        return unsized
    if len(asked := input_size.values()) != len(image.order) or min(asked) < 0:
        raise GeError(f"input_size is {asked}, but must be the result's shape in {image.letters}")
    sizes: Sequence[int | None] = image.pick(asked)[2:]
    if not any(asked):  # GE's ONNX parser leaves the shape to be worked out, or names it apart
        sizes = site.node.attrs.get("output_shape") or [None] * len(counts)
        if any(sizes) and not isinstance(padding, str):
            raise UnsupportedError(
                "attribute 'output_shape' is not implemented: give the shape as input_size"
            )
    elif not fits(image.pick(asked)[:2], leading):
        raise GeError(
            f"input_size is {asked} in {image.letters}, but x and filter give N and C as {list(leading)}"
        )
    parts = zip(unsized, counts, extras, sizes, strict=True)
    return [_sized(window, count, extra, size, padding) for window, count, extra, size in parts]


def _sized(window: Window, count: int, extra: int, size: int | None, padding: Sequence[int] | str) -> Window:
    if UNKNOWN_DIM in (count, window.kernel):
        return replace(window, size=UNKNOWN_DIM if size is None else size)
    covered = (count - 1) * window.stride + window.span
    if padding in ("SAME", "SAME_LOWER"):
        size = count * window.stride if size is None else size
        total = max(covered + extra - size, 0)
        before = (total + (padding == "SAME_LOWER")) // 2
        window = replace(window, before=before, after=total - before)
    least = covered - window.before - window.after
    size = least + extra if size is None else size
    if size < 0 or (size != least + extra and not least <= size < least + window.stride):
        found = f"{count} cells of x, at stride {window.stride} with these pads, give {least + extra}"
        raise GeError(f"the result would have {size} cells along an axis, but {found}")
    return replace(window, size=size)


def _check_one_for_each_filter(convolution: Convolution, **inputs: Spec | None) -> None:
    for name, spec in inputs.items():
        if spec is not None and not fits((spec.size,), convolution.output[1:2]):
            raise GeError(f"{name} is {spec}, but the result has {convolution.output[1]} channels")


def convolution_rule(*, site: Site) -> Spec:
    x, bias = site.input("x"), site.input("bias")
    convolution = Convolution.at(site)
    check_bias_type(x, bias)
    _check_one_for_each_filter(convolution, bias=bias)
    return convolution.image.spec(product_type(x), convolution.output, x)


def convolve(
    x: Array,
    filter: Array,
    bias: Array | None,
    offset_w: Array | None,
    *,
    offset_x: int,
    site: Site,
    **geometry: object,
) -> Array:
    """At each place of the window, sum each filter's products with its group of channels.

    The filter is not flipped. Integer images are padded with `offset_x`, their zero point.
    """
    is_quantised = x.dtype.kind in "iu" and np.iinfo(x.dtype).min <= offset_x <= np.iinfo(x.dtype).max
    refuse_offsets(offset_w, 0 if is_quantised else offset_x)
    convolution = Convolution.at(site)
    return convolution.finish(convolution.gather(x, filter, offset_x, site), bias)


def convolve_transposed(
    input_size: Array,
    x: Array,
    filter: Array,
    bias: Array | None,
    offset_w: Array | None,
    *,
    offset_x: int,
    site: Site,
    **geometry: object,
) -> Array:
    """The gradient of a convolution: each cell of `x` adds a scaled filter to the result."""
    refuse_offsets(offset_w, offset_x)
    convolution = Convolution.at(site)
    return convolution.finish(convolution.spread(x, filter, site), bias)


def _sum_type(x: Array) -> np.dtype:
    return np.dtype(np.int32) if x.dtype.kind in "iu" else x.dtype


def _scaled_rule(x: Spec, filter: Spec, bias: Spec | None, scale: Spec | None, *, site: Site) -> Spec:
    if scale is None:
        return convolution_rule(site=site)
    if not dtypes.is_integer(x.dtype):
        raise UnsupportedError(f"input 'scale' is implemented only for integers, but x is {x}")
    convolution = Convolution.at(site)
    _check_one_for_each_filter(convolution, bias=bias, scale=scale)
    dtype = site.declared_type((DataType.DT_FLOAT16, DataType.DT_BF16), DataType.DT_BF16)
    return convolution.image.spec(dtype, convolution.output, x)


def convolve_scaled(
    x: Array,
    filter: Array,
    bias: Array | None,
    scale: Array | None,
    offset: Array | None,
    offset_w: Array | None,
    *,
    offset_x: int,
    site: Site,
    **geometry: object,
) -> Array:
    """A convolution whose integer sums may be multiplied by a `scale` for each filter, before the bias."""
    if offset is not None and offset.any():
        raise UnsupportedError("input 'offset' has no published meaning: only zeros are implemented")
    if scale is None:
        return convolve(x, filter, bias, offset_w, offset_x=offset_x, site=site)
    refuse_offsets(offset_w, offset_x)
    convolution = Convolution.at(site)
    return convolution.finish(convolution.gather(x, filter, 0, site) * scale.reshape(-1, 1, 1, 1), bias)


def geometry_attrs(format: str, pads: Attr | None = None) -> tuple[Attr, ...]:
    """The attributes that every convolution and its gradients begin with."""
    return (
        Attr("strides", list[int]),
        pads or Attr("pads", list[int]),
        Attr("dilations", list[int], [1] * len(format)),
        Attr("groups", int, 1),
        Attr("data_format", str, format),
    )


_FACTORS_AND_BIAS = (
    Input("x", _OPERAND, holds.FACTOR),
    Input("filter", _OPERAND, holds.FACTOR),
    OptionalInput("bias", TensorType.FLOAT | DataType.DT_INT32),
)
_OFFSET_AND_RESULT = (
    OptionalInput("offset_w", _OPERAND, holds.RESERVED),
    Output("y", TensorType(TensorType.FLOAT, DataType.DT_FLOAT8_E4M3FN, DataType.DT_INT32)),
)
_PORTS = (*_FACTORS_AND_BIAS, *_OFFSET_AND_RESULT)
_OFFSET_X = Attr("offset_x", int, 0)
# It lets a chip trade precision for speed, and does not change what is meant.
ENABLE_HF32 = Attr("enable_hf32", bool, False, inert=True)
_V2_ATTRS = (_OFFSET_X, Attr("pad_mode", str, "SPECIFIC"), ENABLE_HF32)

for _type, _attrs in {
    "Conv2D": (*geometry_attrs("NHWC"), _OFFSET_X),
    "Conv3D": (*geometry_attrs("NDHWC"), _OFFSET_X),
    "Conv2DV2": (*geometry_attrs("NCHW", Attr("pads", list[int], [0] * 4)), *_V2_ATTRS),
}.items():
    reg_op(_type, *_PORTS, *_attrs, infer=convolution_rule, same_type=("x", "filter"), kind="convolution")(
        convolve
    )

reg_op(
    "Conv3DV2",
    *_FACTORS_AND_BIAS,
    OptionalInput("scale", TensorType.FLOAT),
    OptionalInput("offset", TensorType.FLOAT, holds.RESERVED),
    *_OFFSET_AND_RESULT,
    *geometry_attrs("NCDHW", Attr("pads", list[int], [0] * 6)),
    *_V2_ATTRS,
    infer=_scaled_rule,
    same_type=("x", "filter"),
    kind="convolution",
)(convolve_scaled)

for _type, _format, _more in (
    ("Conv2DTranspose", "NHWC", ()),
    ("Conv3DTranspose", "NDHWC", ()),
    ("Conv3DTransposeV2", "NDHWC", (ENABLE_HF32,)),
):
    reg_op(
        _type,
        Input("input_size", TensorType.INDEX, holds.OUTPUT_SHAPE),
        *_PORTS,
        *geometry_attrs(_format),
        Attr("output_padding", list[int], [0] * len(_format)),
        _OFFSET_X,
        *_more,
        infer=convolution_rule,
        same_type=("x", "filter"),
        kind="convolution",
    )(convolve_transposed)

reg_op(
    "DepthwiseConv2D",
    *_PORTS,
    Attr("strides", list[int]),
    Attr("dilations", list[int], [1, 1, 1, 1]),
    Attr("pads", list[int]),
    Attr("data_format", str, "NHWC"),
    _OFFSET_X,
    infer=convolution_rule,
    same_type=("x", "filter"),
    kind="convolution",
)(convolve)
