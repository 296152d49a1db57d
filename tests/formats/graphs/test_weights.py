import json
import os
import shutil

import numpy as np
import pytest

import ge
from ge import DataType, GeError, GeWarning, op
from ge.formats.graphs import graph_file
from ge.formats.weights import WeightFiles, attach_weights
from tests.build import const, graph, lists

from . import X, choice, load_bytes, model_of

LARGE = np.arange(50_000, dtype=np.float32)


def file_constant(shape=(4,), **attrs):
    node = op.FileConstant("w").set_attr_shape(list(shape)).set_attr_dtype(DataType.DT_FLOAT)
    for key, value in attrs.items():
        node.set_attr(key, value)
    return graph([], [node])


@pytest.fixture
def folder(tmp_path):
    """A model's folder that holds X as w.bin."""
    (tmp_path / "model").mkdir()
    X.tofile(tmp_path / "model/w.bin")
    return tmp_path / "model"


@pytest.fixture
def low_limit(monkeypatch):
    monkeypatch.setattr(graph_file, "MAX_FILE_BYTES", 100_000)


def saved(built, folder):
    ge.save(built, folder / "graph.air")
    return ge.load(folder / "graph.air")


@pytest.mark.parametrize(
    "attrs",
    [
        {"file_path": "w.bin"},
        {"file_path": "export/as/typed/w.bin"},
        {"file_path": "C:\\exports\\w.bin"},
        {"location": "w.bin", "file_path": "ignored"},
    ],
)
def test_a_file_constant_is_read_from_beside_the_graph(folder, attrs):
    assert lists(ge.run(saved(file_constant(**attrs), folder), [])) == [[10, 20, 30, 40]]


@pytest.mark.parametrize("offset", [0, 3, 8])
def test_a_part_of_a_file(folder, offset):
    (folder / "parts").write_bytes(bytes(offset) + X.tobytes())
    loaded = saved(file_constant([2], location="parts", offset=offset, length=8), folder)
    assert lists(ge.run(loaded, [])) == [[10, 20]]


def test_an_id_is_looked_up_in_an_option(folder):
    loaded = saved(file_constant(file_id="w"), folder)
    table = json.dumps({"value_bins": [{"value_bin_id": "w", "value_bin_file": str(folder / "w.bin")}]})
    assert lists(ge.run(loaded, [], {"ge.exec.value_bins": table})) == [[10, 20, 30, 40]]
    with pytest.raises(GeError, match="value_bins names no file"):
        ge.run(loaded, [])
    with pytest.raises(GeError, match="must be like"):
        ge.run(loaded, [], {"ge.exec.value_bins": "[]"})


def test_weights_in_a_subgraph(folder):
    loaded = saved(choice(file_constant(file_path="w.bin")), folder)
    assert lists(ge.run(loaded, [np.array(True), X * 0])) == [[10, 20, 30, 40]]


def test_a_built_graph_reads_from_the_working_directory(folder, monkeypatch):
    monkeypatch.chdir(folder)
    assert lists(ge.run(file_constant(file_path="w.bin"), [])) == [[10, 20, 30, 40]]


@pytest.mark.parametrize("attr", ["location", "file_path"])
@pytest.mark.parametrize("path", ["../private.bin", "{parent}/private.bin", "link"])
def test_weights_outside_the_folder_need_the_option(folder, attr, path):
    (X + 1).tofile(folder.parent / "private.bin")
    (folder / "link").symlink_to(folder.parent / "private.bin")
    loaded = saved(file_constant(**{attr: path.format(parent=folder.parent)}), folder)
    with pytest.raises(GeError, match=r"node 'w'.* lies outside .*ge\.run\.weightsDir"):
        ge.run(loaded, [])
    assert lists(ge.run(loaded, [], {"ge.run.weightsDir": str(folder.parent)})) == [[11, 21, 31, 41]]
    (folder / "copy").mkdir()
    with pytest.warns(GeWarning, match="not copied"):
        ge.save(loaded, folder / "copy/graph.air")
    assert os.listdir(folder / "copy") == ["graph.air"]


@pytest.mark.parametrize(
    ("attrs", "message"),
    [
        ({}, "names no file"),
        ({"file_path": "absent"}, "'absent' is not in"),
        ({"file_path": "pipe"}, "'pipe' is not in"),
        ({"file_path": "a\0b"}, "cannot be read"),
        ({"file_path": "w.bin", "shape": [2]}, r"has 16 bytes, but float32 \[2\] needs 8"),
        ({"file_path": "w.bin", "shape": [2**40, 2**40]}, "has 16 bytes"),
        ({"file_path": "w.bin", "shape": [-1]}, "size is unknown"),
        ({"location": "w.bin", "offset": 4}, "needs 16 from offset 4"),
        ({"location": "w.bin", "offset": -4, "shape": [1]}, "from offset -4"),
        ({"location": "w.bin", "length": 8}, "length is 8 bytes"),
        ({"location": "w.bin", "offset": "4"}, "must be of type int"),
    ],
)
def test_a_bad_reference_is_refused(folder, attrs, message):
    os.mkfifo(folder / "pipe")
    with pytest.raises(GeError, match=f"node 'w'.*{message}"):
        ge.run(saved(file_constant(**attrs), folder), [])


