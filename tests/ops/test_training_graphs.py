"""The forward and backward graphs that torchair compiled from training steps."""

import numpy as np
import pytest

import ge
from ge import DataType

from ..conftest import CORPUS
from .case import bf16

pytestmark = pytest.mark.corpus
FOLDERS = sorted(CORPUS.glob("graphs/training/*/"))
# These draw random numbers, or torchair's converters give them other operands than PyTorch used.
UNLIKE_PYTORCH = ("train_mlp_dropout_", "op_sample_multinomial", "train_cnn_bn_maxpool_")


def each(folders):
    return pytest.mark.parametrize("folder", folders, ids=lambda folder: folder.name)


def as_declared(array, node):
    """The files hold bfloat16 as its bits, and a dropout mask with a byte where GE has a bit."""
    dtype = node.output_descs[0].data_type
    if array.dtype == bool and dtype is DataType.DT_UINT8:
        return np.packbits(array, bitorder="little")
    return array.view(bf16) if dtype is DataType.DT_BF16 else array


def outputs(folder, device):
    """Each output with what PyTorch gave for it."""
    graph, recorded = ge.load(folder / "model.pb"), np.load(folder / "io.npz")
    inputs = [as_declared(recorded[f"input_{index}"], node) for index, node in enumerate(graph.inputs)]
    results = ge.run(graph, inputs, {"ge.run.device": device})
    assert len(results) == sum(name.startswith("output_") for name in recorded) > 0
    for index, y in enumerate(map(np.asarray, results)):
        expected = recorded[f"output_{index}"]
        yield y, expected.view(bf16) if y.dtype == bf16 else expected


@each([folder for folder in FOLDERS if not folder.name.startswith(UNLIKE_PYTORCH)])
def test_the_gradients_are_those_of_pytorch(folder):
    for y, expected in outputs(folder, "numpy"):
        assert (y.dtype, y.shape) == (expected.dtype, expected.shape)
        # GE's GeluGrad is that of the tanh form, where PyTorch used erf in this graph.
        tolerance = 2**-6 if y.dtype == bf16 else 1e-3 if folder.name == "train_mlp_acts_mse_bwd" else 1e-5
        y, expected = y.astype(float), expected.astype(float)
        np.testing.assert_allclose(y, expected, rtol=0, atol=tolerance * np.abs(expected).max())


@each(FOLDERS)
def test_the_graph_runs_on_both_devices(folder):
    for (y, _), (on_npu, _) in zip(outputs(folder, "numpy"), outputs(folder, "npu"), strict=True):
        assert (on_npu.dtype, on_npu.shape) == (y.dtype, y.shape)
