"""The operator suite and the torchair corpus, on the npu device."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

import ge
from ge.devices.npu.config import MODES
from ge.session.inputs import read_inputs
from tests.ops.case import Case, bf16, f16, f32
from tests.ops.cases import ALL

from .running import run

EXACT = {"ge.exec.precision_mode": "must_keep_origin_dtype", "ge.exec.allow_hf32": "false"}
CASES = [case for case in ALL if isinstance(case, Case)]


@pytest.mark.parametrize("case", CASES, ids=[case.id for case in CASES])
def test_every_operator_runs(case):
    if case.op == "ScatterElements" and case.attrs.get("reduction") in ("max", "min"):
        with pytest.raises(ge.UnsupportedError, match="no reduction"):
            run(case.graph(), case.arrays, EXACT)
        return
    case.check(run(case.graph(), case.arrays, EXACT)[0])
    if not any(x.dtype == bf16 for x in [*case.arrays, *case.outputs]):
        # On inputs that float16 holds, the default mode gives the numpy device's results, rounded.
        with np.errstate(over="ignore"):
            inputs = [x.astype(f16).astype(f32) if x.dtype == f32 else x for x in case.arrays]
        narrowed, findings = run(case.graph(), inputs)
        if any(finding.kind == "overflow" for finding in findings):
            assert any(np.isinf(y).any() for y in narrowed)
        else:
            replace(case, expected=ge.run(case.graph(), inputs), rtol=2e-3).check(narrowed)


load = cache(ge.load)


def torchair_errors(corpus, options):
    """For each output of each graph, its type and its error as a share of its largest element."""
    for file in sorted(corpus.glob("graphs/torchair/*/io*.npz")):
        graph, golden = load(file.parent / "model.pb"), np.load(file)
        for index, y in enumerate(run(graph, read_inputs(graph, [str(file)]).arrays, options)[0]):
            expected = golden[f"output_{index}"]
            expected = expected.view(bf16) if y.dtype == bf16 else expected
            assert (y.dtype, y.shape) == (expected.dtype, expected.shape)
            error = (
                np.abs(y.astype(float) - expected.astype(float)).max() / np.abs(expected.astype(float)).max()
            )
            yield f"{file.parent.name}:{index}", y.dtype.name, error


@pytest.mark.corpus
@pytest.mark.parametrize(
    ("options", "tolerance"),
    [
        (EXACT, 1e-4),  # one graph has the tanh form of GELU where PyTorch ran the exact one
        *(
            pytest.param({key: mode}, 2**-6 if "b" in mode else 2**-8, id=mode)
            for key, modes in MODES.items()
            for mode in modes
        ),
    ],
)
def test_the_torchair_corpus_runs_in_every_mode(corpus, options, tolerance):
    errors = list(torchair_errors(corpus, options))
    assert len(errors) >= 12
    for name, dtype, error in errors:
        assert error <= max(tolerance, {"float16": 2**-8, "bfloat16": 2**-6}.get(dtype, 0)), name


def test_hf32_leaves_the_factors_of_a_quantised_product_alone():
    case = next(case for case in CASES if case.id.startswith("QuantConv3D-float8"))
    case.check(run(case.graph(), case.arrays, {**EXACT, "ge.exec.allow_hf32": "true"})[0])
