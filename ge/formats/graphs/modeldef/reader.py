"""A Graph from the bytes of a ModelDef."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from ....error import GeError, located
from ....graph import Graph, Node, Port
from ....graph.graph import NET_OUTPUT_NAME
from ....graph.limits import MAX_NODES
from ....graph.node import CONST_TYPES, INPUT_TYPES, complete_input
from ...schemas import ge_ir_pb2 as ir
from ...schemas import outline_pb2 as outline
from .representation import DECLARING_TYPES, WHY_UNRUNNABLE
from .stored_inputs import complete_stored_inputs
from .value_reader import PortDesc, ValueReader, unmodelled

_CONTROL = -1
# GE sets this on every node. The writer takes a node with any `unmodelled` bytes to come from a file.
_MINIMAL_UNMODELLED = ir.OpDef(has_out_attr=True).SerializeToString()


def read_model(model: outline.Model) -> Graph:
    """The root graph, with its subgraphs attached. `model` is emptied."""
    return read_models([(model, ValueReader())])


def read_models(models: Sequence[tuple[outline.Model, ValueReader]]) -> Graph:
    """The root graph of the first model. The graphs of later ones replace those of the same name."""
    messages: dict[str, tuple[outline.Graph, ValueReader]] = {}
    for model, values in models:
        if not model.graph:
            raise GeError("the model holds no graph")
        name, uses = Counter(graph.name for graph in model.graph).most_common(1)[0]
        if uses > 1:
            raise GeError(f"two graphs are named {name!r}")
        messages |= {graph.name: (graph, values) for graph in model.graph}
    if (count := sum(len(graph.op) or 1 for graph, _ in messages.values())) > MAX_NODES:
        raise GeError(f"the model has {count:,} nodes, above the limit of {MAX_NODES:,}")
    subgraph_names: dict[Node, list[str]] = {}
    graphs = [_read_graph(message, values, subgraph_names) for message, values in messages.values()]
    _attach_subgraphs(graphs, subgraph_names)
    root, model = graphs[0], models[0][0]
    model.ClearField("graph")
    model.attr.sort()
    root.unmodelled["model"] = model.SerializeToString()
    if (reason := root.attrs.pop(WHY_UNRUNNABLE, None)) is not None:
        root.why_unrunnable = "".join(filter(str.isprintable, str(reason)))
    return root


def _read_graph(message: outline.Graph, values: ValueReader, subgraph_names: dict[Node, list[str]]) -> Graph:
    graph = Graph(message.name)
    graph.attrs = values.attrs(message.attr)
    nodes: dict[str, Node] = {}
    edges: dict[Node, list[str]] = {}
    for op in message.op:
        node = graph.add_node(Node(op.name, op.type))
        if nodes.setdefault(node.name, node) is not node:
            raise GeError(f"{graph} has two nodes named {node.name!r}")
        edges[node] = op.input[:]
        if op.subgraph_name:
            subgraph_names[node] = [name for name in op.subgraph_name if name]
        try:
            _fill_node(node, op, values)
        except GeError as error:
            raise located(repr(node), error) from None
    for node, entries in edges.items():
        _connect(node, entries, nodes)
    if message.output and graph.net_output is None:
        name = NET_OUTPUT_NAME
        while name in nodes:
            name += "_"
        _connect(graph.add_node(Node(name, "NetOutput")), message.output, nodes)
    complete_stored_inputs(graph)
    graph.unmodelled["graph"] = unmodelled(message)
    return graph


def _fill_node(node: Node, op: outline.Op, values: ValueReader) -> None:
    node.attrs = values.attrs(op.attr)
    is_computed = node.type not in DECLARING_TYPES
    inputs = [values.port(encoded, is_computed=is_computed) for encoded in op.input_desc]
    outputs = [values.port(encoded, is_computed=is_computed) for encoded in op.output_desc]
    node.inputs = [None] * len(inputs)
    node.input_names = _port_names(node.attrs, "input", inputs)
    node.input_descs = [port.desc for port in inputs]
    node.output_names = _port_names(node.attrs, "output", outputs)
    node.output_descs = [port.desc for port in outputs]
    if node.type in CONST_TYPES and node.output_names == ["__output0"]:
        node.output_names = ["y"]
    if node.type in INPUT_TYPES and not outputs:
        node.add_output("y", inputs[0].desc.copy() if inputs else None)
    complete_input(node)
    node.unmodelled = unmodelled(op) or _MINIMAL_UNMODELLED


def _port_names(attrs: dict[str, Any], side: str, ports: Sequence[PortDesc]) -> list[str]:
    names = [port.name or f"__{side}{slot}" for slot, port in enumerate(ports)]
    for table in (f"_{side}_name_idx", f"_{side}_name"):  # the name used in 2020, then the current one
        keys, slots = attrs.pop(f"{table}_key", None), attrs.pop(f"{table}_value", None)
        if isinstance(keys, list) and isinstance(slots, list):
            for name, slot in zip(keys, slots, strict=False):
                if name and isinstance(name, str) and isinstance(slot, int) and 0 <= slot < len(names):
                    names[slot] = name
    return names


def _connect(node: Node, entries: Iterable[str], nodes: dict[str, Node]) -> None:
    slot, dependencies = 0, []
    for entry in entries:
        source = _source(node, entry, nodes) if ":" in entry else None
        if source is not None and source.slot == _CONTROL:
            dependencies.append(source.node)
            continue
        if source is not None:
            while len(node.inputs) <= slot:
                node.add_input(f"__input{len(node.inputs)}")
            node.connect(slot, source)
        slot += 1
    if dependencies:
        node.set_control_inputs(dependencies)


def _source(reader: Node, entry: str, nodes: dict[str, Node]) -> Port:
    name, _, number = entry.rpartition(":")
    if name not in nodes:
        raise GeError(f"{reader} reads {entry!r}, but its graph has no node {name!r}")
    if number == "-1":
        return Port(nodes[name], _CONTROL)
    count = len(nodes[name].output_descs)
    if not (number.isdecimal() and len(number) < 10 and int(number) < count):
        raise GeError(f"{reader} reads {entry!r}, but {nodes[name]} has {count} outputs")
    return Port(nodes[name], int(number))


def _attach_subgraphs(graphs: Sequence[Graph], subgraph_names: dict[Node, list[str]]) -> None:
    """Give each node its subgraphs. They must form a tree, or a small file could expand to a huge graph."""
    root = graphs[0]
    by_name = {graph.name: graph for graph in graphs}
    owners: dict[Graph, list[Node]] = {}
    for node, names in subgraph_names.items():
        for name in names:
            if name not in by_name:
                raise GeError(f"{node} has the subgraph {name!r}, which is not in the file")
            node.subgraphs.append(by_name[name])
            owners.setdefault(by_name[name], []).append(node)
    if root in owners:
        raise GeError(f"{root} contains itself, through {owners[root][0]}")
    for graph, (first, *others) in owners.items():
        if others and any(node in graph.node_set for node in (first, *others)):
            raise GeError(f"sub{graph} contains itself")
        if others:
            raise GeError(f"sub{graph} is claimed twice, by {first} and by {others[0]}: each needs its own")
    root.loose_subgraphs = [graph for graph in graphs[1:] if graph not in owners]
    reached = set(root.walk())
    for graph in graphs:
        if graph not in reached:
            raise GeError(f"sub{graph} contains itself, or is in a subgraph that does")
