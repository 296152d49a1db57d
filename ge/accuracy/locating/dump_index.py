"""Matching the tensors of a dump with the ports of the user's graph."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from ...formats.dumps.dumped import Dump, DumpedTensor
from ...formats.dumps.names import flattened
from ...graph import DataType, Graph, Node, Port, dtypes
from ...graph.node import INPUT_TYPES
from ...session.dumping import original_of
from .replay import kind_of


@dataclass
class DumpedRun:
    """The tensors of one execution of one graph. The graph's outputs are what its NetOutput read."""

    written: dict[Port, DumpedTensor] = field(default_factory=dict)
    read: dict[tuple[Node, int], DumpedTensor] = field(default_factory=dict)
    fed: dict[Node, DumpedTensor] = field(default_factory=dict)

    def copies(self, port: Port) -> Iterator[DumpedTensor]:
        """Every copy of a port's value: the node's own, then its readers', the widest type first."""
        if port in self.written:
            yield self.written[port]
        readers = port.node.get_out_data_nodes_and_port_indexes(port.slot) if self.read else []
        yield from sorted((self.read[each] for each in readers if each in self.read), key=_narrowness)

    def best_copy(self, port: Port) -> DumpedTensor | None:
        return self.fed.get(port.node) or next(self.copies(port), None)


class DumpIndex:
    """The tensors of a dump, by graph, execution and port. `unmatched` has those that belong to no node."""

    def __init__(self, graph: Graph, dump: Dump) -> None:
        self.unmatched: list[DumpedTensor] = []
        self._root = graph
        self._runs: dict[Graph, dict[int, DumpedRun]] = defaultdict(lambda: defaultdict(DumpedRun))
        self._graph_of = {node: each for each in graph.walk() for node in each.nodes}
        self._named: dict[tuple[str, bool], list[Node]] = defaultdict(list)
        for node in self._graph_of:
            self._named[node.name, True].append(node)
            self._named[flattened(node.name), False].append(node)
        self._fused: set[str | None] = set()
        self._add_boundary(dump.tensors)
        self._add_outputs([*dump.tensors, *dump.damaged])
        self._add_inputs(dump.tensors)

    def runs(self, graph: Graph) -> list[DumpedRun]:
        if graph is self._root:
            return [self._runs[graph][0]]
        runs = [run for _, run in sorted(self._runs[graph].items())]
        if any(node.type == "Switch" for node in graph.nodes):
            # The tensors of a node that was skipped in some calls cannot be matched with the calls.
            counts = Counter(port for run in runs for port in run.written)
            for run in runs:
                run.written = {at: x for at, x in run.written.items() if counts[at] == len(runs)}
                run.read = {}
        return runs

    def subgraph_of(self, node: Node) -> str | None:
        return None if (graph := self._graph_of[node]) is self._root else graph.name

    def _add_boundary(self, tensors: Sequence[DumpedTensor]) -> None:
        run, inputs, sink = self._runs[self._root][0], self._root.inputs, self._root.net_output
        outputs = [(sink, slot) for slot, source in enumerate(sink.inputs) if source] if sink else []
        for tensor in tensors:
            role, index = tensor.place.role, tensor.place.index
            if role == "input" and index < len(inputs):
                run.fed[inputs[index]] = tensor
            elif role == "output" and index < len(outputs):
                run.read[outputs[index]] = tensor
            elif role in ("input", "output"):
                self.unmatched.append(tensor)

    def _add_outputs(self, tensors: Sequence[DumpedTensor]) -> None:
        for tensor in (each for each in tensors if each.place.role == "node_output"):
            if (port := self._port(tensor)) is None:
                self.unmatched.append(tensor)
            elif not _is_mask(port, tensor):
                # A conversion after a node may claim the same origin, so the first in run order counts.
                self._run(port.node, tensor).written.setdefault(port, tensor)

    def _port(self, tensor: DumpedTensor) -> Port | None:
        place, node = tensor.place, self._node(tensor)
        own = Port(node, place.index) if node and place.index < len(node.output_names) else None
        if place.original is None or (own and place.original == original_of(own)):
            return own
        name, slot = place.original
        origin = self._find(name, True, tensor)
        if origin is None or origin is not node:
            self._fused.add(place.node)
        return Port(origin, slot) if origin and slot < len(origin.output_names) else None

    def _add_inputs(self, tensors: Sequence[DumpedTensor]) -> None:
        executions: dict[tuple[Node, int], list[DumpedTensor]] = defaultdict(list)
        for tensor in (each for each in tensors if each.place.role == "node_input"):
            if node := self._node(tensor):
                executions[node, tensor.place.iteration].append(tensor)
        for (node, _), inputs in executions.items():
            # A device may change a type's version, and leaves out the inputs that are not connected.
            sources = [(slot, source) for slot, source in enumerate(node.inputs) if source]
            place = inputs[0].place
            if len(inputs) != len(sources) or not (place.op_type or node.type).startswith(node.type):
                continue
            run = self._run(node, inputs[0])
            for (slot, source), tensor in zip(sources, inputs, strict=True):
                if place.node not in self._fused:
                    run.read[node, slot] = tensor
                elif source.node.type in INPUT_TYPES and source.node not in run.fed:
                    # Fusion may have rewritten the weights, but not what the user fed.
                    run.written.setdefault(source, tensor)

    def _run(self, node: Node, tensor: DumpedTensor) -> DumpedRun:
        return self._runs[self._graph_of[node]][tensor.place.iteration]

    def _node(self, tensor: DumpedTensor) -> Node | None:
        name = tensor.place.node or ""
        if (name, True) in self._named or tensor.exact_name:
            return self._find(name, True, tensor)
        return self._find(flattened(name), False, tensor)

    def _find(self, name: str, is_exact: bool, tensor: DumpedTensor) -> Node | None:
        """The one node that a name can mean. Only a manifest tells which graph a node is in."""
        nodes, place = self._named.get((name, is_exact), []), tensor.place
        if len(nodes) > 1 and tensor.graph and tensor.exact_name:
            nodes = [node for node in nodes if self.subgraph_of(node) == place.subgraph]
        elif len(nodes) > 1 and is_exact and not place.iteration and nodes[0].type in INPUT_TYPES:
            # The graph's own inputs come before any subgraph runs.
            nodes = [node for node in nodes if self._graph_of[node] is self._root]
        return nodes[0] if len(nodes) == 1 else None


def _is_mask(port: Port, tensor: DumpedTensor) -> bool:
    """A chip gives a pool's argmax as a bit mask, which only its own gradient kernel can read."""
    is_argmax = port.slot > 0 and kind_of(port.node) == "pool"
    return is_argmax and getattr(tensor.content, "dtype", None) is DataType.DT_UINT16


def _narrowness(tensor: DumpedTensor) -> int:
    return 0 if isinstance(tensor.content, Exception) else -dtypes.bits(tensor.content.dtype)
