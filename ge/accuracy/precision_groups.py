"""The nodes that the npu device narrows, and the groups in which a search keeps or drops them."""

import re
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from ..compiler.origins import user_name, user_names, user_types
from ..devices.npu import marks
from ..devices.npu.findings import readers_of
from ..graph import Graph, Node

_HALF_TYPES = ("float16", "bfloat16")
_BLOCK_NUMBER = re.compile(r"\d+(?=[/.])")  # as in /layer.3/attention/Softmax


class Candidate(NamedTuple):
    """A narrowed node. Each of the first four fields divides the groups of the one before: see `LEVELS`."""

    type: str
    readers: str  # their types, which tell its place in a block even where names have no scopes
    pattern: str  # its name, with a star for the number of each block
    name: str
    parts: tuple[str, ...]  # the user's nodes, which are several for a fused one


LEVELS = BY_TYPE, BY_READERS, BY_PATTERN, BY_NAME = range(1, 5)


def narrowed_nodes(compiled: Graph) -> list[Candidate]:
    """The user's nodes that run in a half type, except those whose name cannot be a line of a file."""
    found: dict[str, Candidate] = {}
    for node in compiled.get_all_nodes():
        if marks.INSERTED not in node.attrs and node.attrs.get(marks.PRECISION) in _HALF_TYPES:
            name, readers = user_name(node), ", ".join(sorted(set(map(_user_type, readers_of(node)))))
            earlier = found[name].parts if name in found else ()
            parts = tuple(filter(_is_line, dict.fromkeys([*earlier, *user_names(node)])))
            found[name] = Candidate(_user_type(node), readers, _BLOCK_NUMBER.sub("*", name), name, parts)
    return [each for each in found.values() if each.parts]


def grouped(nodes: Iterable[Candidate], level: int) -> list[list[Candidate]]:
    groups: dict[tuple[object, ...], list[Candidate]] = {}
    for node in nodes:
        groups.setdefault(node[:level], []).append(node)
    return list(groups.values())


def dividing_level(nodes: Sequence[Candidate]) -> int:
    """The coarsest level at which `nodes` are more than one group, or the last for a single node."""
    return next((level for level in LEVELS if len(grouped(nodes, level)) > 1), BY_NAME)


def divided(nodes: Sequence[Candidate], suspects: Collection[str]) -> list[list[Candidate]]:
    """The sets to try dropping, now that `nodes` cannot all be dropped.

    A group with a suspect is likely to be needed, so it is tried alone. Others are tried many at a time.
    """
    suspected: list[list[Candidate]] = []
    others: list[list[Candidate]] = []
    for group in grouped(nodes, dividing_level(nodes)):
        (suspected if any(node.name in suspects for node in group) else others).append(group)
    middle = 0 if suspected else len(others) // 2
    batches = ([node for group in half for node in group] for half in (others[:middle], others[middle:]))
    return [*filter(None, batches), *suspected]


def label(group: Sequence[Candidate]) -> str:
    """What the nodes of a group have in common."""
    first = group[0]
    if len(group) == 1:
        return first.name
    if all(node.pattern == first.pattern for node in group):
        return first.pattern
    if first.readers and all(node.readers == first.readers for node in group):
        return f"{first.type} before {first.readers}"
    return first.type


def _user_type(node: Node) -> str:
    types = user_types(node)
    return node.type if types[1:] else types[0]


def _is_line(name: str) -> bool:
    return name.strip().splitlines() == [name]
