"""Full disks, signals, forks and other processes."""

import os
import signal
import subprocess
import sys
import threading
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import ge
from ge.registry import catalog

from .build import apply, const, data, desc, graph
from .conftest import ROOT

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the faults are made as on Linux")

SCATTER = ROOT / "samples" / "scatter_elements"


def start(*arguments, before="", **options):
    """The command, in a process of its own."""
    script = f"{before}\nfrom ge.cli.main import main\nmain()"
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    return subprocess.Popen([sys.executable, "-c", script, *map(str, arguments)], text=True, **streams)


def ending(process):
    errors = process.communicate(timeout=120)[1]
    return process.returncode, errors


def contents(folder):
    return {path.name: path.is_file() and path.read_bytes() for path in Path(folder).iterdir()}


@pytest.fixture
def dumped(ge_run):
    """A finished dump in ge_dump, and the arguments for a run that would replace it."""
    x = data("x", [4096])
    ge.save(graph([x], [apply("Tile", apply("Neg", x), const([4]))]), "graph.air")
    ge_run("graph.air", "--random", "0")
    return ["graph.air", "--random", "1"]


@pytest.mark.parametrize("dump", ["io", "all"])
def test_a_disk_that_fills_up_leaves_the_old_dump_or_a_refused_one(ge_run, dumped, dump):
    before = contents("ge_dump")
    room = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (40000, 40000))"
    status, errors = ending(start(*dumped, "--dump", dump, before=room))
    assert (status, errors.count("\n")) == (2, 1)
    assert "File too large" in errors
    assert contents("ge_dump").keys() == before.keys()
    assert contents("ge_dump") == before or "incomplete" in ge_run("compare", "ge_dump", "ge_dump", status=2)


def test_results_that_cannot_be_printed_are_a_failure():
    with open("/dev/full", "w") as full:
        status, errors = ending(start("ops", "Relu", stdout=full))
    assert (status, errors) == (2, "error: [Errno 28] No space left on device\n")


@pytest.mark.parametrize("arguments", [["--help"], ["inspect", SCATTER / "graph.txt"]])
def test_a_closed_pipe_ends_any_command_quietly(arguments):
    reader, writer = os.pipe()
    os.close(reader)
    process = start(*arguments, stdout=writer)
    os.close(writer)
    assert ending(process)[1] == ""


SIGNALLED = """
import os, signal
signal.signal(signal.SIGINT, signal.default_int_handler)
replace = os.replace
def signalled(source, target):
    if str(target).endswith("output_0.bin"):
        os.kill(os.getpid(), {number})
    replace(source, target)
os.replace = signalled
"""


@pytest.mark.parametrize(
    ("number", "end"),
    [(signal.SIGINT, (130, "error: interrupted\n")), (signal.SIGTERM, (-15, "")), (signal.SIGKILL, (-9, ""))],
)
def test_a_signal_between_two_files_leaves_a_dump_that_is_refused(ge_run, dumped, number, end):
    before = contents("ge_dump")
    assert ending(start(*dumped, before=SIGNALLED.format(number=int(number)))) == end
    assert "incomplete" in ge_run("compare", "ge_dump", "ge_dump", status=2)
    assert "incomplete" in ge_run("graph.air", "-i", "ge_dump", "--dump", "none", status=2)
    ge_run("graph.air", "--random", "0")
    assert before.items() <= contents("ge_dump").items()


def test_two_processes_fill_the_kernel_cache_at_once_and_a_third_reads_it(tmp_path, monkeypatch):
    monkeypatch.setenv("GE_RUN_CACHE_DIR", str(tmp_path))
    tuned = [SCATTER / "graph.txt", "-O", "ge.run.kernels=tuned", "--dump", "none", "--golden", SCATTER]
    statuses, notes = zip(*map(ending, [start(*tuned), start(*tuned)]), strict=True)
    assert statuses == (0, 0)
    assert {note.partition(" for ")[0] for note in notes} - {""} == {"note: compiling kernels"}
    kernels = {path: path.stat().st_ino for path in tmp_path.iterdir()}
    assert {path.suffix for path in kernels} == {".kernel"}
    assert ending(start(*tuned)) == (0, "")
    assert {path: path.stat().st_ino for path in tmp_path.iterdir()} == kernels


def holds_in_a_child(check):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # of forking while threads run
        child = os.fork()
    if child == 0:
        try:
            signal.alarm(60)
            os._exit(0 if check() else 1)
        finally:
            os._exit(2)
    return os.waitpid(child, 0)[1] == 0


@pytest.mark.parametrize("device", ["numpy", "npu"])
def test_threads_and_a_forked_child_share_a_session_whose_kernels_use_threads(device):
    table, rows = (
        np.arange(1024 * 256, dtype=np.float32).reshape(1024, 256) % 2048,
        data("rows", [-1], "int32"),
    )
    with ge.Session({"ge.run.device": device, "ge.run.kernels": "tuned", "ge.run.threads": "2"}) as session:
        session.add_graph(0, graph([rows], [apply("GetRows", const(table), rows)]))

        def is_right(seed=0):
            chosen = np.random.default_rng(seed).integers(0, 1024, 500 + seed % 3, np.int32)
            return np.array_equal(session.run_graph(0, [chosen])[0].numpy(), table[chosen])

        with ThreadPoolExecutor(8) as pool:
            assert all(pool.map(is_right, range(64)))
            meanwhile = pool.map(is_right, range(64))
            assert holds_in_a_child(is_right)
            assert all(meanwhile)


@pytest.mark.parametrize("stage", ["rule", "kernel"])
def test_a_child_forked_in_the_middle_of_another_threads_run(stage, scratch_registry):
    """That thread holds the session's variables, and what it has written so far never takes effect."""
    parent, has_paused, may_go_on = os.getpid(), threading.Event(), threading.Event()

    def pausing(at):
        def function(x):
            if at == stage and os.getpid() == parent:
                has_paused.set()
                may_go_on.wait(60)
            return x

        return function

    ge.reg_op("Pause", ge.Input("x"), ge.Output("y"), infer=pausing("rule"))(pausing("kernel"))
    count = (
        ge.op.Variable("count").update_output_desc_y(desc([], "int32")).set_attr_value(np.zeros((), "int32"))
    )
    with ge.Session() as session:
        session.add_graph(0, graph([], [apply("Pause", apply("AssignAdd", count, const(1, "int32")))]))
        running = session.run_graph_async(0, [])
        assert has_paused.wait(60)
        holds = holds_in_a_child(lambda: session.run_graph_async(0, []).result()[0].numpy() == 1)
        may_go_on.set()
        assert holds
        assert running.result()[0].numpy() == 1


def test_a_fork_waits_for_the_operators_that_another_thread_is_loading(scratch_registry, monkeypatch):
    has_begun = threading.Event()

    def load_slowly():
        has_begun.set()
        time.sleep(0.2)
        ge.reg_op("Late", ge.Output("y"))

    monkeypatch.setattr(catalog, "_installers", [load_slowly])
    threading.Thread(target=catalog.find, args=["Late"]).start()
    assert has_begun.wait(60)
    assert holds_in_a_child(lambda: catalog.find("Late"))
