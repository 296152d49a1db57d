import numpy as np

from ...case import Case, Refusal, f16, f32, random
from ...gradient import Forward, Gradient

i32, i64 = np.int32, np.int64
X, PICKS, IDS = random(4, 2), i64([3, 0, 3]), i32([0, 2, 2])

CASES = [
    *(
        Case(
            f"UnsortedSegment{name}",
            [X, i32([1, -1, 0, 1]), i32(2)],
            lambda x, *_, f=f: np.array([x[2], f(x[0], x[3])]),
        )
        for name, f in [("Sum", np.add), ("Prod", np.multiply), ("Max", np.maximum), ("Min", np.minimum)]
    ),
    Case("UnsortedSegmentMin", [f16([[3, 2]]), i32([[1, 1]]), i32([2])], f16([65504, 2])),
    Case("UnsortedSegmentMax", [np.int8([]), i32([]), i32(1)], np.int8([-128])),
    Refusal("UnsortedSegmentSum", [X, i32([0, 1, 2, 0]), i32(2)], "is 2, but axis 0 of y has 2"),
    Refusal("UnsortedSegmentSum", [X, i32([0]), i32(2)], "leading dims"),
    Case("SegmentSum", [X[:3], IDS], lambda x, _: np.array([x[0], [0, 0], x[1] + x[2]])),
    Refusal("SegmentSum", [X, i32([0, 2, 1, 2])], "must be sorted"),
    Case("SparseSegmentSum", [X, PICKS, IDS], lambda x, *_: np.array([x[3], [0, 0], x[0] + x[3]])),
    Case("SparseSegmentMean", [X, PICKS, IDS], lambda x, *_: np.array([x[3], [0, 0], (x[0] + x[3]) / 2])),
    Case(
        "SparseSegmentSumGrad",
        [random(3), PICKS, IDS, i32(4)],
        lambda g, *_: np.array([g[2], 0, 0, g[0] + g[2]]),
    ),
    Case(
        "SparseSegmentMeanGrad",
        [random(3), PICKS, IDS, i32(4)],
        lambda g, *_: np.array([g[2] / 2, 0, 0, g[0] + g[2] / 2]),
    ),
    Case(
        "ScatterMaxWithArgmax",
        [random(3), i32([2, 0, 2, 2, 0]), f32([-1, np.nan, 4, 4, -3])],
        lambda x, _, u: [np.array([u[4], 0, u[2]]), i32([4, 5, 2])],
    ),
    Case(
        "DynamicPartition",
        [X, i32([2, 0, 2, 0])],
        [X[1::2], X[:0], X[::2]],
        attrs={"num_partitions": 3},
        counts=(3,),
        data_dependent=True,
    ),
    Case("DynamicStitch", [[i32([3, 0]), i32(3)], [f16([1, 2]), f16(5)]], f16([2, 0, 0, 5]), attrs={"N": 2}),
    Refusal("DynamicStitch", [[i32([1, -1])], [f16([1, 2])]], "is -1"),
]

GRADIENTS = [
    Gradient(f"{op}Grad", Forward(op, [X, PICKS, IDS]), lambda dy, x, picks, ids, y: [dy, picks, ids, i32(4)])
    for op in ("SparseSegmentSum", "SparseSegmentMean")
]
