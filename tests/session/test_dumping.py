"""What a dump writes, what it leaves alone, and what is left when it is cut short."""

import errno
import itertools
import json
import os
import subprocess
import sys

import ml_dtypes
import numpy as np
import pytest

import ge
from ge.formats.dumps.reader import read_dump
from ge.session.dumping import RunDump
from tests.build import apply, const, data, graph
from tests.conftest import ROOT
from tests.dumps import chain, dump_all, values, write

X = values(2, 3)
Y = (2 * X) ** 2


def contents(folder):
    return {path.name: path.is_file() and path.read_bytes() for path in folder.iterdir()}


def entries(folder):
    return json.loads(next(folder.glob("*.manifest.json")).read_text())["files"]


def counting_loop():
    i, j = data("i", [], "int32"), data("j", [], "int32")
    cond = graph([i], [apply("Less", i, const(3, "int32"), name="step")], "cond")
    body = graph([j], [apply("Add", j, const(1, "int32"), name="step")], "body")
    start = data("start", [], "int32")
    loop = apply("While", [start], outputs=1, name="loop").set_subgraph_cond(cond).set_subgraph_body(body)
    return graph([start], [loop], "net")


def test_files_are_bare_row_major_and_little_endian(tmp_path):
    outputs = [np.array([1.5, -2], ml_dtypes.bfloat16), np.zeros((0, 2), "float32")]
    ge.dump_io(tmp_path, chain(), [np.asfortranarray(X).astype(">f4")], outputs)
    files = contents(tmp_path)
    assert files["net_input_0.bin"] == X.astype("<f4").tobytes()
    assert (files["net_output_0.bin"], files["net_output_1.bin"]) == (bytes.fromhex("c03f00c0"), b"")
    assert json.loads(files["net.manifest.json"])["version"] == 1
    assert [(each["role"], each["dtype"], each["shape"]) for each in entries(tmp_path)] == [
        ("input", "float32", [2, 3]),
        ("output", "bfloat16", [2]),
        ("output", "float32", [0, 2]),
    ]
    assert ge.compare(outputs, tmp_path).passed


def test_a_float64_dump_keeps_the_declared_types(tmp_path):
    ge.dump_io(tmp_path, chain(), [X], ge.run(chain(), [X], {"ge.run.float64": "1"}))
    assert (entries(tmp_path)[-1]["dtype"], entries(tmp_path)[-1]["declared_dtype"]) == ("float64", "float32")


@pytest.mark.parametrize(
    "names", [("a", "A"), ("a/b", "a\\b"), ("长" * 300, "长" * 301), ("../..", "\x1b[2J\0")]
)
def test_any_name_gives_a_file_of_its_own_inside_the_folder(tmp_path, names):
    folder = dump_all(tmp_path / "dump", chain(f"../{names[0]}", names=names), [X])
    files = [path.name for path in folder.iterdir()]
    assert os.listdir(tmp_path) == ["dump"]
    assert len({file.lower() for file in files}) == 7
    assert all(file.isprintable() and len(file.encode()) < 255 for file in files)
    assert read_dump(folder).graph == f"../{names[0]}"
    comparison = ge.compare(folder, {f"{names[0]}:0": 2 * X, f"{names[1]}:0": Y})
    assert (comparison.passed, comparison.only_golden) == (True, [])


def test_subgraphs_and_iterations_are_told_apart(tmp_path):
    dump = read_dump(dump_all(tmp_path, counting_loop(), [np.int32(1)]))
    steps = [
        (str(each.place), each.stored.array().item()) for each in dump.tensors if each.place.node == "step"
    ]
    assert steps == [
        *[("cond/step:0", True), ("body/step:0", 2), ("cond/step:0#1", True)],
        *[("body/step:0#1", 3), ("cond/step:0#2", False)],
    ]
    assert ge.compare(tmp_path, tmp_path).passed


def test_a_dump_replaces_its_own_graphs_files_and_no_others(tmp_path):
    dump_all(tmp_path, chain("net_node"), [X])
    write(tmp_path / "notes.txt", b"mine")
    write(tmp_path / "net_output_9.bin", b"mine")
    others = contents(tmp_path)
    dump_all(tmp_path, chain(), [X])
    manifest = tmp_path / "net.manifest.json"
    manifest.write_text(manifest.read_text().replace("net_output_0.bin", "notes.txt"))
    ge.dump_io(tmp_path, chain(), [X], [Y])
    assert others.items() <= contents(tmp_path).items()
    assert contents(tmp_path).keys() - others == {"net.manifest.json", "net_input_0.bin", "net_output_0.bin"}


def test_another_graph_with_the_same_file_names_is_not_replaced(tmp_path):
    ge.dump_io(tmp_path, chain("a/b"), [X], [Y])
    with pytest.raises(ge.GeError, match="holds a dump of graph 'a/b'"):
        ge.dump_io(tmp_path, chain("a_b"), [X], [X])


def test_the_runs_own_files_are_never_replaced(tmp_path):
    np.save(tmp_path / "x.npy", X)
    fed = (tmp_path / "x.npy").rename(tmp_path / "net_input_0.bin")
    original = fed.read_bytes()
    with RunDump(tmp_path, chain(), keep=[fed]) as dump:
        dump.finish([X], [Y])
    assert fed.read_bytes() == original
    assert ge.compare(tmp_path, {"input_0": X, "output_0": Y}).passed
    before = contents(tmp_path)
    for keep in (fed, tmp_path / "net_output_0.bin", tmp_path):
        with (
            pytest.raises(ge.GeError, match="which this run reads"),
            RunDump(tmp_path, chain(), keep=[keep]) as dump,
        ):
            dump.finish([X + 1], [X])
        assert contents(tmp_path) == before


