"""What a run costs beside its kernels: one tiny run, and a whole process."""

import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from .harness import OURS, Bench, assert_close
from .processes import GE_RUN, run_installed
from .runtimes import ONNX_RUNTIME, PYTORCH, ge_run, one_node_graph, one_node_model, onnx_runtime, pytorch

INPUTS = [np.float32([[1, 2, 3, 4, 5]]), np.int64([[1, 3]]), np.float32([[10, 20]])]
SAMPLE = Path(__file__).parent.parent / "samples" / "scatter_elements" / "graph.txt"
# ONNX Runtime has no complex tensors, so it scatters the sample's real parts.
PEER_SCRIPT = """
import sys
import numpy as np
import onnxruntime

prefix = sys.argv[1]
data, updates = (np.fromfile(f"{prefix}_input_{i}.bin", np.complex64).real[None].copy() for i in (0, 2))
indices = np.fromfile(f"{prefix}_input_1.bin", np.int64)[None]
(y,) = onnxruntime.InferenceSession("model.onnx").run(None, {"x0": data, "x1": indices, "x2": updates})
y.tofile("y.bin")
print(y)
"""


def _whole_process(bench, name, model, folder):
    prefix = "tc_ge_irrun_test_scatter_elements"
    (folder / "model.onnx").write_bytes(model.SerializeToString())
    commands = {
        OURS: [GE_RUN, SAMPLE],
        ONNX_RUNTIME: [sys.executable, "-c", PEER_SCRIPT, SAMPLE.with_name(prefix)],
    }
    seconds = bench.medians({who: partial(run_installed, each, folder) for who, each in commands.items()})
    ours = np.fromfile(folder / "ge_dump" / f"{prefix}_output_0.bin", np.complex64)
    assert_close(ours.real, np.fromfile(folder / "y.bin", np.float32))
    bench.record(name, seconds[OURS] / seconds[ONNX_RUNTIME], target=1.5, at_most=True, seconds=seconds)


def run(bench: Bench) -> None:
    model = one_node_model("ScatterElements", INPUTS, axis=1)
    if bench.wants(name := "One run of a 1x5 scatter"):
        bench.speedup(
            name,
            ge_run(one_node_graph("ScatterElements", INPUTS, axis=1), INPUTS, bench.threads),
            {ONNX_RUNTIME: onnx_runtime(model, INPUTS, bench.threads)},
            baselines={PYTORCH: pytorch(lambda data, *rest: data.scatter(1, *rest), INPUTS, bench.threads)},
            target=1,
        )
    if bench.wants(name := "ge-run on the scatter sample, time over the peer's"):
        with tempfile.TemporaryDirectory() as folder:
            _whole_process(bench, name, model, Path(folder))
