"""Findings: problems that the emulation detects, and how they are reported."""

import sys
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from types import FrameType
from typing import Literal

import numpy as np

from ...compiler.origins import user_name
from ...error import GeWarning
from ...graph import Node
from ...graph.dtypes import Array
from ...wording import listed
from . import marks

LIKEWISE = ". Likewise "  # in a merged message, after the first finding
_NAMES_SHOWN = 5


@dataclass(frozen=True)
class Finding:
    """Something that a real device would do to the graph silently.

    `count` is how many elements, or for `ai_cpu` how many nodes, it concerns, and `index` is the logical
    index of the first element. `nodes` names all the user's nodes that it concerns: for a loss of range or
    precision, those to keep in their declared types.
    """

    kind: Literal["overflow", "constant", "integers", "duplicates", "ai_cpu", "size"]
    node: str
    message: str
    count: int
    index: tuple[int, ...] | None = None
    nodes: tuple[str, ...] = ()

    def __str__(self) -> str:
        return self.message


class FindingWarning(GeWarning):
    """The warning that carries a `Finding`."""

    def __init__(self, finding: Finding) -> None:
        super().__init__(finding)
        self.finding = finding


_collected: ContextVar[list[Finding] | None] = ContextVar("collected", default=None)


@contextmanager
def collect_findings() -> Iterator[list[Finding]]:
    """Gather the findings of this thread's runs in a list, and issue no warnings for them."""
    findings: list[Finding] = []
    token = _collected.set(findings)
    try:
        yield findings
    finally:
        _collected.reset(token)


def announce(findings: Iterable[Finding]) -> None:
    if (collected := _collected.get()) is not None:
        collected.extend(findings)
        return
    for finding in findings:
        warnings.warn(FindingWarning(finding), stacklevel=_frames_to_caller())


def count_and_first(affected: Array) -> tuple[int, tuple[int, ...]]:
    """How many elements of a mask are set, and the index of the first."""
    first = np.unravel_index(np.argmax(affected), np.shape(affected))
    return int(np.count_nonzero(affected)), tuple(map(int, first))


def readers_of(node: Node) -> list[Node]:
    """The user's nodes that take this one's values, looking through inserted nodes."""
    found: dict[Node, None] = {}
    queue = [node]
    for source in queue:
        for user in source.users:
            if not any(port and port.node is source for port in user.inputs):
                continue
            if user.attrs.get(marks.INSERTED):
                queue.append(user)
            elif user.type != "NetOutput":
                found[user] = None
    return list(found)


def source_of(node: Node) -> Node:
    """The user's node whose output an inserted one converts."""
    while node.attrs.get(marks.INSERTED) and node.inputs and node.inputs[0] is not None:
        node = node.inputs[0].node
    return node


def names_of(nodes: Iterable[Node]) -> tuple[str, ...]:
    """The names that the user's model has for these nodes, each once."""
    return tuple(dict.fromkeys(map(user_name, nodes)))


def merged(alike: Sequence[Finding]) -> Finding:
    """The first of several like findings, with the nodes of all and a count of the rest."""
    first, others = alike[0], [finding.node for finding in alike[1:]]
    more = f"{LIKEWISE}{len(others):,} more: {listing(others)}" if others else ""
    nodes = tuple(dict.fromkeys(name for finding in alike for name in finding.nodes))
    return replace(first, message=first.message + more, nodes=nodes)


def listing(names: Sequence[str]) -> str:
    return listed([*map(repr, names)], _NAMES_SHOWN)


def _frames_to_caller() -> int:
    """The stack level of the first frame outside this library and the context managers that it uses."""
    frame: FrameType | None = sys._getframe(1)
    level = 1
    while frame and frame.f_globals.get("__name__", "").startswith(("ge.", "numpy.", "contextlib")):
        frame, level = frame.f_back, level + 1
    return level
