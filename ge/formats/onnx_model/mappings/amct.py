"""The models that Huawei's AMCT quantises for deployment.

A layer there is AscendQuant, then an ordinary ONNX node on int8 data and weights with an int32 bias, then
AscendDequant. Nothing in the model takes AscendQuant's offset out again: that is left to the compiler.
"""

import numpy as np

from ....error import UnsupportedError
from ....graph import DataType, Format, dtypes
from ..builder import Value
from ..table import Call, choose, maps_vendor

# The type that each kind of layer computes in. AMCT puts a pool's Pad after the AscendQuant.
# Conv is not here, since GE's convolutions take int8 and its offset.
_LAYERS = {
    **dict.fromkeys(["ConvTranspose", "Gemm", "MatMul"], DataType.DT_INT32),
    **dict.fromkeys(["AveragePool", "GlobalAveragePool", "Pad"], DataType.DT_FLOAT),
}
_TYPES = {"INT8": DataType.DT_INT8, "INT4": DataType.DT_INT4}
_FORMATS = {4: Format.FORMAT_NCHW, 5: Format.FORMAT_NCDHW}


@maps_vendor("AscendQuant")
def ascend_quant(
    call: Call,
    x: Value,
    *,
    scale: float,
    offset: float = 0.0,
    dst_type: str = "INT8",
    quant_bit: int = 8,
    round_mode: str = "Round",
    sqrt_mode: int = 0,
) -> Value:
    dtype = choose("dst_type", dst_type.rstrip(), _TYPES)
    if quant_bit not in (8, dtypes.bits(dtype)):
        raise UnsupportedError(f"quant_bit is {quant_bit}, but dst_type is {dst_type}")
    attrs = {"dst_type": int(dtype), "round_mode": round_mode, "sqrt_mode": bool(sqrt_mode)}
    return x.op("AscendQuant", scale=scale, offset=offset, **attrs)


def offset_of(x: Value) -> float | None:
    """That of the AscendQuant which made these integers, if one did. They may have been moved since."""
    offsets, queue = set[float | None](), [x] if x.dtype in _TYPES.values() else []
    for value in queue:
        node = value.port.node
        sources = [each for each in value.producer_inputs(node.type) if each.dtype is x.dtype]
        if not sources:
            offsets.add(node.attrs["offset"] if node.type == "AscendQuant" else None)
        queue += (each for each in sources if each not in queue)
    if len(offsets) > 1:
        raise UnsupportedError("an input mixes integers that were quantised with different offsets")
    if (offset := next(iter(offsets), None)) is not None and offset % 1:
        raise UnsupportedError(f"an input was quantised with the offset {offset:g}, which is not whole")
    return offset


def without_offsets(type: str, inputs: list[Value | None]) -> list[Value | None]:
    """The inputs of an ONNX node, made wide and centred on zero if it is a quantised layer."""
    if type not in _LAYERS or all(x is None or offset_of(x) is None for x in inputs):
        return inputs

    def centred(x: Value) -> Value:
        wide = x.cast(_LAYERS[type])
        return wide - offset if (offset := offset_of(x)) else wide

    return [centred(x) if x and x.dtype in _TYPES.values() else x for x in inputs]


def _unpacked(scale: Value) -> Value:
    """AMCT packs a float32 into the low half of each word. GE's operator would drop 13 of its bits."""
    if scale.dtype is not DataType.DT_UINT64 or scale.constant is None:
        return scale
    words = np.array(scale.constant, np.uint64)
    if (words >> 32).any():
        raise UnsupportedError("its scale holds a shift or an offset of the weights above bit 31")
    return scale.builder.const(words.astype(np.uint32).view(np.float32))


def _is_of_matrices(x: Value) -> bool:
    if terms := x.producer_inputs("Add"):
        return any("MatMul" in term.port.node.type for term in terms)
    return "MatMul" in x.port.node.type


@maps_vendor("AscendDequant")
def ascend_dequant(
    call: Call, x: Value, scale: Value, *, dtype: int = 0, relu_flag: int = 0, sqrt_mode: int = 0
) -> Value:
    """`dtype` is GE's number for a type. The channels of a matrix product come last, and others second."""
    type, scale = choose("dtype", dtype, {0: DataType.DT_FLOAT, 1: DataType.DT_FLOAT16}), _unpacked(scale)
    if dtypes.is_float(x.dtype):  # a pool's means are not whole
        if not dtypes.is_float(scale.dtype):
            raise UnsupportedError("after a pool, a packed scale must be a constant")
        factor = scale.cast(x.dtype).reshape([-1, *[1] * (x.rank - 2)])
        y = x * factor * factor if sqrt_mode else x * factor
        return (y.op("Relu") if relu_flag else y).cast(type)
    attrs = {"dtype": int(type), "relu_flag": bool(relu_flag), "sqrt_mode": bool(sqrt_mode)}
    if _is_of_matrices(x) or scale.size == 1:
        return x.op("AscendDequant", scale, **attrs)
    if x.rank == 3:
        return x.unsqueeze(2).op("AscendDequant", scale, format=Format.FORMAT_NCHW, **attrs).squeeze(2)
    return x.op("AscendDequant", scale, format=_FORMATS.get(x.rank), **attrs)
