"""Checking the nodes of one execution of a graph in order, and deciding which made each error."""

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ...compiler.state import read_sources
from ...error import GeError
from ...formats.dumps.dumped import DumpedTensor
from ...graph import Graph, Node, Port
from ...graph.node import CONST_TYPES, INPUT_TYPES, VARIABLE_TYPES
from ...graph.order import reachable
from ...registry import Spec, catalog, holds
from ..reading.logical import LogicalTensor
from ..reading.opening import open_as, value_of
from ..undefined import UndefinedElements, undefined_slots, without
from ..verdict import Verdict
from .dump_index import DumpedRun
from .findings import Findings
from .node_check import NodeCheck, ReplayResult, best_first
from .replay import CheckContext
from .rounding import array_of

SOURCE_TYPES = INPUT_TYPES | CONST_TYPES | VARIABLE_TYPES | {"FileConstant"}
_MOST_SUBSTITUTIONS = 24


@dataclass
class _KnownPort:
    """A port whose value is in the dump or in the graph."""

    load: Callable[[], Spec]
    tensor: DumpedTensor | None = None
    is_wrong: bool = False
    # Replays of its node: what it may really have held, if its file is wrong but the run was not.
    alternatives: Sequence[ReplayResult] = ()


class GraphChecker:
    def __init__(self, context: CheckContext, findings: Findings, graph: Graph, run: DumpedRun) -> None:
        undefined = UndefinedElements(graph, context.declared.__getitem__, run.best_copy, only_rows=True)
        self._context, self._findings, self._run = replace(context, undefined=undefined.masks), findings, run
        self._position = {node: position for position, node in enumerate(graph.nodes)}
        self._has_branches = any(node.type == "Switch" for node in self._position)
        self._known: dict[Port, _KnownPort] = {}

    def check(self, node: Node) -> None:
        """Call this for each node in run order."""
        tensors = {port.slot: tensor for port in node.outputs if (tensor := self._readable_copy(port))}
        read = self._dumped_inputs(node)
        try:
            if node.type in SOURCE_TYPES:
                self._check_source(node, tensors.get(0))
                return
            for slot in undefined_slots(node) & tensors.keys():
                self._use_unchecked(Port(node, slot), tensors.pop(slot))
            if tensors:
                self._check_outputs(node, tensors, read)
        except GeError as error:
            self._findings.unchecked.setdefault(node, str(error).removeprefix(f"{node}: "))
            for slot, tensor in tensors.items():
                self._use_unchecked(Port(node, slot), tensor)

    # Nodes

    def _check_source(self, node: Node, tensor: DumpedTensor | None) -> None:
        """An input or a constant is at fault if the device held something else."""
        port, fed = Port(node), self._run.fed.get(node)
        if node.type in CONST_TYPES and self._context.declared[port].value is not None:
            if self._has_branches and node.control_inputs:
                return  # it exists only if its branch is taken, which a replay will tell
            self._known[port] = _KnownPort(lambda: self._context.declared[port])
        elif fed is not None and self._is_readable(fed, node):
            self._use_unchecked(port, fed)
        if tensor is None:
            return
        if port not in self._known:
            self._use_unchecked(port, tensor)
        elif (result := self._mismatch(port, tensor)) and not self._drop_reshaped_copies(result):
            self._record(result, [result])

    def _check_outputs(self, node: Node, tensors: dict[int, DumpedTensor], read: dict[Port, Spec]) -> None:
        nodes, operands = self._region(node, read)
        try:
            check = NodeCheck(self._context, nodes, operands, tensors)
        except GeError:
            # A wrong size or index that stops the replay cannot be what the device ran on.
            if not (corrections := self._corrections(operands)):
                raise
            check = NodeCheck(self._context, nodes, operands | corrections, tensors)
        # A reader's copy may be narrower than what the node's other readers got.
        files = {port: self._known[port].tensor for port in operands if port not in read}
        results = check.run(inexact=[port for port, x in files.items() if x and x.place.role == "node_input"])
        if self._drop_reshaped_copies(results[0]):
            return
        if results[0].passed:
            self._record(results[0], self._alternatives(check, results[0]))
            return
        for chosen in itertools.islice(self._substitutions(operands), _MOST_SUBSTITUTIONS):
            with suppress(GeError):
                results += (again := check.run({port: x.golden[port.slot] for port, x in chosen.items()}))
                if again[0].passed:
                    self._accept_corrected_inputs(again[0], chosen)
                    return
        results = best_first(results)
        self._record(results[0], results)

    def _accept_corrected_inputs(self, result: ReplayResult, chosen: Mapping[Port, ReplayResult]) -> None:
        """The node follows from other values than those in its producers' files, so those files are wrong."""
        for port, alternative in chosen.items():
            if not self._known[port].is_wrong and not alternative.passed:
                self._known[port].is_wrong = True
                self._findings.add(alternative)
        names = ", ".join(map(repr, chosen))
        self._record(result, [], f"it follows from the right value of {names}, not the dumped one")

    def _alternatives(self, check: NodeCheck, result: ReplayResult) -> list[ReplayResult]:
        """The replays that a node's readers may turn out to agree with, although the node has passed."""
        alternatives = [result] if any(map(_is_far, result.verdicts.values())) else []
        if corrections := self._corrections(result.replay.operands):
            # An error in its file may just match the error in its producer's.
            with suppress(GeError):
                alternatives += check.run(corrections)[:1]
        return alternatives

    def _corrections(self, operands: Mapping[Port, Spec]) -> dict[Port, Spec]:
        """The replayed values of the operands whose dumped ones are wrong."""
        wrong = (port for port in operands if port in self._known and self._known[port].is_wrong)
        return {port: self._known[port].alternatives[0].golden[port.slot] for port in wrong}

    def _substitutions(self, operands: Mapping[Port, Spec]) -> Iterator[dict[Port, ReplayResult]]:
        """Each way to replace the operands that have alternatives, starting with all of them."""
        options = {at: x.alternatives for at in operands if (x := self._known.get(at)) and x.alternatives}
        for rank in range(max(map(len, options.values()), default=0)):
            for count in range(len(options), 0, -1):
                for chosen in itertools.combinations(options.items(), count):
                    if any(rank < len(each) for _, each in chosen):
                        yield {port: each[min(rank, len(each) - 1)] for port, each in chosen}

    def _region(self, node: Node, read: dict[Port, Spec]) -> tuple[list[Node], dict[Port, Spec]]:
        """The fewest nodes that lead from known tensors to `node`, and those tensors."""

        def missing(reader: Node) -> Iterator[Node]:
            yield from (x.node for x in read_sources(reader) if x and x not in self._known and x not in read)
            if self._has_branches:
                yield from (other for other in reader.control_inputs if Port(other) not in self._known)

        nodes = sorted(reachable([node], missing), key=self._order)
        for each in reversed(nodes):
            if problem := self._findings.unreadable_weights.get(each) or why_not_replayable(each):
                raise GeError(problem if each is node else f"it depends on {each}: {problem}")
        sources = dict.fromkeys(source for each in nodes for source in read_sources(each) if source)
        known = [source for source in sources if source in read or source in self._known]
        if undefined := [x for x in sources.keys() - known if x.slot in undefined_slots(x.node)]:
            raise GeError(f"it depends on {min(map(repr, undefined))}, whose values are unspecified")
        return nodes, {source: read.get(source) or self._known[source].load() for source in known}

    def _order(self, node: Node) -> float:
        """A node's position in the run. One that `prepared` made up comes just after those that it reads."""
        if node in self._position:
            return self._position[node]
        return max(map(self._order, node.producers), default=-2) + 0.25

    # Edges

    def _dumped_inputs(self, node: Node) -> dict[Port, Spec]:
        """The node's own dumped inputs, each checked against what its producer wrote."""
        operands = {}
        for slot, source in enumerate(node.inputs):
            tensor = self._run.read.get((node, slot))
            if source is None or tensor is None or not self._is_readable(tensor, None):
                continue
            with suppress(GeError):  # the device's operator takes other inputs than the graph's
                known = self._known.get(source)
                like = known.load() if known else self._context.declared[source]
                value = (
                    like
                    if known and known.tensor is tensor
                    else value_of(self._opened(source, tensor, like), like)
                )
                if known is None or value.shape == like.shape:
                    operands[source] = value
                    if known and not known.is_wrong and value is not like:
                        self._check_edge(node, slot, source, tensor)
        return operands

    def _drop_reshaped_copies(self, result: ReplayResult) -> bool:
        """Forget a reader's copy of another shape: a device may fold a Transpose into the reader, say."""
        reshaped = [
            output.tensor
            for slot, output in result.outputs.items()
            if output.tensor.place.role == "node_input" and output.array.shape != result.golden[slot].shape
        ]
        if reshaped:
            self._run.read = {at: x for at, x in self._run.read.items() if x not in reshaped}
        return bool(reshaped)

    def _check_edge(self, reader: Node, slot: int, source: Port, tensor: DumpedTensor) -> None:
        if source.slot in undefined_slots(source.node) or (result := self._mismatch(source, tensor)) is None:
            return
        alternatives = (each.golden[source.slot] for each in self._known[source].alternatives)
        if reader.type == "NetOutput":
            reason = f"output {slot} of the graph is not what it wrote"
            self._findings.add_edge(result, source.node, reason)
        elif all(self._mismatch(source, tensor, value) for value in alternatives):
            reason = f"its input {slot} is not what {source.node} wrote: suspect a conversion or an overwrite"
            self._findings.add_edge(result, reader, reason)

    def _mismatch(self, port: Port, tensor: DumpedTensor, value: Spec | None = None) -> ReplayResult | None:
        """The failed comparison, if `tensor` is no copy of the port's value or of `value`."""
        value = value or self._known[port].load()
        copy = self._opened(port, tensor, value)
        if copy.dtype is value.dtype and np.array_equal(copy.array(), array_of(value)):
            return None
        result = NodeCheck(self._context, [port.node], {port: value}, {port.slot: tensor}).run()[0]
        self._findings.add_overflows(result)
        return None if result.passed else result

    # What is known

    def _record(
        self, result: ReplayResult, alternatives: list[ReplayResult], note: str | None = None
    ) -> None:
        """Report a node's check, and keep its dumped outputs for its readers."""
        self._findings.add(result, note)
        for slot, output in result.outputs.items():
            load = partial(value_of, output.logical, replace(result.golden[slot], value=None))
            known = _KnownPort(load, output.tensor, not result.passed, alternatives)
            self._known[Port(result.replay.nodes[-1], slot)] = known

    def _use_unchecked(self, port: Port, tensor: DumpedTensor) -> None:
        like = replace(self._context.declared[port], value=None)
        try:
            self._known[port] = _KnownPort(partial(value_of, self._opened(port, tensor, like), like), tensor)
        except GeError as error:
            self._findings.add_unreadable(error, port.node)

    def _opened(self, port: Port, tensor: DumpedTensor, like: Spec) -> LogicalTensor:
        return without(open_as(tensor, like), self._context.undefined.get(port))

    def _readable_copy(self, port: Port) -> DumpedTensor | None:
        """A node counts as damaged only if the best copy of its output is."""
        copies = enumerate(self._run.copies(port))
        return next((x for rank, x in copies if self._is_readable(x, None if rank else port.node)), None)

    def _is_readable(self, tensor: DumpedTensor, node: Node | None) -> bool:
        if isinstance(tensor.content, GeError):
            self._findings.add_unreadable(tensor.content, node)
        return not isinstance(tensor.content, GeError)


def why_not_replayable(node: Node) -> str | None:
    if node.type in CONST_TYPES or node.type == "FileConstant":
        has_value = getattr(node.attrs.get("value"), "has_data", False)
        return None if has_value else "its values are not in the graph file"
    if node.type in SOURCE_TYPES:
        return "its value is not in the dump"
    operator = catalog.find(node)
    if operator is None or operator.kernel is None:
        return f"{node.type} is not supported: give it a kernel with --plugin"
    if operator.outputs and all(port.holds is holds.UNDEFINED for port in operator.outputs):
        return "its values are unspecified"
    if operator.kind == "random":
        return "its values are random, and a device may draw others"
    if operator.kind == "collective":
        return "its results depend on the other ranks"
    return None


def _is_far(verdict: Verdict) -> bool:
    """Whether a tensor that passes is still further from its replay than rounding would put it."""
    metrics, tolerance = verdict.metrics, verdict.tolerance
    if metrics is None or tolerance is None:
        return False
    return bool(verdict.mismatches) or metrics.relative_euclidean_distance > tolerance.rtol / 2
