"""Matching the entries of the user's lists with the nodes of a graph."""

import difflib
import warnings
from collections.abc import Iterator

from ....compiler.origins import atc_names, user_names, user_types
from ....error import GeWarning, did_you_mean
from ....graph import Graph, Node
from ....registry import catalog
from .. import marks
from ..config import Config
from ..lists import TYPE_PREFIX
from .fusion import FUSION_NAMES


def _entries_for(node: Node) -> Iterator[str]:
    """The entries that would select a node."""
    yield from (node.name, *user_names(node))
    yield from (TYPE_PREFIX + type for type in (node.type, *user_types(node)))


def mark_kept_nodes(graph: Graph, config: Config) -> Graph:
    """As ATC does, and before fusion, so that a fused node is kept if any of its parts is."""
    if not config.kept:
        return graph
    kept = config.kept | {name for name, in_atc in atc_names(graph).items() if in_atc in config.kept}
    for node in graph.get_all_nodes():
        if not kept.isdisjoint(_entries_for(node)):
            node.attrs[marks.KEEP_DTYPE] = 1
    return graph


def warn_of_unmatched_entries(graph: Graph, config: Config) -> None:
    """A list may serve several graphs, so a type that the graph lacks counts only if it is no operator."""
    nodes = graph.get_all_nodes() if config.kept or config.custom_types else []
    selectors = {entry for node in nodes for entry in _entries_for(node)}
    lists = {
        "ge.run.keepDtype": (config.kept, selectors.union(atc_names(graph).values() if nodes else ())),
        "ge.customizeDtypes": (set(config.custom_types), {node.name for node in nodes}),
        "ge.exec.modify_mixlist": ({TYPE_PREFIX + type for type in config.mix_lists.types}, set()),
    }
    for key, (entries, known) in lists.items():
        for entry in sorted(entries - known):
            type = entry.removeprefix(TYPE_PREFIX)
            if type == entry:
                _warn(f"{key} names {type!r}, but {graph} has no such node.{did_you_mean(entry, known)}")
            elif catalog.find(type) is None:
                hint = did_you_mean(type, catalog.public_types())
                _warn(f"{key} names {type!r}, but no such operator is known.{hint}")
    # GE has hundreds of fusions that are not emulated, so only a slip for one that is gets a warning.
    fusions = {name.lower(): name for name in FUSION_NAMES}
    for name in sorted(config.switches.keys() - FUSION_NAMES):
        for meant in difflib.get_close_matches(name.lower(), fusions, n=1, cutoff=0.96):
            _warn(f"the fusion switch {name!r} has no effect. Did you mean {fusions[meant]!r}?")


def warn_of_fused_entries(graph: Graph, config: Config) -> Graph:
    """As in GE, the types that `ge.customizeDtypes` gives to a node are lost when it is fused away."""
    for node in graph.get_all_nodes() if config.custom_types else ():
        parts = user_names(node)
        for name in parts if parts[1:] else ():
            if name != node.name and name in config.custom_types:
                _warn(f"ge.customizeDtypes names {name!r} to no effect: it is fused into {node.name!r}")
    return graph


def _warn(message: str) -> None:
    warnings.warn(message, GeWarning, stacklevel=3)
