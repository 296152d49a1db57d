"""The data that the page's script draws."""

import math
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ...wording import one_line
from ..comparison import Comparison, advice, summary
from ..metrics.error_stats import LOWEST_DECADE, ErrorMap
from ..reports.text import element_cells
from ..results import TensorResult
from ..samples import summarize
from ..suspect import find_suspect

if TYPE_CHECKING:
    from ..locating import Location

_FINE_MAPS = 200  # later failures get coarser maps, which keeps the file small
_COARSE_SIDE = 16
_SHADES = 9


def of_comparison(comparison: Comparison) -> dict[str, Any]:
    verdict, _, headline = summary(comparison).partition(": ")
    suspect, samples = find_suspect(comparison.tensors), summarize(comparison.tensors)
    failures = (row for row in comparison.tensors if not row.passed and not comparison.passed)
    first = [row for row in failures if samples is None or row.sample == samples.worst][:1]
    inherited = "Later tensors may only inherit the error. ge-run locate finds the node that made it."
    fallback = inherited if first and len(comparison.tensors) > 1 and not samples else ""
    return {
        "verdict": verdict,
        "headline": headline,
        "subject": f"{comparison.actual} against {comparison.golden}",
        "advice": one_line(" ".join(advice(comparison)).replace("`", "")) or fallback,
        "plot": "Error of each tensor against its golden partner",
        "mark": "suspect" if suspect else "worst sample" if samples else "first failure",
        "golden": "golden",
        "rows": _rows(comparison.tensors, [suspect.result] if suspect else first),
        "lists": _lists(
            ("Unreadable files", comparison.errors),
            ("Notes", comparison.notes),
            ("Unpaired, only in actual", comparison.only_actual),
            ("Unpaired, only in golden", comparison.only_golden),
        ),
    }


def of_location(location: "Location") -> dict[str, Any]:
    from ..locating import reports

    verdict, _, headline = reports.summary(location).partition(": ")
    at_fault = {row.name for fault in location.faults for row in fault.tensors}
    marked = [row for row in location.tensors if row.name in at_fault and not row.passed]
    faults = [f"{reports.heading(fault)}: {fault.reason}" for fault in location.faults]
    return {
        "verdict": verdict,
        "headline": headline,
        "subject": f"graph {location.graph}, replayed on {location.dump}",
        "advice": faults[0] if len(faults) == 1 else "",
        "plot": "Error that each node adds, replayed alone on the device's inputs",
        "mark": "fault",
        "golden": "replay",
        "rows": _rows(location.tensors, marked),
        "lists": _lists(
            ("Faults", faults if len(faults) > 1 else []),
            ("Unreadable files", location.errors),
            ("Notes", location.notes),
            ("Unchecked nodes", [f"{node} ({type}): {reason}" for node, type, reason in location.unchecked]),
        ),
    }


def _lists(*lists: tuple[str, Sequence[str]]) -> list[dict[str, Any]]:
    return [{"title": title, "items": list(map(one_line, items))} for title, items in lists if items]


def _rows(results: Sequence[TensorResult], marked: Collection[TensorResult]) -> list[dict[str, Any]]:
    rows, failures, marks = [], 0, set(map(id, marked))
    for result in results:
        rows.append(row := _row(result) | {"marked": id(result) in marks})
        if not result.passed or result.verdict.mismatches:
            failures += 1
            row |= _explanation(result, is_fine=failures <= _FINE_MAPS or id(result) in marks)
    return rows


def _row(result: TensorResult) -> dict[str, Any]:
    verdict, metrics = result.verdict, result.verdict.metrics
    side = result.actual or result.golden
    row: dict[str, Any] = {
        "name": one_line(result.name),
        "op": one_line(result.op_type or ""),
        "status": "ok" if result.passed else "error" if result.error else "fail",
        "dtype": side.dtype or "",
        "shape": "" if side.shape is None else str(list(side.shape)),
        "format": side.format or "",
        "count": verdict.count,
        "mismatches": verdict.mismatches,
        "tolerance": str(verdict.tolerance or ""),
        "notes": list(map(one_line, verdict.notes)),
    }
    if metrics is not None:
        row["error"] = _number(result.distance)
        row["cosine"] = _number(metrics.cosine_similarity, digits=9)
        row["maxAbs"], row["maxRel"] = map(_number, (metrics.max_absolute_error, metrics.max_relative_error))
        row["ulp"] = None if metrics.max_ulp_distance is None else _number(metrics.max_ulp_distance, 15)
    return row


def _explanation(result: TensorResult, is_fine: bool) -> dict[str, Any]:
    verdict, actual = result.verdict, result.actual
    explanation: dict[str, Any] = {
        "reason": one_line(verdict.reason or ""),
        "hints": list(map(one_line, verdict.hints)),
        "file": one_line(actual.source) if actual else "",
        "worst": [element_cells(each, actual, result.golden) for each in verdict.worst] if actual else [],
    }
    if verdict.passes_at is not None:
        explanation["passesAt"] = "--rtol {:g} --atol {:g}".format(*verdict.passes_at)
    if (errors := verdict.error_map) is not None and errors.cells.size:
        explanation["map"] = _map(errors, is_fine)
        explanation["histogram"] = {"lowest": LOWEST_DECADE, "counts": errors.histogram.tolist()}
    return explanation


def _map(errors: ErrorMap, is_fine: bool) -> dict[str, Any]:
    """A digit for each cell: 0 if all of its elements are in tolerance, up to 9 if none is."""
    counts, areas, cell = errors.cells, np.ones((1, 1)), []
    for axis, (length, step) in enumerate(zip(errors.matrix, errors.cell_shape, strict=True)):
        merged = 1 if is_fine else -(-counts.shape[axis] // _COARSE_SIDE)
        counts = np.add.reduceat(counts, np.arange(0, counts.shape[axis], merged), axis)
        lengths = np.diff([*range(0, length, step * merged), length])
        areas = areas * np.expand_dims(lengths, 1 - axis)
        cell.append(step * merged)
    shades = np.ceil(_SHADES * counts / areas).astype(np.uint8) + np.uint8(ord("0"))
    return {"matrix": errors.matrix, "cell": cell, "grid": counts.shape, "shades": shades.tobytes().decode()}


def _number(value: float, digits: int = 4) -> float | str:
    """JSON has no NaN or infinity, so those are written as JavaScript spells them."""
    if math.isfinite(rounded := float(f"{value:.{digits}g}")):
        return rounded
    return "NaN" if math.isnan(value) else "Infinity"
