"""Which ports carry state: a Variable or a RefData itself, and not only its value.

What such a port holds depends on when it is read, so no pass may move, merge or share its readers.
"""

from collections.abc import Collection, Iterable

from ..error import UnsupportedError
from ..graph import Graph, Node, Port
from ..graph.layouts import declared_layout
from ..graph.node import STATE_TYPES
from ..graph.order import reachable, run_order
from ..registry import catalog
from ..registry.operator import grouped, locate_ports

IN_PLACE_ATTR = "_ge_run_in_place"  # on an input whose memory is written to, through views too


def mark_updated_inputs(graph: Graph) -> None:
    """Make a RefData of each input that a node may write to, as `ge.run.updateInputs` asks."""

    def aliases(node: Node) -> list[Node]:
        return [x for x in node.users if (is_view(x) or x.type == "Switch") and _reads(x, [0], node)]

    def writes(writer: Node, node: Node) -> bool:
        inner = (each for subgraph in writer.subgraphs for each in subgraph.get_all_nodes())
        return _reads(writer, written_slots(writer), node) or any(map(written_slots, inner))

    for node in graph.inputs:
        written = [x for x in reachable([node], aliases) if any(writes(user, x) for user in x.users)]
        if written:
            node.type, node.attrs[IN_PLACE_ATTR] = "RefData", True
        if (view := next(filter(is_view, written), None)) and (
            layout := declared_layout(node.output_descs[0])
        ):
            raise UnsupportedError(f"{node} holds {layout}, so a write cannot reach it through {view}")


def is_view(node: Node) -> bool:
    operator = catalog.find(node)
    return operator is not None and operator.is_view


def _reads(reader: Node, slots: Iterable[int], node: Node) -> bool:
    return any(source and source.node is node for at in slots for source in reader.inputs[at : at + 1])


def state_ports(graph: Graph, also: Collection[Node] = ()) -> dict[Port, Node]:
    """The ports of `graph` that may carry state, each with the node that the state comes from.

    That is a Variable, a RefData, one of `also`, or a node that passes state to its subgraphs, since they may
    return any of it.
    """
    owners: dict[Port, Node] = {}
    if not also and not any(node.type in STATE_TYPES for node in graph.nodes):
        return owners
    for node in run_order(graph.nodes):
        read = {slot: owners[source] for slot, source in enumerate(node.inputs) if source in owners}
        if node.type in STATE_TYPES or node in also or (read and node.subgraphs):
            owners.update(dict.fromkeys(node.outputs, node))
        elif read:
            passed = {0: 0, 1: 0} if node.type == "Switch" else updated_slots(node)
            if 0 in read and IN_PLACE_ATTR in read[0].attrs and is_view(node):
                passed = {0: 0}
            owners.update({Port(node, output): read[slot] for output, slot in passed.items() if slot in read})
    return owners


def updated_slots(node: Node) -> dict[int, int]:
    """For each output slot that updates an input in place, the slot of that input."""
    if (operator := catalog.find(node)) is None or not operator.in_place:
        return {}
    inputs = grouped(range(len(node.inputs)), operator.input_slots(node))
    outputs = grouped(range(len(node.outputs)), locate_ports(operator.outputs, node.output_names, "output"))
    return {
        written: source
        for output, input in operator.in_place.items()
        for written, source in zip(_listed(outputs[output]), _listed(inputs[input]), strict=False)
    }


def written_slots(node: Node) -> dict[int, Port | None]:
    """For each input slot that the node updates in place, the output that has its new value, if any does."""
    written: dict[int, Port | None] = {at: Port(node, output) for output, at in updated_slots(node).items()}
    if (operator := catalog.find(node)) is not None and operator.updates:
        inputs = grouped(range(len(node.inputs)), operator.input_slots(node))
        written |= {
            at: None for name in operator.updates for at in _listed(inputs[operator.input_index[name]])
        }
    return written


def _listed(slots: int | list[int] | None) -> list[int]:
    return [] if slots is None else [slots] if isinstance(slots, int) else slots
