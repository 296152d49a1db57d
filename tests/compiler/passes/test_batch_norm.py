import numpy as np
import pytest

from ...build import apply, const, data, graph
from .optimised import normal, steps


def _steps(layout, norm, *, bias=True, dtype="float32", also_output=False, variance=1.0, **attrs):
    """Every dim is 4, so that a mistaken axis shows in the values."""
    x, shape = data("x", [4] * 4, dtype), {"strides": [1] * 4, "pads": [2, 1, 2, 1], "data_format": layout}
    added = const(normal(4, dtype=dtype)) if bias else None
    y = apply("Conv2D", x, const(normal(4, 4, 4, 4, dtype=dtype, seed=1)), added, **shape)
    statistics = [normal(4, seed=seed) for seed in (2, 3, 4)] + [np.abs(normal(4, seed=5)) * variance]
    z = apply(norm, y, *(const(each, dtype) for each in statistics), **{"epsilon": 1e-3, **attrs})
    outputs = [(z, 0), y] if also_output else [(z, 0)]
    return steps(graph([x], outputs), [normal(4, 4, 4, 4, dtype=dtype)], tolerance=1e-6)


@pytest.mark.parametrize("bias", [True, False])
def test_it_folds_into_the_convolution(bias):
    assert _steps("NCHW", "BNInfer", bias=bias) == ["Conv2D"]
    assert _steps("NHWC", "BatchNorm", bias=bias, is_training=False) == ["Conv2D"]


@pytest.mark.parametrize(
    ("layout", "norm", "details"),
    [
        ("NHWC", "BNInfer", {}),  # which takes an ND tensor's second axis for its channels
        ("NHWC", "BatchNorm", {"is_training": True}),
        ("NCHW", "BNInfer", {"dtype": "float16"}),
        ("NCHW", "BNInfer", {"also_output": True}),
    ],
)
def test_it_stays_where_folding_would_mean_something_else(layout, norm, details):
    assert _steps(layout, norm, **details) == ["Conv2D", norm]
