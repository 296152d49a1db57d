"""Removing the nodes that no output or target needs."""

from ...graph import Graph
from ...graph.node import INPUT_TYPES
from ...graph.order import reachable


def remove_dead_nodes(graph: Graph) -> Graph:
    """As in GE, only a control edge keeps a side effect. In a graph with no results, all nodes stay."""
    for each in graph.walk():
        each.loose_subgraphs = []
        if (sink := each.net_output) is not None and sink.producers:
            live = reachable([sink], lambda node: node.producers)
            for node in each.nodes:
                if node not in live and node.type not in INPUT_TYPES:
                    each.remove_node(node)
    return graph
