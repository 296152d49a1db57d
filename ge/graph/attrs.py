"""The values that attributes hold.

An attribute is a plain Python value: an int, float, bool, str, bytes, `DataType`, `Tensor`, `TensorDesc` or
`NamedAttrs`, a list of one of those, or a list of lists of numbers. Values are replaced, never changed in
place, so copies of a graph share them.
"""

from dataclasses import dataclass, field
from enum import Enum
from typing import Any

import numpy as np

from ..error import GeError
from .desc import TensorDesc
from .tensor import Tensor
from .types import DataType, Placement


class AttrKind(Enum):
    """The kinds of attribute, under the names that `REG_OP` gives them."""

    INT = "Int"
    FLOAT = "Float"
    BOOL = "Bool"
    STRING = "String"
    BYTES = "Bytes"
    TYPE = "Type"
    TENSOR = "Tensor"
    TENSOR_DESC = "TensorDesc"
    NAMED_ATTRS = "NamedAttrs"
    LIST_INT = "ListInt"
    LIST_FLOAT = "ListFloat"
    LIST_BOOL = "ListBool"
    LIST_STRING = "ListString"
    LIST_BYTES = "ListBytes"
    LIST_TYPE = "ListType"
    LIST_TENSOR = "ListTensor"
    LIST_TENSOR_DESC = "ListTensorDesc"
    LIST_NAMED_ATTRS = "ListNamedAttrs"
    LIST_LIST_INT = "ListListInt"
    LIST_LIST_FLOAT = "ListListFloat"

    @property
    def element(self) -> "AttrKind | None":
        """The kind of a list's elements, or None if this is not a list."""
        return AttrKind(self.value[4:]) if self.value.startswith("List") else None


@dataclass(frozen=True)
class NamedAttrs:
    """A named group of attributes, itself the value of an attribute."""

    name: str = ""
    attrs: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class OpaqueAttr:
    """An attribute of a kind that ge-run does not know, kept as the bytes from its file."""

    encoded: bytes


class EmptyList(list[Any]):
    """An empty list that remembers its kind, which GE requires in a file."""

    def __init__(self, kind: AttrKind) -> None:
        super().__init__()
        self.kind = kind


# A bool and a DataType are ints too, so the order matters.
SCALAR_KINDS: dict[type, AttrKind] = {
    bool: AttrKind.BOOL,
    DataType: AttrKind.TYPE,
    int: AttrKind.INT,
    float: AttrKind.FLOAT,
    str: AttrKind.STRING,
    bytes: AttrKind.BYTES,
    Tensor: AttrKind.TENSOR,
    TensorDesc: AttrKind.TENSOR_DESC,
    NamedAttrs: AttrKind.NAMED_ATTRS,
}


def kind_of(value: object) -> AttrKind:
    """The kind of an attribute's value. A list that mixes ints and floats is a list of floats."""
    if isinstance(value, list):
        if not value:
            return value.kind if isinstance(value, EmptyList) else AttrKind.LIST_INT
        kinds = {f"List{kind_of(element).value}" for element in value}
        if kinds in ({"ListInt", "ListFloat"}, {"ListListInt", "ListListFloat"}):
            kinds = {min(kinds)}
        for kind in AttrKind:
            if kinds == {kind.value}:
                return kind
    for python_type, kind in SCALAR_KINDS.items():
        if isinstance(value, python_type):
            return kind
    raise TypeError(f"an attribute cannot hold {value!r}")


def attr_value(value: Any) -> Any:
    """A user's value in the form that a graph keeps, safe from later changes to the original."""
    if isinstance(value, np.ndarray):
        value = Tensor(value)
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, Tensor) and value.is_on_device and value.held_array is not None:
        desc = value.get_tensor_desc().set_placement(Placement.PLACEMENT_HOST)
        value = Tensor.wrap(value.numpy(), value.data_type, desc)
    if isinstance(value, Tensor):
        if value.held_array is None:
            return Tensor.wrap_bytes(value.held_bytes, value.get_tensor_desc())
        if not _can_change(value.held_array):
            return value
        frozen = np.array(value.held_array, order="C")
        frozen.flags.writeable = False
        return Tensor.wrap(frozen, value.data_type, value.get_tensor_desc())
    if isinstance(value, TensorDesc):
        return value.copy()
    if isinstance(value, list | tuple | range) and not isinstance(value, EmptyList):
        value = [attr_value(element) for element in value]
    if not isinstance(value, OpaqueAttr) and kind_of(value) is AttrKind.INT and not -(2**63) <= value < 2**63:
        raise GeError(f"{value} does not fit an attribute, whose integers have 64 bits")
    return value


def _can_change(array: Any) -> bool:
    """Whether the array, or one whose memory it views, can be written to."""
    return array.flags.writeable or (isinstance(array.base, np.ndarray) and _can_change(array.base))
