"""ONNX's types, in GE's terms."""

from onnx import TensorProto, TypeProto, helper

from ...error import UnsupportedError
from ...graph import DataType
from ...registry import Spec

# By number, since an older onnx package does not name them all.
_TYPES = {
    1: DataType.DT_FLOAT,
    2: DataType.DT_UINT8,
    3: DataType.DT_INT8,
    4: DataType.DT_UINT16,
    5: DataType.DT_INT16,
    6: DataType.DT_INT32,
    7: DataType.DT_INT64,
    8: DataType.DT_STRING,
    9: DataType.DT_BOOL,
    10: DataType.DT_FLOAT16,
    11: DataType.DT_DOUBLE,
    12: DataType.DT_UINT32,
    13: DataType.DT_UINT64,
    14: DataType.DT_COMPLEX64,
    15: DataType.DT_COMPLEX128,
    16: DataType.DT_BF16,
    17: DataType.DT_FLOAT8_E4M3FN,
    19: DataType.DT_FLOAT8_E5M2,
    22: DataType.DT_INT4,
    23: DataType.DT_FLOAT4_E2M1,
    24: DataType.DT_FLOAT8_E8M0,
    25: DataType.DT_UINT2,
    26: DataType.DT_INT2,
    27: DataType.DT_FLOAT6_E2M3,
    28: DataType.DT_FLOAT6_E3M2,
}
_NUMBERS = {dtype: number for number, dtype in _TYPES.items()}


def data_type(number: int) -> DataType:
    if number not in _TYPES:
        is_named = number in TensorProto.DataType.values()
        name = TensorProto.DataType.Name(number).lower() if is_named else number
        raise UnsupportedError(f"GE has no type {name}")
    return _TYPES[number]


def declared_spec(declared: TypeProto) -> Spec:
    """The tensor that an input declares. A symbolic dim is unknown."""
    if (kind := declared.WhichOneof("value")) != "tensor_type":
        raise UnsupportedError(f"its type is {(kind or 'missing').removesuffix('_type')}, not tensor")
    tensor = declared.tensor_type
    if not tensor.HasField("shape"):
        return Spec(data_type(tensor.elem_type))
    dims = (max(dim.dim_value, -1) if dim.HasField("dim_value") else -1 for dim in tensor.shape.dim)
    return Spec(data_type(tensor.elem_type), tuple(dims))


def type_proto(spec: Spec) -> TypeProto:
    dims = [None if dim < 0 else dim for dim in spec.shape] if spec.has_rank else None
    return helper.make_tensor_type_proto(_NUMBERS[spec.dtype], dims)
