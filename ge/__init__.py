"""Build, run and check Ascend Graph Engine graphs with no NPU and no CANN install."""

from .error import SUCCESS, GeError, GeWarning, UnsupportedError
from .graph import DataType, Format, Graph, Placement, Shape, Tensor, TensorDesc

__all__ = [
    "SUCCESS",
    "DataType",
    "Format",
    "GeError",
    "GeWarning",
    "Graph",
    "Placement",
    "Shape",
    "Tensor",
    "TensorDesc",
    "UnsupportedError",
]
