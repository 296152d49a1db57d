"""Fusing element-by-element nodes into chains, which pass over memory once.

A node joins the chain that holds all its readers, so nothing is computed twice and no cycle can form.
"""

from ...graph import Node
from ...registry.tuning import is_fusible
from .fusing import MAX_INPUTS, MAX_MEMBERS, chain_inputs, fuse, is_product
from .rewriting import Rewriter


def fuse_elementwise_chains(rewriter: Rewriter) -> None:
    chain_of: dict[Node, list[Node]] = {}  # its members, last first
    for node in reversed(list(rewriter.nodes())):
        if not is_product(rewriter.site(node)) and is_fusible(rewriter.site(node)):
            members = chain_of.get(next(iter(node.use_counts), node), [])
            chain_of[node] = members if _may_join(rewriter, node, members) else []
            chain_of[node].append(node)
    for node, members in reversed(chain_of.items()):
        if node is members[0] and len(members) > 1:
            fuse(rewriter, members[::-1])


def _may_join(rewriter: Rewriter, node: Node, members: list[Node]) -> bool:
    return (
        0 < len(members) < MAX_MEMBERS
        and all(user in members for user in node.use_counts)
        and rewriter.site(node).output.shape == rewriter.site(members[0]).output.shape
        and len(chain_inputs([node, *members])) <= MAX_INPUTS
    )
