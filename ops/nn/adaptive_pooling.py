"""Pools whose windows follow from the size of the result: global and adaptive ones."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from ge.error import GeError
from ge.graph import DataType, dtypes
from ge.graph.dtypes import Array
from ge.graph.shape import fits
from ge.registry import Attr, Input, Output, Site, Spec, TensorType, infer, reg_op
from ge.registry.traits import IsTied

from .._shared.summation import total
from .._shared.windows import axis_letters
from .argmax_pooling import index_type_attr, legal_argmax

FAMILY = "pooling"

_X_AND_Y = (Input("x", TensorType.FLOAT), Output("y", TensorType.FLOAT))
_OUTPUT_SIZE = Attr("output_size", list[int])
_VOLUME_FORMAT = Attr("data_format", str, "NDHWC", choices=("NDHWC", "NCDHW"))


def spatial_axes(x: Spec) -> tuple[int, ...]:
    """All but the batch and the channels, which come first unless the format puts them last."""
    if x.rank < 2:
        raise GeError(f"x is {x}, but must have a batch and channels")
    is_channels_last = (axis_letters(x) or "").endswith("C")
    return tuple(range(1, x.rank - 1) if is_channels_last else range(2, x.rank))


def _global_shape(x: Spec) -> list[int]:
    return [1 if axis in spatial_axes(x) else dim for axis, dim in enumerate(x.dims)]


@reg_op("GlobalAveragePool", *_X_AND_Y, infer=infer.shaped(_global_shape, format="x"), kind="pool")
def global_average_pool(x: Array, *, site: Site) -> Array:
    """The mean of each channel of each image."""
    axes = spatial_axes(site.input("x"))
    return total(x, axes) / math.prod(x.shape[axis] for axis in axes)


@reg_op(
    "GlobalLpPool",
    *_X_AND_Y,
    Attr("p", float, 2.0),
    infer=infer.shaped(_global_shape, format="x"),
    kind="pool",
)
def global_lp_pool(x: Array, *, p: float, site: Site) -> Array:
    """The p-norm of each channel of each image."""
    if p == 0 or not math.isfinite(p):
        raise GeError(f"p is {p}, but must be finite and not 0")
    return total(np.abs(x, dtype=np.float64) ** p, spatial_axes(site.input("x"))) ** (1 / p)


def _pooled_axes(site: Site) -> range:
    """The spatial axes of the first input, which may leave out its batch."""
    name, spatial = site.operator.inputs[0].name, 3 if "3d" in site.node.type else 2
    x = site.input(name)
    if x.rank - spatial not in (1, 2):
        raise GeError(f"{name} is {x}, but must have {spatial + 1} or {spatial + 2} dims")
    end = x.rank - (axis_letters(x) or site.attrs.get("data_format", "")).endswith("C")
    return range(end - spatial, end)


def _part(place: Array, count: int, size: int) -> tuple[Array, Array]:
    """Where one of `count` parts of an axis starts and stops. Neighbours may overlap."""
    return place * size // count, -(-(place + 1) * size // count)


def _parts(count: int, size: int) -> list[slice]:
    return list(map(slice, *_part(np.arange(count), count, size)))


def _adaptive_shape(x: Spec, *, output_size: list[int], site: Site) -> list[int]:
    axes, dims = _pooled_axes(site), list(x.dims)
    if len(output_size) not in (0, 1, len(axes)) or min(output_size, default=0) < 0:
        sizes = "a height and a width" if len(axes) == 2 else "a depth, a height and a width"
        raise GeError(f"output_size is {output_size}, but must be {sizes}")
    for axis, size in zip(axes, output_size * len(axes), strict=False):
        if size and not dims[axis]:
            raise GeError(f"x is {x}, which has no cells to pool")
        dims[axis] = size
    return dims


def adaptive_avg_pool(x: Array, *, site: Site, **geometry: object) -> Array:
    """Cell i of n is the mean from floor(i * size / n) up to ceil((i + 1) * size / n), along each axis."""
    if not site.output.size:
        return np.empty(site.output.shape)
    for axis in _pooled_axes(site):
        along = np.moveaxis(x, axis, 0)
        parts = _parts(site.output.shape[axis], len(along))
        x = np.stack([along[part].mean(0, np.float64) for part in parts], axis)
    return x


for _type, _attrs in {"AdaptiveAvgPool2d": (), "AdaptiveAvgPool3d": (_VOLUME_FORMAT,)}.items():
    reg_op(
        _type, *_X_AND_Y, _OUTPUT_SIZE, *_attrs, infer=infer.shaped(_adaptive_shape, format="x"), kind="pool"
    )(adaptive_avg_pool)


def _unpooled(grad: Spec, shape: Sequence[int], site: Site) -> Spec:
    """The gradient for an input of `shape`, which must have the batch and the channels of `grad`."""
    x = grad.like(shape=tuple(shape))
    if grad.has_rank and x.has_rank:
        axes = _pooled_axes(site)
        if not fits(shape, [-1 if axis in axes else dim for axis, dim in enumerate(grad.dims)]):
            raise GeError(f"the gradient is {grad}, which no pooling of the shape {list(shape)} gives")
    return x


def _shared_out(grad: Array, site: Site) -> Array:
    if not site.output.size:
        return np.empty(site.output.shape)
    for axis in _pooled_axes(site):
        along = np.moveaxis(grad, axis, 0)
        sums = np.zeros((site.output.shape[axis], *along.shape[1:]))
        for part, share in zip(_parts(len(along), len(sums)), along, strict=True):
            sums[part] += share / (part.stop - part.start)
        grad = np.moveaxis(sums, 0, axis)
    return grad


def _given_shape(input_grad: Spec, *, orig_input_shape: list[int], site: Site) -> Spec:
    if min(orig_input_shape, default=0) < 0:
        raise GeError(f"orig_input_shape is {orig_input_shape}, but no dim may be negative")
    return _unpooled(input_grad, orig_input_shape, site)


@reg_op(
    "AdaptiveAvgPool2dGrad",
    Input("input_grad", TensorType.FLOAT),
    Output("output_grad", TensorType.FLOAT),
    Attr("orig_input_shape", list[int]),
    infer=_given_shape,
    kind="pool",
)
def adaptive_avg_pool2d_grad(input_grad: Array, *, site: Site) -> Array:
    """Each cell shares its gradient equally among the cells that it was the mean of."""
    return _shared_out(input_grad, site)


@reg_op(
    "AdaptiveAvgPool3dGrad",
    Input("y_grad", TensorType.FLOAT),
    Input("x", TensorType.FLOAT),
    Output("x_grad", TensorType.FLOAT),
    _VOLUME_FORMAT,
    infer=lambda y_grad, x, *, site: _unpooled(y_grad, x.shape, site),
    same_type=("y_grad", "x"),
    kind="pool",
)
def adaptive_avg_pool3d_grad(y_grad: Array, x: Array, *, site: Site, **layout: object) -> Array:
    """Each cell shares its gradient equally among the cells of `x` that it was the mean of."""
    return _shared_out(y_grad, site)


def _max_rule(x: Spec, *, output_size: list[int], site: Site) -> list[Spec]:
    y = (
        x.like(shape=tuple(_adaptive_shape(x, output_size=output_size, site=site)))
        if x.has_rank
        else x.like()
    )
    if "indices_dtype" in site.attrs:
        return [y, y.like(dtype=dtypes.from_number(site.attrs["indices_dtype"]))]
    # AdaptiveMaxPool2d declares no such attribute, and has a kernel for either type.
    return [y, y.like(dtype=site.declared_type([DataType.DT_INT64], DataType.DT_INT32, slot=1))]


def adaptive_max_pool(x: Array, *, site: Site, **geometry: object) -> tuple[Array, Array]:
    """The largest cell of each of AdaptiveAvgPool's windows, and its first flat index in its channel."""
    if not site.output.size:
        return np.empty(site.output.shape), np.empty(site.output.shape, int)
    axes = _pooled_axes(site)
    sizes = [size if axis in axes else 1 for axis, size in enumerate(x.shape)]
    cells = np.broadcast_to(np.arange(math.prod(sizes)).reshape(sizes), x.shape)
    for axis in reversed(axes):  # so that a tie goes to the first cell in row-major order
        along = np.moveaxis(x, axis, 0)
        parts = _parts(site.output.shape[axis], len(along))
        best = np.stack([part.start + along[part].argmax(0) for part in parts], axis)
        x, cells = np.take_along_axis(x, best, axis), np.take_along_axis(cells, best, axis)
    return x, cells


