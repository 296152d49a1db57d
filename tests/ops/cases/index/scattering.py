import numpy as np

from ...case import Case, Refusal, bf16, f16, f32, random
from ...oracles import onnx_runtime

i32, i64 = np.int32, np.int64
X, ROWS = random(2, 3, 4), f16([[1, 2], [3, 4], [5, 6]])
UPDATE = {"reduce": "update"}


def at_points(op, reduction):
    for x, indices, updates in [
        (X, i64([[1, -1], [0, 0], [1, 2]]), random(3, 4)),
        (ROWS.astype(bf16), i32([[[2, 1]], [[0, 0]]]), random(2, 1, dtype=bf16)),
    ]:
        yield Case(
            op,
            [x, indices, updates],
            onnx_runtime("ScatterND", x, i64(indices), updates, reduction=reduction),
        )
    yield Case(op, [X, np.empty((0, 1), i32), random(0, 3, 4)], X, note="empty", rtol=0)
    yield Refusal(op, [X, i32([[0, 3]]), random(1, 4)], r"indices\[0\] is 3, but axis 1 of \w+ has 3")
    yield Refusal(op, [X, i32([[0, 1]]), random(1, 3)], r"call for the shape \[1, 4\]")


def written(var, indices, updates, axis):
    expected = var.copy()
    for entry, *place in np.ndindex(updates.shape):
        batch, start = indices[entry] if indices.ndim == 2 else (entry, indices.flat[entry])
        target = [batch, *place]
        target[axis] += start
        expected[tuple(target)] = updates[(entry, *place)]
    return expected


def cache_update(var, indices, updates, axis):
    return Case(
        "Scatter",
        [var, indices, updates],
        lambda *inputs: written(*inputs, axis),
        attrs={"axis": axis, **UPDATE},
        rtol=0,
    )


CASES = [
    *at_points("ScatterNdUpdate", "none"),
    *at_points("TensorScatterUpdate", "none"),
    *at_points("ScatterNdAdd", "add"),
    *at_points("ScatterNdMax", "max"),
    *at_points("ScatterNdMin", "min"),
    Case(
        "ScatterNdAdd", [f16([2048]), i32([[0]] * 4), f16([1] * 4)], f16([2052]), note="rounds once", rtol=0
    ),
    Case("ScatterNd", [i32([[2], [0], [2]]), ROWS, i32([3, 2])], f16([[3, 4], [0, 0], [6, 8]]), rtol=0),
    Case("ScatterNd", [np.empty((0, 1), i64), i32([]), i64([2])], i32([0, 0])),
    Refusal("ScatterNd", [i32([[3]]), f32([1]), i32([3])], "is 3, but axis 0 of y"),
    Case("ScatterUpdate", [ROWS, i32([2, 0, 2]), -ROWS], f16([[-3, -4], [3, 4], [-5, -6]]), rtol=0),
    Case("ScatterUpdate", [i64([1, 2, 3]), i64([[0], [2]]), i64(9)], i64([9, 2, 9])),
    Case("ScatterUpdate", [X, i32([]), random(0, 3, 4)], X, rtol=0),
    Refusal("ScatterUpdate", [ROWS, i32([-1]), ROWS[:1]], "valid: 0 to 2"),
    Case("ScatterAdd", [ROWS, i32([2, 0, 2]), ROWS], f16([[4, 6], [3, 4], [11, 14]]), rtol=0),
    Case(
        "ScatterAdd", [np.ones((2, 300), f32), i32([1, 1]), f32(2)], f32([[1] * 300, [5] * 300]), note="wide"
    ),
    Case("ScatterAdd", [i32([1, 2]), i64(1), i32(5)], i32([1, 7])),
    Refusal("ScatterAdd", [ROWS, i32([0]), ROWS], "call for the shape"),
    Case(
        "InplaceIndexAdd",
        [ROWS, i32([1, 1]), ROWS, f16([2])],
        f16([[1, 8], [3, 18], [5, 28]]),
        attrs={"axis": -1},
    ),
    Case("InplaceIndexAdd", [i32([1, 2]), i64([1]), i32([5]), None], i32([1, 7]), attrs={"axis": 0}),
    Case("InplaceIndexAdd", [X, i32([]), random(2, 0, 4), None], X, attrs={"axis": 1}, rtol=0),
    Refusal("InplaceIndexAdd", [ROWS, i32([0, 2]), ROWS, None], "axis 1 of var has 2", attrs={"axis": 1}),
    cache_update(random(2, 2, 5, 3, dtype=f16), i64([3, 0]), random(2, 2, 2, 3, dtype=f16), -2),
    cache_update(X, i32([[1, 2], [1, 1], [0, 0]]), random(3, 3, 2), -1),
    cache_update(random(1, 4, dtype=bf16), np.array(3), random(1, 1, dtype=bf16), 1),
    cache_update(X, i32([0, 3]), random(2, 0, 4), 1),
    Refusal("Scatter", [X, i32([0, 3]), random(2, 3, 2)], "starts 2 elements at 3", attrs=UPDATE),
    Refusal("Scatter", [X, i32([[2, 0]]), random(1, 3, 2)], "axis 0 of var has 2", attrs=UPDATE),
    Refusal("Scatter", [X, i32([0, 0]), X], "'reduce' is 'add'", attrs={"reduce": "add"}),
    Refusal("Scatter", [X, i32([0, 0]), X], "batch axis", attrs={"axis": 0, **UPDATE}),
    Case("ScatterNd", [i32([[0]] * 3), ROWS, i32([1, 2])], lambda _, rows, shape: rows.sum(0, keepdims=True)),
    Case("ScatterUpdate", [ROWS, i32([2, 1, 0]), -ROWS], lambda var, _, rows: rows[::-1]),
    Case("ScatterAdd", [ROWS, i32([2, 1, 0]), ROWS], lambda var, _, rows: var + rows[::-1]),
    Case(
        "InplaceIndexAdd",
        [X, i32([1, 0]), X, f32([3])],
        lambda var, _, rows, alpha: var + alpha * rows[::-1],
        attrs={"axis": 0},
    ),
    *(
        Case(
            op,
            [random(3, 2), i32([2, 7, 2, -1]), random(4, 2)],
            lambda x, _, u, f=f: np.array([x[0], x[1], f(f(x[2], u[0]), u[2])]),
        )
        for op, f in [
            ("ScatterMax", np.maximum),
            ("ScatterMin", np.minimum),
            ("ScatterMul", np.multiply),
            ("ScatterDiv", np.divide),
        ]
    ),
    Case("ScatterDiv", [i32([-7, 5, 9]), i32([0, 1, 2, 2]), i32([2, 0, 2, -3])], i32([-3, 5, -1])),
    Case("ScatterNdSub", [random(2), i32([[1], [1]]), random(2, seed=1)], lambda x, _, u: x - [0, u.sum()]),
    Case("InplaceAdd", [random(3), i32([-1, 3]), random(2)], lambda x, _, v: x + np.array([v[1], 0, v[0]])),
    Case("InplaceSub", [random(3), i32([1, 0]), random(2)], lambda x, _, v: x - [v[1], v[0], 0]),
    Case("InplaceUpdate", [ROWS, i32([1]), f16([[7, 8]])], lambda x, _, v: np.array([x[0], v[0], x[2]])),
    Refusal("InplaceUpdate", [ROWS, i32([3]), f16([[7, 8]])], "axis 0 of x has 3 elements"),
]
