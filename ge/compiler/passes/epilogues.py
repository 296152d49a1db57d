"""Fusing a large matmul or convolution with the elementwise nodes after it, such as a bias and an activation.

They are applied to each block of the product while it is in the cache. Each still rounds to its own type.
"""

from collections.abc import Callable

from ...graph import Node
from ...registry.tuning import is_fusible
from .fusing import MAX_INPUTS, MAX_MEMBERS, chain_inputs, fuse, has_formula, is_product
from .matching import RESHAPES
from .rewriting import Rewriter


def fuse_epilogues(rewriter: Rewriter) -> None:
    nodes = list(rewriter.nodes())
    position = {node: at for at, node in enumerate(nodes)}
    for node in nodes:
        if rewriter.is_rewritable(node) and is_product(site := rewriter.site(node)) and is_fusible(site):
            members = with_followers(rewriter, node, lambda reader: position.get(reader, len(nodes)))
            if len(members) > 1:
                fuse(rewriter, members)


def with_followers(rewriter: Rewriter, first: Node, position: Callable[[Node], int]) -> list[Node]:
    """The longest run from `first` on, of nodes of its size, in which only the last has readers outside."""
    members, longest, size = [first], 1, rewriter.site(first).output.size
    while len(members) < MAX_MEMBERS:
        readers = [reader for member in members for reader in member.use_counts if reader not in members]
        if not readers or not rewriter.is_rewritable(reader := min(readers, key=position)):
            break
        site = rewriter.site(reader)
        is_reshape = reader.type in RESHAPES and not any(
            port and port.node in members for port in reader.inputs[1:]
        )
        if site.output.size != size or not (is_reshape or has_formula(site)):
            break
        members.append(reader)
        if len(chain_inputs(members)) > MAX_INPUTS:
            break
        if all(user in members for member in members[:-1] for user in member.use_counts):
            longest = len(members)
    return members[:longest]
