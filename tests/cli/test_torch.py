"""Setting up torchair. None of this needs PyTorch; tests/pytorch has the rest."""

import zipfile
from importlib import metadata
from pathlib import Path

import pytest

from ge.pytorch import wheel


@pytest.fixture
def with_torch(tmp_path, monkeypatch):
    """Pretend that this version of PyTorch is installed, or none."""
    monkeypatch.setenv("GE_RUN_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.delenv("GE_RUN_TORCH_NPU", raising=False)
    (tmp_path / "script.py").write_text("")

    def pretend(version):
        def look_up(name):
            if version is None:
                raise metadata.PackageNotFoundError(name)
            return version

        monkeypatch.setattr(wheel.metadata, "version", look_up)

    return pretend


@pytest.mark.parametrize(
    ("version", "advice"),
    [
        (None, "PyTorch is not installed: run `pip install 'torch==2.13.*'`"),
        ("2.1.3", "PyTorch is 2.1.3, but ge-run is tested with 2.13 only: run `pip install"),
        ("2.13.0+cpu", "run `ge-run torch --setup`"),
    ],
)
def test_what_is_missing_is_named_with_the_way_out(ge_run, with_torch, version, advice):
    with_torch(version)
    assert advice in ge_run("torch", "script.py", status=2)


def test_a_wheel_in_the_named_folder_is_unpacked_with_no_index(ge_run, with_torch, monkeypatch):
    with_torch("2.13.0")
    monkeypatch.setenv("GE_RUN_TORCH_NPU", ".")
    with zipfile.ZipFile("torch_npu-2.13.0-cp312-cp312-manylinux_2_28_aarch64.whl", "w") as file:
        file.writestr("torch_npu/dynamo/torchair/__init__.py", "")
        file.writestr(
            "torch_npu-2.13.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: torch_npu\nVersion: 2.13.0\n"
        )
        file.writestr("torch_npu-2.13.0.dist-info/WHEEL", "Wheel-Version: 1.0\n")
        file.writestr("torch_npu-2.13.0.dist-info/RECORD", "")
    assert f"torchair is set up in {Path.cwd()}" in ge_run("torch", "--setup")
    assert wheel.find() == Path.cwd() / "torch_npu"


def test_a_failure_of_pip_leaves_nothing_behind(ge_run, with_torch, monkeypatch, tmp_path):
    with_torch("2.13.0")
    monkeypatch.setenv("GE_RUN_TORCH_NPU", "folder")
    (tmp_path / "folder").mkdir()
    (tmp_path / "folder" / "torch_npu-2.13.0-cp311-cp311-linux_x86_64.whl").write_text("cut short")
    assert "pip could not install" in ge_run("torch", "--setup", status=2)
    assert len(list((tmp_path / "folder").iterdir())) == 1
