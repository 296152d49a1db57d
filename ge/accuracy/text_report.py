"""A comparison as text: a table in run order, then what is known of each failure, then the verdict."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ..wording import listed, one_line
from .results import Comparison, Side, TensorResult
from .verdict import Element

_FAILURES_DETAILED = 10
_NAMES_LISTED = 20
_HEADINGS = ("", "tensor", "operator", "type", "shape", "cosine", "max abs", "max rel", "ULP", "mismatches")


def render(comparison: Comparison) -> str:
    lines = [f"note: {note}" for note in comparison.notes]
    if comparison.tensors:
        lines += _table([_HEADINGS, *map(_row, comparison.tensors)])
    failures = [each for each in comparison.tensors if not each.passed]
    for position, failure in enumerate(failures):
        if position < _FAILURES_DETAILED or failure.error or failure.actual is None:
            lines += ["", *details(failure)]
    if len(failures) > _FAILURES_DETAILED:
        lines += ["", f"only the first {_FAILURES_DETAILED} failures are explained here: --json has all"]
    remarks = [f"note: {each.name}: {note}" for each in comparison.tensors for note in each.verdict.notes]
    remarks += [f"unreadable: {error}" for error in comparison.unreadable]
    for side, names in (("actual", comparison.only_actual), ("golden", comparison.only_golden)):
        if names:
            remarks.append(f"unpaired, only in {side}: {listed(names, _NAMES_LISTED)}")
    lines += [*([""] if lines else []), *remarks, summary(comparison)]
    return "\n".join(map(one_line, lines))


def summary(comparison: Comparison) -> str:
    count = len(comparison.tensors)
    tensors = f"{count:,} tensor{'s' * (count != 1)}"
    if comparison.passed:
        return f"PASSED: {tensors} compared"
    failures = [each for each in comparison.tensors if not each.passed]
    if comparison.problem or not failures:
        return f"FAILED: {comparison.problem or 'some files could not be read'}"
    return f"FAILED: {len(failures):,} of {tensors}, first {failures[0].name}"


def _table(rows: Sequence[Sequence[str]]) -> list[str]:
    cells = [list(map(one_line, row)) for row in rows]
    columns = [column for column in zip(*cells, strict=True) if any(column[1:])]
    widths = [min(max(map(len, column)), 60) for column in columns]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in zip(*columns, strict=True)]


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
    is_boundary = result.golden.place.role in ("input", "output")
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


def element_cells(element: Element, actual: Side, golden: Side) -> list[str]:
    offsets = [offset for offset in (element.actual_offset, element.golden_offset) if offset is not None]
    where = " / ".join(map(str, dict.fromkeys(offsets)))
    return [
        str(list(element.position)),
        _value(element.actual, actual),
        _value(element.golden, golden),
        where,
    ]


def _value(value: Any, side: Side) -> str:
    """With the fewest digits that tell it from its neighbours."""
    if isinstance(value, float) and side.dtype != "float64":
        return str(np.float32(value))
    if isinstance(value, complex) and side.dtype != "complex128":
        return str(np.complex64(value))
    return repr(value)
