import numpy as np
import pytest

from ...build import apply, const, data, graph
from .optimised import normal, steps

SPACE = [0, 0, 0, 0, 1, 2, 0, 3]


def _steps(paddings, fill=None, convolution=None, **attrs):
    """Every dim is 4, so that a mistaken axis shows in the values."""
    x = data("x", [4] * 4)
    padded = apply("PadV3", x, const(paddings), None if fill is None else const(np.float32(fill)), **attrs)
    attrs = {"strides": [1] * 4, "pads": [1, 0, 2, 0], "data_format": "NCHW", **(convolution or {})}
    y = apply("Conv2D", padded, const(normal(4, 4, 4, 4, seed=1)), **attrs)
    return steps(graph([x], [y]), [normal(4, 4, 4, 4)], tolerance=1e-6)


def test_zeros_around_an_image_join_the_convolutions_own():
    assert _steps(SPACE) == _steps(SPACE, 0) == ["Conv2D"]
    assert _steps([0, 0, 1, 0, 0, 0, 2, 3], paddings_contiguous=False) == ["Conv2D"]
    assert _steps([0, 0, 1, 2, 0, 3, 0, 0], convolution={"data_format": "NHWC"}) == ["Conv2D"]


@pytest.mark.parametrize(
    ("paddings", "details"),
    [
        (SPACE, {"fill": 1}),
        (SPACE, {"mode": "edge"}),
        (SPACE, {"convolution": {"pads": [-1] * 4}}),
        ([0, 0, 0, 0, -1, 2, 0, 3], {}),
        ([1, 0, 0, 0, 1, 2, 0, 3], {}),
    ],
)
def test_any_other_padding_stays(paddings, details):
    assert _steps(paddings, **details) == ["PadV3", "Conv2D"]
