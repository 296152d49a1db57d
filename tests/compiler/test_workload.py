import subprocess
import sys

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

import ge
from ge.session.runner import Runner

from ..build import apply, data, graph

ONCE = {"ge.run.kernels": "once"}


def products(rows, count):
    """`count` products of 512 by 512, each followed by a Tanh."""
    y = x = data("x", [rows, 512])
    weight = data("w", [512, 512])
    for _ in range(count):
        y = apply("Tanh", apply("MatMul", y, weight))
    return graph([x, weight], [y])


def inputs(rows):
    return [np.random.default_rng(0).standard_normal([each, 512], np.float32) / 8 for each in (rows, 512)]


@pytest.mark.parametrize(
    ("rows", "count", "expected"), [(256, 2, "reference"), (8192, 30, "auto"), (32768, 1, "auto")]
)
def test_much_work_or_one_huge_tensor_gets_tuned_kernels(rows, count, expected, monkeypatch):
    monkeypatch.setattr("ge.compiler.plan.tuned_kernel", lambda *_: None)
    float32, plain = ge.DataType.DT_FLOAT, ge.Format.FORMAT_ND
    signature = (float32, (rows, 512), plain), (float32, (512, 512), plain)
    plan = Runner(products(rows, count), ONCE | {"ge.oo.level": "O1"}).plan(signature)
    assert {step.site.settings.kernels for step in plan.steps} == {expected}


def test_light_work_gives_the_reference_bytes_however_many_threads_blas_has():
    with threadpool_limits(1):
        (expected,) = ge.run(products(256, 2), inputs(256), {"ge.run.kernels": "reference"})
    for threads in (1, 3):
        with threadpool_limits(threads):
            assert (
                ge.run(products(256, 2), inputs(256), ONCE)[0].numpy().tobytes() == expected.numpy().tobytes()
            )


def test_the_command_compiles_nothing_for_light_work(tmp_path):
    ge.save(products(256, 2), tmp_path / "g.air")
    script = (
        "import sys; from ge.cli.main import main; main(['g.air', '--random', '0'], standalone_mode=False);"
        "sys.exit('numba' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
