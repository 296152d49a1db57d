"""A graph's inputs, from the files that a user names."""

import ml_dtypes
import numpy as np
import pytest

import ge
from ge.session.inputs import read_inputs
from tests.build import apply, data, graph
from tests.dumps import values, write

A, B = values(2, 3), np.int32([7, 8])


def two_inputs(shape=(2, 3), dtype="float32", names=("a", "b=c")):
    nodes = [data(names[0], shape, dtype), data(names[1], [2], "int32")]
    return graph(nodes, [apply("Identity", node) for node in nodes], "net")


def read(net, *arguments, **options):
    return [array.tolist() for array in read_inputs(net, list(map(str, arguments)), **options).arrays]


def test_every_way_to_name_the_inputs_gives_the_same(tmp_path):
    folder = tmp_path / "输入 k=v"
    a, b = write(folder / "net_input_0.bin", A), write(folder / "net_input_1.bin", B)
    np.savez(folder / "numbered.npz", input_0=A, input_1=B, output_0=B)
    np.savez_compressed(folder / "named.npz", **{"b=c": B.astype(">i4"), "a": np.asfortranarray(A)})
    ge.dump_io(tmp_path / "dump", two_inputs(), [A, B], [])
    ways = [(a, b), (f"b=c={b}", a), (f"input_1={b}", f"a={a}"), (folder,), (tmp_path / "dump",), ()]
    for arguments in [*ways, (folder / "numbered.npz",), (folder / "named.npz",)]:
        assert read(two_inputs([-1, 3]), *arguments, beside=folder) == [A.tolist(), B.tolist()]


def test_a_data_nodes_own_name_wins_over_its_number(tmp_path):
    np.savez(tmp_path / "io.npz", input_1=A, input_0=B)
    assert read(two_inputs(names=("input_1", "input_0")), tmp_path / "io.npz") == [A.tolist(), B.tolist()]


def test_a_manifest_gives_the_dims_that_a_size_cannot(tmp_path):
    ge.dump_io(tmp_path, two_inputs(), [A, B], [])
    assert read(two_inputs([-1, -1]), beside=tmp_path)[0] == A.tolist()


@pytest.mark.parametrize("held_as", ["uint16", "V2", ml_dtypes.bfloat16])
def test_bits_feed_a_bfloat16_input(tmp_path, held_as):
    np.savez(tmp_path / "io.npz", a=np.uint16([0x3FC0, 0xC000]).view(held_as), input_1=B)
    (a, _), _ = read_inputs(two_inputs([2], "bfloat16"), [str(tmp_path / "io.npz")])
    assert (a.dtype, a.astype(float).tolist()) == (ml_dtypes.bfloat16, [1.5, -2])


@pytest.mark.parametrize(
    ("shape", "name", "content", "message"),
    [
        (
            [2],
            "x.bin",
            np.float64([1, 2]),
            r"16 bytes, but input 'a' \(float32 \[2\]\) needs 8. .* fits float64",
        ),
        ([2], "x.bin", b"1234567", "has 7 bytes"),
        ([2], "x.bin", b"123456789", "has 9 bytes"),
        ([-1, 4], "x.bin", A, "fit no size"),
        ([-1, -1], "x.bin", A, "give --shape"),
        ([2, 3], "x.npy", A.astype("float64"), "holds float64 .* Nothing is cast"),
        ([2, 3], "x.npy", A.view("uint32"), "holds uint32"),
        ([3, 2], "x.npy", A, r"but input 'a' is float32 \[3, 2\]"),
    ],
)
def test_a_file_that_does_not_fit_is_refused(tmp_path, shape, name, content, message):
    with pytest.raises(ge.GeError, match=f"{name}.*{message}"):
        read(two_inputs(shape), write(tmp_path / name, content), write(tmp_path / "b.bin", B))


def test_too_few_or_too_many_files_are_refused(tmp_path):
    a = write(tmp_path / "a.bin", A)
    for arguments, message in [
        ([a], "no file for input 1"),
        ([a, a, a], "given 3 files"),
        ([f"a={a}", f"a={a}"], "given twice"),
        ([f"z={a}"], "no input 'z'"),
        ([], r"net_input_0\.bin does not exist"),
    ]:
        with pytest.raises(ge.GeError, match=message):
            read(two_inputs(), *arguments, beside=tmp_path)
    assert read(two_inputs(), a, fill=lambda index: B * index) == [A.tolist(), B.tolist()]
