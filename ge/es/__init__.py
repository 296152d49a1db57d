"""The eager style of building graphs: call a function for each operator, and get its outputs."""

from . import tensor_holder  # noqa: F401 - programs may use it after `import ge.es` alone
from .graph_builder import GraphBuilder, TensorHolder

__all__ = ["GraphBuilder", "TensorHolder"]
