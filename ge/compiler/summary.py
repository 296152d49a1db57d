"""What a graph holds, as far as that is known without running it."""

from collections import Counter
from typing import Any

from ..error import GeError
from ..graph import Graph, Node, dtypes
from ..graph.layouts import format_name
from ..graph.node import CONST_TYPES
from ..registry import Spec
from .checking import stripped_constants, unsupported_types
from .inference import Inference
from .storage import has_layouts

# Marks a node that was not imported only because too little is known of its inputs.
NOT_IMPORTED_ATTR = "_ge_run_not_imported"


def summarise(graph: Graph, *, with_nodes: bool = False) -> dict[str, Any]:
    """A description of `graph` that is ready for JSON. A node that cannot be inferred stops nothing."""
    inference = Inference(lenient=True)
    for each in graph.walk():
        if any(node not in inference.outputs for node in each.nodes):
            inference.visit(each)
    nodes = graph.get_all_nodes()
    unsupported = unsupported_types(graph)
    summary = {
        "name": graph.name,
        "node_count": len(nodes),
        "subgraph_count": len(list(graph.walk())) - 1,
        "inputs": [{"name": node.name, **_tensor(inference.outputs[node][0])} for node in graph.inputs],
        "outputs": [{"name": repr(port), **_tensor(inference[port])} for port in graph.outputs],
        "operators": dict(Counter(node.type for node in nodes).most_common()),
        "weight_bytes": sum(_weight_bytes(node, inference) for node in nodes),
        "stripped_constants": len(stripped_constants(graph)),
        "unsupported": sorted(
            {n.type for n in nodes if NOT_IMPORTED_ATTR not in n.attrs} & unsupported.keys()
        ),
        "problems": [
            str(error) for node, error in inference.problems.items() if node.type not in unsupported
        ],
        "why_unrunnable": graph.why_unrunnable,
    }
    if with_nodes:
        summary["nodes"] = [_node(node, each, inference) for each in graph.walk() for node in each.nodes]
    return summary


def can_compile(graph: Graph) -> bool:
    """False if the graph has an operator or a layout that no device runs."""
    try:
        for node in graph.get_all_nodes():
            has_layouts(node)
    except GeError:
        return False
    return not (graph.why_unrunnable or unsupported_types(graph))


def _tensor(spec: Spec) -> dict[str, Any]:
    tensor = {"dtype": dtypes.name(spec.dtype), "shape": list(spec.shape), "format": format_name(spec.format)}
    if (layout := spec.layout) is not None:
        tensor |= {"origin_shape": list(layout.shape), "origin_format": format_name(layout.origin_format)}
    return tensor


def _node(node: Node, graph: Graph, inference: Inference) -> dict[str, Any]:
    return {
        "name": node.name,
        "type": node.type,
        "graph": graph.name,
        "inputs": [source and repr(source) for source in node.inputs],
        "outputs": [_tensor(spec) for spec in inference.outputs[node]],
    }


def _weight_bytes(node: Node, inference: Inference) -> int:
    if node.type not in CONST_TYPES | {"FileConstant"}:
        return 0
    return sum(dtypes.byte_size(spec.dtype, max(spec.size, 0)) for spec in inference.outputs[node])
