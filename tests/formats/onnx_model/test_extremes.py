"""Mappings at the ends of their ranges, against values worked out by hand."""

import numpy as np
import pytest

import ge

from .models import load, one_node

CASES = [
    ("y = Celu <alpha = -0.5> (a)", [np.float32([-1, 2])], [-3.194528, 2]),
    ("y = Celu <alpha = 0.25> (a)", [np.float32([-np.inf, 3e38])], [-0.25, 3e38]),
    ("y = ReduceL2 (a)", [np.int32([30000, 40000])], [50000]),
    ("y = ReduceL2 (a)", [np.int64([3 << 40, 4 << 40])], [5 << 40]),
    ("y = ReduceLogSum (a)", [np.int32([2**30] * 4)], [22]),
    ("t = Cast <to = 10> (a)  y = Softmax (t)", [np.zeros(2**17, np.float32)], 2.0**-17),
    *(
        (
            f'y = BitShift <direction = "{direction}"> (a, b)',
            [type([157] * 3), type([0, 64, 200])],
            [157, 0, 0],
        )
        for direction in ("LEFT", "RIGHT")
        for type in (np.uint8, np.uint16, np.uint32, np.uint64)
    ),
]


@pytest.mark.parametrize(("body", "inputs", "expected"), CASES)
def test_a_result_that_fits_its_type_is_right(body, inputs, expected, tmp_path):
    (y,) = ge.run(load(one_node(body, inputs, 17), tmp_path), inputs)
    np.testing.assert_allclose(y.numpy(), expected, rtol=1e-6)
