import json
import os
from pathlib import Path

import pytest
from click.testing import CliRunner

from ge.cli.main import main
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
    monkeypatch.delenv("GE_RUN_OPTIONS", raising=False)


@pytest.fixture
def scratch_registry(monkeypatch):
    """Forget the operators that the test declares."""
    catalog.all_operators()
    monkeypatch.setattr(catalog, "_operators", dict(catalog._operators))
    monkeypatch.setattr(catalog, "_offered", {})
    monkeypatch.setattr(catalog, "_replaced", {})


@pytest.fixture
def ge_run(tmp_path, monkeypatch):
    """Call the command in a scratch folder, and check its exit status. With --json, give the document."""
    monkeypatch.chdir(tmp_path)

    def call(*arguments, status=0):
        result = CliRunner().invoke(main, [str(argument) for argument in arguments], prog_name="ge-run")
        assert result.exit_code == status, result.output
        return json.loads(result.stdout) if "--json" in arguments and status != 2 else result.output

    return call
