"""Registers the tuned kernels, without importing numba.

A module of kernels is imported when a site first needs it. Its tuners see only sites that have no empty
tensor, and that are large or run under `ge.run.kernels=tuned`.
"""

import importlib
import math
import warnings
from collections.abc import Callable
from functools import cache
from typing import Any

from ge.compiler.chain import CHAIN_TYPE, Chain
from ge.compiler.plan import fastest_kernel
from ge.error import GeWarning
from ge.graph import DataType
from ge.graph.casting import cast
from ge.graph.dtypes import Array
from ge.registry.site import Kernel, Site
from ge.registry.tuning import LARGE, offer_cast, offer_fusion, tuner

_ELEMENTWISE = """
    Add Adds AddN BiasAdd Sub Mul Muls Div RealDiv Axpy AxpyV2 Neg Abs BNInfer Cast
    Square SquaredDifference Pow Round Sqrt Rsqrt Reciprocal Exp Expm1 Log Log1p Erf
    Maximum Minimum ClipByValue ClipByValueV2 Select SelectV2 MaskedFill
    Less LessEqual Greater GreaterEqual Equal NotEqual IsNan LogicalNot
    Relu Relu6 LeakyRelu PRelu HardSwish HardSigmoid
    Tanh Sigmoid Softplus LogSigmoid Mish Elu Selu Gelu GeluV2 FastGelu Swish
"""
ELEMENTWISE = _ELEMENTWISE.split()
_MATMULS = [f"{kind}MatMul{version}" for kind in ("", "Batch") for version in ("", "V2", "V3")]
_GEMM_TYPES = {DataType[f"DT_{name}"] for name in ("FLOAT", "FLOAT16", "BF16", "INT8", "UINT8", "INT32")}
# The tuners that also take a chain that begins with their operator.
_PRODUCTS = {
    **dict.fromkeys(_MATMULS, "matmul.tune"),
    **dict.fromkeys(("Conv2D", "DepthwiseConv2D"), "images.convolution.tune"),
    "Conv2DTranspose": "images.transposed.tune",
}
_REDUCTIONS = [f"Reduce{kind}{suffix}" for kind in ("Sum", "Mean", "Max", "Min") for suffix in ("", "D")]


def _largest(site: Site) -> int:
    return max(spec.size for spec in (*site.inputs, *site.outputs) if spec is not None)


def _is_worth_tuning(site: Site, work: Callable[[Site], int]) -> bool:
    if site.settings.kernels != "tuned" and work(site) < LARGE:
        return False
    is_empty = any(spec is not None and spec.size == 0 for spec in (*site.inputs, *site.outputs))
    return not is_empty and _can_compile()


@cache
def _can_compile() -> bool:
    try:
        if importlib.import_module("numba").config.DISABLE_JIT:
            raise RuntimeError("NUMBA_DISABLE_JIT is set")
        _load("runtime.numba_internals.host_features")()
        importlib.import_module(f"{__name__}.runtime.vectors")
    except Exception as error:
        message = f"numba cannot compile, so the slower reference kernels are used: {error}"
        warnings.warn(message, GeWarning, stacklevel=1)
        return False
    return True


def _load(name: str) -> Any:
    module, function = name.rsplit(".", 1)
    return getattr(importlib.import_module(f"{__name__}.{module}"), function)


def _register(name: str, *types: str, work: Callable[[Site], int] = _largest) -> None:
    """Register the tuner `module.function` for the sites of these types whose `work` is large."""

    @tuner(*types)
    def tune(site: Site, reference: Kernel) -> Kernel | None:
        return _load(name)(site, reference) if _is_worth_tuning(site, work) else None


def _output_size(site: Site) -> int:
    return site.output.size


