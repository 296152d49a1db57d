"""Pairing the tensors in the folders that users have."""

import shutil

import numpy as np
import pytest

import ge
from tests import dumps
from tests.build import apply, data, graph
from tests.dumps import (
    chain,
    container,
    dump_all,
    tensor,
    values,
    write,
)

X = values(2, 3)
Y = (2 * X) ** 2


def verdicts(comparison):
    return {row.name: row.passed for row in comparison.tensors}


@pytest.fixture
def golden(tmp_path):
    return dump_all(tmp_path / "golden", chain(), [X], float64="1")


@pytest.mark.parametrize(
    "name", ["net_output_0.bin", "model_output_0.bin", "x_0.bin", "x_0.npy", "output_0.bin"]
)
def test_a_bare_folder_takes_the_declared_type_from_the_other_side(tmp_path, golden, name):
    write(tmp_path / "device" / name, Y)
    assert verdicts(ge.compare(tmp_path / "device", golden)) == {"output_0": True}
    assert ge.compare(golden, tmp_path / "device").passed
    assert ge.compare(tmp_path / "device" / name, golden).passed
    write(tmp_path / "device" / name, Y * 1.01)
    assert verdicts(ge.compare(tmp_path / "device", golden)) == {"output_0": False}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_numbers_in_text_are_read(tmp_path, golden, encoding):
    text = "\r\n".join(" ".join(f"{value:.6f}" for value in row) for row in Y)
    write(tmp_path / "device" / "model_output_0.txt", text.encode(encoding))
    write(tmp_path / "device" / "log_1.txt", b"the run started")
    assert verdicts(ge.compare(tmp_path / "device", golden)) == {"output_0": True}


def test_folders_without_manifests_need_a_graph_or_a_type(tmp_path):
    folders = [dump_all(tmp_path / side, chain(names=("a/b", "c.d")), [X]) for side in "ab"]
    for folder in folders:
        (folder / "net.manifest.json").unlink()
    assert "give --dtype, or --graph" in ge.compare(*folders).errors[0]
    assert ge.compare(*folders, dtype="fp32").passed
    by_graph = ge.compare(*folders, graph=chain(shape=(-1, 3), names=("a/b", "c.d")))
    assert list(verdicts(by_graph)) == ["input_0", "x:0", "two:0", "a/b:0", "c.d:0", "output_0"]
    assert (by_graph.passed, by_graph.tensors[-1].actual.shape) == (True, (2, 3))


def test_a_golden_output_with_no_partner_fails_and_the_rest_is_listed(tmp_path, golden):
    write(tmp_path / "device" / "twice.0.1700000000.npy", 2 * X)
    write(tmp_path / "device" / "other.0.1700000001.npy", X)
    comparison = ge.compare(tmp_path / "device", golden)
    assert verdicts(comparison) == {"twice:0": True, "output_0": False}
    assert comparison.only_actual == ["other:0"]
    assert "square:0" in comparison.only_golden


def test_a_comparison_of_nothing_fails(tmp_path, golden):
    (tmp_path / "empty").mkdir()
    ge.dump_io(tmp_path / "other", chain("other"), [X], [Y])
    write(tmp_path / "inputs" / "net_input_0.bin", X)
    assert "nothing was compared" in ge.compare(tmp_path / "empty", tmp_path / "empty").problem
    assert "nothing was compared" in ge.compare(tmp_path / "other", golden).problem
    assert "nothing but" in ge.compare(golden, tmp_path / "inputs").problem
    assert ge.compare(tmp_path / "other", golden, graph=chain()).passed


def test_the_goldens_graph_is_found_among_several_in_one_folder(tmp_path, golden):
    ge.dump_io(tmp_path / "both", chain("a"), [X], [X])
    ge.dump_io(tmp_path / "both", chain(), [X], [Y])
    assert ge.compare(tmp_path / "both", golden).passed
    assert ge.compare(tmp_path / "both", tmp_path / "both").passed
    with pytest.raises(ge.GeError, match="choose with --graph"):
        ge.compare([Y], tmp_path / "both")


