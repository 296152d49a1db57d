"""The standard `model`, the suspect, and the report of a long comparison."""

import numpy as np
import pytest

import ge
from ge.devices.npu import collect_findings
from tests.build import apply, const, data, graph
from tests.dumps import dump_all

RNG = np.random.default_rng(0)
X, WEIGHTS = RNG.standard_normal((8, 32), "f"), RNG.standard_normal((12, 32, 32), "f") / 8


def dumped(folder, scaled=None, **options):
    """Residual layers, each with a masked Softmax. One layer's weights may be scaled."""
    y = x = data("x", X.shape)
    mask = const(np.where(np.arange(32) < 30, 0, -3e38), "float32")
    for layer, weight in enumerate(WEIGHTS):
        product = apply("MatMul", y, const(weight * (1.3 if layer == scaled else 1)), name=f"dense{layer}")
        shares = apply("SoftmaxV2", apply("Add", product, mask, name=f"masked{layer}"), name=f"shares{layer}")
        y = apply("Add", apply("Add", y, product, name=f"residual{layer}"), shares, name=f"sum{layer}")
    with collect_findings():
        return dump_all(folder, graph([x], [y]), [X], **options)


@pytest.mark.parametrize(
    ("actual", "golden", "passes"),
    [
        ([1.04, 1.04], [1, 1], True),
        ([1.06, 1.06], [1, 1], False),
        ([0, 0], [0, 0], True),
        ([0, 0], [1e-6, 1e-6], False),
        ([1e-6, 0], [0, 0], False),
        ([1, np.nan], [1, 1], False),
        ([1, np.inf], [1, np.inf], True),
    ],
)
def test_the_model_standard_takes_a_tensor_as_a_whole(actual, golden, passes):
    assert ge.compare(np.float32(actual), np.float32(golden), standard="model").passed is passes


def test_outputs_alone_decide_and_integers_stay_exact():
    golden = {"inner:0": X, "output_0": X}
    actual = {"inner:0": -X, "output_0": X * 1.01}
    assert ge.compare(actual, golden, standard="model").passed
    assert "would pass with --standard model" in str(ge.compare(actual, golden))
    assert "would pass with --standard" not in str(ge.compare({"inner:0": X, "output_0": -X}, golden))
    assert not ge.compare({"inner:0": -X}, {"inner:0": X}, standard="model").passed
    assert not ge.compare(np.int32([1000]), np.int32([1001]), standard="model").passed


@pytest.mark.parametrize("layer", [None, 0, 5, 11])
def test_the_suspect_is_where_the_error_grows(ge_run, tmp_path, layer):
    sides = dumped(tmp_path / "a", layer, device="npu"), dumped(tmp_path / "g", float64="1")
    arguments, status = ("compare", *sides, "--standard", "model"), int(layer is not None)
    suspect = None if layer is None else f"dense{layer}:0"
    assert ge_run(*arguments, "--json", status=status)["suspect"] == suspect
    lines = ge_run(*arguments, status=status).splitlines()
    assert len(lines) < 35 < len(ge_run(*arguments, "--all", status=status).splitlines())
    assert lines[-1].endswith(suspect or "1 output compared")
