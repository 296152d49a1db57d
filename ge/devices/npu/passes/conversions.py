"""The walk on which the precision and layout passes insert their Casts and TransData."""

import itertools
from collections.abc import Iterator

from ....compiler.inference import Inference
from ....compiler.passes.rewriting import Rewriter, rewriters
from ....error import GeError
from ....graph import Graph, Node
from ....graph.limits import MAX_NODES
from ....graph.order import run_order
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


def conversion_walk(graph: Graph, inference: Inference) -> Iterator[tuple[Rewriter, Node]]:
    """Every node in run order, with its graph's rewriter. What the caller inserts is named as GE names it."""
    taken = {node.name for node in graph.get_all_nodes()}
    numbers = itertools.count(sum(marks.INSERTED in node.attrs for node in inference.sites))
    for rewriter in rewriters(graph, inference):
        nodes = run_order(rewriter.graph.nodes)
        yield from ((rewriter, node) for node in nodes)
        for node in rewriter.graph.nodes[len(nodes) :]:
            node.name = next(name for n in numbers if (name := f"trans_{node.type}_{n}") not in taken)
            node.attrs |= {marks.INSERTED: True, marks.ENGINE: marks.AI_CORE}
