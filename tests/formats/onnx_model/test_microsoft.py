"""ONNX Runtime's own operators, against ONNX Runtime."""

import numpy as np
import onnx
import onnxruntime
import pytest

import ge
from ge.error import UnsupportedError

from ...ops.case import f16, f32, random
from .models import by_onnx_runtime, check, load, one_node, parse

X, SKIP, IMAGE = random(2, 3, 8), random(2, 3, 8, seed=1), random(2, 4, 7, 6)
SCALE, SHIFT, BIAS = (random(8, seed=seed) for seed in range(3))
QKV, LENGTHS = [X, random(8, 24) / 2, random(24)], np.int32([3, 2])
TOKENS, MASK = np.int32([[4, 0, 2], [1, 1, 3]]), np.int32([[1, 1, 1], [1, 0, 0]])


def quantised(*shape, scale=0.037, dtype=np.uint8):
    """Integers with a scale and a zero point. They have 7 bits, since some processors saturate sums of 8."""
    low = -64 if dtype is np.int8 else 0
    return [random(*shape, dtype=dtype, low=low, high=low + 128), f32(scale), dtype(low + 59)]


BYTES, PIXELS, RESULT = quantised(3, 8), quantised(2, 4, 7, 6), quantised(scale=0.0613)[1:]
WEIGHTS = [quantised(8, 5, dtype=np.int8)[0], random(5, low=0.01, high=0.02), np.int8([0, 1, -2, 3, 0])]
GATES = [quantised(2, rows, 8, dtype=np.int8)[0] for rows in (8, 2)]

CASES = [
    ("Gelu", X),
    ("BiasGelu", X, BIAS),
    ("FastGelu", X),
    ("FastGelu", X, BIAS),
    ("QuickGelu", X),
    ("QuickGelu <alpha = 1.0>", X),
    ("FusedMatMul <alpha = 0.3, transB = 1>", X, SKIP),
    ("FusedMatMul <transA = 1>", X, random(3, 2)),
    ("FusedMatMul <transA = 1>", BIAS, random(8, 2)),
    ("FusedMatMul <transBatchA = 1, transBatchB = 1, transB = 1>", IMAGE, random(5, 4, 7, 6)),
    ('FusedGemm <activation = "LeakyRelu", activation_alpha = 0.2, transB = 1>', X[0], X[1], random(3)),
    ('FusedGemm <activation = "Tanh", alpha = 0.1, transA = 1>', X[0], X[1]),
    ('FusedConv <activation = "Relu", group = 2, pads = [1, 0, 1, 1]>', IMAGE, random(8, 2, 3, 2), BIAS),
    (
        'FusedConv <activation = "Clip", activation_params = [0.0, 6.0]>',
        IMAGE,
        random(4, 4, 1, 1),
        None,
        IMAGE,
    ),
    ('FusedConv <activation = "HardSigmoid", activation_params = [0.1, 0.4]>', X, random(2, 3, 2)),
    ("SkipLayerNormalization", X, SKIP[0], SCALE),
    ("SkipLayerNormalization <epsilon = 0.5>", X, SKIP, SCALE, SHIFT, BIAS),
    ("SkipSimplifiedLayerNormalization <epsilon = 0.5>", X, SKIP, SCALE, BIAS),
    ("EmbedLayerNormalization", TOKENS, MASK, random(5, 8), random(4, 8), random(2, 8), SCALE, SHIFT, MASK),
    ("EmbedLayerNormalization", TOKENS, None, random(5, 8), random(6, 8), None, SCALE, SHIFT, None, TOKENS),
    ("Attention <num_heads = 2>", *QKV, LENGTHS),
    (
        "Attention <num_heads = 4, scale = 0.3, mask_filter_value = -2.0>",
        *QKV,
        MASK,
        None,
        random(2, 4, 3, 3),
    ),
    ("Attention <num_heads = 2, unidirectional = 1, qkv_hidden_sizes = [6, 6, 12]>", *QKV),
    ("QLinearAdd", *BYTES, *quantised(8, scale=0.0211), *RESULT),
    ("QLinearMul", *BYTES, *quantised(3, 1, scale=0.0211), RESULT[0]),
    ("QLinearSigmoid", *BYTES, *RESULT),
    ("QLinearLeakyRelu <alpha = 0.3>", *BYTES, *RESULT),
    ("QLinearSoftmax <opset = 13, axis = 0>", *BYTES, f32(1 / 256), np.uint8(0)),
    ("QLinearConcat <axis = 0>", *RESULT, *BYTES, *quantised(1, 8, scale=0.2)),
    ("QLinearGlobalAveragePool", *PIXELS, *RESULT),
    ("QLinearGlobalAveragePool <channels_last = 1>", *PIXELS, *RESULT),
    ("QLinearAveragePool <kernel_shape = [3, 2], pads = [1, 1, 0, 0]>", *PIXELS, *RESULT),
    ("QLinearAveragePool <kernel_shape = [3, 2], channels_last = 1>", *PIXELS, *RESULT),
    ("QGemm <alpha = 0.5>", *BYTES, *WEIGHTS, np.int32([900, -70, 0, 5, 3000]), *RESULT),
    ("QGemm <transB = 1>", *BYTES, WEIGHTS[0].T, *WEIGHTS[1:]),
    ("MatMulIntegerToFloat", BYTES[0], WEIGHTS[0], BYTES[1], WEIGHTS[1], BYTES[2], WEIGHTS[2], random(5)),
    ("DynamicQuantizeMatMul", X, *WEIGHTS, random(5)),
    ("DynamicQuantizeMatMul", X * 0, *WEIGHTS[:2]),
    (
        'DynamicQuantizeLSTM <hidden_size = 2, direction = "bidirectional">',
        *(random(4, 1, 8), *GATES, random(2, 16), None, random(2, 1, 2), None, None),
        *[f32([0.01, 0.02]), np.int8([0, 0])] * 2,
    ),
]
OUTPUTS = {"Skip": 'y, "", "", z', "Embed": "y, z, w", "DynamicQuantizeLSTM": "y, z, w"}


