import numpy as np
from scipy.sparse import coo_array

from ...case import Case, Refusal, f32, random

U, V, SHAPE = random(4), random(4, seed=1), np.int64([3, 2])
PLACES = np.int32([[0, 1], [2, 0], [0, 1], [2, 1]])


def dense(places, values):
    return coo_array((values, places.T), (3, 2)).toarray()


CASES = [
    Case("Dot", [U, V], lambda u, v: (u * v).sum()),
    Case("Dot", [np.int8([100, 100]), np.int8([2, 1])], np.array(300 - 256, np.int8)),
    Case("Dot", [U[:0], V[:0]], np.zeros((), f32), note="empty"),
    Refusal("Dot", [U, V[:3]], "must be equal"),
    Case("Ger", [U, V[:3]], lambda u, v: u[:, None] * v),
    Refusal("Ger", [U, random(2, 2)], "must be a vector"),
    Case("SparseTensorDenseMatMul", [PLACES, U, SHAPE, random(2, 5)], lambda at, a, _, b: dense(at, a) @ b),
    Case(
        "SparseTensorDenseMatMul",
        [PLACES, random(4, dtype=np.complex64), SHAPE, random(5, 3, dtype=np.complex64)],
        lambda at, a, _, b: (b @ dense(at, a)).conj().T,
        attrs={"adjoint_a": True, "adjoint_b": True},
    ),
    Refusal("SparseTensorDenseMatMul", [PLACES + 1, U, SHAPE, random(2, 5)], "column 0 of x1_indices"),
]
