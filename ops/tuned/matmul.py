"""The MatMul and BatchMatMul operators."""

import math
from collections.abc import Sequence

import numpy as np

from ge.graph.dtypes import Array
from ge.registry import Site
from ge.registry.site import Kernel

from ..math.matrix import transposes
from .gemm.blocked import BIAS_BY_COLUMN, NO_BIAS, GemmSpec
from .gemm.driver import BatchedGemm, is_float_gemm, with_epilogue


def tune(site: Site, reference: Kernel) -> Kernel | None:
    x1, x2, y = site.input("x1"), site.input("x2"), site.output
    bias = site.input("bias") if "bias" in site.operator.input_index else None
    if not is_float_gemm(site) or min(x1.rank, x2.rank) < 2:
        return None
    *batch, rows, columns = y.shape
    if bias is not None and (bias.size, *bias.shape[-1:]) != (columns, columns):
        return None
    transpose1, transpose2 = transposes(site)
    depth = x1.shape[-2 if transpose1 else -1]
    if x2.size == depth * columns:
        rows, starts = rows * math.prod(batch), np.zeros((1, 3))  # one tall product packs x2 less often
    else:
        starts = np.stack([_starts(x1.shape, batch), _starts(x2.shape, batch), np.zeros(math.prod(batch))], 1)
    bias_mode = NO_BIAS if bias is None else BIAS_BY_COLUMN
    gemm = with_epilogue(GemmSpec(rows, depth, columns, transpose2, bias=bias_mode), site)
    product = BatchedGemm(gemm, starts, y, site.settings)

    def kernel(x1: Array, x2: Array, *others: Array | None) -> Sequence[Array]:
        terms = (None if bias is None else others[0], others[-1] if gemm.has_addend else None)
        return (product(x1.mT if transpose1 else x1, x2, *terms),)

    return kernel


def _starts(shape: Sequence[int], batch: Sequence[int]) -> Array:
    """Where a factor's matrix begins for each product of the batch."""
    own = np.arange(math.prod(shape[:-2])).reshape(shape[:-2]) * math.prod(shape[-2:])
    return np.broadcast_to(own, batch).ravel()
