import numpy as np
import pytest

from ...build import apply, const, data, graph
from .optimised import normal, steps

TUNED = {"ge.run.kernels": "tuned"}


def built(formula, *arrays):
    """The graph whose outputs are `formula` of its inputs, and those inputs."""
    inputs = [data(f"x{index}", array.shape, array.dtype.name) for index, array in enumerate(arrays)]
    return graph(inputs, formula(*inputs)), list(arrays)


def linear(dtype="float32", op="BatchMatMulV2", outputs_sum=False):
    def formula(x, weights, bias, residual):
        total = apply("Add", apply("Add", bias, apply(op, x, weights)), residual, name="sum")
        return [apply("Relu", total), *[total] * outputs_sum]

    arrays = [normal(*shape, dtype=dtype) for shape in [(9, 20), (20, 35), (35,), (9, 35)]]
    arrays[-1][0, :3] = np.nan, np.inf, -np.inf
    return built(formula, *arrays)


@pytest.mark.parametrize("op", ["MatMul", "MatMulV2", "BatchMatMulV2"])
def test_a_matmul_takes_its_bias_its_residual_and_its_relu(op):
    assert steps(*linear(op=op), TUNED) == [f"{op}+Add+Add+Relu"]


@pytest.mark.parametrize(
    ("filter", "groups", "format"),
    [
        ((4, 4, 3, 3), 1, "NCHW"),
        ((4, 2, 3, 3), 2, "NCHW"),
        ((4, 1, 3, 3), 4, "NCHW"),
        ((3, 3, 4, 4), 1, "NHWC"),
    ],
)
def test_a_convolution_takes_its_residual_and_its_relu(filter, groups, format):
    def formula(x, weights):
        y = apply("Conv2D", x, weights, strides=[1] * 4, pads=[1] * 4, groups=groups, data_format=format)
        return [apply("Relu", apply("Add", x, y))]

    assert steps(*built(formula, normal(2, 4, 6, 4), normal(*filter)), TUNED) == ["Conv2D+Add+Relu"]


@pytest.mark.parametrize("shape", [(32, 35), (35, 32)])
def test_a_product_of_few_rows_takes_them_too(shape):
    def formula(x, weights, bias, residual):
        y = apply("MatMul", x, weights, bias, transpose_x2=shape[1] == 32)
        return [apply("Relu", apply("Add", y, residual))]

    assert steps(*built(formula, normal(3, 32), normal(*shape), normal(35), normal(3, 35)), TUNED) == [
        "MatMul+Add+Relu"
    ]


def test_of_two_products_that_are_added_one_takes_the_other():
    def formula(x, first, second):
        return [apply("Add", apply("MatMul", x, first), apply("MatMul", x, second))]

    assert steps(*built(formula, normal(5, 6), normal(6, 7), normal(6, 7, seed=1)), TUNED) == [
        "MatMul",
        "MatMul+Add",
    ]


def test_a_product_with_no_tuned_kernel_still_does_the_fused_work():
    def formula(x, vector, residual):
        return [apply("Relu", apply("Add", apply("BatchMatMul", x, vector), residual))]

    assert steps(*built(formula, normal(5, 6), normal(6), normal(5)), TUNED) == ["BatchMatMul+Add+Relu"]


def test_what_is_read_or_observed_is_still_computed():
    assert steps(*linear(outputs_sum=True), TUNED) == ["BatchMatMulV2+Add+Add", "Relu"]
    assert steps(*linear(), TUNED, observed=["sum"]) == ["BatchMatMulV2+Add", "Add", "Relu"]


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_half_types_round_at_every_node(dtype):
    assert steps(*linear(dtype), TUNED) == ["BatchMatMulV2+Add+Add+Relu"]


@pytest.mark.parametrize("shape", [(5, 1), (3, 1, 1), (1, 5, 7), (3, 1, 7), ()])
@pytest.mark.parametrize("weights", [(6, 7), (3, 6, 7)])
def test_an_operand_may_be_broadcast_in_any_way(shape, weights):
    def formula(x, weights, other):
        y = apply("BatchMatMulV2", x, weights)
        return [apply("Mul", apply("Sigmoid", apply("Sub", other, y)), y)]

    arrays = normal(3, 5, 6), normal(*weights), np.asarray(normal(*shape))
    assert steps(*built(formula, *arrays), TUNED) == ["BatchMatMulV2+Sub+Sigmoid+Mul"]


@pytest.mark.parametrize("shape", [(35,), (7, 5), (1, 5, 7)])
def test_a_reshape_does_not_end_the_epilogue(shape):
    def formula(x, weights, row):
        return [apply("Add", apply("Reshape", apply("MatMul", x, weights), const(shape, "int64")), row)]

    assert steps(*built(formula, normal(5, 6), normal(6, 7), normal(shape[-1])), TUNED) == [
        "MatMul+Reshape+Add"
    ]


def test_a_node_that_makes_the_tensor_larger_is_left():
    def formula(x, weights, batch):
        return [apply("Add", apply("MatMul", x, weights), batch)]

    assert steps(*built(formula, normal(5, 6), normal(6, 5), normal(2, 5, 5)), TUNED) == ["MatMul", "Add"]
