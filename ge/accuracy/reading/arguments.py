"""Turning an argument of `compare`, which may be arrays or a path, into a `Dump`."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from ...error import GeError
from ...formats.dumps.dumped import Dump, DumpedTensor, Place
from ...formats.dumps.names import keyed_tensor
from ...formats.dumps.reader import read_dump
from ...formats.tensors.stored_tensor import StoredTensor
from ...graph import Tensor


def as_dump(
    value: Any,
    name: str,
    graph_name: str | None = None,
    step: int | None = None,
    device_id: int | None = None,
) -> Dump:
    """`value` is a path, a `Dump`, one tensor, a list of outputs, or a dict with the keys of an .npz."""
    if isinstance(value, Dump):
        return value
    if isinstance(value, str | os.PathLike):
        return read_dump(value, graph_name, step=step, device_id=device_id)
    if isinstance(value, Mapping):
        tensors = [keyed_tensor(str(key), _in_memory(value[key], f"{name}[{key!r}]")) for key in value]
        return Dump(name, tensors, is_keyed=True)
    if isinstance(value, list | tuple) and all(isinstance(x, Tensor | np.ndarray) for x in value):
        return Dump(
            name,
            [DumpedTensor(Place("output", i), _in_memory(x, f"{name}[{i}]")) for i, x in enumerate(value)],
        )
    return Dump(name, [DumpedTensor(Place("node_output", 0, "tensor"), _in_memory(value, name))], single=True)


def _in_memory(value: Any, name: str) -> StoredTensor:
    if isinstance(value, Tensor):
        return StoredTensor.of(value.numpy(), name, value.get_tensor_desc())
    try:
        array = np.asarray(value)
    except ValueError as error:
        raise GeError(f"{name} is not a tensor: {error}") from None
    if array.dtype == object and not all(isinstance(element, str | bytes) for element in array.flat):
        raise TypeError(
            f"{name} must be an array, a Tensor, a list or dict of them, or a path, not {value!r:.60}"
        )
    return StoredTensor.of(array, name)
