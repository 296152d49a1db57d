"""The values that are drawn."""

from math import inf, nan

import numpy as np
import pytest

from ge.graph import dtypes
from ge.session.drawing import Range, draw

from .tables import cells, outcome


def drawn(dtype, *bounds):
    return draw(np.random.default_rng(0), dtypes.parse(dtype), (4000,), Range(*bounds))


@pytest.mark.parametrize(
    ("dtype", "bounds", "values"),
    [
        ("int8", (-1000, -126), {-128, -127, -126}),
        ("int32", (0.5, 2.5), {1, 2}),
        ("int32", (0.001, 0.01), {0}),
        ("uint8", (-9, -2), {0}),
        ("uint64", (2**64 - 2, inf), {2**64 - 2, 2**64 - 1}),
        ("int4", (6, 99), {6, 7}),
        ("int16", (1, 0, (7,)), {0, 1, 7}),
        ("bool", (-2, 2), {False, True}),
        ("bool", (-9, -2), {True}),
        ("float16", (2048.5, 2055.5), {2050, 2052, 2054}),
        ("bfloat16", (256.5, 261.5), {258, 260}),
        ("float16", (1e9, 1e10), {65504}),
        ("float32", (-inf, -inf), {-inf}),
    ],
)
def test_values_fill_as_much_of_the_range_as_the_type_has(dtype, bounds, values):
    assert set(drawn(dtype, *bounds).tolist()) == values


def test_bounds_that_are_not_finite_appear_among_finite_values():
    values = drawn("float64", -inf, inf, (nan,))
    assert (np.isposinf(values).sum(), np.isneginf(values).sum(), np.isnan(values).sum()) == (1, 1, 1)
    assert np.isnan(drawn("float16", nan, nan)).all()


@pytest.fixture
def saved(tmp_path):
    """The second input of a row that passes."""

    def second(row, dtype):
        assert outcome(row, save=tmp_path).reason is None
        return np.fromfile(tmp_path / "case" / "case_input_1.bin", dtype)

    return second


def test_divisors_are_not_zero(saved):
    assert set(saved(cells("mod", ((99,), (99,)), "int8", ranges=((0, 9), (-1, 1))), "i1")) == {-1, 1}
    assert set(saved(cells("div", ((9,), (9,)), "int8", ranges=((-128, -128), (-1, 0))), "i1")) == {1}


def test_each_coordinate_stays_within_its_own_axis(saved):
    row = cells("gather_nd", ((2, 5), (99, 2)), ("int8", "int32"), ranges=((0, 1), (-3, 50)))
    assert list(map(set, saved(row, "i4").reshape(-1, 2).T)) == [{0, 1}, {0, 1, 2, 3, 4}]


def test_scatters_hit_no_place_twice(saved):
    types = ("float16", "int32", "float16")
    row = cells("scatter_elements", ((6, 3),) * 3, types, attributes={"reduction": "add"}, ranges=(0, 1))
    assert np.sort(saved(row, "i4").reshape(6, 3), 0).T.tolist() == [list(range(6))] * 3
    points = saved(cells("scatter_nd_update", ((2, 3), (6, 2), (6,)), types), "i4").reshape(6, 2)
    assert sorted(map(tuple, points.tolist())) == list(np.ndindex(2, 3))


def test_running_variances_are_not_negative(tmp_path):
    shapes = ((2, 3, 4, 4), *[(3,)] * 4)
    row = cells("batch_norm_v3", shapes, outputs=shapes, input_formats=("NCHW", "ND"), ranges=((-9, -2),))
    assert outcome(row, save=tmp_path).status == "passed"
    variances = np.fromfile(tmp_path / "case" / "case_input_4.bin", np.float32)
    assert variances.min() >= 2
