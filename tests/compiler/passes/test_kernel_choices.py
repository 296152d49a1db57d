import numpy as np
import pytest

import ge

from ...build import apply, const, data, graph
from .optimised import normal, steps

TUNED = {"ge.run.kernels": "tuned"}


def convolution(x, filter, pads=(1, 1, 1, 1)):
    fed, attrs = data("x", x.shape), {"strides": [1] * 4, "pads": list(pads), "data_format": "NCHW"}
    return graph(
        [fed], [apply("Neg", apply("Conv2D", fed, const(filter, "float32"), name="conv", **attrs))]
    ), [x]


@pytest.mark.parametrize(
    ("image", "filters", "pads"),
    [
        ((2, 16, 13, 15), 17, (1, 1, 1, 1)),
        ((1, 17, 5, 301), 50, (0, 2, 3, 0)),
        ((1, 390, 14, 14), 101, (1, 0, 0, 1)),
    ],
)
def test_winograd_is_exact_on_small_whole_numbers(image, filters, pads):
    x, filter = np.round(3 * normal(*image)), np.round(3 * normal(filters, image[1], 3, 3))
    for threads in "13":
        assert steps(*convolution(x, filter, pads), {**TUNED, "ge.run.threads": threads}) == ["Conv2D+Neg"]


def test_winograd_rounds_differently_but_no_worse():
    case = convolution(normal(1, 64, 20, 20), normal(32, 64, 3, 3))
    fast, direct, exact = (
        ge.run(*case, options)[0].numpy()
        for options in (TUNED, {**TUNED, "ge.oo.level": "O1"}, {"ge.run.float64": "1"})
    )
    assert 0 < abs(fast - direct).max() < 1e-6 * abs(exact).max()
    assert abs(fast - exact).max() < 1.5 * abs(direct - exact).max()
    assert steps(*case, TUNED, observed=["conv"]) == ["Conv2D", "Neg"]


@pytest.mark.parametrize("value", [np.inf, np.nan, 3e38])
def test_sums_that_are_not_finite_are_computed_directly(value):
    x = normal(1, 16, 13, 13)
    x[0, 3, 12, 11:] = value, -value
    assert steps(*convolution(x, normal(16, 16, 3, 3)), TUNED) == ["Conv2D+Neg"]


def test_a_huge_value_stays_within_its_window():
    x, filter = np.ones((1, 16, 14, 14), np.float32), np.ones((16, 16, 3, 3), np.float32)
    x[0, 0, 6, 7] = 1e30
    (y,) = ge.run(*convolution(x, filter, (0, 0, 0, 0)), TUNED)
    assert (y.numpy() != -16 * 9).sum() == 16 * 9
