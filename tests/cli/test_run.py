import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import ge
from ge import op

from ..build import apply, const, data, desc, graph
from ..conftest import ROOT

SCATTER = ROOT / "samples" / "scatter_elements"
NAME = "tc_ge_irrun_test_scatter_elements"


@pytest.fixture
def difference(ge_run):
    """d.air computes a - b, on vectors of any length."""
    a, b = data("a", [-1]), data("b", [-1])
    ge.save(graph([a, b], [apply("Sub", a, b, name="sub")], "d"), "d.air")
    np.float32([5, 7]).tofile("big.bin")
    np.save("small.npy", np.float32([1, 2]))
    return "d.air"


def values(document):
    return [output["first_values"] for output in document["outputs"]]


def test_a_bare_graph_takes_the_inputs_beside_it_and_dumps(ge_run):
    printed = ge_run(SCATTER / "graph.txt")
    assert "output 0 (scatter:0): complex64 [1, 5]" in printed
    expected = np.complex64([1 + 1j, 10 - 1j, 3 + 3j, 20 - 2j, 5 + 5j])
    assert Path(f"ge_dump/{NAME}_output_0.bin").read_bytes() == expected.tobytes()


def test_inputs_go_by_order_or_by_name(ge_run, difference):
    assert values(ge_run(difference, "-i", "big.bin", "-i", "small.npy", "--json")) == [[4, 5]]
    assert values(ge_run("run", difference, "-i", "b=big.bin", "-i", "small.npy", "--json")) == [[-4, -5]]
    np.savez("both.npz", b=np.float32([1]), a=np.float32([np.nan]), other=np.zeros(3))
    assert values(ge_run(difference, "-i", "both.npz", "--json")) == [["nan"]]


def test_golden_data_decides_the_exit_status(ge_run, difference):
    inputs = ("-i", "big.bin", "-i", "small.npy")
    ge_run(difference, *inputs, "--float64", "-o", "golden")
    assert ge_run(difference, *inputs, "--golden", "golden", "--json")["comparison"]["passed"]
    np.float32([4, 6]).tofile("wrong.bin")
    for dump in ("io", "none"):
        assert "[1]" in ge_run(difference, *inputs, "--golden", "wrong.bin", "--dump", dump, status=1)


def test_a_dump_never_replaces_the_golden_data(ge_run, difference):
    inputs = ("-i", "big.bin", "-i", "small.npy")
    ge_run(difference, *inputs)
    assert "would replace" in ge_run(difference, *inputs, "--golden", "ge_dump", status=2)


def test_a_failed_run_names_the_node_and_leaves_no_files(ge_run):
    np.int64([[1, 8]]).tofile("indices.bin")
    error = ge_run(
        SCATTER / "graph.txt", "-i", SCATTER, "-i", "indices=indices.bin", "--dump", "all", status=2
    )
    assert "error: node 'scatter' (ScatterElements): indices[0, 1] is 8" in error
    assert "Traceback" not in error
    assert not Path("ge_dump").exists()
    assert "Traceback" in ge_run("missing.air", "--debug", status=2)


def test_the_dump_holds_a_ref_data_as_it_was_fed(ge_run):
    x = data("x", [1], type="RefData")
    ge.save(graph([x], [apply("AssignAdd", x, x)], "g"), "g.air")
    np.float32([3]).tofile("g_input_0.bin")
    ge_run("g.air")
    assert [np.fromfile(f"ge_dump/g_{role}_0.bin", np.float32)[0] for role in ("input", "output")] == [3, 6]


def test_random_inputs_repeat_and_keep_indices_valid(ge_run):
    ids, divisor = data("ids", [-1, 50], "int32"), data("divisor", [500], "int8")
    flat = apply("Reshape", apply("Cast", ids, dst_type=ge.DataType.DT_INT64), const([-1]))
    rows = apply("GatherV2", const([[0, 1, 2]]), flat, const(1))
    ge.save(graph([ids, divisor], [rows, apply("Div", divisor, divisor)], "g"), "g.air")
    assert "--shape ids=" in ge_run("g.air", "--random", 1, status=2)
    for folder, seed in (("a", 1), ("b", 1), ("c", 2)):
        ge_run("g.air", "--random", seed, "--shape", "ids=4x50", "-o", folder)
    a, b, c = (np.fromfile(f"{folder}/g_output_0.bin", np.int64).tolist() for folder in "abc")
    assert a == b != c
    assert set(a) == {0, 1, 2}


def test_a_size_may_be_saved_as_a_vector_of_one(ge_run):
    size = data("size", [], "int64")
    ge.save(graph([size], [apply("Neg", size)], "g"), "g.air")
    np.savez("io.npz", input_0=np.int64([3]))
    (output,) = ge_run("g.air", "-i", "io.npz", "--json")["outputs"]
    assert (output["shape"], output["first_values"]) == ([], [-3])


