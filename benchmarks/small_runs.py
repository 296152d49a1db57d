"""What a run costs beside its kernels: one tiny run, and a whole process."""

import numpy as np

from .contestants import ONNX_RUNTIME, PYTORCH, ge_run, one_node_graph, one_node_model, onnx_runtime, pytorch
from .harness import Bench

INPUTS = [np.float32([[1, 2, 3, 4, 5]]), np.int64([[1, 3]]), np.float32([[10, 20]])]


def run(bench: Bench) -> None:
    model = one_node_model("ScatterElements", INPUTS, axis=1)
    if bench.wants(name := "One run of a 1x5 scatter"):
        bench.race(
            name,
            ge_run(one_node_graph("ScatterElements", INPUTS, axis=1), INPUTS, bench.threads),
            {ONNX_RUNTIME: onnx_runtime(model, INPUTS, bench.threads)},
            beside={PYTORCH: pytorch(lambda data, *rest: data.scatter(1, *rest), INPUTS, bench.threads)},
            target=1,
        )
