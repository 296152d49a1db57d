"""A copy of the user's graph in which every edge stands for one value."""

from contextlib import suppress

from ...compiler.passes.dead_nodes import remove_dead_nodes
from ...error import GeError
from ...formats.graphs.weights import attach_weights, is_external
from ...graph import Graph, Node, Port
from ...graph.node import INPUT_TYPES, STATE_TYPES
from ...graph.order import run_order
from ...registry import catalog
from .replay import called_by


def prepared(graph: Graph, weights_dir: str | None) -> tuple[Graph, dict[Node, str], set[Port]]:
    """The copy, its nodes in run order; why each unreadable weight is so; and the ports that carry state."""
    if graph.why_unrunnable:
        raise GeError(graph.why_unrunnable)
    graph = remove_dead_nodes(graph.copy())
    states = set()
    for each in graph.walk():
        each.node_set = dict.fromkeys(_in_run_order(each))
        states |= _follow_writes(each)
    return graph, _attach_readable_weights(graph, weights_dir), states


def _in_run_order(graph: Graph) -> list[Node]:
    """Data keep their stored order, which may be all that numbers them."""
    inputs = [node for node in graph.nodes if node.type in INPUT_TYPES]
    return sorted(run_order([*inputs, *graph.nodes]), key=lambda node: node.type == "NetOutput")


def _follow_writes(graph: Graph) -> set[Port]:
    """Connect each reader of a Variable or a RefData to the node that last wrote to it."""
    owner: dict[Port, Node] = {}
    latest: dict[Node, Port] = {}
    for node in graph.nodes:
        if node.type in STATE_TYPES:
            owner[Port(node)], latest[node] = node, Port(node)
        states = {slot: owner[source] for slot, source in enumerate(node.inputs) if source in owner}
        for slot, state in states.items():
            node.connect(slot, latest[state])
        for output, slot in _writes(node).items() if states else ():
            if slot in states:
                owner[Port(node, output)], latest[states[slot]] = states[slot], Port(node, output)
        if states and any(map(_writes, called_by([node]))):
            for state in states.values():
                # No port holds what a subgraph has left in it.
                latest[state] = Node(state.name, "Variable").add_output("y", state.output_descs[0])
    return set(owner)


def _writes(node: Node) -> dict[int, int]:
    operator = catalog.find(node.type)
    return dict(operator.in_place) if operator else {}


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
