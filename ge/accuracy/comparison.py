"""`compare`, and the `Comparison` that it returns."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from ..error import GeError
from ..formats.dumps.dumped import Dump, DumpedTensor
from ..formats.graphs.graph_file import load
from ..formats.json_values import plain
from ..graph import Format, Graph
from ..wording import listed, one_line
from .coverage import is_source, missing_results
from .pairing import Pair, Pairing, input_ports, pair_dumps, with_input_ports
from .reading.arguments import as_dump
from .reading.describing import TensorOverrides, resolve_pair
from .reading.logical import LogicalTensor
from .reports.exports import tensor_to_json
from .reports.text import table_and_failures
from .results import TensorResult
from .standards import Criterion
from .verdict import Judge, Verdict

_NAMES_LISTED = 20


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
    problem: str | None = None  # a failure of the comparison as a whole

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
        lines = [*(f"note: {note}" for note in self.notes), *table_and_failures(self.tensors)]
        lines += [""] if lines else []
        lines += [f"note: {each.name}: {note}" for each in self.tensors for note in each.verdict.notes]
        lines += [f"unreadable: {error}" for error in self.unreadable]
        for side, names in (("actual", self.only_actual), ("golden", self.only_golden)):
            if names:
                lines.append(f"unpaired, only in {side}: {listed(names, _NAMES_LISTED)}")
        return "\n".join(map(one_line, [*lines, summary(self)]))

    def __repr__(self) -> str:
        return f"<Comparison {summary(self)}>"

    def to_dict(self) -> dict[str, Any]:
        """The command's JSON document. NaN and infinities are the strings `nan`, `inf` and `-inf`."""
        return {
            "passed": self.passed,
            "actual": self.actual,
            "golden": self.golden,
            "problem": self.problem,
            "tensors": [plain(tensor_to_json(each)) for each in self.tensors],
            "unpaired": {"actual": list(self.only_actual), "golden": list(self.only_golden)},
            "errors": self.errors,
            "notes": list(self.notes),
        }


def summary(comparison: Comparison) -> str:
    count = len(comparison.tensors)
    tensors = f"{count:,} tensor{'s' * (count != 1)}"
    if comparison.passed:
        lost = [each.name for each in comparison.tensors if each.verdict.is_lost_in_atol]
        return f"PASSED: {tensors} compared" + (
            f", but only atol lets {listed(lost, 3)} pass" if lost else ""
        )
    failures = [each for each in comparison.tensors if not each.passed]
    if comparison.problem or not failures:
        return f"FAILED: {comparison.problem or 'some files could not be read'}"
    return f"FAILED: {len(failures):,} of {tensors}, first {failures[0].name}"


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

    `standard` is `mixed` (the default), `mere`, `close` or `exact`; without it, `rtol` and `atol` apply to
    every element. Floats are judged at the coarser of the two types, or at `precision`. `graph`, `dtype`,
    `shape` and `format` describe bare files; `step` and `device_id` choose among CANN's dumps. `worst` is how
    many elements to list, `kl` adds the KL divergence, and `maps` records where the errors are. `progress` is
    called with the number of elements done and their total.
    """
    judge = Judge(Criterion(standard, rtol, atol, precision), worst, kl, maps)
    overrides = TensorOverrides.parse(dtype, shape, format)
    graph = graph if graph is None or isinstance(graph, Graph) else load(graph)
    golden = as_dump(golden, "golden", graph.name if graph else None, step, device_id)
    actual = as_dump(actual, "actual", graph.name if graph else golden.graph, step, device_id)
    facts = None
    if graph is not None:
        from .reading.graph_facts import GraphFacts  # it loads the compiler

        facts = GraphFacts(graph)
        actual, golden = (with_input_ports(each, facts.input_ports) for each in (actual, golden))
        actual, golden = (replace(x, tensors=list(map(facts.named, x.tensors))) for x in (actual, golden))
    else:
        actual, golden = (
            with_input_ports(actual, input_ports(golden)),
            with_input_ports(golden, input_ports(actual)),
        )

    @cache
    def resolve(pair: Pair) -> tuple[LogicalTensor, LogicalTensor]:
        in_graph = (facts.desc(pair.golden.place) or facts.desc(pair.actual.place)) if facts else None
        return resolve_pair(*pair, overrides, in_graph)

    pairing = pair_dumps(actual, golden, same_graph=graph is not None)
    results = list(_results(pairing.pairs, resolve, judge, progress))
    if actual.single and golden.single:
        if results[0].error is not None:
            raise GeError(results[0].error)
        results = [replace(results[0], name=pairing.pairs[0].actual.file or "tensor")]
    no_partner = Verdict(f"{actual.name} has no partner for this result")
    missing = missing_results(actual, golden, pairing, facts and facts.outputs)
    return _comparison(
        actual, golden, pairing, [*results, *(TensorResult.of(None, x, no_partner) for x in missing)]
    )


def _results(
    pairs: Sequence[Pair],
    resolve: Callable[[Pair], tuple[LogicalTensor, LogicalTensor]],
    judge: Judge,
    progress: Callable[[int, int], None] | None,
) -> Iterator[TensorResult]:
    done = total = 0
    for pair in pairs:
        with suppress(GeError):  # it is raised again below, and goes into the pair's row
            total += resolve(pair)[0].count

    def advance(elements: int) -> None:
        nonlocal done
        done += elements
        if progress is not None:
            progress(done, total)

    judge = replace(judge, advance=advance)
    for pair in pairs:
        declared = [each.declared for each in pair if each.declared is not None]
        try:
            yield TensorResult.of(*pair, judge(*resolve(pair), declared), resolve(pair))
        except GeError as error:
            yield replace(TensorResult.of(*pair, Verdict(str(error))), error=str(error))


def _comparison(actual: Dump, golden: Dump, pairing: Pairing, results: list[TensorResult]) -> Comparison:
    unpaired = [*pairing.only_actual, *pairing.only_golden]
    unreadable = [str(each.content) for each in unpaired if isinstance(each.content, GeError)]
    problem = None
    if not pairing.pairs:
        problem = f"nothing was compared: {actual.name} and {golden.name} have no tensor in common"
    elif not any(map(_is_result, pairing.pairs)) and _has_results(actual, golden):
        problem = "nothing but the graph's inputs was compared"
    return Comparison(
        actual.name,
        golden.name,
        results,
        only_actual=list(map(_label, pairing.only_actual)),
        only_golden=list(map(_label, pairing.only_golden)),
        unreadable=list(dict.fromkeys([*actual.unreadable, *golden.unreadable, *unreadable])),
        notes=list(dict.fromkeys([*actual.notes, *golden.notes, *pairing.notes])),
        problem=problem,
    )


def _is_result(pair: Pair) -> bool:
    return any(each.place.role == "output" for each in pair) or not any(
        is_source(each.place) for each in pair
    )


def _has_results(actual: Dump, golden: Dump) -> bool:
    """A side that is a single file was chosen by the user, who may well mean an input."""
    is_chosen = actual.single or golden.single
    return not is_chosen and not all(is_source(each.place) for each in (*actual.tensors, *golden.tensors))


def _label(tensor: DumpedTensor) -> str:
    """Several graphs may dump into one folder, so inputs and outputs are listed by file name."""
    is_boundary = tensor.place.role in ("input", "output")
    return tensor.file if is_boundary and tensor.graph else str(tensor.place)