def _gemm_work(site: Site) -> int:
    """In elements: 64 multiplications take about as long as one pass over an element."""
    first, second = (spec.size for slot in site.factors()[:2] if (spec := site.inputs[slot]))
    # For matrices, the square root of the three sizes' product is the number of multiplications.
    return max(_largest(site), math.isqrt(first * second * site.output.size) // 64)


for _type, _name in _PRODUCTS.items():
    _register(_name, _type, work=_gemm_work)
_register("quantised_matmul.tune_integers", "QuantBatchMatmulV3", work=_gemm_work)
_register("quantised_matmul.tune_weights", "WeightQuantBatchMatmulV2", work=_gemm_work)
_register("images.pooling.tune_max_pool", "MaxPool", "MaxPoolV3", "MaxPoolWithArgmaxV1")
_register("images.pooling.tune_avg_pool", "AvgPool", "AvgPoolV2")
_register("scatter_elements.tune", "ScatterElements", "ScatterElementsV2")
_register("casts.tune", "Cast")
_register("get_rows.tune", "GetRows", work=_output_size)
_register("gathers.tune_slices", "Gather", "GatherV2", "GatherV2D", work=_output_size)
_register("gathers.tune_elements", "GatherElements", work=_output_size)
_register("elementwise.tuner.tune", *ELEMENTWISE)
_register("softmax.tune", "SoftmaxV2", "LogSoftmaxV2")
_register("normalisation.tune", "LayerNorm", "LayerNormV3", "LayerNormV4", "RmsNorm", "AddRmsNorm")
_register("normalisation.tune", "InstanceNorm", "GroupNorm", "GroupNormV2")
_register("recurrent.tune", "CommonLSTM", "CommonGRU")
_register("gated_units.tune", "SwiGlu")
_register("reductions.tune", *_REDUCTIONS)
_register("reductions.tune_global_pool", "GlobalAveragePool")
_register("images.resampling.tune", "Resize")
_register("float64.products.tune_matmul", "MatMul", "MatMulV2", "MatMulV3", work=_gemm_work)
_register("float64.products.tune_matmul", "BatchMatMul", "BatchMatMulV2", "BatchMatMulV3", work=_gemm_work)
_register("float64.products.tune_convolution", "Conv2D", "DepthwiseConv2D", "Conv3D", work=_gemm_work)
_register("float64.products.tune_transposed", "Conv2DTranspose", work=_gemm_work)
_register("float64.stencils.tune_max_pool", "MaxPool", "MaxPoolV3")
_register("float64.softmax.tune", "SoftmaxV2")
_register("transposes.tune", "Transpose", "TransposeD", "Permute")


@tuner("FusedInferAttentionScore", "IncreFlashAttention")
def _tune_attention(site: Site, reference: Kernel) -> Kernel | None:
    """Only the keys count: the fixed mask is large in the smallest graph, and unused ports are empty."""
    is_large = site.settings.kernels == "tuned" or sum(key.size for key in site.input("key")) >= LARGE
    return _load("attention.tune")(site, reference) if is_large and _can_compile() else None


@tuner(CHAIN_TYPE)
def _tune_chain(site: Site, reference: Kernel) -> Kernel | None:
    """If the tuner for its kind of chain passes, each member runs as it would alone."""
    chain = Chain.of(site)
    types = [member.node.type for member in chain.sites]
    name = (
        "attention_chains.tune" if "SoftmaxV2" in types else _PRODUCTS.get(types[0], "elementwise.tuner.tune")
    )
    one_by_one = cache(lambda: chain.one_by_one(fastest_kernel))
    return _load(name)(site, lambda *arrays: one_by_one()(*arrays)) or one_by_one()


@offer_fusion(*ELEMENTWISE)
def _is_fusible(site: Site) -> bool:
    return _is_worth_tuning(site, _largest) and _load("elementwise.tuner.is_supported")(site)


@offer_fusion(*_PRODUCTS)
def _takes_epilogue(site: Site) -> bool:
    specs = [spec for spec in (*site.inputs, site.output) if spec]
    return (
        site.is_positional
        and {spec.dtype for spec in specs} <= _GEMM_TYPES
        and _is_worth_tuning(site, _gemm_work)
    )


@offer_cast(DataType.DT_FLOAT, DataType.DT_FLOAT16, DataType.DT_BF16)
def _cast(array: Array, dtype: DataType, threads: int) -> tuple[Array, bool]:
    return _load("casts.convert")(array, dtype, threads) if _can_compile() else (cast(array, dtype), False)
