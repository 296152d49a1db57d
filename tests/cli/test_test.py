import shutil
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

from tests.cases.tables import cells, files_under, write_table
from tests.conftest import ROOT

SAMPLE = ROOT / "samples" / "case_table" / "cases.csv"
MIXED = [
    cells("add", ((2, 3), (3,)), testcase_name="good"),
    cells("add", ((2, 3), (3,)), outputs=((3, 2),), testcase_name="wrong\x1b<shape>"),
    cells("no_such", ((2,),), testcase_name="unknown"),
]

# Fatal ends its process: always, or only the first time if `once` names a file to leave behind.
FATAL = """
import os
import ge

@ge.reg_op("Fatal", ge.Input("x"), ge.Output("y"), ge.Attr("once", str, ""), infer=ge.infer.like("x"))
def fatal(x, *, once):
    if not os.path.exists(once):
        if once:
            open(once, "w").close()
        os._exit(1)
    return x
"""


def counts(document):
    return document["passed"], document["failed"], document["skipped"]


@pytest.fixture
def plugins(tmp_path, scratch_registry):
    folder = shutil.copytree(ROOT / "samples" / "custom_operator", tmp_path / "plugins")
    (folder / "fatal.py").write_text(FATAL)
    return ["--plugin", folder / "soft_clip.py", "--plugin", folder / "fatal.py"]


def test_the_sample_passes_with_its_plugin(ge_run, scratch_registry):
    folder = ROOT / "samples" / "custom_operator"
    assert "skipped 1 of soft_clip: the operator 'soft_clip' is unknown" in ge_run("test", SAMPLE)
    assert "SoftClip has no kernel" in ge_run("test", SAMPLE, "--plugin", folder / "soft_clip.h")
    assert counts(ge_run("test", SAMPLE, "--plugin", folder / "soft_clip.py", "--json")) == (7, 0, 0)


@pytest.mark.corpus
@pytest.mark.parametrize("standard", ["mixed", "close"])
def test_the_published_forms_pass(ge_run, corpus, standard):
    assert counts(ge_run("test", corpus / "op-cases.csv", "--standard", standard, "--json")) == (9, 0, 0)


def test_the_reports_agree(ge_run):
    table = write_table("t.csv", MIXED)
    text = ge_run("test", table, "--junit", "out/junit.xml", status=1)
    assert "FAILED wrong\\x1b<shape> (t.csv:3): output 'y' is float32 [2, 3], but the row says" in text
    assert text.endswith("1 passed, 1 failed, 1 skipped\n")
    document = ge_run("test", table, "--json", status=1)
    assert counts(document["operators"]["Add"]) == (1, 1, 0)
    cases = ElementTree.parse("out/junit.xml").iter("testcase")
    assert [[part.tag for part in case] for case in cases] == [[], ["failure"], ["skipped"]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.csv"], "cannot read missing.csv"),
        (["t.csv", "--device", "gpu"], "no device 'gpu'"),
        (["t.csv", "--device", "npu", "--soc", "Ascend1"], "ge.socVersion"),
        (["t.csv", "--junit", "t.csv"], "would replace"),
        (["t.csv", "-O", "ge.run.float64=1"], "against itself"),
        (["t.csv", "--jobs", "2", "--cluster", "x"], "not both"),
    ],
)
def test_what_would_spoil_every_row_is_refused_once(ge_run, arguments, message):
    write_table("t.csv", MIXED)
    assert message in ge_run("test", *arguments, status=2)


def test_a_saved_case_runs_and_compares_as_it_is(ge_run):
    blocked = {"input_formats": "('ND', 'FRACTAL_NZ')", "input_ori_shapes": ((3, 20), (20, 40))}
    extra = [
        cells("mat_mul", ((3, 20), (3, 2, 16, 16)), "bfloat16", testcase_name="a/b", **blocked),
        cells("fill", ((1,), ()), ("int32", "half"), ((3,),), {"value": 2}, testcase_name="no inputs"),
    ]
    ge_run("test", SAMPLE, write_table("t.csv", extra), "--save", "cases")
    folders = list(Path("cases").iterdir())
    assert len(folders) == 8
    for folder in folders:
        ge_run(folder / "graph.air", "-o", f"runs/{folder.name}")
        ge_run("compare", f"runs/{folder.name}", folder)
    x1, x2, y = (np.fromfile(file, "f2") for file in sorted(Path("cases/add_broadcast").glob("*.bin")))
    assert y.tolist() == (x1.reshape(4, 1, 8) + x2.reshape(3, 8)).ravel().tolist()


def test_inputs_depend_on_the_row_and_the_seed_alone(ge_run):
    rows = [cells("abs", ((9,),), testcase_name=name) for name in "abc"]
    ge_run("test", write_table("t.csv", rows), "--save", "forwards")
    ge_run("test", "t.csv", "--save", "seeded", "--seed", 1)
    ge_run("test", write_table("u.csv", rows[::-1]), "--save", "backwards", "--jobs", 2)
    forwards = files_under(Path("forwards"))
    assert forwards == files_under(Path("backwards"))
    assert forwards["a/a_input_0.bin"] != files_under(Path("seeded"))["a/a_input_0.bin"]


def test_a_row_that_kills_its_process_fails_alone(ge_run, plugins):
    rows = [cells("fatal" if number == 7 else "soft_clip", ((9,),)) for number in range(20)]
    document = ge_run("test", write_table("t.csv", rows), *plugins, "--jobs", 2, "--json", status=1)
    assert counts(document) == (19, 1, 0)
    assert "died" in document["cases"][7]["reason"]


def test_a_cluster_that_loses_a_worker_and_lacks_the_plugins_gives_the_same(ge_run, plugins, tmp_path):
    distributed = pytest.importorskip("distributed")
    mark = tmp_path / "died"
    tables = SAMPLE, write_table("t.csv", [*MIXED, cells("fatal", ((9,),), attributes={"once": str(mark)})])
    mark.touch()
    here = ge_run("test", *tables, *plugins, "--save", "here", "--json", status=1)
    mark.unlink()
    shutil.rmtree("plugins")  # this process has loaded them
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0", silence_logs=50
    ) as cluster:
        address = cluster.scheduler_address
        there = ge_run("test", *tables, "--cluster", address, "--save", "there", "--json", status=1)
    assert mark.exists()
    assert counts(there) == (9, 1, 1)
    assert there == here
    assert files_under(Path("there")) == files_under(Path("here"))
