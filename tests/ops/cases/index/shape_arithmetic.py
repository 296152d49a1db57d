import numpy as np

from ...case import Case, Refusal
from ...gradient import NoForward

i32, i64 = np.int32, np.int64
THREE = {"attrs": {"N": 3}, "counts": (3,)}

CASES = [
    Case(
        "ConcatOffset",
        [i32(-1), [i32([2, 3]), i32([2, 5]), i32([2, 1])]],
        [i32([0, 0]), i32([0, 3]), i32([0, 8])],
        **THREE,
    ),
    Refusal("ConcatOffset", [i32(0), [i32([2, 3]), i32([2, 5]), i32([2, 1])]], "only on axis 0", **THREE),
    Case(
        "BroadcastGradientArgs",
        [i32([4, 1, 1]), i32([2, 1, 5, 1])],
        [i32([0, 2, 3]), i32([1, 3])],
        data_dependent=True,
    ),
    Case("BroadcastGradientArgs", [i64([1, 2]), i64([1, 2])], [i64([]), i64([])], data_dependent=True),
    Refusal("BroadcastGradientArgs", [i32([2]), i32([3])], "do not broadcast"),
    Case("MapIndex", [i32([1, 2]), i32([2, 1, 1, 2, 1, 2]), None], i32(1)),
    Case("MapIndex", [i32([1, 2]), i32([2, 1, 2, 1]), None], i32(-1)),
    Case("InvertPermutation", [i32([3, 0, 1, 2])], i32([1, 2, 3, 0])),
    Refusal("InvertPermutation", [i32([1, 1])], "no permutation"),
    Case("DataFormatDimMap", [i32([0, 1, 2, -1])], i32([0, 2, 3, 1])),
    Refusal("DataFormatDimMap", [i32(0)], "same letters", attrs={"dst_format": "NCDHW"}),
]

GRADIENTS = [
    NoForward("BroadcastGradientArgs", "it tells the axes to sum a gradient over, from shapes alone")
]
