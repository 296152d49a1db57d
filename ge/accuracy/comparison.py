"""Comparing two sets of tensors, from memory or from files."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from ..error import GeError
from ..formats.dumps.dumped import Dump, DumpedTensor
from ..formats.graphs.graph_file import load
from ..graph import DataType, Format, Graph
from .pairing import Pair, Pairing, pair_dumps
from .reading.describing import Given, settle_pair
from .reading.logical import Logical
from .reading.sides import open_side
from .results import Comparison, TensorResult
from .standards import Criterion
from .verdict import Judge, Verdict

if TYPE_CHECKING:
    from .reading.graph_facts import GraphFacts


def compare(
    actual: Any,
    golden: Any,
    *,
    standard: str | None = None,
    rtol: float | None = None,
    atol: float | None = None,
    precision: str | None = None,
    graph: Graph | str | os.PathLike[str] | None = None,
    dtype: Any = None,
    shape: Sequence[int] | str | None = None,
    format: Format | str | None = None,
    step: int | None = None,
    device_id: int | None = None,
    worst: int = 5,
    kl: bool = False,
    maps: bool = False,
    progress: Callable[[int, int], None] | None = None,
) -> Comparison:
    """Compare arrays, Tensors, lists or dicts of them, tensor files or dump folders.

    `standard` is `mixed` (the default), `mere`, `close` or `exact`; `rtol` and `atol` alone bind every
    element. Floats are judged at the coarser of the two types, or at `precision`. `graph`, `dtype`, `shape`
    and `format` describe bare files; `step` and `device_id` choose among CANN's dumps. `worst` is how many
    elements to list, `kl` adds the KL divergence, `maps` gathers where the errors lie, and `progress` is told
    the elements done and due.
    """
    judge = Judge(Criterion(standard, rtol, atol, precision), worst, kl, maps)
    given = Given.parse(dtype, shape, format)
    graph = graph if graph is None or isinstance(graph, Graph) else load(graph)
    golden_side = open_side(golden, "golden", graph.name if graph else None, step, device_id)
    actual_side = open_side(actual, "actual", graph.name if graph else golden_side.graph, step, device_id)
    facts = None
    if graph is not None:
        from .reading.graph_facts import GraphFacts

        facts = GraphFacts(graph)
        actual_side = replace(actual_side, tensors=list(map(facts.named, actual_side.tensors)))
        golden_side = replace(golden_side, tensors=list(map(facts.named, golden_side.tensors)))
    pairing = pair_dumps(actual_side, golden_side, same_graph=graph is not None)
    results = _judge_all([_Opened.of(pair, given, facts) for pair in pairing.pairs], judge, progress)
    if actual_side.single and golden_side.single:
        if results[0].error is not None:
            raise GeError(results[0].error)
        results = [replace(results[0], name=pairing.pairs[0].actual.file or "tensor")]
    return _comparison(actual_side, golden_side, pairing, results)


@dataclass(frozen=True)
class _Opened:
    """A pair with its types and shapes settled, or the reason why they cannot be."""

    pair: Pair
    tensors: tuple[Logical, Logical] | GeError

    @classmethod
    def of(cls, pair: Pair, given: Given, facts: "GraphFacts | None") -> "_Opened":
        in_graph = (facts.desc(pair.golden.place) or facts.desc(pair.actual.place)) if facts else None
        try:
            return cls(pair, settle_pair(*pair, given, in_graph))
        except GeError as error:
            return cls(pair, error)

    @property
    def count(self) -> int:
        return 0 if isinstance(self.tensors, GeError) else self.tensors[0].count

    def result(self, judge: Judge) -> TensorResult:
        declared: list[DataType] = [each.declared for each in self.pair if each.declared is not None]
        try:
            if isinstance(self.tensors, GeError):
                raise self.tensors
            return TensorResult._of(*self.pair, judge(*self.tensors, declared), self.tensors)
        except GeError as error:
            return replace(TensorResult._of(*self.pair, Verdict(str(error))), error=str(error))


def _judge_all(
    opened: Sequence[_Opened], judge: Judge, progress: Callable[[int, int], None] | None
) -> list[TensorResult]:
    done, total = 0, sum(each.count for each in opened)

    def advance(elements: int) -> None:
        nonlocal done
        done += elements
        if progress is not None:
            progress(done, total)

    return [each.result(replace(judge, advance=advance)) for each in opened]


def _comparison(actual: Dump, golden: Dump, pairing: Pairing, results: list[TensorResult]) -> Comparison:
    lonely = Verdict(f"{actual.name} has no partner for this output of the graph")
    missing = [
        TensorResult._of(None, each, lonely) for each in pairing.only_golden if each.place.role == "output"
    ]
    unpaired = [*pairing.only_actual, *pairing.only_golden]
    unreadable = [str(each.content) for each in unpaired if isinstance(each.content, GeError)]
    problem = None
    if not results:
        problem = f"nothing was compared: {actual.name} and {golden.name} have no tensor in common"
    elif all(pair.golden.place.role == "input" for pair in pairing.pairs) and _has_results(actual, golden):
        problem = "nothing but the graph's inputs was compared"
    return Comparison(
        actual.name,
        golden.name,
        results + missing,
        only_actual=list(map(_label, pairing.only_actual)),
        only_golden=list(map(_label, pairing.only_golden)),
        unreadable=list(dict.fromkeys([*actual.unreadable, *golden.unreadable, *unreadable])),
        notes=list(dict.fromkeys([*actual.notes, *golden.notes, *pairing.notes])),
        problem=problem,
    )


def _has_results(actual: Dump, golden: Dump) -> bool:
    is_chosen = actual.single or golden.single
    return not is_chosen and any(each.place.role != "input" for each in (*actual.tensors, *golden.tensors))


def _label(tensor: DumpedTensor) -> str:
    """Files of several graphs may share a folder, and then only the file's name tells them apart."""
    is_boundary = tensor.place.role in ("input", "output")
    return tensor.file if is_boundary and tensor.graph else str(tensor.place)
