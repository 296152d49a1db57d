from collections import Counter

import numpy as np
import pytest

import ge
from ge import Format, TensorDesc, op
from ge.compiler.inference import Inference
from ge.graph.node import CONST_TYPES
from ge.session.runner import Runner
from tests.build import apply, const, data, graph
from tests.ops.case import f32, random

from ..running import ORIGIN, compiled, options, run

WINDOW = {"strides": [1] * 4, "pads": [1] * 4, "data_format": "NCHW"}


def network(batch=1):
    x = data("x", [batch, 3, 4, 4])
    first = apply("Conv2D", x, const(random(20, 3, 3, 3), name="w1"), name="first", **WINDOW)
    relu = apply("Relu", first, name="relu")
    second = apply("Conv2D", relu, const(random(20, 1, 3, 3), name="w2"), name="second", groups=20, **WINDOW)
    pooled = apply("GlobalAveragePool", apply("Add", second, relu, name="add"), name="pool")
    flat = apply("Flatten", pooled, name="flat")
    return graph([x], [apply("MatMul", flat, const(random(20, 5), name="w3"), name="product")], "net")


def stored(desc):
    return f"{desc.format.name[7:]} {desc.shape}"


def test_operands_are_blocked_and_converted_only_at_the_edges():
    result = compiled(network())
    assert {node.name: stored(node.output_descs[0]) for node in result.nodes if "trans" not in node.name
            and node.output_descs} == {
        "x": "ND [1, 3, 4, 4]",
        "w1": "FRACTAL_Z [9, 2, 16, 16]",
        "w2": "FRACTAL_Z [18, 1, 16, 16]",
        "w3": "FRACTAL_NZ [1, 2, 16, 16]",
        **dict.fromkeys(["first", "relu", "second", "add"], "NC1HWC0 [1, 2, 4, 4, 16]"),
        "pool": "NC1HWC0 [1, 2, 1, 1, 16]",
        "flat": "ND [1, 20]",
        "product": "FRACTAL_NZ [1, 1, 16, 16]",
    }  # fmt: skip
    assert Counter(node.type for node in result.nodes if "_npu_inserted" in node.attrs) == {
        "Cast": 2,
        "TransData": 4,
    }


def test_the_950_holds_float32_in_blocks_of_eight():
    result = compiled(network(), soc="Ascend950PR_9599", mode=ORIGIN)
    assert result.find_node_by_name("relu").output_descs[0].shape == [1, 3, 4, 4, 8]


@pytest.mark.parametrize("batch", [2, -1])
def test_a_compiled_graph_is_an_ordinary_one_that_saves_loads_and_runs(tmp_path, batch):
    x = random(2, 3, 4, 4)
    (expected,), _ = run(network(batch), [x])
    np.testing.assert_allclose(expected, ge.run(network(batch), [x])[0].numpy(), rtol=1e-2)
    ge.save(compiled(network(batch)), tmp_path / "compiled.air")
    loaded = ge.load(tmp_path / "compiled.air")
    np.testing.assert_array_equal(ge.run(loaded, [x])[0].numpy(), expected)
    np.testing.assert_array_equal(run(loaded, [x])[0][0], expected)


def test_the_logical_shape_follows_a_tensor_whose_size_only_the_run_tells():
    x, ids = data("x", [4, 3]), data("ids", [4], "int32")
    rows = apply("Gather", x, apply("Squeeze", apply("NonZero", ids), axis=[1]))
    product = apply(
        "MatMul", apply("Relu", apply("MatMul", rows, const(np.eye(3, dtype=f32)))), const(f32([[1]] * 3))
    )
    (y,), _ = run(
        graph([x, ids], [product]), [np.arange(12, dtype=f32).reshape(4, 3), np.int32([0, 1, 0, 1])]
    )
    assert y.tolist() == [[12], [30]]


def test_constants_are_converted_once_for_all_input_shapes():
    runner = Runner(network(-1), options())
    graphs = [runner.compile(((ge.DataType.DT_FLOAT, (n, 3, 4, 4), Format.FORMAT_ND),)) for n in (1, 2)]
    first, second = (each.find_node_by_name("w1").attrs["value"].numpy() for each in graphs)
    assert first is second


