"""A checked graph is reported if it differs from eager PyTorch, with the call at fault, and only then."""

import pytest
import torch
import torch.nn.functional as F
import torch_npu

import ge

from .compiling import compiled
from .test_models import MODELS

pytestmark = pytest.mark.filterwarnings("error::ge.GeWarning")

# The converters that the manual lists as changing results, each with the call that must be named.
DIFFERENCES = {
    "gelu": lambda x: F.gelu(x * 2).clone() + 1,
    "avg_pool2d": lambda x: F.avg_pool2d(x.half(), 3, 1, 1) * 2,
    "max_pool2d_with_indices": lambda x: F.max_pool2d(x, 2, return_indices=True)[1],
    "std": lambda x: x.std() + 1,
    "linspace": lambda x: x * torch.linspace(0, 1, 4),
    "arange": lambda x: torch.arange(0, 0.6, 0.2).sum() + x,
    "lt": lambda x: (x.int() < 0.5).float() + x,
    "as_strided": lambda x: x[0, 0].t().as_strided((2, 2), (4, 1)) * 2,
    "_native_batch_norm_legit_functional": torch.nn.BatchNorm2d(2).requires_grad_(False),
}


@pytest.fixture(autouse=True)
def _checked(_fresh):
    ge.pytorch.enable(check=True)


@pytest.mark.parametrize("call", DIFFERENCES)
def test_a_converter_that_changes_results_is_named(call):
    with pytest.warns(ge.GeWarning, match=rf"differs from eager PyTorch\n  at aten\.{call}\.\w+\b.*$"):
        compiled(DIFFERENCES[call])(torch.randn(2, 2, 4, 4).npu())


def test_a_later_run_is_checked_too_and_a_graph_is_reported_once():
    run = compiled(lambda x: x < 0.5)
    run(torch.tensor([1, -1]).npu())
    with pytest.warns(
        ge.GeWarning, match=r"1 of 2 elements differ; the graph gives 0 at \[1\], and PyTorch 1"
    ):
        run(torch.tensor([1, 0]).npu())
    run(torch.tensor([1, 0]).npu())


@torch.no_grad()
def test_a_model_that_agrees_is_not_reported():
    build, draw = MODELS["Llama"]
    compiled(build().eval())(**draw())
    assert list(ge.pytorch.engine.settings.differences.values()) == [[]]


def test_updates_happen_once_and_calls_with_no_eager_twin_are_taken_from_the_graph():
    def step(count, cache, x):
        count.add_(1)
        torch_npu.scatter_update_(cache, count, F.dropout(x, 0.5), 1)
        return torch_npu.npu_rms_norm(cache, x[0, 0])[0] + count

    count, cache = torch.zeros(1, dtype=torch.int64).npu(), torch.zeros(1, 4, 64).npu()
    compiled(step)(count, cache, torch.ones(1, 1, 64).npu())
    assert (count.item(), cache.any(-1).tolist()) == (1, [[False, True, False, False]])
    with pytest.warns(ge.GeWarning, match=r"at aten\.gelu\.default \(.*test_checking.py:\d+\)"):
        compiled(lambda x: F.gelu(torch_npu.npu_swiglu(x)))(torch.randn(8, 8).npu() * 2)


def test_training_graphs_that_agree_are_not_reported():
    model = torch.nn.Sequential(
        torch.nn.Conv2d(1, 2, 3),
        torch.nn.MaxPool2d(2),
        torch.nn.Dropout(),
        torch.nn.LayerNorm(3),
        torch.nn.ReLU(),
    )
    compiled(model.npu())(torch.randn(2, 1, 8, 8).npu()).sum().backward()
    assert list(ge.pytorch.engine.settings.differences.values()) == [[], []]
