import json

import pytest
from click.testing import CliRunner

from ge.cli.main import main


@pytest.fixture
def ge_run(tmp_path, monkeypatch):
    """Call the command in a scratch folder, and check its exit status. With --json, give the document."""
    monkeypatch.chdir(tmp_path)

    def call(*arguments, status=0):
        result = CliRunner().invoke(main, [str(argument) for argument in arguments], prog_name="ge-run")
        assert result.exit_code == status, result.output
        return json.loads(result.stdout) if "--json" in arguments and status != 2 else result.output

    return call
