"""Sorting a row's `attributes` into those of the node and the values of its constant inputs."""

import re
import warnings
from contextlib import suppress
from typing import Any

from ..error import GeError, GeWarning
from ..graph import DataType, dtypes
from ..graph.attrs import AttrKind, attr_value
from ..registry import Attr, DynamicInput, Output
from .case import Case
from .table import parse_cell

_SYNONYMS = {"axis": "axes", "axes": "axis", "keepdim": "keepdims", "keepdims": "keepdim"}
# A C++ header cannot say which attribute counts a dynamic port, but GE always uses these names.
_COUNTS = {"N": DynamicInput, "num": Output, "num_split": Output}


def folded(name: str) -> str:
    """What the spellings of a name have in common: `max_pool_v3` is `MaxPoolV3`."""
    return name.replace("_", "").lower()


def sort_attributes(case: Case) -> tuple[dict[str, Any], dict[str, Any]]:
    """The node's attributes, and the values that the row gives to inputs, by port."""
    declared = {attr.name: attr for attr in case.operator.attrs}
    names = [*declared, *case.operator.input_index]
    unset = {folded(name): name for name in names if name not in case.attributes}
    attrs, values = _implied(case), {}
    for key, value in case.attributes.items():
        plain = folded(key.removesuffix("_in__"))  # how tables spell a name that Python reserves, or a number
        name = key if key in names else unset.get(plain) or unset.get(_SYNONYMS.get(plain, ""))
        if name in declared:
            attrs[name] = _as_declared(declared[name], value)
        elif name is not None:
            values[name] = value
        else:
            warnings.warn(f"{case.operator.type} declares no attribute {key!r:.60}", GeWarning, stacklevel=2)
            # GE's operators read a few undeclared ones. Others, such as #enable_pad, steer Huawei's tools.
            if re.fullmatch(r"[A-Za-z]\w*", key):
                with suppress(TypeError, GeError):
                    attrs[key] = attr_value(value)
    return attrs, values


def _implied(case: Case) -> dict[str, Any]:
    """The attributes that a row may leave out, since its tensors show their values."""
    implied: dict[str, Any] = {}
    for attr in case.operator.attrs:
        ports = (each.port for each in (*case.inputs, *case.outputs))
        if attr.count_of:
            implied[attr.name] = sum(port.name == attr.count_of for port in ports)
        elif not case.operator.is_builtin and attr.name in _COUNTS and (attr.required or attr.name == "N"):
            implied[attr.name] = sum(isinstance(port, _COUNTS[attr.name]) for port in ports)
        for each in case.outputs:
            if each.port.name == attr.type_of and each.dtype is not None:
                implied[attr.name] = each.dtype
    return implied


def _as_declared(attr: Attr, value: Any) -> Any:
    try:
        value = attr.coerce(_loosened(attr.type, value))
    except (TypeError, ValueError, GeError):
        raise GeError(f"attribute {attr.name!r} is a {attr.type.value}, not {value!r:.80}") from None
    if attr.choices is None or value in attr.choices:
        return value
    for choice in attr.choices:
        if str(choice).lower() == str(value).lower():
            return choice
    choices = ", ".join(map(repr, attr.choices))
    raise GeError(f"attribute {attr.name!r} is {value!r:.80}, but must be one of {choices}")


def _loosened(kind: AttrKind, value: Any) -> Any:
    """`value` as a graph has it: tables write 0.0 for 0, [1] for 1, and a type's name for its number."""
    if isinstance(value, str) and kind not in (AttrKind.STRING, AttrKind.LIST_STRING):
        value = parse_cell(value)
    if (element := kind.element) is not None:
        elements = value if isinstance(value, tuple) else (value,)
        if element.element is None and all(isinstance(each, tuple) for each in elements):
            elements = tuple(each for pair in elements for each in pair)
        return [_loosened(element, each) for each in elements]
    if isinstance(value, tuple) and len(value) == 1:
        return _loosened(kind, value[0])
    if kind in (AttrKind.INT, AttrKind.TYPE, AttrKind.BOOL):
        if isinstance(value, str) and kind is not AttrKind.BOOL:
            return dtypes.parse(value)
        if isinstance(value, float) and value.is_integer():
            return int(value)
    if kind is AttrKind.FLOAT and isinstance(value, int) and not isinstance(value, DataType):
        return float(value)
    return value
