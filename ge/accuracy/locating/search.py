"""`locate`: from a graph and its dump to the nodes at fault."""

import os
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from ...compiler.inference import Inference
from ...error import GeError
from ...formats.dumps.dumped import Dump
from ...formats.dumps.reader import read_dump
from ...formats.graphs.graph_file import load
from ...graph import Graph, Node, Port
from ...graph.node import CONST_TYPES
from ...session.feeding import in_feed_order
from ...wording import listed
from ..reading.sides import open_side
from ..standards import Criterion
from ..verdict import Judge
from .arithmetic import Habits
from .evidence import SortedDump
from .findings import Location, Unchecked
from .inquiry import SOURCE_TYPES, Inquiry, why_not_replayable
from .preparing import prepared
from .record import Record, Scope
from .trial import Court

_NOT_COMPUTING = SOURCE_TYPES | {"NetOutput", "NoOp"}
_CONVERSIONS = ("Cast", "TransData", *CONST_TYPES)
_NAMES_LISTED = 5


def locate(
    graph: Graph | str | os.PathLike[str],
    dump: str | os.PathLike[str],
    *,
    inputs: Any = None,
    standard: str | None = None,
    rtol: float | None = None,
    atol: float | None = None,
    step: int | None = None,
    device_id: int | None = None,
    weights_dir: str | None = None,
    maps: bool = False,
    progress: Callable[[int, int], None] | None = None,
) -> Location:
    """Replay each node of `graph` alone on the tensors in `dump`, and name those whose outputs are wrong.

    `inputs` are the graph's, as for a run, if the dump lacks them. `weights_dir` is where external weights
    lie. `progress` is told the nodes done and due, and the other arguments are those of `compare`.
    """
    judge = Judge(Criterion(standard, rtol, atol), maps=maps)
    graph, problems = prepared(graph if isinstance(graph, Graph) else load(graph), weights_dir)
    found = _of_one_graph(read_dump(dump, graph.name, step=step, device_id=device_id), graph)
    if inputs is not None:
        given = {f"input_{index}": x for index, x in enumerate(in_feed_order(inputs, graph.inputs))}
        found.tensors += open_side(given, "inputs").tensors
    search = _Search(graph, found, judge, Record(problems), progress)
    with np.errstate(all="ignore"):
        search.visit(graph)
    return search.location()


def _of_one_graph(dump: Dump, graph: Graph) -> Dump:
    if len(names := {tensor.graph for tensor in dump.tensors if tensor.exact_name} - {None}) > 1:
        listed = ", ".join(sorted(map(repr, names)))
        raise GeError(f"{dump.name} holds the dumps of several graphs ({listed}), but none of {graph}")
    if dump.graph not in (None, graph.name):
        return replace(dump, notes=[*dump.notes, f"{dump.name} is a dump of {dump.graph!r}, not of {graph}"])
    return dump


class _Search:
    def __init__(
        self,
        graph: Graph,
        dump: Dump,
        judge: Judge,
        record: Record,
        progress: Callable[[int, int], None] | None,
    ) -> None:
        self._graph, self._dump, self._record, self._progress = graph, dump, record, progress
        self._sorted = SortedDump(graph, dump)
        self._specs = Inference(lenient=True).visit(graph).outputs
        types = {Port(node, slot): y.dtype for node, ys in self._specs.items() for slot, y in enumerate(ys)}
        self._court = Court(judge, Habits.of(dump, types.values()), types)
        self._count = len(graph.get_all_nodes())
        self._order: dict[Node, int] = {}  # a subgraph's nodes come before the node that calls it

    def visit(self, graph: Graph) -> None:
        name = None if graph is self._graph else graph.name
        inquiries = [
            Inquiry(self._court, self._specs, graph, evidence, self._record, Scope(name, iteration))
            for iteration, evidence in enumerate(self._sorted.runs(graph))
        ]
        for node in graph.nodes:
            if node in self._order:
                return  # another node has called this subgraph too
            for subgraph in node.subgraphs:
                self.visit(subgraph)
            self._order[node] = len(self._order)
            for inquiry in inquiries:
                inquiry.examine(node)
            if self._progress is not None:
                self._progress(len(self._order), self._count)

    def location(self) -> Location:
        record = self._record
        unchecked = {node: reason for node in self._order if (reason := self._why_unchecked(node))}
        checked = [
            node for node in record.checked if node.type not in _NOT_COMPUTING and node not in unchecked
        ]
        return Location(
            self._graph.name,
            self._dump.name,
            [fault for _, fault in sorted(record.faults, key=lambda pair: self._order[pair[0]])],
            len(checked),
            [Unchecked(node.name, node.type, reason) for node, reason in unchecked.items()],
            [record.rows[key] for key in sorted(record.rows, key=lambda key: self._order[key[1]])],
            list(dict.fromkeys([*self._dump.unreadable, *record.errors, *self._stray_errors()])),
            [*self._dump.notes, *self._notes()],
        )

    def _why_unchecked(self, node: Node) -> str | None:
        record = self._record
        if reason := record.damaged.get(node) or record.problem_of(node):
            return reason
        if node.type in CONST_TYPES:
            return why_not_replayable(node)
        if node in record.checked or node.type in _NOT_COMPUTING:
            return None
        reason = record.unchecked.get(node) or why_not_replayable(node)
        return reason or "the dump holds nothing by which to check it"

    def _stray_errors(self) -> list[str]:
        return [str(each.content) for each in self._dump.tensors if isinstance(each.content, GeError)]

    def _notes(self) -> Iterator[str]:
        overflows = sorted(self._record.overflows.items(), key=lambda pair: self._order[pair[0]])
        for node, dtype in overflows[:_NAMES_LISTED]:
            yield f"{node} overflows {dtype}: no fault at that precision, but it may be why results differ"
        strangers = (each.place for each in self._sorted.strangers if each.place.op_type not in _CONVERSIONS)
        if names := list(dict.fromkeys(place.node or str(place) for place in strangers)):
            shown = listed([repr(name) for name in names], _NAMES_LISTED)
            yield f"the dump has tensors that match no one node of the graph: {shown}"
