import json
import math

import numpy as np
import pytest

from ge import DataType, Format, GeError, Layout, TensorDesc, UnsupportedError
from ge.graph.layouts import default_c0, parse_format


def layout(stored, origin, shape, c0=16, groups=1):
    return Layout(parse_format(stored), parse_format(origin), shape, c0, groups)


def place(stored, origin, shape, c0, groups, index):
    """GE's formula for one element, written out."""
    if stored == "FRACTAL_NZ":
        *batch, m, k = (0, *index) if len(index) == 1 else index
        return (*batch, k // c0, m // 16, m % 16, k % c0)
    at, size = dict(zip(origin, index, strict=True)), dict(zip(origin, shape, strict=True))
    n, c, d, h, w = (at.get(axis, 0) for axis in "NCDHW")
    if stored == "NC1HWC0":
        return (n, c // c0, h, w, c % c0)
    if stored == "NDC1HWC0":
        return (n, d, c // c0, h, w, c % c0)
    if stored == "C1HWNCoC0":
        return (c // c0, h, w, n, c % c0, c % c0)
    if not stored.startswith("FRACTAL_Z"):
        return tuple(at[axis] for axis in stored)
    outputs = size["N"] // groups
    e = min(groups, math.lcm(c0 // math.gcd(size["C"], c0), 16 // math.gcd(outputs, 16)))
    g = n // outputs
    ci, co = g % e * size["C"] + c, g % e * outputs + n % outputs
    block = (g // e * size.get("D", 1) + d) * math.ceil(e * size["C"] / c0) + ci // c0
    return ((block * size["H"] + h) * size["W"] + w, co // 16, co % 16, ci % c0)


CASES = [
    ("NC1HWC0", "NCHW", (2, 19, 2, 3), 16, 1, (2, 2, 2, 3, 16)),
    ("NC1HWC0", "NHWC", (2, 2, 3, 16), 8, 1, (2, 2, 2, 3, 8)),
    ("NDC1HWC0", "NDHWC", (1, 2, 2, 3, 17), 16, 1, (1, 2, 2, 2, 3, 16)),
    ("FRACTAL_NZ", "ND", (2, 1, 17, 35), 16, 1, (2, 1, 3, 2, 16, 16)),
    ("FRACTAL_NZ", "NCHW", (3, 32), 32, 1, (1, 1, 16, 32)),
    ("FRACTAL_NZ", "ND", (21,), 16, 1, (2, 1, 16, 16)),
    ("FRACTAL_Z", "HWCN", (2, 3, 17, 18), 16, 1, (12, 2, 16, 16)),
    ("FRACTAL_Z", "NCHW", (18, 1, 1, 2), 16, 18, (4, 1, 16, 16)),
    ("FRACTAL_Z", "NHWC", (40, 2, 1, 8), 16, 5, (6, 1, 16, 16)),
    ("FRACTAL_Z_3D", "NCDHW", (3, 17, 2, 1, 2), 16, 1, (8, 1, 16, 16)),
    ("FRACTAL_Z_3D", "DHWCN", (2, 1, 2, 8, 24), 16, 3, (8, 1, 16, 16)),
    ("C1HWNCoC0", "HWCN", (2, 1, 18, 2), 16, 1, (2, 2, 1, 2, 16, 16)),
    ("NHWC", "NCHW", (2, 3, 4, 5), 16, 1, (2, 4, 5, 3)),
    ("DHWCN", "NCDHW", (2, 3, 4, 5, 1), 16, 1, (4, 5, 1, 3, 2)),
]


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case[1]}-{case[0]}-{case[4]}")
def test_every_element_goes_where_the_formula_says_and_comes_back(case):
    *spec, storage_shape = case
    subject = layout(*spec)
    logical = np.arange(1, math.prod(subject.shape) + 1, dtype=np.int32).reshape(subject.shape)
    expected = np.zeros(storage_shape, np.int32)
    for index in np.ndindex(subject.shape):
        expected[place(*spec, index)] = logical[index]

    np.testing.assert_array_equal(subject.pack(logical), expected, strict=True)
    np.testing.assert_array_equal(subject.pack(np.asfortranarray(logical)), expected)
    np.testing.assert_array_equal(subject.unpack(np.where(expected, expected, -1)), logical, strict=True)
    np.testing.assert_array_equal(expected.flat[subject.offsets(np.indices(subject.shape))], logical)
    found = map(subject.index_of, range(expected.size))
    assert [0 if index is None else logical[index] for index in found] == expected.ravel().tolist()
    assert Layout.of(subject.to_desc(DataType.DT_INT32)) == subject


@pytest.mark.corpus
def test_the_vectors_of_msaccucmp_are_reproduced(corpus):
    vectors = json.loads((corpus / "layouts.json").read_text())
    for case in vectors["cases"] + vectors["converter_defects"]:
        given = np.array(case["input"]).astype(case["dtype"]).reshape(case["input_shape"])
        source, target = case["input_format"], case["output_format"]
        if "FRACTAL" in source or source.endswith("C0"):
            shape = case.get("logical_shape", case["output_shape"])
            result = layout(source, target, shape, given.shape[-1]).unpack(given)
        else:
            result = layout(target, source, given.shape, groups=case["groups"]).pack(given)
        expected = np.array(case.get("output_by_ge_formula", case["output"])).astype(case["dtype"])
        np.testing.assert_array_equal(result.ravel(), expected, case["name"])


def desc(shape, stored, origin_shape, origin):
    return TensorDesc(shape, parse_format(stored)).set_origin_shape(origin_shape).set_origin_format(origin)


@pytest.mark.parametrize(
    ("logical", "stored"),
    [
        ((20,), (1, 2, 1, 1, 16)),
        ((3, 20), (3, 2, 1, 1, 16)),
        ((20, 3), (1, 2, 3, 1, 16)),
        ((), (1, 1, 1, 1, 16)),
    ],
)
def test_a_short_origin_shape_is_read_so_that_it_fits_the_storage(logical, stored):
    subject = Layout.of(desc(stored, "NC1HWC0", logical, Format.FORMAT_NCHW))
    values = np.arange(math.prod(logical)).reshape(logical)
    assert subject.pack(values).shape == stored
    np.testing.assert_array_equal(subject.unpack(subject.pack(values)), values)


def test_unknown_and_empty_dims_reach_the_storage_shape():
    assert layout("NC1HWC0", "NCHW", (-1, 17, -1, 4)).storage_shape == (-1, 2, -1, 4, 16)
    assert layout("FRACTAL_NZ", "ND", (-1, 17)).storage_shape == (2, -1, 16, 16)
    assert layout("FRACTAL_NZ", "ND", (-2,)).storage_shape == (-2,)
    assert layout("FRACTAL_NZ", "ND", (0, 17)).pack(np.zeros((0, 17))).shape == (2, 0, 16, 16)


def test_a_desc_without_an_origin_is_taken_as_stored():
    assert Layout.of(TensorDesc([1, 2, 3, 3, 16], Format.FORMAT_NC1HWC0)).is_identity
    assert Layout.of(desc([2, 3], "ND", [2, 3], Format.FORMAT_NCHW)).is_identity


def test_the_block_width_follows_the_type():
    types = [DataType.DT_FLOAT, DataType.DT_BF16, DataType.DT_INT8, DataType.DT_INT4, DataType.DT_UINT1]
    assert [default_c0(dtype) for dtype in types] == [16, 16, 32, 64, 256]


def test_shapes_that_disagree_and_unknown_layouts_are_refused():
    with pytest.raises(GeError, match=r"storage shape \[1, 2, 2, 2, 16\], not \[1, 1, 2, 2, 16\]"):
        Layout.of(desc([1, 1, 2, 2, 16], "NC1HWC0", [1, 17, 2, 2], Format.FORMAT_NCHW))
    with pytest.raises(GeError, match="do not make 2 groups"):
        layout("FRACTAL_Z", "NCHW", (3, 1, 1, 1), groups=2).pack(np.zeros((3, 1, 1, 1)))
    with pytest.raises(UnsupportedError, match="FRACTAL_ZN_LSTM"):
        Layout.of(desc([1, 1, 16, 16], "FRACTAL_ZN_LSTM", [4, 4], Format.FORMAT_ND))
