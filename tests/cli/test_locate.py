from pathlib import Path

import numpy as np
import pytest

import ge
from tests.accuracy.locating.planting import corrupting, dump, edit, output_of, scale
from tests.accuracy.locating.test_blame import NET, X
from tests.build import apply, const, data, graph
from tests.conftest import ROOT


@pytest.fixture
def dumped(ge_run):
    ge.save(NET, "net.air")
    np.save("x.npy", X)
    ge_run("net.air", "-i", "x.npy", "--device", "npu", "--dump", "all", "-o", "dump")
    return Path("dump")


def test_the_status_and_the_last_line_give_the_verdict(ge_run, dumped):
    assert ge_run("locate", "net.air", dumped) == "PASSED: no node is at fault (6 nodes checked)\n"
    edit(dumped, "fc")
    printed = ge_run("locate", "net.air", dumped, status=1)
    assert "times a constant factor of 1.0" in printed
    assert printed.endswith("FAILED: the fault is in fc (6 nodes checked)\n")
    document = ge_run("locate", "net.air", dumped, "--json", status=1)
    assert (document["passed"], document["faulty"], document["unchecked"]) == (False, ["fc"], [])
    assert [each["name"] for each in document["tensors"] if not each["passed"]] == ["fc:0"]
    ge_run("locate", "net.air", dumped, "--rtol", 0.02, "--atol", 0.01)


def test_an_unreadable_file_or_an_empty_folder_is_an_error(ge_run, dumped):
    (file := output_of(dumped, "relu").source.path).write_bytes(b"short")
    assert f"error: {file} has 5 bytes" in ge_run("locate", "net.air", dumped, status=2)
    Path("empty").mkdir()
    assert "no node of graph 'net' could be checked" in ge_run("locate", "net.air", "empty", status=2)
    assert "absent" in ge_run("locate", "net.air", "absent", status=2)


def test_inputs_and_the_step_are_chosen_by_option(ge_run, dumped):
    dump(NET, [X], Path("cann"), "output", {"ge.exec.dumpLayer": "sum"})
    assert "6 nodes checked" in ge_run("locate", "net.air", "cann", "-i", "x.npy", "--step", 0)
    assert "has no step 3" in ge_run("locate", "net.air", "cann", "--step", 3, status=2)


@pytest.mark.parametrize("kind", ["manifest", "output", "all", "io"])
@pytest.mark.parametrize("node", ["conv", "flat", "sum"])
def test_an_extracted_graph_runs_as_it_is_and_gives_the_golden_output(ge_run, kind, node):
    ge.save(NET, "net.air")
    with corrupting({node: scale}):
        dump(NET, [X], Path("dump"), kind)
    document = ge_run("locate", "net.air", "dump", "--extract", "fault", "--json", status=1)
    (file,) = document["extracted"]
    computing = [each.name for each in ge.load(file).nodes if each.type not in ("Data", "Const", "NetOutput")]
    assert computing == document["faulty"]
    ge_run(file, "--golden", "fault")
    ge_run(file, "--device", "npu", "--golden", "fault")
    assert "constant factor" in ge_run("compare", "fault/device", "fault", status=1)


def test_a_region_of_mixed_types_is_extracted_in_the_declared_ones(ge_run):
    x, y = data("x", [8], "float16"), data("y", [8])
    wide = apply("Cast", apply("Exp", x, name="exp"), dst_type=ge.DataType.DT_FLOAT)
    net = graph([x, y], [apply("ConcatD", [wide, y, const([1], "float32")], concat_dim=0, N=3)])
    with corrupting({"exp": scale}):
        dump(net, [np.ones(8, np.float16), np.ones(8, np.float32)], Path("dump"), "io")
    (file,) = ge.locate(net, "dump").extract("fault")
    ge_run(file, "--golden", "fault")


def test_each_fault_gets_a_folder_and_no_other_graph_is_replaced(ge_run, dumped):
    edit(dumped, "weight", lambda x, rng: -x)
    edit(dumped, "sum")
    for _ in range(2):
        files = ge_run("locate", "net.air", dumped, "--extract", "out", "--json", status=1)["extracted"]
    assert list(map(Path, files)) == [Path("out/graph.txt"), Path("out/fault_2/graph.txt")]
    for file in files:
        ge_run(file, "--golden", Path(file).parent)
    Path("graph.txt").write_text("mine")
    assert "would replace graph.txt" in ge_run("locate", "net.air", dumped, "--extract", ".", status=2)
    assert "would replace net.air" in ge_run("locate", "net.air", dumped, "--html", "net.air", status=2)
    assert Path("graph.txt").read_text() == "mine"


def test_a_plugin_lets_a_custom_operator_be_checked(ge_run, scratch_registry):
    plugin = ROOT / "samples" / "custom_operator" / "soft_clip.py"
    x = data("x", [3])
    net = graph([x], [apply("Neg", apply("Abs", x, name="clip"))]).copy()
    net.find_node_by_name("clip").set_attr("limit", 10.0).type = "SoftClip"
    ge.save(net, "net.air")
    np.savez("dump.npz", x=np.float32([0, 10, 99]), clip=np.float32([0, 7.7, 10]))
    assert "clip (SoftClip): SoftClip is not supported" in ge_run("locate", "net.air", "dump.npz", status=2)
    assert ge_run("locate", "net.air", "dump.npz", "--plugin", plugin, "--json", status=1)["faulty"] == [
        "clip"
    ]
    np.savez("dump.npz", x=np.float32([0, 10, 99]), clip=np.float32([0, 7.616, 10]))
    ge_run("locate", "net.air", "dump.npz")


def test_a_name_cannot_steer_the_terminal(ge_run):
    x = data("x", [2])
    net = graph([x], [apply("Neg", x, name="a\x1b[2J\nPASSED")])
    ge.save(net, "net.air")
    edit(dump(net, [np.ones(2, np.float32)], Path("dump")), "a\x1b[2J\nPASSED")
    printed = ge_run("locate", "net.air", "dump", "--extract", "fault", status=1)
    assert "\x1b" not in printed
    assert "\nPASSED" not in printed
