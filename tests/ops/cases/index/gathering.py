import numpy as np

from ...case import Case, Refusal, bf16, f16, f32, random
from ...oracles import onnx_runtime

i32, i64 = np.int32, np.int64
X, HALF, EMPTY = random(2, 3, 4), random(3, 2, dtype=bf16), random(0, 3)
NEGATIVE = {"negative_index_support": True}
BATCHED = i32([[3, 0], [1, 1]])


def as_onnx(op, x, indices, attrs, **onnx_attrs):
    name = {"GatherNd": "GatherND", "GatherElements": op}.get(op, "Gather")
    inputs = [x, indices, i64([onnx_attrs["axis"]])] if op == "GatherV2" else [x, indices]
    return Case(op, inputs, onnx_runtime(name, x, i64(indices), **onnx_attrs), attrs=attrs, rtol=0)


def by_tensor(indices, mask, expected):
    return Case(
        "IndexByTensor", [X, [*map(i64, indices)]], f32(expected), attrs={"indices_mask": mask}, rtol=0
    )


CASES = [
    as_onnx("Gather", HALF, i32([[2, 0], [1, 1]]), {}),
    as_onnx("Gather", X, i64([-1]), NEGATIVE),
    as_onnx("Gather", i32([5, 6, 7]), i64(-1), {}),
    Refusal("Gather", [X, i64(-1)], "valid: 0 to 1"),
    as_onnx("Gather", EMPTY, i64([]), {}),
    Case("Gather", [f16([[1, 2], [3, 4]]), i32([[1], [0]])], f16([[2], [3]]), attrs={"batch_dims": 1}),
    Refusal(
        "Gather",
        [HALF, i32([0, 3])],
        r"indices\[1\] is 3, but axis 0 of x has 3",
        attrs={"validate_indices": False},
    ),
    as_onnx("GatherV2", X, i64([[-1, 0]]), NEGATIVE, axis=-2),
    as_onnx("GatherV2", HALF, i32(1), {}, axis=1),
    as_onnx("GatherV2", EMPTY, i32([2, 2]), {}, axis=1),
    *(
        Case(
            "GatherV2",
            [X, BATCHED, i32(2)],
            f32([[[row[at] for at in BATCHED[b]] for row in X[b]] for b in range(2)]),
            attrs={"batch_dims": batch_dims},
            rtol=0,
        )
        for batch_dims in (1, -1)
    ),
    Refusal("GatherV2", [X, i64([-1]), i32(1)], r"is -1.*valid: 0 to 2"),
    Refusal("GatherV2", [X, i64([2**32]), i32(1)], "is 4294967296"),
    Refusal("GatherV2", [X, BATCHED, i32(0)], "batch axes", attrs={"batch_dims": 1}),
    Refusal("GatherV2", [X, i32([[0]]), i32(1)], "must be equal", attrs={"batch_dims": 1}),
    as_onnx("GatherV2D", X.astype(f16), i32([3, 0]), {"axis": -1}, axis=-1),
    as_onnx("GatherElements", X, random(2, 2, 7, dtype=i64, low=-4, high=4), {"dim": -1}, axis=-1),
    as_onnx("GatherElements", HALF, i32([[2], [0]]), {}),
    Case("GatherElements", [f32(4), i32(0)], f32(4), note="scalar"),
    Case("GatherElements", [EMPTY, np.empty((0, 2), i32)], np.empty((0, 2), f32), note="empty"),
    Refusal("GatherElements", [HALF, i32([[0, 3]])], r"index\[0, 1\] is 3"),
    Refusal("GatherElements", [HALF, i32([[0, 0, 0]])], "larger on axis 1"),
    as_onnx("GatherNd", X, i64([[[1, -1]], [[0, 2]]]), NEGATIVE),
    as_onnx("GatherNd", HALF, i32([2, 1]), {}),
    Case("GatherNd", [HALF, np.empty((2, 0), i32)], np.array([HALF, HALF]), note="no coordinates"),
    Case("GatherNd", [X, np.empty((0, 2), i32)], np.empty((0, 4), f32), note="empty"),
    Refusal("GatherNd", [X, i32([[0, 0], [1, 3]])], r"coordinate 1 of indices\[1\] is 3, but axis 1 of x"),
    Refusal("GatherNd", [X, i32([[-1]])], "is -1"),
    Refusal("GatherNd", [HALF, i32([[0, 0, 0]])], "3 coordinates"),
    by_tensor([[1, -2]], [], [X[1], X[0]]),
    by_tensor([[[2], [0]], [1, 3]], [0, 1, 1], [[[m[i, j] for j in (1, 3)] for i in (2, 0)] for m in X]),
    by_tensor([[1, 0], [3]], [1, 0, 1], [X[1, :, 3], X[0, :, 3]]),
    by_tensor([1], [0, 1], X[:, 1]),
    by_tensor([[]], [0, 1], np.empty((2, 0, 4))),
    Case("IndexByTensor", [HALF, [i32(2), i32(0)]], HALF[2, 0], attrs={"indices_mask": [1, 1]}),
    Refusal("IndexByTensor", [X, [i64([3])]], "axis 1 of x has 3", attrs={"indices_mask": [0, 1]}),
    Refusal("IndexByTensor", [X, [i64([0])]], "1 tensors", attrs={"indices_mask": [1, 1]}),
]
