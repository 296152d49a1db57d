"""Declaring operators from the `REG_OP` chains of C++ headers."""

import os
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...error import GeError, GeWarning
from ...graph import DataType, dtypes
from ...graph.attrs import AttrKind
from ...text import decode_text
from .. import catalog
from ..declarations import Attr, DynamicInput, DynamicOutput, Input, OptionalInput, Output, Subgraph
from ..operator import Operator
from ..site import Site
from ..spec import Spec
from .literals import evaluate
from .preprocessor import STRING, preprocess

_SUFFIXES = (".h", ".hh", ".hpp", ".inc")
_PORTS = {
    "INPUT": Input,
    "OPTIONAL_INPUT": OptionalInput,
    "DYNAMIC_INPUT": DynamicInput,
    "OUTPUT": Output,
    "DYNAMIC_OUTPUT": DynamicOutput,
}
_START = re.compile(r"\bREG_OP\s*\(")
_MACRO = re.compile(r"\s*\.\s*(\w+)\s*\(")
_PUNCTUATION = re.compile(rf"{STRING}|[(),]")
_NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)


def load_op_protos(path: str | os.PathLike[str]) -> list[str]:
    """Declare every operator in a header, or in the headers under a folder, and return their types.

    They can be built and saved at once, and run once `ge.kernel` gives them a function. A built-in that a
    header declares again stays as it is until then. A malformed declaration gets a warning, and the others
    still load.
    """
    root = Path(path)
    files = (
        sorted(f for f in root.rglob("*") if f.suffix.lower() in _SUFFIXES and f.is_file())
        if root.is_dir()
        else [root]
    )
    types: dict[str, None] = {}
    for file in files:
        code, constants = preprocess(_read(file))
        for line, text in _declarations(code):
            try:
                types[_declare(_parse(text, constants, os.fspath(file)))] = None
            except (GeError, TypeError) as error:
                name = text.partition(")")[0].strip()
                warnings.warn(
                    f"{file}:{line}: REG_OP({name:.80}) is skipped: {error}", GeWarning, stacklevel=2
                )
    return list(types)


def _read(file: Path) -> str:
    try:
        data = file.read_bytes()
    except OSError as error:
        raise GeError(f"cannot read {file}: {error.strerror}") from None
    # Only comments hold other than ASCII, in whichever encoding their author used.
    return decode_text(data, "latin-1")


def _declarations(code: str) -> Iterator[tuple[int, str]]:
    """For each `REG_OP(`, its line and the code from there to the next one."""
    before, *chains = _START.split(code)
    line = 1 + before.count("\n")
    for chain in chains:
        yield line, chain
        line += chain.count("\n")


def _calls(text: str) -> Iterator[tuple[str, list[str]]]:
    """The macros of a chain that starts just inside `REG_OP(`, each with its arguments.

    As in the preprocessor, only parentheses nest: a list in braces arrives as several arguments.
    """
    macro, start = "REG_OP", 0
    while True:
        arguments, depth = [], 0
        for mark in _PUNCTUATION.finditer(text, start):
            if depth == 0 and mark[0] in (",", ")"):
                arguments.append(text[start : mark.start()].strip())
                start = mark.end()
                if mark[0] == ")":
                    break
            elif mark[0] in ("(", ")"):
                depth += 1 if mark[0] == "(" else -1
        else:
            raise GeError(f"the parenthesis of {macro} is never closed")
        yield macro, arguments
        if macro == "OP_END_FACTORY_REG":
            return
        if (following := _MACRO.match(text, start)) is None:
            if text[start:].lstrip().startswith("#else"):
                raise GeError("it has #if and #else branches, and only the compiler knows which holds")
            raise GeError(f"after {macro}({arguments[0]:.40}) comes neither a macro nor OP_END_FACTORY_REG")
        macro, start = following[1], following.end()


