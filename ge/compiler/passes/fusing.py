"""Replacing nodes by one `Chain`, which the passes that fuse share."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace

from ...graph import Node, Port
from ...registry import Site
from ...registry.nodes import make_node
from ...registry.traits import PRODUCT_KINDS
from ...registry.tuning import is_fusible
from ..chain import CHAIN_ATTR, CHAIN_TYPE, Chain
from .rewriting import Rewriter

# With these, the size of a generated kernel and the time to compile it are bounded.
MAX_MEMBERS = 24
MAX_INPUTS = 16
TUNED_ATTR = "_ge_run_tuned"  # on a region of a graph that has tuned products


def chain_inputs(members: Sequence[Node]) -> list[Port]:
    inside = set(members)
    ports = (port for node in members for port in node.inputs if port and port.node not in inside)
    return list(dict.fromkeys(ports))


def is_product(site: Site) -> bool:
    return site.operator.kind in PRODUCT_KINDS


def has_tuned_products(rewriter: Rewriter) -> bool:
    """If so, numba is loaded anyway, and small nodes may as well have tuned kernels."""
    sites = map(rewriter.site, rewriter.nodes())
    is_inherited = bool(rewriter.graph.attrs.get(TUNED_ATTR))
    return is_inherited or any(is_product(site) and is_fusible(site) for site in sites)


def has_formula(site: Site) -> bool:
    """Whether an elementwise node could be compiled into a chain, however small it is."""
    any_size = copy(site)
    any_size.settings = replace(site.settings, kernels="tuned")
    return not is_product(site) and is_fusible(any_size)


def fuse(rewriter: Rewriter, members: Sequence[Node]) -> None:
    """`members` are in run order, and only the last is read by other nodes."""
    inputs = chain_inputs(members)
    number_of = {port: number for number, port in enumerate([*inputs, *map(Port, members)])}
    reads = tuple(tuple(port and number_of[port] for port in node.inputs) for node in members)
    fused = make_node(CHAIN_TYPE, members[-1].name, [inputs])
    fused.attrs[CHAIN_ATTR] = Chain(tuple(map(rewriter.site, members)), reads, len(inputs))
    rewriter.substitute(members[-1], fused)
