"""A copy of the user's graph in which every edge stands for one value."""

from contextlib import suppress

from ...compiler.aliasing import state_ports, updated_slots
from ...compiler.passes.dead_nodes import remove_dead_nodes
from ...error import GeError
from ...formats.weights import attach_weights, is_external
from ...graph import Graph, Node, Port
from ...graph.node import INPUT_TYPES
from ...graph.order import run_order
from .replay import called_by


def prepared(graph: Graph, weights_dir: str | None) -> tuple[Graph, dict[Node, str], set[Port]]:
    """The copy, with its nodes in run order; the error for each unreadable weight; the ports with state."""
    if graph.why_unrunnable:
        raise GeError(graph.why_unrunnable)
    graph = remove_dead_nodes(graph.copy())
    states = set()
    for each in graph.walk():
        # Data keep their stored order, which may be all that numbers them.
        order = run_order([*(node for node in each.nodes if node.type in INPUT_TYPES), *each.nodes])
        each.node_set = dict.fromkeys(sorted(order, key=lambda node: node.type == "NetOutput"))
        states |= _follow_writes(each)
    return graph, _attach_readable_weights(graph, weights_dir), states


def _follow_writes(graph: Graph) -> set[Port]:
    """Connect each reader of a Variable or a RefData to the node that last wrote to it."""
    owners = {port: owner for port, owner in state_ports(graph).items() if not owner.subgraphs}
    latest: dict[Node, Port] = {}
    on_branch: set[Node] = set()  # their readers keep their edges, which tell whether they run
    for node in graph.nodes:
        read = {slot: source for slot, source in enumerate(node.inputs) if source and source in owners}
        for slot, source in read.items():
            if node.type == "Switch" or source.node in on_branch:
                on_branch.add(node)
            if source.node not in on_branch:
                node.connect(slot, latest.get(owners[source], source))
        written = {slot: Port(node, output) for output, slot in updated_slots(node).items()} if read else {}
        writes_inside = bool(read) and any(map(updated_slots, called_by([node])))
        for slot, source in read.items():
            if writes_inside or (slot in written and node in on_branch):
                # No one port holds the value from here on.
                unknown = Node((state := owners[source]).name, "Variable")
                latest[state] = unknown.add_output("y", state.output_descs[0])
            elif slot in written:
                latest[owners[source]] = written[slot]
    return set(owners)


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
