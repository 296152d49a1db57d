import json

import numpy as np
import pytest

import ge
from ge.session.inputs import GraphFile
from ge.session.job import Job

from ..build import apply, data, graph


@pytest.fixture
def source(tmp_path):
    x = data("x", [-1])
    ge.save(graph([x], [apply("Neg", x, name="negate")], "g"), tmp_path / "g.air")
    return GraphFile(str(tmp_path / "g.air"), {"x": [2]})


def test_one_job_runs_many_samples_each_into_its_own_folder(source, tmp_path):
    job = Job(source.graph, {})
    for name, values, expected in (("a", [1, 2], [-1, -2]), ("b", [-3, 4], [3, -4])):
        np.float32(values).tofile(file := tmp_path / f"{name}.bin")
        inputs, read = source.read_inputs([str(file)])
        assert read == [tmp_path / "g.air", file]
        result = job.run(inputs, tmp_path / name, read)
        assert result.files == [tmp_path / name / "g_output_0.bin"]
        assert np.fromfile(result.files[0], np.float32).tolist() == expected


def test_a_run_with_no_dump_still_has_a_profile_and_progress(source, tmp_path):
    job, trace, seen = Job(source.graph, {}, dump="none"), tmp_path / "trace.json", []
    result = job.run(
        [np.float32([1, 2])], tmp_path / "out", trace=trace, progress=lambda *at: seen.append(at)
    )
    assert (result.outputs[0].numpy().tolist(), result.files) == ([-1, -2], [])
    assert not (tmp_path / "out").exists()
    assert [event["name"] for event in json.loads(trace.read_text())["traceEvents"]] == ["negate"]
    assert seen == [(1, 2), (2, 2)]
