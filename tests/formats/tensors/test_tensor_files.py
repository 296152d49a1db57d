"""Reading one tensor from a file, whole or in part."""

import io
import zipfile

import numpy as np
import pytest

import ge
from ge.formats.dumps.reader import read_dump
from ge.formats.tensors.tensor_file import open_tensor
from tests.build import desc
from tests.dumps import container, values, write


def npy_bytes(array, **options):
    np.lib.format.write_array(file := io.BytesIO(), array, **options)
    return file.getvalue()


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", ["<f4", ">f8", ">i2", ">c8", "bool", ">U8"])
def test_npy_is_read_in_any_order_and_endianness_under_any_name(tmp_path, version, order, dtype):
    array = np.asarray(np.arange(24).reshape(2, 3, 4).astype(dtype), order=order)
    stored = open_tensor(write(tmp_path / "x.bin", npy_bytes(array, version=version)))
    assert stored.array().tolist() == array.tolist()
    assert stored.take(np.array([23, 1, 6])).tolist() == array.reshape(-1)[[23, 1, 6]].tolist()


def test_a_bare_file_that_starts_like_a_zip_or_a_container_is_bare(tmp_path):
    for first in (0x04034B50, 8):
        array = np.int64([first, 10, 2, 3])
        (found,) = read_dump(write(tmp_path / "x.bin", array)).tensors
        assert found.stored.described(desc([4], "int64")).array().tolist() == array.tolist()


def test_a_container_is_recognised_under_any_name(tmp_path):
    (found,) = read_dump(write(tmp_path / "x.bin", container("add", [values(2)]))).tensors
    assert (found.place.node, found.stored.array().tolist()) == ("add", values(2).tolist())


def test_packed_elements_are_read_from_within_a_byte(tmp_path):
    stored = open_tensor(write(tmp_path / "x.bin", b"\x21\xf3\x05")).described(desc([5], "int4"))
    assert stored.take(np.array([3, 4])).astype(int).tolist() == [-1, 5]


def test_a_large_file_is_mapped_and_survives_a_write_to_the_array(tmp_path):
    path = write(tmp_path / "x.npy", np.ones(5 << 20, "float32"))
    open_tensor(path).array()[0] = 7
    assert np.load(path)[0] == 1


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (npy_bytes(np.array([{}], object), allow_pickle=True), "pickled"),
        (npy_bytes(values(3))[:-1], r"11 bytes of data, but float32 \[3\] needs 12"),
        (npy_bytes(values(3))[:40], "truncated"),
        (b"", "truncated"),
        (
            npy_bytes(values(3)).replace(b"(3,), }" + b" " * 20, b"(0," + b"9" * 20 + b"), }"),
            "impossible shape",
        ),
        (npy_bytes(np.zeros(2, "datetime64[s]")), "no counterpart"),
    ],
    ids=["pickle", "data", "header", "empty", "huge", "dates"],
)
def test_a_bad_npy_is_refused_by_name(tmp_path, content, message):
    with pytest.raises(ge.GeError, match=f"x.npy.*{message}"):
        open_tensor(write(tmp_path / "x.npy", content))


def test_a_damaged_member_of_an_npz_spoils_only_itself(tmp_path):
    np.savez(path := tmp_path / "io.npz", output_0=values(9000), output_1=values(3))
    damaged = bytearray(path.read_bytes())
    damaged[30000] ^= 1
    path.write_bytes(damaged)
    comparison = ge.compare(path, [values(9000), values(3)])
    assert [row.passed for row in comparison.tensors] == [False, True]
    assert "io.npz is a truncated or corrupt" in comparison.errors[0]


def test_an_npz_that_only_claims_to_be_huge_is_refused(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "io.npz", "w") as archive:
        archive.writestr("x.npy", npy_bytes(values(3)))
        archive.filelist[0].file_size = 2**31 - 1
    assert "claims" in str(read_dump(path).tensors[0].content)
