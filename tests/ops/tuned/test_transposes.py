import itertools

import numpy as np
import pytest

from ..case import f16, f32, random
from .running import assert_identical, run, tuned_and_reference


@pytest.mark.parametrize("dtype", [np.int8, f16, f32, np.complex64])
def test_tiles_cover_a_matrix_of_odd_size(dtype):
    x = random(531, 803, dtype=dtype, low=-99, high=99)
    (tuned,), _ = tuned_and_reference("Transpose", x, np.int32([1, 0]))
    assert_identical(tuned, x.T)


def test_every_order_of_axes_is_right():
    x = random(7, 1, 41, 29, 35)
    for perm in itertools.permutations(range(5)):
        assert_identical(run("TransposeD", x, perm=list(perm), threads=3)[0], x.transpose(perm))
    assert_identical(run("Permute", x, order=[-1, 2])[0], x.transpose(4, 2, 0, 1, 3))
