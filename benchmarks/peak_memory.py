"""The peak memory of a large scatter, as a multiple of its inputs and outputs.

Each figure is one process's peak less that of the same program on a scatter just large enough for
the same kernels, which stands for the interpreter and its libraries.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import ge

from .contestants import one_node_graph
from .harness import Bench
from .scatter import inputs_for

LIBRARY = """
import sys
import numpy as np
import ge

session = ge.Session({"ge.run.threads": sys.argv[1]})
session.add_graph(0, ge.load("graph.air"))
inputs = [np.load(f"{index}.npy") for index in range(3)]
for _ in range(3):
    session.run_graph(0, inputs)
"""
# A child starts with its parent's peak, so a small process stands between.
LAUNCHER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024))
"""


def _peak(command, inputs, axis):
    with tempfile.TemporaryDirectory() as folder:
        ge.save(one_node_graph("ScatterElements", inputs, axis=axis), Path(folder, "graph.air"))
        for index, array in enumerate(inputs):
            np.save(Path(folder, f"{index}.npy"), array)
        launch = [sys.executable, "-c", LAUNCHER, *command]
        # The first run may have to compile.
        return min(int(subprocess.check_output(launch, cwd=folder)) for _ in range(2))


def run(bench: Bench) -> None:
    if os.name != "posix":
        return
    commands = {
        "Session": [sys.executable, "-c", LIBRARY, str(bench.threads)],
        "ge-run": [
            *(Path(sys.executable).with_name("ge-run"), "graph.air", "-O", f"ge.run.threads={bench.threads}"),
            *(word for index in range(3) for word in ("-i", f"{index}.npy")),
        ],
    }
    for axis in (0, 1):
        large = inputs_for("float32", axis)
        small = [np.zeros((256, 256), array.dtype) for array in large]
        tensors = sum(array.nbytes for array in large) + large[0].nbytes
        for way, command in commands.items():
            if bench.wants(name := f"Peak memory over tensors, {way}, axis {axis}"):
                above = _peak(command, large, axis) - _peak(command, small, axis)
                bench.record(name, above / tensors, target=1.1, at_most=True)
