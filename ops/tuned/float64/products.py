"""Matmuls and convolutions in float64."""

import functools
import math
from collections.abc import Sequence

import numpy as np

from ge.graph import DataType
from ge.graph.dtypes import Array
from ge.registry.site import Kernel, Site

from ..._shared.windows import pad
from ...math.matrix import transposes
from ...nn.convolution import Convolution
from ..runtime.arrays import allocate
from .gemm import Gemm, Product


def tune_matmul(site: Site, reference: Kernel) -> Kernel | None:
    x1, x2, output = site.input("x1"), site.input("x2"), site.output
    if not _is_plain(site) or min(x1.rank, x2.rank) < 2:
        return None
    *batch, rows, columns = output.shape
    bias = site.input("bias") if "bias" in site.operator.input_index else None
    if bias is not None and (bias.size, *bias.shape[-1:]) != (columns, columns):
        return None
    transpose1, transpose2 = transposes(site)
    depth = x1.shape[-2 if transpose1 else -1]
    if math.prod(x2.shape[:-2]) == 1:
        rows, starts = rows * math.prod(batch), np.zeros((1, 3))
    else:
        starts = np.stack([_starts(x1.shape, batch), _starts(x2.shape, batch), np.zeros(math.prod(batch))], 1)
    term_pitch, column_pitch = (1, depth) if transpose2 else (columns, 1)
    product = Product(rows, np.arange(depth) * term_pitch, np.arange(columns) * column_pitch, starts)
    gemm = Gemm(product, site.settings, x2.value)

    def kernel(x1: Array, x2: Array, *others: Array | None) -> Sequence[Array]:
        gemm(x1.mT if transpose1 else x1, x2, None if bias is None else others[0], y := allocate(output))
        return (y,)

    return kernel


def tune_convolution(site: Site, reference: Kernel) -> Kernel | None:
    """The filters times the patches of the padded image: one product for each group of each image."""
    if not _is_plain(site):
        return None
    convolution = Convolution.at(site)
    image, windows, groups = convolution.image, convolution.windows, convolution.groups
    (batch, filters, *_), channels = convolution.output, image.dims(site.input("x"))[1] // groups
    sizes = [each.reach for each in windows]
    plane, pitches = math.prod(sizes), [math.prod(sizes[axis + 1 :]) for axis in range(len(sizes))]
    taps = [
        np.arange(each.kernel) * each.dilation * pitch for each, pitch in zip(windows, pitches, strict=True)
    ]
    places = [
        np.arange(each.count) * each.stride * pitch for each, pitch in zip(windows, pitches, strict=True)
    ]
    terms, items = _sums([np.arange(channels) * plane, *taps]), np.arange(batch * groups)
    first_filters = items % groups * (filters // groups)
    starts = np.stack([first_filters * len(terms), items * channels * plane, first_filters], 1)
    gemm = Gemm(Product(filters // groups, terms, _sums(places), starts, has_bias_by_row=True), site.settings)
    result = site.output.like(shape=convolution.output)

    def kernel(x: Array, filter: Array, bias: Array | None = None, *_: None) -> Sequence[Array]:
        padded = pad(image.channels_first(x), windows, 0, site)
        assert list(padded.shape[2:]) == sizes
        gemm(convolution.weights(filter, site), padded, bias, y := allocate(result))
        return (image.restore(y),)

    return kernel


def _is_plain(site: Site) -> bool:
    specs = filter(None, (*site.inputs, site.output))
    return all(spec.dtype is DataType.DT_DOUBLE for spec in specs) and not site.attrs.get("offset_x")


def _starts(shape: Sequence[int], batch: Sequence[int]) -> Array:
    own = np.arange(math.prod(shape[:-2])).reshape(shape[:-2]) * math.prod(shape[-2:])
    return np.broadcast_to(own, batch).ravel()


def _sums(offsets: Sequence[Array]) -> Array:
    """Every sum of one offset from each axis, in row-major order."""
    return functools.reduce(np.add.outer, offsets).ravel()
