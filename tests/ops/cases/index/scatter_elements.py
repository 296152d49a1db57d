import numpy as np

from ge.graph.dtypes import COMPLEX32

from ...case import Case, Refusal, bf16, f16, f32, random
from ...oracles import onnx_runtime

i32, i64 = np.int32, np.int64


def case(data, indices, updates, expected, note, dtype=f32, op="ScatterElements", **attrs):
    inputs = [np.array(data, dtype), np.array(indices, i64), np.array(updates, dtype)]
    return Case(op, inputs, np.array(expected, dtype), attrs=attrs, note=note, rtol=0)


def refusal(data, indices, updates, message, dtype=f32, op="ScatterElements", **attrs):
    return Refusal(op, [np.array(data, dtype), i64(indices), np.array(updates, dtype)], message, attrs=attrs)


def against_onnx(axis, reduction):
    inputs = [random(3, 4, 5), random(3, 4, 5, dtype=i32, low=-3, high=3), random(3, 4, 5, seed=1)]
    attrs = {"axis": axis, "reduction": reduction}
    expected = onnx_runtime("ScatterElements", *inputs, **attrs)
    return Case("ScatterElements", inputs, expected, attrs=attrs, note=reduction, rtol=0)


def v2(reduction, include_self, expected, dtype=f32):
    attrs = {"op": "ScatterElementsV2", "reduction": reduction, "include_self": include_self}
    return case([9, 2, -3], [0, 0, 2], [4, 5, -4], expected, reduction, dtype, **attrs)


EMPTY = np.empty((0, 2))
VALID = r"axis 0 of data has 3 elements \(valid: -3 to 2\)"

CASES = [
    case([[1, 2, 3, 4, 5]], [[1, 3]], [[10, 20]], [[1, 10, 3, 20, 5]], "row", axis=1),
    case([10, 20, 30, 40], [-1, -4], [7, 8], [8, 20, 30, 7], "negative"),
    case([0, 0, 0], [2, 2, 0], [5, 6, 9], [9, 0, 6], "duplicates"),
    case([2, 3], [1, 1], [4, 5], [2, 12], "add", reduction="add"),
    case([2, 3], [1, 1], [4, 5], [2, 60], "mul", reduction="mul"),
    case([[1, 2, 3], [4, 5, 6]], [[1]], [[9]], [[1, 2, 3], [9, 5, 6]], "small-indices"),
    case([[0, 0], [0, 0]], [[1], [0]], [[1, 2], [3, 4]], [[0, 1], [3, 0]], "large-updates", axis=1),
    case([[3, 4]], EMPTY, EMPTY, [[3, 4]], "no-updates"),
    case(EMPTY, EMPTY, EMPTY, EMPTY, "empty"),
    case(1, -1, 5, 5, "scalar"),
    case([1, 2], -1, 5, [1, 5], "scalar-index"),
    case(1, [0, 0], [5, 6], 6, "scalar-data"),
    case([2048], [0, 0, 0, 0], [1, 1, 1, 1], [2048], "rounds-each-step", f16, reduction="add"),
    case([256], [0, 0, 0, 0], [1, 1, 1, 1], [256], "rounds-each-step", bf16, reduction="add"),
    case([40000], [0], [30000], [70000], "large", reduction="add"),
    case([40000], [0], [30000], [np.inf], "overflow", f16, reduction="add"),
    case([1, np.nan], [0, 0, 1], [np.nan, 2, 3], [np.nan, np.nan], "nan", reduction="max"),
    case([100], [0], [100], [-56], "wraps", np.int8, reduction="add"),
    case([[1, 1, 0, 1]], [[0, 3]], [[0, 1]], [[0, 1, 0, 1]], "and", bool, axis=1, reduction="mul"),
    case([1, 0, 0], [0, 1, 1], [1, 1, 0], [1, 1, 0], "or", bool, reduction="add"),
    case([1 + 2j, 3], [0, 0], [1j, 2], [-4 + 2j, 3], "mul", np.complex64, reduction="mul"),
    case([(1, 2), (3, 0)], [0, 1, 0], [(0, 1)] * 3, [(-1, -2), (0, 3)], "mul", COMPLEX32, reduction="mul"),
    *map(against_onnx, [0, 1, -1, -2, 2], ["none", "add", "mul", "max", "min"]),
    refusal([1, 2, 3], [3], [9], rf"indices\[0\] is 3, but {VALID}"),
    refusal([1, 2, 3], [0, -4, 7], [9, 9, 9], rf"indices\[1\] is -4, but {VALID}"),
    refusal([1, 2, 3], [2**32 + 1], [9], rf"indices\[0\] is 4294967297, but {VALID}"),
    refusal([[1, 2, 3, 4, 5]], [[1, 8]], [[1, 2]], r"indices\[0, 1\] is 8, but axis 1 of data", axis=-1),
    refusal([], [0], [1], "no index is valid"),
    refusal([2, 3], [1], [4], "'sum', but must be one of 'none', 'add'", reduction="sum"),
    refusal([0, 0, 0], [0, 1, 2], [5], "updates must be at least as long as indices"),
    refusal([[0]], [[0, 0]], [[5, 6]], "indices must be no longer than data"),
    refusal([[0]], [0], [5], "ranks must be equal"),
    refusal([0], [0], [5], "axis is 1, but the rank is 1", axis=1),
    refusal([0], [0], [5], "no order", np.complex64, reduction="max"),
    Refusal("ScatterElements", [f32([1]), i32([0]), f16([1])], "must match 'data'"),
    v2("none", True, [5, 2, -4]),
    v2("none", False, [5, 2, -4]),
    v2("add", True, [18, 2, -7]),
    v2("add", False, [9, 2, -4], f16),
    v2("mul", False, [20, 2, -4]),
    v2("max", True, [9, 2, -3]),
    v2("max", False, [5, 2, -4]),
    v2("min", False, [4, 2, -4], i32),
    v2("mean", True, [6, 2, -3.5]),
    v2("mean", False, [4.5, 2, -4], bf16),
    v2("mean", True, [6, 2, -4], i32),
    case([[3, 4]], EMPTY, EMPTY, [[3, 4]], "no-updates", op="ScatterElementsV2", reduction="mean"),
    refusal([1], [1], [9], "axis 0 of var has 1 element ", op="ScatterElementsV2"),
    Case(
        "ScatterElementsV2",
        [random(1), i64([0, 0]), random(2)],
        lambda var, _, updates: (var + updates.sum()) / 3,
        attrs={"reduction": "mean"},
    ),
]
