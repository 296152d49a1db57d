"""The common type of mixed operands."""

import itertools

import pytest

from ge import DataType, GeError
from ge.graph.dtypes import parse
from ge.registry.promotion import promote, with_precision

# What torch.promote_types gives. The first column is also the order of the rest.
TABLE = """
bool       bool
uint8      uint8      uint8
int8       int8       int16      int8
int16      int16      int16      int16      int16
int32      int32      int32      int32      int32      int32
int64      int64      int64      int64      int64      int64      int64
f16        f16        f16        f16        f16        f16        f16        f16
bf16       bf16       bf16       bf16       bf16       bf16       bf16       f32        bf16
f32        f32        f32        f32        f32        f32        f32        f32        f32        f32
"""
ROWS = [[*map(parse, line.split())] for line in TABLE.strip().splitlines()]


def test_real_types_follow_the_table_in_either_order():
    for first, *results in ROWS:
        for (second, *_), expected in zip(ROWS, results, strict=False):
            assert promote([first, second]) is promote([second, first]) is expected


@pytest.mark.parametrize(
    ("types", "expected"),
    [
        ("int64 float64", "float64"),
        ("bool uint32", "uint32"),
        ("uint64 uint64", "uint64"),
        ("int64 complex32", "complex32"),
        ("float16 complex32", "complex32"),
        ("bfloat16 complex32", "complex64"),
        ("float64 complex64", "complex128"),
        ("complex32 complex64", "complex64"),
        ("int8 uint8 bool", "int16"),
        ("float32 undefined", "undefined"),
    ],
)
def test_other_types_promote_in_any_order(types, expected):
    for order in itertools.permutations(map(parse, types.split())):
        assert promote(order) is parse(expected)


@pytest.mark.parametrize("pair", ["uint16 int32", "uint32 uint64", "uint64 float32", "float8_e5m2 float32"])
def test_a_pair_with_no_common_type_is_refused(pair):
    with pytest.raises(GeError, match=pair.replace(" ", " and ") + " have no common type"):
        promote(map(parse, pair.split()))


@pytest.mark.parametrize(
    ("before", "after"),
    [("bfloat16", "float64"), ("complex32", "complex128"), ("int8", "int8"), ("bool", "bool")],
)
def test_a_precision_applies_only_to_floats_and_complex_types(before, after):
    assert with_precision(parse(before), DataType.DT_DOUBLE) is parse(after)
