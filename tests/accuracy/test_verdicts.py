"""What passes and what fails, and what is said about it."""

import json

import ml_dtypes
import numpy as np
import pytest

import ge
from ge.accuracy.reading.logical import BLOCK
from tests.dumps import fractal_nz, nc1hwc0, values

NAN, INF = float("nan"), float("inf")


def verdict(actual, golden, **options):
    (row,) = ge.compare(actual, golden, **options).tensors
    return row.verdict


def off_by(error, wrong, dtype="float32", value=1, count=1000):
    golden = np.full(count, value, dtype)
    actual = golden.copy()
    actual[:wrong] += np.asarray(error, dtype)
    return actual, golden


@pytest.mark.parametrize(
    ("actual", "golden", "passes"),
    [
        ([1, NAN], [1, 2], False),
        ([1, 2], [1, NAN], False),
        ([1, NAN], [1, NAN], True),
        ([0, 0], [0, 0], True),
        ([0, -0.0], [-0.0, 0], True),
        ([INF, 1], [INF, 1], True),
        ([INF, 1], [-INF, 1], False),
        ([INF, 1], [NAN, 1], False),
        ([0, 0], [0, 1], False),
        ([[4], [4]], [4, 4], False),
        ([], [9], False),
        ([], [], True),
        (4, [4], False),
        (4, 4, True),
    ],
)
@pytest.mark.parametrize("standard", ["mixed", "mere", "close", "exact"])
def test_special_values_and_shapes(actual, golden, passes, standard):
    comparison = ge.compare(np.float32(actual), np.float32(golden), standard=standard)
    assert comparison.passed is passes
    assert json.loads(json.dumps(comparison.to_dict(), allow_nan=False))["passed"] is passes
    assert ("PASSED" in str(comparison)) is passes


def test_one_nan_fails_a_large_tensor_at_any_tolerance():
    golden = values(3, BLOCK)
    actual = golden.copy()
    actual[2, 7] = NAN
    found = verdict(actual, golden, atol=1e9)
    assert (found.passed, found.mismatches, found.passes_at) == (False, 1, None)
    assert found.worst[0].position == (2, 7)
    assert found.metrics.max_absolute_error == INF


def test_matching_infinities_pass_with_a_note():
    assert "same NaN or Inf" in verdict(np.float32([INF, 1]), np.float32([INF, 1])).notes[0]


@pytest.mark.parametrize(
    ("pair", "options", "passes"),
    [
        (off_by(0.0009, 1000), {}, True),
        (off_by(0.005, 10), {}, True),
        (off_by(0.005, 11), {}, False),
        (off_by(0.02, 1), {}, False),  # above the cap
        (off_by(1, 1000, value=1e6), {}, True),  # above the cap, but 16 ULP
        (off_by(3, 1, value=1e6), {}, False),
        (off_by(0.003, 1000, "float16"), {}, True),
        (off_by(0.005, 1000, "float16"), {}, False),
        (off_by(0.024, 1000, ml_dtypes.bfloat16), {}, True),
        (off_by(0.04, 1000, ml_dtypes.bfloat16), {}, False),
        (off_by(5e-10, 1000, "float64"), {}, True),
        (off_by(5e-9, 1000, "float64"), {}, False),
        (off_by(100, 1000, "float64", 1e12), {}, True),
        (off_by(0.003, 1000), {"precision": "fp16"}, True),
        (off_by(1e-4, 1000), {"standard": "mere"}, True),
        (off_by(2e-4, 1000), {"standard": "mere"}, False),
        (off_by(1e-3, 1), {"standard": "mere"}, True),
        (off_by(2e-3, 1), {"standard": "mere"}, False),
        (off_by(9e-5, 1000), {"standard": "close"}, True),
        (off_by(1, 1, count=10_000), {"standard": "close"}, True),
        (off_by(2e-4, 2, count=10_000), {"standard": "close"}, False),
        (off_by(0.125, 1000, ml_dtypes.float8_e4m3fn), {"standard": "close"}, True),
        (off_by(0.25, 1000, ml_dtypes.float8_e4m3fn), {"standard": "close"}, False),
        (off_by(2**-23, 1), {"standard": "exact"}, False),
        (off_by(0.5, 1), {"atol": 0.5}, True),
        (off_by(1e-4, 1), {"atol": 1e-5}, False),
        (off_by(1e-4, 1, value=0), {"rtol": 10}, False),
        (off_by(0.5, 1000, value=10), {"rtol": 0.06}, True),
        (off_by(1, 1, "int32", 10**6), {"rtol": 1, "atol": 5}, False),
        (off_by(0.5j, 1000, "complex64"), {}, False),
    ],
)
def test_standards(pair, options, passes):
    found = verdict(*pair, **options)
    assert found.passed is passes
    if not passes and pair[0].dtype.kind != "i":
        assert verdict(*pair, rtol=found.passes_at[0], atol=found.passes_at[1]).passed


