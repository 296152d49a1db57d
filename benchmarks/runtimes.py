"""ge-run, ONNX Runtime and PyTorch, each as a call with no arguments, on a given number of threads."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

import ge
from ge.es import GraphBuilder, TensorHolder
from ge.es import all as operators

from .harness import Workload

ONNX_RUNTIME, PYTORCH = "ONNX Runtime", "PyTorch"


def graph_inputs(builder: GraphBuilder, arrays: Sequence[Any]) -> list[TensorHolder]:
    """An input `x0`, `x1`, ... for each array."""
    return [
        builder.create_input(at, name=f"x{at}", data_type=ge.Tensor(x).get_data_type(), shape=x.shape)
        for at, x in enumerate(arrays)
    ]


def one_node_graph(type: str, inputs: Sequence[Any], **attrs: Any) -> ge.Graph:
    """A graph of one operator, whose first output is the graph's."""
    builder = GraphBuilder(type)
    result = getattr(operators, type)(*graph_inputs(builder, inputs), **attrs)
    return builder.build_and_reset([result if isinstance(result, TensorHolder) else result[0]])


def one_node_model(type: str, inputs: Sequence[Any], **attrs: Any) -> Any:
    from onnx import helper

    return onnx_model([helper.make_node(type, [f"x{i}" for i in range(len(inputs))], ["y"], **attrs)], inputs)


def onnx_model(nodes: Sequence[Any], inputs: Sequence[Any], initializers: Sequence[Any] = ()) -> Any:
    """An ONNX model of nodes that read `x0`, `x1`, ... and write `y`."""
    from onnx import helper

    declared = [
        helper.make_tensor_value_info(f"x{i}", helper.np_dtype_to_tensor_dtype(array.dtype), array.shape)
        for i, array in enumerate(inputs)
    ]
    graph = helper.make_graph(
        nodes, "bench", declared, [helper.make_empty_tensor_value_info("y")], initializers
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21)], ir_version=10)


def ge_run(graph: ge.Graph, inputs: Sequence[Any], threads: int, options: Mapping[str, str] = {}) -> Workload:
    session = ge.Session({"ge.run.threads": str(threads), "ge.run.device": "numpy", **options})
    session.add_graph(0, graph)
    fed = list(inputs)
    return lambda: session.run_graph(0, fed)


def onnx_runtime(model: Any, inputs: Sequence[Any], threads: int) -> Workload:
    """`model` is a ModelProto or a path."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, 4
    source = model.SerializeToString() if hasattr(model, "SerializeToString") else str(model)
    session = onnxruntime.InferenceSession(source, options, providers=["CPUExecutionProvider"])
    feeds = {declared.name: array for declared, array in zip(session.get_inputs(), inputs, strict=True)}
    return lambda: session.run(None, feeds)


def pytorch(function: Callable[..., Any], inputs: Sequence[Any], threads: int) -> Workload:
    """`function` takes the inputs as tensors, which share their memory."""
    import torch

    torch.set_num_threads(threads)
    torch.set_grad_enabled(False)
    tensors = [torch.from_numpy(np.require(array, requirements="W")) for array in inputs]
    return lambda: function(*tensors)
