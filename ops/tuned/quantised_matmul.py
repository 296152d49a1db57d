"""QuantBatchMatmulV3 and WeightQuantBatchMatmulV2. The weight is read as it is stored, and never copied."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ge.compiler.chain import Chain
from ge.graph import DataType
from ge.graph.dtypes import Array
from ge.registry import Site, Spec
from ge.registry.operator import grouped
from ge.registry.site import Kernel
from ge.registry.tuning import tuned_cast

from .._shared.quantisation import widening
from ..math.matrix import flipped, transposes
from ..quant.quantised_matmul import scaled_sums
from .elementwise.programs import ProgramBuilder
from .gemm.driver import BatchedGemm
from .gemm.epilogue import SUMS, Epilogue, begin, slot_of, with_bias
from .gemm.factors import Factor, Scales
from .matmul import product_of
from .runtime.arrays import FLOAT_STORAGE
from .runtime.tasks import record

_FLOAT, _INT8, _INT32 = DataType.DT_FLOAT, DataType.DT_INT8, DataType.DT_INT32
_SMALLEST_GROUP = 16  # a vector of weights has one scale


def tune_integers(site: Site, reference: Kernel) -> Kernel | None:
    x1, x2, y, chain = site.input("x1"), site.input("x2"), site.output, Chain.of(site)
    if {x1.dtype, x2.dtype} != {_INT8} or site.input("scale").rank > 1:
        return None
    product, is_flipped = product_of(site, x1, x2), transposes(site)[0]
    scaling = _scaling(chain)
    epilogue = scaling and Epilogue.of(chain, scaling, product.rows, product.columns)
    is_scaled = epilogue is not None
    epilogue = epilogue or Epilogue.of_sums(Spec(_INT32, y.shape), product.rows)
    gemm = BatchedGemm(product, epilogue, site.settings)

    def kernel(*arrays: Any) -> Sequence[Array]:
        left, right, *rest = grouped(arrays, site.port_slots)
        result = gemm(flipped(left, is_flipped), right, arrays)
        if is_scaled:
            return (result,)
        return (tuned_cast(widening(scaled_sums)(result, *rest, site=site), y.dtype, site.settings),)

    return kernel


def _scaling(chain: Chain) -> ProgramBuilder | None:
    """`scaled_sums` as a program, for the usual case: floats, with a scale for each column."""
    site = chain.sites[0]
    y, scale, row_scale, bias = site.output, *map(site.input, ("scale", "pertoken_scale", "bias"))
    *_, rows, columns = y.shape
    if not {each.dtype for each in (y, scale, row_scale) if each} <= FLOAT_STORAGE.keys() or site.input(
        "offset"
    ):
        return None
    if scale.shape != (columns,) or columns == 1 or (row_scale and row_scale.shape != (rows,)):
        return None
    if bias and bias.dtype not in (*FLOAT_STORAGE, _INT32):
        return None
    builder, value = begin(y.shape, _INT32), SUMS

    def step(formula: str, port: str, spec: Spec, dtype: DataType = _FLOAT) -> int:
        return builder.apply(formula, [value, builder.operand(slot_of(chain, port), spec, y.shape)], dtype)

    if bias and bias.dtype is _INT32:
        value = step("Add", "bias", bias, _INT32)
    value = builder.apply("Cast", [value], _FLOAT)
    value = step("Mul", "scale", scale)
    if row_scale:
        value = step("Mul", "pertoken_scale", row_scale.like(shape=(rows, 1)))
    if bias and bias.dtype is not _INT32:
        value = step("Add", "bias", bias)
    builder.apply("Cast", [value], y.dtype)
    return builder


def tune_weights(site: Site, reference: Kernel) -> Kernel | None:
    x, weight, bias, chain = site.input("x"), site.input("weight"), site.input("bias"), Chain.of(site)
    ports = [name for name in ("antiquant_scale", "antiquant_offset") if site.input(name)]
    product = product_of(site, x, weight)
    is_int4 = weight.dtype is _INT32 and weight.shape[0] == (
        product.columns if product.is_transposed else product.depth
    )
    if x.dtype not in FLOAT_STORAGE or site.output.dtype not in FLOAT_STORAGE or site.input("quant_scale"):
        return None
    if not (weight.dtype is _INT8 or is_int4) or any(site.input(name).dtype is not x.dtype for name in ports):
        return None
    if bias and (
        bias.dtype not in FLOAT_STORAGE or bias.shape not in ((product.columns,), (1, product.columns))
    ):
        return None
    group = site.attrs["antiquant_group_size"]
    groups = -(-product.depth // group) if group > 0 else 1
    table = (product.columns, groups) if product.is_transposed else (groups, product.columns)
    shapes = [table] if group > 0 else [(product.columns,), (1, product.columns), (product.columns, 1)]
    if any(site.input(name).size > 1 and site.input(name).shape not in shapes for name in ports):
        return None
    if group > 0 and (group < _SMALLEST_GROUP or group.bit_count() > 1):
        return None
    right = Factor(DataType.DT_INT4 if is_int4 else _INT8, x.dtype, len(ports) > 1)
    epilogue = Epilogue.of(chain, with_bias(chain), product.rows, product.columns)
    assert epilogue is not None
    gemm, is_flipped = (
        BatchedGemm(replace(product, right=right), epilogue, site.settings),
        transposes(site)[0],
    )
    slots, group_bits = [slot_of(chain, name) for name in ports], group.bit_length() - 1 if group > 0 else 62

    def kernel(*arrays: Any) -> Sequence[Array]:
        given = (arrays[slot] for slot in slots)
        tables = [
            np.ascontiguousarray(each) if each.size > 1 else np.full(table, each.flat[0]) for each in given
        ]
        scales = record(Scales(tables[0], tables[-1], table[1], group_bits))
        return (gemm(flipped(arrays[0], is_flipped), arrays[1], arrays, scales),)

    return kernel
