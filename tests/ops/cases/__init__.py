"""The operators' cases, laid out like `ops/`: one module a family, with a list `CASES`."""

import importlib
import pkgutil

ALL = [
    case
    for module in pkgutil.walk_packages(__path__, f"{__name__}.")
    if not module.ispkg
    for case in importlib.import_module(module.name).CASES
]
