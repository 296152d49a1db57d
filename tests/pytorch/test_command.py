"""`ge-run torch` as users run it."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
import torch
import torch_npu

import ge
from ge.pytorch import program
from tests.conftest import ROOT
from tests.test_docs import NEEDS_PYTORCH, run_examples

HEADER = (
    "import sys, torch, torch_npu, torchair\nconfig, x = torchair.CompilerConfig(), torch.ones(3).npu()\n"
)


@pytest.fixture
def run(monkeypatch):
    """Run a script in this process, to spare the imports."""
    monkeypatch.setattr(sys, "argv", [])
    monkeypatch.setattr(sys, "path", sys.path.copy())

    def call(source):
        Path("script.py").write_text(HEADER + source)
        return program.run("script.py", [])

    return call


def command(*arguments):
    executable = Path(sys.executable).with_name("ge-run")
    return subprocess.run([executable, "torch", *arguments], capture_output=True, text=True)


def test_the_manuals_examples_run(tmp_path):
    run_examples(NEEDS_PYTORCH, tmp_path)


def test_a_program_gets_its_arguments_and_only_the_check_is_heard(tmp_path):
    sample = ROOT / "samples" / "pytorch" / "main.py"
    ending = "import signal, sys; print(sys.argv[1:], signal.getsignal(signal.SIGINT).__name__)"
    Path("script.py").write_text(sample.read_text() + ending)
    result = command("--soc", "Ascend910B4", "--check", "script.py", "-o", "--debug", "--help")
    assert result.stdout.splitlines() == [
        "Ascend910B4: 3 of 4 rows of the cache are filled",
        "['-o', '--debug', '--help'] default_int_handler",
    ]
    warning, call, summary = result.stderr.splitlines()
    assert warning == "warning: graph_1 differs from eager PyTorch"
    assert call.startswith("  at aten.gelu.default (")
    assert (summary, result.returncode) == ("check: 1 of 1 graphs differ from eager PyTorch", 1)


def test_json_has_the_findings_and_none_of_the_programs_output():
    sample = str(ROOT / "samples" / "pytorch" / "main.py")
    result = command("--json", "--check", "-o", "saved", sample)
    document = json.loads(result.stdout)
    ((name, (difference,)),) = document["differences"].items()
    assert (result.returncode, document["status"], document["saved"]) == (1, 0, [name])
    assert difference.startswith("at aten.gelu.default")
    assert "rows of the cache" in result.stderr


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("torch_npu.npu_swiglu(x)", "torch_npu.npu_swiglu was called outside a compiled graph"),
        ("torch_npu.scatter_update_(x, x, x, 0)", "torch_npu.scatter_update_ was called outside"),
        (
            "torch.compile(lambda x: x.roll(1), backend='npu')(x)",
            r"torchair cannot convert aten.roll.* \(.*py:3\)",
        ),
        ("torch.compile(lambda x: x + 1, backend='npugraph_ex')(x)", "the modes .* bypass GE"),
        (
            "config.mode = 'reduce-overhead'; "
            "torch.compile(lambda x: x + 1, backend=torchair.get_npu_backend(compiler_config=config))(x)",
            "the modes .* bypass GE",
        ),
        (
            "torch.compile(lambda x: torch_npu.npu_add_rms_norm(x, x, x)[0], backend='npu')"
            "(x.requires_grad_()).sum().backward()",
            "torch_npu.npu_add_rms_norm has no backward pass",
        ),
        ("torch.compile(lambda x, i: x[i], backend='npu')(x, torch.tensor([7]))", r"graph_\d+: node .* is 7"),
    ],
    ids=["eager", "eager in place", "converter", "backend", "mode", "gradient", "kernel"],
)
@pytest.mark.filterwarnings("ignore:.*reduce-overhead")
def test_what_cannot_run_is_one_error_with_its_line(run, source, message):
    with pytest.raises(ge.GeError, match=f"^script.py:3: {message}.*$"):
        run(source)


def test_a_programs_own_failure_is_as_under_python(run, capsys):
    assert (run("sys.exit(7)"), run("sys.exit()"), run("x.missing")) == (7, 0, 1)
    assert capsys.readouterr().err.startswith(
        'Traceback (most recent call last):\n  File "script.py", line 3'
    )


def test_a_format_cast_works_outside_a_graph():
    assert torch_npu.npu_format_cast(torch.ones(2).npu(), 29).tolist() == [1, 1]
