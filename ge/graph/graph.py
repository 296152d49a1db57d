"""A graph: its nodes, its inputs and outputs, and GE's interface for building and editing it."""

import os
import warnings
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Protocol, TypeAlias

from ..error import GeError, GeWarning
from .collector import collector_paused
from .desc import require_str, require_type
from .limits import MAX_NESTING
from .node import INPUT_TYPES, Node, Port, read_attr, write_attr
from .order import reachable
from .types import DumpFormat

NET_OUTPUT_NAME = "Node_Output"


class _HasNode(Protocol):
    @property
    def node(self) -> Node: ...


NodeLike: TypeAlias = Node | _HasNode
_Outputs: TypeAlias = NodeLike | tuple[NodeLike, int | str | Sequence[int]]


class Graph:
    """Nodes joined by edges. The inputs are its Data nodes, and the outputs are what its NetOutput reads."""

    def __init__(self, name: str = "graph") -> None:
        self.name = require_str("a graph's name", name)
        self.attrs: dict[str, Any] = {}
        self.node_set: dict[Node, None] = {}  # an ordered set; `nodes` also adds connected operators
        self._follows_edges = False  # operators may be connected after they were added
        self.loose_subgraphs: list[Graph] = []  # subgraphs that no node calls
        self.folder: Path | None = None  # of the file it came from, where external weights are
        self.why_unrunnable: str | None = None  # set for files that have lost what a run needs
        self.unmodelled: dict[str, bytes] = {}  # file fields that ge-run does not use, kept for saving

    def __repr__(self) -> str:
        return f"graph {self.name!r}"

    # The structure, as passes and file formats see it

    @property
    def nodes(self) -> list[Node]:
        """This graph's own nodes, in stored order, which need not be an order they can run in."""
        if self._follows_edges:
            self.node_set = reachable(self.node_set, self._neighbours)
        return list(self.node_set)

    def add_node(self, node: Node) -> Node:
        self.node_set[node] = None
        return node

    @property
    def inputs(self) -> list[Node]:
        """The Data nodes in feed order: by `index`, or as stored where that does not tell them apart."""
        nodes = [node for node in self.nodes if node.type in INPUT_TYPES]
        if have_distinct_indexes(nodes):
            nodes.sort(key=lambda node: node.attrs["index"])
        return nodes

    @property
    def net_output(self) -> Node | None:
        nodes = self.node_set if self._follows_edges else reversed(self.node_set)
        return next((node for node in nodes if node.type == "NetOutput"), None)

    @property
    def outputs(self) -> list[Port]:
        """What the graph returns. If no outputs were set, it returns every output that no node reads."""
        if (net_output := self.net_output) is not None:
            return [source for source in net_output.inputs if source is not None]
        return self.unread_ports() if self._follows_edges else []

    def unread_ports(self) -> list[Port]:
        nodes = self.nodes
        read = {source for node in nodes for source in node.inputs}
        return [port for node in nodes for port in node.outputs if port not in read]

    def walk(self) -> Iterator["Graph"]:
        """This graph, then every graph nested in it, each once and parents first."""
        found = {self: 0}
        queue = [self]
        for graph in queue:
            yield graph
            for child in graph.children():
                if child not in found:
                    found[child] = found[graph] + 1
                    queue.append(child)
                    if found[child] > MAX_NESTING:
                        raise GeError(f"subgraphs nest deeper than the limit of {MAX_NESTING}")

    def children(self) -> list["Graph"]:
        """The graphs directly below this one, once for each call."""
        return [*(graph for node in self.nodes for graph in node.subgraphs), *self.loose_subgraphs]

    def copy(self) -> "Graph":
        """An independent copy, with its subgraphs. Attribute values are shared."""
        return self.clone(shares_descs=False)

    def clone(self, *, shares_descs: bool) -> "Graph":
        """Like `copy`. Sharing descs halves the time, but then a desc may only be replaced, not edited."""
        copies = {graph: Graph(graph.name) for graph in self.walk()}
        with collector_paused():
            for graph, copy in copies.items():
                graph._copy_into(copy, copies, shares_descs)
        return copies[self]

    def _copy_into(self, copy: "Graph", graphs: dict["Graph", "Graph"], shares_descs: bool) -> None:
        copy.attrs, copy.unmodelled = dict(self.attrs), dict(self.unmodelled)
        copy.folder, copy.why_unrunnable = self.folder, self.why_unrunnable
        copy.loose_subgraphs = [graphs[graph] for graph in self.loose_subgraphs]
        nodes = {node: copy.add_node(Node(node.name, node.type, node.attrs)) for node in self.nodes}
        for node, new in nodes.items():
            for producer in node.producers:
                if producer not in nodes:
                    raise GeError(f"{node} reads {producer}, which is not in {self}")
            new.inputs = [None] * len(node.inputs)
            for slot, source in enumerate(node.inputs):
                if source is not None:
                    new.connect(slot, Port(nodes[source.node], source.slot))
            new.input_names, new.output_names = list(node.input_names), list(node.output_names)
            new.input_descs = [desc if shares_descs else desc.copy() for desc in node.input_descs]
            new.output_descs = [desc if shares_descs else desc.copy() for desc in node.output_descs]
            if node.control_inputs:
                new.set_control_inputs(nodes[other] for other in node.control_inputs)
            new.subgraphs = [graphs[graph] for graph in node.subgraphs]
            new.unmodelled = node.unmodelled
        if self._follows_edges and self.net_output is None:
            copy.set_output_ports([Port(nodes[port.node], port.slot) for port in self.outputs])

    def _neighbours(self, node: Node) -> list[Node]:
        # One operator may feed several graphs, but each of them has a NetOutput of its own.
        return node.producers + [user for user in node.users if user.type != "NetOutput"]

    def ensure_net_output(self) -> Node:
        """The NetOutput node, which is added if there is none."""
        return self.net_output or self.add_node(Node(NET_OUTPUT_NAME, "NetOutput"))

    def set_output_ports(self, ports: Sequence[Port]) -> None:
        net_output = self.ensure_net_output()
        for slot in range(len(net_output.inputs)):
            net_output.connect(slot, None)
        net_output.inputs, net_output.input_names, net_output.input_descs = [], [], []
        net_output.output_names, net_output.output_descs = [], []
        net_output.attrs.pop("_output_names", None)  # an imported model's names for the earlier outputs
        for slot, port in enumerate(ports):
            net_output.add_input(f"x{slot}", port)

    # Building from operators

    def add_op(self, op: NodeLike) -> "Graph":
        """Add an operator. The graph holds every operator connected to it, now or later."""
        self._follows_edges = True
        self.add_node(as_node(op))
        return self

    def set_inputs(self, inputs: Iterable[NodeLike]) -> "Graph":
        """Name the inputs in feed order. As in GE, Data that have distinct `index` attributes keep them."""
        nodes = [as_node(op) for op in inputs]
        for node in nodes:
            self.add_op(node)
        data = [node for node in nodes if node.type in INPUT_TYPES]
        if not have_distinct_indexes(data):
            for index, node in enumerate(data):
                node.attrs["index"] = index
        elif (fed := sorted(data, key=lambda node: node.attrs["index"])) != data:
            names = [node.name for node in fed]
            message = f"{self} takes its inputs as {names}, by their `index` attributes, and not as listed"
            warnings.warn(message, GeWarning, stacklevel=2)
        return self

    def set_outputs(self, outputs: Iterable[_Outputs]) -> "Graph":
        """Name the outputs: operators, for all their outputs, or pairs of an operator and its indexes."""
        ports = [port for output in outputs for port in _ports_of(output)]
        for port in ports:
            self.add_op(port.node)
        self.set_output_ports(ports)
        return self

    def set_targets(self, targets: Iterable[NodeLike]) -> "Graph":
        """Name operators that must run although no output needs them."""
        nodes = [as_node(op) for op in targets]
        for node in nodes:
            self.add_op(node)
        self.ensure_net_output().set_control_inputs(nodes)
        return self

    # Reading and editing

    def get_direct_nodes(self) -> list[Node]:
        return self.nodes

    def get_all_nodes(self) -> list[Node]:
        """The nodes of this graph and of every graph nested in it."""
        return [node for graph in self.walk() for node in graph.nodes]

    def find_node_by_name(self, name: str) -> Node:
        require_str("a node's name", name)
        for node in self.get_all_nodes():
            if node.name == name:
                return node
        raise GeError(f"{self} has no node {name!r}")

    def get_attr(self, key: str) -> Any:
        return read_attr(self.attrs, key, repr(self))

    def set_attr(self, key: str, value: Any) -> "Graph":
        write_attr(self.attrs, key, value)
        return self

    def add_data_edge(self, src_node: Node, src_port_index: int, dst_node: Node, dst_port_index: int) -> None:
        source = Port(as_node(src_node), as_node(src_node).checked_output(src_port_index))
        slot = as_node(dst_node).checked_input(dst_port_index)
        if (previous := dst_node.inputs[slot]) is not None:
            raise GeError(f"input {slot} of {dst_node} reads {previous} already: remove that edge first")
        dst_node.connect(slot, source)

    def add_control_edge(self, src_node: Node, dst_node: Node) -> None:
        as_node(dst_node).set_control_inputs([*dst_node.control_inputs, as_node(src_node)])

    def remove_edge(self, src_node: Node, src_port_index: int, dst_node: Node, dst_port_index: int) -> None:
        """Remove a data edge, or the control edge if both indexes are -1."""
        source, node = Port(as_node(src_node), src_port_index), as_node(dst_node)
        if src_port_index == dst_port_index == -1:
            if source.node not in node.control_inputs:
                raise GeError(f"{node} does not wait for {source.node}")
            node.set_control_inputs(other for other in node.control_inputs if other is not source.node)
            return
        read = node.inputs[node.checked_input(dst_port_index)]
        if read != Port(source.node, source.node.checked_output(source.slot)):
            raise GeError(f"input {dst_port_index} of {node} does not read {source}")
        node.connect(dst_port_index, None)

    def get_all_subgraphs(self) -> list["Graph"]:
        return list(self.walk())[1:]

    def get_subgraph(self, name: str) -> "Graph | None":
        return next((graph for graph in self.get_all_subgraphs() if graph.name == name), None)

    def add_subgraph(self, subgraph: "Graph") -> None:
        """Keep a graph with this one, in its files too, although no node calls it."""
        require_type(Graph, subgraph)
        if subgraph is self or self.get_subgraph(subgraph.name) is not None:
            raise GeError(f"{self} holds a graph named {subgraph.name!r} already")
        self.loose_subgraphs.append(subgraph)

    def remove_subgraph(self, name: str) -> None:
        """Remove a subgraph. A node that called it cannot run until it is given its subgraphs again."""
        if (subgraph := self.get_subgraph(name)) is None:
            raise GeError(f"{self} has no subgraph {name!r}")
        for graph in list(self.walk()):
            graph.loose_subgraphs = [other for other in graph.loose_subgraphs if other is not subgraph]
            for node in graph.nodes:
                if subgraph in node.subgraphs:
                    # Position gives a subgraph its role, so the others must not move up.
                    graph.loose_subgraphs += [other for other in node.subgraphs if other is not subgraph]
                    node.subgraphs = []

    def remove_node(self, node: Node) -> None:
        """Remove a node with all its edges."""
        if as_node(node) not in self.node_set and node not in self.nodes:
            raise GeError(f"{node} is not in {self}")
        for slot in range(len(node.inputs)):
            node.connect(slot, None)
        node.set_control_inputs([])
        for user in node.users:
            for slot, source in enumerate(user.inputs):
                if source is not None and source.node is node:
                    user.connect(slot, None)
            user.set_control_inputs(other for other in user.control_inputs if other is not node)
        del self.node_set[node]

    # Files

    def save_to_air(self, file_path: str | os.PathLike[str]) -> None:
        """Write this graph as a binary ModelDef, whatever the file is called."""
        from ..formats.graphs.graph_file import write

        write(self, file_path, as_text=False)

    def load_from_air(self, file_path: str | os.PathLike[str]) -> "Graph":
        """Replace this graph's content and name with those of the graph in a file."""
        from ..formats.graphs.graph_file import load

        vars(self).update(vars(load(file_path)))
        return self

    def dump_to_file(self, format: DumpFormat = DumpFormat.kReadable, suffix: str = "") -> None:
        """Write a view of this graph into the working directory, as `ge_<view>_<count>_graph_0_<suffix>`."""
        from ..formats.graphs.views import dump_to_file

        dump_to_file(self, format, suffix)

    def dump_to_stream(self, format: DumpFormat = DumpFormat.kReadable) -> str:
        """The text that `dump_to_file` would write."""
        from ..formats.graphs.views import dump_to_stream

        return dump_to_stream(self, format)


def as_node(op: NodeLike) -> Node:
    node = op if isinstance(op, Node) else getattr(op, "node", None)
    if not isinstance(node, Node):
        raise TypeError(f"expected an operator or a node, not {op!r}")
    return node


def output_port(op: NodeLike, output: int | str) -> Port:
    """The output of `op` that has this index or name."""
    node = as_node(op)
    if not isinstance(output, str):
        return Port(node, node.checked_output(output))
    if output not in node.output_names:
        raise GeError(f"{node} has no output {output!r}: it has {node.output_names}")
    return Port(node, node.output_names.index(output))


def _ports_of(output: _Outputs) -> list[Port]:
    if not isinstance(output, tuple | list):
        return as_node(output).outputs
    op, chosen = output
    if isinstance(chosen, int | str):
        return [output_port(op, chosen)]
    return [output_port(op, index) for index in chosen] or as_node(op).outputs


def have_distinct_indexes(nodes: Sequence[Node]) -> bool:
    indexes = {index for node in nodes if isinstance(index := node.attrs.get("index"), int)}
    return len(indexes) == len(nodes)
