import numpy as np
import pytest

import ge
from ge.session.runner import Runner

from ...build import apply, const, data, graph
from .optimised import normal, plan_of, steps


def _scaled_by_computed_weights(dtype="float32"):
    x = data("x", [-1, 40], dtype)
    weights = apply("Neg", apply("Exp", const(normal(30, 1, 40, dtype=dtype)), name="exp"))
    return graph([x], [apply("Mul", x, weights)])


@pytest.mark.parametrize("dtype", ["float32", "float16"])
def test_a_chain_on_constants_is_computed_once(dtype):
    assert steps(_scaled_by_computed_weights(dtype), [normal(2, 40, dtype=dtype)]) == ["Mul"]


def test_folding_keeps_float64_golden_runs_in_float64():
    assert steps(_scaled_by_computed_weights(), [normal(2, 40)], {"ge.run.float64": "1"}) == ["Mul"]


@pytest.mark.parametrize("options", [{"ge.oo.level": "O1"}, {"ge.oo.constantFolding": "false"}])
def test_options_turn_it_off(options):
    assert steps(_scaled_by_computed_weights(), [normal(2, 40)], options) == ["Exp", "Neg", "Mul"]


def test_an_observed_node_stays():
    assert steps(_scaled_by_computed_weights(), [normal(2, 40)], observed=["exp"]) == ["Exp", "Neg", "Mul"]


def test_shape_computations_fold_once_the_inputs_are_known():
    x = data("x", [-1, -1])
    flipped = apply("ReverseV2", apply("Shape", apply("Exp", x)), const([0], "int32"))
    assert steps(graph([x], [apply("Reshape", x, flipped)]), [normal(2, 3)]) == ["Reshape"]


def test_plans_of_different_shapes_share_a_folded_weight():
    runner = Runner(_scaled_by_computed_weights(), {})
    first, second = (plan_of(runner, [normal(rows, 40)]).constants[0][1].output.value for rows in (1, 2))
    assert first is second


def test_what_depends_on_the_shapes_is_not_shared():
    x = data("x", [-1])
    count = apply("Cast", apply("Shape", x), dst_type=ge.DataType.DT_FLOAT)
    runner = Runner(graph([x], [apply("Mul", const(np.ones(1000), "float32"), count)]), {})
    assert [runner.run([normal(size)])[0].numpy()[-1] for size in (2, 3, 2)] == [2, 3, 2]


def test_a_small_graph_cannot_fold_a_huge_tensor():
    x = data("x", [1])
    filled = apply("Fill", const([3000, 3000], "int64"), const(1, "float32"))
    plan = plan_of(Runner(graph([x], [filled, x]), {}), [normal(1)])
    assert [step.site.node.type for step in plan.steps] == ["Fill"]


def test_a_failure_is_left_to_the_run_and_names_the_node():
    x = data("x", [1])
    picked = apply("GatherElements", const(normal(500)), const(np.full(300, 500)), name="pick")
    runner = Runner(graph([x], [apply("Add", x, picked)]), {})
    plan_of(runner, [normal(1)])
    with pytest.raises(ge.GeError, match=r"node 'pick' \(GatherElements\)"):
        runner.run([normal(1)])


def test_a_folded_output_is_the_callers_own():
    runner = Runner(graph([], [apply("Neg", const(np.ones(500), "float32"))]), {})
    runner.run([])[0].numpy()[:] = 7
    assert (runner.run([])[0].numpy() == -1).all()
