import numpy as np

import ge

from ...build import apply, const, data, graph
from .optimised import normal, steps


def _steps(build):
    x = data("x", [2, 3])
    return steps(graph([x], build(x)), [normal(2, 3)])


def test_equal_chains_merge_though_each_has_its_own_constants():
    assert _steps(lambda x: [apply("Exp", apply("Add", x, const(2, "float32"))) for _ in range(3)]) == [
        "Add",
        "Exp",
    ]


def test_merged_outputs_share_no_memory():
    x = data("x", [2])
    first, second = ge.run(graph([x], [apply("Exp", x), apply("Exp", x)]), [normal(2)])
    assert not np.shares_memory(first.numpy(), second.numpy())


def test_attributes_and_constants_tell_nodes_apart_even_by_the_sign_of_zero():
    assert _steps(lambda x: [apply("Muls", x, value=zero) for zero in (0.0, -0.0)]) == ["Muls"] * 2
    assert _steps(lambda x: [apply("Mul", x, const(zero, "float32")) for zero in (0.0, -0.0)]) == ["Mul"] * 2


def test_so_does_an_attribute_that_the_operator_does_not_declare():
    x = data("x", [2, 3, 4])
    outputs = [apply("SoftmaxV2", x, axes=[1]), apply("SoftmaxV2", x, axes=[1])]
    outputs[1].node.set_attr("need_fusion", 1)
    assert steps(graph([x], outputs), [normal(2, 3, 4)]) == ["SoftmaxV2"] * 2


def test_a_node_with_several_outputs_merges_whole():
    def build(x):
        return [(apply("Unpack", x, num=2, outputs=2), slot) for slot in (1, 0)]

    assert _steps(build) == ["Unpack"]
