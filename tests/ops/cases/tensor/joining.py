import numpy as np

from ...case import Case, Refusal, bf16, f16, f32, random
from ...oracles import onnx_runtime

i32, i64 = np.int32, np.int64
X, HALF = random(2, 6), random(4, 2, dtype=bf16)


def concatenations(parts, axis, expected=None):
    expected = onnx_runtime("Concat", *parts, axis=axis) if expected is None else expected
    count = {"N": len(parts)}
    yield Case("Concat", [i32([axis]), parts], expected, attrs=count, rtol=0)
    yield Case("ConcatV2", [parts, i64(axis)], expected, attrs=count, rtol=0)
    for op in ("ConcatD", "ConcatV2D"):
        yield Case(op, [parts], expected, attrs={"concat_dim": axis, **count}, rtol=0)


def equal_splits(x, axis, count):
    expected = onnx_runtime("Split", x, outputs=count, axis=axis, num_outputs=count)
    yield Case("Split", [i32(axis), x], expected, attrs={"num_split": count}, counts=(count,), rtol=0)
    yield Case(
        "SplitD", [x], expected, attrs={"split_dim": axis, "num_split": count}, counts=(count,), rtol=0
    )


def into(count):
    return {"attrs": {"num_split": count}, "counts": (count,)}


CASES = [
    *concatenations([X, random(2, 0), random(2, 1)], -1),
    *concatenations([HALF, random(1, 2, dtype=bf16)], 0),
    *concatenations([f16(1), f16([2, 3]), f16(4)], 0, f16([1, 2, 3, 4])),
    *concatenations([f32([]), X], 1, X),
    Case("ConcatV2", [[f32([]), f32([])], i32(0)], f32([]), note="empty"),
    Case("ConcatV2", [[i32([2]), i64([2**40])], i32(0)], i64([2, 2**40]), note="mixed"),
    Refusal("ConcatV2", [[X, random(3, 5)], i32(0)], "same dims except on axis 0"),
    Refusal("ConcatV2", [[X, f32([1])], i32(0)], "same dims except on axis 0"),
    Refusal("ConcatV2", [[X, X.astype(f16)], i32(0)], "one type"),
    Refusal("ConcatV2", [[X, X], i32(2)], "concat_dim is 2"),
    Case("Pack", [[i64(2), i32(3)]], i64([2, 3]), attrs={"N": 2}),
    Case("Pack", [[f16([1, 2]), f16([3, 4])]], f16([[1, 3], [2, 4]]), attrs={"axis": -1, "N": 2}, rtol=0),
    Case("Pack", [[f32([])]], np.empty((1, 0), f32)),
    Refusal("Pack", [[X, random(2, 5)]], "one shape"),
    Case(
        "Unpack",
        [f16([[1, 2], [3, 4]])],
        [f16([1, 3]), f16([2, 4])],
        attrs={"num": 2, "axis": -1},
        counts=(2,),
    ),
    Case("Unpack", [i64([7, 8])], [i64(7), i64(8)], attrs={"num": 2}, counts=(2,)),
    Case("Unpack", [random(1, 0)], [f32([])], attrs={"num": 1}, counts=(1,)),
    Refusal("Unpack", [X], "axis 0 of x has 2", attrs={"num": 3}, counts=(3,)),
    Refusal("Unpack", [X], "has 2 outputs", attrs={"num": 2**60}, counts=(2,)),
    *equal_splits(X, -1, 3),
    *equal_splits(HALF, 0, 2),
    *equal_splits(random(0, 4), 1, 2),
    Refusal("Split", [i32(1), X], "do not divide", **into(4)),
    Case("SplitV", [X, i64([1, -1, 0]), i32(-1)], [X[:, :1], X[:, 1:], X[:, :0]], rtol=0, **into(3)),
    Case(
        "SplitV",
        [HALF, i32([3, 1]), i64([0])],
        onnx_runtime("Split", HALF, i64([3, 1]), outputs=2),
        **into(2),
    ),
    Refusal("SplitV", [X, i64([1, 2]), i32(1)], "has 6 elements", **into(2)),
    Refusal("SplitV", [X, i64([7, -1]), i32(1)], "has 6 elements", **into(2)),
    Refusal("SplitV", [X, i64([6]), i32(1)], "num_split is 2", **into(2)),
]
