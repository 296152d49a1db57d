"""What `locate` found, as text and as JSON."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from ...formats.json_values import plain
from ...wording import listed, one_line
from ..exports import tensor_to_json
from ..text_report import details
from .findings import Fault, Location

_FAULTS_DETAILED = 10
_NAMES_LISTED = 12
_NOTES_LISTED = 10


def render(location: Location) -> str:
    lines = [f"note: {note}" for note in location.notes]
    remarks = [f"note: {row.name}: {note}" for row in location.tensors for note in row.verdict.notes]
    lines += remarks[:_NOTES_LISTED]
    if len(remarks) > _NOTES_LISTED:
        lines.append(f"note: --json has {len(remarks) - _NOTES_LISTED:,} more notes on single tensors")
    by_reason = defaultdict(list)
    for node, op_type, reason in location.unchecked:
        by_reason[reason].append(f"{node} ({op_type})")
    lines += [f"unchecked: {listed(names, _NAMES_LISTED)}: {reason}" for reason, names in by_reason.items()]
    for fault in location.faults[:_FAULTS_DETAILED]:
        lines += ["", *_explained(fault)]
    if len(location.faults) > _FAULTS_DETAILED:
        lines += ["", f"only the first {_FAULTS_DETAILED} faults are explained here: --json has all"]
    return "\n".join(map(one_line, [*lines, "", summary(location)])).lstrip("\n")


def summary(location: Location) -> str:
    if location.faults:
        return f"FAILED: the fault is in {culprits(location)} ({coverage(location)})"
    if not location.checked:
        return f"FAILED: {nothing_checked(location)}"
    if location.errors:
        return f"FAILED: no node is at fault, but some files could not be read ({coverage(location)})"
    return f"PASSED: no node is at fault ({coverage(location)})"


def culprits(location: Location) -> str:
    names = (
        f.nodes[0] if len(f.nodes) == 1 else f"the region that ends in {f.nodes[-1]}" for f in location.faults
    )
    return listed(list(names), _NAMES_LISTED)


def coverage(location: Location) -> str:
    unchecked = f", {len(location.unchecked):,} unchecked" if location.unchecked else ""
    return f"{location.checked:,} node{'s' * (location.checked != 1)} checked{unchecked}"


def nothing_checked(location: Location) -> str:
    return f"no node of graph {location.graph!r} could be checked against {location.dump}"


def heading(fault: Fault) -> str:
    if len(fault.nodes) == 1:
        return f"node {fault.nodes[0]!r} ({fault.op_types[0]})"
    members = [f"{name} ({op_type})" for name, op_type in zip(fault.nodes, fault.op_types, strict=True)]
    return f"one of {listed(members, _NAMES_LISTED)}"


def to_json(location: Location) -> dict[str, Any]:
    return {
        "passed": location.passed,
        "graph": location.graph,
        "dump": location.dump,
        "faulty": location.faulty,
        "faults": [
            {
                "nodes": list(fault.nodes),
                "op_types": list(fault.op_types),
                "reason": fault.reason,
                "tensors": [row.name for row in fault.tensors],
            }
            for fault in location.faults
        ],
        "checked": location.checked,
        "unchecked": [each.node for each in location.unchecked],
        "why_unchecked": {each.node: each.reason for each in location.unchecked},
        "tensors": [plain(tensor_to_json(row)) for row in location.tensors],
        "errors": list(location.errors),
        "notes": list(location.notes),
    }


def _explained(fault: Fault) -> Iterator[str]:
    yield f"{heading(fault)}: {fault.reason}"
    yield from (f"  {line}" for row in fault.tensors for line in details(row))
