"""What the wrapper around every reference kernel checks."""

import numpy as np
import pytest

import ge
from ge import DataType, GeError

from ..build import apply, const, data, graph

INT32 = DataType.DT_INT32


@pytest.mark.parametrize(
    ("finder", "type", "operands", "attrs"),
    [
        ("argmax", "ArgMaxV2", [0], {"dtype": INT32}),
        ("argmax", "ArgMaxD", [], {"dimension": 0}),
        ("argmin", "ArgMin", [0], {"dtype": INT32}),
        ("argmin", "ArgMinWithValue", [], {"dimension": 0}),
        ("argsort", "Sort", [], {}),
        ("argsort", "TopK", [1], {"largest": False}),
        ("argwhere", "NonZero", [], {"dtype": INT32}),
    ],
)
def test_a_position_that_int32_cannot_hold_is_an_error(monkeypatch, finder, type, operands, attrs):
    """numpy is made to find the only element at 2**31, which spares the test gigabytes."""
    find = getattr(np, finder)
    monkeypatch.setattr(np, finder, lambda *args, **kwargs: find(*args, **kwargs) + 2**31)
    monkeypatch.setattr(np, "take_along_axis", lambda values, *_: values)
    x = data("x", [1])
    node = apply(type, x, *(const(each, "int32") for each in operands), name="far", **attrs)
    with pytest.raises(GeError, match=r"'far'.* 2,147,483,648, which does not fit its type, int32"):
        ge.run(graph([x], [(node, 0)]), [np.float32([5])])


@pytest.mark.parametrize("type", ["Shape", "Size"])
def test_a_size_that_int32_cannot_hold_is_an_error(type):
    x = data("x", [2**31, 0] if type == "Shape" else [1])
    source = x if type == "Shape" else apply("BroadcastTo", x, const([2**16, 2**15], "int64"))
    with pytest.raises(GeError, match="does not fit int32"):
        ge.run(graph([x], [apply(type, source)]), [np.zeros(x.node.output_descs[0].shape, np.float32)])
