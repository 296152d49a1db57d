"""The tuned product of a few int8 rows."""

import numpy as np
import pytest

from tests.ops.case import f32, random

from .running import tuned_and_reference


@pytest.mark.parametrize("is_transposed", [False, True])
@pytest.mark.parametrize(("rows", "depth", "columns"), [(1, 4, 1), (7, 2052, 1030)])
def test_sums_are_exact(rows, depth, columns, is_transposed):
    x, weight = (
        random(*shape, dtype=np.int8, low=-128, high=128) for shape in ((rows, depth), (depth, columns))
    )
    x[0], weight[:, 0], weight[0, 0] = -127, -127, 2  # an odd sum, in the larger case beyond float32
    inputs = [x, weight.T if is_transposed else weight, f32([1])]
    (y,), _ = tuned_and_reference("QuantBatchMatmulV3", *inputs, dtype=3, transpose_x2=is_transposed)
    np.testing.assert_array_equal(y, x.astype(float) @ weight)
