"""Pairing the tensors of two dumps."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from ..error import GeError
from ..formats.dumps.dumped import BOUNDARY_ROLES, Dump, DumpedTensor, Place
from ..formats.dumps.names import flattened
from ..graph.node import INPUT_TYPES

_INSERTED = re.compile(r"trans_[A-Za-z]+_\d+")  # GE's compiler and ours number the conversions that they add


class Pair(NamedTuple):
    actual: DumpedTensor
    golden: DumpedTensor


class Pairing(NamedTuple):
    pairs: list[Pair]  # in the actual dump's run order
    only_actual: list[DumpedTensor]
    only_golden: list[DumpedTensor]
    notes: list[str]


def pair_dumps(actual: Dump, golden: Dump, same_graph: bool = False) -> Pairing:
    """Pair inputs and outputs by number, and the rest by node and port, following fusion.

    `same_graph` means that the user says both dumps are of one graph, whatever their files are called.
    """
    if actual.single and golden.single:
        return Pairing([Pair(actual.tensors[0], golden.tensors[0])], [], [], [])
    renamed = _renaming(actual, golden, same_graph)
    notes = [f"assumed that {renamed[0]!r} and {renamed[1]!r} are the same graph"] if renamed else []
    in_golden, in_actual = _Index(golden.tensors, renamed), _Index(actual.tensors, renamed)
    pairs = [Pair(each, found) for each in actual.tensors if (found := in_golden.counterpart(each))]
    # An input or output of the graph is also a node's output, and some dumps name it only as that.
    pairs += [Pair(found, each) for each in _unpaired(golden, pairs) if (found := in_actual.node_of(each))]
    pairs += [Pair(each, found) for each in _unpaired(actual, pairs) if (found := in_golden.node_of(each))]
    # A node may be named like an output that another node gives.
    taken = {pair.golden for pair in pairs if pair.actual.place.name}
    pairs = [
        x for x in pairs if x.actual.place.name or x.golden not in taken or not x.golden.is_named_by_user
    ]
    if _inserted(actual.tensors) != _inserted(golden.tensors):
        others = [pair for pair in pairs if pair.actual.place.role in BOUNDARY_ROLES or not _inserted(pair)]
        if 0 < len(others) < len(pairs):
            pairs = others
            notes.append("the dumps have different trans_ nodes, so those are not paired by their numbers")
    if not pairs and (actual.single or golden.single):
        first, second = _only_result(actual), _only_result(golden)
        pairs = [Pair(first, second)] if first and second else []
    for pair in _by_elimination(actual, golden, pairs):
        pairs.append(pair)
        notes.append(
            f"assumed that {pair.golden.place.node!r} is {pair.actual.place}, which alone has its shape"
        )
    order = {tensor: position for position, tensor in enumerate(actual.tensors)}
    pairs.sort(key=lambda pair: order[pair.actual])
    return Pairing(pairs, _unpaired(actual, pairs), _unpaired(golden, pairs), notes)


def with_input_ports(dump: Dump, ports_of: Callable[[Place], Sequence[int]]) -> Dump:
    """Number each node's inputs by port. `ports_of` gives those that are connected, if they are known.

    GE numbers only the inputs that are present, whereas some containers have an empty entry for the others.
    """
    ports: dict[DumpedTensor, int] = {}
    for inputs in _node_inputs(dump).values():
        connected = ports_of(inputs[0].place)
        if all(each.place.index < len(connected) for each in inputs):
            ports |= {each: connected[each.place.index] for each in inputs}
    moved = {x: replace(x, place=replace(x.place, index=port, port=port)) for x, port in ports.items()}
    return replace(dump, tensors=[moved.get(each, each) for each in dump.tensors])


def input_ports(dump: Dump) -> Callable[[Place], Sequence[int]]:
    """The connected ports, as far as a dump with empty entries shows them."""
    found = {
        key: sorted(each.place.index for each in inputs)
        for key, inputs in _node_inputs(dump).items()
        if inputs[0].exact_name  # among files of one tensor each, a gap may be a lost file
    }
    return lambda place: found.get(_execution(place), ())


def _node_inputs(dump: Dump) -> dict[Hashable, list[DumpedTensor]]:
    executions = defaultdict(list)
    for tensor in dump.tensors:
        if tensor.place.role == "node_input":
            executions[_execution(tensor.place)].append(tensor)
    return executions


def _execution(place: Place) -> Hashable:
    return flattened(place.node or ""), place.iteration


def _inserted(tensors: Iterable[DumpedTensor]) -> set[str]:
    """The conversions among the nodes that these tensors stand for."""
    return {x.place.source[0] for x in tensors if _INSERTED.fullmatch(x.place.source[0])}


def _by_elimination(actual: Dump, golden: Dump, pairs: Sequence[Pair]) -> list[Pair]:
    """Pair arrays whose names the dump does not know with the outputs that are left, where shapes tell."""
    if not golden.is_keyed or any(each.place.role == "output" for each in golden.tensors):
        return []
    known = {each.place.node for each in actual.tensors}
    named = [x for x in _unpaired(golden, pairs) if x.is_named_by_user and x.place.node not in known]
    outputs = [x for x in _unpaired(actual, pairs) if x.place.role == "output" and x.place.name is None]
    by_shape: dict[Hashable, tuple[list[DumpedTensor], list[DumpedTensor]]] = defaultdict(lambda: ([], []))
    for side, tensors in enumerate((outputs, named)):
        for each in tensors:
            if not isinstance(each.content, GeError) and each.place.op_type not in INPUT_TYPES:
                by_shape[tuple(each.stored.desc.shape)][side].append(each)
    return [
        Pair(first[0], second[0]) for first, second in by_shape.values() if len(first) == len(second) == 1
    ]


class _Index:
    """One side's tensors, indexed by every name that the other side may use for them."""

    def __init__(self, tensors: Sequence[DumpedTensor], renamed: Sequence[str]) -> None:
        self._renamed = set(renamed)
        self._found: dict[Hashable, list[DumpedTensor]] = defaultdict(list)
        for tensor in tensors:
            for key in dict.fromkeys(_keys(tensor)):
                self._found[key].append(tensor)

    def counterpart(self, tensor: DumpedTensor) -> DumpedTensor | None:
        return self._find(tensor, _keys(tensor))

    def node_of(self, tensor: DumpedTensor) -> DumpedTensor | None:
        place = tensor.place
        if place.role not in ("input", "output") or place.node is None or place.sample:
            return None
        return self._find(tensor, _name_keys("node_output", place.node, place.port, 0))

    def _find(self, tensor: DumpedTensor, keys: Iterable[tuple[Hashable, ...]]) -> DumpedTensor | None:
        place = tensor.place
        preferences: list[Callable[[DumpedTensor], bool]] = [
            lambda other: other.graph == tensor.graph,
            lambda other: other.place.subgraph == place.subgraph,
            lambda other: other.place.role == place.role,
            lambda other: other.place.node == place.node,
        ]
        for key in keys:
            found = [other for other in self._found.get(key, ()) if self._may_pair(tensor, other, key[0])]
            for prefer in preferences:
                found = list(filter(prefer, found)) or found
            if len(graphs := {other.graph for other in found}) > 1:
                names = ", ".join(sorted(map(repr, graphs)))
                raise GeError(f"several graphs in one folder have {place} ({names}): choose with --graph")
            if found and (key[0] != "flattened" or len({other.place.source for other in found}) == 1):
                return found[-1]
        return None

    def _may_pair(self, tensor: DumpedTensor, other: DumpedTensor, kind: Hashable) -> bool:
        graphs = {tensor.graph, other.graph}
        if len(graphs - {None}) > 1 and graphs != self._renamed:
            return False
        if len({tensor.place.subgraph, other.place.subgraph} - {None}) > 1:
            return False
        return kind == "exact" or not (tensor.exact_name and other.exact_name)


