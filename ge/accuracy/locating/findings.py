"""What the checks of one dump have found so far."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from ...formats.dumps.dumped import DumpedTensor, Place
from ...graph import DataType, Node
from ..reading.logical import Logical
from ..results import TensorResult
from .node_check import ReplayResult
from .replay import called_by
from .reports import Fault
from .rounding import array_of


class Scope(NamedTuple):
    """One execution of one graph."""

    subgraph: str | None
    iteration: int


class Findings:
    def __init__(self, unreadable_weights: dict[Node, str]) -> None:
        self.unreadable_weights = unreadable_weights
        self.rows: dict[tuple[Scope, Node, str], TensorResult] = {}
        self.faults: list[tuple[Node, Fault]] = []  # each with the node that places it in the run
        self.checked: set[Node] = set()
        self.unchecked: dict[Node, str] = {}  # unless a larger region has covered them
        self.damaged: dict[Node, str] = {}
        self.errors: dict[str, None] = {}
        self.overflows: dict[Node, DataType] = {}
        self._faulty: set[Node] = set()

    def add(self, scope: Scope, result: ReplayResult, note: str | None = None) -> None:
        """Record the check of a node, in place of any earlier one."""
        nodes, rows, called = result.nodes, list(_rows(scope, result)), called_by(result.nodes)
        if not result.passed and (inner := next(filter(self._faulty.__contains__, called), None)):
            rows = [
                replace(x, verdict=replace(x.verdict, reason=None, hints=(), passes_at=None)) for x in rows
            ]
            note = f"it is wrong, but inherits that from {inner} in its subgraph"
        elif not result.passed:
            self._add_fault(nodes, [row for row in rows if not row.passed], _reason(result), result)
        for row in rows:
            notes = [*row.verdict.notes, *filter(None, [note])]
            self.rows[scope, nodes[-1], row.name] = replace(row, verdict=replace(row.verdict, notes=notes))
        self.checked.update(nodes, called)
        self.add_overflows(result)

    def add_edge(self, scope: Scope, result: ReplayResult, node: Node, reason: str) -> None:
        """Record a tensor that changed on its way to a reader, as a fault of `node`."""
        (row,), (output,) = _rows(scope, result), result.outputs.values()
        self.rows[scope, node, str(output.tensor.place)] = row = replace(row, name=str(output.tensor.place))
        self._add_fault([node], [row], reason, result)

    def add_overflows(self, result: ReplayResult) -> None:
        for node, dtype in result.overflowed.items() if result.passed else ():
            self.overflows.setdefault(node, dtype)

    def add_unreadable(self, error: Exception, node: Node | None) -> None:
        self.errors[str(error)] = None
        if node is not None:
            self.damaged.setdefault(node, str(error))

    def _add_fault(
        self, nodes: Sequence[Node], rows: list[TensorResult], why: str, result: ReplayResult
    ) -> None:
        """A node in a loop may fail on every iteration. Only the first is reported."""
        if not self._faulty.issuperset(nodes):
            names, types = [node.name for node in nodes], [node.type for node in nodes]
            self.faults.append((nodes[-1], Fault(names, types, rows, why, result)))
            self._faulty.update(nodes)


def _reason(result: ReplayResult) -> str:
    if len(result.nodes) > 1:
        return (
            "the dump has no tensor between these nodes, and their result does not follow from their inputs"
        )
    if any(port in result.operands for port in result.nodes[0].outputs):
        return "the device held other values than it was given"
    return "its output does not follow from its inputs"


def _rows(scope: Scope, result: ReplayResult) -> Iterator[TensorResult]:
    node = result.nodes[-1]
    for slot, output in result.outputs.items():
        place = Place("node_output", slot, node.name, slot, node.type, *scope)
        golden = Logical.of(array_of(result.golden[slot]), name="the replay")
        pair = replace(output.tensor, place=place), DumpedTensor(place, golden.stored)
        yield TensorResult._of(*pair, result.verdicts[slot], (output.logical, golden))
