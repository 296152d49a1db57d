import numpy as np

from ...case import Case, Refusal, f16

i32, i64 = np.int32, np.int64
CACHES, NEW = [np.zeros((3, 1), f16), np.ones((3, 1), f16)], f16([[[2], [3]], [[4], [5]]])

CASES = [
    Case(
        "ScatterList",
        [CACHES, i32([1, 0]), NEW, None],
        [f16([[0], [2], [3]]), f16([[4], [5], [1]])],
        counts=(2,),
    ),
    Case(
        "ScatterList",
        [CACHES, i64([[2, 1], [0, 2]]), NEW, np.uint8([1, 0])],
        [f16([[0], [0], [2]]), CACHES[1]],
        counts=(2,),
    ),
    Refusal("ScatterList", [CACHES, i32([2, 0]), NEW, None], "starts 2 elements at 2", counts=(2,)),
]
