import pytest

from ...build import apply, const, data, graph
from .optimised import normal, steps


@pytest.mark.parametrize("flag", [False, True])
def test_a_transposed_weight_is_read_as_it_is_stored(flag):
    x, weight = data("x", [30, 30]), apply("Transpose", const(normal(30, 30)), const([1, 0]))
    y = apply("MatMulV2", x, weight, const(normal(30)), transpose_x2=flag)
    assert steps(graph([x], [y]), [normal(30, 30, seed=1)], tolerance=1e-6) == ["MatMulV2"]


@pytest.mark.parametrize(
    ("perm", "dtype", "expected"),
    [
        ([0, 2, 1], "float32", ["BatchMatMul"]),
        ([2, 1, 0], "float32", ["TransposeD", "BatchMatMul"]),
        ([0, 2, 1], "complex64", ["TransposeD", "BatchMatMul"]),
    ],
)
def test_only_a_swap_of_the_last_two_axes_of_real_factors_folds(perm, dtype, expected):
    x = data("x", [3, 3, 3], dtype)
    values = (normal(3, 3, 3) * (1 + 2j if dtype == "complex64" else 1)).astype(dtype)
    y = apply("BatchMatMul", apply("TransposeD", x, perm=perm), x)
    assert steps(graph([x], [y]), [values], tolerance=1e-6) == expected
