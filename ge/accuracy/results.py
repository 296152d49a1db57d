"""The outcome of a comparison."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..formats.dumps.dumped import DumpedTensor, Place
from ..graph import dtypes
from ..graph.layouts import format_name
from .reading.logical import Logical
from .verdict import Verdict


class Side(NamedTuple):
    """One of two tensors. The shape is the logical one, and the format the stored one."""

    place: Place
    source: str
    dtype: str | None = None
    shape: tuple[int, ...] | None = None
    format: str | None = None

    @classmethod
    def _of(cls, tensor: DumpedTensor, logical: Logical | None) -> "Side":
        if logical is None:
            return cls(tensor.place, tensor.file)
        format = format_name(logical.layout.format)
        return cls(tensor.place, logical.stored.name, dtypes.name(logical.dtype), logical.shape, format)


@dataclass(frozen=True)
class TensorResult:
    """One row of a comparison."""

    name: str
    verdict: Verdict
    actual: Side | None  # None if the golden tensor has no partner
    golden: Side
    error: str | None = None  # why a file could not be read

    @classmethod
    def _of(
        cls,
        actual: DumpedTensor | None,
        golden: DumpedTensor,
        verdict: Verdict,
        tensors: Sequence[Logical | None] = (None, None),
    ) -> "TensorResult":
        is_named = actual is None or golden.place.role in ("input", "output") or not actual.file
        name = str(golden.place if actual is None or is_named else actual.place)
        return cls(
            name, verdict, Side._of(actual, tensors[0]) if actual else None, Side._of(golden, tensors[1])
        )

    @property
    def passed(self) -> bool:
        return self.verdict.passed

    @property
    def node(self) -> str | None:
        return (self.actual and self.actual.place.node) or self.golden.place.node

    @property
    def op_type(self) -> str | None:
        return (self.actual and self.actual.place.op_type) or self.golden.place.op_type


@dataclass(frozen=True, repr=False)
class Comparison:
    """What `compare` found. It is true if it passed, and prints as the command's report."""

    actual: str
    golden: str
    tensors: Sequence[TensorResult]  # in run order
    only_actual: Sequence[str] = ()
    only_golden: Sequence[str] = ()
    unreadable: Sequence[str] = ()  # the errors of files that have no row
    notes: Sequence[str] = ()
    problem: str | None = None  # a failure that is no one tensor's

    @property
    def passed(self) -> bool:
        return self.problem is None and not self.unreadable and all(each.passed for each in self.tensors)

    @property
    def errors(self) -> list[str]:
        """A message for each file that could not be read."""
        return list(dict.fromkeys([*(each.error for each in self.tensors if each.error), *self.unreadable]))

    def __bool__(self) -> bool:
        return self.passed

    def __str__(self) -> str:
        from .text_report import render

        return render(self)

    def __repr__(self) -> str:
        from .text_report import summary

        return f"<Comparison {summary(self)}>"

    def to_dict(self) -> dict[str, Any]:
        """The command's JSON document. NaN and infinities are the strings `nan`, `inf` and `-inf`."""
        from .exports import to_json

        return to_json(self)