def test_a_damaged_file_is_named_and_the_rest_are_compared(tmp_path, golden):
    actual = shutil.copytree(golden, tmp_path / "actual")
    (file,) = actual.glob("*twice*")
    file.write_bytes(file.read_bytes()[:-1])
    comparison = ge.compare(actual, golden)
    assert [name for name, passed in verdicts(comparison).items() if not passed] == ["twice:0"]
    assert file.name in comparison.errors[0]
    assert len(comparison.tensors) == 6


def test_containers_pair_by_true_name_and_follow_fusion(tmp_path):
    golden = dump_all(tmp_path / "golden", chain(names=("a.b", "a/b")), [X])
    step = tmp_path / "npu" / "20260101120000" / "0" / "net" / "1" / "0"
    write(step / "Mul.a_b.1.2.1700000002", container("a.b", [tensor(2 * X, padding=40)], inputs=[X]))
    fused = tensor(Y.astype("float16"), original=("a/b", 0, dumps.ND))
    write(step / "Fused.a_b.2.2.1700000003", container("a.b_fused", [fused]))
    write(step / "Mul.a_b.1.2.1700000002.csv", b"Input/Output,Index")
    comparison = ge.compare(tmp_path / "npu", golden)
    assert verdicts(comparison) == {"a.b:0": True, "a.b_fused:0": True, "output_0": True}
    assert comparison.only_actual == ["a.b:input:0"]
    assert verdicts(ge.compare(tmp_path / "npu", golden, graph=chain(names=("a.b", "a/b"))))["a.b:input:0"]


def test_the_step_and_device_are_chosen_and_named(tmp_path, golden):
    for time, device, step, y in [(1, 0, 0, X), (2, 0, 2, Y), (2, 0, 10, X), (2, 3, 10, Y)]:
        folder = tmp_path / "npu" / f"2026010112000{time}" / str(device) / "net" / "1" / str(step)
        write(folder / "Square.square.1.1700000002", container("square", [y]))
    default = ge.compare(tmp_path / "npu", golden)
    assert default.passed
    assert "step 2 of model 'net' on device 0" in str(default)
    assert not ge.compare(tmp_path / "npu", golden, step=10).passed
    assert ge.compare(tmp_path / "npu", golden, step=10, device_id=3).passed
    assert ge.compare(folder, golden).passed
    with pytest.raises(ge.GeError, match=r"no step 5: it has \[0, 2, 10\]"):
        ge.compare(tmp_path / "npu", golden, step=5)


def test_a_damaged_container_is_named_and_the_rest_are_compared(tmp_path, golden):
    write(tmp_path / "npu" / "Data.x.0.1.1", b"\xff" * 30)
    write(tmp_path / "npu" / "Mul.twice.1.1.2", container("twice", [2 * X])[:-1])
    write(tmp_path / "npu" / "5821937", container("square", [Y]))
    write(tmp_path / "npu" / "mapping.csv", b"\xef\xbb\xbf5821937,Square.square.2.1.3\r\n")
    comparison = ge.compare(tmp_path / "npu", golden)
    assert verdicts(comparison) == {"twice:0": False, "square:0": True, "output_0": True}
    assert ["Mul.twice.1.1.2" in comparison.errors[0], "Data.x.0.1.1" in comparison.errors[1]] == [True, True]


def test_conversions_do_not_pair_by_the_numbers_of_two_compilations(tmp_path):
    def dump(folder, is_kept):
        x = data("x", [2])
        first = apply("Square", x, name="first")
        second = apply("Square", first, name="second").set_attr("_keep_dtype", int(is_kept))
        network = graph([x], [apply("Square", second, name="third")])
        return dump_all(tmp_path / folder, network, [np.float32([1, 2])], device="npu")

    plain, kept = dump("plain", False), dump("kept", True)
    assert verdicts(ge.compare(plain, plain))["trans_Cast_1:0"]
    comparison = ge.compare(plain, kept)
    assert comparison.passed
    assert "not paired by their numbers" in comparison.notes[0]
