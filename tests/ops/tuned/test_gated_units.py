import numpy as np
import pytest

from ..case import bf16, f32, random
from .running import assert_close, tuned_and_reference


@pytest.mark.parametrize(("dtype", "dim", "rtol"), [(f32, -1, 1e-6), (f32, 0, 1e-6), (bf16, 1, 2**-7)])
def test_swiglu_agrees_with_the_reference(dtype, dim, rtol):
    x = random(40, 50, 38, dtype=dtype, low=-20, high=20)
    x[0, 0, :4] = np.nan, np.inf, -np.inf, -200
    (tuned,), (reference,) = tuned_and_reference("SwiGlu", x, dim=dim)
    assert_close(tuned, reference, rtol)
