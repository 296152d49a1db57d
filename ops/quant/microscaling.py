"""The microscaling (MX) formats: float8 or float4 values, with a power of two for each block of 32.

Scales are stored in pairs of neighbouring blocks, on an extra last axis.
"""

import math
from typing import Any

import numpy as np

from ge.error import GeError, UnsupportedError
from ge.graph import DataType
from ge.graph.dtypes import Array
from ge.registry import Attr, Input, OptionalInput, Output, Site, Spec, TensorType, infer, reg_op
from ge.registry.traits import unless

from .._shared.quantisation import FLOAT8, GROUPED_ROWS, ROW_COUNTS, limits, quantise, rounded_to, type_attr
from .._shared.quantised_ties import one_step_off
from ..nn.gated_units import halved, in_groups, swiglu_group
from .block_scales import (
    GROUP_ENDS,
    Blocks,
    block_count,
    check_matrix,
    cut,
    cut_groups,
    grouped_count,
    peaks,
    spread,
)

MX_BLOCK = 32
_FLOAT4, _E8M0 = DataType.DT_FLOAT4_E2M1, DataType.DT_FLOAT8_E8M0
_ELEMENTS = FLOAT8 | _FLOAT4
_SMALLEST = 2.0**-127  # of the scales; its bits are all 0, so it is also their padding


