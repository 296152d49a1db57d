"""The built-in operators, one module a family. Each module is imported when a graph first needs it."""

from pathlib import Path

from ge.registry.catalog import defer

from . import tuned as tuned

_FIRST = ["framework", "scatter_elements", "get_rows"]
_FAMILIES = [path for path in Path(__file__).parent.glob("[!_]*/[!_]*.py") if path.parent.name != "tuned"]
_FAMILIES.sort(key=lambda path: (path.stem not in _FIRST, path.stem))

defer(f"{__name__}.{path.parent.name}.{path.stem}" for path in _FAMILIES)
