"""Fusing element-by-element nodes into chains, which pass over memory once.

A node joins the chain that holds all its readers, so nothing is computed twice and no cycle can form.
"""

from ...graph import Node, Port
from ...registry.nodes import make_node
from ...registry.tuning import is_fusible
from ..chain import CHAIN_ATTR, CHAIN_TYPE, Chain
from .rewriting import Rewriter

# With these, the size of a generated kernel and the time to compile it are bounded.
MAX_MEMBERS = 24
MAX_INPUTS = 16


def fuse_elementwise_chains(rewriter: Rewriter) -> None:
    chain_of: dict[Node, list[Node]] = {}  # its members, last first
    for node in reversed(list(rewriter.nodes())):
        if is_fusible(rewriter.site(node)):
            members = chain_of.get(next(iter(node.use_counts), node), [])
            chain_of[node] = members if _may_join(rewriter, node, members) else []
            chain_of[node].append(node)
    for node, members in reversed(chain_of.items()):
        if node is members[0] and len(members) > 1:
            _fuse(rewriter, members[::-1])


def _may_join(rewriter: Rewriter, node: Node, members: list[Node]) -> bool:
    return (
        0 < len(members) < MAX_MEMBERS
        and all(user in members for user in node.use_counts)
        and rewriter.site(node).output.shape == rewriter.site(members[0]).output.shape
        and len(_inputs([node, *members])) <= MAX_INPUTS
    )


def _inputs(members: list[Node]) -> list[Port]:
    ports = (port for node in members for port in node.inputs if port and port.node not in members)
    return list(dict.fromkeys(ports))


def _fuse(rewriter: Rewriter, members: list[Node]) -> None:
    inputs = _inputs(members)
    number_of = {port: number for number, port in enumerate([*inputs, *map(Port, members)])}
    reads = tuple(tuple(number_of[port] for port in node.inputs if port) for node in members)
    fused = make_node(CHAIN_TYPE, members[-1].name, [inputs])
    fused.attrs[CHAIN_ATTR] = Chain(tuple(map(rewriter.site, members)), reads, len(inputs))
    rewriter.substitute(members[-1], fused)
