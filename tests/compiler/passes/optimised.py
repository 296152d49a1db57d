"""Running a graph with and without the optional passes."""

import numpy as np

import ge
from ge.compiler.chain import Chain
from ge.session import feeding
from ge.session.runner import Runner


def plan_of(runner, inputs):
    return runner.plan(feeding.take(inputs)[1])


def steps(graph, inputs, options=None, observed=(), tolerance=0):
    """The types of the nodes that run, once the results have been found equal to those with no passes.

    Equal means the same bytes, or within `tolerance` of the largest magnitude. `+` joins a chain's members.
    """
    runner = Runner(graph, options or {}, observed=lambda node: node.name in observed)
    expected = ge.run(graph, [x.copy() for x in inputs], {**(options or {}), "ge.oo.level": "O1"})
    for found, wanted in zip(runner.run([x.copy() for x in inputs]), expected, strict=True):
        assert found.get_tensor_desc() == wanted.get_tensor_desc()
        if tolerance:
            bound = tolerance * np.nanmax(np.abs(wanted.numpy()))
            np.testing.assert_allclose(found.numpy(), wanted.numpy(), rtol=0, atol=bound)
        else:
            assert found.numpy().tobytes() == wanted.numpy().tobytes()
    chains = (Chain.of(step.site).sites for step in plan_of(runner, inputs).steps)
    return ["+".join(member.node.type for member in members) for members in chains]


def normal(*shape, dtype="float32", seed=0):
    return np.random.default_rng([seed, *shape]).standard_normal(shape).astype(dtype)
