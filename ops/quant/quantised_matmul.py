"""Products of two quantised matrices."""

from collections.abc import Sequence

import numpy as np

from ge.error import GeError, UnsupportedError
from ge.graph import DataType
from ge.graph.dtypes import Array
from ge.graph.shape import broadcasts_to
from ge.registry import Attr, Input, OptionalInput, Output, Site, Spec, TensorType, holds, reg_op

from .._shared.quantisation import (
    FLOAT8,
    PACKED,
    along,
    as_working_floats,
    cut_scales,
    refuse,
    requantise,
    rounded_to,
    scaled,
    unpack_scales,
    widening,
)
from .._shared.quantised_ties import one_step_off
from ..math.matrix import flipped, multiply, product_shape, transposes, with_addend
from .microscaling import MX_BLOCK, unpaired

# The wide floats are what a run in float64 makes of the narrow ones.
QUANTISED_FACTOR = TensorType(
    DataType.DT_INT8, DataType.DT_INT4, FLOAT8, DataType.DT_FLOAT4_E2M1, DataType.DT_DOUBLE
)
SCALE = TensorType(TensorType.FLOAT, PACKED, DataType.DT_FLOAT8_E8M0)
_RESULT = TensorType(
    DataType.DT_FLOAT, DataType.DT_FLOAT16, DataType.DT_BF16, DataType.DT_INT8, DataType.DT_INT32
)
_INT4_GROUP = 256


