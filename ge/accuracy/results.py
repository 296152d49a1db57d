"""The result for one pair of tensors: which they are, and the verdict."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..formats.dumps.dumped import BOUNDARY_ROLES, RESULT_ROLES, DumpedTensor, Place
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
    is_output: bool = False  # of the graph
    top_class_agrees: bool | None = None  # for the scores of one sample

    @classmethod
    def of(
        cls,
        actual: DumpedTensor | None,
        golden: DumpedTensor,
        verdict: Verdict,
        tensors: Sequence[LogicalTensor | None] = (None, None),
    ) -> "TensorResult":
        by_golden = actual is None or golden.place.role in BOUNDARY_ROLES or not actual.file
        name = str(golden.place if actual is None or by_golden else actual.place)
        is_output = any(each.place.role in RESULT_ROLES for each in (actual, golden) if each)
        sides = _info(actual, tensors[0]) if actual else None, _info(golden, tensors[1])
        return cls(name, verdict, *sides, is_output=is_output)

    @property
    def passed(self) -> bool:
        return self.verdict.passed

    @property
    def distance(self) -> float:
        """The relative Euclidean distance: infinite for a misplaced NaN, or a failure with no metrics."""
        if (metrics := self.verdict.metrics) is None:
            return 0.0 if self.passed else math.inf
        return math.inf if math.isinf(metrics.max_absolute_error) else metrics.relative_euclidean_distance

    @property
    def sample(self) -> str | None:
        return self.golden.place.sample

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
