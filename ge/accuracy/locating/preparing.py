"""A copy of the user's graph in which every edge stands for one value."""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple, TypeAlias

from ...compiler.aliasing import IN_PLACE_ATTR, mark_updated_inputs, state_ports, written_slots
from ...compiler.passes.dead_nodes import remove_dead_nodes
from ...error import GeError
from ...formats.dumps.dumped import Dump
from ...formats.weights import attach_weights, is_external
from ...graph import Graph, Node, Port
from ...graph.node import INPUT_TYPES
from ...graph.order import run_order
from ...registry.nodes import make_node
from .replay import MADE_UP_ATTR, called_by

_Branches: TypeAlias = frozenset[tuple[Port | None, int]]  # each a Switch's predicate, and one of its outputs


def prepared(graph: Graph, dump: Dump, weights_dir: str | None) -> tuple[Graph, dict[Node, str], set[Port]]:
    """The copy, with its nodes in run order; the error for each unreadable weight; the ports with state."""
    if graph.why_unrunnable:
        raise GeError(graph.why_unrunnable)
    graph = remove_dead_nodes(graph.copy())
    if (
        dump.options.get("ge.run.updateInputs") == "1" or dump.graph is None
    ):  # a device always writes in place
        mark_updated_inputs(graph)
    states = set()
    for each in graph.walk():
        # Data keep their stored order, which may be all that numbers them.
        order = run_order([*(node for node in each.nodes if node.type in INPUT_TYPES), *each.nodes])
        each.node_set = dict.fromkeys(sorted(order, key=lambda node: node.type == "NetOutput"))
        states |= _follow_writes(each, dump if each is graph else None)
    return graph, _attach_readable_weights(graph, weights_dir), states


class _Write(NamedTuple):
    position: int  # of the node, in run order
    branches: _Branches
    port: Port | None  # None if the write is inside a subgraph


def _follow_writes(graph: Graph, dump: Dump | None) -> set[Port]:
    """Connect each reader of a Variable or a RefData to the node that last wrote to it.

    `dump` tells which branches were taken, if the graph ran only once.
    """
    owners = {port: owner for port, owner in state_ports(graph).items() if not owner.subgraphs}
    if not owners:
        return set()
    branches, positions = _branches(graph), {node: position for position, node in enumerate(graph.nodes)}
    dumped = {x.place.source for x in dump.tensors if x.place.role == "node_output"} if dump else set()
    ports = (port for node in graph.nodes for port in node.outputs if (node.name, port.slot) in dumped)
    taken = {branch for port in ports for branch in _branches_of(port, branches)}
    writes: dict[Node, list[_Write]] = defaultdict(list)
    for node in graph.nodes:
        read = {slot: source for slot, source in enumerate(node.inputs) if source and source in owners}
        certain = branches[node] | taken
        for slot, source in read.items():
            state = owners[source]
            possible = (x for x in reversed(writes[state]) if not _exclude(x.branches, certain))
            if (last := next(possible, None)) is None or last.position <= positions[source.node]:
                continue
            # The new edge must still tell whether the reader runs.
            if last.port and _branches_of(source, branches) <= last.branches <= certain:
                node.connect(
                    slot, _in_shape_of(source, last.port) if IN_PLACE_ATTR in state.attrs else last.port
                )
            else:
                node.connect(slot, Node(state.name, "Variable").add_output("y", state.output_descs[0]))
        written = written_slots(node) if read else {}
        writes_inside = bool(read) and any(map(written_slots, called_by([node])))
        for slot, source in read.items():
            if writes_inside or slot in written:
                port = None if writes_inside else written[slot]
                writes[owners[source]].append(_Write(positions[node], branches[node], port))
    return set(owners)


def _in_shape_of(read: Port, written: Port) -> Port:
    """The writer and the reader may have different views. These nodes are replayed, but are in no graph."""
    shape = Port(make_node("Shape", read.node.name, [read]))
    view = Port(make_node("Reshape", written.node.name, [written, shape]))
    shape.node.attrs[MADE_UP_ATTR] = view.node.attrs[MADE_UP_ATTR] = True
    return view


def _branches(graph: Graph) -> dict[Node, _Branches]:
    """For each node, the branches that must all be taken for it to run."""
    found: dict[Node, _Branches] = defaultdict(frozenset)
    for node in graph.nodes:
        read = [_branches_of(source, found) for source in node.inputs if source]
        if node.type == "Merge" and read:
            read = [frozenset.intersection(*read)]
        found[node] = frozenset().union(*read, *(found[other] for other in node.control_inputs))
    return found


def _branches_of(port: Port, branches: Mapping[Node, _Branches]) -> _Branches:
    node = port.node
    return branches[node] | {(node.inputs[1], port.slot)} if node.type == "Switch" else branches[node]


def _exclude(first: _Branches, second: _Branches) -> bool:
    return any((predicate, 1 - slot) in second for predicate, slot in first)


def _attach_readable_weights(graph: Graph, weights_dir: str | None) -> dict[Node, str]:
    with suppress(GeError):
        attach_weights(graph, weights_dir)
    problems = {}
    for node in filter(is_external, graph.get_all_nodes()):
        alone = Graph(graph.name)
        alone.folder = graph.folder
        alone.add_node(node)
        try:
            attach_weights(alone, weights_dir)
        except GeError as error:
            problems[node] = str(error).removeprefix(f"{node}: ")
    return problems
