import math

import numpy as np
import pytest

import ge

from ...build import apply, const, data, graph
from .running import assert_close, is_tuned, run, tuned_and_reference


def whole(*shape):
    """Whole numbers, whose sums are exact in any order. Their products do not fit float32."""
    return np.random.default_rng(len(shape) + sum(shape)).integers(-(2**20), 2**20, shape).astype(float)


@pytest.mark.parametrize(
    ("rows", "depth", "columns"), [(1, 1, 1), (8, 300, 45), (500, 7, 270), (13, 530, 129)]
)
@pytest.mark.parametrize("transposes", [False, True])
def test_a_matmul_is_exact_on_whole_numbers(rows, depth, columns, transposes):
    a, b, bias = whole(rows, depth), whole(depth, columns), whole(columns)
    factors = (a.T.copy(), b.T.copy()) if transposes else (a, b)
    (y,), _ = tuned_and_reference("MatMul", *factors, bias, transpose_x1=transposes, transpose_x2=transposes)
    np.testing.assert_array_equal(y, a.astype(np.int64) @ b.astype(np.int64) + bias)


def test_batches_broadcast():
    a, b = whole(2, 1, 9, 20), whole(3, 20, 35)
    np.testing.assert_array_equal(tuned_and_reference("BatchMatMul", a, b)[0][0], a @ b)


@pytest.mark.parametrize("stored", [np.float32, np.float64])
@pytest.mark.parametrize("transposes", [False, True])
def test_packed_weights_give_the_bytes_of_the_first_run(stored, transposes):
    rng, x = np.random.default_rng(0), data("x", [9, 301], "float64")
    a, b = rng.standard_normal((9, 301)), rng.standard_normal((301, 150), stored).astype(float)
    session = ge.Session({"ge.run.kernels": "tuned"})
    product = apply("MatMul", x, const(b.T.copy() if transposes else b), transpose_x2=transposes)
    session.add_graph(0, graph([x], [product]))
    first, second = (session.run_graph(0, [a])[0].numpy() for _ in range(2))
    assert first.tobytes() == second.tobytes()
    assert_close(first, a @ b, 0, 1e-12)


@pytest.mark.parametrize(
    ("op", "image", "filter", "attrs"),
    [
        ("Conv2D", (2, 5, 19, 23), (7, 5, 3, 3), {"pads": [1, 2, 0, 1]}),
        (
            "Conv2D",
            (1, 6, 20, 41),
            (4, 3, 2, 3),
            {"strides": [1, 1, 2, 3], "dilations": [1, 1, 2, 1], "groups": 2},
        ),
        ("Conv2D", (2, 9, 10, 4), (3, 3, 4, 8), {"data_format": "NHWC"}),
        ("DepthwiseConv2D", (1, 4, 12, 12), (2, 4, 3, 3), {}),
        ("DepthwiseConv2D", (2, 3, 11, 37), (1, 3, 5, 3), {"strides": [1, 1, 3, 2], "pads": [2, 1, 1, 0]}),
        (
            "Conv2D",
            (1, 7, 9, 3),
            (2, 3, 1, 6),
            {"data_format": "NHWC", "groups": 3, "dilations": [1, 2, 2, 1]},
        ),
        ("Conv3D", (1, 2, 5, 6, 17), (3, 2, 2, 3, 3), {"data_format": "NCDHW", "pads": [1] * 6}),
    ],
)
def test_a_convolution_is_exact_on_whole_numbers(op, image, filter, attrs):
    attrs = {"strides": [1] * len(image), "pads": [0] * 4, "data_format": "NCHW"} | attrs
    channels = run(op, whole(*image), whole(*filter), kernels="reference", **attrs)[0].shape
    bias = whole(channels[attrs["data_format"].index("C")])
    (tuned,), (reference,) = tuned_and_reference(op, whole(*image), whole(*filter), bias, **attrs)
    np.testing.assert_array_equal(tuned, reference)


