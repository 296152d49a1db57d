"""Conv2D as an implicit GEMM: the filters times the image's patches, which are gathered block by block."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from ge.compiler.chain import Chain
from ge.graph.dtypes import Array
from ge.registry import Site
from ge.registry.site import Kernel

from ...nn.convolution import Convolution
from ..gemm.driver import FLOAT32, BatchedGemm, Product, is_float_gemm, weights
from ..gemm.epilogue import Epilogue, slot_of, with_bias
from ..gemm.factors import Factor
from ..gemm.packing import Patches, Shifts
from ..runtime.arrays import as_float32
from . import winograd
from .planes import Planes, has_small_padding, rearranger
from .stencils import stencil

# A function of the channels-first image, and of all the kernel's inputs.
_Method = Callable[[Array, Sequence[Any]], Array]


def tune(site: Site, reference: Kernel) -> Kernel | None:
    chain = Chain.of(site)
    head = chain.sites[0]
    convolution, slot = Convolution.at(head), slot_of(chain, "x")
    image, groups = convolution.image, convolution.groups
    if not is_float_gemm(head) or not has_small_padding(convolution.windows):
        return None
    is_depthwise = groups == image.dims(head.input("x"))[1] > 1
    if (epilogue := epilogue_of(chain, convolution, 1 if is_depthwise else groups)) is None:
        return None
    if not winograd.applies(head, convolution):
        method = (_depthwise if is_depthwise else _implicit_gemm)(chain, convolution, epilogue)
        if epilogue.order is None:
            return lambda *arrays: (method(arrays[slot], arrays),)
        return lambda *arrays: (method(image.channels_first(arrays[slot]), arrays),)
    fast = winograd.prepare(head, convolution, epilogue)
    direct = cache(lambda: _implicit_gemm(chain, convolution, epilogue))

    def kernel(*arrays: Any) -> Sequence[Array]:
        y = fast(x := image.channels_first(arrays[slot]), arrays)
        return (direct()(x, arrays) if y is None else y,)

    return kernel


def epilogue_of(chain: Chain, convolution: Convolution, groups: int = 1) -> Epilogue | None:
    """Its matrices have a row for each filter of a group, and a column for each cell."""
    image, (_, filters, height, width) = convolution.image, convolution.output
    bias_shape = tuple(filters if letter == "C" else 1 for letter in image.letters)
    return Epilogue.of(
        chain, with_bias(chain, bias_shape=bias_shape), filters // groups, height * width, image.order
    )


def filter_reader(
    chain: Chain, convolution: Convolution, arrange: Callable[[Array], Array] = np.asarray
) -> Callable[[Sequence[Any]], Array]:
    """Gives `Convolution.weights` from the kernel's inputs, viewed through `arrange`, and contiguous."""
    site, slot = chain.sites[0], slot_of(chain, "filter")
    if (constant := site.input("filter").value) is None:
        return lambda arrays: np.ascontiguousarray(arrange(convolution.weights(arrays[slot], site)))
    # This copies only a filter that is in another order, and then once for the plans of all shapes.
    view = arrange(convolution.weights(constant, site))
    recipe = (site.node.type, site.input("filter").format, convolution.image.order, view.shape, view.strides)
    ready = weights.get(recipe, [constant], lambda: np.ascontiguousarray(view))
    return lambda arrays: ready


def _depthwise(chain: Chain, convolution: Convolution, epilogue: Epilogue) -> _Method:
    settings, dims, filters = chain.sites[0].settings, convolution.output, filter_reader(chain, convolution)
    compute = stencil(
        "weighted", convolution.windows, dims[1] // convolution.groups, epilogue, dims, settings
    )
    return lambda x, arrays: compute(as_float32(x, settings), as_float32(filters(arrays), settings), arrays)


def _implicit_gemm(chain: Chain, convolution: Convolution, epilogue: Epilogue) -> _Method:
    """One product for each group of each image."""
    site, groups, (batch, count, height, width) = chain.sites[0], convolution.groups, convolution.output
    settings, planes, filters = (
        site.settings,
        Planes.of(convolution.windows),
        filter_reader(chain, convolution),
    )
    channels = convolution.image.dims(site.input("x"))[1] // groups
    is_pointwise = all(
        each.kernel == each.stride == 1 and each.reach == each.size for each in convolution.windows
    )
    rows, depth, items = count // groups, channels * planes.tap_count, np.arange(batch * groups)
    down, across = convolution.windows
    is_signal = down.size == down.reach == down.kernel == across.stride == 1 and across.reach < 2**30
    plane_size = down.size * across.size if is_pointwise or is_signal else planes.size
    starts = np.stack([items % groups * rows * depth, items * channels * plane_size], 1)
    product = Product(
        rows, depth, height * width, Factor(site.input("filter").dtype), Factor(site.input("x").dtype), starts
    )
    if is_pointwise:
        gemm = BatchedGemm(product, epilogue, settings)
        return lambda x, arrays: gemm(filters(arrays), x, arrays)
    if is_signal:
        channel, tap = np.divmod(np.arange(depth), across.kernel)
        shifts = Shifts(channel * across.size, tap * across.dilation - across.before, across.size)
        gemm = BatchedGemm(replace(product, right=FLOAT32, patches=shifts), epilogue, settings)
        return lambda x, arrays: gemm(filters(arrays), as_float32(x, settings), arrays)
    patches = Patches(
        np.add.outer(np.arange(channels) * planes.size, planes.taps).ravel(), width, planes.pitch
    )
    gemm = BatchedGemm(replace(product, right=FLOAT32, patches=patches), epilogue, settings)
    rearranged = rearranger(planes, len(items) * channels, settings.threads)
    return lambda x, arrays: gemm(filters(arrays), rearranged(as_float32(x, settings)), arrays)
