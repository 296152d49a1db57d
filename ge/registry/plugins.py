"""Loading a user's operators from a file."""

import importlib.util
import os
import sys
import zlib
from pathlib import Path

from ..error import GeError
from .headers import load_op_protos


def load_plugin(path: str | os.PathLike[str]) -> None:
    """Run a Python file for the operators and devices that it declares, or read C++ headers for theirs."""
    file = Path(path).resolve()
    if file.suffix.lower() != ".py":
        load_op_protos(path)
        return
    name = f"{file.stem}_{zlib.crc32(os.fsencode(file)):08x}"
    spec = importlib.util.spec_from_file_location(name, file)
    if spec is None or spec.loader is None or not file.is_file():
        raise GeError(f"the plug-in {os.fspath(path)} does not exist")
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except Exception as error:
        raise GeError(f"the plug-in {os.fspath(path)} failed: {type(error).__name__}: {error}") from error
