"""Merging small constants that are equal, once for a graph, so that no signature infers them again.

Exporters write a constant for each reader, and these are half of a model's nodes.
"""

from collections.abc import Callable, Hashable

from ...graph import Format, Graph, Node, Port, Tensor
from ...graph.node import CONST_TYPES
from ...registry.spec import SMALL

_MAX_INPUTS = 16  # of a reader: each merge searches them


def merge_equal_constants(graph: Graph, observed: Callable[[Node], bool]) -> Graph:
    """Subgraphs are left as they are, and so is a constant that is observed or has a control edge."""
    awaited = {other for node in graph.nodes for other in node.control_inputs}
    first: dict[Hashable, Node] = {}
    for node in graph.nodes:
        if node.type not in CONST_TYPES or node.inputs or node.control_inputs or node in awaited:
            continue
        if (key := _key(node)) is None or observed(node) or not node.use_counts:
            continue
        if (kept := first.setdefault(key, node)) is not node and all(map(_is_plain_reader, node.users)):
            for user in node.users:
                for slot, source in enumerate(user.inputs):
                    if source is not None and source.node is node:
                        user.connect(slot, Port(kept, source.slot))
            graph.remove_node(node)
    return graph


def _key(node: Node) -> Hashable:
    value = node.attrs.get("value")
    if not isinstance(value, Tensor) or (array := value.held_array) is None or len(node.output_descs) != 1:
        return None
    formats = {value.get_format(), node.output_descs[0].format}
    if array.size > SMALL or array.dtype.hasobject or formats != {Format.FORMAT_ND}:
        return None
    return value.data_type, tuple(value.shape), array.tobytes()


def _is_plain_reader(node: Node) -> bool:
    return node.type != "NetOutput" and len(node.inputs) <= _MAX_INPUTS
