"""`locate`: from a graph and its dump to the nodes at fault."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from ...compiler.inference import Inference
from ...error import GeError
from ...formats.dumps.dumped import Dump
from ...formats.dumps.reader import read_dump
from ...formats.graphs.graph_file import load
from ...graph import Graph, Node, Port, dtypes
from ...graph.node import CONST_TYPES
from ...registry import catalog
from ...registry.spec import UNKNOWN
from ...session.feeding import in_feed_order
from ...wording import listed
from ..reading.arguments import as_dump
from ..standards import Criterion
from ..verdict import Comparer
from .dump_index import DumpIndex
from .findings import Findings
from .graph_checker import SOURCE_TYPES, GraphChecker, why_not_replayable
from .preparing import prepared
from .replay import CheckContext
from .reports import Location, Unchecked
from .rounding import DeviceProfile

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
    comparer = Comparer(Criterion(standard, rtol, atol), maps=maps)
    graph = graph if isinstance(graph, Graph) else load(graph)
    found = _of_one_graph(read_dump(dump, graph.name, step=step, device_id=device_id), graph)
    graph, unreadable, state_ports = prepared(graph, found, weights_dir)
    if inputs is not None:
        given = {f"input_{index}": x for index, x in enumerate(in_feed_order(inputs, graph.inputs))}
        found.tensors += as_dump(given, "inputs").tensors
    outputs = Inference(lenient=True).visit(graph).outputs
    specs = {Port(node, slot): y for node, ys in outputs.items() for slot, y in enumerate(ys)}
    profile = DeviceProfile.of(found, (spec.dtype for spec in specs.values()))
    context = CheckContext(comparer, profile, defaultdict(lambda: UNKNOWN, specs), state_ports)
    findings = Findings(DumpIndex(graph, found), unreadable)
    order: dict[Node, int] = {}
    count = len(graph.get_all_nodes())
    with np.errstate(all="ignore"):
        for node in _check(graph, context, findings, set()):
            order[node] = len(order)
            if progress is not None:
                progress(len(order), count)
    unchecked = {node: reason for node in order if (reason := _why_unchecked(node, findings))}
    damaged = [str(each.content) for each in found.tensors if isinstance(each.content, GeError)]
    return Location(
        graph.name,
        found.name,
        [fault for _, fault in sorted(findings.faults, key=lambda pair: order[pair[0]])],
        sum(node.type not in _NOT_COMPUTING and node not in unchecked for node in findings.checked),
        [Unchecked(node.name, node.type, reason) for node, reason in unchecked.items()],
        [findings.rows[key] for key in sorted(findings.rows, key=lambda key: order[key[0]])],
        list(dict.fromkeys([*found.unreadable, *findings.errors, *damaged])),
        [*found.notes, *_notes(order, findings)],
    )


def _of_one_graph(dump: Dump, graph: Graph) -> Dump:
    if len(names := {tensor.graph for tensor in dump.tensors if tensor.exact_name} - {None}) > 1:
        listed = ", ".join(sorted(map(repr, names)))
        raise GeError(f"{dump.name} holds the dumps of several graphs ({listed}), but none of {graph}")
    if dump.graph not in (None, graph.name):
        return replace(dump, notes=[*dump.notes, f"{dump.name} is a dump of {dump.graph!r}, not of {graph}"])
    return dump


def _check(graph: Graph, context: CheckContext, findings: Findings, done: set[Graph]) -> Iterator[Node]:
    """Check each node in all its executions, and yield it. A subgraph comes before the node that calls it."""
    done.add(graph)
    checkers = [GraphChecker(context, findings, graph, run) for run in findings.index.runs(graph)]
    for node in graph.nodes:
        for subgraph in node.subgraphs:
            if subgraph not in done:
                yield from _check(subgraph, context, findings, done)
        for checker in checkers:
            checker.check(node)
        yield node


def _why_unchecked(node: Node, findings: Findings) -> str | None:
    if reason := findings.damaged.get(node) or findings.unreadable_weights.get(node):
        return reason
    if node.type in CONST_TYPES:
        return why_not_replayable(node)
    if node in findings.checked or node.type in _NOT_COMPUTING or _has_no_effect(node):
        return None
    return findings.unchecked.get(node) or why_not_replayable(node) or "the dump has no tensor to check it by"


def _has_no_effect(node: Node) -> bool:
    """Whether the node gives nothing and updates nothing, as a prefetch."""
    operator = catalog.find(node)
    return operator is not None and not (operator.outputs or operator.updates)


def _notes(nodes: Iterable[Node], findings: Findings) -> Iterator[str]:
    for node in [node for node in nodes if node in findings.overflows][:_NAMES_LISTED]:
        dtype = dtypes.name(findings.overflows[node])
        yield f"{node} overflows {dtype}: not a fault at that precision, but it may be why results differ"
    unmatched = (each.place for each in findings.index.unmatched if each.place.op_type not in _CONVERSIONS)
    if names := list(dict.fromkeys(repr(place.node or str(place)) for place in unmatched)):
        yield f"the dump has tensors that match no single node of the graph: {listed(names, _NAMES_LISTED)}"
