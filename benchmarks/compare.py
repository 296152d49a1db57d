"""`ge-run compare` beside Huawei's `msaccucmp compare`: time, memory, and memory at ten times the size."""

import json
import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from .harness import OURS, Bench
from .processes import measure

PEER = "msaccucmp"
ELEMENTS = 64 << 20  # 256 MiB of float32
_BUILD = Path(__file__).resolve().parent.parent / "build"
_PIECE = 1 << 20
_STATUSES = (0, 1)  # 1 means that the files differ
_ROUNDS = 3  # the peer takes seconds and gigabytes for each


def run(bench: Bench) -> None:
    _BUILD.mkdir(exist_ok=True)
    # Not the system's scratch folder, which may be held in memory.
    with tempfile.TemporaryDirectory(dir=_BUILD) as folder:
        files = [Path(folder, "actual.npy"), Path(folder, "golden.npy")]
        ours = [sys.executable, "-c", "from ge.cli.main import main; main()", "compare", *files, "--json"]
        peak = None
        for name, noise in (("that agree", 1e-6), ("that differ everywhere", 1e-2)):
            if bench.wants(name := f"Two 256 MiB files {name}"):
                _write_pair(files, ELEMENTS, noise)
                peak = _speedup(bench, name, ours, [*_peer(), "compare", "-m", files[0], "-g", files[1]])
        if bench.wants(name := "Peak memory at 2.5 GiB over that at 256 MiB"):
            _write_pair(files, ELEMENTS, 1e-2)
            peak = peak or measure(ours, statuses=_STATUSES).peak_bytes
            _write_pair(files, 10 * ELEMENTS, 1e-2)
            measured = measure(ours, statuses=_STATUSES)
            assert json.loads(measured.stdout)["tensors"][0]["count"] == 10 * ELEMENTS
            seconds = {OURS: measured.seconds}
            bench.record(name, measured.peak_bytes / peak, target=1.05, at_most=True, seconds=seconds)


def _speedup(bench: Bench, name: str, ours: list, peer: list) -> int:
    """Record the ratio of the times and both peaks, and return ge-run's peak."""
    rounds = [
        {who: measure(command, statuses=_STATUSES) for who, command in ((OURS, ours), (PEER, peer))}
        for _ in range(min(bench.rounds, _ROUNDS))
    ]
    _check_agreement(rounds[0][OURS].stdout, rounds[0][PEER].stdout + rounds[0][PEER].stderr)
    seconds = {who: statistics.median(each[who].seconds for each in rounds) for who in (OURS, PEER)}
    peaks = {who: max(each[who].peak_bytes for each in rounds) for who in (OURS, PEER)}
    bench.record(name, seconds[PEER] / seconds[OURS], target=3, seconds=seconds)
    bench.record(f"{name}, peak memory", peaks[OURS] / 2**20, "MiB", target=300, at_most=True)
    bench.record(f"{name}, peak memory of {PEER}", peaks[PEER] / 2**20, "MiB")
    return peaks[OURS]


def _check_agreement(ours: str, theirs: str) -> None:
    """The peer prints a line of names and a line of values, of which the second is the greatest error."""
    values = re.search(r"CosineSimilarity.*\n(.*)", theirs)
    assert values, f"{PEER} printed no metrics: {theirs}"
    greatest = float(re.findall(r"\d+\.\d{6}", values[1])[1])
    metrics = json.loads(ours)["tensors"][0]["metrics"]
    assert abs(metrics["max_absolute_error"] - greatest) < 1e-6, (metrics, values[1])


def _peer() -> list:
    """It pins its own dependencies, so it gets an environment of its own."""
    environment = _BUILD / PEER
    python, pattern = environment / "bin" / "python", f"lib/*/site-packages/msprobe/{PEER}/{PEER}.py"
    if not any(environment.glob(pattern)):
        subprocess.run([sys.executable, "-m", "venv", environment], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", "mindstudio-probe==26.2.0"], check=True)
    return [python, next(environment.glob(pattern))]


def _write_pair(files: list[Path], count: int, noise: float) -> None:
    random = np.random.default_rng(0)
    values, errors = random.standard_normal((2, _PIECE), np.float32)
    with files[0].open("wb") as actual, files[1].open("wb") as golden:
        for file in (actual, golden):
            header = {"descr": "<f4", "fortran_order": False, "shape": (count // 4096, 4096)}
            np.lib.format.write_array_header_1_0(file, header)
        for piece in range(count // _PIECE):
            golden.write((rolled := np.roll(values, piece)).data)
            actual.write((rolled + np.float32(noise) * errors).data)
