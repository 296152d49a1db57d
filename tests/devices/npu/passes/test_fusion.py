import json

import numpy as np
import pytest

import ge
from tests.build import apply, const, data, graph
from tests.ops.case import f32, random

from ..running import compiled, run

IMAGE = [1, 2, 3, 3]


def operators(subject, more=(), **short):
    nodes = compiled(subject, more, **short).get_all_nodes()
    return [node for node in nodes if "_npu_engine" in node.attrs and "_npu_inserted" not in node.attrs]


def types(subject, more=(), **short):
    return " ".join(node.type for node in operators(subject, more, **short))


def block():
    """A convolution whose raw output and variance are both far beyond float16."""
    x, filter = data("x", IMAGE), const(random(2, 2, 1, 1) * 4e4)
    y = apply("Conv2D", x, filter, strides=[1] * 4, pads=[0] * 4, data_format="NCHW", name="conv")
    y = apply("Add", y, const(f32([300, -500]).reshape(1, 2, 1, 1)), name="bias")
    statistics = (const(f32(each)) for each in ([1, 2], [0.5, 0], [100, 200], [4e12, 9e12]))
    y = apply("BNInfer", y, *statistics, epsilon=1e-5, name="norm")
    return graph([x], [apply("Mul", const(f32([3, 5]).reshape(2, 1, 1)), y, name="scale")])


def norm(is_centred):
    d = x = data("x", [2, 8])

    def mean(of):
        return apply("ReduceMeanD", of, axes=[1], keep_dims=True)

    if is_centred:
        d = apply("Sub", x, mean(x))
    spread = apply("Sqrt", apply("Add", mean(apply("Square", d)), const(f32(1e-3))))
    return graph([x], [apply("RealDiv", d, spread)])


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
    x = data("x", [4])
    gate = apply("Adds", apply("Erf", apply("RealDiv", x, const(f32(2**0.5)))), value=1.0)
    assert types(graph([x], [apply("Muls", apply("Mul", x, gate), value=0.5)])) == "GeluV2"


@pytest.mark.corpus
def test_each_convolution_of_resnet_50_is_compiled_as_atc_compiled_it(corpus):
    """The compiled model has 53 convolutions with a bias each, and none of the network's BatchNorms."""
    real = ge.load(corpus / "graphs/atc_json/resnet50_caffe.json")
    convolutions = [node for node in real.nodes if node.type == "Conv2D"]
    assert len(convolutions) == 53
    for node in convolutions:
        image, kernel = (list(desc.origin_shape) for desc in node.input_descs[:2])
        x, pads = data("x", image), [0] * 4
        y = apply("Conv2D", x, const(np.ones(kernel, f32)), data_format="NCHW", strides=[1] * 4, pads=pads)
        y = apply("BNInfer", y, *[const(np.ones(kernel[0], f32))] * 4, epsilon=1e-5)
        (ours,) = operators(graph([x], [y]), soc="Ascend310")
        for found, expected in zip(ours.input_descs[:3], node.input_descs, strict=False):
            assert found.format is expected.format or len(found.shape) == 1, node.name
            # Most were quantised to int8, whose blocks are wider.
            if node.input_descs[0].data_type is ge.DataType.DT_FLOAT16 or len(found.shape) == 1:
                assert list(found.shape) == list(expected.shape), node.name
            if node.input_descs[0].data_type is ge.DataType.DT_FLOAT16:
                assert found.data_type is expected.data_type, node.name
