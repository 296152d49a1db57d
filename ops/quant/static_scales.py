"""Quantising and dequantising with scales that are given."""

import numpy as np

from ge.error import UnsupportedError
from ge.graph import DataType, dtypes
from ge.graph.dtypes import Array
from ge.registry import Attr, Input, OptionalInput, Output, Site, Spec, TensorType, holds, infer, reg_op

from .._shared.axes import channel_axis
from .._shared.elementwise import QUANTIZED
from .._shared.quantisation import (
    FLOAT8,
    PACKED,
    along,
    as_working_floats,
    limits,
    pack_scales,
    quantise,
    scaled,
    shifted,
    type_attr,
    unpack_scales,
)
from .._shared.quantised_ties import one_step_off

NARROW = TensorType(DataType.DT_INT8, DataType.DT_INT4, FLOAT8)
_MODES = {"round": "rint", "floor": "floor", "ceil": "ceil", "trunc": "trunc"}
_SQRT_MODE = Attr("sqrt_mode", bool, False)


def _to_narrow(x: Array, dst_type: int, round_mode: str) -> Array:
    if dst_type in FLOAT8 and round_mode.lower() != "round":
        raise UnsupportedError(f"attribute 'round_mode' is {round_mode!r}, but float8 only rounds to nearest")
    return quantise(x, dst_type, _MODES[round_mode.lower()])


@reg_op(
    "AscendQuant",
    Input("x", TensorType.FLOAT),
    Output("y", NARROW),
    Attr("scale", float),
    Attr("offset", float),
    _SQRT_MODE,
    Attr("round_mode", str, "Round", choices=[mode.title() for mode in _MODES]),
    type_attr("dst_type", DataType.DT_INT8, NARROW),
    infer=infer.like("x", dtype="dst_type"),
    kind="elementwise",
    discontinuous=True,
    ties=one_step_off,
)
def ascend_quant(
    x: Array, *, scale: float, offset: float, sqrt_mode: bool, round_mode: str, dst_type: int
) -> Array:
    """`x * scale + offset`, rounded and saturated. `sqrt_mode` squares the scale.

    Ties go to even. This is float32 arithmetic, as on the Ascend 950; older chips use float16.
    """
    return _to_narrow(x * (scale * scale if sqrt_mode else scale) + offset, dst_type, round_mode)


@reg_op(
    "AscendQuantV2",
    Input("x", TensorType.FLOAT),
    Input("scale", TensorType.FLOAT),
    OptionalInput("offset", TensorType.FLOAT),
    Output("y", NARROW),
    _SQRT_MODE,
    Attr("round_mode", str, "round", choices=tuple(_MODES)),
    type_attr("dst_type", DataType.DT_INT8, NARROW),
    Attr("axis", int, -1),
    infer=infer.like("x", dtype="dst_type"),
    kind="other",
    discontinuous=True,
    ties=one_step_off,
)
def ascend_quant_v2(
    x: Array,
    scale: Array,
    offset: Array | None,
    *,
    sqrt_mode: bool,
    round_mode: str,
    dst_type: int,
    axis: int,
) -> Array:
    """AscendQuant with a scale and an offset for each position along `axis`."""
    y = scaled(x, scale * scale if sqrt_mode else scale, "scale", axis)
    return _to_narrow(shifted(y, offset, "offset", axis), dst_type, round_mode)


_TORCH_TYPES = {
    "torch.qint8": DataType.DT_INT8,
    "torch.quint8": DataType.DT_UINT8,
    "torch.qint32": DataType.DT_INT32,
    "torch.float8_e5m2": DataType.DT_FLOAT8_E5M2,
    "torch.float8_e4m3fn": DataType.DT_FLOAT8_E4M3FN,
}


def _quantized(x: Spec, *, dtype: str) -> Spec:
    return x.like(dtype=_TORCH_TYPES[dtype])


@reg_op(
    "Quantize",
    Input("x", TensorType.FLOAT),
    Input("scales", TensorType.FLOAT, holds.DIVISOR),
    OptionalInput("zero_points", TensorType.REAL),
    Output("y", _TORCH_TYPES.values()),
    Attr("dtype", str, choices=tuple(_TORCH_TYPES)),
    Attr("axis", int, 1),
    infer=_quantized,
    kind="other",
    discontinuous=True,
    ties=one_step_off,
)
def quantize(x: Array, scales: Array, zero_points: Array | None, *, dtype: str, axis: int) -> Array:
    """`x / scales + zero_points` along `axis`, rounded to even and saturated."""
    y = shifted(x / along(x, axis, scales, "scales"), zero_points, "zero_points", axis)
    return quantise(y, _TORCH_TYPES[dtype])


@reg_op(
    "QuantMax",
    Input("x", TensorType.FLOAT),
    Input("scale", TensorType.FLOAT),
    Output("y", FLOAT8),
    Output("amax", TensorType.FLOAT),
    Attr("round_mode", str, "rint", choices=("rint",), inert=True),
    type_attr("dst_type", DataType.DT_FLOAT8_E5M2, FLOAT8),
    infer=infer.shaped(lambda x: [x.shape, (1,)], dtype=("dst_type", "x")),
    kind="other",
    discontinuous=True,
    ties=one_step_off,
)
def quant_max(x: Array, scale: Array, *, dst_type: int) -> tuple[Array, Array]:
    """`x * scale` saturated to float8, with 0 for NaN; and the largest magnitude in `x`."""
    return quantise(np.nan_to_num(scaled(x, scale, "scale")), dst_type), np.abs(x).max(initial=0).reshape(1)


