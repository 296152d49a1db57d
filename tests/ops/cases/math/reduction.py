import math

import numpy as np

from ge import DataType

from ...case import Case, Refusal, bf16, f16, f32, f64, random
from ...oracles import onnx_runtime

i32, i64 = np.int32, np.int64
X, FLAGS, NO_AXES = random(2, 3, 4), np.array([[True, False], [True, True]]), i32([])
BY_INPUT = ("ReduceSum", "ReduceMean", "ReduceProd", "ReduceMax", "ReduceMin", "ReduceLogSumExp")
BY_ATTRIBUTE = ("ReduceSumD", "ReduceMeanD", "ReduceProdD", "ReduceMaxD", "ReduceMinD")
SETUPS = [
    (X, [1], False),
    (X.astype(f16), [-1, 0], True),
    (X.astype(bf16), [0, 1, 2], False),
    (random(0, 3, dtype=f64), [1], True),
]
# Added one by one in float32, these come to a total that is 0.1% too large.
TALL = np.full((200_000, 2), 0.1, f32)


def reduced(op, x, axes, keep_dims=False):
    return onnx_runtime(op.removesuffix("D"), x, i64(axes), keepdims=keep_dims)


def norm(x, expected, **attrs):
    return Case("LpNormV2", [x], expected, attrs=attrs, note=f"p{attrs.get('p', '')}")


