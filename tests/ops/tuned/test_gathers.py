import numpy as np
import pytest

import ge

from ..case import f16, random
from .running import assert_identical, run, tuned_and_reference

X = random(6, 50, 40)


def ids(*shape, low=0, high=40):
    return random(*shape, dtype=np.int64, low=low, high=high)


@pytest.mark.parametrize(
    ("op", "inputs", "attrs"),
    [
        ("Gather", [f16(X), ids(7, 9, high=6)], {}),
        ("Gather", [X, ids(6, 301, low=-50)], {"batch_dims": -1, "negative_index_support": True}),
        ("GatherV2", [X, np.int32(ids(20, 11)), np.int32(-1)], {}),
        ("GatherV2", [X, ids(6, 211), np.int32([2])], {"batch_dims": 1}),
        ("GatherV2D", [X, ids(333)], {"axis": 1}),
        ("GatherElements", [X, ids(5, 50, 333, low=-40)], {"dim": -1}),
        ("GatherElements", [X, np.int32(ids(4, 333, 40, low=-50))], {"dim": 1}),
        ("GatherElements", [X, ids(33, 50, 40, high=6)], {}),
    ],
)
def test_it_picks_what_the_reference_does(op, inputs, attrs):
    (tuned,), (reference,) = tuned_and_reference(op, *inputs, **attrs)
    assert_identical(tuned, reference)


@pytest.mark.parametrize(
    ("op", "bad", "attrs"),
    [("GatherV2D", -1, {"axis": 1}), ("GatherV2D", 50, {"axis": 1}), ("GatherElements", -51, {"dim": 1})],
)
def test_a_bad_index_is_named(op, bad, attrs):
    indices = ids(6, 9, 40)
    indices[5, 8, 39] = bad
    with pytest.raises(ge.GeError, match=rf"\[5, 8, 39\] is {bad}, but axis 1 of x has 50"):
        run(op, X, indices, threads=3, **attrs)
