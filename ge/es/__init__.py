"""The eager style of building graphs: call a function for each operator, and get its outputs."""

from .graph_builder import GraphBuilder
from .tensor_holder import TensorHolder

__all__ = ["GraphBuilder", "TensorHolder"]
