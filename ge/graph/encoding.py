"""Tensors as GE stores them in files: dense, row-major and little-endian."""

import math
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from ..error import GeError, UnsupportedError
from . import dtypes
from .dtypes import Array
from .shape import describe
from .types import DataType

Bytes: TypeAlias = "bytes | memoryview | Array"


def encode(array: Array) -> Array:
    """The bytes of `array`, as a flat uint8 array that shares its memory where it can."""
    dtype = dtypes.from_numpy(array.dtype)
    if dtype is DataType.DT_STRING:
        return _encode_strings(array)
    stored = np.ascontiguousarray(native(array)).reshape(-1).view(np.uint8)
    if dtypes.bits(dtype) >= 8:
        return stored
    _require_known_packing(dtype)
    nibbles = np.pad(stored & 0xF, (0, stored.size % 2))
    return np.asarray(nibbles[0::2] | nibbles[1::2] << 4)


def decode(data: Bytes, dtype: DataType, shape: Sequence[int]) -> Array:
    """The array that `data` holds, sharing its memory where it can."""
    stored = np.frombuffer(data, np.uint8) if isinstance(data, bytes | memoryview) else data
    held_as, count = dtypes.to_numpy(dtype), math.prod(shape)
    if min(shape, default=0) < 0:
        raise GeError(f"data cannot be read as {describe(dtype, shape)}, whose size is unknown")
    if dtype is DataType.DT_STRING:
        return _decode_strings(stored, count).reshape(shape)
    if stored.size != (needed := dtypes.byte_size(dtype, count)):
        raise GeError(f"the data has {stored.size} bytes, but {describe(dtype, shape)} needs {needed}")
    if dtypes.bits(dtype) < 8:
        _require_known_packing(dtype)
        stored = np.stack([stored & 0xF, stored >> 4], axis=-1).reshape(-1)[:count]
    elif dtype is DataType.DT_BOOL and stored.max(initial=0) > 1:
        # Any non-zero byte is true, but numpy's logic relies on 1.
        stored = stored != 0
    try:
        return stored.view(held_as).reshape(shape)
    except ValueError as error:
        raise GeError(f"{describe(dtype, shape)} cannot be held in an array: {error}") from None


def decode_some(data: Bytes, dtype: DataType, shape: Sequence[int], numbers: Array) -> Array:
    """The elements of `data` with these row-major numbers. Of a memory map, only their pages are read."""
    stored = np.frombuffer(data, np.uint8) if isinstance(data, bytes | memoryview) else data
    if stored.size == dtypes.byte_size(dtype, math.prod(shape)):
        if dtype is DataType.DT_BOOL:
            return np.asarray(stored[numbers] != 0)
        if dtypes.bits(dtype) == 4:
            nibbles = stored[numbers // 2] >> (numbers % 2 * 4).astype(np.uint8) & 0xF
            return np.asarray(nibbles.view(dtypes.to_numpy(dtype)))
    return np.asarray(decode(stored, dtype, shape).flat[numbers])


def native(array: Array) -> Array:
    """`array` in this machine's byte order, and with text as Python strings."""
    if array.dtype.kind in "SUT":
        return array.astype(str).astype(object)
    return array if array.dtype.isnative else array.astype(array.dtype.newbyteorder("="))


def _require_known_packing(dtype: DataType) -> None:
    if dtypes.bits(dtype) != 4:
        raise UnsupportedError(f"how GE packs {dtypes.name(dtype)} into bytes is unknown: cast it first")


def _encode_strings(array: Array) -> Array:
    """A table of (offset, length) pairs, then the strings, each ended by a NUL."""
    texts = [text.encode(errors="surrogateescape") if isinstance(text, str) else text for text in array.flat]
    lengths = np.array([len(text) for text in texts], np.int64)
    offsets = 16 * len(texts) + np.cumsum(lengths + 1) - (lengths + 1)
    table = np.stack([offsets, lengths], axis=-1).tobytes()
    return np.frombuffer(table + b"".join(text + b"\0" for text in texts), np.uint8)


def _decode_strings(stored: Array, count: int) -> Array:
    if stored.size < 16 * count:
        raise GeError(f"the data has {stored.size} bytes, too few for the table of {count} strings")
    spans = stored[: 16 * count].view(np.int64).reshape(count, 2).tolist()
    in_bounds = all(0 <= offset <= offset + length <= stored.size for offset, length in spans)
    if not in_bounds or sum(length for _, length in spans) > stored.size:
        raise GeError(f"the table of strings points outside the data's {stored.size} bytes")
    texts = [stored[start : start + size].tobytes().decode(errors="surrogateescape") for start, size in spans]
    return np.array(texts, object)
