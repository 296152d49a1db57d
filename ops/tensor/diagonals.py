"""Making, reading and replacing the diagonals of matrices.

Diagonal k lies above the main one if k is positive. A band of them is stored one to a row, highest first.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ge.error import GeError
from ge.graph import DataType
from ge.graph.dtypes import Array
from ge.graph.shape import UNKNOWN_DIM
from ge.registry import (
    Attr,
    Input,
    Output,
    Site,
    Spec,
    TensorType,
    holds,
    infer,
    reg_op,
)

from .._shared.axes import require_rank, require_single
from .._shared.elementwise import is_exact
from .._shared.shape_inputs import entries, unknown
from .._shared.summation import accumulator
from .creation import WITH_ZERO

_X, _Y = Input("x", WITH_ZERO), Output("y", WITH_ZERO)
_K = Input("k", TensorType.INDEX, holds.OFFSETS)
# The side that short diagonals keep to in their row: those above the main one, and then those below.
_ALIGN = Attr("align", str, "RIGHT_LEFT", choices=("LEFT_RIGHT", "RIGHT_LEFT", "LEFT_LEFT", "RIGHT_RIGHT"))


class _Band(NamedTuple):
    low: int = 0
    high: int = 0

    @classmethod
    def of(cls, k: Sequence[int]) -> "_Band":
        if len(k) not in (1, 2) or k[0] > k[-1]:
            raise GeError(f"k is {list(k)}, but must be one diagonal, or the lowest and the highest")
        return cls(k[0], k[-1])

    def stored_shape(self, dims: Sequence[int]) -> list[int]:
        """The shape that holds this band of matrices of the shape `dims`."""
        if len(dims) < 2:
            raise GeError(f"the matrices have the shape {list(dims)}, but need at least 2 axes")
        *batch, rows, columns = dims
        longest = max(min(rows + min(self.high, 0), columns - max(self.low, 0)), 0)
        count = [self.high - self.low + 1] if self.high > self.low else []
        return [*batch, *count, UNKNOWN_DIM if UNKNOWN_DIM in (rows, columns) else longest]

    def places(self, dims: Sequence[int], align: str) -> tuple[tuple[Any, ...], tuple[Any, ...]]:
        """Two indices for the band's elements: into the matrices, and into the stored band."""
        (rows, columns), longest = dims[-2:], self.stored_shape(dims)[-1]
        k = np.arange(self.high, self.low - 1, -1)
        lengths = np.minimum(rows + np.minimum(k, 0), columns - np.maximum(k, 0))
        is_right = np.where(k > 0, align.startswith("RIGHT"), align.endswith("RIGHT"))
        which, step = np.nonzero(np.arange(longest) < lengths[:, None])
        in_matrix = ..., step - np.minimum(k, 0)[which], step + np.maximum(k, 0)[which]
        slot = step + np.where(is_right, longest - lengths, 0)[which]
        return in_matrix, (..., which, slot) if self.high > self.low else (..., slot)

    def write(self, matrices: Array, stored: Array, align: str = "LEFT_LEFT") -> Array:
        """A copy of `matrices` with this band replaced."""
        if list(stored.shape) != (needed := self.stored_shape(matrices.shape)):
            raise GeError(f"the diagonals have the shape {list(stored.shape)}, but must have {needed}")
        (in_matrix, in_band), y = self.places(matrices.shape, align), matrices.copy()
        y[in_matrix] = stored[in_band]
        return y


def _doubled(x: Spec) -> tuple[int, ...]:
    return x.dims * 2


@reg_op("Diag", _X, _Y, infer=infer.shaped(_doubled), kind="movement")
def diag(x: Array) -> Array:
    """Zeros of twice the rank of `x`, but for `y[i, j, ..., i, j, ...]`, which is `x[i, j, ...]`."""
    return np.diagflat(x).reshape(x.shape * 2)


def _halved(x: Spec) -> tuple[int, ...]:
    half = x.rank // 2
    return infer.same_shape(**{"the first half of x": x.dims[:half], "its second half": x.dims[half:]})


