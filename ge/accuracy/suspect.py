"""Finding the computed tensor at which the error grows most, and stays grown.

Dumps record no edges, so this goes by run order alone. It is a guess, and `locate` is the proof.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .coverage import is_source
from .results import TensorResult

_LEAST_GROWTH = 4
_STILL_GROWN = 2
_NEARBY = 24  # tensors: enough to see past the healthy branches that run in between
_DILUTION = 30  # how much a residual connection or a normalisation may shrink an error that stays
_TOTAL = 10.0  # the distance that stands for a misplaced NaN, or a wrong shape


class Suspect(NamedTuple):
    result: TensorResult
    before: float  # the greatest lasting error of the tensors before it

    def __str__(self) -> str:
        result = self.result
        where = f"{result.name} ({result.op_type})" if result.op_type else result.name
        return f"{where}, where the distance grows from {self.before:.2g} to {result.distance:.2g}"


def find_suspect(results: Sequence[TensorResult]) -> Suspect | None:
    rows = [each for each in results if _shows_error(each)]
    errors = np.minimum([each.distance for each in rows], _TOTAL)
    outputs = [error for each, error in zip(rows, errors, strict=True) if each.is_output]
    final = max(outputs or errors[-1:], default=0.0)
    before = max((each.distance for each in results if each.golden.place.role == "input"), default=0.0)
    suspect, greatest = None, float(_LEAST_GROWTH)
    for index, (row, error) in enumerate(zip(rows, errors, strict=True)):
        if error <= before:
            continue
        later = np.sort(errors[index + 1 : index + 1 + _NEARBY])
        nearby = later[len(later) * 3 // 4] if len(later) and not row.is_output else error
        lasting = min(error, _DILUTION * nearby)
        rounding = row.verdict.tolerance.rtol / 2 if row.verdict.tolerance else 0.0
        usual = max(before, rounding, 1e-12)
        # An error that has gone by the end of the run was not what spoilt it.
        stays = nearby > _STILL_GROWN * usual and final > max(before / _DILUTION, rounding)
        if stays and lasting / usual > greatest:
            suspect, greatest = Suspect(row, before), lasting / usual
        before = max(before, min(error, 2 * nearby))
    return suspect


def _shows_error(result: TensorResult) -> bool:
    """Whether a row tells how accurate the computation is there. Sizes and indices that agree do not."""
    if result.actual is None or result.error or result.sample or result.verdict.is_mask:
        return False
    places = (result.actual.place, result.golden.place)
    if any(is_source(place) or place.role == "node_input" for place in places):
        return False
    tolerance = result.verdict.tolerance
    return not result.passed or (tolerance is not None and tolerance.precision is not None)
