import numpy as np

from ...case import Case, Refusal, f32, random

i32, i64 = np.int32, np.int64
X, Y = random(2, 3, 4), random(5, 4)


def distances(p):
    def expected(x, y):
        return np.array([[[np.linalg.norm(a - b, p) for b in y] for a in rows] for rows in x])

    return Case("Cdist", [X, Y], expected, attrs={"p": p}, note=str(p))


CASES = [
    Case("SquareSumV1", [X], lambda x: np.einsum("ijk,ijk->j", x, x), attrs={"axis": [0, -1]}),
    Case("SquareSumV1", [X], lambda x: x * x, attrs={"axis": [], "noop_with_empty_axes": True}),
    Case("SquareSumAll", [X, X + 1], lambda x, y: [np.vdot(x, x), np.vdot(y, y)]),
    *map(distances, [0.0, 1.5, 2.0, np.inf]),
    Refusal("Cdist", [X, Y.T], "rows of one length"),
    Case("CosineSimilarity", [Y, Y[0]], lambda x, y: x @ y / np.linalg.norm(x, axis=1) / np.linalg.norm(y)),
    Case("CosineSimilarity", [f32([0.5, 0]), f32([4, 0])], f32(0.25), attrs={"dim": 0, "eps": 2.0}),
]
