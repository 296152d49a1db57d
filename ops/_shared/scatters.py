"""Carrying out the writes of a scatter. Updates of one place apply in row-major order."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from ge.compiler.state import updatable
from ge.error import GeError
from ge.graph.dtypes import Array
from ge.graph.shape import fits
from ge.registry import (
    Spec,
)
from ge.registry.traits import Writes

_WIDE_ROW = 256  # elements: from here on a call for each row beats ufunc.at, which goes element by element


def _divide(old: Array, new: Array) -> Array:
    """Integers are truncated, and a divisor of 0 leaves them as they are."""
    if old.dtype.kind not in "iu":
        return np.asarray(old / new)
    divisor = np.where(new == 0, 1, new)
    return np.asarray((old - np.fmod(old, divisor)) // divisor)


_COMBINE: dict[str, Callable[..., Array] | None] = {
    "none": None,
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "div": _divide,
    "max": np.maximum,
    "min": np.minimum,
}


def scattered(writes: Writes, reduction: str) -> Array:
    """A copy of the data after the writes."""
    result = _written(writes.data, writes.addressed, writes.targets, writes.updates, _COMBINE[reduction])
    return result.transpose(writes.axes or range(result.ndim))


def _written(
    target: Array, depth: int, rows: Array, updates: Array, combine: Callable[..., Array] | None
) -> Array:
    result = updatable(target)
    if updates.size == 0:
        return result
    if not result.flags.c_contiguous:  # it is lent, with its axes moved
        if combine is None and np.unique(rows).size == rows.size:
            places = np.unravel_index(rows.ravel(), target.shape[:depth])
            result[places] = updates.reshape(rows.size, *target.shape[depth:])
            return result
        result = np.array(target, order="C")
    table, rows = result.reshape(math.prod(target.shape[:depth]), -1), rows.ravel()
    updates = updates.reshape(rows.size, -1)
    distinct, from_end = np.unique(rows[::-1], return_index=True)
    if distinct.size == rows.size:
        table[rows] = updates if combine is None else combine(table[rows], updates)
    elif combine is None:
        # numpy does not promise which of several assignments to one place wins.
        table[distinct] = updates[::-1][from_end]
    elif table.shape[1] >= _WIDE_ROW or not isinstance(combine, np.ufunc):
        for row, update in zip(rows, updates, strict=True):
            table[row] = combine(table[row], update)
    else:
        combine.at(table, rows, updates)
    return result


def check_updates(updates: Spec, expected: Sequence[int], name: str = "updates") -> None:
    if not fits(updates.shape, expected):
        raise GeError(f"{name} is {updates}, but the indices call for the shape {list(expected)}")