@reg_op("DiagPart", _X, _Y, infer=infer.shaped(_halved), kind="movement")
def diag_part(x: Array, *, site: Site) -> Array:
    """The elements `x[i, j, ..., i, j, ...]`, as Diag placed them."""
    return x.reshape(site.output.size, site.output.size).diagonal().reshape(site.output.shape)


def _square(x: Spec, *, diagonal: int) -> list[int]:
    return [UNKNOWN_DIM if x.size == UNKNOWN_DIM else x.size + abs(diagonal)] * 2


@reg_op("DiagFlat", _X, _Y, Attr("diagonal", int, 0), infer=infer.shaped(_square), kind="movement")
def diag_flat(x: Array, *, diagonal: int) -> Array:
    """The square matrix with the elements of `x` on `diagonal`, and zeros elsewhere."""
    return np.diagflat(x, diagonal)


def _square_or_vector(x: Spec, *, diagonal: int) -> list[int]:
    if x.rank < 2:
        return _square(x, diagonal=diagonal)
    return _Band(diagonal, diagonal).stored_shape(require_rank(x, 2, "x"))


@reg_op("DiagV2", _X, _Y, Attr("diagonal", int, 0), infer=infer.shaped(_square_or_vector), kind="movement")
def diag_v2(x: Array, *, diagonal: int) -> Array:
    """That `diagonal` of a matrix, or DiagFlat of a vector."""
    return np.diag(np.atleast_1d(x), diagonal)


def _identities(*, num_rows: int, num_columns: int, batch_shape: list[int]) -> list[int]:
    if min(dims := [*batch_shape, num_rows, num_columns if num_columns > 0 else num_rows]) < 0:
        raise GeError(f"batch_shape and num_rows ask for the shape {dims}, but no dim may be negative")
    return dims


@reg_op(
    "Eye",
    Output("y", TensorType.ORDINARY),
    Attr("num_rows", int),
    Attr("num_columns", int, 0),
    Attr("batch_shape", list[int], []),
    Attr("dtype", int, 0, choices=sorted(map(int, TensorType.ORDINARY)), type_of="y"),
    infer=infer.shaped(_identities, "dtype"),
    kind="creation",
)
def eye(*, site: Site) -> Array:
    """Matrices with ones on the main diagonal. They are square unless `num_columns` is positive."""
    shape = site.output.shape
    return np.broadcast_to(np.eye(shape[-2], shape[-1], dtype=np.int8), shape)


def _traced(x: Spec) -> Spec:
    require_rank(x, 2, "x")
    is_widened = x.dtype in TensorType.INTEGER | TensorType.BOOL and x.dtype is not DataType.DT_UINT64
    return Spec(DataType.DT_INT64 if is_widened else x.dtype, ())


@reg_op(
    "Trace", Input("x", TensorType.ORDINARY), Output("y", TensorType.NUMBER), infer=_traced, kind="reduction"
)
def trace(x: Array) -> Array:
    """The sum of a matrix's main diagonal. Integers but uint64 give int64."""
    return np.asarray(np.trace(x, dtype=None if is_exact(x) else accumulator(x)))


def _main_diagonals(x: Spec) -> list[int]:
    return _Band().stored_shape(x.dims)


@reg_op("MatrixDiagPart", _X, _Y, infer=infer.shaped(_main_diagonals), kind="movement")
def matrix_diag_part(x: Array) -> Array:
    """The main diagonal of each matrix."""
    return x.diagonal(0, -2, -1)


def _bands(x: Spec, k: Spec, padding_value: Spec) -> list[int]:
    require_single(padding_value, "padding_value")
    return _Band.of(entries(k, "k")).stored_shape(x.dims)


