"""The error function is accurate relative to its value, near zero and far into the tail."""

import numpy as np
import pytest
from scipy import special

from ge.ops._shared.error_function import erf, erfc


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_erf_is_within_a_few_roundings(dtype):
    x = np.concatenate([np.linspace(-7, 7, 100_001), np.geomspace(1e-30, 1, 10_001)]).astype(dtype)
    assert erf(x).dtype == dtype
    np.testing.assert_allclose(erf(x), special.erf(x.astype(np.float64)), rtol=4 * np.finfo(dtype).eps)


@pytest.mark.parametrize(
    ("dtype", "end", "rtol"), [(np.float32, 8, 5e-7), (np.float64, 5, 5e-15), (np.float64, 26, 2e-13)]
)
def test_erfc_keeps_its_digits_in_the_tail(dtype, end, rtol):
    x = np.linspace(-end, end, 100_001).astype(dtype)
    np.testing.assert_allclose(erfc(x), special.erfc(x.astype(np.float64)), rtol=rtol)
