"""The values of an ONNX tensor, wherever the model keeps them."""

import math
from pathlib import Path

import numpy as np
from onnx import TensorProto

from ...error import GeError
from ...graph import DataType, dtypes, encoding
from ...graph.dtypes import Array
from ..graphs.weights import WeightFiles
from .parsing import IN_MODEL_FILE
from .types import data_type

_LISTS = {
    "float_data": np.float32,
    "double_data": np.float64,
    "int64_data": np.int64,
    "uint64_data": np.uint64,
    "int32_data": np.int32,
}


class Weights:
    """Reads the tensors of the model in one file. External data must lie inside that file's folder."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._files = WeightFiles(None, {})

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
        notes = {entry.key: entry.value for entry in tensor.external_data}
        if tensor.data_location == TensorProto.EXTERNAL:
            return self._external(notes, dtype, math.prod(tensor.dims))
        if IN_MODEL_FILE in notes:
            # Read rather than mapped: a model is often exported again over the file that it came from.
            offset, length = map(int, notes[IN_MODEL_FILE].split())
            return np.fromfile(self._path, np.uint8, min(length, self._path.stat().st_size), offset=offset)
        for field, held_as in _LISTS.items():
            if listed := getattr(tensor, field):
                values = np.array(listed, held_as)
                if values.dtype.kind != "f":
                    # Narrower types, the half floats among them, are listed as their bits.
                    values = values.astype(f"u{max(dtypes.bits(dtype) // 8, 1)}")
                return np.frombuffer(values.tobytes(), np.uint8)
        return np.frombuffer(tensor.raw_data, np.uint8)

    def _external(self, notes: dict[str, str], dtype: DataType, count: int) -> Array:
        location = notes.get("location", "")
        offset = int(notes.get("offset") or 0)
        length = int(notes.get("length") or dtypes.byte_size(dtype, count))
        whole = self._files.content(self._find(location))
        if not 0 <= offset <= offset + length <= whole.size:
            wanted = f"bytes {offset:,} to {offset + length:,} of {location!r}"
            raise GeError(f"its data are {wanted}, which has {whole.size:,} bytes")
        stored = whole[offset : offset + length]
        return stored.copy() if offset % dtypes.to_numpy(dtype).alignment else stored

    def _find(self, location: str) -> Path:
        folder = self._path.parent.resolve()
        path = (folder / location).resolve()
        # In a model hub's cache, the model and its data are both links into one other folder.
        if not (path.is_relative_to(folder) or path.is_relative_to(self._path.resolve().parent)):
            raise GeError(f"its data file {location!r} lies outside the model's folder")
        if not path.is_file():
            raise GeError(f"its data file {location!r} is missing from {folder}")
        return path
