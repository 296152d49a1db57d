"""Everything that a program can rely on, one fact a line: names, parameters, flags and options."""

import dataclasses
import enum
import importlib
import inspect
import re

import click

import ge
from ge.cli.main import main
from ge.registry import catalog, reference
from ge.session.options import KNOWN_OPTIONS

MODULES = """
    ge ge.graph ge.graph.types ge.es ge.es.graph_builder ge.es.tensor_holder ge.session ge.ge_global ge.utils
    ge.es.tensor_like ge.pytorch
    ge.testing ge.error ge.devices ge.devices.npu ge.accuracy ge.accuracy.locating ge.accuracy.html_report
"""
# The members that a program uses: plain names, and the special methods that give a class a syntax.
SPECIAL = "call|len|iter|contains|enter|exit|array|[gs]etitem|r?(add|sub|mul|truediv|or)"
USABLE = re.compile(f"[^_].*|__({SPECIAL})__")


def surface():
    """All but the operators, which `make generate` lists in the manual."""
    members = {"ge.op.Operator": ge.op.Operator}
    for name in MODULES.split():
        members |= exported(name, importlib.import_module(name))
    members |= exported("ge.infer", ge.infer) | exported("ge.holds", ge.holds)
    lines, described = {*members, "ge.cli.main.main"}, set()
    for name, member in members.items():
        if (inspect.isclass(member) or inspect.isfunction(member)) and member not in described:
            described.add(member)
            lines.update(of_class(name, member) if inspect.isclass(member) else parameters(name, member))
    return lines | set(flags("ge-run", main)) | {f"option {key}" for key in KNOWN_OPTIONS}


def operators():
    """Lines for each operator: its family, its ports, its attributes and its subgraphs."""
    for operator in catalog.all_operators():
        if operator.is_builtin and operator.is_public:
            described = reference.describe(operator)
            parts = [
                f"{group}: " + ", ".join(map(part, described[group]))
                for group in ("inputs", "outputs", "attrs", "subgraphs")
                if described[group]
            ]
            yield f"operator {operator.type} family: {described['family']}"
            yield from (f"operator {operator.type} {each}" for each in parts)


def part(described):
    if "kind" in described:
        return described["name"] + {"required": "", "optional": "?", "dynamic": "..."}[described["kind"]]
    return described["name"] + ("" if described["required"] else f"={described['default']!r}")


def exported(name, module):
    own = (key for key, value in vars(module).items() if getattr(value, "__module__", None) == name)
    keys = getattr(module, "__all__", None) or [key for key in own if not key.startswith("_")]
    return {f"{name}.{key}": getattr(module, key) for key in keys}


def of_class(name, cls):
    if issubclass(cls, enum.Enum):
        yield from (f"{name}.{key} = {member.value!r}" for key, member in cls.__members__.items())
    ours = [base for base in cls.__mro__ if base.__module__.partition(".")[0] == "ge"]
    if not issubclass(cls, enum.Enum) and any({"__init__", "__new__"} & set(vars(base)) for base in ours):
        yield from parameters(name, cls)
    keys = {key for base in ours for key in (*vars(base), *assigned(base))}
    keys |= {field.name for field in dataclasses.fields(cls)} if dataclasses.is_dataclass(cls) else set()
    for key in keys - set(getattr(cls, "__members__", ())):
        if USABLE.fullmatch(key) and not (issubclass(cls, enum.Enum) and hasattr(enum.IntEnum, key)):
            yield f"{name}.{key}"
            if inspect.isfunction(member := getattr(cls, key, None)) or inspect.ismethod(member):
                yield from parameters(f"{name}.{key}", member)


def assigned(cls):
    """The attributes that a class gives its instances."""
    return re.findall(r"\bself\.(\w+)(?=(?:, self\.\w+)*(?:: [^=\n]+)? = )", inspect.getsource(cls))


def parameters(name, function):
    declared = [each for each in inspect.signature(function).parameters.values() if each.name != "self"]
    for position, each in enumerate(declared):
        if not each.name.startswith("_"):
            place = "keyword" if each.kind in (each.KEYWORD_ONLY, each.VAR_KEYWORD) else position
            text = str(each.replace(annotation=each.empty))
            yield f"{name}({place}: {re.sub(' at 0x[0-9a-f]+', '', text)})"


def flags(name, command):
    yield name
    context = click.Context(command)
    for each in command.params:
        spellings = (
            (*each.opts, *each.secondary_opts) if isinstance(each, click.Option) else [each.name.upper()]
        )
        yield from (f"{name} {spelling}" for spelling in spellings)
        yield from (f"{name} {spellings[0]} {choice}" for choice in getattr(each.type, "choices", ()))
    for word in command.list_commands(context) if isinstance(command, click.Group) else ():
        yield from flags(f"{name} {word}", command.get_command(context, word))
