"""The minimum of no rows is the declared type's highest value, whichever type a run computes in."""

import numpy as np
import pytest

import ge

from .case import Application


@pytest.mark.parametrize("options", [{}, {"ge.run.float64": "1"}, {"ge.run.device": "npu"}], ids=str)
def test_an_empty_segment_has_the_limit_of_the_declared_type(options):
    node = Application("UnsortedSegmentMin", [np.float16([3]), np.int32([1]), np.int32(2)])
    assert ge.run(node.graph(), node.arrays, options)[0].numpy().tolist() == [65504, 3]
