"""A layer that AMCT deploys gives what its simulation in floats gives in ONNX Runtime."""

import numpy as np
import pytest
from onnx import numpy_helper

import ge
from ge.error import UnsupportedError

from ...ops.case import f32, random
from .models import by_onnx_runtime, load, one_node

QUANT = 'AscendQuant <scale = 70.3, offset = -21.0, dst_type = "INT8"> (a)'
SIMULATED_QUANT = "m = Mul (a, scale)  r = Round (m)  q = Clip (r, low, high)"
LIMITS = {"scale": f32(70.3), "low": f32(-128 + 21), "high": f32(127 + 21)}
SCALES, BIAS = random(4, low=1e-4, high=3e-4), np.int32([9000, -70000, 0, 31])
IMAGE, PADS = (2, 4, 4, 4), np.int64([0, 0, 1, 1] * 2)

# The nodes from q to t, the shapes of x and the weights, and the shape in which the scales broadcast.
LAYERS = [
    ("t = Conv <pads = [1, 1, 1, 1], group = 2> (q, k, b)", IMAGE, (4, 2, 3, 3), (4, 1, 1)),
    ("t = Conv <pads = [1, 1]> (q, k, b)", (2, 3, 4), (4, 3, 3), (4, 1)),
    ("t = Conv (q, k)", (1, 2, 4, 4, 4), (4, 2, 1, 1, 1), (4, 1, 1, 1)),
    ("t = ConvTranspose <strides = [2, 2]> (q, k, b)", IMAGE, (4, 4, 3, 3), (4, 1, 1)),
    ("f = Flatten (q)  t = Gemm <transB = 1> (f, k, b)", IMAGE, (4, 64), (4,)),
    ("p = MatMul (q, k)  t = Add (b, p)", IMAGE, (4, 4), (4,)),
    ("t = MatMul (q, q)", IMAGE, (), (1,)),
    ("t = AveragePool <kernel_shape = [2, 2], pads = [1, 1, 0, 0]> (q)", IMAGE, (), (1,)),
    ("p = Pad (q, pads)  t = AveragePool <kernel_shape = [3, 3]> (p)", IMAGE, (), (4, 1, 1)),
]


def model_of(body, x, **constants):
    model = one_node(body, [x], 13, lambda shape: [None, *shape[1:]])
    used = {name for node in model.graph.node for name in node.input}
    for name in used & constants.keys():
        model.graph.initializer.append(numpy_helper.from_array(np.asarray(constants[name]), name))
    return model


@pytest.mark.parametrize(("layer", "shape", "weight_shape", "scale_shape"), LAYERS)
def test_a_layer_gives_what_its_simulation_gives(layer, shape, weight_shape, scale_shape, tmp_path):
    x, weights = random(*shape), random(*weight_shape, dtype=np.int8, low=-128, high=128)
    scales = SCALES[: scale_shape[0]]
    floats = {"k": f32(weights), "b": f32(BIAS), "s": scales.reshape(scale_shape), "pads": PADS}
    (expected,) = by_onnx_runtime(
        model_of(f"{SIMULATED_QUANT}  {layer}  y = Mul (t, s)", x, **floats, **LIMITS), [x]
    )
    integers = {"k": weights, "b": BIAS, "s": np.uint64(scales.view(np.uint32)), "pads": PADS}
    graph = load(model_of(f"q = {QUANT}  {layer}  y = AscendDequant (t, s)", x, **integers), tmp_path)
    for options in ({}, {"ge.run.float64": "1"}):
        np.testing.assert_allclose(ge.run(graph, [x], options)[0].numpy(), expected, rtol=1e-5, atol=1e-8)


def test_the_attributes_reach_ges_operators(tmp_path):
    body = """y = AscendQuant <scale = 2.0, offset = 1.0, sqrt_mode = 1, round_mode = "Floor"> (a)
        t = MatMul (y, k)  z = AscendDequant <dtype = 1, relu_flag = 1> (t, s)"""
    x = f32([[0.7, -99]])
    model = model_of(body, x, k=np.int8([[1, 0], [0, 1]]), s=np.uint64([0x3F000000]))
    y, z = ge.run(load(model, tmp_path), [x])
    np.testing.assert_array_equal(y.numpy(), np.int8([[3, -128]]), strict=True)
    np.testing.assert_array_equal(z.numpy(), np.float16([[1, 0]]), strict=True)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("t = MatMul (q, q)  y = AscendDequant (t, s)", "above bit 31"),
        (
            "r = AscendQuant <scale = 1.0> (a)  c = Concat <axis = 0> (q, r)  y = MatMul (c, q)",
            "different offsets",
        ),
        ('y = AscendQuant <scale = 1.0, dst_type = "INT16"> (a)', "dst_type is 'INT16'"),
    ],
)
def test_what_has_no_known_meaning_is_refused(body, message, tmp_path):
    with pytest.raises(UnsupportedError, match=message):
        load(model_of(f"q = {QUANT}  {body}", random(2, 2), s=np.uint64([1 << 40])), tmp_path)


def test_a_convolution_stays_in_int8(tmp_path):
    model = model_of(
        f"q = {QUANT}  y = Conv (q, k, b)", random(*IMAGE), k=np.ones((4, 4, 1, 1), np.int8), b=BIAS
    )
    node = load(model, tmp_path).find_node_by_name("y")
    assert (node.inputs[0].node.type, node.attrs["offset_x"]) == ("AscendQuant", -21)
