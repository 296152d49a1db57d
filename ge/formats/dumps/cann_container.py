"""CANN's dump of one execution of one operator: a header's length, the header, then the tensors' bytes."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ...error import GeError, UnsupportedError
from ...graph import DataType, Format, TensorDesc, dtypes, encoding
from ...graph.dtypes import Array
from ...graph.layouts import is_blocked, primary_format
from ...graph.shape import describe
from ..atomic import atomic_replace
from ..tensors.byte_sources import InFile, file_size, first_bytes
from ..tensors.stored_tensor import StoredTensor, check_shape, tensor_or_error
from .dumped import DumpedTensor, Place, Role

if TYPE_CHECKING:
    from ..schemas.dump_data_pb2 import DumpData, OpInput, OpOutput

_MAX_HEADER_BYTES = 16 << 20
_IMAGES = (Format.FORMAT_NC1HWC0, Format.FORMAT_NDC1HWC0)

# In the order of the header's own numbering, which is not the API's.
_TYPES = [
    dtypes.parse(name)
    for name in """
        undefined float32 float16 int8 uint8 int16 uint16 int32 int64 uint32 uint64 bool float64 string
        dual_sub_int8 dual_sub_uint8 complex64 complex128 qint8 qint16 qint32 quint8 quint16 resource
        string_ref dual variant bfloat16 int4 uint1 int2 uint2 complex32 hifloat8 float8_e5m2 float8_e4m3fn
        float8_e8m0 float6_e3m2 float6_e2m3 float4_e2m1 float4_e1m2 hifloat4
    """.split()  # noqa: SIM905
]


class Payload(NamedTuple):
    """A tensor to write. An absent one keeps its port's place, and has no type."""

    array: Array | None
    desc: TensorDesc
    original: tuple[str, int] | None = None


def is_container(path: Path) -> bool:
    """A container has no magic number, so one is recognised by a header whose sizes add up to the file's."""
    start, size = first_bytes(path, 9), file_size(path)
    length = int.from_bytes(start[:8], "little")
    # Rule out nearly every bare file before importing protobuf: the tags are those of fields 1 to 6.
    if not 4 <= length <= size - 8 or start[8] not in b"\x0a\x10\x1a\x22\x2a\x32":
        return False
    try:
        header, offset = _read_header(path)
    except GeError:
        return False
    scratch = sum(part.size for part in (*header.buffer, *header.space))
    tensors = [part.size for part in header.input] + [part.size for part in header.output]
    return bool(tensors) and offset + sum(tensors) + scratch == size


def read_container(path: Path, node: str, op_type: str | None) -> list[DumpedTensor]:
    """The inputs, then the outputs. `node` and `op_type` come from the file's name."""
    header, offset = _read_header(path)
    size, tensors = file_size(path), []
    sides: dict[Role, Sequence[OpInput | OpOutput]] = {
        "node_input": header.input,
        "node_output": header.output,
    }
    for role, entries in sides.items():
        for index, entry in enumerate(entries):
            start, offset = offset, offset + entry.size
            if not entry.size and _type_of(entry) is DataType.DT_UNDEFINED:
                continue
            place = Place(role, index, header.op_name or node, index, op_type)
            origin = getattr(entry, "original_op", None)
            if origin is not None and origin.name:
                place = replace(place, original=(origin.name, origin.output_index))
            name = f"{path} ({role.removeprefix('node_')} {index})"
            content = tensor_or_error(_stored_tensor, entry, name, path, start, size)
            tensors.append(DumpedTensor(place, content, path.name, exact_name=bool(header.op_name)))
    _share_axis_order([tensor.content.desc for tensor in tensors if isinstance(tensor.content, StoredTensor)])
    return tensors


def write_container(
    path: Path, node: str, microseconds: int, inputs: Sequence[Payload], outputs: Sequence[Payload]
) -> None:
    from ..schemas.dump_data_pb2 import DumpData

    header = DumpData(version="2.0", dump_time=microseconds, op_name=_as_utf8(node))
    payloads = [_fill_entry(header.input.add(), payload) for payload in inputs]
    for payload in outputs:
        payloads.append(_fill_entry(entry := header.output.add(), payload))
        if payload.original:
            entry.original_op.name = _as_utf8(payload.original[0])
            entry.original_op.output_index = payload.original[1]
            entry.original_op.data_type = entry.data_type
            entry.original_op.format = payload.desc.origin_format
    encoded = header.SerializeToString()
    with atomic_replace(path) as file:
        file.write(len(encoded).to_bytes(8, "little") + encoded)
        file.writelines(payloads)


