"""Operators described for people: `ge-run ops` and the operator reference both come from here."""

import inspect
import sys
from collections import defaultdict
from typing import Any

from ..graph import DataType
from .declarations import Attr, PortDeclaration
from .operator import Operator

_MARKS = {"required": "", "optional": "?", "dynamic": "..."}


def describe(operator: Operator) -> dict[str, Any]:
    """The whole signature, ready for JSON."""
    return {
        "type": operator.type,
        "family": family(operator),
        "summary": summary(operator),
        "inputs": [_port(port) for port in operator.inputs],
        "outputs": [_port(port) for port in operator.outputs],
        "attrs": [_attr(attr) for attr in operator.attrs],
        "subgraphs": [{"name": role.name, "kind": role.kind} for role in operator.subgraphs],
    }


def family(operator: Operator) -> str:
    """The name of a built-in operator's module, unless the module or its package names a larger `FAMILY`."""
    if not operator.is_builtin:
        return "custom"
    package, _, module = operator.module.rpartition(".")
    default = getattr(sys.modules[package], "FAMILY", module.replace("_", " "))
    return getattr(sys.modules[operator.module], "FAMILY", default)


def summary(operator: Operator) -> str:
    """The first paragraph of the kernel's docstring. A numpy function speaks for itself."""
    if operator.kernel is None:
        return "Declared, but has no kernel."
    if (getattr(operator.kernel, "__module__", None) or "numpy").startswith("numpy"):
        return f"numpy's `{operator.kernel.__name__}`."
    documented = inspect.getdoc(getattr(operator.kernel, "func", operator.kernel)) or ""
    return " ".join(documented.split("\n\n")[0].split())


def one_line(operator: Operator) -> str:
    """Such as `ConcatV2(x..., concat_dim) -> y`, where `?` marks an optional port and `...` a dynamic one."""
    inputs, outputs = (
        ", ".join(port.name + _MARKS[port.kind] for port in side)
        for side in (operator.inputs, operator.outputs)
    )
    return f"{operator.type}({inputs})" + (f" -> {outputs}" if outputs else "")


def by_family(operators: list[Operator]) -> dict[str, list[Operator]]:
    families = defaultdict(list)
    for operator in operators:
        families[family(operator)].append(operator)
    return dict(sorted(families.items()))


def _port(port: PortDeclaration) -> dict[str, str]:
    return {"name": port.name, "kind": port.kind, "types": str(port.types)}


def _attr(attr: Attr) -> dict[str, Any]:
    return {
        "name": attr.name,
        "type": attr.type.value,
        "required": attr.required,
        "default": None if attr.required else _plain(attr.default),
        "choices": None if attr.choices is None else _plain(list(attr.choices)),
    }


def _plain(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_plain, value))
    if isinstance(value, float):
        return float(f"{value:.7g}")  # as it was written, not as float32 holds it
    if isinstance(value, DataType):
        return value.name
    return value if isinstance(value, int | str | None) else repr(value)
