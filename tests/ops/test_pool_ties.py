"""Which indices a device may give where the largest value of a window occurs twice."""

import numpy as np
import pytest

from ge.compiler.inference import Inference

from .case import Application, f32

# Two windows side by side: the 7s tie within the first, and the last cell is the second's.
ROW = f32([7, 1, 7, 2, 3, 7])
WINDOW = {"ksize": [1, 1, 3, 1], "strides": [1, 1, 3, 1], "padding": "VALID"}


def accepted(application, golden, actual):
    graph = application.graph(lambda array: None)
    site = Inference().visit(graph).sites[graph.outputs[0].node]
    return site.operator.ties(site, {1: golden}, {1: actual}, np.equal)[1].ravel().tolist()


@pytest.mark.parametrize(("first", "kept"), [(2, 2), (1, 0), (5, 0), (-1, 0), (99, 0)])
def test_an_adaptive_pool_may_choose_any_largest_cell_of_its_window(first, kept):
    pool = Application("AdaptiveMaxPool2d", [ROW.reshape(1, 1, 6)], attrs={"output_size": [1, 2]})
    assert accepted(pool, np.int32([[[0, 5]]]), np.int32([[[first, 5]]])) == [kept, 5]


@pytest.mark.parametrize(("first", "kept"), [(4, 4), (2, 0), (10, 0), (5, 0)])
def test_a_flat_argmax_must_also_stay_in_its_channel(first, kept):
    pool = Application("MaxPoolWithArgmax", [ROW.repeat(2).reshape(1, 1, 6, 2)], attrs=WINDOW)
    golden, actual = (np.int64([start, 1, 10, 11]).reshape(1, 1, 2, 2) for start in (0, first))
    assert accepted(pool, golden, actual) == [kept, 1, 10, 11]