@pytest.mark.parametrize(
    ("image", "filter", "attrs"),
    [
        ((2, 6, 5, 7), (6, 2, 3, 4), {"strides": [1, 1, 2, 3], "pads": [1, 0, 2, 1], "groups": 2}),
        ((1, 4, 1, 40), (4, 3, 1, 8), {"strides": [1, 1, 1, 4], "pads": [0] * 4, "dilations": [1, 1, 1, 2]}),
    ],
)
def test_a_transposed_convolution_is_exact_on_whole_numbers(image, filter, attrs):
    bias = whole(filter[1] * attrs.get("groups", 1))
    operands = const(np.int32([0] * 4)), data("x", image, "float64"), const(whole(*filter)), const(bias)
    built = graph([operands[1]], [apply("Conv2DTranspose", *operands, data_format="NCHW", **attrs)])
    tuned, reference = (
        ge.run(built, [whole(*image)], {"ge.run.kernels": each})[0] for each in ("tuned", "reference")
    )
    np.testing.assert_array_equal(tuned.numpy(), reference.numpy())


@pytest.mark.parametrize("stride", [1, 2])
@pytest.mark.parametrize("ceil_mode", [False, True])
def test_max_pooling_keeps_nan_and_never_takes_the_padding(stride, ceil_mode):
    x = -np.abs(whole(2, 3, 10, 22))
    x[0, 0, 3, 4], x[1, 2, :4] = np.nan, -np.inf
    attrs = {"padding_mode": "CALCULATED", "pads": [1, 1, 1, 0], "ceil_mode": ceil_mode}
    (tuned,), (reference,) = tuned_and_reference(
        "MaxPoolV3", x, ksize=[1, 1, 3, 3], strides=[1, 1, stride, stride], **attrs
    )
    np.testing.assert_array_equal(tuned, reference)


def _exp(x):
    return math.inf if x > 709.782712893384 else math.exp(x)


@pytest.mark.parametrize(
    ("op", "function", "bound"),
    [
        ("Exp", _exp, 2),
        ("Expm1", lambda x: math.expm1(x) if x < 700 else _exp(x), 3),
        ("Tanh", math.tanh, 4),
        ("Sigmoid", lambda x: 1 / (1 + _exp(-x)), 4),
        ("Erf", math.erf, 2),
        ("GeluV2", lambda x: x * (math.erfc(-math.sqrt(0.5) * x) / 2), 12),
    ],
)
def test_a_function_is_within_a_few_places_of_the_c_library(op, function, bound):
    rng = np.random.default_rng(0)
    edges = [
        0.0,
        -0.0,
        5e-324,
        -1e-310,
        1e308,
        -1e308,
        709.78,
        709.79,
        -745,
        -746,
        math.inf,
        -math.inf,
        math.nan,
    ]
    x = np.concatenate([edges, *(rng.uniform(-limit, limit, 5000) for limit in (1e-9, 1, 6, 37, 750))])
    assert is_tuned(op, x)
    (y,), expected = run(op, x), np.array([function(each) for each in x.tolist()])
    is_finite = np.isfinite(expected)
    np.testing.assert_array_equal(y[~is_finite], expected[~is_finite])
    y, expected, x = y[is_finite], expected[is_finite], x[is_finite]
    np.testing.assert_array_equal(np.signbit(y), np.signbit(expected))
    # Where GELU's second factor is subnormal, the product multiplies its last place.
    place = np.maximum(np.spacing(np.abs(expected)), 40 * 5e-324)
    assert (np.abs(y - expected) / place).max() <= bound


@pytest.mark.parametrize(
    ("op", "attrs"),
    [("LeakyRelu", {"negative_slope": 0.1}), ("Muls", {"value": 0.3})]
    + [
        (op, {})
        for op in ["Elu", "Selu", "Gelu", "FastGelu", "Swish", "HardSigmoid", "HardSwish", "Relu6", "Rsqrt"]
    ],
)
def test_attributes_and_constants_keep_all_their_digits(op, attrs):
    (tuned,), (reference,) = tuned_and_reference(op, np.linspace(-7, 7, 101), **attrs)
    assert_close(tuned, reference, 4e-15)


@pytest.mark.parametrize("length", [1, 16, 37])
def test_softmax(length):
    x = np.random.default_rng(0).standard_normal((6, length)) * 30
    x[0, 0], x[1, -1], x[2, 0], x[3] = -np.inf, np.nan, np.inf, -np.inf
    (tuned,), (reference,) = tuned_and_reference("SoftmaxV2", x)
    assert_close(tuned, reference, 2e-15)
