"""Results for other programs: as JSON, and as CSV with msaccucmp's columns."""

import csv
import dataclasses
import io
import math
import os
from collections.abc import Sequence
from typing import Any

from ...formats.atomic import atomic_write
from ...formats.dumps.dumped import Place
from ...wording import one_line
from ..results import TensorInfo, TensorResult

_COLUMNS = (
    *("Index", "OpType", "NPUDump", "DataType", "Address", "GroundTruth", "DataType", "Address"),
    *("TensorIndex", "Shape", "CosineSimilarity", "MaxAbsoluteError", "AccumulatedRelativeError"),
    *("RelativeEuclideanDistance", "KullbackLeiblerDivergence", "StandardDeviation", "MeanAbsoluteError"),
    *("RootMeanSquareError", "MaxRelativeError", "MeanRelativeError", "CompareFailReason"),
    *("MaxUlpDistance", "MismatchCount", "Passed"),
)
_MISSING = "NaN"


def write_csv(
    results: Sequence[TensorResult], unreadable: Sequence[str], path: str | os.PathLike[str]
) -> None:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(_COLUMNS)
    writer.writerows(_row(index, each) for index, each in enumerate(results))
    for index, error in enumerate(unreadable, len(results)):
        cells = {"Index": index, "CompareFailReason": _text(error), "Passed": False}
        writer.writerow(cells.get(column, _MISSING) for column in _COLUMNS)
    with atomic_write(path) as file:
        file.write(text.getvalue().encode())


def tensor_to_json(result: TensorResult) -> dict[str, Any]:
    verdict = result.verdict
    tolerance = verdict.tolerance
    return {
        "name": result.name,
        "sample": result.sample,
        "node": result.node,
        "op_type": result.op_type,
        "passed": result.passed,
        "reason": verdict.reason,
        "error": result.error,
        "actual": result.actual and _side(result.actual),
        "golden": _side(result.golden),
        "tolerance": tolerance
        and {key: getattr(tolerance, key) for key in ("standard", "precision", "rtol", "atol")},
        "count": verdict.count,
        "mismatches": verdict.mismatches,
        "different": verdict.different,
        "metrics": verdict.metrics and dataclasses.asdict(verdict.metrics),
        "worst": [dict(zip(("index", *each._fields[1:]), each, strict=True)) for each in verdict.worst],
        "passes_at": verdict.passes_at and dict(zip(("rtol", "atol"), verdict.passes_at, strict=True)),
        "hints": verdict.hints,
        "notes": verdict.notes,
    }


def _side(side: TensorInfo) -> dict[str, Any]:
    return {"name": str(side.place), **dict(zip(side._fields[1:], side[1:], strict=True))}


def _label(place: Place) -> str:
    return place.sample or place.node or str(place)


def _row(index: int, result: TensorResult) -> list[object]:
    verdict, metrics = result.verdict, result.verdict.metrics
    row: list[object] = [index, _text(result.op_type)]
    for side in (result.actual, result.golden):
        row += [_text(side and _label(side.place)), _text(side and side.dtype), _MISSING]
    place, _, _, shape, _ = result.actual or result.golden
    port = f"{place.node}:{'input' if place.role == 'node_input' else 'output'}:{place.port}"
    row.append(_text(port if place.node and not place.sample else str(place)))
    row.append(_MISSING if shape is None else f"[{','.join(map(str, shape))}]")
    if metrics is None:
        row += [_MISSING] * 10
    else:
        first = (metrics.cosine_similarity, metrics.max_absolute_error, metrics.accumulated_relative_error)
        row += map(_number, (*first, metrics.relative_euclidean_distance, metrics.kl_divergence))
        spreads = ((metrics.actual_mean, metrics.actual_std), (metrics.golden_mean, metrics.golden_std))
        row.append(",".join(f"({_number(mean, 3)};{_number(std, 3)})" for mean, std in spreads))
        row += map(_number, (metrics.mean_absolute_error, metrics.root_mean_square_error))
        row += map(_number, (metrics.max_relative_error, metrics.mean_relative_error))
    ulps = _MISSING if metrics is None or metrics.max_ulp_distance is None else metrics.max_ulp_distance
    return [*row, _text(verdict.reason) if verdict.reason else "", ulps, verdict.mismatches, result.passed]


def _number(value: float | None, decimals: int = 6) -> str:
    """As msaccucmp prints it, except that a small error keeps its digits instead of becoming 0."""
    if value is None or math.isnan(value):
        return _MISSING
    return f"{value:.{decimals}e}" if 0 < abs(value) < 10**-decimals else f"{value:.{decimals}f}"


def _text(text: str | None) -> str:
    """Text that a spreadsheet will not read as a formula."""
    cell = one_line(text or _MISSING)
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell
