"""The operators' cases, laid out like `ops/`: one module a family, with `CASES` and perhaps `GRADIENTS`."""

import importlib
import pkgutil

_TABLES = [
    importlib.import_module(module.name)
    for module in pkgutil.walk_packages(__path__, f"{__name__}.")
    if not module.ispkg
]
ALL = [case for table in _TABLES for case in table.CASES]
GRADIENTS = [entry for table in _TABLES for entry in getattr(table, "GRADIENTS", [])]
