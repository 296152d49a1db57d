import numpy as np

from ...case import Case, Refusal, f16, f32

i32, i64 = np.int32, np.int64
TABLE, INDICES, OFFSETS = f32([[1, -8], [2, -4], [6, -6]]), i32([0, 2, 1, 1, 2]), i32([0, 2, 2])
BAGS, SIZES, ZEROS = i32([0, 0, 2, 2, 2]), i32([2, 0, 3]), i32([0, 0, 0])

CASES = [
    Case(
        "EmbeddingBag",
        [TABLE, INDICES, OFFSETS],
        [f32([[3.5, -7], [0, 0], [10 / 3, -14 / 3]]), BAGS, SIZES, ZEROS],
    ),
    Case(
        "EmbeddingBag",
        [f16(TABLE), INDICES, i32([0, 2, 2, 5])],
        [f16([[6, -6], [0, 0], [6, -4]]), BAGS, SIZES, i32([[2, 2], [0, 0], [2, 1]])],
        attrs={"mode": "max", "include_last_offset": True},
    ),
    Case(
        "EmbeddingBag",
        [TABLE, INDICES, OFFSETS, f32([2, 9, 1, 3, 9])],
        [f32([[2, -16], [0, 0], [8, -16]]), BAGS, i32([1, 0, 2]), ZEROS],
        attrs={"mode": "sum", "padding_idx": 2},
        note="weighted",
    ),
    Case(
        "EmbeddingBag",
        [TABLE, i64([[0, 1], [2, 2]])],
        [f32([[1.5, -6], [6, -6]]), i64([0, 0, 1, 1]), i64([2, 2]), i64([0, 0])],
        note="rows",
    ),
    Case(
        "EmbeddingBag",
        [TABLE, i32([]), i32([0])],
        [f32([[0, 0]]), i32([]), i32([0]), i32([[0, 0]])],
        attrs={"mode": "max"},
        note="empty",
    ),
    Refusal("EmbeddingBag", [TABLE, i32([3]), i32([0])], r"indices\[0\] is 3"),
    Refusal("EmbeddingBag", [TABLE, INDICES, i32([0, 6])], "offsets must rise from 0"),
    Refusal("EmbeddingBag", [TABLE, INDICES], "a row for each bag"),
    Case(
        "EmbeddingBag",
        [TABLE, i64([[0, 1], [2, 2]]), i64([0, 0]), f32([[9, 9], [9, 9]])],
        [f32([[1.5, -6], [6, -6]]), i64([0, 0, 1, 1]), i64([2, 2]), i64([0, 0])],
        note="rows-need-no-offsets-and-means-no-weights",
    ),
    Case(
        "EmbeddingBag",
        [TABLE, INDICES, OFFSETS],
        lambda table, *_: [
            np.stack([table[[0, 2]].mean(0), [0, 0], table[[1, 1, 2]].mean(0)]),
            BAGS,
            SIZES,
            ZEROS,
        ],
    ),
]