@reg_op(
    "AscendAntiQuant",
    Input("x", NARROW | TensorType.FLOAT),
    Output("y", TensorType.FLOAT),
    Attr("scale", float),
    Attr("offset", float),
    type_attr("dtype", DataType.DT_FLOAT, DataType.DT_FLOAT16),
    _SQRT_MODE,
    infer=infer.like("x", dtype="dtype"),
    kind="elementwise",
)
def ascend_anti_quant(x: Array, *, scale: float, offset: float, sqrt_mode: bool, site: Site) -> Array:
    """`(x + offset) * scale`. `sqrt_mode` multiplies twice."""
    y = (as_working_floats(x, site) + offset) * scale
    return y * scale if sqrt_mode else y


@reg_op(
    "AscendAntiQuantV2",
    Input("x", NARROW | TensorType.FLOAT),
    Input("scale", TensorType.FLOAT),
    OptionalInput("offset", TensorType.FLOAT),
    Output("y", TensorType.FLOAT),
    type_attr("dst_type", DataType.DT_FLOAT16, DataType.DT_BF16),
    _SQRT_MODE,
    infer=infer.like("x", dtype="dst_type"),
    kind="other",
)
def ascend_anti_quant_v2(
    x: Array, scale: Array, offset: Array | None, *, sqrt_mode: bool, site: Site
) -> Array:
    """AscendAntiQuant with a scale and an offset along the last axis, or else the one before it."""
    axis = -1 if x.ndim < 2 or scale.size != x.shape[-2] or scale.size == x.shape[-1] else -2
    y = shifted(as_working_floats(x, site), offset, "offset", axis)
    return scaled(y, scale * scale if sqrt_mode else scale, "scale", axis)


@reg_op(
    "AscendDequant",
    Input("x", DataType.DT_INT32),
    Input("deq_scale", TensorType.FLOAT | PACKED),
    Output("y", TensorType.FLOAT),
    _SQRT_MODE,
    Attr("relu_flag", bool, False),
    type_attr("dtype", DataType.DT_FLOAT, DataType.DT_FLOAT16),
    infer=infer.like("x", dtype="dtype"),
    kind="other",
)
def ascend_dequant(x: Array, deq_scale: Array, *, sqrt_mode: bool, relu_flag: bool, site: Site) -> Array:
    """`x` times a scale for each channel, and then Relu if `relu_flag`. `sqrt_mode` multiplies twice.

    A uint64 scale is read as the quantised matmuls read theirs, without its lowest 13 bits: no published
    source confirms that for this operator. One that also holds a shift or an offset is refused.
    """
    if deq_scale.dtype.kind in "iu" and (deq_scale >> 32 & ~np.array(1 << 14, deq_scale.dtype)).any():
        raise UnsupportedError("deq_scale holds a shift or an offset above bit 31, which is not implemented")
    axis = channel_axis(site.input("x"), "ND")
    scale = along(x, axis, unpack_scales(deq_scale).ravel(), "deq_scale")
    y = as_working_floats(x, site) * scale
    y = y * scale if sqrt_mode else y
    return np.maximum(y, 0) if relu_flag else y


@reg_op(
    "Dequantize",
    Input("x", QUANTIZED | TensorType.INTEGER - PACKED),
    Input("min_range", TensorType.FLOAT),
    Input("max_range", TensorType.FLOAT),
    Output("y", TensorType.FLOAT),
    Attr("mode", str, "MIN_COMBINED", choices=("MIN_COMBINED", "MIN_FIRST", "SCALED")),
    infer=infer.broadcast(dtype=DataType.DT_FLOAT),
    kind="elementwise",
)
def dequantize(x: Array, min_range: Array, max_range: Array, *, mode: str, site: Site) -> Array:
    """Map the range of the type of `x` onto that from `min_range` to `max_range`.

    MIN_FIRST moves the range so that 0 is one of its values, except for int32. SCALED maps 0 to 0 and the
    type's highest value to `max_range`; unlike TensorFlow's, it does not read `min_range`.
    """
    lowest, highest = limits(dtypes.from_numpy(x.dtype))
    values, min_range, max_range = np.broadcast_arrays(as_working_floats(x, site), min_range, max_range)
    if mode == "SCALED":
        return values * max_range / highest
    step = (max_range - min_range) / (highest - lowest)
    if mode == "MIN_FIRST" and x.itemsize < 4:
        min_range = np.where(step == 0, min_range, np.rint(min_range / step) * step)
    return (values - lowest) * step + min_range


@reg_op(
    "TransQuantParamV2",
    Input("scale", TensorType.FLOAT),
    OptionalInput("offset", TensorType.FLOAT),
    Output("y", DataType.DT_UINT64),
    Attr("round_mode", int, 0, choices=(0, 1)),
    infer=infer.broadcast(dtype=DataType.DT_UINT64),
    kind="other",
    discontinuous=True,
)
def trans_quant_param_v2(scale: Array, offset: Array | None, *, round_mode: int) -> Array:
    """Pack each scale and offset into the word that quantised matmuls take.

    The scale keeps its highest 19 bits. `round_mode` 1 first rounds it to even, and subnormals to zero.
    """
    if round_mode:
        fraction, exponent = np.frexp(scale)
        nearest = np.ldexp(np.rint(fraction * 2**11), exponent - 11)
        scale = np.where(np.abs(scale) < np.finfo(np.float32).tiny, scale * 0, nearest)
    return pack_scales(scale, offset)
