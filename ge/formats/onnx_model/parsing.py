"""Parsing a model file while its large weights stay on disk.

Left to protobuf, every weight would be in memory three times: in the file's bytes, in the message and in its
array. So the bytes of each large tensor are replaced by a note of where they lie, and read from there later.
"""

import os
from pathlib import Path
from typing import BinaryIO

from google.protobuf.message import DecodeError
from onnx import ModelProto, StringStringEntryProto, TensorProto

from ...error import GeError
from ...graph.limits import MAX_FILE_BYTES

# The key of the note, among a tensor's `external_data`. Its value is "offset length".
IN_MODEL_FILE = "ge_run.span"

_LARGE = 1 << 16
_MAX_DEPTH = 100  # protobuf's own limit
_VARINT, _FIXED64, _DELIMITED, _FIXED32 = 0, 1, 2, 5
_WEIGHT_FIELDS = (TensorProto.RAW_DATA_FIELD_NUMBER, TensorProto.FLOAT_DATA_FIELD_NUMBER)

# For each kind of message, the fields that can lead to a tensor.
_ROUTES = {
    "model": {7: "graph", 25: "function"},
    "function": {7: "node"},
    "graph": {1: "node", 5: "tensor"},
    "node": {5: "attribute"},
    "attribute": {5: "tensor", 6: "graph"},
    "tensor": {},
}


def parse_model(path: Path) -> ModelProto:
    try:
        with path.open("rb") as file:
            if (size := os.fstat(file.fileno()).st_size) > MAX_FILE_BYTES:
                raise GeError(f"the file has {size:,} bytes, above the limit of 2 GiB for a graph file")
            return ModelProto.FromString(_without_weights(file, size, "model"))
    except (DecodeError, UnicodeDecodeError):
        raise GeError("it starts as an ONNX model does, but is cut short or damaged") from None
    except OSError as error:
        raise GeError(f"cannot be read: {error.strerror}") from None


def _without_weights(file: BinaryIO, end: int, kind: str, depth: int = 0) -> bytes:
    """The message that runs from the file's position to `end`."""
    kept = bytearray()
    while file.tell() < end:
        key = _read_varint(file)
        number, wire_type = divmod(key, 8)
        if wire_type == _VARINT:
            kept += _varint(key) + _varint(_read_varint(file))
            continue
        size = _read_varint(file) if wire_type == _DELIMITED else {_FIXED32: 4, _FIXED64: 8}.get(wire_type)
        start = file.tell()
        if size is None or start + size > end or depth > _MAX_DEPTH:
            raise DecodeError
        if size >= _LARGE and kind == "tensor" and number in _WEIGHT_FIELDS:
            note = StringStringEntryProto(key=IN_MODEL_FILE, value=f"{start} {size}")
            kept += TensorProto(external_data=[note]).SerializeToString()
            file.seek(start + size)
            continue
        if size >= _LARGE and number in _ROUTES[kind]:
            payload = _without_weights(file, start + size, _ROUTES[kind][number], depth + 1)
        else:
            payload = file.read(size)
        kept += _varint(key) + (_varint(len(payload)) if wire_type == _DELIMITED else b"") + payload
    return bytes(kept)


def _read_varint(file: BinaryIO) -> int:
    value = 0
    for shift in range(0, 70, 7):
        if not (byte := file.read(1)):
            break
        value |= (byte[0] & 0x7F) << shift
        if byte[0] < 0x80:
            return value
    raise DecodeError


def _varint(value: int) -> bytes:
    encoded = bytearray()
    while value >= 0x80:
        encoded.append(value & 0x7F | 0x80)
        value >>= 7
    return bytes([*encoded, value])
