"""What the checks of one dump have found so far."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...formats.dumps.dumped import DumpedTensor, Place
from ...graph import DataType, Node
from ...graph.node import CONST_TYPES
from ..reading.logical import LogicalTensor
from ..results import TensorResult
from .dump_index import DumpIndex
from .node_check import ReplayResult, accepted
from .replay import MADE_UP_ATTR, Replay, called_by, kind_of
from .reports import Fault
from .rounding import array_of


class Findings:
    def __init__(self, index: DumpIndex, unreadable_weights: dict[Node, str]) -> None:
        self.index, self.unreadable_weights = index, unreadable_weights
        self.rows: dict[tuple[Node, str], TensorResult] = {}
        self.faults: list[tuple[Node, Fault]] = []  # each with the node that places it in the run
        self.checked: set[Node] = set()
        self.unchecked: dict[Node, str] = {}  # unless a larger region has covered them
        self.damaged: dict[Node, str] = {}
        self.errors: dict[str, None] = {}
        self.overflows: dict[Node, DataType] = {}
        self._faulty: set[Node] = set()

    def add(self, result: ReplayResult, note: str | None = None) -> None:
        """Record the check of a node, in place of any earlier one."""
        nodes, rows = result.replay.nodes, list(self._rows(result))
        called = called_by(nodes)
        if not result.passed and (inner := next(filter(self._faulty.__contains__, called), None)):
            rows = [replace(row, verdict=accepted(row.verdict)) for row in rows]
            note = f"it is wrong, but inherits that from {inner} in its subgraph"
        elif not result.passed:
            self._add_fault(nodes, [row for row in rows if not row.passed], _reason(result.replay), result)
        for row in rows:
            notes = [*row.verdict.notes, *filter(None, [note])]
            self.rows[nodes[-1], row.name] = replace(row, verdict=replace(row.verdict, notes=notes))
        self.checked.update(nodes, called)
        self.add_overflows(result)

    def add_edge(self, result: ReplayResult, node: Node, reason: str) -> None:
        """Record a tensor that changed on its way to a reader, as a fault of `node`."""
        (row,), (output,) = self._rows(result), result.outputs.values()
        self.rows[node, str(output.tensor.place)] = row = replace(row, name=str(output.tensor.place))
        self._add_fault([node], [row], reason, result)

    def add_overflows(self, result: ReplayResult) -> None:
        for node, dtype in result.replay.overflowed.items() if result.passed else ():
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
            ran = _without_folded(nodes)
            names, types = [node.name for node in ran], [node.type for node in ran]
            self.faults.append((nodes[-1], Fault(names, types, rows, why, result)))
            self._faulty.update(nodes)

    def _rows(self, result: ReplayResult) -> Iterator[TensorResult]:
        subgraph = self.index.subgraph_of(node := result.replay.nodes[-1])
        for slot, output in result.outputs.items():
            place = Place(
                "node_output", slot, node.name, slot, node.type, subgraph, output.tensor.place.iteration
            )
            golden = LogicalTensor.of(array_of(result.golden[slot]), name="the replay")
            pair = replace(output.tensor, place=place), DumpedTensor(place, golden.stored)
            yield TensorResult.of(*pair, result.verdicts[slot], (output.logical, golden))


def _without_folded(region: Sequence[Node]) -> list[Node]:
    """A compiler folds what depends only on shapes and constants, so that is absent since it never ran."""
    folded: set[Node] = set()
    for node in region[:-1]:
        are_known = (each in folded or each.type in CONST_TYPES for each in node.producers)
        if kind_of(node) == "shape" or (node.producers and all(are_known)):
            folded.add(node)
    return [node for node in region if node not in folded and MADE_UP_ATTR not in node.attrs]


def _reason(replay: Replay) -> str:
    if sum(MADE_UP_ATTR not in node.attrs for node in replay.nodes) > 1:
        return "no tensor between these nodes was dumped, and their result does not follow from their inputs"
    if any(port in replay.operands for port in replay.nodes[0].outputs):
        return "the device held other values than it was given"
    return "its output does not follow from its inputs"
