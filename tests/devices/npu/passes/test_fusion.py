import json
from collections import Counter

import numpy as np
import pytest

import ge
from tests.build import apply, const, data, graph
from tests.ops.case import f32, random

from ..running import compiled, run

IMAGE = [1, 2, 3, 3]
POINTWISE = {"strides": [1] * 4, "pads": [0] * 4, "data_format": "NCHW"}


def operators(subject, more=(), **short):
    nodes = compiled(subject, more, **short).get_all_nodes()
    return [node for node in nodes if "_npu_engine" in node.attrs and "_npu_inserted" not in node.attrs]


def types(subject, more=(), **short):
    return " ".join(node.type for node in operators(subject, more, **short))


def block():
    """A convolution whose raw output and variance are both far beyond float16."""
    x, filter = data("x", IMAGE), const(random(2, 2, 1, 1) * 4e4)
    y = apply("Conv2D", x, filter, name="conv", **POINTWISE)
    y = apply("Add", y, const(f32([300, -500]).reshape(1, 2, 1, 1)), name="bias")
    statistics = (const(f32(each)) for each in ([1, 2], [0.5, 0], [100, 200], [4e12, 9e12]))
    y = apply("BNInfer", y, *statistics, epsilon=1e-5, name="norm")
    return graph([x], [apply("Mul", const(f32([3, 5]).reshape(2, 1, 1)), y, name="scale")])


def mean(x):
    return apply("ReduceMeanD", x, axes=[1], keep_dims=True)


def norm(is_centred, dtype="float32", has_cast=False):
    x = data("x", [2, 8], dtype)
    d = apply("Sub", x, mean(x)) if is_centred else x
    square = apply("Square", apply("Cast", d, dst_type=ge.DataType.DT_FLOAT) if has_cast else d)
    return graph([x], [apply("RealDiv", d, apply("Sqrt", apply("Add", mean(square), const(1e-3, dtype))))])


def gelu(dtype):
    x = data("x", [4], dtype)
    gate = apply("Adds", apply("Erf", apply("RealDiv", x, const(2**0.5, dtype))), value=1.0)
    return graph([x], [apply("Muls", apply("Mul", x, gate), value=0.5)])


def test_a_convolution_absorbs_its_bias_norm_and_scale_before_narrowing():
    inputs = [random(*IMAGE) * 50]
    (y,), findings = run(block(), inputs)
    np.testing.assert_allclose(y, ge.run(block(), inputs)[0].numpy(), atol=2e-2)
    assert findings == []
    (fused,) = operators(block())
    assert (fused.name, fused.type) == ("conv", "Conv2D")
    assert fused.attrs["_datadump_original_op_names"] == ["conv", "bias", "norm", "scale"]
    assert fused.output_descs[0].attrs["_datadump_origin_name"] == "scale"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("AConv2dMulFusion:off\n", "Conv2D Mul"),
        (json.dumps({"Switch": {"GraphFusion": {"ALL": "off"}}}), "Conv2D BNInfer Mul"),
        (
            json.dumps({"Switch": {"GraphFusion": {"ConvBatchnormFusionPass": "on", "ALL": "off"}}}),
            "Conv2D Mul",
        ),
    ],
)
def test_the_switch_file_turns_off_all_but_mandatory_fusions(tmp_path, text, expected):
    (path := tmp_path / "switch.cfg").write_text(text)
    assert types(block(), {"ge.fusionSwitchFile": str(path)}) == expected


def test_options_turn_fusions_off():
    assert types(block(), {"ge.oo.level": "O1"}) == "Conv2D BNInfer Mul"
    assert types(block(), {"ge.optimizationSwitch": "AConv2dMulFusion:off"}) == "Conv2D Mul"


def test_keeping_one_part_keeps_the_fused_node(tmp_path):
    (path := tmp_path / "keep.txt").write_text("norm")
    (fused,) = operators(block(), {"ge.run.keepDtype": str(path)})
    assert fused.attrs["_npu_precision"] == "hf32"


def test_constants_are_folded_in_their_declared_types():
    x = data("x", [1])
    subject = graph([x], [apply("Mul", x, apply("Sqrt", const(f32([1e8]))))])
    (y,), findings = run(subject, [f32([2])])
    assert (y.item(), findings) == (20000, [])


def test_a_matmul_adds_its_bias_before_it_rounds():
    x = data("x", [1, 2])
    subject = graph([x], [apply("Add", apply("MatMul", x, const(f32([[1], [1]]))), const(f32([-2048])))])
    assert run(subject, [f32([[2048, 1]])])[0][0].item() == 1


def test_layer_norm_survives_one_large_deviation_but_not_a_large_variance():
    values = np.zeros((2, 8), f32)
    values[:, 0] = 400, 4000
    (y,), findings = run(norm(is_centred=True), [values])
    np.testing.assert_allclose(y[:, 0], [7**0.5, 0], atol=2e-3)
    assert [(finding.kind, finding.index) for finding in findings] == [("overflow", (1, 0))]


def test_rms_norm_is_fused_only_on_the_950():
    assert "Square" in types(norm(is_centred=False))
    assert types(norm(is_centred=False), soc="Ascend950PR_9599") == "RmsNorm"


