"""Convolutions of quantised images, whose sums are scaled for each channel."""

from typing import Any

import numpy as np

from ge.error import UnsupportedError
from ge.graph import DataType
from ge.graph.dtypes import Array
from ge.registry import Attr, Input, OptionalInput, Output, Site, Spec, TensorType, holds, reg_op
from ge.registry.traits import unless

from .._shared.quantisation import (
    PACKED,
    along,
    as_working_floats,
    quantise,
    requantise,
    unpack_offsets,
    unpack_scales,
)
from .._shared.quantised_ties import one_step_off
from ..nn.convolution import ENABLE_HF32, Convolution, convolution_rule, convolve, geometry_attrs

_FLOAT8 = DataType.DT_FLOAT8_E4M3FN
_VALUES = TensorType(TensorType.FLOAT, DataType.DT_INT8, _FLOAT8)
_TYPES = sorted(map(int, _VALUES - {DataType.DT_DOUBLE}))
_FACTORS = (Input("x", _VALUES, holds.FACTOR), Input("filter", _VALUES, holds.FACTOR))
_BIAS = OptionalInput("bias", TensorType.FLOAT | DataType.DT_INT32)
_PAD_MODE = Attr(
    "pad_mode", str, "SPECIFIC", choices=("SPECIFIC", "VALID", "SAME", "SAME_UPPER", "SAME_LOWER")
)


def _geometry(format: str, pads: Attr) -> list[Attr]:
    return [
        *geometry_attrs(format, pads),
        Attr("offset_x", int, 0),
        Attr("round_mode", str, "rint", choices=("rint",), inert=True),
    ]


def _result(dtype: int, site: Site) -> Spec:
    return convolution_rule(site=site).like(dtype=site.input("x").dtype if dtype < 0 else DataType(dtype))


def _scaled(sums: Array, scale: Array | None, dtype: int, site: Site, *, relu: bool = False) -> Array:
    y, offset = as_working_floats(sums, site), None
    if scale is not None:
        scale = along(y, Convolution.at(site).image.order[1], scale, "the scale")
        y, offset = y * unpack_scales(scale), unpack_offsets(scale)
    y = np.maximum(y, 0) if relu else y
    result = _result(dtype, site).dtype
    if result is DataType.DT_INT8:
        return requantise(y, np.ones((), y.dtype), offset)
    return quantise(y, result) if result is _FLOAT8 else y


def quant_conv(
    x: Array,
    filter: Array,
    scale: Array,
    bias: Array | None,
    offset: Array | None,
    *,
    dtype: int,
    offset_x: int,
    site: Site,
    **geometry: object,
) -> Array:
    """`(convolution + bias) * scale`, with a packed scale for each channel."""
    if offset is not None and offset.any():
        raise UnsupportedError("input 'offset' is reserved: only zeros are implemented")
    return _scaled(convolve(x, filter, bias, None, offset_x=offset_x, site=site), scale, dtype, site)


for _type, _attrs in {
    "QuantConv2D": _geometry("NCHW", Attr("pads", list[int])),
    "QuantConv3D": [*_geometry("NCDHW", Attr("pads", list[int], [0] * 6)), _PAD_MODE],
}.items():
    reg_op(
        _type,
        *_FACTORS,
        Input("scale", PACKED),
        _BIAS,
        OptionalInput("offset", TensorType.FLOAT, holds.RESERVED),
        Output("y", _VALUES),
        Attr("dtype", int, choices=_TYPES, type_of="y"),
        *_attrs,
        infer=lambda *, dtype, site: _result(dtype, site),
        same_type=("x", "filter"),
        kind="convolution",
        ties=one_step_off,
    )(quant_conv)


def _extended(*, dtype0: int, dtype1: int, site: Site) -> list[Spec]:
    for name in ("relu_weight0", "clip_value0", "relu_weight1", "clip_value1"):
        if site.input(name):
            raise UnsupportedError(f"input {name!r} is connected, but is not implemented")
    return [_result(dtype0, site), _result(dtype1, site)]


def _output_inputs(number: int) -> list[Input]:
    types = {"scale": PACKED, "relu_weight": TensorType.FLOAT, "clip_value": _VALUES}
    return [OptionalInput(f"{name}{number}", each) for name, each in types.items()]


@reg_op(
    "ExtendConv2D",
    *_FACTORS,
    _BIAS,
    OptionalInput("offset_w", DataType.DT_INT8, holds.RESERVED),
    *_output_inputs(0),
    *_output_inputs(1),
    Output("y0", _VALUES),
    Output("y1", _VALUES),
    *_geometry("NCHW", Attr("pads", list[int], [0] * 4)),
    _PAD_MODE,
    ENABLE_HF32,
    *(Attr(name, bool, False) for name in ("enable_relu0", "enable_relu1", "dual_output")),
    *(Attr(f"dtype{n}", int, -1, choices=[-1, *_TYPES], type_of=f"y{n}") for n in (0, 1)),
    infer=_extended,
    same_type=("x", "filter"),
    kind="convolution",
    ties=one_step_off,
    switched_off=unless(y1="dual_output"),
)
def extend_conv_2d(
    x: Array,
    filter: Array,
    bias: Array | None,
    offset_w: Array | None,
    *rest: Array | None,
    site: Site,
    **attrs: Any,
) -> list[Array]:
    """QuantConv2D with an optional scale and Relu. `y1` has its own, and is 0 without `dual_output`."""
    sums = convolve(x, filter, bias, offset_w, offset_x=attrs["offset_x"], site=site)
    results = [sums, sums if attrs["dual_output"] else np.zeros_like(sums)]
    return [
        _scaled(results[n], scale, attrs[f"dtype{n}"], site, relu=attrs[f"enable_relu{n}"])
        for n, scale in enumerate(rest[::3])
    ]
