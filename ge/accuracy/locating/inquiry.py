"""The walk along one execution of a graph, which puts each node on trial and decides who is to blame."""

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ...error import GeError
from ...formats.dumps.dumped import DumpedTensor
from ...graph import Graph, Node, Port
from ...graph.node import CONST_TYPES, INPUT_TYPES, VARIABLE_TYPES
from ...graph.order import reachable
from ...registry import Spec, catalog
from ...registry.spec import UNKNOWN
from ..verdict import Verdict
from .evidence import Evidence
from .opening import open_as, value_of
from .record import Record, Scope
from .trial import Attempt, Court, Trial, best_first

SOURCE_TYPES = INPUT_TYPES | CONST_TYPES | VARIABLE_TYPES | {"FileConstant"}
_MOST_RETRIALS = 24


class _Alternative(NamedTuple):
    """What a port may really have held, if its file is wrong but the run was not."""

    value: Spec
    attempt: Attempt  # that produced it


@dataclass
class _Known:
    """A port whose value the dump or the graph gives."""

    load: Callable[[], Spec]
    tensor: DumpedTensor | None = None
    is_wrong: bool = False
    alternatives: list[_Alternative] = field(default_factory=list)


class Inquiry:
    """`specs` has what inference tells of each node's outputs."""

    def __init__(
        self,
        court: Court,
        specs: Mapping[Node, Sequence[Spec]],
        graph: Graph,
        evidence: Evidence,
        record: Record,
        scope: Scope,
    ) -> None:
        self._court, self._specs, self._evidence = court, specs, evidence
        self._record, self._scope = record, scope
        self._position = {node: position for position, node in enumerate(graph.nodes)}
        self._has_branches = any(node.type == "Switch" for node in self._position)
        self._known: dict[Port, _Known] = {}

    def examine(self, node: Node) -> None:
        """Call this for each node in run order."""
        tensors = {port.slot: tensor for port in node.outputs if (tensor := self._readable(port))}
        read = self._operands_read(node)
        try:
            if node.type in SOURCE_TYPES:
                self._examine_source(node, tensors.get(0))
            elif tensors:
                self._examine_result(node, tensors, read)
        except GeError as error:
            self._record.cannot_check(node, str(error).removeprefix(f"{node}: "))
            for slot, tensor in tensors.items():
                self._take_on_trust(Port(node, slot), tensor)

    # Nodes

    def _examine_source(self, node: Node, tensor: DumpedTensor | None) -> None:
        """An input or a constant is at fault if the device held something else."""
        port, fed = Port(node), self._evidence.fed.get(node)
        if node.type in CONST_TYPES and self._declared(port).value is not None:
            if self._has_branches and node.control_inputs:
                return  # it exists only if its branch is taken, which a replay will tell
            self._known[port] = _Known(partial(self._declared, port))
        elif fed is not None and self._is_readable(fed, node):
            self._take_on_trust(port, fed)
        if tensor is None:
            return
        if port not in self._known:
            self._take_on_trust(port, tensor)
        elif (attempt := self._as_copy(port, tensor)) and not self._discards_copies(attempt):
            self._record.add(self._scope, attempt)
            self._learn(node, attempt, [attempt])

    def _examine_result(self, node: Node, tensors: dict[int, DumpedTensor], read: dict[Port, Spec]) -> None:
        nodes, operands = self._region(node, read)
        try:
            trial = Trial(self._court, nodes, operands, tensors)
        except GeError:
            # A wrong size or index that stops the replay cannot be what the device ran on.
            if not (corrections := self._corrections(operands)):
                raise
            trial = Trial(self._court, nodes, operands | corrections, tensors)
        # A reader's copy may be narrower than what the node's other readers got.
        inexact = [port for port in operands if port not in read and self._is_copy(port)]
        attempts = trial.attempts(inexact=inexact)
        if self._discards_copies(attempts[0]):
            return
        if attempts[0].passed:
            self._record.add(self._scope, attempts[0])
            self._learn(node, attempts[0], self._doubts(trial, attempts[0]))
            return
        for chosen in itertools.islice(self._substitutions(operands), _MOST_RETRIALS):
            with suppress(GeError):
                attempts += (retrial := trial.attempts({port: each.value for port, each in chosen.items()}))
                if retrial[0].passed:
                    self._acquit(retrial[0], chosen)
                    return
        attempts = best_first(attempts)
        self._record.add(self._scope, attempts[0])
        self._learn(node, attempts[0], attempts)

    def _acquit(self, attempt: Attempt, chosen: Mapping[Port, _Alternative]) -> None:
        """The node follows from other values than those in its producers' files, so those files are wrong."""
        for port, alternative in chosen.items():
            if not self._known[port].is_wrong and not alternative.attempt.passed:
                self._known[port].is_wrong = True
                self._record.add(self._scope, alternative.attempt)
        names = ", ".join(map(repr, chosen))
        self._record.add(
            self._scope, attempt, f"it follows from the right value of {names}, not the dumped one"
        )
        self._learn(attempt.nodes[-1], attempt, [])

    def _doubts(self, trial: Trial, attempt: Attempt) -> list[Attempt]:
        """The replays that a node's readers may turn out to agree with, although the node has passed."""
        doubts = [attempt] if any(map(_is_far, attempt.verdicts.values())) else []
        if corrections := self._corrections(attempt.operands):
            # An error in its file may just match the error in its producer's.
            with suppress(GeError):
                doubts += trial.attempts(corrections)[:1]
        return doubts

    def _corrections(self, operands: Mapping[Port, Spec]) -> dict[Port, Spec]:
        """The replayed values of the operands whose dumped ones are wrong."""
        wrong = (port for port in operands if port in self._known and self._known[port].is_wrong)
        return {port: self._known[port].alternatives[0].value for port in wrong}

    def _substitutions(self, operands: Mapping[Port, Spec]) -> Iterator[dict[Port, _Alternative]]:
        """Each way to replace doubtful operands, starting with all of them."""
        ports = [port for port in operands if port in self._known and self._known[port].alternatives]
        for rank in range(max((len(self._known[port].alternatives) for port in ports), default=0)):
            for count in range(len(ports), 0, -1):
                for chosen in itertools.combinations(ports, count):
                    options = {port: self._known[port].alternatives for port in chosen}
                    if any(rank < len(each) for each in options.values()):
                        yield {port: each[min(rank, len(each) - 1)] for port, each in options.items()}

    def _region(self, node: Node, read: dict[Port, Spec]) -> tuple[list[Node], dict[Port, Spec]]:
        """The fewest nodes that lead from known tensors to `node`, and those tensors."""

        def missing(reader: Node) -> Iterator[Node]:
            for source in _sources(reader):
                if source not in self._known and source not in read:
                    yield source.node
            if self._has_branches:
                yield from (other for other in reader.control_inputs if Port(other) not in self._known)

        nodes = sorted(reachable([node], missing), key=lambda each: self._position.get(each, -1))
        for each in reversed(nodes):
            if problem := self._record.problem_of(each) or why_not_replayable(each):
                raise GeError(problem if each is node else f"it depends on {each}: {problem}")
        sources = dict.fromkeys(source for each in nodes for source in _sources(each))
        known = (source for source in sources if source in read or source in self._known)
        return nodes, {source: read.get(source) or self._known[source].load() for source in known}

    # Edges

    def _operands_read(self, node: Node) -> dict[Port, Spec]:
        """The node's own dumped inputs, each checked against what its producer wrote."""
        operands = {}
        for slot, source in enumerate(node.inputs):
            tensor = self._evidence.read.get((node, slot))
            if source is None or tensor is None or not self._is_readable(tensor, None):
                continue
            with suppress(GeError):  # the device's operator takes other inputs than the graph's
                known = self._known.get(source)
                like = known.load() if known else self._declared(source)
                value = like if known and known.tensor is tensor else value_of(open_as(tensor, like), like)
                if known is None or value.shape == like.shape:
                    operands[source] = value
                    if known and not known.is_wrong and value is not like:
                        self._check_edge(node, slot, source, tensor)
        return operands

    def _discards_copies(self, attempt: Attempt) -> bool:
        """Forget a reader's copy of another shape: a device may fold a Transpose into the reader, say."""
        unlike = [
            output.tensor
            for slot, output in attempt.outputs.items()
            if output.tensor.place.role == "node_input" and output.array.shape != attempt.golden[slot].shape
        ]
        if unlike:
            self._evidence.read = {at: x for at, x in self._evidence.read.items() if x not in unlike}
        return bool(unlike)

    def _check_edge(self, reader: Node, slot: int, source: Port, tensor: DumpedTensor) -> None:
        if (attempt := self._as_copy(source, tensor)) is None:
            return
        if reader.type == "NetOutput":
            reason = f"output {slot} of the graph is not what it wrote"
            self._record.add_edge(self._scope, attempt, source.node, reason)
        elif all(self._as_copy(source, tensor, each.value) for each in self._known[source].alternatives):
            reason = f"its input {slot} is not what {source.node} wrote: suspect a conversion or an overwrite"
            self._record.add_edge(self._scope, attempt, reader, reason)

    def _as_copy(self, port: Port, tensor: DumpedTensor, value: Spec | None = None) -> Attempt | None:
        """The failed attempt to explain a tensor as a copy of a port's value, if it is none."""
        value = value or self._known[port].load()
        copy = open_as(tensor, value)
        if copy.dtype is value.dtype and np.array_equal(copy.array(), value.value):  # type: ignore[arg-type]
            return None
        attempt = Trial(self._court, [port.node], {port: value}, {port.slot: tensor}).attempts()[0]
        self._record.note_overflows(attempt)
        return None if attempt.passed else attempt

    # What is known

    def _learn(self, node: Node, attempt: Attempt, alternatives: Sequence[Attempt]) -> None:
        for slot, output in attempt.outputs.items():
            like = replace(attempt.golden[slot], value=None)
            known = _Known(partial(value_of, output.logical, like), output.tensor, not attempt.passed)
            known.alternatives = [_Alternative(each.golden[slot], each) for each in alternatives]
            self._known[Port(node, slot)] = known

    def _take_on_trust(self, port: Port, tensor: DumpedTensor) -> None:
        like = replace(self._declared(port), value=None)
        try:
            self._known[port] = _Known(partial(value_of, open_as(tensor, like), like), tensor)
        except GeError as error:
            self._record.unreadable(error, port.node)

    def _readable(self, port: Port) -> DumpedTensor | None:
        own = self._evidence.written.get(port)
        copies = self._evidence.of(port)
        return next(
            (x for x in copies if self._is_readable(x, port.node if x is own or not own else None)), None
        )

    def _is_readable(self, tensor: DumpedTensor, node: Node | None) -> bool:
        if isinstance(tensor.content, GeError):
            self._record.unreadable(tensor.content, node)
        return not isinstance(tensor.content, GeError)

    def _is_copy(self, port: Port) -> bool:
        tensor = self._known[port].tensor
        return tensor is not None and tensor.place.role == "node_input"

    def _declared(self, port: Port) -> Spec:
        specs = self._specs.get(port.node, ())
        return specs[port.slot] if port.slot < len(specs) else UNKNOWN


def why_not_replayable(node: Node) -> str | None:
    if node.type in CONST_TYPES or node.type == "FileConstant":
        has_value = getattr(node.attrs.get("value"), "has_data", False)
        return None if has_value else "its values are not in the graph file"
    if node.type in SOURCE_TYPES:
        return "its value is not in the dump"
    if node.type == "Empty":
        return "its values are unspecified"
    operator = catalog.find(node.type)
    if operator is None or operator.kernel is None:
        return f"{node.type} is not supported: give it a kernel with --plugin"
    return None


def _sources(node: Node) -> Iterator[Port]:
    """An Assign does not read what it overwrites."""
    return filter(None, node.inputs[1:] if node.type == "Assign" else node.inputs)


def _is_far(verdict: Verdict) -> bool:
    """Whether a tensor that passes is still further from its replay than rounding would put it."""
    metrics, tolerance = verdict.metrics, verdict.tolerance
    if metrics is None or tolerance is None:
        return False
    return bool(verdict.mismatches) or metrics.relative_euclidean_distance > tolerance.rtol / 2
