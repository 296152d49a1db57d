import gc
import sys
import tracemalloc
import weakref

import numpy as np

from ge import DataType
from ge.graph.collector import collector_paused
from ge.graph.forking import Lock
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
        sys._clear_type_cache()  # it keeps up to 4,096 names alive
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


def test_the_plans_of_a_float64_session_share_one_copy_of_the_weights():
    x = data("x", [-1, 40])
    runner = Runner(graph([x], [apply("MatMul", x, const(normal(40, 40)))]), {"ge.run.float64": "1"})
    first, second = (plan_of(runner, [normal(rows, 40)]).constants[0][1].output.value for rows in (1, 2))
    assert first.dtype == np.float64
    assert np.shares_memory(first, second)


def test_no_python_code_runs_when_results_and_plans_are_dropped():
    """Python prints an exception from a weakref's callback and goes on, so it would lose a Ctrl-C there."""
    x = data("x", [-1])
    filled = apply("Neg", apply("Fill", apply("Shape", x), const(2, "float32")))
    runner = Runner(graph([x], [apply("Add", x, filled)]), {})
    held = [runner.run([normal(50_000)]), Lock()]
    calls = []
    with collector_paused():
        sys.setprofile(lambda frame, event, _: event == "call" and calls.append(frame.f_code.co_name))
        held.clear()
        runner.plan.cache_clear()
        sys.setprofile(None)
    assert calls == []


def test_the_plans_of_a_convolution_share_one_reordered_filter():
    x, weights = data("x", [-1, 3, 3, 64]), normal(3, 3, 64, 64)
    window = {"strides": [1] * 4, "pads": [0] * 4, "data_format": "NHWC"}
    runner = Runner(graph([x], [apply("Conv2D", x, const(weights), **window)]), {"ge.run.kernels": "tuned"})
    plan_of(runner, [normal(1, 3, 3, 64)])
    tracemalloc.start()
    for batch in range(2, 10):
        plan_of(runner, [normal(batch, 3, 3, 64)])
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < 4 * weights.nbytes
