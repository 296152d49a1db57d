"""Ufuncs that write in place or run in bursts give the reference's bytes, and harm no one's array."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import ge
from ge.compiler.ufuncs import UFUNCS
from ge.graph import dtypes
from ge.session.runner import Runner

from ..build import apply, const, data, graph
from .passes.optimised import normal, plan_of

_PLAIN = {"ge.run.kernels": "reference", "ge.oo.level": "O1"}
_UNFUSED = {"ge.oo.level": "O1"}


def _bytes(tensors):
    return [(tensor.shape, tensor.numpy().tobytes()) for tensor in tensors]


@pytest.mark.parametrize(
    ("type", "dtype"), [(type, dtypes.name(dtype)) for type, (_, types) in UFUNCS.items() for dtype in types]
)
def test_each_ufunc_is_its_operator(type, dtype):
    if dtype.startswith("int"):
        values = np.array([0, 1, -7, np.iinfo(dtype).min, np.iinfo(dtype).max], dtype)
    else:
        values = np.array([0, -0.0, -7.3, np.inf, np.finfo(dtype).smallest_subnormal], dtype)
    inputs = [values, values[:, None]][: UFUNCS[type][0].nin]
    nodes = [data(f"x{at}", x.shape, dtype) for at, x in enumerate(inputs)]
    built = graph(nodes, [apply(type, *nodes)])
    assert _bytes(ge.run(built, inputs)) == _bytes(ge.run(built, inputs, _PLAIN))


def _tangle(seed, side):
    """Sums and products that share operands, broadcast, and now and then pass through a view."""
    rng = np.random.default_rng(seed)
    inputs = [normal(side, side), normal(side), normal()]
    nodes = [data(f"x{at}", x.shape) for at, x in enumerate(inputs)]
    made = [*nodes, const(0.5, "float32")]
    for _ in range(60):
        a, b = made[-rng.integers(1, 4)], made[rng.integers(len(made))]
        type = rng.choice(["Add", "Sub", "Mul", "Neg", "Identity"], p=[0.35, 0.3, 0.1, 0.17, 0.08])
        made.append(apply(str(type), a, b))
    return graph(nodes, [made[-1], *(made[at] for at in rng.integers(len(made), size=4))]), inputs


@pytest.mark.parametrize("side", [3, 40])
@pytest.mark.parametrize("seed", range(8))
def test_results_match_and_outlive_later_runs(seed, side):
    built, inputs = _tangle(seed, side)
    runner, fed = Runner(built, _UNFUSED), [x.copy() for x in inputs]
    first = runner.run(fed)
    runner.run([x + np.float32(1) for x in inputs])
    assert _bytes(first) == _bytes(ge.run(built, inputs, _PLAIN))
    assert all(map(np.array_equal, fed, inputs))


def _chain(length, size):
    y = x = data("x", [size])
    for _ in range(length):
        y = apply("Add", y, x)
    return graph([x], [y])


def test_tiny_nodes_become_one_step_that_threads_can_share():
    runner = Runner(_chain(200, 1000), _UNFUSED)
    assert len(plan_of(runner, [normal(1000)]).quick_steps) == 1
    with ThreadPoolExecutor(8) as pool:
        results = pool.map(lambda n: runner.run([np.full(1000, n, np.float32)])[0].numpy(), range(200))
        assert all((y == 201 * n).all() for n, y in enumerate(results))


def test_a_chain_of_larger_nodes_needs_one_buffer(monkeypatch):
    sizes = []
    monkeypatch.setattr(ge.compiler.buffers, "empty", lambda *both: sizes.append(both) or np.empty(*both))
    (y,) = ge.run(_chain(20, 5000), [np.ones(5000, np.float32)], _UNFUSED)
    assert (len(sizes), y.numpy()[-1]) == (1, 21)


def test_a_watcher_sees_each_node_with_its_inputs_intact():
    seen = []
    watchers = [lambda run: seen.extend(x[0] for x in run.inputs[:1])]
    Runner(_chain(3, 5000), _UNFUSED).run([np.ones(5000, np.float32)], watchers)
    assert seen == [1, 2, 3]
