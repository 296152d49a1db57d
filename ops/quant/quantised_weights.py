"""The product of floats with quantised weights."""

from ge.error import GeError
from ge.graph import DataType
from ge.graph.dtypes import Array
from ge.graph.shape import UNKNOWN_DIM
from ge.registry import Attr, Input, OptionalInput, Output, Site, Spec, TensorType, holds, reg_op

from .._shared.quantisation import (
    PACKED,
    along,
    quantise,
    requantise,
    rounded_to,
    scaled,
    shifted,
    unpack_int4,
    unpack_scales,
    widening,
)
from .._shared.quantised_ties import one_step_off
from ..math.matrix import as_matrix, check_matrices, flipped, product_shape
from .quantised_matmul import QUANTISED_FACTOR, SCALE, by_blocks

_PER_WORD = 8


def _packed_axis(site: Site) -> int | None:
    """The axis along which an int32 weight holds eight int4 values, or None while that is unknown.

    It is the last one, unless torchair put a Transpose in front, which only the length of `x` gives away.
    """
    if site.attrs["transpose_weight"]:
        return 1
    depth = as_matrix(site.input("x")).dims[0 if site.attrs["transpose_x"] else 1]
    rows = as_matrix(site.input("weight")).dims[0]
    return None if UNKNOWN_DIM in (depth, rows) else int(rows * _PER_WORD != depth)


def _weight_product(x: Spec, weight: Spec, *, dtype: int, site: Site) -> Spec:
    check_matrices(x=x, weight=weight)
    dims = list(as_matrix(weight).dims)
    if weight.dtype is DataType.DT_INT32:
        if (axis := _packed_axis(site)) is None:
            dims = [UNKNOWN_DIM] * 2
        elif dims[axis] != UNKNOWN_DIM:
            dims[axis] *= _PER_WORD
        weight = Spec(DataType.DT_INT4)
    scales = quant_scale.size if (quant_scale := site.input("quant_scale")) else 0
    if dtype >= 0 and scales != UNKNOWN_DIM and bool(scales) != (dtype == DataType.DT_INT8):
        raise GeError(f"dtype is {dtype}, but must be 2 (int8) exactly when quant_scale is given")
    result = DataType(dtype) if dtype >= 0 else DataType.DT_INT8 if scales else x.dtype
    return Spec(result, product_shape(as_matrix(x), weight.like(shape=dims), site))


@reg_op(
    "WeightQuantBatchMatmulV2",
    Input("x", TensorType.FLOAT, holds.FACTOR),
    Input("weight", QUANTISED_FACTOR | DataType.DT_INT32, holds.FACTOR),
    Input("antiquant_scale", SCALE),
    OptionalInput("antiquant_offset", TensorType.FLOAT | DataType.DT_INT32),
    OptionalInput("quant_scale", TensorType.FLOAT | PACKED),
    OptionalInput("quant_offset", TensorType.FLOAT),
    OptionalInput("bias", TensorType.FLOAT),
    Output("y", TensorType.FLOAT | DataType.DT_INT8),
    Attr("transpose_x", bool, False),
    Attr("transpose_weight", bool, False),
    Attr("antiquant_group_size", int, 0),
    Attr("dtype", int, -1, choices=(-1, 1, 2, 27), type_of="y"),
    Attr("inner_precise", int, 0, inert=True),  # lets a chip trade precision for speed
    infer=_weight_product,
    widen=False,
    kind="matmul",
    ties=one_step_off,
)
@widening
def weight_quant_batch_matmul_v2(
    x: Array,
    weight: Array,
    antiquant_scale: Array,
    *optional: Array | None,
    transpose_x: bool,
    transpose_weight: bool,
    antiquant_group_size: int,
    site: Site,
) -> Array:
    """`x @ ((weight + antiquant_offset) * antiquant_scale) + bias`, as int8 if there is a `quant_scale`.

    The sum and the scaled weight are each rounded to the type of `x`. The scale is one value, one for each
    column, or one for each `antiquant_group_size` rows of each column. An int32 weight holds eight int4
    values. An optional input that is empty counts as absent.
    """
    offset, quant_scale, quant_offset, bias = (
        None if each is None or not each.size else each for each in optional
    )
    if weight.dtype == "int32":
        weight = unpack_int4(weight, -1 if _packed_axis(site) else 0)
    weight, narrow = flipped(weight, transpose_weight).astype(x.dtype), site.input("x").dtype

    def spread(parameter: Array, name: str) -> Array:
        if antiquant_group_size > 0 and parameter.size > 1:
            return by_blocks(
                flipped(parameter, transpose_weight), weight.shape, (antiquant_group_size, 1), name
            )
        return along(weight, -1, parameter.ravel(), name)

    if offset is not None:
        weight = rounded_to(weight + spread(offset, "antiquant_offset").astype(x.dtype), narrow, site)
    scale, x = spread(unpack_scales(antiquant_scale), "antiquant_scale"), flipped(x, transpose_x)
    if antiquant_scale.dtype.kind == "f":
        y = x @ rounded_to(weight * scale, narrow, site)
    else:
        y = x @ weight * scale  # the matrix unit applies a packed scale to the sums
    y = shifted(y, bias, "bias")
    if quant_scale is None:
        return y
    if quant_scale.dtype.kind != "f":
        return requantise(y, along(y, -1, quant_scale, "quant_scale"))
    return quantise(shifted(scaled(y, quant_scale, "quant_scale"), quant_offset, "quant_offset"))
