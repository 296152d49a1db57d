import ml_dtypes
import numpy as np
import pytest

from ge import DataType, Format, GeError, Tensor, TensorDesc
from ge.graph import dtypes, encoding


def test_a_list_is_float32_and_takes_the_given_shape():
    tensor = Tensor([1, 2, 3, 4, 5, 6], None, shape=[2, 3])
    assert (tensor.data_type, tensor.shape, tensor.data) == (
        DataType.DT_FLOAT,
        [2, 3],
        [[1, 2, 3], [4, 5, 6]],
    )
    assert tensor.get_tensor_desc() == TensorDesc([2, 3])


def test_an_array_keeps_its_type_and_its_memory():
    array = np.arange(6, dtype=np.int16).reshape(3, 2)
    tensor = Tensor(array, format=Format.FORMAT_NC)
    assert (tensor.data_type, tensor.format) == (DataType.DT_INT16, Format.FORMAT_NC)
    assert np.shares_memory(np.asarray(tensor), array)


def test_the_largest_integers_stay_exact():
    assert Tensor([1, 2**64 - 1], data_type=DataType.DT_UINT64).data == [1, 2**64 - 1]


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ([1.5], {"data_type": DataType.DT_INT32}, "element 0 is 1.5"),
        ([1, 300], {"data_type": DataType.DT_INT8}, "element 1 is 300"),
        ([1j], {"data_type": DataType.DT_FLOAT}, "element 0 is 1j"),
        ([1, 2, 3], {"shape": [2, 2]}, "3 elements"),
        ([[1], [2, 3]], {}, "cannot be held"),
        (np.uint16([1]), {"data_type": DataType.DT_BF16}, "numbers or bits"),
    ],
)
def test_data_that_would_change_is_refused(data, options, message):
    with pytest.raises(GeError, match=message):
        Tensor(data, **options)


def test_a_file_must_have_the_size_of_the_shape(tmp_path):
    (path := tmp_path / "x.bin").write_bytes(bytes([1, 0, 0, 0, 2, 0, 0, 0]))
    assert Tensor(None, path, DataType.DT_INT32, shape=[2]).data == [1, 2]
    with pytest.raises(GeError, match=r"x\.bin has 8 bytes, but int32 \[3\] needs 12"):
        Tensor(None, path, DataType.DT_INT32, shape=[3])


def test_wrong_argument_types_are_type_errors():
    for arguments in ({"data": "12"}, {"data_type": "float32"}, {"format": 2}, {"shape": [1.5]}):
        with pytest.raises(TypeError):
            Tensor(**arguments)


@pytest.mark.parametrize(
    ("array", "stored"),
    [
        (np.array([1.5, -2], ml_dtypes.bfloat16), "c03f00c0"),
        (np.array([1, -2, 7], ml_dtypes.int4), "e107"),
        (np.array([(1, -2)], dtypes.COMPLEX32), "003c00c0"),
        (np.array([1, 256], ">i2"), "01000001"),
        (np.array(["ab"], object), "1000000000000000" + "0200000000000000" + "616200"),
        (np.empty((0, 2), np.float32), ""),
    ],
)
def test_tensors_are_stored_as_ge_stores_them(array, stored):
    assert encoding.encode(array).tobytes().hex() == stored
    decoded = encoding.decode(bytes.fromhex(stored), dtypes.from_numpy(array.dtype), array.shape)
    assert decoded.tolist() == array.tolist()


@pytest.mark.parametrize("spelling", ["float16", "fp16", "half", "DT_FLOAT16", "Float16", " dt_float16"])
def test_types_have_several_spellings(spelling):
    assert dtypes.parse(spelling) is DataType.DT_FLOAT16


def test_a_misspelt_type_gets_the_nearest_one():
    with pytest.raises(GeError, match="Did you mean 'float32'"):
        dtypes.parse("flaot32")


def test_a_tensor_made_of_another_keeps_its_type():
    assert Tensor(Tensor(np.int64([2**24 + 1]))).data == [2**24 + 1]


@pytest.mark.parametrize("values", [[1.0, None], ["1"]])
def test_what_is_no_number_is_not_made_into_one(values):
    with pytest.raises(TypeError, match="are numbers"):
        Tensor(values)


def test_an_npy_file_is_recognised_by_its_content(tmp_path):
    with (path := tmp_path / "x.bin").open("wb") as file:
        np.save(file, np.float32([1, 2, 3]))
    assert Tensor(file_path=path).data == [1, 2, 3]
    assert Tensor(file_path=path, shape=[3, 1]).data == [[1], [2], [3]]
    with pytest.raises(GeError, match="npy file of float32, but the Tensor is int32"):
        Tensor(file_path=path, data_type=DataType.DT_INT32)


def test_a_file_of_another_type_is_told_by_its_size(tmp_path):
    np.float64([1, 2]).tofile(path := tmp_path / "x.bin")
    with pytest.raises(GeError, match=r"16 bytes.*needs 8.*fits float64"):
        Tensor(file_path=path, shape=[2])
