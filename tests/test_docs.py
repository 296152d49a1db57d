"""The manual is true: its examples run, its links lead somewhere, and its generated parts are current."""

import ast
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tools.generate import FILES

from .conftest import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(python|sh)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
# These install or test the project, which is not for its tests to do.
SETUP = re.compile(r"^(make|pip|git|python3? -m venv|\. ) ?.*\n", re.MULTILINE)

NEEDS_PYTORCH = ROOT / "docs" / "pytorch.md"  # tests/pytorch runs its examples


def program(page):
    """One Python program that does what the page's blocks do, in order."""
    lines = []
    for language, code in BLOCK.findall(page.read_text(encoding="utf-8")):
        shell = f"__import__('subprocess').run(['bash', '-ec', {SETUP.sub('', code)!r}], check=True)"
        lines.append(code if language == "python" else shell)
    return "\n".join(lines)


@pytest.mark.parametrize(
    "page", [x for x in PAGES if program(x) and x != NEEDS_PYTORCH], ids=lambda page: page.name
)
def test_the_examples_run(page, tmp_path):
    if "ge-run cxx" in program(page) and not shutil.which("g++"):
        pytest.skip("no C++ compiler")
    run_examples(page, tmp_path)


def run_examples(page, tmp_path):
    shutil.copytree(ROOT / "samples", tmp_path / "samples")
    (tmp_path / "page.py").write_text(program(page), encoding="utf-8")
    environment = {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    result = subprocess.run(
        [sys.executable, "page.py"], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stdout[-2000:] + result.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings
            ]


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in PAGES[0].read_text("utf-8")] == []


@pytest.mark.parametrize("name", FILES)
def test_generated_files_are_current(name):
    kept, made = (ROOT / name).read_text(encoding="utf-8"), FILES[name]()
    if name.endswith(".pyi"):
        kept, made = ast.dump(ast.parse(kept)), ast.dump(ast.parse(made))
    is_current = kept == made
    assert is_current, "run `make generate`"