def test_a_constant_with_readers_in_two_precisions_has_two_forms():
    x, third = data("x", [1, 1]), const(f32([[1 / 3]]), name="third")
    subject = graph([x], [apply("MatMul", x, third), apply("Mul", x, third)])
    outputs, _ = run(subject, [f32([[1]])], mode="allow_fp32_to_fp16")
    assert [y.item() for y in outputs] == [np.float16(1 / 3), f32(1 / 3)]


def test_a_users_transdata_gives_its_origin_back_and_its_readers_the_stored_array():
    x, values = data("x", [1, 3, 1, 2]), random(1, 3, 1, 2)
    blocked = apply("TransData", x, src_format="NCHW", dst_format="NC1HWC0")
    back = apply("TransData", apply("Neg", blocked), src_format="NC1HWC0", dst_format="NHWC")
    packed, dims, plain = ge.run(graph([x], [blocked, apply("Shape", blocked), back]), [values])
    assert (dims.data, packed.get_tensor_desc().origin_shape) == ([1, 1, 1, 2, 16], [1, 3, 1, 2])
    np.testing.assert_array_equal(plain.numpy(), -values.transpose(0, 2, 3, 1))

    fed = op.Data("fed").update_output_desc_y(TensorDesc(dims.data, Format.FORMAT_NC1HWC0))
    cropped = apply("TransData", fed, src_format="NC1HWC0", dst_format="NCHW")
    cropped.update_output_desc_dst(TensorDesc([1, 3, 1, 2], Format.FORMAT_NCHW))
    np.testing.assert_array_equal(ge.run(graph([fed], [cropped]), [packed])[0].numpy(), values)


def test_what_reads_a_users_transdata_sees_the_stored_array_on_the_device_too():
    x = data("x", [1, 3, 2, 2])
    blocked = apply("TransData", x, src_format="NCHW", dst_format="NC1HWC0")
    readers = [apply("Shape", blocked), apply("Mul", blocked, const(range(1, 17), f32))]
    dims, scaled = ge.run(graph([x], readers), [np.ones((1, 3, 2, 2), f32)], options())
    assert dims.data == [1, 1, 2, 2, 16]
    assert scaled.numpy()[0, 0, 1, 1].tolist() == [1, 2, 3] + [0] * 13


@pytest.mark.corpus
def test_the_result_agrees_with_what_ge_compiled(corpus):
    folder = corpus / "graphs" / "ge_proto"
    ours = compiled(ge.load(folder / "hpa_00008_after_infershape.txt"), soc="Ascend310")
    theirs = ge.load(folder / "hpa_00023_mergedComputeGraph.txt")

    def tensors(desc):
        return (desc.data_type, stored(desc), str(desc.origin_shape))

    def convolutions(graph):
        nodes = (node for node in graph.nodes if node.type == "Conv2D")
        return Counter(tuple(map(tensors, node.input_descs[:3] + node.output_descs)) for node in nodes)

    def conversions(graph):
        """GE has not yet folded those of its constants."""

        def is_of_constant(node):
            source = node.inputs[0].node
            return source.type in CONST_TYPES or (source.type == "TransData" and is_of_constant(source))

        nodes = (
            node for node in graph.nodes if node.type in ("Cast", "TransData") and not is_of_constant(node)
        )
        return Counter(
            (node.type, tensors(node.input_descs[0]), tensors(node.output_descs[0])) for node in nodes
        )

    assert convolutions(ours) == convolutions(theirs)
    assert conversions(ours) == conversions(theirs)
    inference = Inference(lenient=True).visit(theirs)
    for node in theirs.nodes:
        if node.type == "TransData":
            assert node not in inference.problems
            assert inference.outputs[node][0].to_desc() == node.output_descs[0]


def test_large_weights_are_transposed_at_compile_time():
    x, weights = data("x", [-1, 512]), random(128, 512, dtype=np.int8).astype(f32)
    transposed = apply("Transpose", const(weights), const(np.int64([1, 0])), name="t")
    runner = Runner(graph([x], [apply("MatMul", x, transposed)]), options())
    first, second = (runner.compile().find_node_by_name("t").attrs["value"] for _ in range(2))
    assert (first.format, first.numpy() is second.numpy()) == (Format.FORMAT_FRACTAL_NZ, True)
    assert runner.run([np.ones((1, 512), f32)])[0].data == [weights.sum(1).tolist()]
