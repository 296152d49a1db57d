"""Random operators have ONNX's distributions, and each node has a stream of its own."""

import numpy as np
import pytest
from scipy import stats

import ge
from ge.error import UnsupportedError

from .models import load, one_node

X = np.full((50, 80), 0.3, np.float32)


def run(body, folder, *inputs, options=None):
    inputs = list(inputs or [X])
    return [y.numpy() for y in ge.run(load(one_node(body, inputs, 22), folder), inputs, options)]


@pytest.mark.parametrize(
    ("body", "dtype", "distribution"),
    [
        ("RandomNormalLike (a)", "float32", stats.norm()),
        ("RandomNormalLike <mean = 2.0, scale = 3.0, dtype = 10> (a)", "float16", stats.norm(2, 3)),
        ("RandomNormal <shape = [50, 80], scale = 0.5, seed = 0.0> ()", "float32", stats.norm(0, 0.5)),
        ("RandomUniformLike <dtype = 11> (a)", "float64", stats.uniform()),
        ("RandomUniform <shape = [50, 80], low = -1.0, high = 4.0> ()", "float32", stats.uniform(-1, 5)),
        ("RandomUniformLike <low = -3e38, high = 3e38> (a)", "float32", stats.uniform(-3e38, 6e38)),
    ],
)
def test_values_have_the_distribution(body, dtype, distribution, tmp_path):
    (y,) = run(f"y = {body}", tmp_path)
    assert (y.dtype, y.shape) == (dtype, X.shape)
    assert stats.kstest(np.float64(y).ravel(), distribution.cdf).pvalue > 1e-3


def test_bernoulli_and_multinomial_follow_their_probabilities(tmp_path):
    chances = np.float32([0, 0.3, 0.7, 1])
    (y,) = run("y = Bernoulli <dtype = 9> (a)", tmp_path, np.tile(chances, (4000, 1)))
    assert y.dtype == bool
    assert not y[:, 0].any()
    assert y[:, 3].all()
    np.testing.assert_allclose(y.mean(0), chances, atol=0.03)
    (y,) = run("y = Multinomial <sample_size = 4000> (a)", tmp_path, np.log(chances[None, 1:]) + 500)
    assert y.dtype == np.int32
    np.testing.assert_allclose(np.bincount(y[0]) / 4000, chances[1:] / 2, atol=0.03)


@pytest.mark.parametrize(("is_training", "kept"), [(True, 0.25), (False, 1)])
def test_dropout_scales_what_it_keeps(is_training, kept, tmp_path):
    y, mask = run("y, z = Dropout (a, b, c)", tmp_path, X, np.array(0.75, "f"), np.array(is_training))
    assert mask.mean() == pytest.approx(kept, abs=0.03)
    np.testing.assert_array_equal(y, X * mask / np.float32(kept), strict=True)


@pytest.mark.parametrize(
    ("first", "second", "are_equal"),
    [("", "", False), ("<seed = 0.0>", "<seed = 0.0>", True), ("<seed = 0.25>", "<seed = 0.5>", False)],
)
def test_only_equal_seeds_give_equal_values(first, second, are_equal, tmp_path):
    body = f"y = RandomNormalLike {first} (a)  z = RandomNormalLike {second} (a)"
    y, z = run(body, tmp_path)
    assert np.array_equal(y, z) == are_equal
    np.testing.assert_array_equal(run(body, tmp_path), [y, z])


@pytest.mark.parametrize("type", ["RandomNormalLike", "RandomUniformLike", "Bernoulli"])
def test_golden_data_in_float64_has_the_same_draws(type, tmp_path):
    (y,), (wide,) = (run(f"y = {type} (a)", tmp_path, options=each) for each in ({}, {"ge.run.float64": "1"}))
    np.testing.assert_allclose(wide, y, atol=1e-5)


def test_a_draw_in_a_loop_is_refused(tmp_path):
    body = """n = Constant <value_int = 2> ()
        y = Loop (n, "", a) <body = b (int64 t, bool c, float[A, B] v) => (bool d, float[A, B] o) {
        d = Identity (c)  o = RandomNormalLike (v) }>"""
    with pytest.raises(UnsupportedError, match="the same values in every iteration"):
        run(body, tmp_path)