def _keys(tensor: DumpedTensor) -> list[tuple[Hashable, ...]]:
    place = tensor.place
    if place.role in BOUNDARY_ROLES:
        return [("exact", place.role, place.index, place.sample), *_output_name_keys(place.name)]
    # Our own file names hold the run order, which separates node names that are equal after flattening.
    keys: list[tuple[Hashable, ...]] = [("file", tensor.file)] if tensor.graph else []
    keys += _output_name_keys(place.node if tensor.is_named_by_user else None)
    if place.role == "node_input":
        keys += _name_keys("node_input", place.node or "", place.index, place.iteration)
    if place.role == "node_output" or place.original:
        keys += _name_keys("node_output", *place.source, place.iteration)
    return keys


def _output_name_keys(name: str | None) -> list[tuple[Hashable, ...]]:
    return [] if name is None else [("exact", "name", name)]


def _name_keys(role: str, node: str, port: int, iteration: int) -> list[tuple[Hashable, ...]]:
    return [("exact", role, node, port, iteration), ("flattened", role, flattened(node), port, iteration)]


def _unpaired(dump: Dump, pairs: Sequence[Pair]) -> list[DumpedTensor]:
    paired = {tensor for pair in pairs for tensor in pair}
    return [tensor for tensor in dump.tensors if tensor not in paired]


def _renaming(actual: Dump, golden: Dump, same_graph: bool) -> list[str]:
    """Two file prefixes that mean one graph: other tools name files after the model or its first input."""
    first, second = ({x.graph for x in dump.tensors if x.place.role == "output"} for dump in (actual, golden))
    if len(first) != 1 or len(second) != 1 or first == second:
        return []
    has_one_manifest = (actual.graph is None) != (golden.graph is None)
    names = [name for name in (*first, *second) if name is not None]
    may_differ = same_graph or actual.single or golden.single or has_one_manifest
    return names if may_differ and len(names) == 2 else []


def _only_result(dump: Dump) -> DumpedTensor | None:
    """The tensor to pair with a partner that has no name, if there is just one candidate."""
    for roles in (("output",), ("node_output",), ("input", "node_input")):
        if found := [tensor for tensor in dump.tensors if tensor.place.role in roles]:
            return found[0] if len(found) == 1 else None
    return None
