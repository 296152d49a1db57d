"""Parsing a model file while its large weights stay on disk.

The bytes of each large tensor are replaced by a note of where they lie, and read from there later.
"""

import os
from pathlib import Path

from google.protobuf.message import DecodeError
from onnx import ModelProto, StringStringEntryProto, TensorProto

from ...error import GeError
from ...graph.limits import MAX_FILE_BYTES
from ..graphs.wire import WEIGHT, without_weights

# The key of the note, among a tensor's `external_data`. Its value is "offset length".
IN_MODEL_FILE = "ge_run.span"

_WEIGHT_FIELDS = (TensorProto.RAW_DATA_FIELD_NUMBER, TensorProto.FLOAT_DATA_FIELD_NUMBER)

_ROUTES = {
    "model": {7: "graph", 25: "function"},
    "function": {7: "node"},
    "graph": {1: "node", 5: "tensor"},
    "node": {5: "attribute"},
    "attribute": {5: "tensor", 6: "graph"},
    "tensor": dict.fromkeys(_WEIGHT_FIELDS, WEIGHT),
}


def parse_model(path: Path) -> ModelProto:
    try:
        with path.open("rb") as file:
            if (size := os.fstat(file.fileno()).st_size) > MAX_FILE_BYTES:
                raise GeError(f"the file has {size:,} bytes, above the limit of 2 GiB for a graph file")
            return ModelProto.FromString(without_weights(file, size, _ROUTES, _note, ("model",)))
    except (DecodeError, UnicodeDecodeError):
        raise GeError("it starts as an ONNX model does, but is cut short or damaged") from None
    except OSError as error:
        raise GeError(f"cannot be read: {error.strerror}") from None


def _note(offset: int, size: int) -> bytes:
    note = StringStringEntryProto(key=IN_MODEL_FILE, value=f"{offset} {size}")
    return TensorProto(external_data=[note]).SerializeToString()