def by_blocks(scale: Array, shape: Sequence[int], sizes: Sequence[int], name: str) -> Array:
    """`scale`, with a value for each block of a matrix of `shape`, repeated so that it broadcasts against it.

    A size of 0 is worked out from the shapes.
    """
    found = f"{name} has {list(scale.shape)} blocks"
    if scale.ndim < 2 or not broadcasts_to(scale.shape[:-2], shape[:-2]):
        raise GeError(f"{found}, which do not fit a factor of shape {list(shape)}")
    for axis, size in zip((-2, -1), sizes, strict=True):
        count, length = scale.shape[axis], shape[axis]
        if count == 1 and (not size or length <= size):
            continue
        if not size and (not count or length % count):
            raise GeError(f"{found}, which do not divide a factor of shape {list(shape)}: set the group size")
        size = size or length // count
        if count != -(-length // size):
            raise GeError(f"{found}, but a dim of {length} in groups of {size} has {-(-length // size)}")
        scale = scale.take(np.arange(length) // size, axis)
    return scale


def _dequantised(x: Array, scale: Array, sizes: Sequence[int], is_second: bool, site: Site) -> Array:
    """A factor times its scales by blocks, which are stored transposed if it was."""
    is_transposed = transposes(site)[is_second]
    if scale.ndim == x.ndim + 1:
        depth = x.shape[-2 if is_second else -1]
        scale = unpaired(scale, -1 if is_second == is_transposed else -2, -(-depth // MX_BLOCK))
        sizes = (MX_BLOCK, 1) if is_second else (1, MX_BLOCK)
    name = f"the scale of x{1 + is_second}"
    return as_working_floats(x, site) * by_blocks(
        flipped(unpack_scales(scale), is_transposed), x.shape, sizes, name
    )


def _group_sizes(group_size: int) -> tuple[int, int, int]:
    """The sizes of a block along m, n and k, which take 16 bits each."""
    m, n, k = (max(group_size, 0) >> shift & 0xFFFF for shift in (32, 16, 0))
    return m, n, k


def _block_product(
    x1: Array, x2: Array, x1_scale: Array, x2_scale: Array, sizes: Sequence[int], site: Site
) -> Array:
    m, n, k = sizes
    return _dequantised(x1, x1_scale, (m, k), False, site) @ _dequantised(x2, x2_scale, (k, n), True, site)


def _has_blocks(x1_scale: Array | None, x2_scale: Array) -> bool:
    return x1_scale is not None and min(x1_scale.ndim, x2_scale.ndim) > 1


def _finished(y: Array, bias: Array | None, site: Site) -> Array:
    """The end of a product that is scaled by blocks."""
    if site.output.dtype not in TensorType.FLOAT or (bias is not None and bias.dtype.kind != "f"):
        raise UnsupportedError("with scales by blocks, the result and the bias must be floats")
    return y if bias is None else y + bias


def scaled_sums(
    sums: Array,
    scale: Array,
    offset: Array | None,
    bias: Array | None,
    row_scale: Array | None,
    *,
    site: Site,
    cuts_scale: bool = True,
) -> Array:
    """The end of a product with a scale for each column, and perhaps one for each row."""
    result = site.output.dtype
    has_integers = sums.dtype.kind == "i"
    if bias is not None and (bias.dtype.kind == "i" or not (has_integers or row_scale is not None)):
        sums, bias = sums + bias.astype(sums.dtype), None
    if result not in TensorType.FLOAT and (bias is not None or not has_integers):
        raise UnsupportedError("an integer result takes integer factors and an integer bias")
    if result is DataType.DT_INT32:
        return sums
    sums, scale = as_working_floats(sums, site), along(sums, -1, scale, "the scale of x2")
    if result is DataType.DT_INT8:
        if row_scale is not None:
            raise UnsupportedError("a scale for the rows of x1 is not implemented for an int8 result")
        return requantise(sums, scale, None if offset is None else along(sums, -1, offset, "offset"))
    refuse("unless the result is int8", offset=offset)
    if cuts_scale and scale.size == 1 and scale.dtype == np.float32:
        # A single scale goes through the matrix unit, unless something else needs the vector unit.
        if (
            has_integers
            and row_scale is None
            and (bias is None or site.input("bias").dtype is DataType.DT_FLOAT16)
        ):
            scale = cut_scales(scale)
        elif not has_integers and row_scale is not None and row_scale.size == 1 and bias is None:
            scale, row_scale = cut_scales(scale * row_scale.reshape(())), None
    y = scaled(sums * unpack_scales(scale), row_scale, "the scale of x1", -2)
    return y if bias is None else y + bias


def _product(x1: Spec, x2: Spec, *, dtype: int, site: Site) -> Spec:
    result = site.declared_type(TensorType.FLOAT, DataType.DT_FLOAT16) if dtype < 0 else DataType(dtype)
    if not (x1.has_rank and x2.has_rank):
        return Spec(result)
    if min(x1.rank, x2.rank) < 2:
        raise GeError(f"the factors are {x1} and {x2}, but must be matrices")
    return Spec(result, with_addend(product_shape(x1, x2, site), "bias", site.input("bias")))


_FACTORS = (Input("x1", QUANTISED_FACTOR, holds.FACTOR), Input("x2", QUANTISED_FACTOR, holds.FACTOR))
_BIAS = OptionalInput("bias", TensorType.FLOAT | DataType.DT_INT32)
_TRANSPOSE = (Attr("transpose_x1", bool, False), Attr("transpose_x2", bool, False))


@reg_op(
    "QuantBatchMatmulV3",
    *_FACTORS,
    Input("scale", SCALE),
    OptionalInput("offset", TensorType.FLOAT),
    _BIAS,
    OptionalInput("pertoken_scale", SCALE - PACKED),
    Output("y", _RESULT),
    Attr("dtype", int, choices=sorted(map(int, _RESULT)), type_of="y"),
    *_TRANSPOSE,
    Attr("group_size", int, 0),
    infer=_product,
    widen=False,
    kind="matmul",
    ties=one_step_off,
)
@widening
def quant_batch_matmul_v3(
    x1: Array,
    x2: Array,
    scale: Array,
    offset: Array | None,
    bias: Array | None,
    pertoken_scale: Array | None,
    *,
    transpose_x1: bool,
    transpose_x2: bool,
    group_size: int,
    site: Site,
) -> Array:
    """`(x1 @ x2) * scale * pertoken_scale`, with an int32 bias added before the scales and a float one after.

    Sums of integers are exact. An int32 result is not scaled; an int8 one is rounded and then gets the
    offset, which a packed scale brings itself. A single float scale loses its lowest 13 bits where the
    chip's does. Scales with the rank of their factors are for blocks of `group_size`; with one more axis
    they are MX scales.
    """
    x1, x2 = flipped(x1, transpose_x1), flipped(x2, transpose_x2)
    if pertoken_scale is None or not _has_blocks(pertoken_scale, scale):
        return scaled_sums(multiply(x1, x2), scale, offset, bias, pertoken_scale, site=site)
    refuse("with scales by blocks", offset=offset)
    return _finished(
        _block_product(x1, x2, pertoken_scale, scale, _group_sizes(group_size), site), bias, site
    )


@reg_op(
    "QuantBatchMatmulV4",
    *_FACTORS,
    _BIAS,
    *(OptionalInput(name, SCALE) for name in ("x1_scale", "x2_scale", "y_scale")),
    *(OptionalInput(name, TensorType.FLOAT) for name in ("x1_offset", "x2_offset", "y_offset")),
    OptionalInput("x2_table", DataType.DT_INT8),
    Output("y", _RESULT),
    Attr("dtype", int, choices=[-1, *sorted(map(int, _RESULT))], type_of="y"),
    Attr("compute_type", int, -1, choices=(-1, 4), inert=True),  # 4 is what -1 picks for float4
    *_TRANSPOSE,
    Attr("group_size", int, -1),
    infer=_product,
    widen=False,
    kind="matmul",
    ties=one_step_off,
)
@widening
def quant_batch_matmul_v4(
    x1: Array,
    x2: Array,
    bias: Array | None,
    x1_scale: Array | None,
    x2_scale: Array | None,
    y_scale: Array | None,
    x1_offset: Array | None,
    x2_offset: Array | None,
    y_offset: Array | None,
    x2_table: Array | None,
    *,
    transpose_x1: bool,
    transpose_x2: bool,
    group_size: int,
    site: Site,
) -> Array:
    """QuantBatchMatmulV3 with the scales named for their factors, and two more forms.

    With `y_scale`, which scales the product, `x2` is scaled by groups and rounded to the type of `x1`.
    With int4 factors and a scale for each group of 256, `x2_offset` is subtracted from `x2`.
    """
    refuse("for any types", x1_offset=x1_offset, y_offset=y_offset, x2_table=x2_table)
    if x2_scale is None:
        raise GeError("input 'x2_scale' is not connected")
    x1, x2, sizes = flipped(x1, transpose_x1), flipped(x2, transpose_x2), _group_sizes(group_size)
    if y_scale is not None:
        refuse("beside y_scale", x1_scale=x1_scale, x2_offset=x2_offset)
        x2 = _dequantised(x2, x2_scale, (sizes[2] or MX_BLOCK, 1), True, site)
        if x1.dtype.kind != "f":
            raise UnsupportedError("input 'y_scale' is implemented only for an x1 of float8")
        x2 = rounded_to(rounded_to(x2, site.input("x2_scale").dtype, site), site.input("x1").dtype, site)
        return _finished(scaled(x1 @ x2, unpack_scales(y_scale), "y_scale"), bias, site)
    if x1_scale is None or not _has_blocks(x1_scale, x2_scale):
        return scaled_sums(multiply(x1, x2), x2_scale, x2_offset, bias, x1_scale, site=site)
    if site.input("x1").dtype is DataType.DT_INT4 and x2_offset is not None:
        # These parameters are [groups, n] even when x2 is transposed.
        offset = by_blocks(x2_offset, x2.shape, (_INT4_GROUP, 1), "x2_offset")
        weights = (x2 - offset) * by_blocks(x2_scale, x2.shape, (_INT4_GROUP, 1), "x2_scale")
        return _finished(scaled(x1 @ weights, x1_scale.ravel(), "x1_scale", -2), bias, site)
    refuse("with scales by blocks, except for int4", x2_offset=x2_offset)
    if group_size < 0:
        sizes = (1, 128, 128) if x1.dtype.kind == "i" else (1, 1, MX_BLOCK)
    return _finished(_block_product(x1, x2, x1_scale, x2_scale, sizes, site), bias, site)
