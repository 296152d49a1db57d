"""A numba that cannot compile, or that lacks a private name, costs only speed."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import ge

PROGRAM = """
import warnings, numpy as np, ge
from ge.es import GraphBuilder, math
{damage}
warnings.simplefilter("always", ge.GeWarning)
builder = GraphBuilder()
x = builder.create_input(0, data_type=ge.DataType.DT_FLOAT16)
graph = builder.build_and_reset([math.Relu(math.Neg(x))])
results = [ge.run(graph, [np.full(size, -2, np.float16)])[0].numpy() for size in (70000, 80000)]
print(all((y == 2).all() for y in results))
"""


@pytest.mark.parametrize(
    ("variables", "damage", "warning"),
    [
        ({"NUMBA_DISABLE_JIT": "1"}, "", "reference kernels are used: NUMBA_DISABLE_JIT"),
        ({}, "import numba.core.ccallback as m; del m.CFunc", "reference kernels are used: cannot import"),
        ({}, "import numba.core.compiler as m; del m.CompileResult._reduce", "kernels cannot be cached"),
    ],
)
def test_the_run_succeeds_with_one_warning(tmp_path, variables, damage, warning):
    environment = {**os.environ, **variables, "GE_RUN_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, "-c", PROGRAM.format(damage=damage)]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert done.stdout == "True\n", done.stderr
    assert done.stderr.count("GeWarning: ") == 1
    assert warning in done.stderr


def test_one_module_uses_numbas_private_names():
    private = re.compile(
        r"numba\.(core|np|cpython|misc)\b|from numba import .*\bcore\b|\._(cache|reduce)\b|magic_tuple"
    )
    root = Path(ge.__file__).parents[1]
    sources = [path for package in ("ge", "ops", "cli") for path in (root / package).rglob("*.py")]
    texts = {path.name: text for path in sources if "numba" in (text := path.read_text(encoding="utf-8"))}
    assert [name for name, text in texts.items() if private.search(text)] == ["numba_internals.py"]
