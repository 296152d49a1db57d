import numpy as np

from ...case import Case, Refusal, bf16, f16, f32, random

i64 = np.int64
X, HALF = random(3, 4), random(6, dtype=bf16)


def view(size, stride, offset):
    return [i64(size), i64(stride), i64(offset)]


def places(size, stride, offset):
    return [
        offset + sum(i * step for i, step in zip(index, stride, strict=True)) for index in np.ndindex(*size)
    ]


def read(x, *layout):
    expected = np.array([x.flat[place] for place in places(*layout)], x.dtype).reshape(layout[0])
    return Case("AsStrided", [x, *view(*layout)], expected, rtol=0)


def copy(dst, target, src, source):
    expected = dst.copy()
    for written, taken in zip(places(*target), places(*source), strict=True):
        expected.flat[written] = src.flat[taken]
    return Case("ViewCopy", [dst, *view(*target), src, *view(*source)], expected, rtol=0)


CASES = [
    read(X, [2, 3], [1, 4], 2),
    read(X.T, [4, 1], [2, 2**62], 1),
    read(HALF, [2, 3, 2], [0, 1, 1], 2),
    read(HALF, [], [], 5),
    read(X, [0, 2], [9, 9], 99),
    Refusal("AsStrided", [X, *view([2, 3], [1, 4], 3)], "reaches element 12, but x has 12"),
    Refusal("AsStrided", [X, *view([5], [2**62], 0)], "reaches element"),
    Refusal("AsStrided", [X, *view([2], [-1], 0)], "negative"),
    Refusal("AsStrided", [X, *view([2, 2], [1], 0)], "one stride for each size"),
    copy(X, ([3, 2], [4, 2], 1), random(2, 3), ([3, 2], [1, 3], 0)),
    copy(HALF, ([2, 3], [1, 1], 1), -HALF, ([2, 3], [3, 1], 0)),
    copy(f16([1, 2, 3]), ([2], [2], 0), f16(9), ([2], [0], 0)),
    copy(X, ([0], [1], 0), f32([]), ([0], [1], 0)),
    Refusal("ViewCopy", [X, *view([2], [1], 11), X, *view([2], [1], 0)], "but dst has 12"),
    Refusal("ViewCopy", [X, *view([2], [1], 0), X, *view([2], [12], 0)], "but src has 12"),
    Refusal("ViewCopy", [X, *view([2], [1], 0), X, *view([3], [1], 0)], "unequal counts"),
    Refusal("ViewCopy", [X, *view([2**50], [0], 0), X, *view([2**50], [0], 0)], "more elements"),
]
