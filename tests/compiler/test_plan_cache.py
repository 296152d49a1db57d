import gc
import sys
import weakref

import numpy as np

from ge import DataType
from ge.graph.collector import collector_paused
from ge.session.runner import Runner

from ..build import apply, const, data, graph
from .passes.optimised import normal, plan_of


def test_runs_with_ever_new_shapes_do_not_grow_memory():
    """Each plan folds a constant of its own, and shares another with the rest."""
    x = data("x", [-1])
    count = apply("Cast", apply("Shape", x), dst_type=DataType.DT_FLOAT)
    weights = apply("Mul", apply("Neg", const(np.ones((300, 1), np.float32))), count)
    runner = Runner(graph([x], [apply("Add", apply("Add", x, x), weights)]), {"ge.run.kernels": "reference"})

    def blocks_after(sizes):
        for size in sizes:
            runner.run([np.zeros(size, np.float32)])
        gc.collect()
        return sys.getallocatedblocks()

    settled = blocks_after(range(1, 50))
    assert blocks_after(range(50, 450)) - settled < 400  # fewer than one object a run


def test_an_evicted_plan_lets_go_of_its_constants_without_the_cycle_collector():
    x = data("x", [-1])
    filled = apply("Fill", apply("Shape", x), const(2, "float32"))
    runner = Runner(graph([x], [apply("Add", x, filled)]), {})
    folded = weakref.ref(plan_of(runner, [normal(1000)]).constants[0][1].output.value)
    with collector_paused():
        for size in range(1, 20):
            runner.run([normal(size)])
        assert folded() is None
