"""Tuned kernels. Importing this package offers them, and imports no numba.

A module of kernels is imported when a site first merits it. Its tuners are thus shown only sites that are
large, or run under `ge.run.kernels=tuned`, and that have no empty tensor.
"""

import importlib
import math
from collections.abc import Callable
from typing import Any

from ge.compiler.chain import CHAIN_TYPE
from ge.graph import DataType
from ge.graph.dtypes import Array
from ge.registry.site import Site
from ge.registry.tuning import LARGE, offer_cast, offer_fusion, tuner

ELEMENTWISE = (
    *(
        "Add",
        "Adds",
        "AddN",
        "BiasAdd",
        "Sub",
        "Mul",
        "Muls",
        "Div",
        "RealDiv",
        "Axpy",
        "AxpyV2",
        "Neg",
        "Abs",
    ),
    *("Square", "SquaredDifference", "Pow", "Sqrt", "Rsqrt", "Reciprocal", "BNInfer", "Cast"),
    *("Maximum", "Minimum", "ClipByValue", "ClipByValueV2", "Select", "SelectV2", "MaskedFill"),
    *("Less", "LessEqual", "Greater", "GreaterEqual", "Equal", "NotEqual", "IsNan", "LogicalNot"),
    *(
        "Exp",
        "Expm1",
        "Log",
        "Log1p",
        "Erf",
        "Tanh",
        "Sigmoid",
        "Softplus",
        "LogSigmoid",
        "Mish",
        "Elu",
        "Selu",
    ),
    *(
        "Relu",
        "Relu6",
        "LeakyRelu",
        "PRelu",
        "Gelu",
        "GeluV2",
        "FastGelu",
        "Swish",
        "HardSwish",
        "HardSigmoid",
    ),
)
_REDUCTIONS = [f"Reduce{kind}{suffix}" for kind in ("Sum", "Mean", "Max", "Min") for suffix in ("", "D")]


def _largest(site: Site) -> int:
    return max(spec.size for spec in (*site.inputs, *site.outputs) if spec is not None)


def _merits(site: Site, work: Callable[[Site], int]) -> bool:
    if site.settings.kernels != "tuned" and work(site) < LARGE:
        return False
    return not any(spec is not None and spec.size == 0 for spec in (*site.inputs, *site.outputs))


def _load(name: str) -> Any:
    module, function = name.rsplit(".", 1)
    return getattr(importlib.import_module(f"{__name__}.{module}"), function)


def _offer(name: str, *types: str, work: Callable[[Site], int] = _largest) -> None:
    """Offer the tuner `module.function` for the sites of these types whose `work` is large."""
    tuner(*types)(lambda site, reference: _load(name)(site, reference) if _merits(site, work) else None)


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
_offer("gathers.tune_slices", "Gather", "GatherV2", "GatherV2D", work=_output_size)
_offer("gathers.tune_elements", "GatherElements", work=_output_size)
_offer("elementwise.tuner.tune", CHAIN_TYPE, *ELEMENTWISE)
_offer("softmax.tune", "SoftmaxV2", "LogSoftmaxV2")
_offer("normalisation.tune", "LayerNorm", "LayerNormV3", "LayerNormV4", "RmsNorm", "AddRmsNorm")
_offer("normalisation.tune", "InstanceNorm", "GroupNorm", "GroupNormV2")
_offer("reductions.tune", *_REDUCTIONS)
_offer("transposes.tune", "Transpose", "TransposeD", "Permute")


@offer_fusion(*ELEMENTWISE)
def _is_fusible(site: Site) -> bool:
    return _merits(site, _largest) and _load("elementwise.tuner.is_supported")(site)


@offer_cast(DataType.DT_FLOAT, DataType.DT_FLOAT16, DataType.DT_BF16)
def _cast(array: Array, dtype: DataType, threads: int) -> Array:
    from .casts import convert

    return convert(array, dtype, threads)
