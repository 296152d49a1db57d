"""The outcomes of all rows: counted, as a JSON document and as JUnit XML."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, TypeAlias
from xml.etree import ElementTree

from ..formats.atomic import atomic_write
from ..wording import one_line
from .running import Outcome
from .table import Row

Result: TypeAlias = tuple[Row, Outcome]

STATUSES = ("passed", "failed", "skipped")


def counts(results: Iterable[Result]) -> dict[str, int]:
    counted = Counter[str](outcome.status for _, outcome in results)
    return {status: counted[status] for status in STATUSES}


def by_operator(results: Sequence[Result]) -> dict[str, list[Result]]:
    groups = defaultdict(list)
    for row, outcome in results:
        groups[outcome.operator].append((row, outcome))
    return dict(sorted(groups.items()))


def document(results: Sequence[Result]) -> dict[str, Any]:
    """It holds no times, so equal results give equal documents."""
    return {
        **counts(results),
        "operators": {operator: counts(group) for operator, group in by_operator(results).items()},
        "cases": [
            {
                "name": row.name,
                "table": row.table,
                "line": row.line,
                "operator": outcome.operator,
                "status": outcome.status,
                "reason": outcome.reason,
                "notes": list(outcome.notes),
            }
            for row, outcome in results
        ],
    }


def write_junit(path: Path, results: Sequence[Result]) -> None:
    """One suite for each operator."""
    root = ElementTree.Element("testsuites", _totals("ge-run test", results))
    for operator, group in by_operator(results).items():
        suite = ElementTree.SubElement(root, "testsuite", _totals(operator, group))
        for row, outcome in group:
            place = {"classname": one_line(operator), "file": one_line(row.table), "line": str(row.line)}
            timed = {"name": one_line(row.name), "time": f"{outcome.seconds:.3f}"}
            case = ElementTree.SubElement(suite, "testcase", {**timed, **place})
            if outcome.reason is not None:
                tag = "failure" if outcome.status == "failed" else "skipped"
                ElementTree.SubElement(case, tag, message=one_line(outcome.reason))
            if outcome.notes:
                ElementTree.SubElement(case, "system-out").text = "\n".join(map(one_line, outcome.notes))
    ElementTree.indent(root)
    with atomic_write(path) as file:
        ElementTree.ElementTree(root).write(file, "utf-8", xml_declaration=True)


def _totals(name: str, results: Sequence[Result]) -> dict[str, str]:
    counted = counts(results)
    return {
        "name": one_line(name),
        "tests": str(len(results)),
        "failures": str(counted["failed"]),
        "errors": "0",
        "skipped": str(counted["skipped"]),
        "time": f"{sum(outcome.seconds for _, outcome in results):.3f}",
    }
