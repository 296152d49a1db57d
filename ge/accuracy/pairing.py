"""Pairing the tensors of two dumps."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import NamedTuple

from ..error import GeError
from ..formats.dumps.dumped import Dump, DumpedTensor
from ..formats.dumps.names import flattened

_BOUNDARY = ("input", "output")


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
    in_golden, in_actual = _Index(golden.tensors, renamed), _Index(actual.tensors, renamed)
    pairs = [Pair(each, found) for each in actual.tensors if (found := in_golden.counterpart(each))]
    # An input or output of the graph is also a node's output, and some dumps name it only as that.
    pairs += [Pair(found, each) for each in _unpaired(golden, pairs) if (found := in_actual.node_of(each))]
    pairs += [Pair(each, found) for each in _unpaired(actual, pairs) if (found := in_golden.node_of(each))]
    if not pairs and (actual.single or golden.single):
        first, second = _only_result(actual), _only_result(golden)
        pairs = [Pair(first, second)] if first and second else []
    order = {tensor: position for position, tensor in enumerate(actual.tensors)}
    pairs.sort(key=lambda pair: order[pair.actual])
    notes = [f"assumed that {renamed[0]!r} and {renamed[1]!r} are the same graph"] if renamed else []
    return Pairing(pairs, _unpaired(actual, pairs), _unpaired(golden, pairs), notes)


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
        if place.role not in _BOUNDARY or place.node is None:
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
            if found and (key[0] != "flattened" or len({_identity(other) for other in found}) == 1):
                return found[-1]
        return None

    def _may_pair(self, tensor: DumpedTensor, other: DumpedTensor, kind: Hashable) -> bool:
        graphs = {tensor.graph, other.graph}
        if len(graphs - {None}) > 1 and graphs != self._renamed:
            return False
        if len({tensor.place.subgraph, other.place.subgraph} - {None}) > 1:
            return False
        return kind == "exact" or not (tensor.exact_name and other.exact_name)


def _identity(tensor: DumpedTensor) -> tuple[str, int]:
    place = tensor.place
    return place.original or (place.node or "", place.index)


def _keys(tensor: DumpedTensor) -> list[tuple[Hashable, ...]]:
    place = tensor.place
    if place.role in _BOUNDARY:
        return [("exact", place.role, place.index)]
    # Our own file names hold the run order, which separates node names that are equal after flattening.
    keys: list[tuple[Hashable, ...]] = [("file", tensor.file)] if tensor.graph else []
    if place.role == "node_input":
        keys += _name_keys("node_input", place.node or "", place.index, place.iteration)
    if place.role == "node_output" or place.original:
        keys += _name_keys("node_output", *_identity(tensor), place.iteration)
    return keys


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
