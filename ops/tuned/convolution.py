"""Conv2D as an implicit GEMM: the filters times the image's patches, which are gathered block by block.

Winograd's method would save time on 3x3 filters, but it spreads a NaN, an Inf or a huge value to neighbours,
gives inexact results for small integers, and holds the filters a second time at four times their size.
"""

from collections.abc import Sequence

import numpy as np

from ge.compiler.passes.derived import DerivedConstants
from ge.graph import DataType
from ge.graph.dtypes import Array
from ge.registry import Site, Spec
from ge.registry.site import Kernel

from ..nn.convolution import Convolution
from .gemm.blocked import BIAS_BY_ROW, NO_BIAS, GemmSpec
from .gemm.driver import BatchedGemm, is_float_gemm, with_epilogue
from .planes import Planes, has_small_padding, rearrange_all
from .runtime.arrays import allocate, float32_source
from .runtime.threads import parallel_for
from .stencils import depthwise

_filters = DerivedConstants()


def tune(site: Site, reference: Kernel) -> Kernel | None:
    convolution = Convolution.at(site)
    if not is_float_gemm(site) or not has_small_padding(convolution.windows):
        return None
    if convolution.groups == convolution.image.dims(site.input("x"))[1] > 1:
        return depthwise(site, convolution)
    return _gemm_kernel(site, convolution)


def _gemm_kernel(site: Site, convolution: Convolution) -> Kernel:
    image, settings, planes = convolution.image, site.settings, Planes.of(convolution.windows)
    batch, channels = image.dims(site.input("x"))[:2]
    is_pointwise = all(
        each.kernel == each.stride == 1 and each.reach == each.size for each in convolution.windows
    )
    product = _batched_gemm(site, convolution, planes, is_pointwise)
    rearranged = Spec(DataType.DT_FLOAT, (batch * channels * planes.size,))

    def matrices(filter: Array) -> Array:
        return np.ascontiguousarray(convolution.weights(filter, site))

    # This copies only a filter that is not in NCHW, and then once for the plans of all shapes.
    if (constant := site.input("filter").value) is not None:
        view = convolution.weights(constant, site)
        recipe = (site.node.type, site.input("filter").format, image.order, view.shape, view.strides)
        constant = _filters.get(recipe, [constant], lambda: np.ascontiguousarray(view))

    def kernel(
        x: Array, filter: Array, bias: Array | None = None, offset_w: None = None, addend: Array | None = None
    ) -> Sequence[Array]:
        addend = None if addend is None else image.channels_first(addend)
        patches = x = image.channels_first(x)
        if not is_pointwise:
            patches = allocate(rearranged)
            operands = (float32_source(x, settings), patches, planes)
            parallel_for(rearrange_all, batch * channels, settings.threads, *operands, cost=planes.size)
        weights = matrices(filter) if constant is None else constant
        return (image.restore(product(weights, patches, bias, addend)),)

    return kernel


def _batched_gemm(site: Site, convolution: Convolution, planes: Planes, is_pointwise: bool) -> BatchedGemm:
    """One product for each group of each image."""
    groups, (batch, filters, height, width) = convolution.groups, convolution.output
    channels = convolution.image.dims(site.input("x"))[1] // groups
    gemm = GemmSpec(
        rows=filters // groups,
        depth=channels * planes.taps.size,
        columns=height * width,
        run=0 if is_pointwise else width,
        pitch=planes.pitch,
        bias=NO_BIAS if site.input("bias") is None else BIAS_BY_ROW,
    )
    items = np.arange(batch * groups)
    first_filters = items % groups * gemm.rows
    starts = np.stack([first_filters * gemm.depth, items * channels * planes.size, first_filters], 1)
    patch_rows = np.add.outer(np.arange(channels) * planes.size, planes.taps).ravel()
    result = Spec(site.output.dtype, tuple(convolution.output))
    return BatchedGemm(with_epilogue(gemm, site), starts, result, site.settings, patch_rows)