def test_a_pass_says_when_elements_are_out_of_tolerance():
    assert "10 of 1,000 elements (1%) are out of tolerance" in str(ge.compare(*off_by(0.005, 10)))


def test_a_failure_of_the_cap_names_the_element_above_it():
    actual, golden = off_by(0.005, 8)
    actual[500], golden[500] = 100.05, 100
    assert [element.position for element in verdict(actual, golden).worst] == [(500,)]


@pytest.mark.parametrize("wide", ["float32", "float64"])
def test_two_types_are_judged_at_the_coarser(wide):
    golden = values(100, dtype=wide)
    found = verdict(golden.astype("float16"), golden)
    assert (found.passed, found.tolerance.precision) == (True, "float16")
    assert verdict(golden, golden.astype("float16")).passed


@pytest.mark.parametrize(
    ("actual", "golden", "error"),
    [
        (np.int64([2**53 + 1]), np.int64([2**53]), 1),
        (np.int64([2**63 - 1]), np.int64([-(2**63)]), 2**64),
        (np.uint64([2**64 - 1]), np.uint64([2**64 - 2]), 1),
        (np.uint64([2**64 - 1]), np.int64([-1]), 2**64),
        (np.int64([2**60 + 1]), np.float64([2**60]), 1),
        (np.uint8([0]), np.uint8([255]), 255),
        (np.bool_([True]), np.bool_([False]), 1),
        (np.array([-8], ml_dtypes.int4), np.array([7], ml_dtypes.int4), 15),
    ],
)
def test_integers_are_exact_and_never_wrap(actual, golden, error):
    found = verdict(actual, golden)
    assert (found.passed, found.metrics.max_absolute_error) == (False, error)
    assert (found.worst[0].actual, found.worst[0].golden) == (int(actual[0]), int(golden[0]))
    assert verdict(actual, actual.copy()).passed


def test_strings_are_compared_whole():
    assert ge.compare(np.array(["a", "bc"]), np.array(["a", "bc"], object)).passed
    assert verdict(np.array(["a", "bc"]), np.array(["a", "b"])).worst[0][:3] == ((1,), "bc", "b")
    assert not ge.compare(np.array(["1"]), np.int32([1])).passed


def test_the_worst_elements_come_first_across_blocks():
    golden = np.ones((3, BLOCK), "float32")
    actual = golden.copy()
    actual[0, 5], actual[2, 9], actual[1, 0], actual[1, 1] = 2, 9, 4, 4
    worst = verdict(actual, golden, worst=3, rtol=0.1).worst
    assert [element[:3] for element in worst] == [((2, 9), 9, 1), ((1, 0), 4, 1), ((1, 1), 4, 1)]


def with_zeros(array, where):
    array = array.copy()
    array[where] = 0
    return array


GOLDEN = values(2, 16, 5, 7)
SQUARE = values(32, 32)
HUGE = GOLDEN * 60000


