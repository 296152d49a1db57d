"""What a stranger's file holds stays data, through every command."""

import csv
import os
from pathlib import Path

import numpy as np
import pytest

import ge

from .build import apply, const, data, graph

pytestmark = pytest.mark.filterwarnings("ignore::ge.GeWarning")

NAMES = [
    "../../escaped",
    "\x1b]0;title\x07\x9b2J",
    "<script>alert(1)</script>",
    "=HYPERLINK(1)",
    "\"'''\nraise SystemExit(7)\n#",
    "{0.__class__} %s [/bold]",
]
X = np.float32([1, 2, 300])


@pytest.mark.parametrize("name", NAMES)
def test_a_name_becomes_no_code_path_markup_formula_or_escape(ge_run, tmp_path, monkeypatch, name):
    (folder := tmp_path / "a" / "b").mkdir(parents=True)
    monkeypatch.chdir(folder)
    x = data(f"{name}x", [3])
    squared = apply("Square", apply("Neg", x, name=f"{name}neg"), name=name)
    ge.save(graph([x], [apply("Add", squared, const(1, "float32"), name=f"{name}add")], name), "g.air")
    np.save("x.npy", X)
    run = ["g.air", "-i", "x.npy"]
    printed = [
        ge_run(*run, "-O", "ge.run.kernels=tuned", "-o", "fused"),
        ge_run(*run, "--dump", "all", "-o", "golden", "--profile", "trace.json"),
        ge_run(*run, "--dump", "all", "-o", "npu", "--device", "npu"),
        ge_run("g.air", "-i", "x.npy", "-i", "x.npy", status=2),
        ge_run("inspect", "g.air", "--nodes", "--device", "npu"),
        ge_run("compare", "fused", "golden"),
        ge_run("compare", "npu", "golden", "--csv", "report.csv", "--html", "report.html", status=1),
    ]
    (spoilt,) = (path for path in Path("golden").glob("*.bin") if path.read_bytes() == (X * X).tobytes())
    X.tofile(spoilt)
    printed += [ge_run("locate", "g.air", "golden", "--extract", "faults", "--html", "faults.html", status=1)]
    assert all(line.isprintable() for text in printed for line in text.split("\n"))
    assert (os.listdir(tmp_path), os.listdir(folder.parent)) == (["a"], ["b"])
    reports = {"report.csv", "report.html", "faults.html", "trace.json"}
    assert set(os.listdir()) == {"g.air", "x.npy", "fused", "golden", "npu", "faults", *reports}
    for page in ("report.html", "faults.html"):
        assert "<script>alert" not in Path(page).read_text(encoding="utf-8")
    with open("report.csv", newline="", encoding="utf-8-sig") as file:
        assert not [cell for row in csv.reader(file) for cell in row if cell.startswith("=")]


class Trap:
    def __reduce__(self):
        return os.mkdir, ("sprung",)


def test_nothing_is_unpickled(ge_run):
    x = data("x", [1])
    ge.save(graph([x], [x]), "g.air")
    np.save("x.npy", np.array([Trap()]))
    np.savez("x.npz", x=np.array([Trap()]))
    for file in ("x.npy", "x.npz"):
        for command in (["g.air", "-i", file], ["print", file], ["compare", file, file]):
            assert file in ge_run(*command, status=2)
    assert not Path("sprung").exists()
