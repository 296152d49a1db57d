"""Fetching and finding the torch-npu wheel, which holds Huawei's torchair."""

import compileall
import importlib
import os
import subprocess
import sys
import tempfile
import warnings
from importlib import metadata
from pathlib import Path

from ..error import GeError, GeWarning

FOLDER_VARIABLE = "GE_RUN_TORCH_NPU"
_TORCH, _TORCH_NPU = "2.13", "2.13.0"  # the versions that are tested together
_AUTOLOAD = "TORCH_DEVICE_BACKEND_AUTOLOAD"
# Only the wheel's Python is used, so one build serves every system and every Python.
_ANY_BUILD = ("--only-binary=:all:", "--platform=manylinux_2_28_x86_64", "--python-version=3.11")


def set_up() -> Path:
    """Have pip unpack the wheel, unless that has been done. Return the folder of its package."""
    _check_torch()
    if _has_torchair(package := _folder() / "torch_npu"):
        return package
    if package.exists():
        raise GeError(f"{package} has no torchair in it: remove it, and run `ge-run torch --setup` again")
    package.parent.mkdir(parents=True, exist_ok=True)
    source = [f"torch-npu=={_TORCH_NPU}", *_ANY_BUILD]
    with tempfile.TemporaryDirectory(dir=package.parent) as scratch:
        if (file := max(package.parent.glob("torch_npu-*.whl"), default=None)) is not None:
            *_, python, abi, platforms = file.stem.split("-")
            tags = [f"--python-version={python[2:]}", f"--abi={abi}", f"--platform={platforms.split('.')[0]}"]
            source = [str(file), "--no-index", *tags]
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-compile"]
        result = subprocess.run([*pip, "--target", scratch, *source], capture_output=True, text=True)
        if result.returncode:
            raise GeError(
                f"pip could not install {source[0]}:\n{result.stderr.strip()}\n"
                f"With no index, put the wheel in a folder, name it in {FOLDER_VARIABLE}, and run this again"
            )
        # Of the wheel's many modules, only these are imported, and perhaps by someone who cannot write here.
        compileall.compile_dir(Path(scratch, "torch_npu", "dynamo", "torchair"), quiet=2)
        if not package.exists():  # another process may have been quicker
            Path(scratch, "torch_npu").rename(package)
    return package


def find() -> Path:
    """The folder of the wheel's package."""
    _check_torch()
    if not _has_torchair(package := _folder() / "torch_npu"):
        raise GeError(f"torchair is not set up in {package.parent}: run `ge-run torch --setup`")
    return package


def import_torch() -> None:
    """Import PyTorch, but not the real torch_npu, which it would load by itself beside a CANN install."""
    previous, os.environ[_AUTOLOAD] = os.environ.get(_AUTOLOAD, "1"), "0"
    try:
        importlib.import_module("torch")
    finally:
        os.environ[_AUTOLOAD] = previous


def _folder() -> Path:
    if chosen := os.environ.get(FOLDER_VARIABLE):
        return Path(chosen).absolute()
    home = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "ge-run")
    return Path(os.environ.get("GE_RUN_CACHE_DIR") or home, "torch-npu", _TORCH_NPU).absolute()


def _has_torchair(package: Path) -> bool:
    return (package / "dynamo" / "torchair" / "__init__.py").is_file()


def _check_torch() -> None:
    install = f"pip install 'torch=={_TORCH}.*'"
    try:
        version = metadata.version("torch")
    except metadata.PackageNotFoundError:
        raise GeError(f"PyTorch is not installed: run `{install}`, then `ge-run torch --setup`") from None
    if version.startswith(f"{_TORCH}."):
        return
    untested = f"PyTorch is {version}, but ge-run is tested with {_TORCH} only"
    if not os.environ.get(FOLDER_VARIABLE):
        raise GeError(
            f"{untested}: run `{install}`. To try this version, put the torch-npu wheel for it in a folder, "
            f"name that in {FOLDER_VARIABLE}, and run `ge-run torch --setup`"
        )
    warnings.warn(untested, GeWarning, stacklevel=4)
