"""What the inquiries into one dump have found so far."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from ...error import GeError
from ...formats.dumps.dumped import DumpedTensor, Place
from ...graph import Node, dtypes
from ..reading.logical import Logical
from ..results import TensorResult
from .findings import Fault
from .replay import array_of
from .trial import Attempt, called_by


class Scope(NamedTuple):
    """One execution of one graph."""

    subgraph: str | None = None
    iteration: int = 0


class Record:
    """`problems` tells of the nodes that are known beforehand to be of no use in a replay."""

    def __init__(self, problems: dict[Node, str]) -> None:
        self.rows: dict[tuple[Scope, Node, str], TensorResult] = {}
        self.faults: list[tuple[Node, Fault]] = []  # each with the node that places it in the run
        self.checked: set[Node] = set()
        self.unchecked: dict[Node, str] = {}  # unless a larger region has covered them
        self.damaged: dict[Node, str] = {}
        self.errors: dict[str, None] = {}
        self.overflows: dict[Node, str] = {}
        self._problems = problems
        self._guilty: set[Node] = set()

    def add(self, scope: Scope, attempt: Attempt, remark: str | None = None) -> None:
        """Enter a node's trial, in place of any earlier one."""
        nodes, rows = attempt.nodes, list(_rows(scope, attempt))
        called = called_by(nodes)
        if not attempt.passed and (culprit := next(filter(self._guilty.__contains__, called), None)):
            rows = [
                replace(row, verdict=replace(row.verdict, reason=None, hints=(), passes_at=None))
                for row in rows
            ]
            remark = f"it is wrong, but inherits that from {culprit} in its subgraph"
        elif not attempt.passed:
            self._blame(nodes, [row for row in rows if not row.passed], _accusation(attempt), attempt)
        for row in rows:
            notes = [*row.verdict.notes, *filter(None, [remark])]
            self.rows[scope, nodes[-1], row.name] = replace(row, verdict=replace(row.verdict, notes=notes))
        self.checked.update(nodes, called)
        self.note_overflows(attempt)

    def add_edge(self, scope: Scope, attempt: Attempt, node: Node, reason: str) -> None:
        """Enter a tensor that changed on its way to a reader, and blame `node`."""
        (row,), (output,) = _rows(scope, attempt), attempt.outputs.values()
        self.rows[scope, node, str(output.tensor.place)] = row = replace(row, name=str(output.tensor.place))
        self._blame([node], [row], reason, attempt)

    def note_overflows(self, attempt: Attempt) -> None:
        for node, dtype in attempt.overflowed.items() if attempt.passed else ():
            self.overflows.setdefault(node, dtypes.name(dtype))

    def cannot_check(self, node: Node, reason: str) -> None:
        self.unchecked.setdefault(node, reason)

    def unreadable(self, error: GeError, node: Node | None) -> None:
        self.errors[str(error)] = None
        if node is not None:
            self.damaged.setdefault(node, str(error))

    def problem_of(self, node: Node) -> str | None:
        return self._problems.get(node)

    def _blame(self, nodes: Sequence[Node], rows: list[TensorResult], reason: str, attempt: Attempt) -> None:
        """A node in a loop may fail on every iteration, and the first time tells all."""
        if not self._guilty.issuperset(nodes):
            names, types = [node.name for node in nodes], [node.type for node in nodes]
            self.faults.append((nodes[-1], Fault(names, types, rows, reason, attempt)))
            self._guilty.update(nodes)


def _accusation(attempt: Attempt) -> str:
    if len(attempt.nodes) > 1:
        return (
            "the dump holds no tensor between these nodes, and their result does not follow from their inputs"
        )
    if any(port in attempt.operands for port in attempt.nodes[0].outputs):
        return "the device held other values than it was given"
    return "its output does not follow from its inputs"


def _rows(scope: Scope, attempt: Attempt) -> Iterator[TensorResult]:
    node = attempt.nodes[-1]
    for slot, output in attempt.outputs.items():
        place = Place("node_output", slot, node.name, slot, node.type, *scope)
        golden = Logical.of(array_of(attempt.golden[slot]), name="the replay")
        pair = replace(output.tensor, place=place), DumpedTensor(place, golden.stored)
        yield TensorResult._of(*pair, attempt.verdicts[slot], (output.logical, golden))
