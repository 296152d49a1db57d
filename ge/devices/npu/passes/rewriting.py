"""What the passes share: walking a graph with its inferred types, and putting conversions on its edges."""

import itertools
from collections.abc import Hashable, Iterator, Mapping
from typing import Any

from ....compiler.inference import Inference
from ....error import GeError
from ....graph import Graph, Node, Port
from ....graph.limits import MAX_NODES
from ....graph.node import INPUT_TYPES, STATE_TYPES
from ....graph.order import run_order
from ....registry.nodes import make_node
from .. import marks


def separate_subgraphs(graph: Graph) -> Graph:
    """Give each caller its own copy of a subgraph, since each is compiled for its caller's types."""
    called: set[Graph] = set()
    count = 0
    for each in graph.walk():
        if (count := count + len(each.nodes)) > MAX_NODES:
            raise GeError(f"with a subgraph for each call, {graph} passes the limit of {MAX_NODES:,} nodes")
        for node in each.nodes:
            for role, subgraph in enumerate(node.subgraphs):
                node.subgraphs[role] = subgraph.copy() if subgraph in called else subgraph
                called.add(subgraph)
    return graph


class Rewriter:
    """One pass over a graph and its subgraphs. `before` is what was inferred ahead of any change."""

    def __init__(self, graph: Graph) -> None:
        self.before = Inference().visit(graph)
        self.current = self._root = graph
        self._names = {node.name for node in graph.get_all_nodes()}
        self._has_state = any(node.type in STATE_TYPES for node in self.before.sites)
        self._numbers = itertools.count(sum(marks.INSERTED in node.attrs for node in self.before.sites))
        self._state: set[Node] = set()
        self._conversions: dict[tuple[Port, Hashable], Node] = {}

    def nodes(self) -> Iterator[Node]:
        """Every node in run order, but for branches that cannot take these shapes and so must not run."""
        for self.current in list(self._root.walk()):  # noqa: B020
            if all(node in self.before.outputs for node in self.current.nodes):
                for node in run_order(self.current.nodes):
                    if self._may_give_state(node):
                        self._state.add(node)
                    yield node

    def passes_state(self, node: Node) -> bool:
        """Whether an output of the node may be a Variable or a RefData itself, and not only its value."""
        return node in self._state

    def convert(self, reader: Node, slot: int, type: str, attrs: Mapping[str, Any], key: Hashable) -> Node:
        """Put a node of `type` on an input. Readers that ask for the same `key` of one source share it."""
        source = reader.inputs[slot]
        assert source is not None
        if (node := self._conversions.get((source, key))) is None:
            node = make_node(type, self._name(type), [source], {**attrs, marks.INSERTED: True})
            node.attrs[marks.ENGINE] = marks.AI_CORE
            self.current.add_node(node)
            if source.node in self._state:
                # State must be read when the reader would have read it: after all else that it waits for.
                awaited = reader.control_inputs if reader.type == "Merge" else reader.producers
                node.set_control_inputs(other for other in awaited if other is not source.node)
            else:
                self._conversions[source, key] = node
        reader.connect(slot, Port(node))
        return node

    def _name(self, type: str) -> str:
        names = (f"trans_{type}_{number}" for number in self._numbers)
        return next(name for name in names if name not in self._names)

    def _may_give_state(self, node: Node) -> bool:
        if not self._has_state or node.type in STATE_TYPES:
            return self._has_state
        if node.subgraphs or node.type in INPUT_TYPES:
            return bool(node.subgraphs) or self.current is not self._root
        site = self.before.sites[node]
        ports = [site.operator.inputs[index].name for index in site.operator.in_place.values()]
        slots = [0] if node.type == "Switch" else site.connected_slots(*ports)
        return any((source := node.inputs[slot]) and source.node in self._state for slot in slots)
