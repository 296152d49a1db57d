"""What `locate` found, as objects, as text and as JSON."""

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from ...formats.json_values import plain
from ...wording import listed, one_line
from ..reports.exports import tensor_to_json
from ..reports.text import details
from ..results import TensorResult
from .extraction import extract
from .node_check import ReplayResult

_FAULTS_DETAILED = 10
_NAMES_LISTED = 12
_NOTES_LISTED = 10


@dataclass(frozen=True)
class Fault:
    """A node whose outputs do not follow from its inputs, or the smallest region that holds it."""

    nodes: Sequence[str]  # in run order; the last one's outputs are wrong
    op_types: Sequence[str]
    tensors: Sequence[TensorResult]
    reason: str
    _replay: ReplayResult = field(repr=False, compare=False)


class Unchecked(NamedTuple):
    """A node that could not be checked."""

    node: str
    op_type: str
    reason: str


@dataclass(frozen=True, repr=False)
class Location:
    """What `locate` found. It is true if it passed, and prints as the command's report."""

    graph: str
    dump: str
    faults: Sequence[Fault]  # in run order
    checked: int  # how many nodes were replayed
    unchecked: Sequence[Unchecked]
    tensors: Sequence[TensorResult]  # each against its replay, in run order
    errors: Sequence[str] = ()  # a message for each file that could not be read
    notes: Sequence[str] = ()

    @property
    def faulty(self) -> list[str]:
        """The names of the nodes at fault, in run order."""
        return list(dict.fromkeys(name for fault in self.faults for name in fault.nodes))

    @property
    def passed(self) -> bool:
        return self.checked > 0 and not self.faults and not self.errors

    def extract(self, directory: str | os.PathLike[str]) -> list[Path]:
        """Write each fault as a graph of its own, with its data, and return the graph files."""
        return extract([fault._replay for fault in self.faults], Path(directory))

    def __bool__(self) -> bool:
        return self.passed

    def __str__(self) -> str:
        lines = [f"note: {note}" for note in self.notes]
        remarks = [f"note: {row.name}: {note}" for row in self.tensors for note in row.verdict.notes]
        lines += remarks[:_NOTES_LISTED]
        if len(remarks) > _NOTES_LISTED:
            lines.append(f"note: --json has {len(remarks) - _NOTES_LISTED:,} more notes on single tensors")
        by_reason = defaultdict(list)
        for node, op_type, reason in self.unchecked:
            by_reason[reason].append(f"{node} ({op_type})")
        lines += [f"unchecked: {listed(names, _NAMES_LISTED)}: {why}" for why, names in by_reason.items()]
        for fault in self.faults[:_FAULTS_DETAILED]:
            lines += ["", f"{heading(fault)}: {fault.reason}"]
            lines += [f"  {line}" for row in fault.tensors for line in details(row)]
        if len(self.faults) > _FAULTS_DETAILED:
            lines += ["", f"only the first {_FAULTS_DETAILED} faults are explained here: --json has all"]
        return "\n".join(map(one_line, [*lines, "", summary(self)])).lstrip("\n")

    def __repr__(self) -> str:
        return f"<Location {summary(self)}>"

    def to_dict(self) -> dict[str, Any]:
        """The command's JSON document."""
        return {
            "passed": self.passed,
            "graph": self.graph,
            "dump": self.dump,
            "faulty": self.faulty,
            "faults": [
                {
                    "nodes": list(fault.nodes),
                    "op_types": list(fault.op_types),
                    "reason": fault.reason,
                    "tensors": [row.name for row in fault.tensors],
                }
                for fault in self.faults
            ],
            "checked": self.checked,
            "unchecked": [each.node for each in self.unchecked],
            "why_unchecked": {each.node: each.reason for each in self.unchecked},
            "tensors": [plain(tensor_to_json(row)) for row in self.tensors],
            "errors": list(self.errors),
            "notes": list(self.notes),
        }


def summary(location: Location) -> str:
    unchecked = f", {len(location.unchecked):,} unchecked" if location.unchecked else ""
    coverage = f"{location.checked:,} node{'s' * (location.checked != 1)} checked{unchecked}"
    if location.faults:
        names = [("the region that ends in " if f.nodes[1:] else "") + f.nodes[-1] for f in location.faults]
        return f"FAILED: the fault is in {listed(names, _NAMES_LISTED)} ({coverage})"
    if not location.checked:
        return f"FAILED: {nothing_checked(location)}"
    if location.errors:
        return f"FAILED: no node is at fault, but some files could not be read ({coverage})"
    return f"PASSED: no node is at fault ({coverage})"


def nothing_checked(location: Location) -> str:
    return f"no node of graph {location.graph!r} could be checked against {location.dump}"


def heading(fault: Fault) -> str:
    if len(fault.nodes) == 1:
        return f"node {fault.nodes[0]!r} ({fault.op_types[0]})"
    members = [f"{name} ({op_type})" for name, op_type in zip(fault.nodes, fault.op_types, strict=True)]
    return f"one of {listed(members, _NAMES_LISTED)}"