def model_of(operator, *inputs, declare=tuple):
    names, arrays = iter("abcdefghijkl"), [np.asarray(x) for x in inputs if x is not None]
    listed = ", ".join('""' if x is None else next(names) for x in inputs)
    outputs = next((OUTPUTS[start] for start in OUTPUTS if operator.startswith(start)), "y")
    return one_node(f"{outputs} = com.microsoft.{operator} ({listed})", arrays, 17, declare), arrays


@pytest.mark.parametrize("case", CASES, ids=[case[0] for case in CASES])
def test_a_node_computes_what_onnx_runtime_does(case, tmp_path):
    model, arrays = model_of(*case, declare=lambda shape: [None, *shape[1:]] if len(shape) > 1 else shape)
    check(model, tmp_path, arrays)


def test_simplified_layer_normalization_is_in_onnxs_domain(tmp_path):
    inputs = [X, SKIP[0]]
    check(one_node("y = SimplifiedLayerNormalization <axis = 1> (a, b)", inputs, 17), tmp_path, inputs)


@pytest.mark.parametrize(
    ("case", "expected"),
    [
        (("FusedMatMul <alpha = 0.001>", f16([[1000]]), f16([[1000]])), [[1000]]),
        (("SkipLayerNormalization", *[f16([[[6e4, -6e4]]])] * 2, f16([1, 2])), [[[1, -2]]]),
    ],
)
def test_no_step_overflows_where_the_result_does_not(case, expected, tmp_path):
    model, arrays = model_of(*case)
    np.testing.assert_array_equal(
        ge.run(load(model, tmp_path), arrays)[0].numpy(), f16(expected), strict=True
    )


@pytest.mark.parametrize(
    ("case", "error", "message"),
    [
        (
            ("Attention <num_heads = 2, do_rotary = 1>", *QKV),
            UnsupportedError,
            "'do_rotary' is not implemented",
        ),
        (('FusedGemm <activation = "Mish">', X[0], X[0].T), UnsupportedError, "activation 'Mish'"),
        (("Attention", *QKV), ge.GeError, "required attribute 'num_heads'"),
        (("FusedMatMul <alpha = 2>", X, X), ge.GeError, "'alpha' is of type INT, but must be FLOAT"),
        (("FusedMatMul", X), ge.GeError, "it has 1 inputs, but the operator takes 2"),
        (("QLinearAdd", *BYTES), ge.GeError, "it needs 2 tensors"),
    ],
)
def test_what_cannot_be_honoured_is_named(case, error, message, tmp_path):
    with pytest.raises(error, match=message):
        load(model_of(*case)[0], tmp_path)


def test_a_model_that_onnx_runtime_optimised_gives_the_same(tmp_path):
    model = parse("""g (float[N, 2, 3, 3] x) => (float[N, N] y)
        <float[2, 2, 1, 1] w = {1, -2, 3, 4}, float k = {0.25}> {
        c = Conv (x, w)  r = Relu (c)  f = Flatten (r)  s = Sigmoid (f)  q = Mul (f, s)
        t = Transpose (q)  m = MatMul (q, t)  y = Mul (m, k) }""")
    options, x = onnxruntime.SessionOptions(), random(4, 2, 3, 3)
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    options.optimized_model_filepath = str(tmp_path / "optimised.onnx")
    onnxruntime.InferenceSession(model.SerializeToString(), options)
    assert "com.microsoft" in {node.domain for node in onnx.load(tmp_path / "optimised.onnx").graph.node}
    (y,) = ge.run(ge.load(tmp_path / "optimised.onnx"), [x])
    np.testing.assert_allclose(y.numpy(), by_onnx_runtime(model, [x])[0], rtol=1e-5)
