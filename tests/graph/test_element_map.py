import numpy as np
import pytest

from ge import ElementMap, Format, GeError, TensorDesc


def test_a_new_map_is_row_major_and_needs_no_table():
    huge = ElementMap([10**6, 10**6])
    assert huge[3, 4] == 3_000_004
    assert huge.index_of(3_000_004) == (3, 4)
    assert ElementMap([]).gather([7]) == 7


def test_assigned_numbers_feed_a_tensor_from_a_buffer_in_any_order():
    columns = ElementMap([2, 3])
    for row, column in columns.shape.indices():
        columns[row, column] = column * 2 + row
    assert columns.gather([1, 4, 2, 5, 3, 6]).tolist() == [[1, 2, 3], [4, 5, 6]]
    assert columns.index_of(1) == (1, 0)


def test_a_shared_or_unused_element_has_no_index():
    shared = ElementMap([3])
    shared[2] = 0
    assert shared.gather([5, 6]).tolist() == [5, 6, 5]
    with pytest.raises(GeError, match=r"shared by indices \[0\] and \[2\]"):
        shared.index_of(0)
    with pytest.raises(GeError, match="no index"):
        shared.index_of(2)


def test_a_desc_gives_the_map_of_its_layout():
    desc = TensorDesc([1, 2, 1, 2, 16], Format.FORMAT_NC1HWC0)
    blocked = ElementMap.for_desc(desc.set_origin_shape([1, 17, 1, 2]).set_origin_format(Format.FORMAT_NCHW))
    assert [blocked[0, 1, 0, 1], blocked[0, 16, 0, 1]] == [17, 48]
    assert blocked.index_of(48) == (0, 16, 0, 1)
    assert blocked.gather(np.arange(64))[0, 16].tolist() == [[32, 48]]
    with pytest.raises(GeError, match="no index"):
        blocked.index_of(49)


def test_bad_indices_numbers_and_buffers_are_refused():
    subject = ElementMap([2, 2])
    with pytest.raises(GeError, match="outside shape"):
        subject[2, 0]
    with pytest.raises(GeError, match="cannot number"):
        subject[0, 0] = -1
    with pytest.raises(GeError, match="has 3 elements, but the map needs 4"):
        subject.gather([1, 2, 3])