def test_random_bags_and_classes_are_valid(ge_run):
    ids, offsets, classes = (data(name, [40], "int32") for name in ("ids", "offsets", "classes"))
    bags = apply("EmbeddingBag", const(np.ones((3, 2), np.float32)), ids, offsets, mode="sum")
    loss = apply("NLLLoss", const(np.ones((40, 2), np.float32)), classes)
    ge.save(graph([ids, offsets, classes], [bags, loss], "g"), "g.air")
    ge_run("g.air", "--random", 1)
    assert np.fromfile("ge_dump/g_output_0.bin", np.float32).sum() == 80
    assert set(np.fromfile("ge_dump/g_input_2.bin", np.int32).tolist()) == {0, 1}


def test_stripped_weights_are_refused_or_made_up(ge_run):
    x, weights = data("x", [1, 4]), op.Const("w").update_output_desc_y(desc([4, 2]))
    ge.save(graph([x], [apply("MatMul", x, weights)], "g"), "g.txt")
    assert "DUMP_GE_GRAPH=1" in ge_run("g.txt", status=2)
    assert "warning: 1 constants had no values" in ge_run("g.txt", "--random", 0)


def test_a_profile_lists_nodes_and_writes_a_trace(ge_run, difference):
    assert "Sub" in ge_run(difference, "-i", "big.bin", "-i", "big.bin", "--profile", "trace.json")
    (event,) = json.loads(Path("trace.json").read_text())["traceEvents"]
    assert (event["name"], event["ph"]) == ("sub", "X")


def test_plug_ins_come_as_python_or_as_headers(ge_run, scratch_registry):
    sample = ROOT / "samples" / "custom_operator"
    assert ge_run("ops", "SoftClip", "--plugin", sample / "soft_clip.h", "--json")["attrs"][0]["default"] == 1
    ge.save(graph([], [apply("SoftClip", const([0, 100], "float32"), limit=2)]), "g.air")
    assert "no kernel: SoftClip x1" in ge_run("g.air", status=2)
    assert values(ge_run("g.air", "--plugin", sample / "soft_clip.py", "--json")) == [[0, 2]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["inspekt"], "Did you mean 'inspect'"),
        (["d.air", "-O", "ge.run.kernels"], "KEY=VALUE"),
        (["d.air", "--device", "npu", "-O", "ge.run.device=numpy"], "contradicts"),
        (["d.air", "--shape", "c=2"], "has no input 'c'"),
        (["d.air", "--plugin", "none.py"], "does not exist"),
        (["d.air", "--plugin", "d.air"], "no REG_OP declaration"),
        (["convert", "d.air", "d.onnx"], "only as GE's ModelDef"),
        (["ops", "Rellu"], "Did you mean 'Relu'"),
    ],
)
def test_bad_usage_says_what_is_wrong(ge_run, difference, arguments, message):
    assert message in ge_run(*arguments, status=2)


def test_names_cannot_steer_the_terminal(ge_run):
    ge.save(graph([], [const([1], name="\x1b[2Jgone")]), "g.air")
    for command in (["run"], ["inspect", "--nodes"]):
        assert "\\x1b[2Jgone" in ge_run(*command, "g.air")


def test_a_small_run_imports_nothing_heavy(tmp_path):
    script = (
        "import sys; from ge.cli.main import main; main(sys.argv[1:], standalone_mode=False);"
        "print(*{'numba', 'ml_dtypes', 'onnx', 'rich'} & set(sys.modules), file=sys.stderr)"
    )
    command = [sys.executable, "-c", script, SCATTER / "graph.txt", "--golden", SCATTER]
    assert subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stderr == "\n"


def test_a_closed_pipe_ends_the_command_quietly():
    command = [sys.executable, "-c", "from ge.cli.main import main; main(['ops', '--json'])"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""
    assert process.returncode == 141


@pytest.mark.parametrize("file", ["d.air", "big.bin"])
def test_a_profile_never_replaces_a_file_that_the_run_reads(ge_run, difference, file):
    before = Path(file).read_bytes()
    assert "would replace" in ge_run(
        difference, "-i", "big.bin", "-i", "small.npy", "--profile", file, status=2
    )
    assert Path(file).read_bytes() == before


def test_a_failure_against_golden_data_names_the_command_that_takes_tolerances(ge_run, difference):
    np.save("golden.npy", np.float32([4, 5.1]))
    output = ge_run(difference, "-i", "big.bin", "-i", "small.npy", "--golden", "golden.npy", status=1)
    assert "ge-run compare" in output