def _parse(text: str, constants: dict[str, str], file: str) -> Operator:
    type = ""
    parts: list[Any] = []
    type_lists: dict[tuple[bool, str], str] = {}  # by whether the port is an input, and its name
    variables: dict[str, str] = {}  # by the quoted name that ports cite
    for macro, (name, *rest) in _calls(text):
        if not _NAME.fullmatch(name):
            raise GeError(f"{macro} needs a name, not {name!r:.40}")
        if macro == "REG_OP":
            type = name
        elif macro in _PORTS and rest:
            parts.append(_PORTS[macro](name))
            type_lists[isinstance(parts[-1], Input), name] = ",".join(rest)
        elif macro == "REQUIRED_ATTR" and rest:  # some shipped ones add a default, which means nothing
            parts.append(Attr(name, _kind(rest[0])))
        elif macro == "ATTR" and len(rest) > 1:
            kind, default = _kind(rest[0]), ",".join(rest[1:])
            parts.append(Attr(name, kind, _converted(evaluate(constants.get(default, default)), kind)))
        elif macro == "DATATYPE":
            variables[f'"{name}"'] = ",".join(rest)
        elif macro in ("GRAPH", "DYNAMIC_GRAPH"):
            parts.append(Subgraph(name, dynamic=macro == "DYNAMIC_GRAPH"))
        elif macro == "OP_END_FACTORY_REG" and name != type:
            raise GeError(f"it ends with OP_END_FACTORY_REG({name})")
        elif macro != "OP_END_FACTORY_REG":
            raise GeError(f"{macro}({', '.join([name, *rest]):.80}) is not a form that REG_OP has")
    return Operator.of(type, parts, rule=_TypeRule(type_lists, variables), module=file)


def _kind(name: str) -> AttrKind:
    try:
        return AttrKind(name.replace("AscendString", "String"))
    except ValueError:
        raise GeError(f"{name!r:.40} is not a type of attribute") from None


def _converted(value: Any, kind: AttrKind) -> Any:
    """A default as C++ would convert it to the attribute's type."""
    if (element := kind.element) is not None:
        elements = [] if value is None else value if isinstance(value, list) else [value]
        return [_converted(each, element) for each in elements]
    if isinstance(value, list) and len(value) <= 1:
        value = value[0] if value else None
    if value is None:
        return {AttrKind.INT: 0, AttrKind.FLOAT: 0, AttrKind.BOOL: False, AttrKind.STRING: ""}.get(kind)
    if isinstance(value, int | float) and kind in (AttrKind.INT, AttrKind.FLOAT, AttrKind.BOOL):
        with suppress(ValueError, OverflowError):
            return {AttrKind.INT: int, AttrKind.FLOAT: float, AttrKind.BOOL: bool}[kind](value)
    return value.encode() if kind is AttrKind.BYTES and isinstance(value, str) else value


def _declare(operator: Operator) -> str:
    """Register an operator, unless it is built in or has this signature and a kernel already."""
    known = catalog.find(operator.type)
    if known is not None and known.is_builtin:
        catalog.offer(operator)
    elif known is None or not (known.kernel and _outline(known) == _outline(operator)):
        catalog.register(operator)
    return operator.type


def _outline(operator: Operator) -> list[object]:
    ports: tuple[Input | Output | Subgraph, ...] = (*operator.inputs, *operator.outputs, *operator.subgraphs)
    return [*((port.name, port.kind) for port in ports), *((a.name, a.default) for a in operator.attrs)]


class _TypeRule:
    """What a header says of the outputs' types. Of their shapes it says nothing, so the kernel decides those.

    Shipped type lists hold names that do not exist and lag behind the kernels, so no input is refused by one.
    """

    def __init__(self, type_lists: dict[tuple[bool, str], str], variables: dict[str, str]) -> None:
        self._variables = variables
        self._inputs = {name: text for (is_input, name), text in type_lists.items() if is_input}
        self._outputs = {name: text for (is_input, name), text in type_lists.items() if not is_input}

    def __call__(self, *, site: Site) -> list[Spec]:
        names = [
            name if name in self._outputs else name.rstrip("0123456789") for name in site.node.output_names
        ]
        return [Spec(self._dtype(site, self._outputs.get(name, ""))) for name in names]

    def _dtype(self, site: Site, text: str) -> DataType:
        if text.startswith('"'):
            ports = [port for port, cited in self._inputs.items() if cited == text]
            given = {spec.dtype for slot in site.connected_slots(*ports) if (spec := site.inputs[slot])}
            if len(given) == 1:
                return given.pop()
            if not ports and isinstance(number := site.attrs.get(text.strip('"')), int):
                return dtypes.from_number(number)
            if not ports:
                return _only_member(self._variables.get(text, ""))
        elif text not in self._inputs.values():
            return _only_member(text)
        return DataType.DT_UNDEFINED


def _only_member(type_list: str) -> DataType:
    """The type in a list of exactly one, else undefined."""
    if only := re.fullmatch(r"(?:\w*Type)?[\s({]*(DT_\w+)[\s})]*", type_list.replace("ge::", "")):
        with suppress(GeError):
            return dtypes.parse(only[1])
    return DataType.DT_UNDEFINED
