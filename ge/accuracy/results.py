"""The result for one pair of tensors: which they are, and the verdict."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..formats.dumps.dumped import DumpedTensor, Place
from ..graph import dtypes
from ..graph.layouts import format_name
from .reading.logical import LogicalTensor
from .verdict import Verdict


class TensorInfo(NamedTuple):
    """Where a tensor comes from, with its logical shape and its stored format."""

    place: Place
    source: str
    dtype: str | None = None
    shape: tuple[int, ...] | None = None
    format: str | None = None


@dataclass(frozen=True)
class TensorResult:
    """One row of a comparison."""

    name: str
    verdict: Verdict
    actual: TensorInfo | None  # None if the golden tensor has no partner
    golden: TensorInfo
    error: str | None = None  # why a file could not be read

    @classmethod
    def of(
        cls,
        actual: DumpedTensor | None,
        golden: DumpedTensor,
        verdict: Verdict,
        tensors: Sequence[LogicalTensor | None] = (None, None),
    ) -> "TensorResult":
        by_golden = actual is None or golden.place.role in ("input", "output") or not actual.file
        name = str(golden.place if actual is None or by_golden else actual.place)
        return cls(name, verdict, _info(actual, tensors[0]) if actual else None, _info(golden, tensors[1]))

    @property
    def passed(self) -> bool:
        return self.verdict.passed

    @property
    def node(self) -> str | None:
        return (self.actual and self.actual.place.node) or self.golden.place.node

    @property
    def op_type(self) -> str | None:
        return (self.actual and self.actual.place.op_type) or self.golden.place.op_type


def _info(tensor: DumpedTensor, logical: LogicalTensor | None) -> TensorInfo:
    if logical is None:
        return TensorInfo(tensor.place, tensor.file)
    format = format_name(logical.layout.format)
    return TensorInfo(tensor.place, logical.stored.name, dtypes.name(logical.dtype), logical.shape, format)
