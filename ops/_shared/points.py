"""Indices whose last axis holds the leading coordinates of a point, as GatherNd and ScatterNd take them."""

from collections.abc import Sequence

import numpy as np

from ge.error import GeError
from ge.graph.dtypes import Array
from ge.graph.shape import UNKNOWN_DIM
from ge.registry import Spec, infer

from .indexing import checked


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
