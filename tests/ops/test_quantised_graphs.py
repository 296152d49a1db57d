"""Quantised layers as torchair writes them, against PyTorch's results."""

import ml_dtypes
import numpy as np
import pytest

import ge
from ge.session.random_data import random_inputs
from tests.build import apply, data, graph


@pytest.mark.corpus
@pytest.mark.parametrize(
    "name", ["w8a8_static_bf16", "w8a8_static_packed_scale", "w8a8_dynamic_mlp", "w4a16_w8a16_linear"]
)
def test_results_are_those_of_pytorch(corpus, name):
    folder = corpus / "graphs" / "llm" / name
    with np.load(folder / "io.npz") as stored:
        arrays = {key: x.view(ml_dtypes.bfloat16) if x.dtype == np.uint16 else x for key, x in stored.items()}
    net = ge.load(folder / "model.pb")
    for index, y in enumerate(ge.run(net, [arrays[f"input_{n}"] for n in range(len(net.inputs))])):
        expected = arrays[f"output_{index}"]
        if expected.dtype.kind in "iu":
            np.testing.assert_array_equal(y.numpy().astype(expected.dtype), expected)
        else:
            rtol = 2 * float(ml_dtypes.finfo(expected.dtype).eps)
            np.testing.assert_allclose(y.numpy().astype(float), expected.astype(float), rtol, 1e-6)


def test_random_inputs_split_the_rows_into_groups():
    x, ends = data("x", [100, 2], "float16"), data("ends", [6], "int32")
    drawn = random_inputs(graph([x, ends], [apply("GroupedDynamicMxQuant", x, ends)]), 0)(1).tolist()
    assert drawn == sorted(drawn)
    assert 0 <= drawn[0] < drawn[-1] == 100
