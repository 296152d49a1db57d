"""The operators' cases: one module a family, each with a list `CASES` of `Case` and `Refusal`."""

import importlib
import pkgutil

ALL = [
    case
    for module in pkgutil.iter_modules(__path__)
    for case in importlib.import_module(f"{__name__}.{module.name}").CASES
]
