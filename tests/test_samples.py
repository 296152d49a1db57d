"""Each sample program runs, says what it should, and writes the files that are kept beside it."""

import runpy
import sys
from pathlib import Path

import numpy as np
import pytest

from .conftest import ROOT

SAMPLES = ROOT / "samples"
GOLDEN = {
    "scatter_elements": np.complex64([1 + 1j, 10 - 1j, 3 + 3j, 20 - 2j, 5 + 5j]),
    "overflow": np.float32([25, 400, 90000, 6400]),
    "get_rows": np.int32([[1, 2], [3, 4], [1, 2]]),
}


@pytest.fixture(params=["numpy", "npu"])
def run_sample(request, tmp_path, monkeypatch, capsys, scratch_registry):
    def run(name):
        monkeypatch.chdir(tmp_path)
        monkeypatch.setenv("GE_RUN_DEVICE", request.param)
        monkeypatch.syspath_prepend(SAMPLES / name)
        monkeypatch.delitem(sys.modules, "soft_clip", raising=False)
        runpy.run_path(str(SAMPLES / name / "main.py"), run_name="__main__")
        return capsys.readouterr().out

    return run


@pytest.mark.parametrize(
    ("name", "printed"),
    [
        ("scatter_elements", "result[1] is: (10.000000, -1.000000)\n"),
        ("get_rows", "rows:\n1 2\n3 4\n1 2\n"),
        # sigmoid(2) / (sigmoid(2) + 1/2) is 0.638
        ("eager", "token 1: experts [2, 1] with weights [0.64, 0.36]\n"),
        ("overflow", "Ascend310P3: 25.0 400.0 65504.0 6400.0\n  node 'power' (Square) saturates"),
        ("overflow", "Ascend910B2: 25.0 400.0 inf 6400.0\n  node 'power' (Square) overflows"),
        ("overflow", "keep_dtype.txt: 25.0 400.0 90000.0 6400.0\n"),
        ("find_fault", "FAILED: the fault is in block2/up (20 nodes checked)\n"),
        ("atc", "wrote net.onnx, and 8 images in images/\n"),
        ("llm", "step 4: within 0.01 of attention over all 5 tokens: True\n"),
        ("custom_operator", "0.000 7.616 10.000\n"),
    ],
)
def test_a_sample_prints_its_result(run_sample, name, printed):
    assert printed in run_sample(name)


def test_training_makes_the_loss_fall(run_sample):
    losses = [float(line.split()[-1]) for line in run_sample("training").splitlines()]
    assert losses[0] > 0.5  # guessing gives log(2)
    assert losses[-1] < 0.1


@pytest.mark.parametrize("name", GOLDEN)
def test_the_kept_files_are_what_the_sample_writes(run_sample, name):
    run_sample(name)
    for written in (*Path().glob("*.bin"), Path("graph.txt")):
        assert written.read_bytes() == (SAMPLES / name / written).read_bytes()
    (golden,) = (SAMPLES / name).glob("*_output_0.bin")
    assert golden.read_bytes() == GOLDEN[name].tobytes()
