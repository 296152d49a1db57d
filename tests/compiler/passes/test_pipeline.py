"""All the exact passes together, on graphs that mix constants, repeats, views, state and control edges."""

import numpy as np
import pytest

import ge
from ge import DataType

from ...build import apply, const, data, graph
from .optimised import normal

_SIDE = 17  # so that a matrix is too large for inference to evaluate


def _random_graph(rng):
    x, cache = data("x", [_SIDE, _SIDE]), data("cache", [_SIDE, _SIDE], type="RefData")
    made = [x, cache, const(normal(_SIDE, _SIDE, seed=1)), const(normal(_SIDE, _SIDE, seed=2))]
    recipes = [
        lambda a, b: apply("Add", a, b),
        lambda a, b: apply("Maximum", a, b),
        lambda a, b: apply("Neg", a),
        lambda a, b: apply("Identity", a),
        lambda a, b: apply("Mul", a, const(rng.choice([1, 0.5]), "float32")),
        lambda a, b: apply("Transpose", a, const(rng.permutation(2))),
        lambda a, b: apply("Reshape", apply("Reshape", a, const([-1])), apply("Shape", b)),
        lambda a, b: apply(
            "Cast", apply("Cast", a, dst_type=DataType.DT_FLOAT16), dst_type=DataType.DT_FLOAT
        ),
        lambda a, b: apply("AssignAdd", cache, a),
        lambda a, b: apply("Assign", cache, a),
        lambda a, b: apply("Abs", a).add_control_input(b),
    ]
    for _ in range(40):
        recipe, (first, second) = rng.choice(recipes), rng.integers(len(made), size=2)
        made += [recipe(made[first], made[second]) for _ in range(rng.integers(1, 3))]
    return graph([x, cache], [made[at] for at in rng.integers(len(made), size=12)])


@pytest.mark.parametrize("seed", range(40))
def test_outputs_and_state_are_as_with_no_passes(seed):
    built = _random_graph(np.random.default_rng(seed))

    def outcome(options):
        inputs = [normal(_SIDE, _SIDE, seed=3), normal(_SIDE, _SIDE, seed=4)]
        return [np.asarray(each).tobytes() for each in (*ge.run(built, inputs, options), *inputs)]

    assert outcome({}) == outcome({"ge.oo.level": "O1", "ge.run.kernels": "reference"})
