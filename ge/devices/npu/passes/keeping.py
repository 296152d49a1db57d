"""Matching the entries of the user's lists with the nodes of a graph."""

import warnings
from collections.abc import Iterator

from ....compiler.origins import user_names, user_types
from ....error import GeWarning, did_you_mean
from ....graph import Graph, Node
from ....registry import catalog
from .. import marks
from ..config import Config
from ..lists import TYPE_PREFIX


def _entries_for(node: Node) -> Iterator[str]:
    """The entries that would select a node."""
    yield from (node.name, *user_names(node))
    yield from (TYPE_PREFIX + type for type in (node.type, *user_types(node)))


def mark_kept_nodes(graph: Graph, config: Config) -> Graph:
    """As ATC does, and before fusion, so that a fused node is kept if any of its parts is."""
    for node in graph.get_all_nodes() if config.kept else ():
        if not config.kept.isdisjoint(_entries_for(node)):
            node.attrs[marks.KEEP_DTYPE] = 1
    return graph


def warn_of_unmatched_entries(graph: Graph, config: Config) -> None:
    """A list may serve several graphs, so a type that the graph lacks counts only if it is no operator."""
    lists = {
        "ge.run.keepDtype": config.kept,
        "ge.customizeDtypes": set(config.custom_types),
        "ge.exec.modify_mixlist": {TYPE_PREFIX + type for type in config.mix_lists.types},
    }
    if not any(lists.values()):
        return
    known = {entry for node in graph.get_all_nodes() for entry in _entries_for(node)}
    for key, entries in lists.items():
        for entry in sorted(entries - known):
            type = entry.removeprefix(TYPE_PREFIX)
            if type == entry:
                problem = f"{graph} has no such node.{did_you_mean(entry, known)}"
            elif catalog.find(type) is None:
                problem = f"no such operator is known.{did_you_mean(type, catalog.public_types())}"
            else:
                continue
            warnings.warn(f"{key} names {type!r}, but {problem}", GeWarning, stacklevel=2)
