import pytest

from ge.compiler.origins import at_node, origins_of
from ge.session.runner import Runner

from ..build import apply, const, data, graph
from .passes.optimised import normal, plan_of


def transposes(x):
    for name, order in zip("abc", ([1, 2, 0], [1, 2, 0], [0, 2, 1]), strict=True):
        x = apply("Transpose", x, const(order), name=name)
    return x


def rectified_product(x):
    return apply("Relu", apply("BatchMatMul", x, x, name="a"), name="b")


def chain(x):
    return apply("Abs", apply("Neg", x, name="a"), name="b")


@pytest.mark.parametrize(
    ("build", "names", "blamed"),
    [
        (transposes, "cba", "'c' (Transpose)"),
        (rectified_product, "ba", "'b' (Relu)"),
        (chain, "ba", "'b' (Abs)"),
    ],
)
def test_a_node_that_a_pass_made_stands_for_the_users_nodes(build, names, blamed):
    x = data("x", [4, 4, 4])
    (step,) = plan_of(Runner(graph([x], [build(x)]), {"ge.run.kernels": "tuned"}), [normal(4, 4, 4)]).steps
    assert [node.name for node in origins_of(step.site.node)] == list(names)
    assert str(at_node(step.site.node, ValueError("no"))) == f"node {blamed}: ValueError: no"
