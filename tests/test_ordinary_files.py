"""Files and arrays as people really have them give the same result as their clean forms."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import ge

from .build import apply, const, data, graph
from .conftest import ROOT

SAMPLES = ROOT / "samples"
X = np.arange(6, dtype=np.float32).reshape(2, 3)
SAVED_AS = {
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "PowerShell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 big-endian": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "UTF-16 without a mark": lambda text: text.encode("utf-16-le"),
}
each_way_to_save = pytest.mark.parametrize("encode", SAVED_AS.values(), ids=SAVED_AS)


def resave(path, encode):
    path.write_bytes(encode(path.read_text(encoding="utf-8")))
    return path


@pytest.fixture
def overflow(tmp_path):
    return shutil.copytree(SAMPLES / "overflow", tmp_path / "我的 模型")


@each_way_to_save
def test_a_graph_a_manifest_and_a_keep_dtype_list(ge_run, overflow, encode):
    for name in ("graph.txt", "keep_dtype.txt", "overflow.manifest.json"):
        resave(overflow / name, encode)
    device = ["--device", "npu", "--keep-dtype", overflow / "keep_dtype.txt"]
    ge_run(overflow / "graph.txt", *device, "-o", "结果 1", "--golden", overflow)
    assert np.fromfile("结果 1/overflow_output_0.bin", np.float32).tolist() == [25, 400, 90000, 6400]


@each_way_to_save
def test_a_header(tmp_path, encode, scratch_registry):
    header = Path(shutil.copy(SAMPLES / "custom_operator" / "soft_clip.h", tmp_path))
    assert ge.load_op_protos(resave(header, encode)) == ["SoftClip"]


def test_a_list_in_a_legacy_encoding_is_refused_with_the_way_out(ge_run, overflow):
    Path("keep.txt").write_bytes("平方".encode("gbk") + b"\xff")
    message = ge_run(overflow / "graph.txt", "--device", "npu", "--keep-dtype", "keep.txt", status=2)
    assert "keep.txt" in message
    assert "save the file as UTF-8" in message


@pytest.mark.parametrize("device", ["numpy", "npu"])
@pytest.mark.parametrize("stored", [np.asfortranarray(X), X.astype(">f4"), np.asfortranarray(X, ">f4")])
def test_npy_in_any_order_under_any_path(ge_run, device, stored):
    x = data("x", [2, 3])
    ge.save(graph([x], [apply("Reshape", apply("Neg", x), const([6]))], "图 1"), "图 1.air")
    np.save("lr=0.1 输入.npy", stored)
    np.savez("全部 输入.npz", x=stored)
    for given in ("lr=0.1 输入.npy", "x=lr=0.1 输入.npy", "全部 输入.npz"):
        (output,) = ge_run("图 1.air", "-i", given, "--device", device, "--json")["outputs"]
        assert Path(output["file"]).read_bytes() == (-X).tobytes()
        assert next(Path("ge_dump").glob("*_input_0.bin")).read_bytes() == X.tobytes()


@pytest.mark.parametrize(
    "names", [("a/b/c", "a/b_c"), ("Relu", "relu"), ("长" * 400, "长" * 401), ("NUL", "a:0")]
)
def test_awkward_node_names_are_dumped_and_told_apart(ge_run, names):
    x = data("x", [2, 3])
    negated = apply("Neg", x, name=names[0])
    ge.save(graph([x], [apply("Square", negated, name=names[1])]), "graph.txt")
    np.save("x.npy", X)
    expected = {f"{names[0]}:0": -X, f"{names[1]}:0": X * X}
    Path("containers").mkdir()
    containers = ["-O", "ge.exec.enableDump=1", "-O", "ge.exec.dumpPath=containers"]
    ge_run("graph.txt", "-i", "x.npy", "--dump", "all", *containers)
    for folder in ("ge_dump", "containers"):
        comparison = ge.compare(folder, expected)
        assert (comparison.passed, comparison.only_golden) == (True, [])
        files = [path.name.lower() for path in Path(folder).rglob("*") if path.is_file()]
        assert len(set(files)) == len(files)
