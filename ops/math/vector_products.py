"""Products of two vectors, and of a sparse matrix with a dense one."""

import numpy as np

from ge.error import GeError
from ge.graph import DataType
from ge.graph.dtypes import Array
from ge.graph.shape import UNKNOWN_DIM, fits
from ge.registry import Attr, Input, Output, Site, Spec, TensorType, holds, infer, reg_op

from .._shared.indexing import checked
from .._shared.summation import accumulator
from .matrix import as_matrix, check_matrices, multiply, product_shape

FAMILY = "matrix"


def _length(vector: Spec, name: str) -> int:
    if vector.has_rank and vector.rank != 1:
        raise GeError(f"{name} is {vector}, but must be a vector")
    return vector.size


def _scalar(input_x: Spec, input_y: Spec) -> tuple[int, ...]:
    infer.same_shape(input_x=[_length(input_x, "input_x")], input_y=[_length(input_y, "input_y")])
    return ()


@reg_op(
    "Dot",
    Input("input_x", TensorType.REAL, holds.FACTOR),
    Input("input_y", TensorType.REAL, holds.FACTOR),
    Output("output", TensorType.REAL),
    infer=infer.shaped(_scalar),
    same_type=("input_x", "input_y"),
    kind="reduction",
)
def dot(input_x: Array, input_y: Array) -> Array:
    """The sum of the products of two vectors. Integers wrap as their type does."""
    return multiply(input_x[None], input_y[:, None]).reshape(()).astype(input_x.dtype)


@reg_op(
    "Ger",
    Input("x1", TensorType.FLOAT),
    Input("x2", TensorType.FLOAT),
    Output("y", TensorType.FLOAT),
    infer=infer.shaped(lambda x1, x2: (_length(x1, "x1"), _length(x2, "x2"))),
    same_type=("x1", "x2"),
    kind="other",
    rounds_once=True,
)
def ger(x1: Array, x2: Array) -> Array:
    """The outer product of two vectors."""
    return np.outer(x1, x2)


def _sparse_product(x1_indices: Spec, x1_values: Spec, x1_shape: Spec, x2: Spec, *, site: Site) -> Spec:
    if not fits(x1_indices.shape, (_length(x1_values, "x1_values"), 2)):
        raise GeError(f"x1_indices is {x1_indices}, but must hold a row and a column for each of {x1_values}")
    dims = [UNKNOWN_DIM] * 2 if x1_shape.value is None else x1_shape.values()
    if x1_shape.value is not None and (len(dims) != 2 or min(dims) < 0):
        raise GeError(f"x1_shape is {dims}, but must be the shape of a matrix")
    check_matrices(x2=x2)
    return Spec(x2.dtype, product_shape(x1_values.like(shape=dims), as_matrix(x2), site))


@reg_op(
    "SparseTensorDenseMatMul",
    Input("x1_indices", TensorType.INDEX, holds.Index(lambda site: site.input("x1_shape").values())),
    Input("x1_values", TensorType.NUMBER, holds.FACTOR),
    Input("x1_shape", DataType.DT_INT64, holds.Size()),
    Input("x2", TensorType.NUMBER, holds.FACTOR),
    Output("y", TensorType.NUMBER),
    Attr("adjoint_a", bool, False),
    Attr("adjoint_b", bool, False),
    infer=_sparse_product,
    same_type=("x1_values", "x2"),
    kind="reduction",
)
def sparse_tensor_dense_mat_mul(
    x1_indices: Array,
    x1_values: Array,
    x1_shape: Array,
    x2: Array,
    *,
    adjoint_a: bool,
    adjoint_b: bool,
    site: Site,
) -> Array:
    """A matrix that is given by its entries, times a dense one. Entries at the same place add up."""
    rows, columns = (
        checked(
            x1_indices[:, axis],
            x1_shape[axis],
            axis=axis,
            name=f"column {axis} of x1_indices",
            of="x1",
            wrap=False,
        )
        for axis in ((1, 0) if adjoint_a else (0, 1))
    )
    values, dense = x1_values.conj() if adjoint_a else x1_values, x2.conj().T if adjoint_b else x2
    y = np.zeros(site.output.shape, accumulator(x2))
    np.add.at(y, rows, values[:, None].astype(y.dtype) * dense[columns])
    return y
