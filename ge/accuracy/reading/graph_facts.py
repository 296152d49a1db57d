"""Looking up the node, type and shape of a dumped tensor in its graph."""

from dataclasses import replace

from ...compiler.inference import Inference
from ...formats.dumps.dumped import BOUNDARY_ROLES, DumpedTensor, Place
from ...formats.dumps.names import flattened
from ...graph import Graph, Node, Port, TensorDesc
from ...session.dumping import output_names


class GraphFacts:
    def __init__(self, graph: Graph) -> None:
        inputs = [Port(node) for node in graph.inputs]
        self._boundary = {"input": inputs, "after": inputs, "output": graph.outputs}
        self.outputs = {(port.node.name, port.slot) for port in graph.outputs}
        self._output_names = output_names(graph)
        self.specs = Inference(lenient=True).visit(graph).outputs
        nodes = graph.get_all_nodes()
        self._by_name = {node.name: node for node in reversed(nodes)}
        self._by_file_name: dict[str, Node | None] = {}
        for node in self._by_name.values():
            name = flattened(node.name)
            self._by_file_name[name] = None if name in self._by_file_name else node

    def named(self, tensor: DumpedTensor) -> DumpedTensor:
        """The tensor with its node's exact name. A node's input also records the output that feeds it."""
        place = tensor.place
        if place.role in BOUNDARY_ROLES:
            if place.role == "output" and place.name is None:
                place = replace(place, name=self._output_names.get(place.index))
            if place.node is None and (port := self._port(place)) is not None:
                place = replace(place, node=port.node.name, port=port.slot, op_type=port.node.type)
                return replace(tensor, place=place, exact_name=True)
            return replace(tensor, place=place)
        node = self._by_name.get(place.node or "") if tensor.exact_name else self._node(place)
        if node is None:
            return tensor
        place = replace(place, node=node.name, op_type=place.op_type or node.type)
        if place.role == "node_input" and (source := self._port(place)) is not None:
            place = replace(place, original=(source.node.name, source.slot))
        return replace(tensor, place=place, exact_name=True)

    def input_ports(self, place: Place) -> list[int]:
        node = self._node(place)
        return [slot for slot, source in enumerate(node.inputs) if source] if node else []

    def _node(self, place: Place) -> Node | None:
        return self._by_name.get(place.node or "") or self._by_file_name.get(flattened(place.node or ""))

    def desc(self, place: Place) -> TensorDesc | None:
        port = self._port(place)
        specs = self.specs.get(port.node, ()) if port else ()
        return specs[port.slot].to_desc() if port and port.slot < len(specs) else None

    def _port(self, place: Place) -> Port | None:
        if place.role in BOUNDARY_ROLES:
            ports = self._boundary[place.role]
            return ports[place.index] if place.index < len(ports) else None
        name, slot = place.original or (place.node or "", place.index)
        if (node := self._by_name.get(name)) is None:
            return None
        if place.role == "node_input" and not place.original:
            return node.inputs[slot] if slot < len(node.inputs) else None
        return Port(node, slot)
