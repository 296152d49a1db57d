"""Maxima and averages over windows."""

import functools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ge.error import GeError
from ge.graph import DataType, dtypes
from ge.graph.dtypes import Array
from ge.graph.shape import UNKNOWN_DIM
from ge.registry import Attr, Input, Output, Site, Spec, TensorType, infer, reg_op
from ge.registry.traits import IsTied

from .._shared.ties import clipped
from .._shared.windows import Axes, LoneImage, Window, axis_letters, pad, spatial_rank, taps, windows

_MODES = ("SAME", "VALID", "CALCULATED")
# These may give one pad for both ends of an axis.
_PADDED_ALIKE = ("AvgPool3D", "MaxPoolWithArgmaxV3", "MaxPool3DWithArgmaxV2")
_BATCH_OPTIONAL = ("MaxPoolWithArgmaxV3",)


@dataclass(frozen=True)
class Pooling:
    """What a node's format and attributes come to, whichever way its operator spells them."""

    image: Axes
    windows: list[Window]

    @classmethod
    def at(cls, site: Site) -> "Pooling":
        x, attrs = site.input("x"), site.attrs
        spatial = spatial_rank(site)
        format = attrs.get("data_format", "NCHW")
        if site.node.type in _BATCH_OPTIONAL and x.has_rank and x.rank == 3:
            image = LoneImage.of("x", Spec(x.dtype, (1, *x.dims), x.format), spatial, format)
        else:
            image = Axes.of("x", x, spatial, format)
        sizes, ones = image.dims(x)[2:], [1] * spatial
        if attrs.get("global_pooling"):
            return cls(image, windows(sizes, sizes, ones, ones, "VALID"))
        if site.node.type == "MaxPoolWithArgmaxV1":
            kernel, strides, dilations, pads = (
                _height_and_width(name, attrs[name]) for name in ("ksize", "strides", "dilation", "pads")
            )
            return cls(
                image,
                windows(sizes, kernel, strides, dilations, np.repeat(pads, 2).tolist(), attrs["ceil_mode"]),
            )
        kernel, strides, dilations = (
            _per_axis(name, attrs.get(name, [1]), image) for name in ("ksize", "strides", "dilation")
        )
        # Old graphs spell global pooling as a window of -1.
        kernel = [size if cells == UNKNOWN_DIM else cells for size, cells in zip(sizes, kernel, strict=True)]
        padding, ceil_mode = _padding(site, spatial), bool(attrs.get("ceil_mode"))
        return cls(image, windows(sizes, kernel, strides, dilations, padding, ceil_mode))

    def output(self, x: Spec, dtype: DataType) -> Spec:
        return self.image.spec(dtype, [*self.image.dims(x)[:2], *(each.count for each in self.windows)], x)

    def divisors(self, site: Site) -> Array:
        """What an average divides each window's sum by."""
        if override := site.attrs.get("divisor_override"):
            return np.array(override)
        with_padding = site.attrs.get("count_include_pad") or not site.attrs.get("exclusive", True)
        return functools.reduce(
            np.multiply.outer, (_cells_within(each, with_padding) for each in self.windows)
        )

    def reduce(self, combine: np.ufunc, padded: Array) -> Array:
        """Combine the cells of each window of a channels-first image, one axis after another."""
        for axis, window in enumerate(self.windows, 2):
            along, count = np.moveaxis(padded, axis, 0), window.count
            cells = (along[window.tap(cell, count)] for cell in range(window.kernel))
            padded = np.moveaxis(functools.reduce(combine, cells), 0, axis)
        return padded


def _height_and_width(name: str, entries: list[int]) -> list[int]:
    if len(entries) != 4 or not {entries[0], entries[3]} <= {0, 1}:
        raise GeError(f"{name} is {entries}, but must be [1, height, width, 1] whatever the format")
    return entries[1:3]


