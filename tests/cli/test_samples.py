"""A folder of samples, from the run to the verdict."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest

import ge
from tests.build import apply, data, graph
from tests.dumps import chain, dump_all, values, write

A = {"cat.jpg": values(1, 5, seed=1), "s2": values(1, 5, seed=2), "s10_input": values(1, 5, seed=3)}
RUN = ("net.air", "--samples", "a,b")


@pytest.fixture(autouse=True)
def _samples(ge_run):
    a, b = data("a", [1, 5]), data("b", [1, 5])
    ge.save(graph([a, b], [apply("Sub", a, b)], "net"), "net.air")
    for number, (name, array) in enumerate(A.items(), 9):
        write(Path(f"a/{name}.bin"), array)
        write(Path(f"b/{number}.npy"), np.full((1, 5), number, "float32"))


def expected():
    return {name: array - np.float32(number) for number, (name, array) in enumerate(A.items(), 9)}


def test_each_sample_gets_its_outputs_and_a_bad_one_fails_alone(ge_run):
    assert ge_run(*RUN, "-o", "out", "--json")["samples"] == ["cat", "s2", "s10_input"]
    assert Path("out/s10_input_0.bin").read_bytes() == expected()["s10_input"].tobytes()
    assert "[1, 5]" in ge_run("compare", "out/s2_0.bin", "out")
    shutil.copytree("out", "golden")
    assert "3 of 3 samples pass" in ge_run(*RUN, "--golden", "golden", "--standard", "model")
    Path("a/s2.bin").write_bytes(b"short")
    assert "sample 's2'" in ge_run(*RUN, "-o", "out", status=2)
    assert sorted(os.listdir("out")) == ["cat_0.bin", "net.manifest.json", "s10_input_0.bin"]
    assert "2 of 3 samples pass, the worst is s2" in ge_run("compare", "out", "golden", status=1)
    assert "1 tensor has no golden data" in ge_run("compare", "golden", "out").splitlines()[-1]


def test_folders_that_do_not_match_are_refused(ge_run):
    assert "for each input" in ge_run("net.air", "--samples", "a", status=2)
    assert "holds the samples" in ge_run(*RUN, "-o", "a", status=2)
    assert "does not go with" in ge_run(*RUN, "--random", "1", status=2)
    Path("b/10.npy").unlink()
    assert "a has 3 samples, but b has 2" in ge_run(*RUN, status=2)


@pytest.mark.parametrize(
    ("old", "new", "file"),
    [
        ("2024_09_30-23_00_00", "2024_10_01-08_00_00", "{short}_0.bin"),
        ("2024930_9_5_1_12", "2024930_10_0_0_7", "{name}_output_0.bin"),
        ("20240930_090000", "20240930_100000", "{name}_output0.bin"),
    ],
)
def test_the_latest_run_of_a_tool_is_paired_by_sample(ge_run, old, new, file):
    ge_run(*RUN, "--float64", "-o", "golden")
    for run in (new, old):
        for name, array in expected().items():
            wrong = run == old and name == "s2"
            path = Path("device", run, file.format(name=name, short=name.partition(".")[0]))
            write(path, -array if wrong else array)
    printed = ge_run("compare", "device", "golden")
    assert new in printed
    assert "3 of 3 samples pass" in printed
    document = ge_run("compare", f"device/{old}", "golden", "--csv", "t.csv", "--json", status=1)
    assert document["samples"] == {
        "total": 3,
        "passed": 2,
        "failed": ["s2"],
        "worst": "s2",
        "top_class_agrees": 2,
    }
    assert "s2/output_0" in Path("t.csv").read_text()


def test_a_mindspore_dump_is_found_from_its_root(tmp_path):
    golden = dump_all(tmp_path / "golden", chain(), [x := values(2, 3)])
    write(tmp_path / "ms/rank_0/Net/0/0/Square.square.3.0.17000.output.0.DefaultFormat.npy", 4 * x * x)
    assert ge.compare(tmp_path / "ms", golden).passed
