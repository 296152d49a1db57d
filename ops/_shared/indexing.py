"""What the operators that take indices share: the bounds check, and the elements that indices point to."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ge.error import GeError
from ge.graph.dtypes import Array
from ge.graph.shape import UNKNOWN_DIM
from ge.registry import Spec, infer


def checked(
    indices: Array, length: int, *, axis: int, name: str = "indices", of: str = "data", wrap: bool = True
) -> Array:
    """`indices` as positions from 0 along an axis of `length` elements, or an error for the first bad one.

    With `wrap`, a negative index counts from the end. `name`, `axis` and `of` say in the message which input
    holds the indices, and which axis of which input they select from. The result may be `indices` itself.
    """
    if indices.size == 0:
        return indices.astype(np.intp)
    lowest, least = -length if wrap else 0, int(indices.min())
    if least < lowest or int(indices.max()) >= length:
        position = np.unravel_index(np.argmax((indices < lowest) | (indices >= length)), indices.shape)
        where = f"{name}[{', '.join(map(str, position))}]" if position else name
        elements = "1 element" if length == 1 else f"{length} elements"
        valid = f"valid: {lowest} to {length - 1}" if length else "no index is valid"
        raise GeError(f"{where} is {indices[position]}, but axis {axis} of {of} has {elements} ({valid})")
    positions = indices.astype(np.intp, copy=False)
    return np.where(positions < 0, positions + length, positions) if least < 0 else positions


def element_offsets(positions: Array, shape: Sequence[int], axis: int) -> Array:
    """For each entry of `positions`, the row-major offset of the element of `shape` that it points to.

    That element has the entry's own index, but for `axis`, where it has the entry's value.
    """
    coordinates: list[Array] = list(np.indices(positions.shape, sparse=True))
    coordinates[axis] = positions
    return np.asarray(sum(each * math.prod(shape[at + 1 :]) for at, each in enumerate(coordinates)))


def point_length(indices: Spec, target: Spec, name: str) -> int:
    """How many coordinates each point has. Raises `NotKnown` if only a run will tell."""
    if indices.rank == 0:
        raise GeError("indices is a scalar, but needs a last axis for the coordinates")
    if (depth := indices.dims[-1]) == UNKNOWN_DIM:
        raise infer.NotKnown
    if depth > target.rank:
        raise GeError(f"indices has {depth} coordinates for each point, but {name} is {target}")
    return depth


def checked_points(indices: Array, shape: Sequence[int], *, of: str, wrap: bool) -> Array:
    """The row-major number of each point among the leading axes of `shape`, or an error for a bad one."""
    rows = np.zeros(indices.shape[:-1], np.intp)
    for axis, length in enumerate(shape[: indices.shape[-1]]):
        name = f"coordinate {axis} of indices"
        rows = rows * length + checked(indices[..., axis], length, axis=axis, name=name, of=of, wrap=wrap)
    return np.asarray(rows)


def indexed(x: Array, positions: Mapping[int, Array]) -> Array:
    """`x` indexed with an array on each of the given axes. A result of rank 0 stays an array."""
    index: list[Any] = [positions.get(axis, slice(None)) for axis in range(x.ndim)]
    return x[(*index, ...)]
