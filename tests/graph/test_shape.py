import numpy as np
import pytest

from ge import GeError, Shape
from ge.graph.shape import fits, parse_shape


def test_indices_offsets_and_their_inverse_are_row_major():
    shape = Shape([2, 3, 4])
    assert list(shape.indices()) == list(np.ndindex(2, 3, 4))
    for offset, index in enumerate(np.ndindex(2, 3, 4)):
        assert shape.offset(index) == offset
        assert shape.index(offset) == index


def test_a_scalar_has_one_index_and_an_empty_shape_none():
    assert list(Shape([]).indices()) == [()]
    assert (Shape([]).offset(()), Shape([]).index(0)) == (0, ())
    assert list(Shape([10**12, 0]).indices()) == []


@pytest.mark.parametrize("index", [(2, 0), (0, -1), (0,), (0, 0, 0)])
def test_an_index_outside_the_shape_is_refused(index):
    with pytest.raises(GeError, match=r"outside shape \[2, 3\]"):
        Shape([2, 3]).offset(index)


@pytest.mark.parametrize("offset", [-1, 6])
def test_an_offset_outside_the_shape_is_refused(offset):
    with pytest.raises(GeError, match="has 6 elements"):
        Shape([2, 3]).index(offset)


def test_unknown_dims_cannot_be_numbered():
    assert Shape([2, -1]).get_shape_size() == -1
    with pytest.raises(GeError, match="unknown dims"):
        Shape([2, -1]).indices()


@pytest.mark.parametrize("text", ["2,3", "2x3", "[2, 3]", " (2, 3,) "])
def test_a_shape_may_be_spelled_several_ways(text):
    assert parse_shape(text) == [2, 3]


@pytest.mark.parametrize("text", ["2,,3", "a", "2.5", "-3"])
def test_other_text_is_no_shape(text):
    with pytest.raises(GeError, match="is not a shape"):
        parse_shape(text)


def test_unknown_dims_and_ranks_fit_anything():
    assert fits([2, 3], [2, -1])
    assert fits([2, 3], [-2])
    assert not fits([2, 3], [3, -1])
    assert not fits([2, 3], [-1])
