import numpy as np
import pytest

from ge import DataType
from ge.ops.tuned import ELEMENTWISE
from ge.ops.tuned.elementwise.formulas import FORMULAS

from ..case import bf16, f16, f32, random
from .running import assert_close, assert_identical, is_tuned, run, tuned_and_reference

EDGE_VALUES = f32([0, 1e-45, 1e-39, 1e-20, 0.3, 1, 2.5, 3, 6, 17, 90, 1e10, 3e38, np.inf, np.nan])
X = np.concatenate([EDGE_VALUES, -EDGE_VALUES, random(41, low=-8, high=8)])
COLUMN, OTHER, MASK = X[:, None], X[::-1].copy(), random(len(X), dtype=bool)
SQUARE = np.tile(COLUMN, len(X))
INTEGERS = np.int32([0, 1, -1, 127, 128, 255, 256, -129, 2**24 + 1, 2**31 - 1, -(2**31)])
PAIRS = "Add Sub Mul Div RealDiv SquaredDifference Less LessEqual Greater GreaterEqual Equal NotEqual"

EXACT = [
    *((op, [COLUMN, X], {}) for op in PAIRS.split()),
    *(
        (op, [X], {})
        for op in ["Neg", "Abs", "Square", "Sqrt", "Rsqrt", "Reciprocal", "Round", "IsNan", "LogicalNot"]
    ),
    *((op, [X], {"value": 0.1}) for op in ["Adds", "Muls"]),
    *((op, [MASK, SQUARE, X], {}) for op in ["Select", "SelectV2"]),
    ("Axpy", [COLUMN, X], {"alpha": 0.3}),
    ("AxpyV2", [COLUMN, X, OTHER], {}),
    ("AddN", [[COLUMN, X, OTHER]], {"N": 3}),
    ("BiasAdd", [SQUARE[None], X], {"data_format": "NCHW"}),
    ("PRelu", [SQUARE[None], X], {}),
    ("LeakyRelu", [X], {"negative_slope": 0.1}),
    ("LeakyRelu", [X], {}),
    ("MaskedFill", [SQUARE, MASK, f16(-np.inf)], {}),
    ("BNInfer", [SQUARE[None], X, OTHER, np.roll(X, 9), abs(np.roll(X, 20))], {"epsilon": 1e-3}),
    ("Cast", [X], {"dst_type": DataType.DT_BOOL}),
    ("Cast", [MASK], {"dst_type": DataType.DT_FLOAT16}),
    *(("Cast", [INTEGERS.astype(each)], {"dst_type": DataType.DT_FLOAT}) for each in ("i1", "u1", "i4")),
    *((op, [INTEGERS[:, None], INTEGERS], {}) for op in ["Add", "Sub", "Mul"]),
    ("HardSwish", [X], {}),
    ("HardSigmoid", [X], {"alpha": 0.2, "beta": 0.4}),
]
# Of two equal zeros, numpy's maximum takes one or the other, depending on the processor.
CLOSE = [
    *((op, [COLUMN, X], {}) for op in ["Maximum", "Minimum"]),
    *((op, [COLUMN, X, OTHER], {}) for op in ["ClipByValue", "ClipByValueV2"]),
    *((op, [X, f32(low), f32(2)], {}) for op in ["ClipByValue", "ClipByValueV2"] for low in (0, 6, np.nan)),
    *((op, [X], {}) for op in ["Exp", "Expm1", "Log", "Log1p", "Erf", "Tanh", "Sigmoid", "Softplus", "Mish"]),
    *((op, [X], {}) for op in ["LogSigmoid", "Selu", "Relu", "Relu6", "Gelu", "GeluV2", "FastGelu"]),
    ("GeluV2", [X], {"approximate": "tanh"}),
    ("Swish", [X], {"scale": -1.5}),
    ("Elu", [X], {"alpha": 0.5, "scale": 2.0, "input_scale": 3.0}),
    ("Pow", [X, f32(2)], {}),
    ("Pow", [X, f32(3)], {}),
]


def each(cases):
    return pytest.mark.parametrize(("op", "inputs", "attrs"), cases, ids=[case[0] for case in cases])


@each(EXACT)
def test_plain_arithmetic_gives_the_bits_of_the_reference(op, inputs, attrs):
    (tuned,), (reference,) = tuned_and_reference(op, *inputs, **attrs)
    assert_identical(tuned, reference)


@each(CLOSE)
def test_functions_agree_with_the_reference_on_special_values_too(op, inputs, attrs):
    (tuned,), (reference,) = tuned_and_reference(op, *inputs, **attrs)
    assert_close(tuned, reference, 1e-5, 1e-36)


def test_every_formula_is_offered_and_tested():
    assert {name.split()[0] for name in FORMULAS} == set(ELEMENTWISE) == {case[0] for case in EXACT + CLOSE}


def test_attributes_that_no_formula_covers_are_left_to_the_reference():
    assert not is_tuned("Exp", X, scale=2.0)
    assert not is_tuned("Log", X, base=2.0)
    assert not is_tuned("Pow", X, f32(2.0000002))
    assert not is_tuned("Log", X.astype(float))


@pytest.mark.parametrize("dtype", [DataType.DT_INT8, DataType.DT_UINT8, DataType.DT_INT32])
def test_casts_to_integers_saturate_floats_and_wrap_integers(dtype):
    floats = np.concatenate([X, f32([127.9, 128, -128.9, -129, 255.9, 256, 2**31 - 128, 2**31, -(2**31)])])
    for x in (floats, INTEGERS):
        (tuned,), (reference,) = tuned_and_reference("Cast", x, dst_type=dtype)
        assert_identical(tuned, reference)


def test_any_broadcast_of_any_size_is_right():
    rng = np.random.default_rng(1)
    for seed in range(60):
        shape = rng.integers(1, [9, 40][seed % 2], rng.integers(0, 5))
        shapes = (np.where(rng.random(shape.size) < 0.3, 1, shape)[rng.integers(0, 2) :] for _ in "ab")
        a, b = (random(*dims.tolist(), seed=number) for number, dims in enumerate(shapes))
        assert_identical(run("Sub", a, b, threads=3)[0], np.asarray(a - b))


@pytest.mark.parametrize(("first", "second"), [(f16, f16), (bf16, bf16), (f16, bf16)])
def test_half_types_are_widened_and_rounded_once(first, second):
    a, b = (np.arange(2**16, dtype=np.uint16).view(dtype) for dtype in (first, second))
    (tuned,), (reference,) = tuned_and_reference("Axpy", a, np.stack([b, b[::-1], np.roll(b, 99)]), alpha=0.7)
    assert_identical(tuned, reference)
