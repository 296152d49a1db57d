"""Naming the node in whatever goes wrong at it."""

from ..error import GeError, located
from ..graph import Node
from .chain import CHAIN_ATTR, Chain


def at_node(node: Node, error: Exception) -> GeError:
    """The error to raise for `error`, which a shape rule or a kernel raised at `node`."""
    if isinstance(chain := node.attrs.get(CHAIN_ATTR), Chain):
        node = chain.sites[-1].node  # the user's, whose output the chain gives
    if isinstance(error, GeError):
        return located(repr(node), error)
    if isinstance(error, MemoryError):
        return GeError(f"{node}: out of memory: {error}")
    return GeError(f"{node}: {type(error).__name__}: {error}")
