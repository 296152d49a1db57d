"""Imported models: their error against ONNX Runtime on both devices, and their peak memory.

The memory bound is twice the weights plus the most activations that are live at once. It is compared with a
whole process's peak, and with that peak less the same program's on a tiny model, which measures the
interpreter and its libraries.
"""

import os
import tempfile
import warnings
from pathlib import Path

import numpy as np
import onnx

import ge
from ge.compiler.inference import Inference
from ge.graph import dtypes
from ge.graph.node import CONST_TYPES
from ge.registry import Spec

from .harness import Bench
from .models import MODELS
from .processes import peak_of_run
from .runtimes import ge_run, one_node_model, onnx_runtime

# Without saturation, MiniLM's attention mask becomes -inf in float16, and its outputs NaN.
_SATURATING_NPU = {"ge.run.device": "npu", "ge.run.overflow": "saturate"}


def run(bench: Bench) -> None:
    for name, model in MODELS.items():
        if not bench.wants(name):
            continue
        graph = ge.load(model.path())
        for size in model.sizes:
            inputs, title = list(model.inputs(size).values()), f"{name} {'x'.join(map(str, size))}"
            expected = onnx_runtime(model.path(), inputs, bench.threads)()[0]
            error = _error(ge_run(graph, inputs, bench.threads)()[0], expected)
            bench.record(
                f"{title}, error", error * 1e6, "ppm", target=round(model.tolerance * 1e6), at_most=True
            )
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ge.GeWarning)  # an attention mask overflows float16 by design
            on_npu = ge_run(graph, inputs, bench.threads, _SATURATING_NPU)()[0]
        bench.record(f"{title}, saturating npu error", _error(on_npu, expected) * 100, "%")
        if os.name == "posix":
            _measure_memory(bench, name, graph, model.path(), list(model.inputs().values()))


def _error(actual: ge.Tensor, expected: np.ndarray) -> float:
    """The largest difference, as a share of the largest magnitude."""
    assert actual.numpy().shape == expected.shape
    return np.abs(actual.numpy() - expected).max() / np.abs(expected).max()


def _measure_memory(bench: Bench, name: str, graph: ge.Graph, path: Path, inputs: list[np.ndarray]) -> None:
    weights, activations = _sizes(graph, inputs)
    bound, peak = 2 * weights + activations, peak_of_run(path, inputs, bench.threads)
    # Large enough to load the compiled kernels, as the real models do.
    tiny = [np.ones((512, 512), np.float32)]
    with tempfile.TemporaryDirectory() as folder:
        onnx.save(one_node_model("Softmax", tiny), Path(folder, "tiny.onnx"))
        floor = peak_of_run(Path(folder, "tiny.onnx"), tiny, bench.threads)
    bench.record(f"{name}, memory bound", bound / 2**20, "MiB")
    bench.record(f"{name}, process's peak", peak / 2**20, "MiB")
    bench.record(f"{name}, model's peak over bound", (peak - floor) / bound, target=1, at_most=True)


def _sizes(graph: ge.Graph, inputs: list[np.ndarray]) -> tuple[int, int]:
    """The bytes of the weights, and the most that the other tensors take at once in the model's own order."""
    fed = {
        node: Spec(dtypes.from_numpy(x.dtype), x.shape) for node, x in zip(graph.inputs, inputs, strict=True)
    }
    inference = Inference().visit(graph, fed)
    weights = sum(inference.outputs[node][0].nbytes for node in graph.nodes if node.type in CONST_TYPES)
    nodes = [node for node in graph.nodes if node.type not in CONST_TYPES]
    last_reader = {port: node for node in nodes for port in (*node.inputs, *node.outputs)}
    live, most = {}, 0
    for node in nodes:
        live.update((port, inference[port].nbytes) for port in node.outputs)
        most = max(most, sum(live.values()))
        live = {port: size for port, size in live.items() if last_reader[port] is not node}
    return weights, most
