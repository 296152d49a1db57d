"""Integer products through BLAS, against Python's own integers."""

import numpy as np
import pytest

from ge.ops.math.matrix import multiply


@pytest.mark.parametrize("dtype", [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)])
@pytest.mark.parametrize("limit", [255, 2**20, 2**64])
@pytest.mark.parametrize("shapes", [((2, 2, 1100), (1100, 3)), ((70,), (70,)), ((2, 0), (0, 3))])
def test_products_are_exact_and_wrap(dtype, limit, shapes):
    rng, info = np.random.default_rng(0), np.iinfo(dtype)
    a, b = (rng.integers(max(info.min, -limit), min(info.max, limit), each, dtype, True) for each in shapes)
    result = multiply(a, b)
    assert result.dtype == ("int32" if info.bits == 8 else dtype)
    difference = np.asarray(result).astype(object) - a.astype(object) @ b.astype(object)
    assert not np.any(difference % 2 ** (8 * result.itemsize))
