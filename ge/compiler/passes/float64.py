"""Making every float compute and come out in float64, for golden data."""

from collections.abc import Collection

from ...graph import DataType, Graph, Node, Port, Tensor, dtypes
from ...graph.casting import cast
from ...graph.node import CONST_TYPES, INPUT_TYPES
from ...graph.order import run_order
from ...registry.holds import DECLARED_TYPE_ATTR
from ...registry.nodes import make_node
from ...registry.promotion import with_precision
from ...registry.traits import gives_type_limit
from ..inference import PRECISION_ATTR, Inference
from ..shape_arithmetic import shape_arithmetic, size_slots
from .derived import DerivedConstants

_DOUBLE = DataType.DT_DOUBLE


def compute_in_float64(graph: Graph, declared: Inference, derived: DerivedConstants) -> Graph:
    """`declared` describes the graph as it is. Data nodes become float64: the caller widens the inputs."""
    exact = shape_arithmetic(declared)
    for each in graph.walk():
        nodes = each.nodes
        _keep_declared_sizes(each, exact, declared)
        for node in filter(each.node_set.__contains__, nodes):
            if node.type in INPUT_TYPES:
                for desc in (*node.input_descs, *node.output_descs):
                    desc.data_type = with_precision(desc.data_type, _DOUBLE)
            elif node.type in CONST_TYPES:
                node.attrs["value"] = _widened(node.attrs["value"], derived)
            elif node.type == "Bitcast" and node in declared.sites:
                _keep_declared_bits(each, node, declared)
            else:
                node.attrs[PRECISION_ATTR] = _DOUBLE
                if (site := declared.sites.get(node)) and gives_type_limit(site):
                    node.attrs[DECLARED_TYPE_ATTR] = site.output.dtype
    return graph


def _widened(value: Tensor, derived: DerivedConstants) -> Tensor:
    if (dtype := with_precision(value.data_type, _DOUBLE)) is value.data_type:
        return value
    array = value.numpy()
    wide = derived.get("float64", [array], lambda: cast(array, dtype))
    return Tensor.wrap(wide, dtype, value.get_tensor_desc().set_data_type(dtype))


def _keep_declared_sizes(graph: Graph, exact: Collection[Node], declared: Inference) -> None:
    """Compute sizes by copies of the `exact` nodes, in the declared types. The originals serve the rest."""
    nodes = [node for node in run_order(graph.nodes) if node in exact] if exact else []
    copies: dict[Node, Node] = {}
    narrowed: dict[Port, Port] = {}

    def as_declared(port: Port | None) -> Port | None:
        if port is None or not dtypes.is_inexact(dtype := declared[port].dtype):
            return port
        if port.node in copies:
            return Port(copies[port.node], port.slot)
        if port not in narrowed:
            narrowed[port] = _cast(graph, f"{port}/declared", port, dtype)
        return narrowed[port]

    for node in nodes:
        site, sources = declared.sites[node], list(node.inputs)
        gives_floats = any(dtypes.is_inexact(spec.dtype) for spec in site.outputs)
        if gives_floats and not node.subgraphs:
            copies[node] = graph.add_node(_copy(node, [as_declared(source) for source in sources]))
        if node.type != "Bitcast":
            for slot in size_slots(site) if gives_floats else range(len(sources)):
                node.connect(slot, as_declared(sources[slot]))
    for node, copy in reversed(copies.items()):
        if not copy.use_counts:
            graph.remove_node(copy)
        elif not node.use_counts:
            graph.remove_node(node)
            copy.name = node.name
    for port in narrowed.values():
        if not port.node.use_counts:
            graph.remove_node(port.node)


def _copy(node: Node, sources: list[Port | None]) -> Node:
    copy = Node(f"{node.name}/size", node.type, node.attrs)
    for name, source, desc in zip(node.input_names, sources, node.input_descs, strict=True):
        copy.add_input(name, source, desc.copy())
    for name, desc in zip(node.output_names, node.output_descs, strict=True):
        copy.add_output(name, desc.copy())
    copy.set_control_inputs(node.control_inputs)
    return copy


def _keep_declared_bits(graph: Graph, node: Node, declared: Inference) -> None:
    """Bits mean something only in the declared types, so narrow what goes in and widen what comes out."""
    (operand,), result = declared.sites[node].inputs, declared.sites[node].output
    if operand is not None and dtypes.is_inexact(operand.dtype):
        node.connect(0, _cast(graph, f"{node.name}/declared", node.inputs[0], operand.dtype))
    if dtypes.is_inexact(result.dtype):
        readers = node.get_out_data_nodes_and_port_indexes(0)
        wide = _cast(graph, f"{node.name}/float64", Port(node), with_precision(result.dtype, _DOUBLE))
        for reader, slot in readers:
            reader.connect(slot, wide)


def _cast(graph: Graph, name: str, source: Port | None, dtype: DataType) -> Port:
    return Port(graph.add_node(make_node("Cast", name, [source], {"dst_type": dtype})))
