"""The meeting of ranks at a collective. Each rank runs in a thread of one process."""

import re
import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from contextvars import ContextVar
from typing import Any, NamedTuple

from ..error import GeError
from ..graph import Graph, Node
from ..registry import catalog

GROUP_ATTRS = ("group", "group_ep")  # a collective operator names its communicator by one of these
_ALONE = (
    "it is a collective, so this graph is one rank of several. Run them all together, with "
    "`ge-run ranks GRAPH0 GRAPH1 ...` or ge.run_ranks"
)

# The communicator of the current thread, and its rank there.
current: ContextVar[tuple["Communicator", int] | None] = ContextVar("communicator", default=None)


class Exchanged(NamedTuple):
    rank: int  # this one's, within the group
    values: list[Any]  # from each member, in rank order


class _Offer(NamedTuple):
    rank: int
    node: Node
    agreed: Mapping[str, Any]
    value: Any


def exchange(
    node: Node,
    value: Any,
    agreed: Mapping[str, Any] = {},
    size: int | None = None,
    among: Callable[[int], Sequence[int]] | None = None,
) -> Exchanged:
    """Give `value`, which must not change later, to the ranks of the node's group, and wait for theirs.

    All must be at one type of node, with equal `agreed` values. `size` is how many ranks the node says its
    group has. If only some take part, `among` tells which, from this one's rank in the group.
    """
    if (found := current.get()) is None:
        raise GeError(_ALONE)
    communicator, rank = found
    members = communicator.members(node, size)
    own = members.index(rank)
    if among is not None:
        if not set(chosen := sorted(among(own))) <= set(range(len(members))):
            raise GeError(f"it pairs the ranks {chosen}, but its group has {len(members)}")
        members = [members[each] for each in chosen]
    offer = _Offer(rank, node, agreed if among else {"operator": node.type, **agreed}, value)
    return Exchanged(own, communicator.meet((_group(node), among is None, *members), members, offer))


class Communicator:
    """A group is all the graphs that name it. Its collectives pair up in the order in which they run."""

    def __init__(self, graphs: Sequence[Graph]) -> None:
        self._groups: dict[str, list[int]] = defaultdict(list)
        for rank, graph in enumerate(graphs):
            for group in {_group(node) for node in graph.get_all_nodes() if _is_collective(node)}:
                self._groups[group].append(rank)
        self._count = len(graphs)
        self._changed = threading.Condition()
        self._running = set(range(len(graphs)))
        self._rounds: Counter[tuple[Hashable, int]] = Counter()
        self._meetings: dict[Hashable, dict[int, _Offer]] = {}
        self._waiting: dict[int, tuple[_Offer, list[int]]] = {}  # each rank's offer, and whom it needs
        self._has_failed = False
        self.stopped: set[int] = set()  # the ranks that gave up because another had failed

    def members(self, node: Node, size: int | None) -> list[int]:
        members = self._groups[group := _group(node)]
        named = re.search(r"rank_list=([\d,]+)", group)
        for wanted in (size, named and len(named[1].strip(",").split(","))):
            if wanted is not None and wanted != len(members):
                raise GeError(f"group {group!r} has {wanted} ranks, but {len(members)} of the graphs use it")
        if len(members) == 1 < self._count and size is None and not named:
            raise GeError(f"no other graph names its group {group!r}: the groups are {sorted(self._groups)}")
        return members

    def meet(self, key: Hashable, members: list[int], offer: _Offer) -> list[Any]:
        with self._changed:
            self._rounds[key, offer.rank] += 1
            key = key, self._rounds[key, offer.rank]
            (offers := self._meetings.setdefault(key, {}))[offer.rank] = offer
            self._waiting[offer.rank] = offer, members
            if len(offers) == len(members):
                del self._meetings[key]
                self._waiting = {rank: x for rank, x in self._waiting.items() if rank not in offers}
                self._changed.notify_all()
            while offer.rank in self._waiting:
                if self._has_failed:
                    self.stopped.add(offer.rank)
                    raise GeError("another rank has failed")
                if self._running <= self._waiting.keys():
                    raise GeError(self._deadlock(offer.rank, [x for x in members if x not in offers]))
                self._changed.wait()
        for other in offers.values():
            _check_agreement(offer, other)
        return [offers[rank].value for rank in members]

    def leave(self, rank: int, has_failed: bool) -> None:
        with self._changed:
            self._running.discard(rank)
            self._has_failed |= has_failed
            self._changed.notify_all()

    def _deadlock(self, rank: int, absent: Sequence[int]) -> str:
        other = self._waiting.get(absent[0])
        doing = f"waits at {other[0].node}" if other else "has finished"
        return f"it waits for rank {absent[0]}, which {doing}"


def _check_agreement(own: _Offer, other: _Offer) -> None:
    for name, value in own.agreed.items():
        if (theirs := other.agreed.get(name)) != value:
            raise GeError(
                f"its {name} is {value}, but that of rank {other.rank}, at {other.node}, is {theirs}"
            )


def _is_collective(node: Node) -> bool:
    return (operator := catalog.find(node)) is not None and operator.kind == "collective"


def _group(node: Node) -> str:
    return str(next((node.attrs[name] for name in GROUP_ATTRS if name in node.attrs), ""))
