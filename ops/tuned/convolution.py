"""Conv2D as a matrix product: the filters times the image's patches, which are gathered block by block.

Winograd's method would save time on 3x3 filters, but it spreads a NaN, an Inf or a huge value to neighbours,
gives inexact results for small integers, and holds the filters a second time at four times their size.
"""

from collections.abc import Sequence

import numpy as np

from ge.graph import DataType
from ge.graph.dtypes import Array
from ge.registry import Site, Spec
from ge.registry.site import Kernel

from ..nn.convolution import Convolution
from .gemm.blocked import BIAS_BY_ROW, NO_BIAS, Form
from .gemm.driver import Product, is_plain, widened, with_epilogue
from .planes import Planes, is_modest, rearrange_all
from .runtime.arrays import allocate
from .runtime.threads import split
from .stencils import depthwise


def tune(site: Site, reference: Kernel) -> Kernel | None:
    convolution = Convolution.at(site)
    if not is_plain(site) or not is_modest(convolution.windows):
        return None
    if convolution.groups == convolution.image.dims(site.input("x"))[1] > 1:
        return depthwise(site, convolution)
    return as_product(site, convolution)


def as_product(site: Site, convolution: Convolution) -> Kernel:
    image, settings, planes = convolution.image, site.settings, Planes.of(convolution.windows)
    batch, channels = image.dims(site.input("x"))[:2]
    is_pointwise = all(
        each.kernel == each.stride == 1 and each.reach == each.size for each in convolution.windows
    )
    product = _product(site, convolution, planes, is_pointwise)
    rearranged = Spec(DataType.DT_FLOAT, (batch * channels * planes.size,))

    def matrices(filter: Array) -> Array:
        return np.ascontiguousarray(convolution.weights(filter, site))

    # This copies only a filter that is not in NCHW.
    constant = None if site.input("filter").value is None else matrices(site.input("filter").value)

    def kernel(
        x: Array, filter: Array, bias: Array | None = None, offset_w: None = None, addend: Array | None = None
    ) -> Sequence[Array]:
        addend = None if addend is None else image.channels_first(addend)
        cells = x = image.channels_first(x)
        if not is_pointwise:
            cells = allocate(rearranged)
            operands = (widened(x, settings), cells, planes)
            split(rearrange_all, batch * channels, settings.threads, *operands, cost=planes.size)
        return (
            image.restore(product(matrices(filter) if constant is None else constant, cells, bias, addend)),
        )

    return kernel


def _product(site: Site, convolution: Convolution, planes: Planes, is_pointwise: bool) -> Product:
    """One product for each group of each image."""
    groups, (batch, filters, height, width) = convolution.groups, convolution.output
    channels = convolution.image.dims(site.input("x"))[1] // groups
    form = Form(
        rows=filters // groups,
        depth=channels * planes.taps.size,
        columns=height * width,
        run=0 if is_pointwise else width,
        pitch=planes.pitch,
        bias=NO_BIAS if site.input("bias") is None else BIAS_BY_ROW,
    )
    items = np.arange(batch * groups)
    first_filters = items % groups * form.rows
    starts = np.stack([first_filters * form.depth, items * channels * planes.size, first_filters], 1)
    patch_rows = np.add.outer(np.arange(channels) * planes.size, planes.taps).ravel()
    result = Spec(site.output.dtype, tuple(convolution.output))
    return Product(with_epilogue(form, site), starts, result, site.settings, patch_rows)
