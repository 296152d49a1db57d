"""`compare`, and the `Comparison` that it returns."""

import math
import os
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from ..error import GeError
from ..formats.dumps.dumped import BOUNDARY_ROLES, RESULT_ROLES, Dump, DumpedTensor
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
from .reports.text import table_and_failures, worst_rows
from .results import TensorResult
from .samples import by_sample, summarize, top_class_agrees
from .standards import Criterion
from .suspect import find_suspect
from .verdict import Comparer, Verdict, model_reason

_NAMES_LISTED = 20
_ROWS_ON_A_SCREEN = 30
_FEW = 3  # notes and names, in a report that must fit a screen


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
    standard: str | None = None  # as it was asked for

    @property
    def passed(self) -> bool:
        return self.problem is None and not self.unreadable and all(each.passed for each in _deciding(self))

    @property
    def suspect(self) -> str | None:
        """The computed tensor at which the error grows most and stays grown. `locate` is the proof."""
        return found.result.name if (found := find_suspect(self.tensors)) else None

    @property
    def errors(self) -> list[str]:
        """A message for each file that could not be read."""
        return list(dict.fromkeys([*(each.error for each in self.tensors if each.error), *self.unreadable]))

    def __bool__(self) -> bool:
        return self.passed

    def __str__(self) -> str:
        return report(self)

    def __repr__(self) -> str:
        return f"<Comparison {summary(self)}>"

    def to_dict(self) -> dict[str, Any]:
        """The command's JSON document. NaN and infinities are the strings `nan`, `inf` and `-inf`."""
        return {
            "passed": self.passed,
            "actual": self.actual,
            "golden": self.golden,
            "problem": self.problem,
            "suspect": self.suspect,
            "samples": samples._asdict() if (samples := summarize(self.tensors)) else None,
            "tensors": [plain(tensor_to_json(each)) for each in self.tensors],
            "unpaired": {"actual": list(self.only_actual), "golden": list(self.only_golden)},
            "errors": self.errors,
            "notes": list(self.notes),
        }


def report(comparison: Comparison, everything: bool = False) -> str:
    """The command's text. A long comparison is cut to one screen, unless `everything` is asked for."""
    results, suspect = comparison.tensors, find_suspect(comparison.tensors)
    is_cut = not everything and len(results) > _ROWS_ON_A_SCREEN
    lines = [f"note: {note}" for note in comparison.notes]
    lines += worst_rows(results, suspect and suspect.result) if is_cut else table_and_failures(results)
    lines += [""] if lines else []
    noted = sorted(results, key=lambda each: not each.verdict.is_lost_in_atol) if is_cut else results
    notes = [f"note: {each.name}: {note}" for each in noted for note in each.verdict.notes]
    lines += notes[:_FEW] if is_cut else notes
    lines += [f"unreadable: {error}" for error in comparison.unreadable]
    for side, names in (("actual", comparison.only_actual), ("golden", comparison.only_golden)):
        if names:
            most = len(names) if everything else _FEW if is_cut else _NAMES_LISTED
            lines.append(f"unpaired, only in {side}: {listed(names, most)}")
    lines += advice(comparison)
    return "\n".join(map(one_line, [*lines, summary(comparison)]))


def advice(comparison: Comparison) -> Iterator[str]:
    """What to do next."""
    if _has_inner_tensors(comparison) and (suspect := find_suspect(comparison.tensors)):
        yield f"suspect: {suspect}. `ge-run locate` can prove it."
    as_model = replace(comparison, standard="model")
    is_sound = comparison.standard is None and not comparison.problem and not comparison.errors
    if is_sound and not comparison.passed and all(map(_passes_as_model, _deciding(as_model))):
        yield "it would pass with --standard model, which allows for the rounding of a whole model"


def summary(comparison: Comparison) -> str:
    results = comparison.tensors
    failures = [each for each in _deciding(comparison) if not each.passed]
    if comparison.problem or not (comparison.passed or failures):
        return f"FAILED: {comparison.problem or 'some files could not be read'}"
    deciding = len(_deciding(comparison))
    tensors = f"{deciding:,} {'tensor' if deciding == len(results) else 'output'}{'s' * (deciding != 1)}"
    suspect = comparison.suspect if _has_inner_tensors(comparison) else None
    if samples := summarize(results):
        text = str(samples)
        if count := len(comparison.only_actual):
            text += f"; {count:,} {'tensor has' if count == 1 else 'tensors have'} no golden data"
    elif failures:
        where = f"suspect {suspect}" if suspect else f"first {failures[0].name}"
        text = f"{len(failures):,} of {tensors}, {where}"
    else:
        text = f"{tensors} compared" + (f", suspect {suspect}" if suspect else "")
    if failures:
        return f"FAILED: {text}"
    lost = [each.name for each in results if each.verdict.is_lost_in_atol]
    return f"PASSED: {text}" + (f", but only atol lets {listed(lost, _FEW)} pass" if lost else "")


