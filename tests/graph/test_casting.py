"""Conversion between element types."""

import itertools
import math

import ml_dtypes
import numpy as np
import pytest

from ge.graph import dtypes
from ge.graph.casting import cast, widen

INTEGERS = ["int4", "int8", "int16", "int32", "int64", "uint2", "uint8", "uint16", "uint32", "uint64"]
FLOATS = ["float8_e5m2", "bfloat16", "float16", "float32", "float64"]
EVERY = ["bool", *INTEGERS, *FLOATS, "float4_e2m1", "float8_e4m3fn", "complex32", "complex64", "complex128"]


def to(array, name):
    return cast(np.asarray(array), dtypes.parse(name))


@pytest.mark.parametrize("shape", [(), (0,), (2, 1)])
def test_every_type_converts_to_every_other(shape):
    for source, target in itertools.product(EVERY, repeat=2):
        result = to(to(np.ones(shape), source), target)
        assert (result.dtype, result.shape) == (dtypes.to_numpy(dtypes.parse(target)), shape)
        assert (to(result, "float64") == 1).all()


@pytest.mark.parametrize(("source", "target"), list(itertools.product(FLOATS, INTEGERS)))
def test_a_float_truncates_and_saturates_and_nan_gives_zero(source, target):
    limits = ml_dtypes.iinfo(dtypes.to_numpy(dtypes.parse(target)))
    lowest, highest = int(limits.min), int(limits.max)
    values = [math.nan, math.inf, -math.inf, -1.75, -0.5, 1.75, lowest, 2 * lowest, highest, highest + 1]
    floats = to(np.array(values, np.float64), source)
    expected = [0 if math.isnan(x) else int(min(max(x, lowest), highest)) for x in floats.tolist()]
    assert to(floats, target).tolist() == expected
    assert [to(x, target).item() for x in floats] == expected


@pytest.mark.parametrize(
    ("value", "target", "expected"),
    [
        (np.float64(1 + 2**-8), "bfloat16", 1),
        (np.float64(1 + 3 * 2**-8), "bfloat16", 1 + 2**-6),
        (np.float64(1 + 2**-8 + 2**-40), "bfloat16", 1 + 2**-7),
        (np.float64(-1 - 3 * 2**-8 + 2**-40), "bfloat16", -1 - 2**-7),
        (np.float64(1 + 2**-11 + 2**-40), "float16", 1 + 2**-10),
        (np.float64(17 + 2**-40), "float8_e4m3fn", 18),
        (np.float64(1e300), "bfloat16", math.inf),
        (np.int32(2**30 + 2**22 + 1), "bfloat16", 2**30 + 2**23),
        (np.int64(2**60 + 2**52 + 1), "bfloat16", 2**60 + 2**53),
        (np.int64(-(2**60) - 2**52 - 1), "bfloat16", -(2**60) - 2**53),
        (np.uint64(2**63 + 3 * 2**55 - 1), "bfloat16", 2**63 + 2**56),
    ],
)
def test_narrowing_rounds_once_to_nearest_even(value, target, expected):
    assert float(to(value, target)) == expected


def test_a_complex_number_gives_its_real_part_but_is_true_if_either_part_is():
    for numbers in (np.complex64([2.5 + 1j, 3j]), to([2.5 + 1j, 3j], "complex32")):
        assert to(numbers, "int8").tolist() == [2, 0]
        assert to(numbers, "bool").tolist() == [True, True]
        assert to(numbers, "complex128").tolist() == [2.5 + 1j, 3j]


def test_only_narrow_types_widen():
    wide = np.float32([1])
    assert widen(wide) is wide
    widened = [widen(to(wide, name)).dtype for name in ("bfloat16", "int4", "complex32", "int16")]
    assert widened == [np.float32, np.int8, np.complex64, np.int16]
