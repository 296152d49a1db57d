import numpy as np
import pytest

from ..case import bf16, f16, f32, random
from .running import assert_close, is_tuned, tuned_and_reference

X, LAST, BOTH = random(19, 12, 1001), random(1001, seed=1), random(12, 1001, seed=2)
CHANNELS = random(12), random(12, seed=1)
AT_END = {"begin_norm_axis": -1}


@pytest.mark.parametrize(
    ("op", "inputs", "attrs"),
    [
        ("LayerNorm", [X, LAST, -LAST], AT_END),
        ("LayerNorm", [X + 10_000, LAST, -LAST], AT_END),
        ("LayerNormV3", [X, BOTH, LAST], {"begin_norm_axis": 1}),
        ("LayerNormV3", [X, f32([[2]]), LAST[None, None]], AT_END),
        ("LayerNormV3", [f16(X), LAST, LAST], AT_END),
        ("LayerNormV4", [X, np.int64([1001]), None, LAST], {}),
        ("LayerNormV4", [X, np.int64([12, 1001]), BOTH], {"epsilon": 0.5}),
        ("RmsNorm", [X, BOTH], {}),
        ("AddRmsNorm", [X.astype(bf16), (X * X).astype(bf16), LAST.astype(bf16)], {}),
        ("InstanceNorm", [X, *CHANNELS], {}),
        ("GroupNorm", [X, *CHANNELS], {"num_groups": 3}),
        ("GroupNormV2", [X[..., 0], *CHANNELS], {"num_groups": 2}),
    ],
)
def test_every_output_agrees_with_the_reference(op, inputs, attrs):
    for tuned, reference in zip(*tuned_and_reference(op, *inputs, **attrs), strict=True):
        tolerance = {"float16": 1e-3, "bfloat16": 8e-3}.get(reference.dtype.name, 1e-6)
        assert_close(tuned, reference, tolerance, 1e-6)


def test_a_constant_row_gives_beta_and_a_special_value_spoils_only_its_row():
    x = np.full((4, 1001), 0.1, f32)
    x[1, 1000], x[2, 0] = np.nan, np.inf
    tuned, reference = tuned_and_reference("LayerNorm", x, LAST, BOTH[0], **AT_END)
    np.testing.assert_array_equal(tuned[0][[0, 3]], [BOTH[0]] * 2)
    for pair in zip(tuned, reference, strict=True):
        np.testing.assert_array_equal(*pair)


def test_parameters_that_vary_from_row_to_row_are_left_to_the_reference():
    assert not is_tuned("LayerNorm", X, BOTH, LAST, **AT_END)
