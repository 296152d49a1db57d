"""Loading a user's operators from a file."""

import importlib.util
import os
import sys
import zlib
from collections.abc import Iterable
from pathlib import Path

from ..error import GeError
from .headers.reader import load_op_protos

# Each plug-in, and the modules of the user's own that loading it brought in: what another process would lack.
loaded: dict[str, list[str]] = {}


def load_plugins(paths: Iterable[str]) -> None:
    """Headers come first, since a Python file may give their operators kernels."""
    for path in sorted(paths, key=lambda path: path.lower().endswith(".py")):
        load_plugin(path)


def load_plugin(path: str | os.PathLike[str]) -> None:
    """Run a Python file for the operators and devices that it declares, or read C++ headers for theirs."""
    file = Path(path).resolve()
    if file.suffix.lower() != ".py":
        if not load_op_protos(path):
            raise GeError(f"the plug-in {os.fspath(path)} is no .py file, and holds no REG_OP declaration")
        loaded[str(file)] = []
        return
    name = f"{file.stem}_{zlib.crc32(os.fsencode(file)):08x}"
    spec = importlib.util.spec_from_file_location(name, file)
    if spec is None or spec.loader is None or not file.is_file():
        raise GeError(f"the plug-in {os.fspath(path)} does not exist")
    earlier = set(sys.modules)
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except Exception as error:
        raise GeError(f"the plug-in {os.fspath(path)} failed: {type(error).__name__}: {error}") from error
    beside = (each for each in set(sys.modules) - earlier if _is_beside(file, each))
    loaded[str(file)] = sorted({name, *beside, *loaded.get(str(file), ())})


def _is_beside(file: Path, module: str) -> bool:
    """Whether a module lies in or under the plug-in's folder, and is of no installed package."""
    path = Path(getattr(sys.modules[module], "__file__", None) or "")
    is_installed = module.partition(".")[0] == "ge" or "site-packages" in path.parts
    is_standard = module.partition(".")[0] in sys.stdlib_module_names
    return path.is_relative_to(file.parent) and not is_installed and not is_standard
