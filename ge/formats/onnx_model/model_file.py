"""Parsing a model file, and reading the values of its tensors wherever they are stored.

Large weights stay on disk during the parse: the message gets their offset and length in place of their bytes.
"""

import math
import os
from pathlib import Path

import numpy as np
from google.protobuf.message import DecodeError
from onnx import ModelProto, StringStringEntryProto, TensorProto

from ...error import GeError
from ...graph import DataType, dtypes, encoding
from ...graph.dtypes import Array
from ...graph.limits import MAX_FILE_BYTES
from ..weights import Span, WeightFiles
from ..wire import WEIGHT, without_weights
from .types import data_type

# The key in a tensor's `external_data` that locates a weight in the model file: "offset length".
_SPAN_KEY = "ge_run.span"

_WEIGHT_FIELDS = (TensorProto.RAW_DATA_FIELD_NUMBER, TensorProto.FLOAT_DATA_FIELD_NUMBER)

_ROUTES = {
    "model": {7: "graph", 25: "function"},
    "function": {7: "node"},
    "graph": {1: "node", 5: "tensor"},
    "node": {5: "attribute"},
    "attribute": {5: "tensor", 6: "graph"},
    "tensor": dict.fromkeys(_WEIGHT_FIELDS, WEIGHT),
}

_LIST_FIELDS = {
    "float_data": np.float32,
    "double_data": np.float64,
    "int64_data": np.int64,
    "uint64_data": np.uint64,
    "int32_data": np.int32,
}


def parse_model(path: Path) -> ModelProto:
    try:
        with path.open("rb") as file:
            if (size := os.fstat(file.fileno()).st_size) > MAX_FILE_BYTES:
                raise GeError(f"the file has {size:,} bytes, above the limit of 2 GiB for a graph file")
            return ModelProto.FromString(without_weights(file, size, _ROUTES, _span_entry, ("model",)))
    except (DecodeError, UnicodeDecodeError):
        raise GeError("it starts as an ONNX model does, but is cut short or damaged") from None
    except OSError as error:
        raise GeError(f"cannot be read: {error.strerror}") from None


def _span_entry(offset: int, size: int) -> bytes:
    entry = StringStringEntryProto(key=_SPAN_KEY, value=f"{offset} {size}")
    return TensorProto(external_data=[entry]).SerializeToString()


class Weights:
    """Reads the tensors of the model in one file. External data must be inside that file's folder."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._files = WeightFiles(None, {})
        self._files.size(path)  # so that the weights come from the version that is parsed next

    def array(self, tensor: TensorProto) -> Array:
        """The values, read-only so that a Const need not copy them."""
        dtype, dims = data_type(tensor.data_type), list(tensor.dims)
        if dtype is DataType.DT_STRING:
            texts = [text.decode(errors="surrogateescape") for text in tensor.string_data]
            return np.array(texts, object).reshape(dims)
        stored = self._bytes(tensor, dtype)
        stored.flags.writeable = False
        return encoding.decode(stored, dtype, dims)

    def _bytes(self, tensor: TensorProto, dtype: DataType) -> Array:
        entries = {entry.key: entry.value for entry in tensor.external_data}
        if tensor.data_location == TensorProto.EXTERNAL:
            return self._external(entries, dtype, math.prod(tensor.dims))
        if _SPAN_KEY in entries:
            offset, length = map(int, entries[_SPAN_KEY].split())
            return self._files.read(Span(self._path, offset, min(length, self._files.size(self._path))))
        for field, held_as in _LIST_FIELDS.items():
            if listed := getattr(tensor, field):
                values = np.array(listed, held_as)
                if values.dtype.kind != "f":
                    # Narrower types, the half floats among them, are listed as their bits.
                    values = values.astype(f"u{max(dtypes.bits(dtype) // 8, 1)}")
                return np.frombuffer(values.tobytes(), np.uint8)
        return np.frombuffer(tensor.raw_data, np.uint8)

    def _external(self, entries: dict[str, str], dtype: DataType, count: int) -> Array:
        location = entries.get("location", "")
        offset = int(entries.get("offset") or 0)
        length = int(entries.get("length") or dtypes.byte_size(dtype, count))
        size = self._files.size(path := self._find(location))
        if not 0 <= offset <= offset + length <= size:
            wanted = f"bytes {offset:,} to {offset + length:,} of {location!r}"
            raise GeError(f"its data are {wanted}, which has {size:,} bytes")
        return self._files.read(Span(path, offset, length))

    def _find(self, location: str) -> Path:
        folder = self._path.parent.resolve()
        path = (folder / location).resolve()
        # In a model hub's cache, the model and its data are both links into one other folder.
        if not (path.is_relative_to(folder) or path.is_relative_to(self._path.resolve().parent)):
            raise GeError(f"its data file {location!r} lies outside the model's folder")
        if not path.is_file():
            raise GeError(f"its data file {location!r} is missing from {folder}")
        return path
