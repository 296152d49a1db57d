"""Real models against ONNX Runtime and PyTorch: warm, on the npu device, in float64, and from cold."""

import json
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np

import ge

from .harness import OURS, Bench, Workload
from .models import MODELS, Model, Size
from .processes import GE_RUN, measure
from .runtimes import ONNX_RUNTIME, PYTORCH, ge_run, onnx_runtime, pytorch

# The title, the model, and the size of its inputs.
_FLOAT_MODELS = [
    ("MiniLM 8x128", "all-MiniLM-L6-v2", (8, 128)),
    ("distilgpt2 1x128", "distilgpt2", (1, 128)),
    ("ViT-base", "vit-base", (1, 3, 224, 224)),
    ("ResNet-50", "resnet-50", (1, 3, 224, 224)),
    ("DINOv2-small 112x112", "dinov2-small", (1, 3, 112, 112)),
    ("Whisper-tiny", "whisper-tiny", (1, 16)),
    ("T5-small 1x22", "t5-small", (1, 22)),
    ("Piper voice", "piper-ljspeech", (1, 80)),
    ("MobileNetV2", "mobilenet-v2", (1, 3, 224, 224)),
    ("UNet 256x256", "unet", (1, 3, 256, 256)),
]
_FORCE_FP16 = {"ge.run.device": "npu", "ge.exec.precision_mode": "force_fp16"}


def run(bench: Bench) -> None:
    speedups = [_time_model(bench, title, MODELS[name], size, 0.7) for title, name, size in _FLOAT_MODELS]
    if None not in speedups:
        bench.record(
            "Geometric mean of the float models, warm", statistics.geometric_mean(speedups), target=1
        )
    _time_model(bench, "MiniLM int8 8x128", MODELS["all-MiniLM-L6-v2-int8"], (8, 128), 0.5)


def _time_model(bench: Bench, title: str, model: Model, size: Size, target: float) -> float | None:
    """Record the rows that are wanted, and return the warm run's speedup if it is one of them."""
    parts = "warm", "npu over numpy", "whole process", "from cold", "float64 over float32"
    rows = [f"{title}, {part}" for part in parts]
    warm, npu, whole, cold, wide = map(bench.wants, rows)
    if not (warm or npu or whole or cold or wide):
        return None
    graph, inputs = ge.load(model.path()), list(model.inputs(size).values())
    ours, speedup = ge_run(graph, inputs, bench.threads), None
    if warm:
        peers = {peer: _load(peer, model, inputs, bench.threads) for peer in _peers(model)}
        speedup = bench.speedup(rows[0], ours, peers, target=target, tolerance=model.tolerance).value
        del peers
    if npu:
        _time_npu(bench, rows[1], ours, ge_run(graph, inputs, bench.threads, _FORCE_FP16))
    if wide and not model.name.endswith("int8"):
        _time_float64(bench, rows[4], ours, ge_run(graph, inputs, bench.threads, {"ge.run.float64": "1"}))
    if whole:
        _time_command(bench, rows[2], ours, graph, inputs)
    if cold:
        ours()  # fills the kernel cache, so that the first run compiles nothing
        _time_cold_starts(bench, rows[3], model, size)
    return speedup


def _peers(model: Model) -> list[str]:
    return [ONNX_RUNTIME, PYTORCH] if model.network else [ONNX_RUNTIME]


def _load(runtime: str, model: Model, inputs: list[np.ndarray], threads: int) -> Workload:
    if runtime == OURS:
        return ge_run(ge.load(model.path()), inputs, threads)
    if runtime == ONNX_RUNTIME:
        return onnx_runtime(model.path(), inputs, threads)
    return pytorch(model.torch_module(), inputs, threads)


def _time_npu(bench: Bench, name: str, numpy: Workload, npu: Workload) -> None:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ge.GeWarning)  # an attention mask overflows float16 by design
        seconds = bench.medians({"npu": npu, "numpy": numpy})
    bench.record(name, seconds["npu"] / seconds["numpy"], target=3, at_most=True, seconds=seconds)


def _time_float64(bench: Bench, name: str, narrow: Workload, wide: Workload) -> None:
    seconds = bench.medians({"float64": wide, "float32": narrow})
    bench.record(name, seconds["float64"] / seconds["float32"], target=2.5, at_most=True, seconds=seconds)


def _time_command(bench: Bench, name: str, ours: Workload, graph: ge.Graph, inputs: list[np.ndarray]) -> None:
    """The seconds that `ge-run model.air` takes beyond one warm run, once its kernels are cached."""
    with tempfile.TemporaryDirectory() as folder:
        ge.save(graph, Path(folder) / "model.air")
        np.savez(Path(folder) / "inputs.npz", **{f"input_{at}": x for at, x in enumerate(inputs)})
        command = [GE_RUN, "model.air", "-i", "inputs.npz"]
        command += ["--device", "numpy", "-O", f"ge.run.threads={bench.threads}"]
        times = []
        for _ in range(4):
            started = time.perf_counter()
            subprocess.run(command, cwd=folder, check=True, capture_output=True)
            times.append(time.perf_counter() - started)
    seconds = {"process": float(np.median(times[1:])), **bench.medians({"warm run": ours})}
    extra = seconds["process"] - seconds["warm run"]
    bench.record(name, extra, "s", target=3, at_most=True, seconds=seconds)


def _time_cold_starts(bench: Bench, name: str, model: Model, size: Size) -> None:
    for runtime in (OURS, *_peers(model)):
        arguments = json.dumps([runtime, model.name, size, bench.threads])
        measured = measure([sys.executable, "-m", __name__, arguments])
        seconds = json.loads(measured.stdout.splitlines()[-1])
        bench.record(f"{name}: {runtime}", measured.peak_bytes / 2**20, "MiB", seconds=seconds)


def _cold_start(runtime: str, name: str, size: Size, threads: int) -> dict[str, float]:
    """In a new process: the seconds to import and load, and those of the first run."""
    model = MODELS[name]
    inputs = list(model.inputs(tuple(size)).values())
    started = time.perf_counter()
    call = _load(runtime, model, inputs, threads)
    loaded = time.perf_counter()
    call()
    return {"load": loaded - started, "first run": time.perf_counter() - loaded}


if __name__ == "__main__":
    print(json.dumps(_cold_start(*json.loads(sys.argv[1]))))
