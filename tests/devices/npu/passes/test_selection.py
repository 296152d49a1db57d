"""Type selection. The expected types are worked out from the 910B's published kernels."""

import numpy as np
import pytest

import ge
from ge import DataType, Input, Output, infer
from ge.compiler.summary import summarise
from ge.devices.npu import NpuDevice
from ge.graph import dtypes
from tests.build import apply, const, data, graph
from tests.ops.case import f32

from ..running import ORIGIN, compiled, run

IMAGE, MIXED = [1, 2, 4, 4], "allow_mix_precision"
POOLING = {"ksize": [1, 1, 2, 2], "strides": [1, 1, 2, 2]}


def selected(inputs, node, **settings):
    """The bits of the float inputs and outputs of `node`, and its engine."""
    nodes = compiled(graph(inputs, [(node, 0)]), **settings).get_all_nodes()
    found = next(each for each in nodes if each.name == node.name)
    connected = [desc for desc, source in zip(found.input_descs, found.inputs, strict=True) if source]
    sides = (
        " ".join(str(dtypes.bits(desc.data_type)) for desc in descs if dtypes.is_float(desc.data_type))
        for descs in (connected, found.output_descs)
    )
    return " > ".join(sides), found.attrs["_npu_engine"]


def ones(*shape):
    return const(np.ones(shape, f32))


def convolution(x):
    return apply("Conv2D", x, ones(2, 2, 1, 1), ones(2), strides=[1] * 4, pads=[0] * 4, data_format="NCHW")


def test_batch_norm_keeps_its_statistics_in_float32():
    x = data("x", IMAGE)
    node = apply("BatchNorm", x, *[ones(2)] * 4, data_format="NCHW", is_training=False)
    assert selected([x], node) == ("16 32 32 32 32 > 16 32 32 32 32 32", "AI Core")


def test_rms_norm_gives_its_statistic_in_float32():
    x = data("x", [2, 4])
    assert selected([x], apply("RmsNorm", x, ones(4))) == ("16 16 > 16 32", "AI Core")


def test_an_operator_with_no_float16_kernel_stays_in_float32():
    x, target = data("x", [2, 4]), data("target", [2], "int32")
    assert selected([x, target], apply("NLLLoss", x, target, ones(4))) == ("32 32 > 32 32", "AI Core")


def test_force_fp32_gives_a_convolution_float16_operands():
    x = data("x", IMAGE)
    assert selected([x], convolution(x), mode="force_fp32") == ("16 16 32 > 32", "AI Core")


def test_an_operator_with_no_float32_kernel_is_narrowed():
    x = data("x", IMAGE)
    assert selected([x], apply("AvgPoolV2", x, **POOLING), mode="allow_fp32_to_fp16") == (
        "16 > 16",
        "AI Core",
    )


def test_a_kept_node_with_no_kernel_runs_as_declared_with_a_finding():
    x = data("x", IMAGE)
    node = apply("AvgPoolV2", x, **POOLING)
    node.set_attr("_keep_dtype", 1)
    assert selected([x], node) == ("32 > 32", "AI CPU")
    (y,), (finding,) = run(graph([x], [node]), [np.full(IMAGE, 1e6, f32)])
    assert (y == 1e6).all()
    assert "no kernel for AvgPoolV2 with float32" in finding.message


def test_the_output_of_a_gray_operator_does_not_follow_its_producer():
    x = data("x", IMAGE)
    node = apply("ResizeBilinearV2", convolution(x), const(np.int32([8, 8])))
    assert selected([x], node, mode=MIXED) == ("16 > 32", "AI Core")


def test_a_gray_operator_looks_through_an_upcast():
    x = data("x", [2], "float16")
    node = apply("Square", apply("Cast", x, dst_type=DataType.DT_FLOAT))
    assert selected([x], node, mode=MIXED)[0] == "16 > 16"
    assert selected([x], node, mode=ORIGIN)[0] == "32 > 32"


@pytest.mark.parametrize(("soc", "expected"), [("Ascend910B2", "32 > 32"), ("Ascend310P3", "16 > 16")])
def test_the_lists_are_the_chips_own(soc, expected):
    x = data("x", IMAGE)
    assert selected([x], apply("Log", convolution(x)), mode=MIXED, soc=soc)[0] == expected


def test_an_operator_that_the_table_lacks_goes_by_its_kind_and_is_listed(scratch_registry):
    ge.reg_op("Twice", Input("x"), Output("y"), infer=infer.like("x"), kind="elementwise")(lambda x: 2 * x)
    x = data("x", [2])
    node = apply("Twice", apply("Relu", x), name="twice")
    assert selected([x], node) == ("16 > 16", "AI Core")
    result = compiled(graph([x], [node]))
    NpuDevice({}).extend_summary(result, summary := summarise(result))
    assert summary["guessed"] == {"Twice": ["twice"]}
