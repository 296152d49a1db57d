"""Scatters whose duplicate indices make the result depend on the order in which a device's cores write."""

import math
from typing import Any

import numpy as np

from ....compiler.origins import described, user_name
from ....graph import dtypes
from ....graph.casting import widen
from ....graph.dtypes import Array
from ....registry import Site
from ....registry.traits import reduction_of, writes_of
from ..findings import Finding
from . import launch
from .overflow import EXACT_INTEGERS


def check_duplicates(site: Site, *operands: Any) -> None:
    """Report the elements that another order of the writes could change. The indices are valid."""
    reduction = str(reduction_of(site))
    is_exact = reduction in ("max", "min") or not dtypes.is_inexact(site.output.dtype)
    if (reduction != "none" and is_exact) or any(x is not None and not x.size for x in operands):
        return
    writes = writes_of(site, operands)
    targets, slices = writes.targets.ravel(), math.prod(writes.data.shape[: writes.addressed])
    is_written = np.zeros(slices, bool)
    is_written[targets] = True
    if np.count_nonzero(is_written) == targets.size:
        return
    order = np.argsort(targets, kind="stable")
    targets, updates = targets[order], widen(writes.updates.reshape(targets.size, -1)[order])
    is_first = np.append(True, targets[1:] != targets[:-1])
    starts = np.flatnonzero(is_first)
    previous = np.roll(updates, 1, axis=0)
    differs = (updates != previous) & ((updates == updates) | (previous == previous)) & ~is_first[:, None]
    affected = np.logical_or.reduceat(differs, starts)
    if reduction in ("add", "mean") and site.output.dtype in EXACT_INTEGERS:
        initial = widen(writes.data.reshape(slices, -1)[targets[starts]])
        affected &= ~_sums_exactly(initial, updates, starts, EXACT_INTEGERS[site.output.dtype])
    if affected.any():
        row, column = np.argwhere(affected)[0]
        at = np.unravel_index(targets[starts[row]] * updates.shape[1] + column, writes.data.shape)
        index = tuple(int(at[axis]) for axis in writes.axes or range(len(at)))
        launch.current.get().note(_finding(site, reduction, int(np.count_nonzero(affected)), index))


def _sums_exactly(initial: Array, updates: Array, starts: Array, limit: int) -> Array:
    """Where only small whole numbers are added, which no order rounds."""
    are_whole = (initial % 1 == 0) & np.logical_and.reduceat(updates % 1 == 0, starts)
    return np.asarray(are_whole & (np.abs(initial) + np.add.reduceat(np.abs(updates), starts) < limit))


def _finding(site: Site, reduction: str, count: int, index: tuple[int, ...]) -> Finding:
    effect = "which update survives" if reduction == "none" else "the rounding"
    others = f" and {count - 1:,} more" if count > 1 else ""
    message = (
        f"{described(site.node)} has duplicate indices, so on a real device {effect} depends on the order "
        f"of the writes, at element {list(index)}{others}. Here they are made in row-major order"
    )
    return Finding("duplicates", user_name(site.node), message, count, index, (user_name(site.node),))
