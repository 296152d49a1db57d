"""A graph as a readable listing, one line a node."""

from collections.abc import Iterator
from typing import Any

from ...error import GeError
from ...graph import DataType, Graph, Node, Tensor, TensorDesc
from ...graph.casting import widen
from ...graph.order import run_order
from ...graph.shape import describe
from ...registry import catalog
from ...wording import one_line

_SHOWN_VALUES = 6


def listing(graph: Graph) -> str:
    return "\n".join("".join(_lines(member)) for member in graph.walk())


def _lines(graph: Graph) -> Iterator[str]:
    yield f'graph("{one_line(graph.name)}"):\n'
    try:
        nodes = run_order(graph.nodes)
    except GeError:
        nodes = graph.nodes  # still list a graph with a cycle, so that the user can find it
    for node in nodes:
        if node.type != "NetOutput" or node.control_inputs:
            yield f"  {one_line(_line(node))}\n"
    yield f"  return ({one_line(', '.join(f'%{port}' for port in graph.outputs))})\n"


def _line(node: Node) -> str:
    operator = catalog.find(node)
    declared = [attr.name for attr in operator.attrs] if operator else sorted(node.attrs)
    sources = zip(node.input_names, node.inputs, strict=True)
    groups = {
        "inputs": [f"{name}=%{source}" for name, source in sources if source is not None],
        "after": [f"%{other.name}" for other in node.control_inputs],
        "subgraphs": [graph.name for graph in node.subgraphs],
        "attrs": [
            f"{key}={abridged(node.attrs[key])}" for key in declared if key in node.attrs and key[:1] != "_"
        ],
    }
    details = "".join(f" {title}=({', '.join(parts)})" for title, parts in groups.items() if parts)
    return f"%{node.name} = {node.type}{details}"


def abridged(value: Any) -> str:
    """An attribute's value in short form."""
    if isinstance(value, Tensor):
        return f"{describe(value.data_type, value.shape)} {_first_values(value)}".rstrip()
    if isinstance(value, TensorDesc):
        return describe(value.data_type, value.shape)
    if isinstance(value, list):
        return f"[{', '.join(map(abridged, value))}]"
    if isinstance(value, float):
        return f"{value:.7g}"
    return value.name if isinstance(value, DataType) else repr(value)[:200]


def _first_values(tensor: Tensor) -> str:
    """The start of a tensor's values, or nothing if it has none that can be read."""
    try:
        array = tensor.numpy()
    except GeError:
        return ""
    shown = [abridged(value) for value in widen(array.flat[:_SHOWN_VALUES]).tolist()]
    return "{" + ", ".join(shown + ["..."] * (array.size > _SHOWN_VALUES)) + "}"
