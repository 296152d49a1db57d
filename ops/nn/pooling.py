"""Maxima and averages over windows."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ge.error import GeError
from ge.graph import DataType
from ge.graph.dtypes import Array
from ge.graph.shape import UNKNOWN_DIM
from ge.registry import Attr, Input, Output, Site, Spec, TensorType, holds, infer, reg_op

from .._shared.windows import Axes, LoneImage, Window, pad, spatial_rank, taps, windows

MODES = ("SAME", "VALID", "CALCULATED")
# These may give one pad for both ends of an axis.
_PADDED_ALIKE = (
    *("AvgPool3D", "MaxPoolWithArgmaxV3", "MaxPool3DWithArgmaxV2"),
    *("AvgPool3DGrad", "MaxPoolGradWithArgmaxV3", "MaxPool3DGradWithArgmax"),
)
BATCH_OPTIONAL = ("MaxPoolWithArgmaxV3", "MaxPoolGradWithArgmaxV3")
_ALWAYS_NHWC_ATTRS = ("MaxPoolWithArgmaxV1", "MaxPoolGradWithArgmaxV1")


@dataclass(frozen=True)
class Pooling:
    """What a node's format and attributes come to, whichever way its operator spells them."""

    image: Axes
    windows: list[Window]

    @classmethod
    def at(cls, site: Site) -> "Pooling":
        """The pooling of the node's first input."""
        return cls.of(site, site.input(site.operator.inputs[0].name))

    @classmethod
    def of(cls, site: Site, x: Spec) -> "Pooling":
        attrs, spatial = site.attrs, spatial_rank(site)
        if site.node.type == "MaxPoolV2":
            attrs = attrs | {name: list(site.input(name).values()) for name in ("ksize", "strides")}
        format = attrs.get("data_format", "NCHW")
        if site.node.type in BATCH_OPTIONAL and x.has_rank and x.rank == 3:
            image = LoneImage.of("x", Spec(x.dtype, (1, *x.dims), x.format), spatial, format)
        else:
            image = Axes.of("x", x, spatial, format)
        sizes, ones = image.dims(x)[2:], [1] * spatial
        if attrs.get("global_pooling"):
            return cls(image, windows(sizes, sizes, ones, ones, "VALID"))
        if site.node.type in _ALWAYS_NHWC_ATTRS:
            kernel, strides, dilations, pads = (
                _height_and_width(name, attrs[name]) for name in ("ksize", "strides", "dilation", "pads")
            )
            return cls(
                image,
                windows(sizes, kernel, strides, dilations, np.repeat(pads, 2).tolist(), attrs["ceil_mode"]),
            )
        kernel = _per_axis("ksize", attrs["ksize"], image)
        strides = _per_axis("strides", attrs["strides"] or attrs["ksize"], image)
        dilations = _per_axis("dilation", attrs.get("dilation", [1]), image)
        # Old graphs spell global pooling as a window of -1.
        kernel = [size if cells == UNKNOWN_DIM else cells for size, cells in zip(sizes, kernel, strict=True)]
        padding, ceil_mode = _padding(site, spatial), bool(attrs.get("ceil_mode"))
        return cls(image, windows(sizes, kernel, strides, dilations, padding, ceil_mode))

    def dims(self, x: Spec) -> list[int]:
        """The dims of the result, channels first."""
        return [*self.image.dims(x)[:2], *(each.count for each in self.windows)]

    def output(self, x: Spec, dtype: DataType) -> Spec:
        return self.image.spec(dtype, self.dims(x), x)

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

    def maxima(self, x: Array, site: Site) -> Array:
        """The largest cell of each window of a channels-first image."""
        return self.reduce(np.maximum, pad(x, self.windows, lowest(x), site))

    def find(self, x: Array, y: Array, site: Site) -> Array:
        """The flat index in its channel of each window's first cell that is `y` or NaN, or else -1."""
        sizes, found = x.shape[2:], np.full(y.shape, -1)
        padded = pad(x, self.windows, lowest(x), site)
        places = pad(np.arange(math.prod(sizes)).reshape(1, 1, *sizes), self.windows, -1, site)
        for _, met in taps(self.windows, y.shape[2:]):
            is_largest = (padded[met] == y) | np.isnan(padded[met])
            np.copyto(found, places[met], where=is_largest & (found < 0))
        return found

    def covers(self, axis: int, place: Array, cell: Array) -> Array:
        """Whether the window along a spatial axis, at this place, takes in this cell."""
        window = self.windows[axis]
        steps, rest = np.divmod(cell - (place * window.stride - window.before), window.dilation)
        return (steps >= 0) & (steps < window.kernel) & (rest == 0)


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
    # AvgPool3D declares no mode, but GE's TensorFlow parser leaves one on it. GE heeds only SAME there.
    undeclared = "SAME" if site.node.attrs.get("padding") == "SAME" else "CALCULATED"
    mode = attrs.get("padding_mode") or attrs.get("padding") or undeclared
    if mode not in MODES:
        raise GeError(f"padding is {mode!r}, but must be one of {', '.join(MODES)}")
    if mode != "CALCULATED":
        return mode
    pads = attrs["pads"]
    is_symmetric = site.node.type in _PADDED_ALIKE and len(pads) in (1, spatial)
    return np.repeat(pads, 2 * spatial // len(pads)).tolist() if is_symmetric else pads


def _rule(x: Spec, *, site: Site) -> Spec:
    return Pooling.at(site).output(x, x.dtype)


def lowest(x: Array) -> float:
    return -math.inf if x.dtype.kind == "f" else np.iinfo(x.dtype).min


def max_pool(x: Array, *, site: Site, **geometry: object) -> Array:
    """The largest cell of each window, or NaN if it holds one. Padding never wins."""
    pooling = Pooling.at(site)
    return pooling.image.restore(pooling.maxima(pooling.image.channels_first(x), site))


def avg_pool(x: Array, *, site: Site, **geometry: object) -> Array:
    """The mean of each window. Padding may count as zeros, but what `ceil_mode` adds beyond it never does."""
    pooling = Pooling.at(site)
    padded = pad(pooling.image.channels_first(x).astype(np.float64), pooling.windows, 0, site)
    return pooling.image.restore(pooling.reduce(np.add, padded) / pooling.divisors(site))


def _cells_within(window: Window, with_padding: bool) -> Array:
    """How many cells count at each of the window's places."""
    low, high = (-window.before, window.size + window.after) if with_padding else (0, window.size)
    return np.clip(window.starts + window.kernel, low, high) - np.clip(window.starts, low, high)


ORDERED = TensorType.REAL | DataType.DT_QINT8
WINDOW = (Attr("ksize", list[int]), Attr("strides", list[int]))
_MAX = (Input("x", ORDERED), Output("y", ORDERED), *WINDOW)
_AVERAGE = (Input("x", TensorType.FLOAT), Output("y", TensorType.FLOAT), *WINDOW)
PADDING = Attr("padding", str, choices=("SAME", "VALID"))
TENSORFLOW_STYLE = (PADDING, Attr("data_format", str, "NHWC"))
EXPLICIT_STYLE = (
    Attr("padding_mode", str, "CALCULATED", choices=MODES),
    Attr("pads", list[int], [0, 0, 0, 0]),
    Attr("data_format", str, "NCHW"),
    Attr("global_pooling", bool, False),
    Attr("ceil_mode", bool, False),
)
# By operator, the attributes that follow the window. Its gradient has the same.
AVERAGE_ATTRS = {
    "AvgPool": TENSORFLOW_STYLE,
    "AvgPoolV2": (*EXPLICIT_STYLE, Attr("exclusive", bool, True), Attr("divisor_override", int, 0)),
    "AvgPool3D": (
        Attr("pads", list[int]),
        Attr("ceil_mode", bool, False),
        Attr("count_include_pad", bool, True),
        Attr("divisor_override", int, 0),
        Attr("data_format", str, "NDHWC"),
    ),
}

reg_op("MaxPool", *_MAX, *TENSORFLOW_STYLE, infer=_rule, kind="pool", rounds_once=True)(max_pool)
reg_op("MaxPoolV3", *_MAX, *EXPLICIT_STYLE, infer=_rule, kind="pool", rounds_once=True)(max_pool)
reg_op(
    "MaxPool3D",
    *_MAX,
    Attr("padding", str, choices=MODES),
    Attr("pads", list[int], [0] * 6),
    Attr("dilation", list[int], [1] * 5),
    Attr("ceil_mode", int, 0),
    Attr("data_format", str, "NDHWC"),
    infer=_rule,
    kind="pool",
    rounds_once=True,
)(max_pool)

for _type, _attrs in AVERAGE_ATTRS.items():
    reg_op(_type, *_AVERAGE, *_attrs, infer=_rule, kind="pool")(avg_pool)


def _given_window(x: Spec, ksize: Spec, strides: Spec, *, site: Site) -> Spec:
    if ksize.value is None or strides.value is None:
        return x.like(shape=(UNKNOWN_DIM,) * 4)
    return _rule(x, site=site)


@reg_op(
    "MaxPoolV2",
    Input("x", ORDERED),
    Input("ksize", TensorType.INDEX, holds.STRIDES),
    Input("strides", TensorType.INDEX, holds.STRIDES),
    Output("y", ORDERED),
    *TENSORFLOW_STYLE,
    infer=_given_window,
    kind="pool",
    rounds_once=True,
)
def max_pool_v2(x: Array, ksize: Array, strides: Array, *, site: Site, **geometry: object) -> Array:
    """MaxPool, with the window and the strides as inputs."""
    return max_pool(x, site=site)


def _last_axis_window(site: Site) -> Window:
    x, attrs = site.input("x"), site.attrs
    size = x.dims[infer.axis(-1, x.rank)]
    return windows([size], [attrs["ksize"]], [attrs["strides"]], [1], attrs["pads"], attrs["ceil_mode"])[0]


@reg_op(
    "AvgPool1D",
    Input("x", TensorType.FLOAT),
    Output("y", TensorType.FLOAT),
    Attr("ksize", int),
    Attr("strides", int),
    Attr("pads", list[int]),
    Attr("ceil_mode", bool, False),
    Attr("count_include_pad", bool, False),
    infer=infer.shaped(lambda x, *, site: (*x.dims[:-1], _last_axis_window(site).count), format="x"),
    kind="pool",
)
def avg_pool_1d(x: Array, *, site: Site, **geometry: object) -> Array:
    """The mean of each window along the last axis. A window that holds only padding gives 0."""
    rows = Pooling(Axes("NCW", (0, 1, 2)), [_last_axis_window(site)])
    padded = pad(x.reshape(1, math.prod(x.shape[:-1]), x.shape[-1]).astype(np.float64), rows.windows, 0, site)
    return (rows.reduce(np.add, padded) / np.maximum(rows.divisors(site), 1)).reshape(site.output.shape)
