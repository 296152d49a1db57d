"""The commands on files that torchair and GE wrote."""

import ml_dtypes
import numpy as np
import pytest

from ..conftest import CORPUS

pytestmark = pytest.mark.corpus
GRAPHS = CORPUS / "graphs"
# The original dump of a graph may have other inputs than the one that was run.
RUNS = [
    (model, io)
    for model in sorted(GRAPHS.glob("torchair/*/*"))
    for io in sorted(model.parent.glob("io*.npz"))
    if model.suffix != ".npz" and "original" not in model.name
]
OTHERS = [path for path in sorted(GRAPHS.glob("*/*.*")) if path.parent.name != "ge_onnx"]


@pytest.mark.parametrize(("model", "io"), RUNS, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_torchair_graphs_reproduce_pytorch(ge_run, model, io):
    outputs, recorded = ge_run(model, "-i", io, "--json")["outputs"], np.load(io)
    assert len(outputs) == sum(name.startswith("output_") for name in recorded)
    for index, output in enumerate(outputs):
        expected = recorded[f"output_{index}"]
        if output["dtype"] == "bfloat16":
            expected = expected.view(ml_dtypes.bfloat16)
        assert (output["dtype"], output["shape"]) == (expected.dtype.name, list(expected.shape))
        # GE's Gelu is the tanh form, where PyTorch used erf.
        tolerance = 3e-4 if "gpt" in model.parent.name else 2e-3 if expected.itemsize == 2 else 2e-6
        actual = np.fromfile(output["file"], expected.dtype).astype(float)
        np.testing.assert_allclose(actual, expected.ravel().astype(float), rtol=0, atol=tolerance)


@pytest.mark.parametrize("path", OTHERS, ids=lambda path: path.name)
def test_every_other_file_inspects(ge_run, path):
    listed = (GRAPHS / "SOURCES.md").read_text().split(f"{path.parent.name}/{path.name}`")[1]
    assert f"- Nodes: {ge_run('inspect', path, '--json')['node_count']} (" in listed.split("###")[0]
    assert "operators" in ge_run("inspect", path, "--nodes")


def test_a_stripped_dump_runs_on_random_weights(ge_run):
    path = GRAPHS / "ge_proto" / "hpa_00001_BeforeSummaryHandle.txt"
    assert "DUMP_GE_GRAPH=1" in ge_run(path, status=2)
    (output,) = ge_run(path, "--random", 0, "--dump", "none", "--json")["outputs"]
    assert all(0 < value < 1 for value in output["first_values"])  # it ends in a sigmoid
