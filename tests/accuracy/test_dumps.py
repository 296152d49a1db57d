"""Comparing the files that users have."""

import shutil
import tracemalloc

import ml_dtypes
import numpy as np
import pytest

import ge
from ge.accuracy.reading import logical
from tests import dumps
from tests.build import apply, const, data, graph
from tests.dumps import (
    NC1HWC0,
    NCHW,
    NHWC,
    chain,
    container,
    dump_all,
    fractal_nz,
    nc1hwc0,
    tensor,
    values,
    write,
)

X = values(2, 3)
Y = (2 * X) ** 2
IMAGE = values(2, 19, 3, 4, dtype="float16")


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


NHWC_IMAGE = IMAGE.transpose(0, 2, 3, 1)


@pytest.mark.parametrize(
    ("name", "content", "golden"),
    [
        ("Conv.c.1.1.1", container("c", [tensor(nc1hwc0(IMAGE), NC1HWC0, IMAGE.shape)]), IMAGE),
        ("Conv.c.1.1.1", container("c", [tensor(nc1hwc0(IMAGE), NC1HWC0)]), IMAGE),
        ("Conv.c.1.1.1", container("c", [tensor(nc1hwc0(IMAGE), NC1HWC0, NHWC_IMAGE.shape)]), NHWC_IMAGE),
        ("Conv.c.1.1.1", container("c", [tensor(NHWC_IMAGE, NHWC, IMAGE.shape, ("c", 0, NCHW))]), IMAGE),
        ("Conv.c.1.1.1", container("c", [tensor(X.reshape(1, 6, 1, 1), NCHW, [6])]), X.reshape(6)),
        ("MatMul.c.1.1", container("c", [tensor(fractal_nz(X), dumps.FRACTAL_NZ, X.shape)]), X),
        ("Conv.c.1.1.1.4.0.0.0", container("c", [X]), X),
        ("Conv.c.1.1.1.output.0.npy", X, X),
        ("Conv.c.1.1.1.output.0.2x3.npy", X, X),
        ("Conv.c.1.1.1.output.0.NC1HWC0.npy", nc1hwc0(IMAGE), IMAGE),
        ("Conv.c.1.1.1.output.0.6.float16.ND.bin", X.astype("float16"), X),
        ("Conv.c.1.1.1.output.0.768.float16.NC1HWC0.bin", nc1hwc0(IMAGE), IMAGE),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_device_files_are_compared_as_logical_tensors(tmp_path, name, content, golden):
    write(tmp_path / "npu" / name, content)
    write(tmp_path / "golden" / "c.0.1700000000.npy", golden)
    assert verdicts(ge.compare(tmp_path / "npu", tmp_path / "golden")) == {"c:0": True}
    assert verdicts(ge.compare(tmp_path / "golden", tmp_path / "npu")) == {"c:0": True}
    write(tmp_path / "golden" / "c.0.1700000000.npy", golden[::-1])
    assert verdicts(ge.compare(tmp_path / "npu", tmp_path / "golden")) == {"c:0": False}


def test_the_default_format_of_a_container_does_not_excuse_swapped_axes(tmp_path):
    file = write(tmp_path / "Conv.c.1.1.1", container("c", [tensor(IMAGE, NCHW)]))
    assert not ge.compare(file, NHWC_IMAGE).passed


@pytest.mark.parametrize("shape", [None, "2,19,3,4", "2x2x3x4x16"])
def test_an_element_is_named_by_logical_index_and_by_offset_in_its_file(tmp_path, shape):
    stored = nc1hwc0(IMAGE)
    stored[1, 1, 2, 3, 2], stored[0, 1, 0, 0, 15] = 99, np.nan  # the second is padding
    files = write(tmp_path / "a.bin", stored), write(tmp_path / "g.npy", np.asfortranarray(IMAGE))
    (worst,) = ge.compare(*files, format="NC1HWC0", shape=shape).tensors[0].verdict.worst
    assert worst.position == (1, 18, 2, 3)
    for file, offset, value in zip(files, worst[3:], (99, IMAGE[1, 18, 2, 3]), strict=True):
        assert np.fromfile(file, "float16", 1, offset=offset)[0] == value


def test_the_format_describes_the_actual_of_two_bare_files(tmp_path):
    described = {"dtype": "half", "shape": IMAGE.shape, "format": "NC1HWC0"}
    blocked = write(tmp_path / "a.bin", nc1hwc0(IMAGE))
    assert ge.compare(blocked, write(tmp_path / "g.bin", IMAGE), **described).passed
    assert ge.compare(blocked, write(tmp_path / "g.bin", nc1hwc0(IMAGE)), **described).passed
    assert ge.compare(write(tmp_path / "a.bin", NHWC_IMAGE.copy()), IMAGE, format="NHWC").passed


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_bits_in_an_npz_are_read_as_the_partners_bfloat16(tmp_path, save):
    y = Y.astype(ml_dtypes.bfloat16)
    save(tmp_path / "io.npz", output_0=y.view("uint16"), output_1=y)
    assert ge.compare([y, y], tmp_path / "io.npz").passed
    assert ge.compare(tmp_path / "io.npz", [y, y]).passed
    assert not ge.compare([y * 2, y], tmp_path / "io.npz").passed


def test_large_files_in_any_layout_take_little_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(logical, "_READ_BYTES", 1 << 18)
    monkeypatch.setattr(logical, "_GATHER", logical.BLOCK)
    matrix = values(1200, 1500)
    actual = write(tmp_path / "a.bin", fractal_nz(matrix))
    matrix[1199, 5] += 1
    seen = []
    for golden in (matrix, np.asfortranarray(matrix)):
        write(tmp_path / "g.npy", golden)
        tracemalloc.start()
        comparison = ge.compare(
            actual, tmp_path / "g.npy", format="FRACTAL_NZ", progress=lambda *at: seen.append(at)
        )
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert [element.position for element in comparison.tensors[0].verdict.worst] == [(1199, 5)]
        assert peak < matrix.nbytes
        assert seen[-1] == (matrix.size, matrix.size)


def test_the_npu_device_is_judged_node_by_node_in_its_own_types(tmp_path):
    x = data("x", [5, 20])
    net = graph([x], [apply("MatMul", x, const(values(20, 7)), name="product")])
    golden = dump_all(tmp_path / "golden", net, [values(5, 20)], float64="1")
    comparison = ge.compare(dump_all(tmp_path / "npu", net, [values(5, 20)], device="npu"), golden)
    (row,) = (row for row in comparison.tensors if row.name == "product:0")
    assert (row.passed, row.actual[2:]) == (True, ("float16", (5, 7), "FRACTAL_NZ"))


def test_a_blocked_input_has_the_axis_order_of_its_operators_output(tmp_path):
    x = data("x", [1, 4, 4, 4])
    pool = apply("MaxPool", x, ksize=[1, 2, 2, 1], strides=[1, 1, 1, 1], padding="SAME", data_format="NHWC")
    again = apply(
        "MaxPool", pool, name="again", ksize=[1] * 4, strides=[1] * 4, padding="SAME", data_format="NHWC"
    )
    for device in ("npu", "numpy"):
        (tmp_path / device).mkdir()
        dump = {
            "ge.exec.enableDump": "1",
            "ge.exec.dumpPath": str(tmp_path / device),
            "ge.exec.dumpMode": "all",
        }
        feed = np.arange(64, dtype=np.float32).reshape(1, 4, 4, 4)
        ge.run(graph([x], [again]), [feed], {**dump, "ge.run.device": device})
    verdicts = {each.name: each.passed for each in ge.compare(tmp_path / "npu", tmp_path / "numpy").tensors}
    assert verdicts["again:input:0"]
    assert all(verdicts.values())
