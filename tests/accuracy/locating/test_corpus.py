"""Planted faults in the torchair corpus: 200 trials for each kind of dump and way of planting."""

import pytest

from .trials import false_alarms, misses

pytestmark = pytest.mark.corpus


@pytest.mark.parametrize("way", ["edit", "run"])
@pytest.mark.parametrize("kind", ["manifest", "output"])
def test_exactly_the_planted_node_is_named(corpus, tmp_path, kind, way):
    missed = misses(corpus, tmp_path, kind, way, 200)
    assert len(missed) <= 4, missed


@pytest.mark.parametrize("kind", ["manifest", "output"])
def test_clean_float16_dumps_pass(corpus, tmp_path, kind):
    alarms = false_alarms(corpus, tmp_path, kind, 100)
    assert len(alarms) <= 1, alarms
