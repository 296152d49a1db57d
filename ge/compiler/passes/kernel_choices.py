"""Choosing tuned kernels that a node alone would not get, since they depend on the rest of the graph."""

from dataclasses import replace

from ...graph import DataType
from ...registry import Site
from ...registry.tuning import LARGE
from .fusing import has_tuned_products, is_product
from .rewriting import Rewriter

_WINOGRAD_ATTR = "_ge_run_winograd"
_ALLOWED = object()  # which no file can hold
_SLOW_IN_NUMPY = (
    "Erf",
    "GeluV2",
    "LayerNorm",
    "LayerNormV3",
    "LayerNormV4",
    "Pow",
    "RmsNorm",
    "AddRmsNorm",
    "SoftmaxV2",
)


def choose_kernels(rewriter: Rewriter) -> None:
    if not (
        has_tuned_products(rewriter) or any(map(_is_large_in_float64, map(rewriter.site, rewriter.nodes())))
    ):
        return
    always_tuned = replace(rewriter.settings, kernels="tuned")
    for site in map(rewriter.site, rewriter.nodes()):
        if is_slow_in_numpy(site):
            site.settings = always_tuned
        if site.node.type == "Conv2D" and site.input("filter").value is not None:
            is_float32 = all(spec.dtype is DataType.DT_FLOAT for spec in (*site.inputs, site.output) if spec)
            if is_float32 and site.settings.memory_limit is None:
                site.node.attrs[_WINOGRAD_ATTR] = _ALLOWED


def is_slow_in_numpy(site: Site) -> bool:
    """Whether even the smallest such node takes numpy many calls, or wakes the threads of BLAS."""
    return site.node.type in _SLOW_IN_NUMPY or is_product(site)


def _is_large_in_float64(site: Site) -> bool:
    """Such a product has a tuned kernel, though it joins no chain."""
    specs = filter(None, (*site.inputs, *site.outputs))
    return is_product(site) and any(spec.dtype is DataType.DT_DOUBLE and spec.size >= LARGE for spec in specs)


def allows_winograd(site: Site) -> bool:
    """That method rounds differently, so a node that is dumped or replayed is always computed directly."""
    return site.node.attrs.get(_WINOGRAD_ATTR) is _ALLOWED
