"""The peak memory of a large scatter, as a multiple of its inputs and outputs.

Each figure is one process's peak less that of the same program on a scatter just large enough for
the same kernels, which measures the interpreter and its libraries.
"""

import os
import tempfile
from pathlib import Path

import numpy as np

import ge

from .harness import Bench
from .processes import peak_of_run
from .runtimes import one_node_graph
from .scatter import inputs_for


def _peak(inputs, axis, threads, by_command):
    with tempfile.TemporaryDirectory() as folder:
        ge.save(one_node_graph("ScatterElements", inputs, axis=axis), path := Path(folder, "graph.air"))
        return peak_of_run(path, inputs, threads, by_command=by_command)


def run(bench: Bench) -> None:
    if os.name != "posix":
        return
    for axis in (0, 1):
        large = inputs_for("float32", axis)
        small = [np.zeros((256, 256), array.dtype) for array in large]
        tensors = sum(array.nbytes for array in large) + large[0].nbytes
        for way in ("Session", "ge-run"):
            if bench.wants(name := f"Peak memory over tensors, {way}, axis {axis}"):
                peak, floor = (_peak(each, axis, bench.threads, way == "ge-run") for each in (large, small))
                bench.record(name, (peak - floor) / tensors, target=1.1, at_most=True)
