"""A function for each declared operator, made from the registry on first use.

It takes the inputs as declared (a list for a dynamic one, None for an absent optional), a count for each
dynamic output, the subgraphs, and then attributes by keyword. Numbers and lists of numbers become constants.
An operator with no input takes the builder first.
"""

from ..registry import catalog as _catalog
from .functions import function_of as _function_of


def __getattr__(name: str) -> object:
    return _catalog.module_attribute(name, _function_of)


def __dir__() -> list[str]:
    return _catalog.public_types()
