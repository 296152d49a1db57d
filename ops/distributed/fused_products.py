"""A product and a collective in one operator."""

import math

from ge.error import GeError
from ge.graph import DataType
from ge.graph.dtypes import Array
from ge.graph.shape import fits
from ge.registry import Attr, Input, OptionalInput, Output, Site, Spec, TensorType, reg_op

from .._shared.quantisation import refuse, widening
from ..experts.operands import as_shape, matrix_dims
from ..experts.products import FACTOR, Parameters, product
from ..math.matrix import flipped
from ..quant.quantised_matmul import SCALE
from .collectives import reduced

_RESULTS = DataType.DT_UNDEFINED, DataType.DT_FLOAT, DataType.DT_FLOAT16, DataType.DT_BF16


def _rule(x1: Spec, x2: Spec, *, is_trans_b: bool, y_dtype: int, site: Site) -> Spec:
    result, scale = DataType(y_dtype), site.input("dequant_scale")
    if x1.dtype in TensorType.FLOAT:
        result = x1.dtype
    elif result is DataType.DT_UNDEFINED:
        result = DataType.DT_BF16 if scale and scale.dtype is DataType.DT_BF16 else DataType.DT_FLOAT16
    depth, width = matrix_dims(x2, "x2")[:: -1 if is_trans_b else 1]
    if x1.has_rank and (x1.rank < 2 or not fits(x1.dims[-1:], (depth,))):
        raise GeError(f"x1 is {x1}, but must have rows as long as the {depth} rows of x2")
    return Spec(result, (*x1.dims[:-1], width)) if x1.has_rank else Spec(result)


@reg_op(
    "MatmulAllReduce",
    *(Input("x1", FACTOR), Input("x2", FACTOR), OptionalInput("bias", TensorType.FLOAT | DataType.DT_INT32)),
    *(OptionalInput(name, TensorType.FLOAT) for name in ("x3", "antiquant_scale", "antiquant_offset")),
    *(OptionalInput("dequant_scale", SCALE), OptionalInput("pertoken_scale", TensorType.FLOAT)),
    *(OptionalInput("comm_quant_scale_1"), OptionalInput("comm_quant_scale_2")),
    Output("y", TensorType.FLOAT),
    Attr("group", str, inert=True),
    Attr("reduce_op", str, "sum", choices=("sum",)),
    Attr("is_trans_a", bool, False, choices=(False,), inert=True),
    Attr("is_trans_b", bool, False),
    Attr("comm_turn", int, 0, inert=True),
    Attr("antiquant_group_size", int, 0),
    Attr("group_size", int, 0, choices=(0,), inert=True),
    Attr("y_dtype", int, int(DataType.DT_UNDEFINED), choices=sorted(map(int, _RESULTS))),
    Attr("comm_quant_mode", int, 0, choices=(0,), inert=True),
    infer=_rule,
    kind="collective",
    widen=False,
)
@widening
def matmul_all_reduce(
    x1: Array,
    x2: Array,
    *optional: Array | None,
    reduce_op: str,
    is_trans_b: bool,
    antiquant_group_size: int,
    site: Site,
) -> Array:
    """The sum over all ranks of `x1 @ x2 + bias + x3`, so every rank's `bias` and `x3` count.

    Quantised factors are as in QuantBatchMatmulV3 and WeightQuantBatchMatmulV2. The sum is rounded once, as
    in Huawei's reference; a device also rounds each rank's part. Quantised transfers are refused.
    """
    bias, x3, weight_scale, weight_offset, scale, row_scale, first, second = optional
    refuse("for any types", comm_quant_scale_1=first, comm_quant_scale_2=second)
    rows = math.prod(x1.shape[:-1])
    weight_scale, weight_offset = (
        None if each is None else flipped(each, is_trans_b) if antiquant_group_size else each.ravel()
        for each in (weight_scale, weight_offset)
    )
    row_scale = None if row_scale is None else as_shape(row_scale.ravel(), (rows,), "pertoken_scale")
    given = Parameters(bias, scale, None, weight_scale, weight_offset, row_scale)
    types = site.input("x1").dtype, site.input("x2").dtype
    y = product(
        x1.reshape(rows, x1.shape[-1]), flipped(x2, is_trans_b), given, types, site, antiquant_group_size
    )
    y = y.reshape(site.output.shape)
    return reduced(site, y if x3 is None else y + as_shape(x3, y.shape, "x3"), reduce_op)[1]
