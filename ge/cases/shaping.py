"""Values for the inputs that decide an output's shape, where a row gives only that shape."""

import itertools
from collections.abc import Iterator, Mapping
from typing import Any

from ..registry.holds import Clues, Size
from .case import Case, CaseTensor

_MOST_GUESSES = 256


def guesses(case: Case, attrs: Mapping[str, Any], given: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """Values to try for such inputs, by port, beside those that are `given`. There is at least one guess."""
    options = {
        each.name: _options(case, each, size, attrs)
        for each in case.inputs
        if isinstance(size := each.port.holds, Size) and size.guesses and each.name not in given
    }
    for values in itertools.islice(itertools.product(*options.values()), _MOST_GUESSES):
        yield {**given, **dict(zip(options, values, strict=True))}


def _options(case: Case, wanted: CaseTensor, size: Size, attrs: Mapping[str, Any]) -> list[Any]:
    low, high, _ = wanted.range
    if low == high and wanted.size == 1 and not size.is_implied:
        return [low]
    x = next((each for each in case.inputs if not isinstance(each.port.holds, Size)), case.inputs[0])
    clues = Clues(x.dims, [each.dims for each in case.outputs], wanted.size, attrs)
    try:
        found = size.guesses(clues) if size.guesses and wanted.size <= _MOST_GUESSES else ()
        return list(map(tuple, itertools.islice(found, _MOST_GUESSES))) or [max(low, 0)]
    except (ValueError, IndexError):
        return [max(low, 0)]  # the row's shapes contradict each other, which the operator's rule will say