CASES = [
    *(
        Case(op, [x, i32(axes)], reduced(op, x, axes, keep), attrs={"keep_dims": keep})
        for op in BY_INPUT
        for x, axes, keep in SETUPS
    ),
    *(
        Case(op, [x], reduced(op, x, axes, keep), attrs={"axes": axes, "keep_dims": keep})
        for op in BY_ATTRIBUTE
        for x, axes, keep in SETUPS
    ),
    *(Case(op, [X, NO_AXES], X, note="no-axes") for op in BY_INPUT[:5]),
    *(Case(op, [X, NO_AXES], reduced(op, X, []), attrs={"noop_with_empty_axes": False}) for op in BY_INPUT),
    *(Case(op, [X], reduced(op, X, []), attrs={"axes": []}, note="no-axes") for op in BY_ATTRIBUTE),
    *(Case(op, [f32(3), i64(-1)], f32(3), note="scalar") for op in BY_INPUT),
    *(
        Case(op, [random(2, 0), i32([1])], f32([value] * 2), note="of-nothing")
        for op, value in zip(BY_INPUT, (0, np.nan, 1, -np.inf, np.inf, -np.inf), strict=True)
    ),
    Case("ReduceMeanD", [X], X, attrs={"axes": [], "noop_with_empty_axes": True}),
    Case("ReduceSum", [X, i32([1, -2])], reduced("ReduceSum", X, [1]), note="repeated"),
    Case("ReduceSum", [TALL, i32(0)], f32([20_000] * 2), note="tall", rtol=1e-7),
    Case("ReduceMean", [TALL, i32(0)], f32([0.1] * 2), note="tall", rtol=0),
    Case("ReduceSum", [np.int8([100, 100]), i32(0)], np.int8(-56)),
    Case("ReduceSum", [np.complex64([1j, 2]), i32(0)], np.complex64(2 + 1j)),
    Case("ReduceMean", [np.int8([[100, 101], [-3, -4]]), i32(1)], np.int8([100, -3])),
    Case("ReduceMean", [f16([60000, 60000]), i32(0)], f16(60000), note="large"),
    Case("ReduceProd", [i64([2**31, 3, -1]), i32(0)], i64(-3 * 2**31)),
    Case("ReduceMax", [f32([1, np.nan, 2]), i32(0)], f32(np.nan), note="nan"),
    Case("ReduceMax", [i64([-(2**63), -(2**62)]), i32(0)], i64(-(2**62))),
    Case("ReduceMin", [FLAGS, i32(1)], np.array([False, True])),
    Case(
        "ReduceLogSumExp",
        [f32([[1000, 1000], [-np.inf, -np.inf], [np.inf, 1], [np.nan, 1]]), i32(1)],
        f32([1000 + math.log(2), -np.inf, np.inf, np.nan]),
        note="edges",
    ),
    Case("ReduceAll", [FLAGS, i32([-1])], np.array([False, True])),
    Case("ReduceAll", [f16([[1, np.nan]]), NO_AXES], np.array([[True]]), attrs={"keep_dims": True}),
    Case("ReduceAny", [~FLAGS, i64([0])], np.array([False, True])),
    Case("ReduceAny", [random(0, 2), NO_AXES], np.array(False)),
    Refusal("ReduceSum", [X, i32([3])], "is 3, but the rank is 3"),
    Refusal("ReduceSum", [X, i32([[0]])], "scalar or a vector"),
    norm(X, onnx_runtime("ReduceL2", X, keepdims=0)),
    norm(X.astype(f16), onnx_runtime("ReduceL1", X.astype(f16), i64([-1])), p=1.0, axes=[-1], keepdim=True),
    norm(f32([[1, -2], [0, np.inf]]), f32([9 ** (1 / 3), np.inf]), p=3.0, axes=[1]),
    norm(f32([2, -2]), f32(1), p=-1.0),
    norm(f32([1, -5, 0]), f32(2), p=0.0),
    norm(f32([1, -5]), f32(5), p=math.inf),
    norm(f32([1, -5]), f32(1), p=-math.inf),
    norm(f64([5, -5]), f64(5), p=2.0**31 - 1),
    norm(f64([3e200, 4e200]), f64(5e200)),
    norm(f32([0, 0]), f32(0.5), epsilon=0.5),
    norm(f16([0, 0]), f16(1e-7)),
    norm(random(0), f32(0), epsilon=0.0),
    Case("ReduceMeanWithCast", [X, i32([-1])], reduced("ReduceMean", X, [-1]), note="no cast"),
    Case(
        "ReduceMeanWithCast",
        [i64([[1, 2]]), i32([1])],
        f16([[1.5]]),
        attrs={"dtype": DataType.DT_FLOAT16, "keep_dims": True},
    ),
    Case(
        "ReduceMeanWithCast",
        [f32([1.9, 2.9]), NO_AXES],
        i32(1),
        attrs={"dtype": DataType.DT_INT32, "noop_with_empty_axes": False},
        note="cast first",
    ),
    Refusal("ReduceMeanWithCast", [X, i32([0])], "'dtype' is bool", attrs={"dtype": DataType.DT_BOOL}),
    Case("ReduceStdV2", [X], lambda x: [x.std(ddof=1), x.mean()]),
    Case(
        "ReduceStdV2",
        [f16([[1, 5], [2, 2]])],
        [f16([[2], [0]]), f16([[3], [2]])],
        attrs={"dim": [-1], "correction": 0, "keepdim": True},
    ),
    Case("ReduceStdV2", [f32([1, 2])], [f32(np.inf), f32(1.5)], attrs={"correction": 3}, note="too few"),
    Case("ReduceStdV2", [random(0, 3)], [f32([]), f32([])], attrs={"dim": [1]}, note="empty"),
    Case("ReduceStdWithMean", [f32([4, 5]), f32([1, 1])], f32(5)),
    Case(
        "ReduceStdWithMean",
        [f16([[3, -3]]), f16([[0, 0]])],
        f16([[3]]),
        attrs={"dim": [-1], "unbiased": False, "keepdim": True},
    ),
    Case(
        "ReduceStdWithMean",
        [f32([3, -3]), f32([0, 0])],
        f32(0.25),
        attrs={"invert": True, "epsilon": 7.0},
        note="invert",
    ),
    Refusal("ReduceStdWithMean", [X, X[0]], "must be equal"),
    Case("ReduceStdWithMean", [X, X * X], lambda x, mean: np.sqrt(np.sum((x - mean) ** 2) / (x.size - 1))),
    Case("EuclideanNorm", [X, i32([-1])], lambda x, _: np.linalg.norm(x, axis=-1)),
    Case("EuclideanNorm", [i32([[2, -3]]), NO_AXES], i32([[3]]), attrs={"keep_dims": True}),
    Case("EuclideanNorm", [np.complex64([3j, 4]), i32([0])], np.complex64(5)),
]
