"""Mappings at the ends of their ranges, against values worked out by hand."""

import numpy as np
import pytest

import ge

from .models import by_onnx_runtime, load, one_node

CASES = [
    ("y = Celu <alpha = -0.5> (a)", [np.float32([-1, 2])], [-3.194528, 2]),
    ("y = Celu <alpha = 0.25> (a)", [np.float32([-np.inf, 3e38])], [-0.25, 3e38]),
    ("y = ReduceL2 (a)", [np.int32([30000, 40000])], [50000]),
    ("y = ReduceL2 (a)", [np.int64([3 << 40, 4 << 40])], [5 << 40]),
    ("y = ReduceLogSum (a)", [np.int32([2**30] * 4)], [22]),
    ("t = Cast <to = 10> (a)  y = Softmax (t)", [np.zeros(2**17, np.float32)], 2.0**-17),
    ("y = ReduceMean (a)", [np.int64([2**62] * 4)], [2**62]),
    ("y = ReduceMean (a)", [np.int64([-(2**63), 2**63 - 1, -6])], [-2]),
    ("y = ReduceLogSumExp (a)", [np.int32([1000, 1000])], [1000]),
    ("y = ReduceLogSum <keepdims = 0> (a)", [np.float32([2.0**127] * 4)], 129 * np.log(2)),
    ("y = ReduceL2 (a)", [np.float32([[0, 0], [np.inf, 1]])], np.inf),
    *(
        (body, [np.array([[[3 * unit, 4 * unit]]], type)], np.multiply(expected, unit if is_scaled else 1))
        for type, unit in [(np.float32, 1e30), (np.float32, 1e-30), (np.float64, 1e200), (np.float16, 1024)]
        for body, expected, is_scaled in [
            ("y = ReduceL2 <keepdims = 0> (a)", 5, True),
            ("y = GlobalLpPool (a)", 5, True),
            ("y = LpPool <kernel_shape = [2]> (a)", 5, True),
            ("y = LpNormalization (a)", np.array([[[0.6, 0.8]]], type), False),
        ]
    ),
    ("y = GlobalLpPool <p = 30> (a)", [np.float32([[[100, -100]]])], 100 * 2 ** (1 / 30)),
    ("y = MeanVarianceNormalization <axes = [0]> (a)", [np.float32([3e30, 4e30])], [-1, 1]),
    ("y = MeanVarianceNormalization <axes = [0]> (a)", [np.float16([300, 400])], [-1, 1]),
    ("y = LRN <size = 1, alpha = 1.0, beta = 0.5> (a)", [np.float32([[[[-3e30]]]])], -1),
    ("y = Gemm <alpha = -0.001> (a, a)", [np.float32([[1e20]])], -1e37),
    ("y = Mean (a, a, a)", [np.float32([3e38])], 3e38),
    ("y = Sum (a, a, b)", [np.float16([6e4]), np.float16([-6e4])], 6e4),
    ("y = Sum (a, a, b)", [np.float32([3e38]), np.float32([-3e38])], 3e38),
    ("y = AveragePool <kernel_shape = [2, 2, 2]> (a)", [np.full((1, 1, 2, 2, 2), 3e38, np.float32)], 3e38),
    (
        "y = NegativeLogLikelihoodLoss <ignore_index = 1> (a, b)",
        [np.full((4000, 2), -20, np.float16), np.zeros(4000, np.int64)],
        20,
    ),
    (
        "y = GroupNormalization <num_groups = 1> (a, b, c)",
        [*map(np.float16, [[[[300], [400]]], [2], [1]])],
        [[[-1], [3]]],
    ),
    ("y = RMSNormalization (a, b)", [np.float16([300, -300]), np.float16([2])], [2, -2]),
    *(
        (
            f'y = BitShift <direction = "{direction}"> (a, b)',
            [type([157] * 3), type([0, 64, 200])],
            [157, 0, 0],
        )
        for direction in ("LEFT", "RIGHT")
        for type in (np.uint8, np.uint16, np.uint32, np.uint64)
    ),
]


@pytest.mark.parametrize(("body", "inputs", "expected"), CASES)
def test_a_result_that_fits_its_type_is_right(body, inputs, expected, tmp_path):
    opset = {"GroupNormalization": 18, "RMSNormalization": 23}.get(body.split()[2], 17)
    (y,) = ge.run(load(one_node(body, inputs, opset), tmp_path), inputs)
    np.testing.assert_allclose(y.numpy(), expected, rtol=1e-6)


def test_attention_over_more_keys_than_float16_counts(tmp_path):
    ones = np.ones((1, 1, 2**17, 1), np.float16)
    inputs = [ones[:, :, :1], ones]
    (y,) = ge.run(load(one_node("y = Attention (a, b, b)", inputs, 23), tmp_path), inputs)
    assert y.numpy().item() == 1


@pytest.mark.parametrize("attribute", ["scale", "softcap"])
def test_a_negative_factor_of_attention_is_refused(attribute, tmp_path):
    model = one_node(f"y = Attention <{attribute} = -1.0> (a, a, a)", [np.ones((1, 1, 2, 2), np.float32)], 23)
    with pytest.raises(ge.UnsupportedError, match=f"'{attribute}' is -1"):
        load(model, tmp_path)


@pytest.mark.parametrize(
    "node",
    [
        *(
            "Gelu",
            'Gelu <approximate = "tanh">',
            "Mish",
            "HardSwish",
            "Swish",
            "Swish <alpha = -1.0>",
            "Sign",
        ),
        *(f"LeakyRelu <alpha = {alpha}>" for alpha in (0.0, -2.0, 2.0)),
        *("Elu <alpha = -1.0>", "Selu <gamma = -1.0, alpha = -2.0>", "HardSigmoid <alpha = -0.5>"),
        *("Shrink <lambd = -1.0, bias = -2.0>", "ThresholdedRelu <alpha = -2.0>"),
    ],
)
def test_an_activation_agrees_with_onnx_runtime_at_the_ends(node, tmp_path):
    x = np.float32([-np.inf, -3e38, -100, -1, 0, 1, 100, 3e38, np.inf, np.nan])
    model = one_node(f"y = {node} (a)", [x], 24)
    (y,) = ge.run(load(model, tmp_path), [x])
    np.testing.assert_allclose(y.numpy(), by_onnx_runtime(model, [x])[0], rtol=1e-5, atol=1e-30)