def _per_axis(name: str, entries: list[int], image: Axes) -> list[int]:
    """An attribute may have one entry for all spatial axes, one for each, or one for each axis of x."""
    spatial = len(image.order) - 2
    return (
        entries * (spatial // len(entries)) if len(entries) in (1, spatial) else image.spatial(name, entries)
    )


def _padding(site: Site, spatial: int) -> Sequence[int] | str:
    attrs = site.attrs
    # AvgPool3D declares no mode, but GE's TensorFlow parser leaves one on it.
    mode = attrs.get("padding_mode") or site.node.attrs.get("padding") or "CALCULATED"
    if mode not in _MODES:
        raise GeError(f"padding is {mode!r}, but must be one of {', '.join(_MODES)}")
    if mode != "CALCULATED":
        return mode
    pads = attrs["pads"]
    is_symmetric = site.node.type in _PADDED_ALIKE and len(pads) in (1, spatial)
    return np.repeat(pads, 2 * spatial // len(pads)).tolist() if is_symmetric else pads


def _rule(x: Spec, *, site: Site) -> Spec:
    return Pooling.at(site).output(x, x.dtype)


def _lowest(x: Array) -> float:
    return -math.inf if x.dtype.kind == "f" else np.iinfo(x.dtype).min


def max_pool(x: Array, *, site: Site, **geometry: object) -> Array:
    """The largest cell of each window, or NaN if it holds one. Padding never wins."""
    pooling = Pooling.at(site)
    padded = pad(pooling.image.channels_first(x), pooling.windows, _lowest(x), site)
    return pooling.image.restore(pooling.reduce(np.maximum, padded))


def avg_pool(x: Array, *, site: Site, **geometry: object) -> Array:
    """The mean of each window. Padding may count as zeros, but what `ceil_mode` adds beyond it never does."""
    pooling = Pooling.at(site)
    padded = pad(pooling.image.channels_first(x).astype(np.float64), pooling.windows, 0, site)
    return pooling.image.restore(pooling.reduce(np.add, padded) / pooling.divisors(site))


def _cells_within(window: Window, with_padding: bool) -> Array:
    """How many cells count at each of the window's places."""
    low, high = (-window.before, window.size + window.after) if with_padding else (0, window.size)
    return np.clip(window.starts + window.kernel, low, high) - np.clip(window.starts, low, high)


_ORDERED = TensorType.REAL | DataType.DT_QINT8
_WINDOW = (Attr("ksize", list[int]), Attr("strides", list[int]))
_MAX = (Input("x", _ORDERED), Output("y", _ORDERED), *_WINDOW)
_AVERAGE = (Input("x", TensorType.FLOAT), Output("y", TensorType.FLOAT), *_WINDOW)
_TENSORFLOW_STYLE = (Attr("padding", str, choices=("SAME", "VALID")), Attr("data_format", str, "NHWC"))
_EXPLICIT_STYLE = (
    Attr("padding_mode", str, "CALCULATED", choices=_MODES),
    Attr("pads", list[int], [0, 0, 0, 0]),
    Attr("data_format", str, "NCHW"),
    Attr("global_pooling", bool, False),
    Attr("ceil_mode", bool, False),
)

reg_op("MaxPool", *_MAX, *_TENSORFLOW_STYLE, infer=_rule, kind="pool", rounds_once=True)(max_pool)
reg_op("MaxPoolV3", *_MAX, *_EXPLICIT_STYLE, infer=_rule, kind="pool", rounds_once=True)(max_pool)
reg_op(
    "MaxPool3D",
    *_MAX,
    Attr("padding", str, choices=_MODES),
    Attr("pads", list[int], [0] * 6),
    Attr("dilation", list[int], [1] * 5),
    Attr("ceil_mode", int, 0),
    Attr("data_format", str, "NDHWC"),
    infer=_rule,
    kind="pool",
    rounds_once=True,
)(max_pool)

reg_op("AvgPool", *_AVERAGE, *_TENSORFLOW_STYLE, infer=_rule, kind="pool")(avg_pool)
reg_op(
    "AvgPoolV2",
    *_AVERAGE,
    *_EXPLICIT_STYLE,
    Attr("exclusive", bool, True),
    Attr("divisor_override", int, 0),
    infer=_rule,
    kind="pool",
)(avg_pool)
reg_op(
    "AvgPool3D",
    *_AVERAGE,
    Attr("pads", list[int]),
    Attr("ceil_mode", bool, False),
    Attr("count_include_pad", bool, True),
    Attr("divisor_override", int, 0),
    Attr("data_format", str, "NDHWC"),
    infer=_rule,
    kind="pool",
)(avg_pool)


def _with_argmax(x: Spec, *, dtype: int, site: Site) -> tuple[Spec, Spec]:
    pooling, index_type = Pooling.at(site), dtypes.from_number(dtype)
    if site.node.type in _BATCH_OPTIONAL and not x.has_rank:
        return x.like(), Spec(index_type, x.shape, x.format)
    return pooling.output(x, x.dtype), pooling.output(x, index_type)


def max_pool_with_argmax(x: Array, *, site: Site, **geometry: object) -> tuple[Array, Array]:
    """The largest cell of each window, and the flat index in its channel of the first that is so large."""
    pooling = Pooling.at(site)
    x, sliding = pooling.image.channels_first(x), pooling.windows
    sizes = x.shape[2:]
    padded = pad(x, sliding, _lowest(x), site)
    places = pad(np.arange(math.prod(sizes)).reshape(1, 1, *sizes), sliding, -1, site)
    y = pooling.reduce(np.maximum, padded)
    argmax = np.full(y.shape, -1)
    for _, met in taps(sliding, y.shape[2:]):
        is_largest = (padded[met] == y) | np.isnan(padded[met])
        np.copyto(argmax, places[met], where=is_largest & (argmax < 0))
    return pooling.image.restore(y), pooling.image.restore(argmax)


def _tied_cells(
    site: Site, golden: Mapping[int, Array], actual: Mapping[int, Array], is_tied: IsTied
) -> dict[int, Array]:
    """Any cell of the window that holds the largest value is a right argmax."""
    if 1 not in actual:
        return dict(golden)
    pooling = Pooling.at(site)
    x, right, given = map(pooling.image.channels_first, (site.input("x").value, golden[1], actual[1]))
    planes = x.reshape(*x.shape[:2], -1)
    within = clipped(given, planes.shape[-1])
    values = (np.take_along_axis(planes, at.reshape(*x.shape[:2], -1), -1) for at in (within, right))
    is_legal = (within == given) & is_tied(*values).reshape(right.shape)
    cells, numbers = np.unravel_index(within, x.shape[2:]), np.indices(right.shape[2:], sparse=True)
    for cell, number, window in zip(cells, numbers, pooling.windows, strict=True):
        steps, rest = np.divmod(cell - (number * window.stride - window.before), window.dilation)
        is_legal &= (steps >= 0) & (steps < window.kernel) & (rest == 0)
    return {**golden, 1: pooling.image.restore(np.where(is_legal, within, right).astype(right.dtype))}


_WITH_ARGMAX = (*_MAX, Output("argmax", TensorType.INDEX), Attr("pads", list[int]))
_ARGMAX_TYPE = Attr(
    "dtype", int, 3, choices=(DataType.DT_INT32.value, DataType.DT_INT64.value), type_of="argmax"
)
_CEIL_MODE = Attr("ceil_mode", bool, False)

for _type, _attrs in {
    "MaxPoolWithArgmaxV1": (_ARGMAX_TYPE, Attr("dilation", list[int], [1] * 4), _CEIL_MODE),
    "MaxPoolWithArgmaxV3": (
        _ARGMAX_TYPE,
        Attr("dilation", list[int], [1] * 2),
        _CEIL_MODE,
        Attr("data_format", str, "NCHW"),
    ),
    "MaxPool3DWithArgmaxV2": (
        Attr("dilation", list[int], [1] * 3),
        _CEIL_MODE,
        Attr("data_format", str, "NCDHW"),
        _ARGMAX_TYPE,
    ),
}.items():
    reg_op(
        _type, *_WITH_ARGMAX, *_attrs, infer=_with_argmax, kind="pool", rounds_once=True, ties=_tied_cells
    )(max_pool_with_argmax)


def spatial_axes(x: Spec) -> tuple[int, ...]:
    """All but the batch and the channels, which come first unless the format puts them last."""
    if x.rank < 2:
        raise GeError(f"x is {x}, but must have a batch and channels")
    is_channels_last = (axis_letters(x) or "").endswith("C")
    return tuple(range(1, x.rank - 1) if is_channels_last else range(2, x.rank))


def _global_shape(x: Spec) -> list[int]:
    return [1 if axis in spatial_axes(x) else dim for axis, dim in enumerate(x.dims)]


@reg_op(
    "GlobalAveragePool",
    Input("x", TensorType.FLOAT),
    Output("y", TensorType.FLOAT),
    infer=infer.shaped(_global_shape, format="x"),
    kind="pool",
)
def global_average_pool(x: Array, *, site: Site) -> Array:
    """The mean of each channel of each image."""
    axes = spatial_axes(site.input("x"))
    return x.sum(axes, np.float64, keepdims=True) / math.prod(x.shape[axis] for axis in axes)


def _adaptive_axes(x: Spec) -> tuple[int, int]:
    if x.rank not in (3, 4):
        raise GeError(f"x is {x}, but must have 3 or 4 dims")
    height = x.rank - (3 if axis_letters(x) == "NHWC" else 2)
    return height, height + 1


def _adaptive_shape(x: Spec, *, output_size: list[int]) -> list[int]:
    if len(output_size) > 2 or min(output_size, default=0) < 0:
        raise GeError(f"output_size is {output_size}, but must be a height and a width")
    dims = list(x.dims)
    for axis, size in zip(_adaptive_axes(x), output_size * 2, strict=False):
        if size and not dims[axis]:
            raise GeError(f"x is {x}, which has no cells to average")
        dims[axis] = size
    return dims


@reg_op(
    "AdaptiveAvgPool2d",
    Input("x", TensorType.FLOAT),
    Output("y", TensorType.FLOAT),
    Attr("output_size", list[int]),
    infer=infer.shaped(_adaptive_shape, format="x"),
    kind="pool",
)
def adaptive_avg_pool2d(x: Array, *, site: Site) -> Array:
    """Cell i of n is the mean from floor(i * size / n) up to ceil((i + 1) * size / n), along both axes."""
    if not site.output.size:
        return np.empty(site.output.shape)
    for axis in _adaptive_axes(site.input("x")):
        along, count = np.moveaxis(x, axis, 0), site.output.shape[axis]
        spans = (along[i * len(along) // count : -(-(i + 1) * len(along) // count)] for i in range(count))
        x = np.stack([span.mean(0, np.float64) for span in spans], axis)
    return x
