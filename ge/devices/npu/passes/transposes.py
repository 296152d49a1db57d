"""The pass that transposes large weights once, as GE's constant folding does. Exporters write many."""

from collections.abc import Hashable

from ....compiler.inference import Inference
from ....graph import Graph, Node, Port, Tensor
from ....graph.node import CONST_TYPES
from ....registry import Site
from ....registry.nodes import make_node
from ....registry.tuning import LARGE
from .weights import Identity


def fold_transposed_weights(graph: Graph, known: dict[Hashable, Tensor]) -> Graph:
    """Each Transpose becomes a Const of its name. `known` lets all the plans of a graph share the results."""
    inference = Inference(lenient=True)
    for each in graph.walk():
        for node in each.nodes:
            if node.type not in ("Transpose", "TransposeD") or not _reads_only_constants(node):
                continue
            for visited in (*node.producers, node):
                inference.visit_node(visited)
            if node not in inference.problems:
                _fold(each, inference.sites[node], known)
    return graph


def _reads_only_constants(node: Node) -> bool:
    is_free = all(other.type in CONST_TYPES and not other.control_inputs for other in node.producers)
    return is_free and not node.control_inputs and not node.get_out_control_nodes()


def _fold(graph: Graph, site: Site, known: dict[Hashable, Tensor]) -> None:
    node, weights, result = site.node, site.input("x"), site.output
    if weights.value is None or weights.size < LARGE or not result.is_static or site.logical:
        return
    order = tuple(site.attrs.get("perm") or site.input("perm").values())
    view = Tensor.wrap(weights.value.transpose(order), result.dtype, result.to_desc())
    folded = graph.add_node(make_node("Const", node.name))
    folded.attrs["value"] = known.setdefault((Identity(weights.value), order, result.format), view)
    for user, slot in node.get_out_data_nodes_and_port_indexes(0):
        user.connect(slot, Port(folded))
    constants = dict.fromkeys(node.producers)
    graph.remove_node(node)
    for constant in constants:
        if not constant.users:
            graph.remove_node(constant)
