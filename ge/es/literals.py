"""The types of the Python numbers that stand as operands."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

from ..error import GeWarning
from ..graph import DataType, Graph, Node, Tensor, dtypes
from ..graph.dtypes import Array

_TYPES = {"b": DataType.DT_BOOL, "i": DataType.DT_INT64, "f": DataType.DT_FLOAT, "c": DataType.DT_COMPLEX64}
_DOUBLES = (DataType.DT_DOUBLE, DataType.DT_COMPLEX128)


def as_tensor(value: Any) -> Tensor:
    """Python's numbers are int64, or float32 if any is a float. Arrays keep their type."""
    if isinstance(value, Tensor | np.ndarray | np.generic):
        return value if isinstance(value, Tensor) else Tensor(value)
    try:
        array = np.asarray(value)
        return Tensor(value, data_type=_TYPES[array.dtype.kind if array.size else "i"])
    except (KeyError, ValueError):
        expected = "expected a TensorHolder, a number or a list of numbers"
        raise TypeError(f"{expected}, not {value!r:.80}") from None


def unrounded(value: Any, tensor: Tensor) -> Array | None:
    """The Python numbers as they were written, if `tensor` holds them only rounded."""
    if isinstance(value, Tensor | np.ndarray | np.generic) or not dtypes.is_inexact(tensor.data_type):
        return None
    written = np.array(value)
    return None if np.array_equal(written, tensor.numpy(), equal_nan=True) else written


def set_value(constant: Node, value: Tensor) -> None:
    constant.set_attr("value", value).update_output_desc(0, value.get_tensor_desc())


def restore_precision(graph: Graph, rounded: Mapping[Node, Array]) -> None:
    """Give back their digits to the constants that meet a float64 tensor. Warn of others that are lost."""
    from ..compiler.inference import Inference

    inference = Inference(lenient=True).visit(graph)
    for constant, written in rounded.items():
        sites = (inference.sites[user] for user in _readers(constant) if user in inference.sites)
        if any(spec and spec.dtype in _DOUBLES for site in sites for spec in site.inputs):
            set_value(constant, Tensor(written))
            continue
        held = constant.attrs["value"].numpy()
        if (lost := np.isinf(held) & np.isfinite(written) | (held == 0) & (written != 0)).any():
            message = f"{written[lost][0]} is {held[lost][0]} as a {held.dtype} constant of {graph}"
            warnings.warn(f"{message}: pass a numpy float64 to keep it", GeWarning, stacklevel=3)


def _readers(constant: Node) -> list[Node]:
    """Those whose inputs have to do with each other, unlike a graph's outputs or a subgraph's arguments."""
    return [user for user in constant.users if user.type != "NetOutput" and not user.subgraphs]