def _has_inner_tensors(comparison: Comparison) -> bool:
    """Without them, to name a suspect would say nothing new."""
    results = comparison.tensors
    return len(results) > 1 and any(each.golden.place.role == "node_output" for each in results)


def _deciding(comparison: Comparison) -> Sequence[TensorResult]:
    """The rows that decide the verdict. A missing result and an unreadable file always do."""
    results = comparison.tensors
    if comparison.standard != "model" or not any(each.is_output and each.actual for each in results):
        return results
    return [each for each in results if each.is_output or each.actual is None or each.error]


def _passes_as_model(result: TensorResult) -> bool:
    metrics, tolerance = result.verdict.metrics, result.verdict.tolerance
    if metrics is None or tolerance is None or tolerance.precision is None:
        return result.passed
    return result.distance < math.inf and model_reason(metrics) is None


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

    `standard` is `mixed` (the default), `mere`, `close`, `exact` or `model`. Without it, `rtol` and `atol`
    apply to every element. Floats are judged at the coarser of the two types, or at `precision`. `graph`,
    `dtype`, `shape` and `format` describe bare files; `step` and `device_id` choose among CANN's dumps.
    `worst` is how many elements to list, `kl` adds the KL divergence, and `maps` records where the errors
    are. `progress` is called with the number of elements done and their total.
    """
    comparer = Comparer(Criterion(standard, rtol, atol, precision), worst, kl, maps)
    overrides = TensorOverrides.parse(dtype, shape, format)
    graph = graph if graph is None or isinstance(graph, Graph) else load(graph)
    golden = as_dump(golden, "golden", graph.name if graph else None, step, device_id)
    actual = as_dump(actual, "actual", graph.name if graph else golden.graph, step, device_id)
    actual, golden = by_sample(actual, golden)
    facts = undefined = None
    if graph is not None:
        from .reading.graph_facts import GraphFacts  # it loads the compiler
        from .undefined import UndefinedFilter

        facts = GraphFacts(graph)
        actual, golden = (with_input_ports(each, facts.input_ports) for each in (actual, golden))
        actual, golden = (replace(x, tensors=list(map(facts.named, x.tensors))) for x in (actual, golden))
        undefined = UndefinedFilter(graph, facts.specs, [*golden.tensors, *actual.tensors])
    else:
        actual, golden = (
            with_input_ports(actual, input_ports(golden)),
            with_input_ports(golden, input_ports(actual)),
        )

    @cache
    def resolve(pair: Pair) -> tuple[LogicalTensor, LogicalTensor]:
        in_graph = (facts.desc(pair.golden.place) or facts.desc(pair.actual.place)) if facts else None
        tensors = resolve_pair(*pair, overrides, in_graph)
        return undefined.left_out(pair.golden.place, *tensors) if undefined else tensors

    pairing = pair_dumps(actual, golden, same_graph=graph is not None)
    results = list(_results(pairing.pairs, resolve, comparer, progress))
    if actual.single and golden.single:
        if results[0].error is not None:
            raise GeError(results[0].error)
        results = [replace(results[0], name=pairing.pairs[0].actual.file or "tensor")]
    if facts is not None:
        results = [replace(x, is_output=True) if _is_output(x, facts.outputs) else x for x in results]
    missing = missing_results(actual, golden, pairing, facts.outputs if facts else None)
    for each in missing:
        advice = ": run with -O ge.run.updateInputs=1" if each.place.role == "after" else ""
        results.append(
            TensorResult.of(None, each, Verdict(f"{actual.name} has no partner for this result{advice}"))
        )
    pairing.notes.extend(undefined.notes if undefined else ())
    return replace(_comparison(actual, golden, pairing, results), standard=standard)


def _is_output(result: TensorResult, outputs: Collection[tuple[str, int]]) -> bool:
    return result.golden.place.role == "node_output" and result.golden.place.source in outputs


def _results(
    pairs: Sequence[Pair],
    resolve: Callable[[Pair], tuple[LogicalTensor, LogicalTensor]],
    comparer: Comparer,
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

    comparer = replace(comparer, advance=advance)
    for pair in pairs:
        declared = [each.declared for each in pair if each.declared is not None]
        try:
            result = TensorResult.of(*pair, comparer(*resolve(pair), declared), resolve(pair))
            yield (
                replace(result, top_class_agrees=top_class_agrees(*resolve(pair)))
                if result.sample
                else result
            )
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
    return any(each.place.role in RESULT_ROLES for each in pair) or not any(
        is_source(each.place) for each in pair
    )


def _has_results(actual: Dump, golden: Dump) -> bool:
    """A side that is a single file was chosen by the user, who may well mean an input."""
    is_chosen = actual.single or golden.single
    return not is_chosen and not all(is_source(each.place) for each in (*actual.tensors, *golden.tensors))


def _label(tensor: DumpedTensor) -> str:
    """Several graphs may dump into one folder, so inputs and outputs are listed by file name."""
    is_boundary = tensor.place.role in BOUNDARY_ROLES
    return tensor.file if is_boundary and tensor.graph else str(tensor.place)
