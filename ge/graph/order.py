"""Walks over nodes. None is recursive, so a graph may be as deep as it is large."""

from collections.abc import Callable, Iterable

from ..error import GeError
from .node import Node


def reachable(start: Iterable[Node], neighbours: Callable[[Node], Iterable[Node]]) -> dict[Node, None]:
    """The nodes of `start` and all that `neighbours` leads to from them, as an ordered set."""
    found = dict.fromkeys(start)
    queue = list(found)
    for node in queue:
        for neighbour in neighbours(node):
            if neighbour not in found:
                found[neighbour] = None
                queue.append(neighbour)
    return found


def run_order(nodes: Iterable[Node]) -> list[Node]:
    """`nodes` with each after its producers, and otherwise in the order given."""
    done: dict[Node, None] = {}
    for root in nodes:
        if all(map(done.__contains__, root.producers)):
            done[root] = None
            continue
        path = {root: iter(root.producers)}
        stack = [root]
        while stack:
            producer = next((node for node in path[stack[-1]] if node not in done), None)
            if producer is None:
                done[stack[-1]] = None
                del path[stack.pop()]
            elif producer in path:
                raise GeError(f"the graph has a cycle: {_format_cycle(stack[stack.index(producer) :])}")
            else:
                path[producer] = iter(producer.producers)
                stack.append(producer)
    return list(done)


def _format_cycle(cycle: list[Node]) -> str:
    names = [repr(node.name) for node in (cycle[0], *reversed(cycle))]
    return " -> ".join(names if len(names) <= 8 else [*names[:6], "...", names[-1]])
