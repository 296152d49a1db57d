"""The outcome of a search for faulty nodes."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from ..results import TensorResult
from .trial import Attempt


@dataclass(frozen=True)
class Fault:
    """A node whose outputs do not follow from its inputs, or the smallest region that holds it."""

    nodes: Sequence[str]  # in run order; the last one's outputs are wrong
    op_types: Sequence[str]
    tensors: Sequence[TensorResult]
    reason: str
    _attempt: Attempt = field(repr=False, compare=False)


class Unchecked(NamedTuple):
    """A node on which there is no verdict."""

    node: str
    op_type: str
    reason: str


@dataclass(frozen=True, repr=False)
class Location:
    """What `locate` found. It is true if it passed, and prints as the command's report."""

    graph: str
    dump: str
    faults: Sequence[Fault]  # in run order
    checked: int  # how many nodes were replayed
    unchecked: Sequence[Unchecked]
    tensors: Sequence[TensorResult]  # each against its replay, in run order
    errors: Sequence[str] = ()  # a message for each file that could not be read
    notes: Sequence[str] = ()

    @property
    def faulty(self) -> list[str]:
        """The names of the nodes at fault, in run order."""
        return list(dict.fromkeys(name for fault in self.faults for name in fault.nodes))

    @property
    def passed(self) -> bool:
        return self.checked > 0 and not self.faults and not self.errors

    def extract(self, directory: str | os.PathLike[str]) -> list[Path]:
        """Write each fault as a graph of its own, with its data, and return the graph files."""
        from .extraction import extract

        return extract([fault._attempt for fault in self.faults], Path(directory))

    def __bool__(self) -> bool:
        return self.passed

    def __str__(self) -> str:
        from .reports import render

        return render(self)

    def __repr__(self) -> str:
        from .reports import summary

        return f"<Location {summary(self)}>"

    def to_dict(self) -> dict[str, Any]:
        """The command's JSON document."""
        from .reports import to_json

        return to_json(self)