def test_gelu_is_fused():
    assert types(gelu("float32")) == "GeluV2"


def test_the_950_takes_no_scale_for_each_channel_of_nchw():
    assert types(block(), soc="Ascend950PR_9599") == "Conv2D Mul"


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_a_graph_in_a_half_type_is_fused_too(dtype):
    assert types(norm(is_centred=True, dtype=dtype)) == "LayerNorm"
    assert types(gelu(dtype)) == "GeluV2"
    x = data("x", IMAGE, dtype)
    y = apply("Conv2D", x, const(np.ones((2, 2, 1, 1)), dtype), **POINTWISE)
    subject = graph([x], [apply("BNInfer", y, *[const(f32([4, 16]))] * 4, epsilon=0.0)])
    assert types(subject) == "Conv2D"
    # (2 - 4) / 2 * 4 + 4, and (2 - 16) / 4 * 16 + 16
    assert run(subject, [np.ones(IMAGE, dtype)])[0][0][0, :, 0, 0].tolist() == [0, -40]


def test_layer_norm_is_fused_through_a_cast_that_changes_nothing():
    assert types(norm(is_centred=True, has_cast=True)) == "LayerNorm"


def test_layer_norm_is_fused_as_tensorflow_spells_it():
    x, gamma, beta = data("x", [2, 8]), np.linspace(1, 2, 8, dtype=f32), np.linspace(-1, 1, 8, dtype=f32)
    variance = mean(apply("SquaredDifference", x, centre := mean(x)))
    gain = apply("Mul", apply("Rsqrt", apply("Add", variance, const(f32(1e-3)))), const(gamma))
    y = apply("Add", apply("Mul", x, gain), apply("Sub", const(beta), apply("Mul", centre, gain)))
    values = np.eye(2, 8, dtype=f32) * 400
    (result,), findings = run(graph([x], [y]), [values])
    assert (types(graph([x], [y])), findings) == ("LayerNorm", [])
    np.testing.assert_allclose(result, (values - 50) / values[0].std() * gamma + beta, atol=4e-3)


def test_a_switch_or_a_type_that_has_no_effect_is_a_warning(tmp_path):
    (path := tmp_path / "list.cfg").write_text("ConvBatchNormFusionPass:off\nConvConcatFusionPass:off")
    with pytest.warns(ge.GeWarning, match="Did you mean 'ConvBatchnormFusionPass'") as warned:
        run(block(), [random(*IMAGE)], {"ge.fusionSwitchFile": str(path)})
    assert len(warned) == 1
    path.write_text("scale::InputDtype:float32,float32")
    with pytest.warns(ge.GeWarning, match="names 'scale' to no effect: it is fused into 'conv'"):
        compiled(block(), {"ge.customizeDtypes": str(path)})


def uncompiled_trunk(real):
    """The convolutions, pools and residual sums of a compiled ResNet, with BatchNorm and Relu put back."""
    x = data("x", list(real.inputs[0].output_descs[0].shape))
    made = {}
    for node in real.nodes:
        if node.type == "Pooling":
            window = {"ksize": [1, 1, 2, 2], "strides": [1, 1, 2, 2], "data_format": "NCHW"}
            made[node] = apply("MaxPoolV3", made[node.producers[0]], **window)
        elif node.type == "Conv2D":
            image, kernel = (list(desc.origin_shape) for desc in node.input_descs[:2])
            stride = image[2] // node.output_descs[0].origin_shape[2]
            window = {"strides": [1, 1, stride, stride], "pads": [kernel[2] // 2] * 4, "data_format": "NCHW"}
            source, *shortcut = (made.get(each, x) for each in node.producers if each.type != "Const")
            y = apply("Conv2D", source, const(np.ones(kernel, f32)), name=node.name, **window)
            y = apply("BNInfer", y, *[const(np.ones(kernel[0], f32))] * 4, epsilon=1e-5)
            made[node] = last = apply("Relu", apply("Add", y, *shortcut) if shortcut else y)
    return graph([x], [last])


@pytest.mark.corpus
def test_resnet_50_is_compiled_as_atc_compiled_it(corpus):
    real = ge.load(corpus / "graphs/atc_json/resnet50_caffe.json")
    ours = compiled(uncompiled_trunk(real), soc="Ascend310")
    counts, real_counts = (Counter(node.type for node in each.nodes) for each in (ours, real))
    for type, count in {"Conv2D": 53, "BNInfer": 0, "TransData": 2}.items():
        assert counts[type] == real_counts[type] == count
    by_name = {node.name: node for node in ours.nodes}
    for node in (node for node in real.nodes if node.type == "Conv2D"):
        # Most were quantised to int8, whose blocks are wider.
        is_float16 = node.input_descs[0].data_type is ge.DataType.DT_FLOAT16
        for found, expected in zip(by_name[node.name].input_descs[:3], node.input_descs[:3], strict=True):
            assert found.format is expected.format or len(found.shape) == 1, node.name
            if is_float16 or len(found.shape) == 1:
                assert list(found.shape) == list(expected.shape), node.name
            assert found.data_type is expected.data_type or not is_float16, node.name
