"""The built-in operators, one module a family. Each module is imported when a graph first needs it."""

import importlib
from pathlib import Path

from . import tuned as tuned

_HERE = Path(__file__).parent
_LINES = (line.split() for line in (_HERE / "modules.txt").read_text(encoding="utf-8").splitlines()[1:])

# The module of each type, as `make generate` last listed them. A type that is missing is found more slowly.
INDEX = {type: f"{__name__}.{module}" for type, module in _LINES}


def import_all() -> None:
    for path in sorted(_HERE.glob("[!_]*/[!_]*.py")):
        if path.parent.name != "tuned":
            importlib.import_module(f".{path.parent.name}.{path.stem}", __name__)
