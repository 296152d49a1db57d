"""Reading a large binary ModelDef, each weight straight from the file into its array."""

import os
from pathlib import Path

import numpy as np
from google.protobuf.message import DecodeError

from ....graph import Graph
from ....graph.dtypes import Array
from ...schemas import ge_ir_pb2 as ir
from ...schemas import outline_pb2 as outline
from ...wire import WEIGHT, without_weights
from .reader import read_models
from .value_reader import ValueReader

_ROUTES = {
    "model": {7: "graph"},
    "graph": {6: "node"},
    "node": {10: "entry"},
    "entry": {2: "attribute"},
    "attribute": {12: "tensor"},
    "tensor": {2: WEIGHT},
}


class _Weights(ValueReader):
    """Finds a weight by the key that replaced its bytes. Keys are random, so no file can contain one."""

    def __init__(self) -> None:
        super().__init__()
        self.by_key: dict[bytes, Array] = {}

    def tensor_data(self, tensor: ir.TensorDef) -> bytes | Array:
        return self.by_key.get(tensor.data, tensor.data)


def read_large_model(path: Path) -> Graph | None:
    """The graph, or None if the file is not a valid ModelDef with large weights."""
    weights = _Weights()

    def take(offset: int, size: int) -> bytes:
        key, data = os.urandom(16), np.empty(size, np.uint8)
        if file.readinto(data.data) != size:
            raise DecodeError
        data.setflags(write=False)
        weights.by_key[key] = data
        return ir.TensorDef(data=key).SerializeToString()

    try:
        with path.open("rb") as file:
            rest = without_weights(file, os.fstat(file.fileno()).st_size, _ROUTES, take, ("model",))
        return read_models([(outline.Model.FromString(rest), weights)]) if weights.by_key else None
    except (DecodeError, OSError):
        return None
