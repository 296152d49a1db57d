import sys

import pytest

from ge.formats.deferring import deferred


@pytest.fixture
def slow(tmp_path, monkeypatch):
    (tmp_path / "slow.py").write_text("ANSWER = 42")
    monkeypatch.syspath_prepend(tmp_path)
    yield
    sys.modules.pop("slow", None)


def test_a_module_is_imported_only_when_it_is_used(slow):
    with deferred("slow"):
        import slow
    assert "slow" not in sys.modules
    assert slow.ANSWER == sys.modules["slow"].ANSWER == 42


def test_a_module_that_is_used_at_once_stays_imported(slow):
    with deferred("slow"):
        from slow import ANSWER
    assert ANSWER == vars(sys.modules["slow"])["ANSWER"] == 42
