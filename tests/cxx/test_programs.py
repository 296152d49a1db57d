"""The cases in programs/, which are written in C++. `./cases NAME` runs one of them."""

import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

import ge

from ..conftest import ROOT

PROGRAMS = Path(__file__).parent / "programs"
SOFT_CLIP = ROOT / "samples/custom_operator"
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"]
# Flags in CXX reach the library too.
SANITIZING = f"g++ {' '.join(STRICT)} -fsanitize=address,undefined -fno-sanitize-recover=all"
# habits.cpp declares some operators again and defines SUCCESS, so it cannot share a translation unit.
TOGETHER = ["check.cpp", "api.cpp", "process.cpp"]


def graph_with_more_than_cxx_holds():
    graph = ge.load(ROOT / "tests/formats/graphs/fixtures/choice.air").set_attr("note", "kept")
    graph.inputs[0].set_attr("desc", ge.TensorDesc([2])).set_output_attr("note", 0, 1.5)
    return graph


@pytest.mark.parametrize(
    ("compiler", "flags"),
    [("g++", ["-std=c++11", "-D_GLIBCXX_USE_CXX11_ABI=0"]), (SANITIZING, ["-std=c++17"])],
    ids=["old string ABI", "sanitizers"],
)
def test_every_case_passes(compiler, flags, ge_run, monkeypatch):
    monkeypatch.setenv("CXX", compiler)
    monkeypatch.setenv("GE_RUN_PLUGINS", f"{PROGRAMS / 'plugin.py'}{os.pathsep}{SOFT_CLIP / 'soft_clip.py'}")
    Path("together.cpp").write_text("".join(f'#include "{PROGRAMS / name}"\n' for name in TOGETHER))
    ge_run("cxx", "together.cpp", PROGRAMS / "habits.cpp", *STRICT, *flags, "-I", SOFT_CLIP, "-o", "cases")
    Path("dumps").mkdir()
    Path("numpy.py").write_text("raise SystemExit('the child imports from the working directory')")
    ge.save(graph_with_more_than_cxx_holds(), "original.air")

    done = subprocess.run(["./cases"], capture_output=True, text=True, errors="replace", timeout=600)

    assert done.returncode == 0, done.stderr[-3000:]
    written = re.findall(
        r"^CASE\((\w+)\)", "".join(map(Path.read_text, PROGRAMS.glob("*.cpp"))), re.MULTILINE
    )
    assert done.stdout.split() == sorted(written)
    assert "error: the session has no graph 1717" in done.stderr
    assert Path("copy.air").read_bytes() == Path("original.air").read_bytes()
    onnx, text, listing = sorted(Path("dumps").iterdir())
    assert 'op_type: "ge:Square"' in onnx.read_text()
    assert ge.run(ge.load(text), [np.float32([3])])[0].data == [9]
    assert "Square" in listing.read_text()
