"""Protobuf's wire format, as much as is needed to outline a file and to skip its large weights.

Otherwise each weight would be in memory three times: as file bytes, in the message and as an array.
"""

from collections.abc import Callable, Iterator, Mapping
from typing import BinaryIO, NamedTuple, TypeAlias

from google.protobuf.message import DecodeError

# For each kind of message, the fields that can lead to a weight, with the kinds that they hold.
Routes: TypeAlias = Mapping[str, Mapping[int, str]]
WEIGHT = "weight"  # the kind of a field that holds the bytes themselves

_LARGE = 1 << 16
_MAX_DEPTH = 100  # protobuf's own limit
_VARINT, _FIXED64, _DELIMITED, _FIXED32 = 0, 1, 2, 5


class Field(NamedTuple):
    number: int
    is_delimited: bool  # a string or a message
    start: int
    end: int


def without_weights(
    file: BinaryIO, end: int, routes: Routes, placeholder: Callable[[int, int], bytes], path: tuple[str, ...]
) -> bytes:
    """The message that runs from the file's position to `end`, whose kind is the last of `path`.

    Each large weight is replaced by the fields that `placeholder(offset, size)` returns.
    """
    kept = bytearray()
    while file.tell() < end:
        key = _read_varint(file)
        number, wire_type = divmod(key, 8)
        size, start = _payload_size(file, key, end), file.tell()
        if len(path) > _MAX_DEPTH:
            raise DecodeError
        kind = routes[path[-1]].get(number) if size >= _LARGE else None
        if kind == WEIGHT:
            kept += placeholder(start, size)
            file.seek(start + size)
            continue
        if kind is None:
            payload = file.read(size)
        else:
            payload = without_weights(file, start + size, routes, placeholder, (*path, kind))
        kept += varint(key) + (varint(len(payload)) if wire_type == _DELIMITED else b"") + payload
    return bytes(kept)


def fields(file: BinaryIO, start: int, end: int) -> Iterator[Field]:
    """The fields of the message between these offsets, without reading their contents."""
    while start < end:
        file.seek(start)
        key = _read_varint(file)
        size = _payload_size(file, key, end)
        start = file.tell() + size
        yield Field(key >> 3, key & 7 == _DELIMITED, start - size, start)


def _payload_size(file: BinaryIO, key: int, end: int) -> int:
    """The size of the field whose key was just read. The file is left at its contents."""
    start, wire_type = file.tell(), key & 7
    if wire_type == _VARINT:
        _read_varint(file)
        size: int | None = file.tell() - start
        file.seek(start)
    else:
        size = _read_varint(file) if wire_type == _DELIMITED else {_FIXED32: 4, _FIXED64: 8}.get(wire_type)
    if size is None or file.tell() + size > end:
        raise DecodeError
    return size


def varint(value: int) -> bytes:
    encoded = bytearray()
    while value >= 0x80:
        encoded.append(value & 0x7F | 0x80)
        value >>= 7
    return bytes([*encoded, value])


def _read_varint(file: BinaryIO) -> int:
    value = 0
    for shift in range(0, 70, 7):
        if not (byte := file.read(1)):
            break
        value |= (byte[0] & 0x7F) << shift
        if byte[0] < 0x80:
            return value
    raise DecodeError
