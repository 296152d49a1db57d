"""Unique names for the nodes and subgraphs of an imported model."""

from collections import Counter
from collections.abc import Iterable

from ...error import GeError
from ...graph.graph import NET_OUTPUT_NAME
from ...graph.limits import MAX_NODES


def checked_name(name: object) -> str:
    """protobuf returns a name as bytes if it is not UTF-8."""
    if not isinstance(name, str):
        raise GeError(f"the name {name!r:.80} is not text: the file is damaged")
    return name


class Names:
    """No name is given twice, and those that the model's own nodes have are kept for them."""

    def __init__(self, reserved: Iterable[str]) -> None:
        self._reserved = set(reserved)
        self._taken = {NET_OUTPUT_NAME}
        self._suffixes: Counter[str] = Counter()
        self._node_count = 0

    def claim(self, name: str) -> str:
        """`name` itself, unless it has been given already."""
        if not name or name in self._taken:
            return self.fresh(name)
        self._taken.add(checked_name(name))
        return name

    def fresh(self, stem: str) -> str:
        """A name like `stem` that no node of the model has."""
        name = stem
        while not name or name in self._taken or name in self._reserved:
            self._suffixes[stem] += 1
            name = f"{stem}_{self._suffixes[stem]}"
        self._taken.add(checked_name(name))
        return name

    def release(self, names: Iterable[str]) -> None:
        self._taken.difference_update(names)

    def count_node(self) -> None:
        self._node_count += 1
        if self._node_count > MAX_NODES:
            raise GeError(f"the model expands to more than the limit of {MAX_NODES:,} nodes")
