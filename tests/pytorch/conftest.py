"""These tests need PyTorch and the torch-npu wheel: `make test-torch` runs them."""

import pytest

import ge

ge.pytorch.enable()

import torch  # noqa: E402


@pytest.fixture(autouse=True)
def _fresh(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ge.pytorch.enable()
    torch.manual_seed(0)
    torch._dynamo.reset()
