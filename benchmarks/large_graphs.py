"""What each node costs: to run when its tensors are tiny, and to load and compile among 100,000."""

import gc
import tempfile
import time
from pathlib import Path

import numpy as np

import ge
from ge.es import GraphBuilder
from ge.es.all import Add, Identity, Mul, Tanh

from .harness import Bench
from .runtimes import ONNX_RUNTIME, PYTORCH, ge_run, graph_inputs, onnx_model, onnx_runtime, pytorch

_ADDS = 1000
_SIZES = (10_000, 100_000)
_STAGES = ("load", "compile and first run")
_INPUTS = [np.float32([1, 2, 3, 4]), np.float32([0.5, -0.25, 0.125, 1])]


def run(bench: Bench) -> None:
    if bench.wants(name := "1,000 chained Adds on tiny tensors"):
        _time_adds(bench, name)
    if bench.wants("Time a node, 100,000 nodes over 10,000"):
        _compare_sizes(bench)


def _time_adds(bench: Bench, name: str) -> None:
    from onnx import helper

    builder = GraphBuilder("adds")
    total, term = graph_inputs(builder, _INPUTS)
    for _ in range(_ADDS):
        total = Add(total, term)
    names = ["x0", *(f"sum{index}" for index in range(1, _ADDS)), "y"]
    nodes = [helper.make_node("Add", [names[at], "x1"], [names[at + 1]]) for at in range(_ADDS)]

    def eager(total, term):
        for _ in range(_ADDS):
            total = total + term
        return total

    peers = {
        ONNX_RUNTIME: onnx_runtime(onnx_model(nodes, _INPUTS), _INPUTS, bench.threads),
        PYTORCH: pytorch(eager, _INPUTS, bench.threads),
    }
    bench.speedup(name, ge_run(builder.build_and_reset([total]), _INPUTS, bench.threads), peers, target=1)


def _compare_sizes(bench: Bench) -> None:
    """Linear growth keeps the time for a node the same, and quadratic growth would make it tenfold."""
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder) / f"{size}.air" for size in _SIZES]
        for size, path in zip(_SIZES, paths, strict=True):
            ge.save(_layers(size), path)
        small = np.median([_stages(paths[0]) for _ in range(3)], axis=0)
        large = _stages(paths[1])
    for stage, *times in zip(_STAGES, small, large, strict=True):
        seconds = {f"{size:,} nodes": float(each) for size, each in zip(_SIZES, times, strict=True)}
        growth = (times[1] / _SIZES[1]) / (times[0] / _SIZES[0])
        name = f"Time a node, 100,000 nodes over 10,000: {stage}"
        bench.record(name, growth, target=1.5, at_most=True, seconds=seconds)


def _layers(size: int) -> ge.Graph:
    """A deep graph with work for the passes, and with an input that a fifth of its nodes read."""
    builder = GraphBuilder("layers")
    y, scale = graph_inputs(builder, _INPUTS)
    for layer in range(size // 5):
        bias = builder.create_const_float(_INPUTS[0] / (layer + 1), [4])
        y = Identity(Mul(Tanh(Add(y, bias)), scale))
    return builder.build_and_reset([y])


def _stages(path: Path) -> list[float]:
    gc.collect()
    marks = [time.perf_counter()]
    graph = ge.load(path)
    marks.append(time.perf_counter())
    ge.run(graph, _INPUTS, {"ge.run.device": "numpy"})
    marks.append(time.perf_counter())
    return list(np.diff(marks))
