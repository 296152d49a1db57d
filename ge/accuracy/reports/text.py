"""Results as text: a table in run order, and the details of each failure."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ...formats.dumps.dumped import BOUNDARY_ROLES
from ...wording import table
from ..coverage import is_source
from ..results import TensorInfo, TensorResult
from ..verdict import Element

_FAILURES_DETAILED = 10
_ROWS_SHOWN, _OUTPUTS_SHOWN = 10, 4
_HEADINGS = ("", "tensor", "operator", "type", "shape", "cosine", "max abs", "max rel", "ULP", "mismatches")


def table_and_failures(results: Sequence[TensorResult]) -> Iterator[str]:
    yield from _table([_HEADINGS, *map(_row, results)])
    failures = [each for each in results if not each.passed]
    for position, failure in enumerate(failures):
        if position < _FAILURES_DETAILED or failure.error or failure.actual is None:
            yield from ["", *details(failure)]
    if len(failures) > _FAILURES_DETAILED:
        yield from ["", f"only the first {_FAILURES_DETAILED} failures are explained here: --json has all"]


def worst_rows(results: Sequence[TensorResult], suspect: TensorResult | None) -> Iterator[str]:
    """The suspect, the outputs and the worst of the rest, in run order, with the details of one failure."""
    ranked = sorted(results, key=lambda each: (_is_expected(each), each.passed, -each.distance))
    first = [*([suspect] if suspect else []), *[each for each in ranked if each.is_output][:_OUTPUTS_SHOWN]]
    shown = list(dict.fromkeys(map(id, [*first, *ranked])))[:_ROWS_SHOWN]
    yield from _table([_HEADINGS, *(_row(each) for each in results if id(each) in shown)])
    failing = sum(not each.passed for each in results)
    yield f"{len(shown)} of {len(results):,} rows are shown (--all shows all); {failing:,} fail"
    if failure := next((each for each in first or ranked if not each.passed), None):
        yield from ["", *details(failure)]


def _is_expected(result: TensorResult) -> bool:
    """Narrowed constants and masks are far off in any run, so they would crowd out the rest."""
    place = result.golden.place
    return result.verdict.is_mask or (place.role != "input" and is_source(place))


def _table(rows: Sequence[Sequence[str]]) -> list[str]:
    """Columns that have only a heading are left out."""
    columns = [column for column in zip(*rows, strict=True) if any(column[1:])]
    return table(zip(*columns, strict=True), widest=60)


def _row(result: TensorResult) -> list[str]:
    verdict, metrics = result.verdict, result.verdict.metrics
    sides = [side for side in (result.actual, result.golden) if side is not None and side.dtype]
    row = [
        "ok" if result.passed else "ERROR" if result.error else "FAIL",
        result.name,
        result.op_type or "",
        " / ".join(dict.fromkeys(side.dtype or "" for side in sides)),
        " / ".join(dict.fromkeys(str(list(side.shape or ())) for side in sides)),
    ]
    if metrics is None:
        return [*row, "", "", "", "", f"{verdict.mismatches:,}" if verdict.tolerance else ""]
    return [
        *row,
        f"{metrics.cosine_similarity:.6f}",
        f"{metrics.max_absolute_error:.3g}",
        f"{metrics.max_relative_error:.3g}",
        "" if metrics.max_ulp_distance is None else f"{metrics.max_ulp_distance:,}",
        f"{verdict.mismatches:,}",
    ]


def details(result: TensorResult) -> Iterator[str]:
    verdict = result.verdict
    is_boundary = result.golden.place.role in BOUNDARY_ROLES
    node = f" (node {result.node!r})" if is_boundary and result.node else ""
    yield f"{result.name}{node}: {verdict.reason}"
    if result.actual is None or result.error:
        return
    if verdict.worst and verdict.worst[0].actual_offset is not None:
        yield f"  actual: {result.actual.source}"
    if verdict.worst and verdict.worst[0].golden_offset is not None:
        yield f"  golden: {result.golden.source}"
    rows = [element_cells(element, result.actual, result.golden) for element in verdict.worst]
    yield from (f"  {line}" for line in _table([("index", "actual", "golden", "byte offset"), *rows]))
    yield from (f"  hint: {hint}" for hint in verdict.hints)
    if verdict.passes_at is not None:
        yield f"  it would pass with --rtol {verdict.passes_at[0]:g} --atol {verdict.passes_at[1]:g}"


def element_cells(element: Element, actual: TensorInfo, golden: TensorInfo) -> list[str]:
    offsets = [offset for offset in (element.actual_offset, element.golden_offset) if offset is not None]
    where = " / ".join(map(str, dict.fromkeys(offsets)))
    values = _value(element.actual, actual), _value(element.golden, golden)
    return [str(list(element.position)), *values, where]


def _value(value: Any, side: TensorInfo) -> str:
    """The shortest text that identifies the value in its type."""
    if isinstance(value, float) and side.dtype != "float64":
        return str(np.float32(value))
    if isinstance(value, complex) and side.dtype != "complex128":
        return str(np.complex64(value))
    return repr(value)
