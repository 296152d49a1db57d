"""What holds for every operator that only moves data, beyond its table of cases."""

import dataclasses

import ml_dtypes
import numpy as np
import pytest

import ge
from ge.compiler.inference import Inference
from ge.graph.dtypes import COMPLEX32
from ge.registry import catalog

from .case import Case, f32
from .cases.index import gathering, scattering
from .cases.tensor import joining, padding, reordering, repetition, shapes, slicing, views

FAMILIES = (gathering, joining, padding, reordering, repetition, scattering, shapes, slicing, views)


def only_moves(case):
    operator = catalog.require(case.op)
    return operator.kind == "movement" or (operator.scatter and operator.scatter.reduction == "none")


MOVES = [
    case
    for family in FAMILIES
    for case in family.CASES
    if isinstance(case, Case) and only_moves(case) and any(x.dtype == f32 for x in case.arrays)
]


def retyped(value, dtype):
    """A float32 array as the leading bits of each element, in another type. Zero stays zero."""
    if isinstance(value, list):
        return [retyped(each, dtype) for each in value]
    if value is None or value.dtype != f32:
        return value
    size = np.dtype(dtype).itemsize
    return np.asarray(np.asarray(value).view(np.uint32) >> (32 - 8 * size)).astype(f"u{size}").view(dtype)


@pytest.mark.parametrize("dtype", [ml_dtypes.float8_e5m2, ml_dtypes.bfloat16, COMPLEX32], ids=str)
def test_every_type_passes_bit_for_bit(dtype):
    for case in MOVES:
        other = dataclasses.replace(case, inputs=retyped(case.inputs, dtype))
        for result, expected in zip(ge.run(other.graph(), other.arrays), case.outputs, strict=True):
            assert result.numpy().tobytes() == retyped(expected, dtype).tobytes(), case.id


@pytest.mark.parametrize(
    ("op", "shapes", "attrs", "expected"),
    [
        ("Reshape", [(-2,), (3,)], {}, (-1, -1, -1)),
        ("Fill", [(2,), ()], {}, (-1, -1)),
        ("Flatten", [(-1, 3, 4)], {}, (-1, 12)),
        ("TransposeD", [(-1, 3)], {"perm": [1, 0]}, (3, -1)),
        ("GatherV2D", [(5, -1, 7), (-1, 2)], {"axis": 0}, (-1, 2, -1, 7)),
        ("StridedSliceD", [(9, -1)], {"begin": [1], "end": [4], "strides": [1]}, (3, -1)),
        ("NonZero", [(4, -1)], {}, (-1, 2)),
    ],
)
def test_rules_keep_what_can_be_known(op, shapes, attrs, expected):
    declared = iter(shapes)
    graph = Case(op, [np.int32(0)] * len(shapes), None, attrs=attrs).graph(lambda array: next(declared))
    assert Inference().visit(graph)[graph.outputs[0]].shape == expected


@pytest.mark.parametrize(("op", "expected"), [("Shape", [2, 3]), ("Size", 6), ("Rank", 2)])
def test_a_static_shape_is_a_constant(op, expected):
    graph = Case(op, [np.zeros((2, 3), f32)], None).graph()
    assert Inference().visit(graph)[graph.outputs[0]].value.tolist() == expected


def test_a_slice_of_constant_size_checks_offsets_that_come_at_run_time():
    x, offsets, size = f32([1, 2, 3, 4]), np.int32([-3]), np.int64([2])
    graph = Case("Slice", [x, offsets, size], None).graph(
        lambda array: None if array is size else array.shape
    )
    with pytest.raises(ge.GeError, match="offset -3 and size 2 reach outside"):
        ge.run(graph, [x, offsets])
