"""Matmuls and convolutions in float64."""

import functools
import math
from collections.abc import Sequence

import numpy as np

from ge.graph import DataType
from ge.graph.dtypes import Array
from ge.registry.site import Kernel, Site

from ..._shared.windows import interior, pad, taps
from ...math.matrix import transposes
from ...nn.convolution import Convolution
from ..runtime.arrays import allocate, matrix_starts
from .gemm import Gemm, Product
from .stencils import stencil, suits

_MAX_OVERLAP = 16  # products for each element of the result, all of which are held at once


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
        starts = np.stack(
            [matrix_starts(x1.shape, batch), matrix_starts(x2.shape, batch), np.zeros(math.prod(batch))], 1
        )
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
    if channels == 1 < groups and suits(windows):
        slide = stencil(site, windows, convolution.output, filters // groups)
        return lambda x, filter, bias=None, *_: (
            image.restore(slide(image.channels_first(x), convolution.weights(filter, site), bias)),
        )
    sizes = [each.reach for each in windows]
    plane, pitches = math.prod(sizes), [math.prod(sizes[axis + 1 :]) for axis in range(len(sizes))]
    offsets = [
        np.arange(each.kernel) * each.dilation * pitch for each, pitch in zip(windows, pitches, strict=True)
    ]
    places = [
        np.arange(each.count) * each.stride * pitch for each, pitch in zip(windows, pitches, strict=True)
    ]
    terms, items = _sums([np.arange(channels) * plane, *offsets]), np.arange(batch * groups)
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


def tune_transposed(site: Site, reference: Kernel) -> Kernel | None:
    """One product gives each cell times each tap. numpy then adds those where they belong."""
    if not _is_plain(site) or site.settings.memory_limit is not None:
        return None
    convolution = Convolution.at(site)
    image, windows, groups = convolution.image, convolution.windows, convolution.groups
    (batch, channels, *cells), filters = image.dims(site.input("x")), convolution.output[1]
    window, area, depth = [each.kernel for each in windows], math.prod(cells), channels // groups
    rows, items = filters // groups * math.prod(window), np.arange(batch * groups)
    products = site.output.like(shape=(batch, filters, *window, *cells))
    if products.size > _MAX_OVERLAP * site.output.size:
        return None
    starts = np.stack([items % groups * rows * depth, items * depth * area, 0 * items], 1)
    gemm = Gemm(Product(rows, np.arange(depth) * area, np.arange(area), starts), site.settings)
    padded = (batch, filters, *(each.before + each.size + each.after for each in windows))

    def kernel(size: Array, x: Array, filter: Array, bias: Array | None = None, *_: None) -> Sequence[Array]:
        matrices = np.moveaxis(convolution.weights(filter, site), 1, -1)
        gemm(matrices, image.channels_first(x), None, terms := allocate(products))
        y = np.zeros(padded)
        for cell, met in taps(windows, cells):
            y[met] += terms[met[:2] + cell]
        return (convolution.finish(y[interior(windows)], bias),)

    return kernel


def _is_plain(site: Site) -> bool:
    specs = filter(None, (*site.inputs[site.factors()[0] :], site.output))
    return all(spec.dtype is DataType.DT_DOUBLE for spec in specs) and not site.attrs.get("offset_x")


def _sums(offsets: Sequence[Array]) -> Array:
    """Every sum of one offset from each axis, in row-major order."""
    return functools.reduce(np.add.outer, offsets).ravel()