def test_a_const_with_a_location_as_ge_writes_it(folder):
    model = model_of(graph([], [const(X * 0, name="w")]), folder)
    attrs = next(node for node in model.graph[0].op if node.name == "w").attr
    attrs["value"].t.data, attrs["location"].s, attrs["length"].i = b"", b"w.bin", 16
    assert lists(ge.run(load_bytes(model.SerializeToString(), folder), [])) == [[10, 20, 30, 40]]


@pytest.mark.parametrize("name", ["graph.air", "graph.txt"])
def test_weights_past_the_limit_go_beside_the_file(tmp_path, low_limit, name):
    ge.save(graph([], [const(LARGE, name="large"), const(X, name="small")]), tmp_path / name)
    (weight,) = (tmp_path / "air_weight").iterdir()
    assert weight.read_bytes() == LARGE.tobytes()
    loaded = ge.load(tmp_path / name)
    attrs = loaded.find_node_by_name("large").attrs
    assert (attrs["location"], attrs["length"]) == (f"air_weight/{weight.name}", 200_000)
    assert lists(ge.run(loaded, [])) == [LARGE.tolist(), X.tolist()]

    attach_weights(loaded)
    held = loaded.find_node_by_name("large").attrs["value"].numpy()
    assert not held.flags.writeable


@pytest.mark.parametrize("rewritten", [-LARGE, LARGE[:1]], ids=["other values", "shorter"])
def test_a_session_keeps_the_weights_that_it_first_read(folder, rewritten):
    LARGE.tofile(folder / "w.bin")
    session = ge.Session()
    session.add_graph(0, saved(file_constant(LARGE.shape, file_path="w.bin"), folder))
    session.run_graph(0, [])
    rewritten.tofile(folder / "w.bin")
    assert lists(session.run_graph(0, [])) == [LARGE.tolist()]


def test_a_file_that_changes_between_two_of_its_weights_is_refused(folder):
    files = WeightFiles(None, {})
    first, second = (file_constant([1], location="w.bin", offset=at).nodes[0] for at in (0, 4))
    files.value(first, folder)
    X[:3].tofile(folder / "w.bin")
    with pytest.raises(GeError, match="changed while it was being read"):
        files.value(second, folder)


@pytest.mark.parametrize("built_in", ["model", "elsewhere"])
@pytest.mark.parametrize(
    ("attrs", "expected"), [({"file_path": "w.bin"}, X), ({"location": "w.bin", "offset": 8}, X[2:])]
)
def test_a_file_constant_is_saved_as_ge_finds_it_from_anywhere(
    folder, monkeypatch, built_in, attrs, expected
):
    monkeypatch.chdir(folder)
    (target := folder.parent / built_in).mkdir(exist_ok=True)
    (node,) = (
        op for op in model_of(file_constant(expected.shape, **attrs), target).graph[0].op if op.name == "w"
    )
    assert (node.type, node.attr["length"].i) == ("Const", expected.nbytes)
    assert not {"file_path", "offset"} & set(node.attr)
    assert list(node.attr["value"].t.desc.shape.dim) == [expected.size]
    assert (target / node.attr["location"].s.decode()).read_bytes() == expected.tobytes()


def test_graphs_in_one_folder_keep_their_own_weights(tmp_path, low_limit):
    for name, value in [("a.air", LARGE), ("b.air", -LARGE)]:
        ge.save(graph([], [const(value, name="w")]), tmp_path / name)
    assert lists(ge.run(ge.load(tmp_path / "a.air"), [])) == [LARGE.tolist()]


def test_a_failed_save_leaves_no_weights(tmp_path, low_limit):
    with pytest.raises(GeError, match="two nodes named"):
        ge.save(graph([], [const(LARGE, name="w"), const(-LARGE, name="w")]), tmp_path / "graph.air")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("build", "expected"),
    [
        (lambda: graph([], [const(LARGE)]), LARGE),
        (lambda: file_constant(file_path="w.bin"), X),
        (lambda: file_constant([2], location="w.bin", offset=8), X[2:]),
    ],
)
def test_weights_follow_a_graph_to_another_folder(folder, low_limit, build, expected):
    moved = saved(saved(build(), folder), folder.parent)
    shutil.rmtree(folder)
    assert lists(ge.run(moved, [])) == [expected.tolist()]
