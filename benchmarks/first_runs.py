"""A whole process on an ONNX model: with an empty kernel cache, with a full one, and in ONNX Runtime."""

import sys
import tempfile
from pathlib import Path

import numpy as np

from .harness import OURS, Bench, Workload, assert_close
from .models import MODELS
from .processes import GE_RUN, run_installed
from .runtimes import ONNX_RUNTIME

_MODEL = MODELS["all-MiniLM-L6-v2"]
_PEER_SCRIPT = """
import sys
import numpy as np
import onnxruntime

options = onnxruntime.SessionOptions()
options.intra_op_num_threads = int(sys.argv[2])
outputs = onnxruntime.InferenceSession(sys.argv[1], options).run(None, dict(np.load("inputs.npz")))
outputs[0].tofile("y.bin")
"""


def run(bench: Bench) -> None:
    for size in ((1, 128), (8, 128)):
        if bench.wants(title := "ge-run on MiniLM {}x{}".format(*size)):
            with tempfile.TemporaryDirectory() as folder:
                np.savez(Path(folder, "inputs.npz"), **_MODEL.inputs(size))
                _time_command(bench, title, Path(folder))
    if bench.wants(name := "ge-run on MiniLM 8x128 with tuned kernels, empty cache over warm"):
        with tempfile.TemporaryDirectory() as folder:
            np.savez(Path(folder, "inputs.npz"), **_MODEL.inputs((8, 128)))
            seconds = bench.medians(_commands(bench, Path(folder), "-O", "ge.run.kernels=auto"), rounds=1)
        bench.record(name, seconds["empty cache"] / seconds["warm"], seconds=seconds)


def _commands(bench: Bench, folder: Path, *flags: str) -> dict[str, Workload]:
    command = [GE_RUN, _MODEL.path(), "-i", "inputs.npz", "-O", f"ge.run.threads={bench.threads}", *flags]
    return {
        "empty cache": lambda: run_installed(command, folder, GE_RUN_CACHE_DIR=tempfile.mkdtemp(dir=folder)),
        "warm": lambda: run_installed(command, folder, GE_RUN_CACHE_DIR=str(folder / "kernels")),
    }


def _time_command(bench: Bench, title: str, folder: Path) -> None:
    script = [sys.executable, "-c", _PEER_SCRIPT, _MODEL.path(), str(bench.threads)]
    times = bench.medians({**_commands(bench, folder), ONNX_RUNTIME: lambda: run_installed(script, folder)})
    (ours,) = folder.glob("ge_dump/*_output_0.bin")
    assert_close(np.fromfile(ours, np.float32), np.fromfile(folder / "y.bin", np.float32), _MODEL.tolerance)
    cold, warm, peer = times.values()
    seconds = {"empty cache": cold, "warm": warm}
    bench.record(f"{title}, empty cache over warm", cold / warm, target=2, at_most=True, seconds=seconds)
    seconds = {OURS: warm, ONNX_RUNTIME: peer}
    bench.record(f"{title}, time over the peer's", warm / peer, target=2.5, at_most=True, seconds=seconds)
