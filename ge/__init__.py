"""Build, run and check Ascend Graph Engine graphs with no NPU and no CANN install."""

from .error import SUCCESS, GeError, GeWarning, UnsupportedError
from .graph import (
    DataType,
    ElementMap,
    Format,
    Graph,
    Layout,
    Placement,
    Shape,
    Tensor,
    TensorDesc,
    format_tensor,
)

__all__ = [
    "SUCCESS",
    "DataType",
    "ElementMap",
    "Format",
    "GeError",
    "GeWarning",
    "Graph",
    "Layout",
    "Placement",
    "Shape",
    "Tensor",
    "TensorDesc",
    "UnsupportedError",
    "format_tensor",
]
