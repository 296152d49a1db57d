"""Declaring operators: signatures, shape rules and kernels."""

from . import holds, infer
from .catalog import kernel, reg_op
from .declarations import Attr, DynamicInput, DynamicOutput, Input, OptionalInput, Output, Subgraph
from .site import Site
from .spec import Spec
from .typesets import TensorType

__all__ = [
    "Attr",
    "DynamicInput",
    "DynamicOutput",
    "Input",
    "OptionalInput",
    "Output",
    "Site",
    "Spec",
    "Subgraph",
    "TensorType",
    "holds",
    "infer",
    "kernel",
    "reg_op",
]
