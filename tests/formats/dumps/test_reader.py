"""Reading a dump folder and its manifest."""

import os
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

import ge
from ge.formats.dumps.reader import read_dump
from tests.dumps import values, write

FIXTURE = Path(__file__).parent / "fixtures" / "dump_v1"


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="no named pipes")
def test_a_pipe_in_a_dump_is_not_waited_for(tmp_path):
    os.mkfifo(tmp_path / "net_output_0.bin")
    assert "not a regular file" in ge.compare(tmp_path, [values(3)]).errors[0]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 2', "version 2"),
        ('"complete": true', '"complete": false', "incomplete"),
        ('"v1_input_0.bin"', '"../v1_input_0.bin"', "not the name of a file"),
        ("[2, 3]", "[2, -3]", "impossible shape"),
        ("{", "[" * 100_000, "not a manifest"),
    ],
    ids=["version", "incomplete", "path", "shape", "nesting"],
)
def test_a_bad_manifest_is_refused(tmp_path, old, new, message):
    write(
        tmp_path / "v1.manifest.json",
        (FIXTURE / "v1.manifest.json").read_text().replace(old, new, 1).encode(),
    )
    with pytest.raises(ge.GeError, match=f"v1.manifest.json.*{message}"):
        read_dump(tmp_path)


def test_a_version_1_dump_keeps_opening():
    x = np.float32([[1, 2, 3], [4, 5, 6]])
    expected = {
        "input_0": x,
        "a/b:0": x,
        "output_0": x / 4,
        "output_1": np.array([1.5, -2], ml_dtypes.bfloat16),
    }
    comparison = ge.compare(FIXTURE, expected, standard="exact")
    assert (comparison.passed, len(comparison.tensors)) == (True, 4)
    dump = read_dump(FIXTURE)
    assert (dump.graph, dump.device, dump.tensors[2].declared) == ("v1", "npu", ge.DataType.DT_FLOAT)
