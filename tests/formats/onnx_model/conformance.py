"""Running the node cases of the installed onnx package.

`python -m tests.formats.onnx_model.conformance` writes the list of refused cases anew.
"""

import re
import tempfile
import warnings
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper
from onnx.backend.test.loader import load_model_tests

import ge
from ge.error import UnsupportedError

REFUSED = Path(__file__).with_name("refused.txt")
RELEASE = "onnx " + ".".join(onnx.__version__.split(".")[:2])


@dataclass
class Outcomes:
    passed: list = field(default_factory=list)
    drawn: list = field(default_factory=list)  # right in type and shape, but of other random values
    refused: dict = field(default_factory=dict)  # the reason for each case
    wrong: dict = field(default_factory=dict)  # the message of each that gave a wrong result or another error


class _OtherDraws(Exception):
    """ONNX defines no stream, so only the generator that wrote a random case can give its values."""


def run_cases(scratch):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the cases are computed as they load, overflows and all
        cases = load_model_tests(kind="node")
    outcomes = Outcomes()
    for case in cases:
        try:
            _run(case, scratch)
        except UnsupportedError as error:
            outcomes.refused[case.name] = _reason(error)
        except _OtherDraws:
            outcomes.drawn.append(case.name)
        except (AssertionError, ge.GeError) as error:
            outcomes.wrong[case.name] = str(error)
        else:
            outcomes.passed.append(case.name)
    return outcomes


def _run(case, scratch):
    """Older releases keep each case in a folder, and newer ones make it in memory."""
    if case.model_dir:
        graph = ge.load(Path(case.model_dir, "model.onnx"))
        data_sets = [
            [
                [onnx.load_tensor(file) for file in sorted(folder.glob(f"{side}_*.pb"))]
                for side in ("input", "output")
            ]
            for folder in Path(case.model_dir).glob("test_data_set_*")
        ]
    else:
        onnx.save(case.model, scratch / "model.onnx")
        graph, data_sets = ge.load(scratch / "model.onnx"), case.data_sets
    assert data_sets
    for inputs, outputs in data_sets:
        results = ge.run(graph, [*map(_array, inputs)])
        assert len(results) == len(outputs)
        pairs = [(y.numpy(), _array(expected)) for y, expected in zip(results, outputs, strict=True)]
        for y, expected in pairs:
            assert (y.dtype, y.shape) == (expected.dtype, expected.shape), f"it is {y.dtype} {y.shape}"
        try:
            for y, expected in pairs:
                _check(y, expected, case)
        except AssertionError:
            if any(node.type.startswith("Random") for node in graph.nodes):
                raise _OtherDraws from None
            raise


def _array(value):
    if not isinstance(value, onnx.TensorProto):
        return np.asarray(value)
    array = numpy_helper.to_array(value)
    # Before onnx took up ml_dtypes, it wrapped the bits of the narrow types in a record.
    if names := array.dtype.names:
        narrow = {"e4m3fn": "float8_e4m3fn", "e5m2": "float8_e5m2", "float4e2m1": "float4_e2m1"}
        dtype = ge.graph.dtypes.to_numpy(ge.graph.dtypes.parse(narrow.get(names[0], names[0])))
        return array.astype(np.int8).astype(dtype) if names == ("int4",) else array.view(dtype)
    return array


def _check(result, expected, case):
    if expected.dtype.kind in "biuO":
        np.testing.assert_array_equal(result, expected)
        return
    # As in ONNX's own runner, bfloat16 is allowed two units in the last place.
    rtol = max(case.rtol, 2**-6) if expected.dtype.name == "bfloat16" else case.rtol
    wide = np.complex128 if expected.dtype.kind == "c" else np.float64
    np.testing.assert_allclose(result.astype(wide), expected.astype(wide), rtol=rtol, atol=case.atol)


def _reason(error):
    """The first reason that the message gives, without the names and counts of nodes."""
    lines = str(error).splitlines()
    return re.sub(r" \('.*\)$| x\d+", "", lines[min(1, len(lines) - 1)].strip())


def read_list():
    """The release of onnx that the list is for, and the reason for each case in it."""
    release, *groups = REFUSED.read_text().split("\n\n")
    lines = [group.splitlines() for group in groups]
    return release, {name.strip(): reason for reason, *names in lines for name in names}


def write_list(refused):
    groups = [
        "\n    ".join([reason, *sorted(name for name in refused if refused[name] == reason)])
        for reason in sorted(set(refused.values()))
    ]
    REFUSED.write_text("\n\n".join([RELEASE, *groups]) + "\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        found = run_cases(Path(folder))
    write_list(found.refused)
    print(RELEASE, {outcome: len(cases) for outcome, cases in vars(found).items()})
    print(*found.wrong, sep="\n")
