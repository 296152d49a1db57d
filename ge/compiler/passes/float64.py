"""Making every float compute and come out in float64, for golden data."""

from ...graph import DataType, Graph, Node, Port, Tensor, dtypes
from ...graph.casting import cast
from ...graph.node import CONST_TYPES, INPUT_TYPES
from ...registry.nodes import make_node
from ...registry.promotion import with_precision
from ..inference import PRECISION_ATTR, Inference

_DOUBLE = DataType.DT_DOUBLE


def compute_in_float64(graph: Graph) -> Graph:
    """The Data nodes become float64 too, so the caller must widen the inputs."""
    has_bitcast = any(node.type == "Bitcast" for node in graph.get_all_nodes())
    declared = Inference().visit(graph) if has_bitcast else None
    for each in graph.walk():
        for node in each.nodes:
            if node.type in INPUT_TYPES:
                for desc in (*node.input_descs, *node.output_descs):
                    desc.data_type = with_precision(desc.data_type, _DOUBLE)
            elif node.type in CONST_TYPES:
                value = node.attrs["value"]
                desc = value.get_tensor_desc().set_data_type(with_precision(value.data_type, _DOUBLE))
                node.attrs["value"] = Tensor.wrap(cast(value.numpy(), desc.data_type), desc.data_type, desc)
            elif declared is not None and node.type == "Bitcast" and node in declared.sites:
                _keep_declared_bits(each, node, declared)
            else:
                node.attrs[PRECISION_ATTR] = _DOUBLE
    return graph


def _keep_declared_bits(graph: Graph, node: Node, declared: Inference) -> None:
    """Bits mean something only in the declared types, so narrow what goes in and widen what comes out."""
    (operand,), result = declared.sites[node].inputs, declared.sites[node].output
    if operand is not None and dtypes.is_inexact(operand.dtype):
        narrow = make_node("Cast", f"{node.name}/declared", node.inputs, {"dst_type": operand.dtype})
        node.connect(0, Port(graph.add_node(narrow)))
    if dtypes.is_inexact(result.dtype):
        readers = node.get_out_data_nodes_and_port_indexes(0)
        wide = {"dst_type": with_precision(result.dtype, _DOUBLE)}
        widen = graph.add_node(make_node("Cast", f"{node.name}/float64", [Port(node)], wide))
        for reader, slot in readers:
            reader.connect(slot, Port(widen))
