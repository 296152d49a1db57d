"""Comparing sets of samples: which files belong to which sample, and how the samples did."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..formats.dumps.dumped import Dump, DumpedTensor, Place
from ..graph import dtypes
from .metrics.distances import in_float64
from .reading.logical import LogicalTensor
from .results import TensorResult

_MOST_SCORES = 1 << 22


class SampleSummary(NamedTuple):
    total: int
    passed: int
    failed: list[str]
    worst: str
    top_class_agrees: int | None  # None unless the outputs look like a classifier's

    def __str__(self) -> str:
        text = f"{self.passed:,} of {self.total:,} samples pass, the worst is {self.worst}"
        agrees = self.top_class_agrees
        return (
            text
            if agrees is None
            else f"{text}; the top class agrees in {agrees:,} ({agrees / self.total:.1%})"
        )


def by_sample(actual: Dump, golden: Dump) -> tuple[Dump, Dump]:
    """If the sides hold sets of samples, give each output the sample that its file is named after."""
    dumps = (actual, golden)
    recorded = {each.place.sample for dump in dumps for each in dump.tensors if each.place.sample}
    first, second = ({x.graph for x in dump.tensors if _is_loose_output(x) and x.graph} for dump in dumps)
    is_set = len(recorded) > 1 or (first and second and max(len(first), len(second)) > 1)
    if not (is_set or recorded & {name.partition(".")[0] for name in first | second}):
        if recorded and not all(any(x.place.sample for x in dump.tensors) for dump in dumps):
            # One sample is one run, and pairs like any other.
            actual, golden = (replace(x, tensors=list(map(_without_sample, x.tensors))) for x in dumps)
        return actual, golden
    known = recorded or second
    actual, golden = (replace(x, tensors=[_with_sample(each, known) for each in x.tensors]) for x in dumps)
    if actual.single and (
        chosen := [x for x in golden.tensors if x.place.sample == actual.tensors[0].place.sample]
    ):
        golden = replace(golden, tensors=chosen)
    return actual, golden


def top_class_agrees(actual: LogicalTensor, golden: LogicalTensor) -> bool | None:
    """Whether each row of scores has its maximum at the same place. None for any other kind of tensor."""
    dims = [dim for dim in golden.shape[1:] if dim != 1] if len(golden.shape) > 1 else golden.shape
    are_floats = dtypes.is_float(actual.dtype) and dtypes.is_float(golden.dtype)
    if (
        not are_floats
        or len(dims) != 1
        or actual.shape != golden.shape
        or not 1 < golden.count <= _MOST_SCORES
    ):
        return None
    first, second = (in_float64(each.array()).reshape(-1, dims[0]) for each in (actual, golden))
    return np.array_equal(first.argmax(1), second.argmax(1)) and not np.isnan(first).any()


def summarize(results: Sequence[TensorResult]) -> SampleSummary | None:
    samples: dict[str, list[TensorResult]] = defaultdict(list)
    for result in results:
        if result.sample is not None:
            samples[result.sample].append(result)
    if not samples:
        return None
    failed = [name for name, rows in samples.items() if not all(row.passed for row in rows)]
    worst = max(failed or samples, key=lambda name: max(row.distance for row in samples[name]))
    agreements = [rows[0].top_class_agrees for rows in samples.values()]
    agrees = None if set(agreements) == {None} else agreements.count(True)
    return SampleSummary(len(samples), len(samples) - len(failed), failed, worst, agrees)


def _is_loose_output(tensor: DumpedTensor) -> bool:
    return tensor.place.role == "output" and not tensor.exact_name


def _without_sample(tensor: DumpedTensor) -> DumpedTensor:
    return replace(tensor, place=replace(tensor.place, sample=None))


def _with_sample(tensor: DumpedTensor, known: Collection[str]) -> DumpedTensor:
    if tensor.exact_name:
        return tensor
    # The sample's own name may look like more, as in `a_input_0.bin`.
    name, _, index = Path(tensor.file).stem.rpartition("_")
    if name in known and index.isdecimal():
        return replace(tensor, place=Place("output", int(index), sample=name), graph=None)
    if tensor.graph is None or tensor.place.role not in ("input", "output"):
        return tensor
    # msame cuts the input's name at its last dot, and ais_bench at its first.
    short = tensor.graph.partition(".")[0]
    sample = short if tensor.graph not in known and short in known else tensor.graph
    return replace(tensor, place=replace(tensor.place, sample=sample), graph=None)