def paired(scale: Array, axis: int) -> Array:
    """Scales as they are stored."""
    scale = np.moveaxis(scale, axis, -1)
    scale = np.pad(scale, [(0, 0)] * (scale.ndim - 1) + [(0, scale.shape[-1] % 2)], constant_values=_SMALLEST)
    return np.moveaxis(scale.reshape(*scale.shape[:-1], scale.shape[-1] // 2, 2), -2, axis % scale.ndim)


def unpaired(stored: Array, axis: int, count: int) -> Array:
    """The `count` scales along a negative `axis`, from their pairs."""
    pairs = np.moveaxis(stored, axis - 1, -2)
    if pairs.shape[-2:] != (-(-count // 2), 2):
        raise GeError(f"MX scales of shape {list(stored.shape)} do not hold {count} blocks in pairs")
    return np.moveaxis(pairs.reshape(*pairs.shape[:-2], 2 * pairs.shape[-2])[..., :count], -1, axis)


def _paired_shape(x: Spec, axis: int, size: int = MX_BLOCK) -> tuple[int, ...]:
    axis = infer.axis(axis, x.rank)
    return (*x.dims[:axis], block_count(block_count(x.dims[axis], size), 2), *x.dims[axis + 1 :], 2)


def _top_power(dtype: int) -> float:
    return 2.0 ** math.floor(math.log2(limits(dtype)[1]))


def _power_of_two(x: Array, *, up: bool) -> Array:
    """`x` rounded to a scale. What is too large for one, or is no number, gives NaN."""
    fraction, exponent = np.frexp(x)
    power = np.ldexp(np.ceil(2 * fraction) if up else np.floor(2 * fraction), exponent - 1)
    return np.where(power < 2 / _SMALLEST - 2.0**104, np.maximum(power, _SMALLEST), np.nan)


def _scales(peak: Array, dst_type: int, scale_alg: int, type_max: float, low_bound: float = 0) -> Array:
    """Algorithm 0 is the standard's, under which the largest values may saturate. The others round up."""
    if scale_alg == 0:
        return _power_of_two(peak / _top_power(dst_type), up=False)
    if (scale_alg == 1) != (dst_type in FLOAT8):
        raise UnsupportedError(f"attribute 'scale_alg' is {scale_alg}, but 1 is for float8 and 2 for float4")
    if scale_alg == 1:
        return _power_of_two(np.maximum(peak, low_bound) / limits(dst_type)[1], up=True)
    return _power_of_two(peak / (type_max or limits(dst_type)[1]), up=True)


def _quantised(
    x: Array,
    blocks: Blocks,
    *,
    round_mode: str,
    dst_type: int,
    scale_alg: int,
    dst_type_max: float,
    max_low_bound: float = 0,
) -> tuple[Array, Array]:
    """The values, and each block's scale. A block with NaN or an infinity has zeros and the scale NaN."""
    scale = _scales(peaks(x, blocks), dst_type, scale_alg, dst_type_max, max_low_bound)
    return quantise(np.nan_to_num(x / spread(scale, blocks)), dst_type, round_mode), scale


_X = Input("x", TensorType.FLOAT)
_ROUND_MODE = Attr("round_mode", str, "rint", choices=("rint", "round", "floor"))
_BLOCKSIZE = Attr("blocksize", int, MX_BLOCK)
_ALGORITHM = (Attr("scale_alg", int, 0, choices=(0, 1, 2)), Attr("dst_type_max", float, 0.0))


@reg_op(
    "DynamicMxQuant",
    _X,
    Output("y", _ELEMENTS),
    Output("mxscale", _E8M0),
    Attr("axis", int, -1),
    _ROUND_MODE,
    type_attr("dst_type", _FLOAT4, FLOAT8),
    _BLOCKSIZE,
    *_ALGORITHM,
    Attr("max_low_bound", float, 0.0),
    infer=infer.shaped(
        lambda x, *, axis, blocksize: [x.dims, _paired_shape(x, axis, blocksize)], dtype=("dst_type", _E8M0)
    ),
    kind="other",
    discontinuous=True,
    ties=one_step_off,
)
def dynamic_mx_quant(x: Array, *, axis: int, blocksize: int = MX_BLOCK, **attrs: Any) -> tuple[Array, Array]:
    """Quantise blocks along `axis`, each with a power of two as its scale.

    With `scale_alg` 2, Huawei's kernels first narrow a float16 maximum to bfloat16, each in its own way.
    Here it stays exact, so a block whose maximum lies at a threshold may get another scale.
    """
    y, scale = _quantised(x, {axis: cut(x.shape[axis], blocksize)}, **attrs)
    return y, paired(scale, axis)


def _dual_shapes(x: Spec) -> list[tuple[int, ...]]:
    check_matrix(x)
    return [x.dims, _paired_shape(x, -1), x.dims, _paired_shape(x, -2)]


@reg_op(
    "DynamicMxQuantWithDualAxis",
    _X,
    Output("y1", _ELEMENTS),
    Output("mxscale1", _E8M0),
    Output("y2", _ELEMENTS),
    Output("mxscale2", _E8M0),
    _ROUND_MODE,
    type_attr("dst_type", _FLOAT4, FLOAT8, of="y1"),
    *_ALGORITHM,
    infer=infer.shaped(_dual_shapes, dtype=("dst_type", _E8M0) * 2),
    kind="other",
    discontinuous=True,
    ties=one_step_off,
)
def dynamic_mx_quant_with_dual_axis(x: Array, **attrs: Any) -> tuple[Array, ...]:
    """DynamicMxQuant along the last axis, and again along the one before it."""
    return *dynamic_mx_quant(x, axis=-1, **attrs), *dynamic_mx_quant(x, axis=-2, **attrs)


def _square_shapes(x: Spec) -> list[tuple[int, ...]]:
    y, by_rows, _, by_columns = _dual_shapes(x)
    return [y, by_rows, by_columns]


def _squares(x: Array) -> Blocks:
    return {axis: cut(x.shape[axis], MX_BLOCK) for axis in (-1, -2)}


def _both_ways(scale: Array, squares: Blocks) -> tuple[Array, Array]:
    """The scales of square blocks, as each row has them and as each column does."""
    return paired(scale.repeat(squares[-2], -2), -1), paired(scale.repeat(squares[-1], -1), -2)


_SQUARE_RESULTS = (Output("y", _ELEMENTS), Output("scale1", _E8M0), Output("scale2", _E8M0))
_SQUARE_RULE = infer.shaped(_square_shapes, dtype=("dst_type", _E8M0, _E8M0))


@reg_op(
    "DynamicBlockMxQuant",
    _X,
    *_SQUARE_RESULTS,
    _ROUND_MODE,
    type_attr("dst_type", _FLOAT4, FLOAT8),
    *_ALGORITHM,
    infer=_SQUARE_RULE,
    kind="other",
    discontinuous=True,
    ties=one_step_off,
)
def dynamic_block_mx_quant(x: Array, **attrs: Any) -> tuple[Array, ...]:
    """Quantise blocks of 32 by 32. Their scales are given twice, as DynamicMxQuant's along either axis."""
    y, scale = _quantised(x, _squares(x), **attrs)
    return y, *_both_ways(scale, _squares(x))


@reg_op(
    "MxToBlockMxQuant",
    Input("x", (_FLOAT4, DataType.DT_DOUBLE)),
    Input("mxscale", (_E8M0, DataType.DT_DOUBLE)),
    *_SQUARE_RESULTS,
    type_attr("dst_type", DataType.DT_FLOAT8_E4M3FN, FLOAT8),
    infer=_SQUARE_RULE,
    kind="other",
    discontinuous=True,
    ties=one_step_off,
)
def mx_to_block_mx_quant(x: Array, mxscale: Array, *, dst_type: int) -> tuple[Array, ...]:
    """Turn float4 with scales along rows into float8 with the scales of DynamicBlockMxQuant."""
    squares, headroom = _squares(x), _top_power(dst_type) / _top_power(_FLOAT4)
    if mxscale.shape[:-2] != x.shape[:-1]:
        raise GeError(f"mxscale has shape {list(mxscale.shape)}, but x has the rows {list(x.shape[:-1])}")
    by_rows = unpaired(mxscale, -1, len(squares[-1]))
    largest = peaks(by_rows, {-2: squares[-2]})
    y = x * (by_rows / largest.repeat(squares[-2], -2) * headroom).repeat(squares[-1], -1)
    return quantise(y, dst_type), *_both_ways(np.maximum(largest / headroom, _SMALLEST), squares)


def _grouped_shapes(x: Spec, group_index: Spec, *, blocksize: int) -> list[tuple[int, ...]]:
    if x.rank != 2:
        raise GeError(f"x is {x}, but must be a matrix")
    return [x.dims, (grouped_count(x.dims[0], 2 * blocksize, group_index), x.dims[1], 2)]


@reg_op(
    "GroupedDynamicMxQuant",
    _X,
    Input("group_index", TensorType.INDEX, GROUP_ENDS),
    Output("y", _ELEMENTS),
    Output("mxscale", _E8M0),
    _ROUND_MODE,
    type_attr("dst_type", DataType.DT_FLOAT8_E5M2, _ELEMENTS),
    _BLOCKSIZE,
    *_ALGORITHM,
    infer=infer.shaped(_grouped_shapes, dtype=("dst_type", _E8M0)),
    kind="other",
    discontinuous=True,
    ties=one_step_off,
)
def grouped_dynamic_mx_quant(
    x: Array, group_index: Array, *, blocksize: int, **attrs: Any
) -> tuple[Array, Array]:
    """DynamicMxQuant along axis 0 of each group of rows, which `group_index` gives by their ends.

    The pairs of scales of group g start at `first row // 64 + g`. Those between groups are 1.
    """
    lengths, places = cut_groups(group_index, len(x), blocksize, "group_index", run=2)
    y, scale = _quantised(x, {0: lengths}, **attrs)
    scales = np.ones((2 * (len(x) // (2 * blocksize) + group_index.size), x.shape[1]), scale.dtype)
    scales[places | 1] = _SMALLEST
    scales[places] = scale
    return y, paired(scales, 0)


_SWIGLU_BLOCKS = (128, MX_BLOCK)  # by quant_mode
_LEAST_PEAK = 1e-4


def _swiglu_specs(
    x: Spec, *, dst_type: int, quant_mode: int, block_size: int, round_scale: bool
) -> list[Spec]:
    size = _SWIGLU_BLOCKS[quant_mode]
    if block_size not in (0, size):
        raise GeError(f"block_size is {block_size}, but quant_mode {quant_mode} has blocks of {size}")
    if not (round_scale if quant_mode else dst_type in FLOAT8):
        raise GeError("quant_mode 1 needs round_scale, and a float4 result needs quant_mode 1")
    y, scale = Spec(x.dtype), Spec(_E8M0 if quant_mode else DataType.DT_FLOAT)
    if x.has_rank:
        y = x.like(shape=halved(x))
        scale = scale.like(
            shape=_paired_shape(y, -1) if quant_mode else (*y.dims[:-1], block_count(y.dims[-1], size))
        )
    return [y.like(dtype=DataType(dst_type)), scale, y]


@reg_op(
    "SwigluGroupQuant",
    _X,
    OptionalInput("weight", TensorType.FLOAT),
    OptionalInput("group_index", TensorType.INDEX, ROW_COUNTS),
    OptionalInput("scale", TensorType.FLOAT),
    Output("y", _ELEMENTS, GROUPED_ROWS),
    Output("y_scale", (DataType.DT_FLOAT, _E8M0), GROUPED_ROWS),
    Output("y_origin", TensorType.FLOAT, GROUPED_ROWS),
    type_attr("dst_type", DataType.DT_FLOAT8_E4M3FN, _ELEMENTS),
    Attr("quant_mode", int, 0, choices=(0, 1)),  # the others give hifloat8
    Attr("block_size", int, 0),
    Attr("round_scale", bool, False),
    Attr("clamp_limit", float, -1.0),
    Attr("dst_type_max", float, 15.0, inert=True),  # for hifloat8 only, as is the input `scale`
    Attr("output_origin", bool, False, inert=True),  # without it, a chip leaves y_origin unwritten
    infer=_swiglu_specs,
    kind="other",
    discontinuous=True,
    ties=one_step_off,
    switched_off=unless(y_origin="output_origin"),
)
def swiglu_group_quant(
    x: Array,
    weight: Array | None,
    group_index: Array | None,
    *,
    dst_type: int,
    quant_mode: int,
    round_scale: bool,
    clamp_limit: float,
    site: Site,
) -> tuple[Array, ...]:
    """SwigluGroup, quantised in blocks of 128 or, with `quant_mode` 1, as MX; and its result before that.

    `round_scale` rounds the scales of float8 up to powers of two.
    """
    origin = swiglu_group(x, weight, group_index, clamp_limit=clamp_limit)
    blocks = {-1: cut(origin.shape[-1], _SWIGLU_BLOCKS[quant_mode])}
    peak = peaks(origin if quant_mode else np.where(np.isfinite(origin), origin, 0), blocks)
    if dst_type in FLOAT8:
        scale = np.maximum(peak, _LEAST_PEAK) * (1 / limits(dst_type)[1])
        scale = _power_of_two(scale, up=True) if round_scale else scale
    else:
        scale = _scales(rounded_to(peak, DataType.DT_BF16, site), dst_type, 0, 0)
    y, scale = quantise(origin / spread(scale, blocks), dst_type), in_groups(scale, group_index, -1)
    return y, paired(np.maximum(scale, _SMALLEST), -1) if quant_mode else scale, origin
