"""The metrics agree with msaccucmp on ordinary data, and see what it overlooks."""

import json
import math

import ml_dtypes
import numpy as np
import pytest
from scipy import spatial, stats

import ge
from ge.accuracy.reading.logical import BLOCK

COLUMNS = {
    "CosineSimilarity": "cosine_similarity",
    "MaxAbsoluteError": "max_absolute_error",
    "AccumulatedRelativeError": "accumulated_relative_error",
    "RelativeEuclideanDistance": "relative_euclidean_distance",
    "KullbackLeiblerDivergence": "kl_divergence",
    "MeanAbsoluteError": "mean_absolute_error",
    "RootMeanSquareError": "root_mean_square_error",
    "MaxRelativeError": "max_relative_error",
    "MeanRelativeError": "mean_relative_error",
}


def metrics(actual, golden):
    return ge.compare(actual, golden, kl=True).tensors[0].verdict.metrics


@pytest.mark.corpus
def test_they_agree_with_msaccucmp_on_ordinary_data(corpus):
    document = json.loads((corpus / "metrics.json").read_text())
    blind_spots = document["notes"][-1].rpartition(": ")[2].rstrip(".").split(", ")
    # Where the tool's answer is only that a NaN or an infinity was there, or that nothing was.
    unscored = ["empty", "nan_in_actual", "inf_in_actual"]
    cases = [case for case in document["cases"] if case["name"] not in blind_spots + unscored]
    assert len(cases) >= 15
    for case in cases:
        found = metrics(
            *(np.array(case[side]["values"], case[side]["dtype"]) for side in ("actual", "golden"))
        )
        for column, name in COLUMNS.items():
            expected = pytest.approx(float(case["results"][column]), rel=2e-6, abs=2e-6, nan_ok=True)
            assert getattr(found, name) == expected, (case["name"], column)
        spreads = (found.actual_mean, found.actual_std), (found.golden_mean, found.golden_std)
        assert (
            ",".join(f"({mean:.3f};{std:.3f})" for mean, std in spreads)
            == case["results"]["StandardDeviation"]
        )


def test_blocks_add_up_to_the_whole():
    random = np.random.default_rng(0)
    golden = random.normal(1e7, 1, 2 * BLOCK + 77)
    actual = golden + random.normal(0, 0.1, golden.size)
    found, error = metrics(actual, golden), np.abs(actual - golden)
    p, q = (np.maximum((x - x.min()) / np.ptp(x), 2**-23) for x in (actual, golden))
    expected = {
        "cosine_similarity": 1 - spatial.distance.cosine(actual, golden),
        "relative_euclidean_distance": np.linalg.norm(error) / np.linalg.norm(golden),
        "root_mean_square_error": np.sqrt(np.mean(error**2)),
        "mean_absolute_error": error.mean(),
        "accumulated_relative_error": (error / golden).sum(),
        "actual_std": actual.std(),
        "golden_mean": golden.mean(),
        "kl_divergence": stats.entropy(p, q),
    }
    assert {name: getattr(found, name) for name in expected} == pytest.approx(expected, rel=1e-7)


def test_the_blind_spots_are_seen():
    assert metrics(np.float32([1, 2]), np.float32([0, 0])).relative_euclidean_distance == math.inf
    assert metrics(np.float32([9, 2]), np.float32([0, 2])).max_relative_error == 1
    assert metrics(np.float32([9, 0]), np.float32([0, 0])).errors_at_zero == 1
    assert metrics(np.float32([5]), np.float32([-3])).cosine_similarity == -1
    assert metrics(np.complex64([1 + 1j]), np.complex64([1 - 5j])).max_absolute_error == 6
    assert metrics(np.float32([1, np.nan, 4]), np.float32([1, np.nan, 3])).mean_absolute_error == 0.5
    assert metrics(np.bool_([1, 0]), np.bool_([1, 1])).mean_absolute_error == 0.5


@pytest.mark.skipif(np.finfo(np.longdouble).maxexp <= 1024, reason="long double is no wider than float64")
@pytest.mark.parametrize("scale", [1e-200, 1e-20, 1e20, 1e200])
def test_the_scale_of_the_values_does_not_matter(scale):
    found = metrics(np.float64([3, 4]) * scale, np.float64([4, 3]) * scale)
    assert found.cosine_similarity == pytest.approx(24 / 25)
    assert found.relative_euclidean_distance == pytest.approx(math.sqrt(2) / 5)


@pytest.mark.parametrize(
    "dtype",
    [np.float16, np.float32, np.float64, ml_dtypes.bfloat16, ml_dtypes.float8_e5m2, ml_dtypes.float4_e2m1fn],
)
def test_ulp_distance_counts_the_values_between(dtype):
    tiny, eps = (float(getattr(ml_dtypes.finfo(dtype), name)) for name in ("smallest_subnormal", "eps"))
    for actual, golden, steps in [
        (1 + 2 * eps, 1, 2),
        (-1, -1 - eps, 1),
        (-tiny, 2 * tiny, 3),
        (0.0, -0.0, 0),
    ]:
        assert metrics(np.array([actual, 1], dtype), np.array([golden, 1], dtype)).max_ulp_distance == steps
