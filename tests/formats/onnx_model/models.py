"""Small models in ONNX's text form, and their results by ONNX Runtime."""

import onnx
import onnxruntime
from onnx import helper

import ge

from ...ops.case import Case


def parse(text, opset=17):
    imports = f'"": {opset}, "local": 1, "com.microsoft": 1'
    return onnx.parser.parse_model(f"<ir_version: 10, opset_import: [{imports}]> {text}")


def one_node(body, inputs, opset, declare=lambda shape: shape):
    """A model of the nodes in `body`, with inputs a, b, c... and whichever outputs of y, z, w it sets."""
    names = "abcdefghijkl"[: len(inputs)]
    model = parse(f"g ({', '.join(f'float {name}' for name in names)}) => (float y) {{ {body} }}", opset)
    for entry, x in zip(model.graph.input, inputs, strict=True):
        entry.type.CopyFrom(
            helper.make_tensor_type_proto(helper.np_dtype_to_tensor_dtype(x.dtype), declare(x.shape))
        )
    given = {name for node in model.graph.node for name in node.output}
    del model.graph.output[:]
    model.graph.output.extend(helper.make_empty_tensor_value_info(name) for name in "yzw" if name in given)
    return model


def load(model, folder):
    onnx.save(model, folder / "model.onnx")
    return ge.load(folder / "model.onnx")


def by_onnx_runtime(model, inputs):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    return session.run(None, {entry.name: x for entry, x in zip(session.get_inputs(), inputs, strict=True)})


def check(model, folder, *feeds):
    """The import agrees with ONNX Runtime, and gives the same bytes once saved as a GE graph."""
    graph = load(model, folder)
    ge.save(graph, folder / "model.air")
    saved = ge.load(folder / "model.air")
    for inputs in feeds:
        results = [y.numpy() for y in ge.run(graph, inputs)]
        Case("", [], by_onnx_runtime(model, inputs)).check(results)
        assert [y.numpy().tobytes() for y in ge.run(saved, inputs)] == [y.tobytes() for y in results]
    return graph
