"""Tuned kernels. Importing this package offers them, and imports no numba.

A module of kernels is imported when a site first merits it. Its tuners are thus shown only sites that are
large, or run under `ge.run.kernels=tuned`, and that have no empty tensor.
"""

import importlib
import math
from collections.abc import Callable

from ge.graph import DataType
from ge.graph.dtypes import Array
from ge.registry.site import Kernel, Site
from ge.registry.tuning import LARGE, Tuner, offer_cast, tuner


def _largest(site: Site) -> int:
    return max(spec.size for spec in (*site.inputs, *site.outputs) if spec is not None)


def _offer(name: str, *types: str, work: Callable[[Site], int] = _largest) -> None:
    """Offer the tuner `module.function` for the sites of these types whose `work` is large."""
    module, function = name.split(".")

    @tuner(*types)
    def tune(site: Site, reference: Kernel) -> Kernel | None:
        if any(spec is not None and spec.size == 0 for spec in (*site.inputs, *site.outputs)):
            return None
        if site._settings.kernels != "tuned" and work(site) < LARGE:
            return None
        loaded: Tuner = getattr(importlib.import_module(f"{__name__}.{module}"), function)
        return loaded(site, reference)


def _output_size(site: Site) -> int:
    return site.output.size


def _product_work(site: Site) -> int:
    """An element of a product takes many multiplications, of which 64 cost about one pass over an element."""
    first, second = (spec.size for spec in site.inputs[:2] if spec is not None)
    # For matrices, the root of the three sizes' product is the number of multiplications.
    return max(_largest(site), math.isqrt(first * second * site.output.size) // 64)


_offer("matmul.tune", "MatMul", "MatMulV2", "MatMulV3", work=_product_work)
_offer("matmul.tune", "BatchMatMul", "BatchMatMulV2", "BatchMatMulV3", work=_product_work)
_offer("convolution.tune", "Conv2D", "DepthwiseConv2D", work=_product_work)
_offer("stencils.tune_max_pool", "MaxPool", "MaxPoolV3", "MaxPoolWithArgmaxV1")
_offer("stencils.tune_avg_pool", "AvgPool", "AvgPoolV2")
_offer("scatter_elements.tune", "ScatterElements", "ScatterElementsV2")
_offer("casts.tune", "Cast")
_offer("get_rows.tune", "GetRows", work=_output_size)


@offer_cast(DataType.DT_FLOAT, DataType.DT_FLOAT16, DataType.DT_BF16)
def _cast(array: Array, dtype: DataType, threads: int) -> Array:
    from .casts import convert

    return convert(array, dtype, threads)
