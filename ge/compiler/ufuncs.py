"""Nodes that are one call of a numpy ufunc, so that a plan can choose their output buffer."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..graph import DataType, dtypes
from ..graph.dtypes import Array
from ..registry import Site
from . import buffers

_FLOATS = (DataType.DT_FLOAT, DataType.DT_DOUBLE)
_NUMBERS = (*_FLOATS, DataType.DT_INT32, DataType.DT_INT64)

# Only exactly rounded functions, whose results cannot depend on which of its loops numpy picks.
UFUNCS: dict[str, tuple[np.ufunc, tuple[DataType, ...]]] = {
    "Add": (np.add, _NUMBERS),
    "Sub": (np.subtract, _NUMBERS),
    "Mul": (np.multiply, _NUMBERS),
    "Div": (np.divide, _FLOATS),
    "RealDiv": (np.divide, _FLOATS),
    "Neg": (np.negative, _NUMBERS),
    "Abs": (np.absolute, _NUMBERS),
    "Square": (np.square, _NUMBERS),
    "Sqrt": (np.sqrt, _FLOATS),
}


@dataclass(frozen=True, slots=True)
class UfuncKernel:
    """A kernel whose result is always contiguous, and shares no memory with its operands."""

    ufunc: np.ufunc
    shape: tuple[int, ...]
    dtype: np.dtype[Any]

    def __call__(self, *arrays: Array) -> tuple[Array]:
        return (self.ufunc(*arrays, buffers.empty(self.shape, self.dtype)),)

    def overwriting(self, operand: int, *arrays: Array) -> tuple[Array]:
        return (self.ufunc(*arrays, arrays[operand]),)


def ufunc_kernel(site: Site) -> UfuncKernel | None:
    if site.node.type not in UFUNCS or site.settings.kernels == "reference":
        return None
    (ufunc, types), result = UFUNCS[site.node.type], site.output
    if result.dtype in types and all(spec and spec.dtype is result.dtype for spec in site.inputs):
        return UfuncKernel(ufunc, result.shape, dtypes.to_numpy(result.dtype))
    return None
