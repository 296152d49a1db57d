"""Naming the user's node in an error."""

from ..error import GeError, located
from ..graph import Node
from .origins import origins_of


def at_node(node: Node, error: Exception) -> GeError:
    """The error to raise for `error`, which a shape rule or a kernel raised at `node`."""
    node = next(origins_of(node))
    if isinstance(error, GeError):
        return located(repr(node), error)
    if isinstance(error, MemoryError):
        return GeError(f"{node}: out of memory: {error}")
    return GeError(f"{node}: {type(error).__name__}: {error}")
