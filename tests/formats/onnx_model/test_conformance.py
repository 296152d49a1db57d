"""ONNX's own node cases, at their own tolerances."""

import re

from .conformance import RELEASE, read_list, run_cases

LEAST_PASSING = 1650 / 2228  # the share of the cases, whose number differs between releases
# Earlier releases expect other values of these cases.
SINCE_CORRECTED = re.compile(
    r"l2normalization_axis_0|qlinearmatmul_.D_int8|resize_downsample_scales_.*_align_corners"
)
# This expects each step of a plain Softmax to round to float16, which turns a long row into zeros.
# Where it differs from ge-run, ge-run is the closer to the result in float64.
ROUNDS_EACH_STEP = "test_attention_4d_causal_fp16_expanded"


def test_each_case_passes_or_is_refused_as_listed(tmp_path):
    outcomes = run_cases(tmp_path)
    release, listed = read_list()
    excused = set(filter(SINCE_CORRECTED.search, outcomes.wrong)) if release > RELEASE else set()
    excused.add(ROUNDS_EACH_STEP)
    assert {name: message for name, message in outcomes.wrong.items() if name not in excused} == {}
    assert len(outcomes.passed) >= LEAST_PASSING * (len(outcomes.passed) + len(outcomes.refused))
    remedy = "the list is out of date: run python -m tests.formats.onnx_model.conformance"
    if release == RELEASE:
        assert outcomes.refused == listed, remedy
    else:
        # Another release has cases that the list cannot know, but none that it names may pass.
        assert listed.keys() & outcomes.passed == set(), remedy
