"""The tuned products with quantised weights."""

import numpy as np
import pytest

from tests.ops.case import bf16, f16, f32, random

from .running import assert_identical, tuned_and_reference


@pytest.mark.parametrize("is_transposed", [False, True])
@pytest.mark.parametrize(("rows", "depth", "columns"), [(1, 4, 1), (7, 2052, 1030), (40, 801, 70)])
def test_sums_are_exact(rows, depth, columns, is_transposed):
    x, weight = (
        random(*shape, dtype=np.int8, low=-128, high=128) for shape in ((rows, depth), (depth, columns))
    )
    x[0], weight[:, 0], weight[0, 0] = -127, -127, 2  # an odd sum, in the larger case beyond float32
    inputs = [x, weight.T if is_transposed else weight, f32([1])]
    (y,), _ = tuned_and_reference("QuantBatchMatmulV3", *inputs, dtype=3, transpose_x2=is_transposed)
    np.testing.assert_array_equal(y, x.astype(float) @ weight)


@pytest.mark.parametrize("rows", [2, 19])
@pytest.mark.parametrize("bias", [None, random(70, dtype=np.int32), random(70, dtype=bf16)])
@pytest.mark.parametrize("scales", [1, 70])
def test_scaling_gives_the_bits_of_the_reference(rows, bias, scales):
    x, weight = (random(*shape, dtype=np.int8, low=-128, high=128) for shape in ((rows, 99), (99, 70)))
    row_scale = random(rows)
    row_scale[0] = np.inf
    (y,), (expected,) = tuned_and_reference(
        "QuantBatchMatmulV3", x, weight, random(scales), None, bias, row_scale, dtype=27
    )
    assert_identical(y, expected)


@pytest.mark.parametrize("is_transposed", [False, True])
@pytest.mark.parametrize(("dtype", "is_int4", "group"), [(bf16, False, 0), (f16, False, 32), (f16, True, 16)])
@pytest.mark.parametrize("rows", [3, 40])
def test_each_weight_is_dequantised_as_in_the_reference(is_transposed, dtype, is_int4, group, rows):
    """Each row of `x` picks one row of the weight, so no sum rounds."""
    depth, columns = 408, 88
    x = np.eye(depth, dtype=dtype)[np.linspace(0, depth - 1, rows).astype(int)]
    table = (-(-depth // group), columns) if group else (columns,)
    weight = random(depth, columns, dtype=np.int8, low=-128, high=128)
    stored = weight, random(*table, dtype=dtype), random(*table, dtype=dtype, seed=1)
    weight, scale, offset = (np.ascontiguousarray(each.T if is_transposed else each) for each in stored)
    if is_int4:
        weight = weight[:, ::2].copy().view(np.int32)
    inputs = x, weight, scale, offset, None, None, random(columns, dtype=dtype)
    (y,), (expected,) = tuned_and_reference(
        "WeightQuantBatchMatmulV2", *inputs, transpose_weight=is_transposed, antiquant_group_size=group
    )
    assert_identical(y, expected)
