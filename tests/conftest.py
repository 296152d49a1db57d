import os
from pathlib import Path

import pytest

from ge.registry import catalog

ROOT = Path(__file__).resolve().parent.parent
CORPUS = Path(os.environ.get("GE_RUN_CORPUS", ROOT.parent / "shared" / "corpus"))


def pytest_runtest_setup(item):
    if item.get_closest_marker("corpus") and not CORPUS.is_dir():
        pytest.skip("no corpus: set GE_RUN_CORPUS")


@pytest.fixture(scope="session")
def corpus():
    return CORPUS


@pytest.fixture(autouse=True)
def _default_device(monkeypatch):
    monkeypatch.delenv("GE_RUN_DEVICE", raising=False)


@pytest.fixture
def scratch_registry(monkeypatch):
    """Forget the operators that the test declares."""
    catalog.all_operators()
    monkeypatch.setattr(catalog, "_operators", dict(catalog._operators))
