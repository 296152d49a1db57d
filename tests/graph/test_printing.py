import numpy as np
import pytest

from ge import DataType, Format, GeError, Layout, Tensor, TensorDesc, format_tensor

MATRIX = Tensor(np.arange(12, dtype=np.int32).reshape(3, 4))


def test_the_first_elements_or_the_upper_left_corner_are_shown():
    assert format_tensor(MATRIX, 5) == "0 1 2 3 4"
    assert format_tensor(MATRIX, rows=2, cols=3, delim=",", row_delim=";") == "0,1,2;4,5,6"
    assert format_tensor(MATRIX, cols=1) == "0\n4\n8"
    assert format_tensor(MATRIX.numpy().reshape(3, 2, 2)[1:]) == "4 5\n6 7\n8 9\n10 11"
    assert (format_tensor(np.float32(0.1)), format_tensor(np.zeros((2, 0)))) == ("0.1", "")


@pytest.mark.parametrize(
    ("window", "message"),
    [
        ({"n": 13}, "13 elements, but the tensor has 12"),
        ({"rows": 4}, "4 rows, but the tensor has 3"),
        ({"cols": -1}, "-1 columns, but the tensor has 4"),
        ({"n": 1, "rows": 1}, "not both"),
    ],
)
def test_asking_for_more_than_there_is_gives_both_counts(window, message):
    with pytest.raises(GeError, match=message):
        format_tensor(MATRIX, **window)


def test_values_are_spelled_exactly_and_text_is_escaped():
    assert format_tensor(np.array([65504, np.inf], np.float16)) == "65504.0 inf"
    assert format_tensor(np.array([10 - 1j], np.complex64)) == "(10-1j)"
    assert format_tensor(np.array([1, 2], ">i4")) == "1 2"
    assert format_tensor(np.array(["\x1b[2J"])) == r"'\x1b[2J'"


def test_layout_padding_is_skipped():
    layout = Layout(Format.FORMAT_FRACTAL_NZ, Format.FORMAT_ND, (3, 4))
    blocked = Tensor.wrap(layout.pack(MATRIX.numpy()), DataType.DT_INT32, layout.to_desc(DataType.DT_INT32))
    assert format_tensor(blocked, 6) == "0 1 2 3 4 5"
    assert format_tensor(blocked, rows=2) == "0 1 2 3\n4 5 6 7"


@pytest.mark.parametrize(
    ("dtype", "per_byte", "shown"),
    [(DataType.DT_INT4, 2, "-1 -1 -1"), (DataType.DT_BOOL, 1, "True True True")],
)
def test_only_what_is_shown_is_read(dtype, per_byte, shown):
    petabyte = np.broadcast_to(np.uint8(0xFF), 2**50)
    assert (
        format_tensor(Tensor.wrap_bytes(petabyte, TensorDesc([per_byte * 2**50], data_type=dtype)), 3)
        == shown
    )
