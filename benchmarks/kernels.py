"""Memory-bound kernels: a fused chain, the norms, softmax, reductions, transposes and casts."""

import numpy as np
import torch
from onnx import TensorProto, helper, numpy_helper
from torch.nn import functional

import ge
from ge.es import GraphBuilder
from ge.es import all as operators

from .harness import Bench
from .runtimes import (
    ONNX_RUNTIME,
    PYTORCH,
    ge_run,
    graph_inputs,
    one_node_graph,
    one_node_model,
    onnx_model,
    onnx_runtime,
    pytorch,
)

# Each step is an operator that GE and ONNX name alike, and what it reads: a step, an input or a constant.
CHAIN = [
    ("Mul", "x0", "x1"),
    ("Add", "0", "half"),
    ("Tanh", "1"),
    ("Mul", "2", "x0"),
    ("Neg", "3"),
    ("Exp", "4"),
    ("Add", "5", "x1"),
    ("Mul", "6", "half"),
    ("Relu", "7"),
    ("Sub", "8", "x0"),
]
HALF = np.float32(0.5)


def _chain(bench, name, inputs):
    builder = GraphBuilder("chain")
    x0, x1 = graph_inputs(builder, inputs)
    values = {"x0": x0, "x1": x1, "half": builder.create_scalar_float(float(HALF))}
    nodes = []
    for number, (type, *reads) in enumerate(CHAIN):
        step = str(number)
        values[step] = getattr(operators, type)(*(values[read] for read in reads))
        nodes.append(helper.make_node(type, reads, ["y" if number == len(CHAIN) - 1 else step]))

    def eager(a, b):
        return torch.relu((torch.exp(-(torch.tanh(a * b + 0.5) * a)) + b) * 0.5) - a

    model = onnx_model(nodes, inputs, [numpy_helper.from_array(HALF, "half")])
    _speedup(bench, name, builder.build_and_reset([values[step]]), model, eager, inputs, 2.5)


def _speedup(bench, name, graph, model, eager, inputs, target=None):
    if bench.wants(name):
        peers = {
            ONNX_RUNTIME: onnx_runtime(model, inputs, bench.threads),
            PYTORCH: pytorch(eager, inputs, bench.threads),
        }
        bench.speedup(name, ge_run(graph, inputs, bench.threads), peers, target=target, tolerance=1e-5)


def run(bench: Bench) -> None:
    rng = np.random.default_rng(0)

    def normal(*shape):
        return rng.standard_normal(shape, np.float32)

    def speedup(name, inputs, ours, theirs, eager, target=None):
        graph = one_node_graph(ours[0], inputs, **ours[1])
        _speedup(bench, name, graph, one_node_model(theirs[0], inputs, **theirs[1]), eager, inputs, target)

    if bench.wants(name := "Chain of 10 operators, 16M float32"):
        _chain(bench, name, [normal(1 << 24), normal(1 << 24)])
    x = normal(4096, 1024)
    speedup(
        "LayerNorm 4096x1024",
        [x, normal(1024), normal(1024)],
        ("LayerNormV3", {"begin_norm_axis": -1, "begin_params_axis": -1}),
        ("LayerNormalization", {}),
        lambda x, gamma, beta: functional.layer_norm(x, [1024], gamma, beta),
        target=1.0,
    )
    speedup("Softmax 4096x1024", [x], ("SoftmaxV2", {}), ("Softmax", {}), lambda x: x.softmax(-1), target=0.8)
    speedup("GELU 4096x1024", [x], ("GeluV2", {}), ("Gelu", {}), functional.gelu)
    speedup(
        "Transpose 4096x1024",
        [x],
        ("TransposeD", {"perm": [1, 0]}),
        ("Transpose", {}),
        lambda x: x.T.contiguous(),
    )
    speedup(
        "Cast 4096x1024 to float16",
        [x],
        ("Cast", {"dst_type": ge.DataType.DT_FLOAT16}),
        ("Cast", {"to": TensorProto.FLOAT16}),
        torch.Tensor.half,
        target=1.0,
    )
    speedup(
        "GatherElements 4096x1024",
        [x, rng.integers(0, 1024, x.shape)],
        ("GatherElements", {"dim": 1}),
        ("GatherElements", {"axis": 1}),
        lambda x, index: x.gather(1, index),
        target=1.0,
    )
    for axis in (0, 1):
        node = helper.make_node("ReduceSum", ["x0", "axes"], ["y"], keepdims=0)
        model = onnx_model([node], [x], [numpy_helper.from_array(np.int64([axis]), "axes")])
        graph = one_node_graph("ReduceSumD", [x], axes=[axis])
        name, target = f"ReduceSum 4096x1024, axis {axis}", 1.0 if axis else None
        _speedup(bench, name, graph, model, lambda x, axis=axis: x.sum(axis), [x], target)
