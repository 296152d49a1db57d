"""Adding the nodes that convert a tensor at the edge of a graph."""

from collections.abc import Sequence
from typing import Any

from ...compiler.inference import Inference
from ...error import GeError
from ...graph import DataType, Format, Graph, Layout, Port
from ...graph.order import reachable, run_order
from ...registry import Spec
from ...registry.nodes import make_node
from ...registry.reserved import as_built_in

BLOCKED = Format.FORMAT_NC1HWC0


def appended(graph: Graph, source: Port, type: str, counts: Sequence[int] = (), **attrs: Any) -> Port:
    """The first output of a new node that reads `source`, and is named after it."""
    taken, name = {node.name for node in graph.nodes}, f"{source.node.name}_{type}"
    while name in taken:
        name += "_"
    attrs |= as_built_in(type)
    return Port(graph.add_node(make_node(type, name, [source], attrs, output_counts=counts)))


def cast_to(graph: Graph, source: Port, own: DataType, wanted: DataType) -> Port:
    is_needed = wanted not in (own, DataType.DT_UNDEFINED)
    return appended(graph, source, "Cast", dst_type=wanted) if is_needed else source


def declared(graph: Graph, port: Port) -> Spec:
    """What `port` holds for the inputs as they are declared."""
    inference = Inference()
    for node in run_order(reachable([port.node], lambda node: node.producers)):
        inference.visit_node(node)
    return inference[port]


def blocked_layout(shape: Sequence[int], format: Format, what: str) -> Layout:
    if len(shape) != 4:
        raise GeError(f"{what} is {list(shape)}, but only a tensor of four dims can be laid out as NC1HWC0")
    return Layout(BLOCKED, format if format is Format.FORMAT_NHWC else Format.FORMAT_NCHW, tuple(shape))
