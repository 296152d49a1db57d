"""The MatMul and BatchMatMul operators, of floats and of small integers."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ge.compiler.chain import Chain
from ge.graph import DataType
from ge.graph.dtypes import Array
from ge.registry import Site, Spec
from ge.registry.site import Kernel

from ..math.matrix import transposes
from .gemm.driver import BatchedGemm, Product, has_offsets, is_float_gemm
from .gemm.epilogue import Epilogue, slot_of, with_bias
from .gemm.factors import PAIRS_BFLOAT16, Factor
from .runtime.arrays import matrix_starts, source
from .runtime.elements import INTEGERS
from .runtime.jit import compiled

_BFLOAT16, _BFLOAT16_PAIRS = Factor(DataType.DT_BF16), Factor(DataType.DT_BF16, stays_narrow=True)
_FEWEST_FOR_PAIRS = 128  # rows and columns: with fewer, looking for tiny values costs more than pairs save
_TINY = (127 - 50) << 7  # the bits of 2**-50


def tune(site: Site, reference: Kernel) -> Kernel | None:
    chain = Chain.of(site)
    head = chain.sites[0]
    x1, x2 = head.inputs[:2]
    is_integer = not has_offsets(head) and all(
        spec.dtype in INTEGERS for spec in (*head.inputs, head.output) if spec
    )
    if x1 is None or x2 is None or not (is_integer or is_float_gemm(head)) or min(x1.rank, x2.rank) < 2:
        return None
    slots = slot_of(chain, "x1"), slot_of(chain, "x2")
    # An int32 factor is multiplied as int16, which holds what is left of a byte less its zero point.
    wide = [
        (slot, spec.value)
        for slot, spec in zip(slots, (x1, x2), strict=True)
        if spec.dtype is DataType.DT_INT32
    ]
    if not all(value is None or _fits_int16(value) for _, value in wide):
        return None
    product = product_of(head, x1, x2)
    builder = with_bias(chain, DataType.DT_INT32 if is_integer else DataType.DT_FLOAT)
    if (epilogue := Epilogue.of(chain, builder, product.rows, product.columns)) is None:
        return None
    gemm, is_flipped = BatchedGemm(product, epilogue, site.settings, x2.value), transposes(head)[0]
    in_pairs = None
    if _gains_from_pairs(product):
        narrow = replace(product, left=_BFLOAT16_PAIRS, right=_BFLOAT16_PAIRS)
        in_pairs = BatchedGemm(narrow, epilogue, site.settings)
    checked = [slot for slot, value in wide if value is None]

    def kernel(*arrays: Any) -> Sequence[Array]:
        if checked and not all(_fits_int16(arrays[slot]) for slot in checked):
            return reference(*arrays)
        left, right = arrays[slots[0]], arrays[slots[1]]
        chosen = gemm if in_pairs is None or _has_tiny(left) or _has_tiny(right) else in_pairs
        return (chosen(left.mT if is_flipped else left, right, arrays),)

    return kernel


def product_of(site: Site, x1: Spec, x2: Spec) -> Product:
    """A left factor that the node transposes must be transposed before the call."""
    *batch, rows, columns = site.output.shape
    transpose1, transpose2 = transposes(site)
    depth = x1.shape[-2 if transpose1 else -1]
    if math.prod(x2.shape[:-2]) == 1:
        rows, starts = rows * math.prod(batch), np.zeros((1, 2))  # one tall product packs x2 less often
    else:
        starts = np.stack([matrix_starts(x1.shape, batch), matrix_starts(x2.shape, batch)], 1)
    return Product(rows, depth, columns, Factor(x1.dtype), Factor(x2.dtype), starts, transpose2)


def _gains_from_pairs(product: Product) -> bool:
    is_large = min(product.rows, product.columns) >= _FEWEST_FOR_PAIRS
    return (
        PAIRS_BFLOAT16 and product.left == product.right == _BFLOAT16 and is_large and product.depth % 2 == 0
    )


def _has_tiny(x: Array) -> bool:
    """Products of pairs flush subnormals. Without tiny factors, that loses less than rounding does."""
    return bool(_least_before_magnitude(source(x, np.uint16)) < _TINY - 1)


@compiled
def _least_before_magnitude(bits: Array) -> Any:
    """The bits just below those of the least magnitude. A zero wraps around, and so does not count."""
    least = np.uint16(0xFFFF)
    for at in range(len(bits)):
        least = min(least, np.uint16((bits[at] & 0x7FFF) - 1))
    return least


def _fits_int16(x: Array) -> bool:
    return bool(x.min() >= -(2**15) and x.max() < 2**15)
