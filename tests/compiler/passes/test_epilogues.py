import numpy as np
import pytest

import ge
from ge.graph import Port, dtypes
from ge.registry.nodes import make_node

from .optimised import normal, steps

TUNED = {"ge.run.kernels": "tuned"}
SAME_SIZE = {"strides": [1, 1, 1, 1], "pads": [1, 1, 1, 1], "data_format": "NCHW"}


def built(inputs, *nodes, outputs=()):
    """Each node is its name, its type, the names that it reads and its attributes. The last is an output."""
    graph, ports = ge.Graph("epilogues"), {}
    for index, (name, array) in enumerate(inputs.items()):
        data = make_node("Data", name, attrs={"index": index})
        data.update_output_desc(0, ge.TensorDesc(array.shape, data_type=dtypes.from_numpy(array.dtype)))
        ports[name] = Port(graph.add_node(data))
    for name, type, reads, *attrs in nodes:
        ports[name] = Port(
            graph.add_node(make_node(type, name, [ports[each] for each in reads.split()], *attrs))
        )
    return graph.set_outputs([ports[each] for each in (nodes[-1][0], *outputs)]), list(inputs.values())


def linear(dtype="float32", op="BatchMatMulV2", **options):
    shapes = {"x": (9, 20), "w": (20, 35), "b": (35,), "r": (9, 35)}
    inputs = {name: normal(*shape, dtype=dtype) for name, shape in shapes.items()}
    inputs["r"][0, :3] = np.nan, np.inf, -np.inf
    nodes = ("y", op, "x w"), ("biased", "Add", "b y"), ("sum", "Add", "biased r"), ("out", "Relu", "sum")
    return built(inputs, *nodes, **options)


@pytest.mark.parametrize("op", ["MatMul", "MatMulV2", "BatchMatMulV2"])
def test_a_matmul_takes_its_bias_its_residual_and_its_relu(op):
    assert steps(*linear(op=op), TUNED) == [op]


@pytest.mark.parametrize(("groups", "format"), [(1, "NCHW"), (2, "NCHW"), (4, "NCHW"), (1, "NHWC")])
def test_a_convolution_takes_its_residual_and_its_relu(groups, format):
    x, w = (
        (normal(2, 4, 6, 7), normal(4, 4 // groups, 3, 3))
        if format == "NCHW"
        else (normal(2, 6, 7, 4), normal(3, 3, 4, 4))
    )
    attrs = SAME_SIZE | {"groups": groups, "data_format": format}
    nodes = ("y", "Conv2D", "x w", attrs), ("sum", "Add", "x y"), ("out", "Relu", "sum")
    assert steps(*built({"x": x, "w": w}, *nodes), TUNED) == ["Conv2D"]


def test_of_two_products_that_are_added_one_takes_the_other():
    inputs = {"x": normal(5, 6), "v": normal(6, 7), "w": normal(6, 7, seed=1)}
    nodes = ("first", "MatMul", "x v"), ("second", "MatMul", "x w"), ("sum", "Add", "first second")
    assert steps(*built(inputs, *nodes), TUNED) == ["MatMul", "MatMul"]


def test_a_product_with_no_tuned_kernel_still_does_the_fused_work():
    inputs = {"x": normal(5, 6), "v": normal(6), "r": normal(5)}
    nodes = ("y", "BatchMatMul", "x v"), ("sum", "Add", "y r"), ("out", "Relu", "sum")
    assert steps(*built(inputs, *nodes), TUNED) == ["BatchMatMul"]


def test_what_is_read_or_observed_is_still_computed():
    assert steps(*linear(outputs=["sum"]), TUNED) == ["BatchMatMulV2", "Relu"]
    assert steps(*linear(), TUNED, observed=["sum"]) == ["BatchMatMulV2", "Add", "Relu"]


def test_half_types_round_at_every_node():
    assert len(steps(*linear("float16"), TUNED)) > 1


@pytest.mark.parametrize("other", ["y", "column"])
def test_an_add_of_another_kind_is_left(other):
    inputs = {"x": normal(5, 6), "w": normal(6, 5), "column": normal(5, 1)}
    assert len(steps(*built(inputs, ("y", "MatMul", "x w"), ("sum", "Add", f"y {other}")), TUNED)) == 2
