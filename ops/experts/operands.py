"""Checks on the operands of the expert operators, and the lists that split rows among experts."""

from typing import NamedTuple

import numpy as np

from ge.error import GeError
from ge.graph.dtypes import Array
from ge.graph.shape import UNKNOWN_DIM
from ge.registry import Spec

from .._shared.indexing import checked
from .._shared.quantisation import group_counts

TOTALS, COUNTS, PAIRS = range(3)  # the forms of a group list, as attributes number them


class Run(NamedTuple):
    """Consecutive rows that belong to one expert."""

    expert: int
    rows: slice


def matrix_dims(x: Spec, name: str) -> tuple[int, int]:
    if not x.has_rank:
        return UNKNOWN_DIM, UNKNOWN_DIM
    if x.rank != 2:
        raise GeError(f"{name} is {x}, but must be a matrix")
    return x.dims[0], x.dims[1]


def as_shape(x: Array | None, shape: tuple[int, ...], name: str) -> Array:
    """An input that must be connected and have this shape, give or take axes of length 1."""
    if x is None:
        raise GeError(f"input {name!r} is not connected, but must be {list(shape)}")
    if x.squeeze().shape != tuple(dim for dim in shape if dim != 1):
        raise GeError(f"{name} has shape {list(x.shape)}, but must be {list(shape)}")
    return x.reshape(shape)


def group_list_of(counts: Array, form: int, first: int = 0, length: int = 0) -> Array:
    """The counts of the experts from `first` on, as a group list. Pairs are padded with zeros to `length`."""
    if form != PAIRS:
        return counts if form == COUNTS else np.cumsum(counts)
    used = np.flatnonzero(counts)
    return np.pad(np.stack([used + first, counts[used]], -1), ((0, length - used.size), (0, 0)))


def runs_of(group_list: Array, form: int, rows: int, experts: int | None) -> list[Run]:
    """The runs in a group list, which may leave out the last rows. `experts` is their number, if known."""
    if form == PAIRS:
        if group_list.shape[1:] != (2,):
            raise GeError(f"group_list has shape {list(group_list.shape)}, but must hold pairs")
        # A pair of zeros ends the list, unless it is the first and so may be expert 0 with no rows.
        ends = np.flatnonzero(~group_list[1:].any(-1)) + 1
        owners, group_list = group_list[: ends.min(initial=len(group_list))].T
        if experts is not None:
            checked(owners * (group_list > 0), experts, axis=0, name="group_list", of="weight", wrap=False)
    elif experts in (None, group_list.size):
        owners = np.arange(group_list.size)
    else:
        raise GeError(
            f"group_list has {group_list.size} entries, but there are weights for {experts} experts"
        )
    counts = group_counts(group_list, rows, "group_list", are_totals=form == TOTALS)
    spans = zip(owners.tolist(), counts.tolist(), np.cumsum(counts).tolist(), strict=True)
    return [Run(expert, slice(end - count, end)) for expert, count, end in spans]


def earlier_equals(keys: Array) -> Array:
    """For each entry of a vector, how many before it have its value."""
    order = np.argsort(keys, kind="stable")
    found = np.empty_like(order)
    found[order] = np.arange(keys.size) - np.searchsorted(keys[order], keys[order])
    return found
