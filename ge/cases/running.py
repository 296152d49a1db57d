"""Running one row: build it, run it, compare it with the float64 run, and perhaps save it."""

import time
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np
from threadpoolctl import threadpool_limits

from ..accuracy.reading.logical import LogicalTensor
from ..accuracy.standards import Criterion, Tolerance
from ..accuracy.verdict import Comparer
from ..devices.device import find_device
from ..error import GeError, GeWarning, UnsupportedError
from ..formats.graphs.graph_file import save
from ..graph import DataType, Graph, Tensor
from ..graph.casting import cast
from ..registry import Spec, catalog
from ..registry.operator import Operator
from ..session.dumping import dump_io
from ..session.options import device_name, warn_of_npu_options
from ..session.session import run
from .attributes import folded
from .building import build, check_held, check_outputs, largest_tensor
from .case import Case, read_case
from .inputs import draw_inputs
from .selection import exclusion, expects_refusal
from .table import Row

Status = Literal["passed", "failed", "skipped"]

GRAPH_FILE = "graph.air"
_GOLDEN_OPTIONS = {
    "ge.run.device": "numpy",
    "ge.run.float64": "1",
    "ge.run.kernels": "reference",
    "ge.run.threads": "1",
}


@dataclass(frozen=True)
class RowSettings:
    """How every row is run. `options` are the session's, and name the device."""

    options: Mapping[str, str]
    standard: str
    max_elements: int
    seed: int = 0
    save: Path | None = None

    @property
    def device(self) -> str:
        return self.options["ge.run.device"]


def row_settings(
    options: Mapping[str, str], standard: str, max_elements: int, seed: int, save: Path | None
) -> RowSettings:
    """Options that would fail every row are refused here, once."""
    options = {"ge.run.threads": "1", **options, "ge.run.device": device_name(options)}
    if options.get("ge.run.float64") == "1":
        raise GeError("ge.run.float64=1 gives the golden data, which would be judged against itself")
    warn_of_npu_options(options)
    find_device(device_name(options))(options)
    return RowSettings(options, standard, max_elements, seed, save)


@dataclass(frozen=True)
class Task:
    row: Row
    folder: str  # the name of its graph and of its folder when saved, which no other row has


@dataclass(frozen=True)
class Outcome:
    status: Status
    operator: str  # its type, or the row's word for one that is unknown
    reason: str | None = None
    notes: Sequence[str] = ()
    seconds: float = 0.0


class _Skipped(Exception):
    """The row cannot run here, although it may be valid."""


def run_rows(tasks: Sequence[Task], settings: RowSettings) -> list[Outcome]:
    operators = _operators()
    # Rows are what runs in parallel. And the sums of a threaded BLAS would depend on the machine.
    with threadpool_limits(1), np.errstate(all="ignore"):
        return [_outcome(task, operators.get(folded(task.row.operator)), settings) for task in tasks]


def lost(task: Task) -> Outcome:
    operator = _operators().get(folded(task.row.operator))
    name = operator.type if operator else task.row.operator
    return Outcome("failed", name, "the process that ran it died: did it run out of memory?")


def _operators() -> dict[str, Operator]:
    return {folded(each.type): each for each in catalog.all_operators() if each.is_public}


def _outcome(task: Task, operator: Operator | None, settings: RowSettings) -> Outcome:
    started = time.perf_counter()
    status: Status = "failed"
    reason = None
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("ignore")
        warnings.simplefilter("always", GeWarning)
        try:
            check = _check_refusal if expects_refusal(task.row) else _run_row
            check(task, _read(task.row, operator, settings), settings)
            status = "passed"
        except (_Skipped, UnsupportedError) as skip:
            status, reason = "skipped", str(skip)
        except Exception as error:
            reason = str(error) if isinstance(error, GeError) else f"{type(error).__name__}: {error}"
    notes = list(dict.fromkeys(str(warning.message) for warning in caught))
    name = operator.type if operator else task.row.operator
    return Outcome(status, name, reason, notes, time.perf_counter() - started)


def _read(row: Row, operator: Operator | None, settings: RowSettings) -> Case:
    if row.problem:
        raise GeError(row.problem)
    if reason := exclusion(row, operator, settings.options):
        raise _Skipped(reason)
    if operator is None:
        raise GeError("op_name is blank")
    case = read_case(row, operator)
    _check_size(*largest_tensor(case), settings)
    check_held(case)
    for column in ("manual_input_binaries", "manual_golden_binaries"):
        if row.cells.get(column, "").strip("()[] "):
            warnings.warn(f"the files in {column} are not read", GeWarning, stacklevel=2)
    return case


def _check_size(name: str, size: int, settings: RowSettings) -> None:
    if size > settings.max_elements:
        raise _Skipped(f"{name!r} has {size:,} elements, but --max-elements is {settings.max_elements:,}")


def _run_row(task: Task, case: Case, settings: RowSettings) -> None:
    built = build(case, task.folder)
    for name, spec in zip(built.site.node.output_names, built.site.outputs, strict=True):
        _check_size(name, spec.size, settings)
    inputs = draw_inputs(built.site, built.fed, task.row.cells.get("testcase_name", ""), settings.seed)
    exact = run(built.graph, inputs, _GOLDEN_OPTIONS)
    results = run(built.graph, inputs, settings.options)
    check_outputs(case, [Spec(each.data_type, tuple(each.shape)) for each in results])
    goldens = [_rounded(each, result.data_type) for each, result in zip(exact, results, strict=True)]
    del exact
    if settings.save is not None:
        _save(settings.save / task.folder, built.graph, inputs, goldens)
    for index, pair in enumerate(zip(results, goldens, strict=True)):
        sides = (LogicalTensor.of(each.numpy(), each.get_tensor_desc()) for each in pair)
        verdict = Comparer(_criterion(case, index, settings.standard), worst=1)(next(sides), next(sides))
        if not verdict.passed:
            worst = "".join(
                f"; at {list(each.position)} it is {each.actual}, but the golden is {each.golden}"
                for each in verdict.worst
            )
            raise GeError(f"output {case.outputs[index].name!r}: {verdict.reason}{worst}")


def _check_refusal(task: Task, case: Case, settings: RowSettings) -> None:
    try:
        build(case, task.folder)
    except GeError as error:
        warnings.warn(f"refused, as its remark expects: {error}", GeWarning, stacklevel=2)
    else:
        raise _Skipped("its remark expects an error, but only the device's own kernel has that limit")


def _rounded(golden: Tensor, dtype: DataType) -> Tensor:
    return Tensor.wrap(cast(golden.numpy(), dtype), dtype, golden.get_tensor_desc().set_data_type(dtype))


def _save(folder: Path, graph: Graph, inputs: list[Tensor], goldens: list[Tensor]) -> None:
    dump_io(folder, graph, inputs, goldens)
    save(graph, folder / GRAPH_FILE)


@dataclass(frozen=True)
class _RowCriterion(Criterion):
    exempt: float | None = None  # the share of elements that may be out of tolerance

    def tolerance(self, types: Iterable[DataType]) -> Tolerance:
        tolerance = super().tolerance(types)
        return tolerance if self.exempt is None else replace(tolerance, exempt=self.exempt)


def _criterion(case: Case, output: int, standard: str) -> Criterion:
    """Only `close` reads the row's tolerances. The last that a row gives covers the other outputs."""
    if standard != "close":
        return Criterion(standard)
    rtol, exempt = case.tolerances[: output + 1][-1] if case.tolerances else (None, None)
    return _RowCriterion(standard, rtol, case.atols[: output + 1][-1] if case.atols else None, exempt=exempt)