@pytest.mark.parametrize(
    ("actual", "golden", "hint"),
    [
        (SQUARE.T, SQUARE, "transposed by (1, 0)"),
        (GOLDEN.transpose(0, 2, 3, 1), GOLDEN, "transposed by (0, 2, 3, 1)"),
        (GOLDEN.transpose(0, 3, 1, 2).reshape(GOLDEN.shape), GOLDEN, "transposed by (0, 3, 1, 2)"),
        (GOLDEN, GOLDEN.transpose(0, 3, 1, 2).reshape(GOLDEN.shape), "golden tensor is the actual one trans"),
        (nc1hwc0(GOLDEN[:, :3]), GOLDEN[:, :3], "NC1HWC0"),
        (fractal_nz(SQUARE).reshape(32, 32), SQUARE, "FRACTAL_NZ"),
        (GOLDEN.reshape(-1), GOLDEN, "only the shape differs"),
        (GOLDEN.astype(ml_dtypes.bfloat16).view("float16"), GOLDEN.astype("float16"), "as bfloat16"),
        (np.arange(50, dtype="int32").view("float32"), np.arange(50, dtype="float32"), "as int32"),
        (GOLDEN * 1.01, GOLDEN, "constant factor of 1.01"),
        ((GOLDEN * 1.01).astype("float16"), GOLDEN, "constant factor of 1.0"),
        (GOLDEN * -2, GOLDEN, "constant factor of -2"),
        (GOLDEN + 3, GOLDEN, "constant offset of 3"),
        (with_zeros(GOLDEN, np.s_[1, 15]), GOLDEN, "the last 35 of 1,120"),
        (with_zeros(GOLDEN, np.s_[..., 5:]), GOLDEN, "tail of axis 3"),
        (GOLDEN * 0, GOLDEN, "all zeros"),
        (np.minimum(HUGE, 65504).astype("float16"), HUGE, "saturated at 65504"),
        (np.where(HUGE > 65504, INF, HUGE), HUGE, "overflowed"),
        (np.int8([127, 3]), np.int32([300, 3]), "saturated at 127"),
    ],
)
def test_hints(actual, golden, hint):
    (found,) = verdict(actual, golden).hints
    assert hint in found


def test_float16_arithmetic_behind_a_float32_output_is_noticed():
    half = GOLDEN.astype("float16")
    actual = (half * half * half * half * half * half).astype("float32")
    assert "--precision float16" in verdict(actual, GOLDEN**6).hints[0]


def test_unrelated_tensors_get_no_hint():
    assert not verdict(values(2, 16, 5, 7, seed=1), GOLDEN).hints


def test_the_map_shows_where_the_errors_lie_and_how_large_they_are():
    golden = np.zeros((128, 640), "float64")
    actual = golden.copy()
    actual[2:4, 10:20], actual[127, 639] = 0.05, NAN
    found = verdict(actual, golden, maps=True).error_map
    assert (found.cells.shape, found.cell_shape) == ((64, 64), (2, 10))
    assert (found.cells[1, 1], found.cells[63, 63], found.cells.sum()) == (20, 1, 21)
    assert (found.histogram[16 - 2], found.histogram.sum()) == (20, 20)


@pytest.mark.parametrize(
    "options", [{"standard": "loose"}, {"rtol": -1}, {"atol": NAN}, {"standard": "exact", "rtol": 1}]
)
def test_bad_tolerances_are_refused(options):
    with pytest.raises(ge.GeError):
        ge.compare(GOLDEN, GOLDEN, **options)


def test_lists_of_outputs_pair_by_position():
    outputs = [ge.Tensor(GOLDEN), ge.Tensor(SQUARE)]
    assert ge.compare(outputs, [GOLDEN, SQUARE]).passed
    assert ge.compare(outputs, {"output_1": SQUARE}).passed
    assert not ge.compare(outputs[:1], [GOLDEN, SQUARE]).passed
    assert not ge.compare([], []).passed


def test_assert_close_raises_the_report():
    ge.testing.assert_close(GOLDEN * 1.01, GOLDEN, rtol=0.02)
    with pytest.raises(AssertionError) as caught:
        ge.testing.assert_close(GOLDEN * 1.01, GOLDEN)
    assert str(ge.compare(GOLDEN * 1.01, GOLDEN)) in str(caught.value)