def _tied_cells(
    site: Site, golden: Mapping[int, Array], actual: Mapping[int, Array], is_tied: IsTied
) -> dict[int, Array]:
    """Any cell of the window that holds the largest value is a right index."""
    if 1 not in actual:
        return dict(golden)
    axes = _pooled_axes(site)

    def planes(array: Array) -> Array:
        """As [what comes before the spatial axes, what comes after them, *spatial]."""
        sizes = array.shape[axes.start : axes.stop]
        return np.moveaxis(array.reshape(math.prod(array.shape[: axes.start]), *sizes, -1), -1, 1)

    x, right, given = map(planes, (site.input("x").value, golden[1], actual[1]))

    def covers(axis: int, place: Array, cell: Array) -> Array:
        start, stop = _part(place, right.shape[2 + axis], x.shape[2 + axis])
        return (start <= cell) & (cell < stop)

    cells = legal_argmax(x, right, given, is_tied, covers)
    return {**golden, 1: np.moveaxis(cells, 1, -1).reshape(golden[1].shape)}


for _type, _indices, _attrs in (
    ("AdaptiveMaxPool2d", "argmax", ()),
    ("AdaptiveMaxPool3d", "indices", (index_type_attr("indices_dtype", DataType.DT_INT32, "indices"),)),
):
    reg_op(
        _type,
        *_X_AND_Y,
        Output(_indices, TensorType.INDEX),
        _OUTPUT_SIZE,
        *_attrs,
        infer=_max_rule,
        kind="pool",
        rounds_once=True,
        ties=_tied_cells,
    )(adaptive_max_pool)
