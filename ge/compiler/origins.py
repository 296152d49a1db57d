"""The user's nodes that a node made by a pass stands for."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from ..error import GeError, located
from ..graph import Node

ORIGINS_ATTR = "_ge_run_origins"  # holds an `Origins`, and so cannot be saved


@dataclass(frozen=True)
class Origins:
    """The nodes that one replaced. They do not affect what it computes, so all `Origins` compare equal."""

    nodes: list[Node] = field(repr=False, compare=False)


def origins_of(node: Node) -> Iterator[Node]:
    """The user's nodes, through any number of rewrites. The first is the one whose name `node` has."""
    pending = [node]
    while pending:
        node = pending.pop()
        if isinstance(origins := node.attrs.get(ORIGINS_ATTR), Origins):
            pending += reversed(origins.nodes)
        else:
            yield node


def at_node(node: Node, error: Exception) -> GeError:
    """The error to raise for `error`, which a shape rule or a kernel raised at `node`."""
    node = next(origins_of(node))
    if isinstance(error, GeError):
        return located(repr(node), error)
    if isinstance(error, MemoryError):
        return GeError(f"{node}: out of memory: {error}")
    return GeError(f"{node}: {type(error).__name__}: {error}")
