"""Tensors as text."""

import math
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..error import GeError
from . import encoding
from .casting import widen
from .dtypes import Array
from .layouts import Layout
from .tensor import Tensor


def format_tensor(
    tensor: Any,
    n: int | None = None,
    *,
    rows: int | None = None,
    cols: int | None = None,
    delim: str = " ",
    row_delim: str = "\n",
) -> str:
    """The first `n` elements of a Tensor or array, or its upper-left `rows` and `cols`, or all of it.

    A row runs along the last axis; the other axes number the rows. Values come in logical order, without a
    layout's padding, and only those shown are read from a file or copied from a device.
    """
    if not isinstance(tensor, Tensor):
        tensor = np.asarray(tensor)
    shape = Layout.of(tensor.get_tensor_desc()).shape if isinstance(tensor, Tensor) else tensor.shape
    positions = window(shape, n, rows, cols)
    return as_text(_read(tensor, positions.reshape(-1)).reshape(positions.shape), delim, row_delim)


def window(shape: Sequence[int], n: int | None, rows: int | None, cols: int | None) -> Array:
    """The row-major positions of the elements to show, as a matrix."""
    if min(shape, default=0) < 0:
        raise GeError(f"a tensor of the unknown shape {list(shape)} has no values to show")
    if n is not None:
        if rows is not None or cols is not None:
            raise GeError("ask for the first n elements or for rows and columns, not both")
        return np.arange(_shown(n, math.prod(shape), "elements"))[np.newaxis]
    width = shape[-1] if shape else 1
    rows, cols = _shown(rows, math.prod(shape[:-1]), "rows"), _shown(cols, width, "columns")
    if not rows * cols:
        return np.empty((0, 0), np.intp)
    return np.add.outer(np.arange(rows) * width, np.arange(cols))


def as_text(matrix: Array, delim: str, row_delim: str) -> str:
    words, cols = _format_values(matrix.reshape(-1)), max(matrix.shape[1], 1)
    return row_delim.join(delim.join(words[start : start + cols]) for start in range(0, len(words), cols))


def _shown(asked: int | None, available: int, what: str) -> int:
    if asked is not None and not 0 <= operator.index(asked) <= available:
        raise GeError(f"asked for {asked} {what}, but the tensor has {available}")
    return available if asked is None else asked


def _read(tensor: "Tensor | Array", positions: Array) -> Array:
    """The elements at these row-major positions of the logical tensor."""
    if not isinstance(tensor, Tensor):
        return np.asarray(tensor.flat[positions])
    layout = Layout.of(tensor.get_tensor_desc())
    if positions.size and layout.shape and not layout.is_identity:
        positions = layout.offsets(np.unravel_index(positions, layout.shape))
    return tensor.take(positions)


def _format_values(values: Array) -> list[str]:
    """Half types are shown as float32, since their own shortest digits mislead: 65504 would be 6.55e+04."""
    values = encoding.native(values)
    if values.dtype == object:
        return [repr(value) for value in values]
    return [str(value) for value in widen(values)]