@reg_op(
    "MatrixDiagPartV3",
    _X,
    _K,
    Input("padding_value", WITH_ZERO),
    _Y,
    _ALIGN,
    infer=infer.shaped(_bands),
    same_type=("x", "padding_value"),
    kind="movement",
)
def matrix_diag_part_v3(x: Array, k: Array, padding_value: Array, *, align: str) -> Array:
    """The diagonals `k[0]` to `k[-1]` of each matrix. `align` says where short ones lie in their row."""
    band = _Band.of(k.ravel().tolist())
    (in_matrix, in_band), y = (
        band.places(x.shape, align),
        np.full(band.stored_shape(x.shape), padding_value.reshape(())),
    )
    y[in_band] = x[in_matrix]
    return y


def _squares(x: Spec) -> tuple[int, ...]:
    if x.rank == 0:
        raise GeError("x is a scalar, but needs an axis for the diagonal")
    return *x.dims, x.dims[-1]


@reg_op("MatrixDiag", _X, _Y, infer=infer.shaped(_squares), kind="movement")
def matrix_diag(x: Array, *, site: Site) -> Array:
    """Square matrices with the rows of `x` on their main diagonals, and zeros elsewhere."""
    return _Band().write(np.zeros(site.output.shape, x.dtype), x)


def _around_band(x: Spec, k: Spec, num_rows: Spec, num_cols: Spec, padding_value: Spec) -> list[int]:
    require_single(padding_value, "padding_value")
    band, asked = _Band.of(entries(k, "k")), [num_rows.item(), num_cols.item()]
    if x.rank < (stored := 1 + (band.high > band.low)):
        raise GeError(f"x is {x}, but needs {stored} axes for the diagonals in k")
    if x.dims[-1] == UNKNOWN_DIM:
        return [*x.dims[:-stored], *unknown(2)]
    least = [x.dims[-1] - min(band.high, 0), x.dims[-1] + max(band.low, 0)]
    if asked == [-1, -1]:
        asked = [max(least)] * 2
    dims = [fewest if dim == -1 else dim for dim, fewest in zip(asked, least, strict=True)]
    if min(np.subtract(dims, least)) != 0:
        raise GeError(
            f"num_rows and num_cols are {dims}, but x needs at least {least}, and one of them exactly"
        )
    return [*x.dims[:-stored], *dims]


@reg_op(
    "MatrixDiagV3",
    _X,
    _K,
    Input("num_rows", TensorType.INDEX, holds.Size(lambda clues: [clues.y[-2:-1]])),
    Input("num_cols", TensorType.INDEX, holds.Size(lambda clues: [clues.y[-1:]])),
    Input("padding_value", WITH_ZERO),
    _Y,
    _ALIGN,
    infer=infer.shaped(_around_band),
    same_type=("x", "padding_value"),
    kind="movement",
)
def matrix_diag_v3(
    x: Array, k: Array, num_rows: Array, num_cols: Array, padding_value: Array, *, align: str, site: Site
) -> Array:
    """Matrices with `x` as their diagonals `k[0]` to `k[-1]`, and `padding_value` elsewhere.

    A size of -1 is the least that fits. If both are -1, the matrices are square.
    """
    matrices = np.broadcast_to(padding_value.reshape(()), site.output.shape)
    return _Band.of(k.ravel().tolist()).write(matrices, x, align)


@reg_op(
    "MatrixSetDiag",
    _X,
    Input("diagonal", WITH_ZERO),
    _Y,
    infer=infer.like("x"),
    same_type=("x", "diagonal"),
    kind="movement",
)
def matrix_set_diag(x: Array, diagonal: Array) -> Array:
    """Replace the main diagonal of each matrix."""
    return _Band().write(x, diagonal)


@reg_op(
    "MatrixSetDiagV2",
    Input("input", WITH_ZERO),
    Input("diagonal", WITH_ZERO),
    _K,
    Output("output", WITH_ZERO),
    infer=infer.like("input"),
    same_type=("input", "diagonal"),
    kind="movement",
)
def matrix_set_diag_v2(x: Array, diagonal: Array, k: Array) -> Array:
    """Replace the diagonals `k[0]` to `k[-1]` of each matrix. Short ones start at the left of their row."""
    return _Band.of(k.ravel().tolist()).write(x, diagonal)
