"""ScatterElements on large tensors."""

import itertools
import json
import os
import statistics
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from .harness import OURS, Bench
from .runtimes import ONNX_RUNTIME, PYTORCH, ge_run, one_node_graph, one_node_model, onnx_runtime, pytorch

CASES = list(itertools.product(["float32", "float16", "complex64"], [0, 1], ["none", "add"]))
SIZES = (4096, 2000)


def inputs_for(dtype, axis, size=SIZES[0]):
    """Data [size, size], and indices and updates [size, size / 4].

    No element is updated twice, since the peers promise no order and could not be checked.
    """
    rng, count = np.random.default_rng(0), size // 4

    def values(*shape):
        parts = rng.random((*shape, 2 if dtype == "complex64" else 1), np.float32)
        return (parts.view(dtype) if dtype == "complex64" else parts.astype(dtype)).reshape(shape)

    places = rng.permuted(np.tile(np.arange(size), (size if axis else count, 1)), axis=1)
    indices = np.ascontiguousarray(places[:, :count] if axis else places.T)
    return [values(size, size), indices, values(size, count)]


def _ours(inputs, axis, reduction, threads):
    return ge_run(one_node_graph("ScatterElements", inputs, axis=axis, reduction=reduction), inputs, threads)


def _torch(inputs, axis, reduction, threads):
    method = "scatter" if reduction == "none" else "scatter_add"
    return pytorch(lambda data, *rest: getattr(data, method)(axis, *rest), inputs, threads)


def _peers(inputs, axis, reduction, threads):
    peers = {PYTORCH: _torch(inputs, axis, reduction, threads)}
    # ONNX Runtime has no complex tensors. It refuses to add float16, and on several threads may then crash.
    if inputs[0].dtype.kind != "c" and (inputs[0].dtype, reduction) != (np.float16, "add"):
        model = one_node_model("ScatterElements", inputs, axis=axis, reduction=reduction)
        peers[ONNX_RUNTIME] = onnx_runtime(model, inputs, threads)
    return peers


def _copy(data, executor, threads):
    """The baseline: copy the data to a new array on every thread, and scatter nothing."""
    y = np.empty_like(data)
    list(executor.map(np.copyto, np.array_split(y, threads), np.array_split(data, threads)))


def _speedup(bench, case, peers_of, name, target, size=SIZES[0]):
    inputs = inputs_for(*case[:2], size)
    arguments = (inputs, *case[1:], bench.threads)
    with ThreadPoolExecutor(bench.threads) as executor:
        baseline = {"memcpy": lambda: _copy(inputs[0], executor, bench.threads)}
        return bench.speedup(name, _ours(*arguments), peers_of(*arguments), target=target, baselines=baseline)


def _name(case):
    return "{}, axis {}, {}".format(*case)


def run(bench: Bench) -> None:
    rows = [
        _speedup(bench, case, _peers, name, 2, size)
        for size, case in itertools.product(SIZES, CASES)
        if bench.wants(name := f"ScatterElements {size}x{size} {_name(case)}")
    ]
    if len(rows) == len(SIZES) * len(CASES):
        mean = statistics.geometric_mean(row.value for row in rows)
        bench.record("ScatterElements, geometric mean", mean, target=4)
        baseline = statistics.geometric_mean(row.seconds["memcpy"] / row.seconds[OURS] for row in rows)
        bench.record("ScatterElements against memcpy alone", baseline)
    if bench.wants(name := "ScatterElements against PyTorch on huge pages"):
        # PyTorch reads the variable once, so it takes a process of its own.
        command = [sys.executable, "-m", __name__, str(bench.threads), str(bench.rounds)]
        environment = {**os.environ, "THP_MEM_ALLOC_ENABLE": "1"}
        output = subprocess.run(
            command, env=environment, check=True, stdout=subprocess.PIPE, text=True
        ).stdout
        measured = json.loads(output.splitlines()[-1])
        rows = [bench.record(label, ratio, seconds=seconds) for label, ratio, seconds in measured]
        bench.record(name, statistics.geometric_mean(row.value for row in rows), target=1.5)


def _against_huge_pages(bench):
    def peers(*arguments):
        return {PYTORCH: _torch(*arguments)}

    rows = [_speedup(bench, case, peers, f"Huge pages: {_name(case)}", None) for case in CASES]
    print(json.dumps([(row.name, row.value, row.seconds) for row in rows]))


if __name__ == "__main__":
    _against_huge_pages(Bench(*map(int, sys.argv[1:])))
