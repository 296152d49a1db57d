"""The operator suite and the torchair corpus, on the npu device."""

import numpy as np
import pytest

import ge
from ge.devices.npu import collect_findings
from ge.devices.npu.config import MODES
from ge.graph import dtypes
from tests.ops.case import Case
from tests.ops.cases import ALL

ORIGIN = {"ge.exec.precision_mode": "must_keep_origin_dtype", "ge.exec.allow_hf32": "false"}
CASES = [case for case in ALL if isinstance(case, Case)]


def run(graph, inputs, options):
    with collect_findings():
        return [y.numpy() for y in ge.run(graph, inputs, {"ge.run.device": "npu", **options})]


def in_float16(array):
    is_narrowed = dtypes.name(dtypes.from_numpy(array.dtype)) in ("float32", "bfloat16")
    with np.errstate(over="ignore"):
        return array.astype(np.float32).astype(np.float16) if is_narrowed else array


@pytest.mark.parametrize("case", CASES, ids=[case.id for case in CASES])
def test_every_operator_runs(case):
    if case.op == "ScatterElements" and case.attrs.get("reduction") in ("max", "min"):
        with pytest.raises(ge.UnsupportedError, match="no reduction"):
            run(case.graph(), case.arrays, ORIGIN)
        return
    case.check(run(case.graph(), case.arrays, ORIGIN))
    narrowed = run(case.graph(), case.arrays, {})
    assert [y.dtype for y in narrowed] == [y.dtype for y in case.outputs]
    if not case.data_dependent:
        assert [y.shape for y in narrowed] == [y.shape for y in case.outputs]


def torchair_runs(corpus):
    for folder in sorted((corpus / "graphs" / "torchair").iterdir()):
        for file in sorted(folder.glob("io*.npz")):
            arrays = np.load(file)
            yield folder.name, ge.load(folder / "model.pb"), arrays
