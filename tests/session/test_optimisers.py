"""Optimisers keep their state between runs, in Variables and in RefData."""

import numpy as np
import pytest

import ge
from tests.build import apply, const, data


def adam_step(state, gradient):
    """With both betas 0.5 and no bias correction, var -= m / sqrt(v)."""
    return apply("ApplyAdam", *state, *(const(x, "float32") for x in (0, 0, 1, 0.5, 0.5, 0)), gradient)


@pytest.fixture(params=["numpy", "npu"])
def session(request):
    with ge.Session({"ge.run.device": request.param}) as session:
        yield session


@pytest.mark.parametrize("type", ["Variable", "RefData"])
def test_slots_carry_over_and_a_failed_run_changes_none(session, type):
    def state():
        return [data(name, [1], "float32", type=type) for name in ("var", "m", "v")]

    arrays = [np.float32([4097]), np.float32([0]), np.float32([4])] if type == "RefData" else []
    if type == "Variable":
        first = (
            apply("Assign", x, const([at], "float32")) for x, at in zip(state(), (4097, 0, 4), strict=True)
        )
        session.add_graph(0, ge.Graph().set_targets(list(first)))
        session.run_graph(0, [])
        session.add_graph(2, ge.Graph().set_outputs(state()))
    held, gradient, index = state(), data("gradient", [1]), data("index", [1], "int32")
    picked = apply("GatherV2", adam_step(held, gradient), index, const(0, "int32"))
    session.add_graph(1, ge.Graph().set_inputs([*held[: len(arrays)], gradient, index]).set_outputs([picked]))

    def step(at):
        session.run_graph(1, [*arrays, np.float32([2]), np.int32([at])])

    step(0)
    with pytest.raises(ge.GeError, match="is 5"):
        step(5)
    step(0)
    final = arrays or [tensor.numpy() for tensor in session.run_graph(2, [])]
    assert [x.item() for x in final] == [4097 - 1 / 2 - 1.5 / 2, 1.5, 4]