def _share_axis_order(descs: Sequence[TensorDesc]) -> None:
    """Only outputs record an origin format, and a shape such as [1, 8, 8, 8] is ambiguous for an input."""
    images = [desc for desc in descs if desc.format in _IMAGES and desc.given_origin_shape is not None]
    origin_formats = {
        desc.format: desc.origin_format for desc in images if desc.origin_format is not Format.FORMAT_ND
    }
    for desc in images:
        if desc.origin_format is Format.FORMAT_ND and desc.format in origin_formats:
            desc.set_origin_format(origin_formats[desc.format])


def _read_header(path: Path) -> tuple["DumpData", int]:
    from google.protobuf.message import DecodeError

    from ..schemas.dump_data_pb2 import DumpData

    length, size = int.from_bytes(first_bytes(path, 8), "little"), file_size(path)
    if not 0 < length <= min(size - 8, _MAX_HEADER_BYTES):
        raise GeError(f"{path} is truncated or corrupt: it has {size} bytes, and a header of {length}")
    try:
        header = DumpData.FromString(first_bytes(path, 8 + length)[8:])
    except (DecodeError, UnicodeDecodeError):
        raise GeError(f"{path} is corrupt: its header is not that of a CANN dump") from None
    if not (header.version or header.op_name or header.input or header.output):
        raise GeError(f"{path} is corrupt: its header describes nothing")
    return header, 8 + length


def _type_of(entry: "OpInput | OpOutput") -> DataType:
    return _TYPES[entry.data_type] if 0 <= entry.data_type < len(_TYPES) else DataType.DT_UNDEFINED


def _stored_tensor(
    entry: "OpInput | OpOutput", name: str, path: Path, offset: int, size: int
) -> StoredTensor:
    if (dtype := _type_of(entry)) is DataType.DT_UNDEFINED:
        raise UnsupportedError(f"{name} has the unknown type {entry.data_type}")
    desc = TensorDesc(entry.shape.dim, primary_format(entry.format, name), dtype)
    check_shape(desc.shape, name)
    origin = getattr(entry, "original_op", None)
    origin_format = primary_format(origin.format, name) if origin is not None and origin.name else None
    is_as_written = (
        origin_format is None and not is_blocked(desc.format) and entry.original_shape == entry.shape
    )
    if entry.original_shape.dim and not is_as_written:
        check_shape(entry.original_shape.dim, name)
        desc.set_origin_shape(entry.original_shape.dim)
        desc.set_origin_format(Format.FORMAT_ND if origin_format is None else origin_format)
    desc.sub_format = max(entry.sub_format, 0)
    needed = entry.size if dtype is DataType.DT_STRING else dtypes.byte_size(dtype, math.prod(desc.shape))
    if needed > entry.size:
        raise GeError(f"{name} is corrupt: {describe(dtype, desc.shape)} cannot fit in {entry.size} bytes")
    if offset + entry.size > size:
        raise GeError(f"{name} is truncated: the file has {size} bytes, and needs {offset + entry.size}")
    return StoredTensor(name, InFile(path), offset, needed, desc)


def _fill_entry(entry: "OpInput | OpOutput", payload: Payload) -> memoryview:
    """Fill in a tensor's part of the header, and return its bytes."""
    if payload.array is None:
        return memoryview(b"")
    data, desc = encoding.encode(payload.array), payload.desc
    entry.data_type, entry.format = _TYPES.index(desc.data_type), desc.format
    entry.size, entry.sub_format = data.size, desc.sub_format
    entry.shape.dim.extend(desc.shape)
    entry.original_shape.dim.extend(desc.origin_shape)
    return data.data


def _as_utf8(name: str) -> str:
    return name.encode(errors="replace").decode()
