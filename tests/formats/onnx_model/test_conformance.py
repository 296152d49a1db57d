"""ONNX's own node cases, at their own tolerances."""

from .conformance import RELEASE, read_list, run_cases

LEAST_PASSING = 1650 / 2228  # the share of the cases, whose number differs between releases


def test_each_case_passes_or_is_refused_as_listed(tmp_path):
    outcomes = run_cases(tmp_path)
    assert outcomes.wrong == {}
    assert len(outcomes.passed) >= LEAST_PASSING * (len(outcomes.passed) + len(outcomes.refused))
    release, listed = read_list()
    remedy = "the list is out of date: run python -m tests.formats.onnx_model.conformance"
    if release == RELEASE:
        assert outcomes.refused == listed, remedy
    else:
        # Another release has cases that the list cannot know, but none that it names may pass.
        assert listed.keys() & outcomes.passed == set(), remedy
