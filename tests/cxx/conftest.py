import shutil

import pytest


@pytest.fixture(autouse=True)
def _default_compiler(monkeypatch):
    if not shutil.which("g++"):
        pytest.skip("no C++ compiler")
    for name in ("CXX", "GE_RUN_OPTIONS", "GE_RUN_PLUGINS", "GE_RUN_PYTHON"):
        monkeypatch.delenv(name, raising=False)
