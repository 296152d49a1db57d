"""The C++ client: the time to compile a program, and what a run costs beyond the same one from Python."""

import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np

import ge
from ge.cxx.home import compiler

from .harness import OURS, Bench
from .processes import GE_RUN

HERE = Path(__file__).parent
SAMPLE = HERE.parent / "samples/scatter_elements/main.cpp"
BARE = (
    "".join(f"#include <{name}>\n" for name in ("iostream", "map", "vector", "functional"))
    + "int main() {}\n"
)
LARGE = 16 << 20  # floats in 64 MiB


def compiling(bench: Bench, name: str, folder: Path) -> None:
    """The sample with <iostream> and an operator's own header is like the examples that Huawei ships."""
    (folder / "bare.cpp").write_text(BARE)
    extras = ["-include", "iostream", "-include", HERE.parent / "samples/custom_operator/soft_clip.h"]
    commands = {OURS: [GE_RUN, "cxx", SAMPLE, *extras], "bare": [*compiler(), "bare.cpp"]}
    seconds = bench.medians(
        {
            key: lambda call=call: subprocess.run(call, cwd=folder, check=True)
            for key, call in commands.items()
        }
    )
    bench.record(name, seconds[OURS] / seconds["bare"], target=4, at_most=True, seconds=seconds)


@contextmanager
def from_cxx(folder: Path, count: int, threads: int):
    """A function that has a C++ program make one run. Its time includes a round trip to that program."""
    if not (program := folder / "runs").exists():
        subprocess.run([GE_RUN, "cxx", HERE / "cxx_runs.cpp", "-O2", "-o", program], check=True)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen([program, str(count), str(threads)], **pipes) as process:

        def run_once():
            process.stdin.write(b"\n")
            assert process.stdout.read(16) == b"-3\n"

        yield run_once


def from_python(values: np.ndarray, threads: int):
    session, x = ge.Session({"ge.run.device": "numpy", "ge.run.threads": str(threads)}), ge.op.Data()
    session.add_graph(0, ge.Graph().set_inputs([x]).set_outputs([ge.op.Neg().set_input_x(x)]))
    return lambda: session.run_graph(0, [values])


def run(bench: Bench) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        if bench.wants(name := "C++: compiling, time over a bare program"):
            compiling(bench, name, folder)
        if bench.wants(name := "C++: a small RunGraph"):
            with from_cxx(folder, 4, bench.threads) as ours:
                seconds = bench.medians({OURS: ours})
            bench.record(name, seconds[OURS] * 1e3, "ms", target=1, at_most=True)
        if bench.wants(name := "C++: 64 MiB, time over 2 runs and 2 copies"):
            values = np.full(LARGE, 3, np.float32)
            with from_cxx(folder, LARGE, bench.threads) as ours:
                peers = {"Python": from_python(values, bench.threads), "copy": values.copy}
                seconds = bench.medians({OURS: ours, **peers})
            allowed = 2 * seconds["Python"] + 2 * seconds["copy"]
            bench.record(name, seconds[OURS] / allowed, target=1, at_most=True, seconds=seconds)
