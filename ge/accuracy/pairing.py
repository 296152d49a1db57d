"""Which tensor of one dump belongs with which of another."""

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

    `same_graph` is the user's word that both are of one graph, whatever their files are called.
    """
    if actual.single and golden.single:
        return Pairing([Pair(actual.tensors[0], golden.tensors[0])], [], [], [])
    renamed = _renaming(actual, golden, same_graph)
    in_golden, in_actual = _Index(golden.tensors, renamed), _Index(actual.tensors, renamed)
    pairs = [Pair(each, found) for each in actual.tensors if (found := in_golden.counterpart(each))]
    # An input or output of the graph is also a node's output, which is all that some dumps call it.
    pairs += [Pair(found, each) for each in _left(golden, pairs) if (found := in_actual.node_of(each))]
    pairs += [Pair(each, found) for each in _left(actual, pairs) if (found := in_golden.node_of(each))]
    if not pairs and (actual.single or golden.single):
        lone = [_lone_result(actual), _lone_result(golden)]
        pairs = [Pair(lone[0], lone[1])] if lone[0] and lone[1] else []
    order = {tensor: position for position, tensor in enumerate(actual.tensors)}
    pairs.sort(key=lambda pair: order[pair.actual])
    notes = [f"took the files of {renamed[0]!r} and of {renamed[1]!r} for one graph's"] if renamed else []
    return Pairing(pairs, _left(actual, pairs), _left(golden, pairs), notes)


class _Index:
    """One side's tensors, by every name under which the other side may know them."""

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
    # Our own file names hold the run order, which tells apart the names that flattening has made equal.
    keys: list[tuple[Hashable, ...]] = [("file", tensor.file)] if tensor.graph else []
    if place.role == "node_input":
        keys += _name_keys("node_input", place.node or "", place.index, place.iteration)
    if place.role == "node_output" or place.original:
        keys += _name_keys("node_output", *_identity(tensor), place.iteration)
    return keys


def _name_keys(role: str, node: str, port: int, iteration: int) -> list[tuple[Hashable, ...]]:
    return [("exact", role, node, port, iteration), ("flattened", role, flattened(node), port, iteration)]


def _left(dump: Dump, pairs: Sequence[Pair]) -> list[DumpedTensor]:
    paired = {tensor for pair in pairs for tensor in pair}
    return [tensor for tensor in dump.tensors if tensor not in paired]


def _renaming(actual: Dump, golden: Dump, same_graph: bool) -> list[str]:
    """Other tools name their files after the model's file or its first input, not after the graph."""
    names = [
        {each.graph for each in dump.tensors if each.place.role == "output"} for dump in (actual, golden)
    ]
    if len(names[0]) != 1 or len(names[1]) != 1 or names[0] == names[1]:
        return []
    may_differ = (
        same_graph or actual.single or golden.single or (actual.graph is None) != (golden.graph is None)
    )
    renamed = [name for side in names for name in side if name is not None]
    return renamed if may_differ and len(renamed) == 2 else []


def _lone_result(dump: Dump) -> DumpedTensor | None:
    """The one tensor that a nameless partner can be meant for."""
    for roles in (("output",), ("node_output",), ("input", "node_input")):
        if found := [tensor for tensor in dump.tensors if tensor.place.role in roles]:
            return found[0] if len(found) == 1 else None
    return None
