"""The in-memory graph: types, shapes, tensors, nodes and edges. It knows nothing of operators or files."""

from .attrs import NamedAttrs
from .desc import TensorDesc
from .element_map import ElementMap
from .graph import Graph
from .layouts import Layout
from .node import Node, Port
from .printing import format_tensor
from .shape import Shape
from .tensor import Tensor
from .types import DataType, DumpFormat, Format, Placement

__all__ = [
    "DataType",
    "DumpFormat",
    "ElementMap",
    "Format",
    "Graph",
    "Layout",
    "NamedAttrs",
    "Node",
    "Placement",
    "Port",
    "Shape",
    "Tensor",
    "TensorDesc",
    "format_tensor",
]