def test_a_failed_run_leaves_the_folder_as_it_was(tmp_path):
    x, index = data("x", [3]), data("index", [1], "int32")
    net = graph([x, index], [apply("ScatterElements", x, index, const([9], "float32"))])
    before = contents(dump_all(tmp_path / "old", net, [values(3), np.int32([0])]))
    for folder in ("old", "new"):
        with pytest.raises(ge.GeError):
            dump_all(tmp_path / folder, net, [values(3), np.int32([3])])
    assert (os.listdir(tmp_path), contents(tmp_path / "old")) == (["old"], before)


@pytest.mark.parametrize("fault", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()])
def test_a_dump_cut_short_at_any_point_is_whole_or_refused(tmp_path, monkeypatch, fault):
    replace = os.replace
    for allowed in itertools.count():
        before = contents(dump_all(tmp_path, chain(names=("old", "older")), [X]))
        calls = itertools.count()

        def failing(source, target, calls=calls, allowed=allowed):
            if next(calls) == allowed:
                raise fault
            replace(source, target)

        with monkeypatch.context() as patch:
            patch.setattr(os, "replace", failing)
            try:
                dump_all(tmp_path, chain(), [X + 1])
                break
            except (ge.GeError, KeyboardInterrupt):
                pass
        assert not [name for name in contents(tmp_path) if name.startswith(".")]
        if contents(tmp_path) != before:
            for path in (tmp_path, tmp_path / "net_output_0.bin"):
                with pytest.raises(ge.GeError, match="incomplete"):
                    ge.compare(path, Y)
    assert (allowed, len(contents(tmp_path))) == (8, 7)


KILLED = """
import os, sys
from tests.dumps import chain, dump_all, values

replace = os.replace
os.replace = lambda *paths: os._exit(9) if "square" in str(paths[1]) else replace(*paths)
dump_all(sys.argv[1], chain(), [values(2, 3) + 1])
"""


def test_a_killed_dump_is_refused_and_the_next_one_tidies_up(tmp_path):
    before = contents(dump_all(tmp_path, chain(), [X]))
    assert subprocess.run([sys.executable, "-c", KILLED, tmp_path], cwd=ROOT).returncode == 9
    with pytest.raises(ge.GeError, match="incomplete"):
        ge.compare(tmp_path, [Y])
    assert contents(dump_all(tmp_path, chain(), [X])) == before


def run_dumping(folder, net, inputs, runs=1, **options):
    dumping = {f"ge.exec.{key}": value for key, value in {"dumpPath": str(folder), **options}.items()}
    with ge.Session({"ge.exec.enableDump": "1", **dumping}) as session:
        session.add_graph(0, net)
        for _ in range(runs):
            session.run_graph(0, inputs)


def test_a_session_writes_containers_for_the_chosen_steps(tmp_path):
    run_dumping(tmp_path, chain(names=("a.b/c", "d")), [X], 6, dumpStep="0|3-4", dumpMode="all", deviceId="2")
    (model,) = tmp_path.glob(f"{'[0-9]' * 14}/2/net/1")
    assert sorted(os.listdir(model)) == ["0", "3", "4"]
    (file,) = model.glob("3/Mul.a_b_c.1.0.*")
    content = file.read_bytes()
    length = int.from_bytes(content[:8], "little")
    assert content[8 + length :] == X.tobytes() + np.float32(2).tobytes() + (2 * X).tobytes()
    assert content[8:].startswith(b"\x0a\x032.0")
    assert b"\x32\x05a.b/c" in content
    assert ge.compare(
        tmp_path, dump_all(tmp_path / "golden", chain(names=("a.b/c", "d")), [X]), step=4
    ).passed


@pytest.mark.parametrize(
    ("options", "places"),
    [
        ({}, ["x:0", "twice:0", "square:0"]),
        ({"dumpMode": "input"}, ["twice:input:0", "twice:input:1", "square:input:0"]),
        ({"dumpLayer": "twice"}, ["x:0", "twice:0"]),
        ({"dumpLayer": "square", "dumpMode": "all"}, ["square:input:0", "square:0"]),
    ],
)
def test_the_mode_and_the_layers_choose_the_tensors(tmp_path, options, places):
    run_dumping(tmp_path, chain(), [X], **options)
    assert [str(each.place) for each in read_dump(tmp_path).tensors] == places


def test_two_sessions_in_one_folder_stay_apart_and_the_later_is_chosen(tmp_path):
    run_dumping(tmp_path, chain(), [X + 1])
    run_dumping(tmp_path, chain(), [X])
    assert ge.compare(tmp_path, {"square": Y}).passed


def test_bad_dump_options_are_reported(tmp_path):
    with pytest.raises(ge.GeError, match="needs an existing folder"):
        run_dumping(tmp_path / "absent", chain(), [X])
    with pytest.raises(ge.GeError, match="ends before it starts"):
        run_dumping(tmp_path, chain(), [X], dumpStep="5-3")
    with pytest.warns(ge.GeWarning, match="no such node"):
        run_dumping(tmp_path, chain(), [X], dumpLayer="thrice")
