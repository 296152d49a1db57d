"""The in-memory graph: types, shapes, tensors, nodes and edges. It knows nothing of operators or files."""

from .attrs import NamedAttrs
from .desc import TensorDesc
from .graph import Graph
from .node import Node, Port
from .shape import Shape
from .tensor import Tensor
from .types import DataType, DumpFormat, Format, Placement

__all__ = [
    "DataType",
    "DumpFormat",
    "Format",
    "Graph",
    "NamedAttrs",
    "Node",
    "Placement",
    "Port",
    "Shape",
    "Tensor",
    "TensorDesc",
]
