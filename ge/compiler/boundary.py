"""How values pass between a node and the subgraphs that it calls."""

from typing import Any

from ..error import GeError
from ..graph import Graph, Node, Port

_PARENT_INDEX = "_parent_node_index"


def argument_indexes(graph: Graph, parent: Node, count: int) -> dict[Node, int]:
    """Which of the `count` arguments each Data node of `graph` reads."""
    indexes = {}
    for position, node in enumerate(graph.inputs):
        index: Any = node.attrs.get("index", position)
        if isinstance(slot := node.attrs.get(_PARENT_INDEX), int):
            # The arguments are the parent's last inputs, except that slot 0 stands for For's counter.
            index = slot and slot - (len(parent.inputs) - count)
        if not isinstance(index, int) or not 0 <= index < count:
            raise GeError(f"{node} of {graph} reads argument {index}, but there are {count}")
        indexes[node] = index
    return indexes


def result_ports(graph: Graph) -> list[Port]:
    """The outputs of `graph` in the order of its parent's."""
    if (sink := graph.net_output) is None:
        return []
    connected = [(source, desc) for source, desc in zip(sink.inputs, sink.input_descs, strict=True) if source]
    slots = [desc.attrs.get(_PARENT_INDEX, position) for position, (_, desc) in enumerate(connected)]
    if not all(isinstance(slot, int) for slot in slots) or sorted(slots) != list(range(len(slots))):
        raise GeError(f"the outputs of {graph} go to outputs {slots} of its parent, not to each once")
    return [connected[slots.index(slot)][0] for slot in range(len(slots))]
