"""Maxima over windows, with the places where they were found."""

import math
from collections.abc import Callable, Mapping

import numpy as np

from ge.graph import DataType, dtypes
from ge.graph.dtypes import Array
from ge.registry import Attr, Input, Output, Site, Spec, TensorType, reg_op
from ge.registry.traits import IsTied

from .._shared.ties import clipped
from .._shared.windows import Axes
from .pooling import BATCH_OPTIONAL, ORDERED, PADDING, WINDOW, Pooling

FAMILY = "pooling"


def index_type_attr(name: str, default: DataType, output: str) -> Attr:
    choices = (DataType.DT_INT32.value, DataType.DT_INT64.value)
    return Attr(name, int, default.value, choices=choices, type_of=output)


def _rule(x: Spec, *, site: Site) -> tuple[Spec, Spec]:
    pooling = Pooling.at(site)
    index_type = dtypes.from_number(site.attrs["dtype" if "dtype" in site.attrs else "Targmax"])
    if site.node.type in BATCH_OPTIONAL and not x.has_rank:
        return x.like(), Spec(index_type, x.shape, x.format)
    return pooling.output(x, x.dtype), pooling.output(x, index_type)


def max_pool_with_argmax(x: Array, *, site: Site, **geometry: object) -> tuple[Array, Array]:
    """The largest cell of each window, and the flat index in its channel of the first that is so large."""
    pooling = Pooling.at(site)
    x = pooling.image.channels_first(x)
    y = pooling.maxima(x, site)
    return pooling.image.restore(y), pooling.image.restore(pooling.find(x, y, site))


def legal_argmax(
    x: Array, right: Array, given: Array, is_tied: IsTied, covers: Callable[[int, Array, Array], Array]
) -> Array:
    """`given` where it points to a cell of its window that ties with the `right` one, and else `right`.

    All are channels first. `covers` tells whether, along a spatial axis, a window's place takes in a cell.
    """
    planes = x.reshape(*x.shape[:2], -1)
    within = clipped(given, planes.shape[-1])
    values = (np.take_along_axis(planes, at.reshape(*x.shape[:2], -1), -1) for at in (within, right))
    is_legal = (within == given) & is_tied(*values).reshape(right.shape)
    cells, places = np.unravel_index(within, x.shape[2:]), np.indices(right.shape[2:], sparse=True)
    for axis, (place, cell) in enumerate(zip(places, cells, strict=True)):
        is_legal &= covers(axis, place, cell)
    return np.where(is_legal, within, right).astype(right.dtype)


def _tied_cells(
    site: Site, golden: Mapping[int, Array], actual: Mapping[int, Array], is_tied: IsTied
) -> dict[int, Array]:
    """Any cell of the window that holds the largest value is a right argmax."""
    if 1 not in actual:
        return dict(golden)
    pooling = Pooling.at(site)
    x, right, given = map(pooling.image.channels_first, (site.input("x").value, golden[1], actual[1]))
    first, step = _numbering(pooling.image, site) if "Targmax" in site.attrs else (0, 1)
    cells, elsewhere = np.divmod(given - first, step)
    cells = legal_argmax(x, (right - first) // step, np.where(elsewhere, -1, cells), is_tied, pooling.covers)
    return {**golden, 1: pooling.image.restore((first + cells * step).astype(right.dtype))}


_PORTS = (Input("x", ORDERED), Output("y", ORDERED), Output("argmax", TensorType.INDEX), *WINDOW)
_ARGMAX_TYPE = index_type_attr("dtype", DataType.DT_INT32, "argmax")
_CEIL_MODE = Attr("ceil_mode", bool, False)
# By version, the attributes that follow the pads and the type. Its gradient has the same.
ARGMAX_ATTRS = {
    "V1": (Attr("dilation", list[int], [1] * 4), _CEIL_MODE),
    "V3": (Attr("dilation", list[int], [1] * 2), _CEIL_MODE, Attr("data_format", str, "NCHW")),
    "3D": (Attr("dilation", list[int], [1] * 3), _CEIL_MODE, Attr("data_format", str, "NCDHW")),
}

for _type, _attrs in {
    "MaxPoolWithArgmaxV1": (_ARGMAX_TYPE, *ARGMAX_ATTRS["V1"]),
    "MaxPoolWithArgmaxV3": (_ARGMAX_TYPE, *ARGMAX_ATTRS["V3"]),
    "MaxPool3DWithArgmaxV2": (*ARGMAX_ATTRS["3D"], _ARGMAX_TYPE),
}.items():
    reg_op(
        _type,
        *_PORTS,
        Attr("pads", list[int]),
        *_attrs,
        infer=_rule,
        kind="pool",
        rounds_once=True,
        ties=_tied_cells,
    )(max_pool_with_argmax)


def _numbering(image: Axes, site: Site) -> tuple[Array, int]:
    """TensorFlow's index of each channel's first cell, channels first, and the step to its next cell."""
    x = site.input("x")
    batch, channels = image.dims(x)[:2]
    per_image, per_channel, _, per_cell = image.pick([math.prod(x.dims[axis + 1 :]) for axis in range(4)])
    images = np.arange(batch) * per_image * site.attrs["include_batch_in_index"]
    return np.add.outer(images, np.arange(channels) * per_channel)[..., None, None], per_cell


@reg_op(
    "MaxPoolWithArgmax",
    *_PORTS,
    PADDING,
    index_type_attr("Targmax", DataType.DT_INT64, "argmax"),
    Attr("include_batch_in_index", bool, False),
    Attr("data_format", str, "NHWC"),
    Attr("nan_prop", bool, False),
    infer=_rule,
    kind="pool",
    rounds_once=True,
    ties=_tied_cells,
)
def max_pool_with_flat_argmax(
    x: Array, *, nan_prop: bool, site: Site, **geometry: object
) -> tuple[Array, Array]:
    """The largest cell of each window, and its flat index in its image or batch. NaN needs `nan_prop`."""
    if x.dtype.kind == "f" and not nan_prop:
        x = np.where(np.isnan(x), -np.inf, x)
    image = Pooling.at(site).image
    y, cells = max_pool_with_argmax(x, site=site)
    first, step = _numbering(image, site)
    return y, image.restore(first + image.channels_first(cells) * step)
