"""The time and the peak memory of a command, run as a process of its own."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

GE_RUN = Path(sys.executable).with_name("ge-run")

# A child's peak starts at its parent's, so the command is started by a small launcher.
_LAUNCHER = """
import os, sys
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print("", usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024), sep="\\n")
sys.exit(os.waitstatus_to_exitcode(status))
"""
_SESSION = """
import sys
import numpy as np
import ge

graph, threads, *files = sys.argv[1:]
session = ge.Session({"ge.run.device": "numpy", "ge.run.threads": threads})
session.add_graph(0, ge.load(graph))
inputs = [np.load(file) for file in files]
for _ in range(3):
    session.run_graph(0, inputs)
"""


class Measurement(NamedTuple):
    stdout: str
    stderr: str
    seconds: float
    peak_bytes: int


def measure(command: Sequence, cwd: str | None = None, statuses: Sequence[int] = (0,)) -> Measurement:
    """Run a command, which must exit with one of `statuses`. This needs a POSIX system."""
    started = time.perf_counter()
    launch = [sys.executable, "-S", "-c", _LAUNCHER, *command]
    finished = subprocess.run(launch, cwd=cwd, capture_output=True, text=True)
    seconds = time.perf_counter() - started
    assert finished.returncode in statuses, finished.stdout + finished.stderr
    stdout, _, peak = finished.stdout.rstrip().rpartition("\n")
    return Measurement(stdout, finished.stderr, seconds, int(peak))


def run_installed(command: Sequence, cwd: Path, **variables: str) -> None:
    """Run a command with bytecode, as an installed package has. A checkout gets it in the first run."""
    environment = {key: value for key, value in os.environ.items() if key != "PYTHONDONTWRITEBYTECODE"}
    subprocess.run(command, cwd=cwd, env=environment | variables, check=True, capture_output=True)


def peak_of_run(graph: Path, inputs: Sequence[np.ndarray], threads: int, *, by_command: bool = False) -> int:
    """The peak bytes of a process that runs a graph file, through a `Session` or the `ge-run` command."""
    with tempfile.TemporaryDirectory() as folder:
        files = [f"{index}.npy" for index in range(len(inputs))]
        for file, array in zip(files, inputs, strict=True):
            np.save(Path(folder, file), array)
        command = [sys.executable, "-c", _SESSION, graph, str(threads), *files]
        if by_command:
            command = [GE_RUN, graph, "-O", f"ge.run.threads={threads}", *(f"-i{file}" for file in files)]
            command += ["-O", "ge.run.kernels=auto"]  # so that runs of any size load the same libraries
        # The first run may have to compile kernels.
        return min(measure(command, folder).peak_bytes for _ in range(2))
