"""The gradients of maxima and averages over windows."""

import math

import numpy as np

from ge.graph import DataType, dtypes
from ge.graph.dtypes import Array
from ge.registry import Attr, Input, Output, Site, Spec, TensorType, holds, reg_op

from .._shared.indexing import checked
from .._shared.summation import accumulator
from .._shared.windows import described_by, interior, padded_zeros, taps
from .argmax_pooling import ARGMAX_ATTRS
from .pooling import (
    AVERAGE_ATTRS,
    EXPLICIT_STYLE,
    MODES,
    PADDING,
    TENSORFLOW_STYLE,
    WINDOW,
    Pooling,
    max_pool,
)

FAMILY = "pooling"


def _check_pooled(site: Site, x: Spec) -> Spec:
    """Every input but the first has the shape that pooling `x` gives."""
    pooling = Pooling.of(site, x)
    for port in site.operator.inputs[1:] if x.has_rank else ():
        pooling.image.require(port.name, site.input(port.name), pooling.dims(x))
    return x.like()


def _avg_rule(orig_input_shape: Spec, grad: Spec, *, site: Site) -> Spec:
    return _check_pooled(site, described_by(site, "orig_input_shape", grad))


def avg_pool_grad(orig_input_shape: Array, grad: Array, *, site: Site, **geometry: object) -> Array:
    """Each window shares its gradient among its cells, with the divisor of the forward operator."""
    pooling = Pooling.of(
        site, described_by(site, "orig_input_shape", site.input(site.operator.inputs[1].name))
    )
    shares = pooling.image.channels_first(grad) / pooling.divisors(site).astype(np.float64)
    dx = padded_zeros(shares.shape[:2], pooling.windows, shares.dtype, site)
    for _, met in taps(pooling.windows, shares.shape[2:]):
        dx[met] += shares
    return pooling.image.restore(dx[interior(pooling.windows)])


for _type, (_grad, _result) in {
    "AvgPool": ("input_grad", "out_grad"),
    "AvgPoolV2": ("input_grad", "out_grad"),
    "AvgPool3D": ("grads", "output"),
}.items():
    reg_op(
        f"{_type}Grad",
        Input("orig_input_shape", TensorType.INDEX, holds.OUTPUT_SHAPE),
        Input(_grad, TensorType.FLOAT),
        Output(_result, TensorType.FLOAT),
        *WINDOW,
        *AVERAGE_ATTRS[_type],
        infer=_avg_rule,
        kind="pool",
    )(avg_pool_grad)


def _routed(grad: Array, cells: Array, shape: tuple[int, ...], leading: int) -> Array:
    """Zeros of `shape`, with `grad` added at flat indices into the axes after the `leading` ones."""
    rows, length = math.prod(shape[:leading]), math.prod(shape[leading:])
    starts = (np.arange(rows) * length).reshape(*shape[:leading], *[1] * (len(shape) - leading))
    sums = np.zeros(rows * length, accumulator(grad))
    np.add.at(sums, (starts + cells).ravel(), grad.astype(sums.dtype).ravel())
    return sums.reshape(shape)


def _max_rule(x: Spec, *, site: Site) -> Spec:
    return _check_pooled(site, x).like(dtype=site.declared_type([dtypes.widened(x.dtype)], x.dtype))


def max_pool_v3_grad(x: Array, y: Array, grad: Array, *, site: Site, **geometry: object) -> Array:
    """Each window gives its gradient to the first of its cells that equals the forward output."""
    pooling = Pooling.at(site)
    x, y, grad = map(pooling.image.channels_first, (x, y, grad))
    cells = pooling.find(x, y, site)
    return pooling.image.restore(_routed(np.where(cells < 0, 0, grad), np.maximum(cells, 0), x.shape, 2))


def max_pool_grad(x: Array, y: Array, grad: Array, *, site: Site, **geometry: object) -> Array:
    """Each window gives its gradient to the first of its largest cells. The forward output is not read."""
    return max_pool_v3_grad(x, max_pool(x, site=site), grad, site=site)


_VOLUME_ATTRS = (
    Attr("padding", str, "SAME", choices=MODES),
    Attr("pads", list[int]),
    Attr("data_format", str, "NDHWC"),
)

for _type, _inputs, _result, _attrs, _kernel in (
    ("MaxPoolGrad", ("x1", "x2", "grad"), "y", TENSORFLOW_STYLE, max_pool_grad),
    ("MaxPool3DGrad", ("orig_x", "orig_y", "grads"), "y", _VOLUME_ATTRS, max_pool_grad),
    ("MaxPoolV3Grad", ("orig_input", "orig_output", "grad"), "out_grad", EXPLICIT_STYLE, max_pool_v3_grad),
):
    reg_op(
        _type,
        *(Input(name, TensorType.REAL) for name in _inputs),
        Output(_result, TensorType.REAL),
        *WINDOW,
        *_attrs,
        infer=_max_rule,
        same_type=_inputs,
        kind="pool",
    )(_kernel)


def _cells_indexed(site: Site) -> int:
    """How many cells an argmax chooses among: a channel's or, in TensorFlow's, an image's or the batch's."""
    x = site.input("x")
    if "include_batch_in_index" in site.attrs:
        return math.prod(x.dims[not site.attrs["include_batch_in_index"] :])
    return math.prod(each.size for each in Pooling.at(site).windows)


def _checked_cells(argmax: Array, site: Site) -> Array:
    return checked(argmax, _cells_indexed(site), axis=-1, name="argmax", of="the flattened x", wrap=False)


def max_pool_grad_with_argmax(
    x: Array, grad: Array, argmax: Array, *, site: Site, **geometry: object
) -> Array:
    """Each window gives its gradient to the cell of its channel whose flat index is `argmax`."""
    image = Pooling.at(site).image
    x, grad, cells = map(image.channels_first, (x, grad, _checked_cells(argmax, site)))
    return image.restore(_routed(grad, cells, x.shape, 2))


def max_pool_grad_with_flat_argmax(
    x: Array, grad: Array, argmax: Array, *, include_batch_in_index: bool, site: Site, **geometry: object
) -> Array:
    """Each window gives its gradient to the cell whose flat index in its image or batch is `argmax`."""
    return _routed(grad, _checked_cells(argmax, site), x.shape, 0 if include_batch_in_index else 1)


_PADS = Attr("pads", list[int])
_ARGMAX_TYPE = Attr("dtype", int, DataType.DT_INT32.value, inert=True)  # the input has its own
_FLAT_ATTRS = (PADDING, Attr("include_batch_in_index", bool, False), Attr("data_format", str, "NHWC"))

for _type, _options, _router in (
    ("MaxPoolGradWithArgmax", _FLAT_ATTRS, max_pool_grad_with_flat_argmax),
    ("MaxPoolGradWithArgmaxV1", (_PADS, _ARGMAX_TYPE, *ARGMAX_ATTRS["V1"]), max_pool_grad_with_argmax),
    ("MaxPoolGradWithArgmaxV3", (_PADS, _ARGMAX_TYPE, *ARGMAX_ATTRS["V3"]), max_pool_grad_with_argmax),
    ("MaxPool3DGradWithArgmax", (_PADS, *ARGMAX_ATTRS["3D"]), max_pool_grad_with_argmax),
):
    reg_op(
        _type,
        Input("x", TensorType.REAL),
        Input("grad", TensorType.REAL),
        Input("argmax", TensorType.INDEX, holds.Index(_cells_indexed)),
        Output("y", TensorType.REAL),
        *WINDOW,
        *_options,
        infer=_max_rule,
        same_type=("x", "grad"),
        kind="pool",
    )(_router)
