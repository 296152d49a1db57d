import numpy as np
import pytest

import ge
from ge.session.runner import Runner

from ...build import apply, const, data, graph
from .optimised import normal, steps

WEIGHTS = np.round(3 * normal(16, 16))


def layers(x, count=3):
    for _ in range(count):
        x = apply("Relu", apply("Add", apply("MatMul", x, const(WEIGHTS)), const(1, "float32")))
    return x


def chosen_rows(x, flags):
    positions = apply("Reshape", apply("NonZero", flags), const([-1], "int64"))
    return apply("GatherV2", x, positions, const(0, "int64"))


def model(finish=lambda y, first: y):
    x, flags = data("x", (6, 16)), data("flags", (6,), "bool")
    first = layers(chosen_rows(x, flags))
    return graph([x, flags], [finish(layers(first, 1), first), first])


def inputs(*flags):
    return [np.round(3 * normal(6, 16)), np.array(flags, bool)]


def by_numpy(x, flags, count):
    x = x[flags]
    for _ in range(count):
        x = np.maximum(x @ WEIGHTS + 1, 0)
    return x


@pytest.mark.parametrize("kernels", ["auto", "tuned"])
def test_a_region_serves_every_shape_that_the_runs_tell(kernels):
    runner = Runner(model(), {"ge.run.kernels": kernels})
    for flags in ([1, 0, 1, 0, 0, 1], [0] * 6, [1] * 6, [0, 1, 1, 1, 0, 0]):
        given = inputs(*flags)
        for result, count in zip(runner.run(given), (4, 3), strict=True):
            np.testing.assert_array_equal(result.numpy(), by_numpy(*given, count), strict=True)


def test_the_nodes_of_a_region_are_fused():
    ran = []
    Runner(model(), {"ge.run.kernels": "tuned"}).run(inputs(1, 0, 1, 0, 0, 1), [ran.append])
    types = [run.site.node.type for run in ran]
    assert (types.count("_Chain"), types.count("MatMul")) == (4, 0)


def test_a_later_region_reads_the_shapes_of_an_earlier_one():
    def finish(y, first):
        noise = apply("RandomUniform", apply("Shape", y), dtype=ge.DataType.DT_FLOAT, seed=1)
        flat = apply("Reshape", apply("Floor", noise), const([-1], "int64"))
        return layers(apply("Add", apply("Reshape", flat, apply("Shape", first)), y))

    found = steps(model(finish), inputs(0, 1, 1, 0, 1, 0))
    assert found == ["NonZero", "PartitionedCall", "RandomUniform", "PartitionedCall"]


def test_an_observed_node_keeps_the_graph_as_written():
    named = model(lambda y, first: apply("Neg", y, name="last"))
    assert "PartitionedCall" not in steps(named, inputs(1, 1, 0, 0, 0, 0), observed=["last"])


def test_an_error_names_only_the_users_node():
    faulty = model(lambda y, first: apply("Add", y, const(normal(2, 16)), name="sum"))
    assert "PartitionedCall" in steps(faulty, inputs(1, 1, 0, 0, 0, 0))
    with pytest.raises(ge.GeError, match=r"^node 'sum' \(Add\)"):
        ge.run(faulty, inputs(1, 1, 1, 0, 0, 0))
