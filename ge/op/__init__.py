"""A class for each declared operator, with the accessors of GE's C++ `ge::op`.

    data = op.Data("x").update_output_desc_y(TensorDesc([2, 3]))
    relu = op.Relu().set_input_x(data)

The classes are made from the registry on first use, so custom operators have them too.
"""

from ..registry import catalog as _catalog
from .classes import Operator as Operator
from .classes import class_of as _class_of


def __getattr__(name: str) -> object:
    return _catalog.module_attribute(name, _class_of)


def __dir__() -> list[str]:
    return _catalog.public_types()
