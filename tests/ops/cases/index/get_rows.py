import numpy as np

from ...case import Case, Refusal, bf16, f16, f32

i32, i64 = np.int32, np.int64


def encoded(*parts):
    return np.frombuffer(b"".join(part.tobytes() for part in parts), np.uint8)


def case(table, indices, expected, note="", **attrs):
    return Case("GetRows", [table, indices], expected, attrs=attrs, note=note, rtol=0)


def refusal(table, indices, message, **attrs):
    return Refusal("GetRows", [table, indices], message, attrs=attrs)


TABLE = i32([[1, 2], [3, 4], [5, 6]])
BATCHED = f32([[[1], [2]], [[3], [4]]])
BYTES = np.arange(-16, 16, dtype=np.int8)
Q8_0 = np.stack([encoded(f16(scale), BYTES) for scale in (0.5, -2)])
# The low halves count up from 0, and the high halves down from 15.
NIBBLES = np.uint8([low + 16 * (15 - low) for low in range(16)])
Q4_0 = encoded(f16(0.25), NIBBLES)[None]
Q4_1 = encoded(f16(2), f16(1), NIBBLES)[None]
COUNTS = f32([[*range(16), *range(15, -1, -1)]])

CASES = [
    case(TABLE, i32([0, 1, 0]), i32([[1, 2], [3, 4], [1, 2]])),
    *(case(TABLE.astype(dtype), i32([2]), f32([[5, 6]])) for dtype in (np.int8, np.int16, np.int64)),
    *(case(TABLE.astype(dtype), i64([2, 0]), f32([[5, 6], [1, 2]])) for dtype in (f16, bf16, f32, float)),
    case(BATCHED, i32([[1], [0]]), f32([[[2]], [[3]]]), "batched"),
    case(np.stack([BATCHED, -BATCHED]), i32([[[1], [0]]] * 2), f32([[[[2]], [[3]]], [[[-2]], [[-3]]]]), "4d"),
    case(TABLE[None], i32([2]), i32([[5, 6]]), "leading-1"),
    case(TABLE, i32([]), np.empty((0, 2), i32), "no-indices"),
    case(np.empty((2, 0), f16), i32([1]), np.empty((1, 0), f32), "empty-rows"),
    case(Q8_0, i32([1, 0]), f32([BYTES * -2, BYTES / 2]), "q8_0", table_type="Q8_0"),
    case(Q4_0, i32([0]), (COUNTS - 8) / 4, "q4_0", table_type="Q4_0"),
    case(Q4_1, i32([0]), COUNTS * 2 + 1, "q4_1", table_type="Q4_1"),
    case(f16(TABLE).view(np.uint8), i32([1]), f32([[3, 4]]), "bytes", table_type="F16"),
    case(f16(TABLE), i32([1]), f32([[3, 4]]), "named", table_type="F16"),
    refusal(TABLE, i32([0, 3]), r"indices\[1\] is 3, but axis 0 of table has 3 elements \(valid: 0 to 2\)"),
    refusal(TABLE, i32([-1]), r"indices\[0\] is -1"),
    refusal(TABLE, i64([2**32]), r"indices\[0\] is 4294967296"),
    refusal(Q8_0, i32([2]), r"indices\[0\] is 2", table_type="Q8_0"),
    refusal(BATCHED, i32([[0], [0], [0]]), r"takes \[2, n\]"),
    refusal(TABLE, i32([[0], [1]]), "nothing is broadcast"),
    refusal(TABLE[0], i32([0]), "rank must be 2 to 4"),
    refusal(Q8_0, i32([0]), "table_type does not say"),
    refusal(Q8_0, i32([0]), "34 bytes, but Q4_0 comes in blocks of 18", table_type="Q4_0"),
    refusal(Q8_0, i32([0]), "not one of ggml's types", table_type="Q9_0"),
    refusal(Q8_0, i32([0]), "cannot decode", table_type="Q8_K"),
    refusal(TABLE, i32([0]), "must be uint8", table_type="Q8_0"),
    Case("GetRows", [f32(TABLE), i32([2, 0])], lambda table, rows: table[rows], rtol=0),
]
