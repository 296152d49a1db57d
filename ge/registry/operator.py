"""An operator: its signature, its shape rule and its reference kernel."""

import inspect
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ..error import GeError, UnsupportedError
from ..graph import Node
from ..graph.forking import cached_property
from .declarations import Attr, Input, Output, Subgraph
from .holds import VIEW
from .traits import Kind, Scatter, SwitchedOff, Ties


class Parameters(NamedTuple):
    inputs: int | None  # how many it takes by position; None for all
    keywords: tuple[str, ...]


@lru_cache(maxsize=4096)
def parameters(function: Callable[..., Any], inputs: tuple[str, ...], offered: tuple[str, ...]) -> Parameters:
    """Match `function` with an operator's `inputs`, and with the attributes and subgraphs that are `offered`.

    Inputs go by position. The rest go by name, and so does `site`; `**kwargs` takes all that is offered.
    """
    if isinstance(function, np.ufunc):
        return Parameters(None, ())
    try:
        declared = inspect.signature(function).parameters.values()
    except ValueError:
        return Parameters(None, ())
    positional, named, names = 0, [], (*offered, "site")
    for parameter in declared:
        if parameter.kind is parameter.VAR_POSITIONAL:
            positional = len(inputs)
        elif parameter.kind is parameter.VAR_KEYWORD:
            named += [name for name in offered if name not in named]
        elif parameter.kind is parameter.KEYWORD_ONLY or positional == len(inputs):
            named += [parameter.name] if parameter.name in names else []
        elif parameter.name in names and parameter.name not in inputs:
            named.append(parameter.name)  # the function leaves out the remaining inputs
        else:
            positional += 1
    return Parameters(positional, tuple(named))


_Declared: TypeAlias = Input | Output | Subgraph
Function: TypeAlias = Callable[..., Any]
# Where each declared port lies among a node's slots: one slot, a run of them, or nowhere.
Slots: TypeAlias = list[int | slice | None]


@dataclass(frozen=True, eq=False)
class Operator:
    type: str
    inputs: tuple[Input, ...] = ()
    outputs: tuple[Output, ...] = ()
    attrs: tuple[Attr, ...] = ()
    subgraphs: tuple[Subgraph, ...] = ()
    rule: Function | None = None
    kernel: Function | None = None
    widen: bool = True
    promote: tuple[str, ...] = ()
    same_type: tuple[str, ...] = ()
    kind: Kind = "other"
    rounds_once: bool = False
    discontinuous: bool = False
    scatter: Scatter | None = None
    ties: Ties | None = None
    switched_off: SwitchedOff | None = None
    updates: tuple[str, ...] = ()  # the inputs that it updates in place, and gives no output for
    module: str = ""

    @classmethod
    def of(cls, type: str, signature: Sequence[object], **fields: Any) -> "Operator":
        """The operator whose ports, attributes and subgraphs are the parts of `signature`."""
        if unknown := [part for part in signature if not isinstance(part, Input | Output | Attr | Subgraph)]:
            raise TypeError(f"operator {type!r}: {unknown[0]!r} is not a port, an attribute or a subgraph")
        return cls(
            type,
            inputs=tuple(part for part in signature if isinstance(part, Input)),
            outputs=tuple(part for part in signature if isinstance(part, Output)),
            attrs=tuple(part for part in signature if isinstance(part, Attr)),
            subgraphs=tuple(part for part in signature if isinstance(part, Subgraph)),
            **fields,
        )

    @property
    def is_builtin(self) -> bool:
        return self.module.startswith("ge.ops.")

    @property
    def is_public(self) -> bool:
        """False for the operators that only the compiler makes, whose types start with an underscore."""
        return not (self.is_builtin and self.type.startswith("_"))

    @cached_property
    def input_index(self) -> dict[str, int]:
        return {port.name: index for index, port in enumerate(self.inputs)}

    @cached_property
    def in_place(self) -> dict[int, int]:
        """For each declared output that is the new value of an input, that input."""
        updated = {index: self.input_index.get(port.name) for index, port in enumerate(self.outputs)}
        return {output: input for output, input in updated.items() if input is not None}

    @cached_property
    def is_view(self) -> bool:
        return any(port.holds is VIEW for port in self.outputs)

    def parameters(self, function: Function) -> Parameters:
        return parameters(function, self._input_names, self._offered)

    def input_slots(self, node: Node) -> Slots:
        """Where each input port lies on `node`. The list is shared, and must not be changed."""
        return _input_slots(self, tuple(node.input_names))

    def resolve_attrs(self, node: Node) -> dict[str, Any]:
        """The value of every declared attribute on `node`, of its declared kind and with defaults filled."""
        attrs = {attr.name: attr.resolve(node.attrs) for attr in self.attrs}
        for attr in self.unread_attrs:
            if not attr.required and attrs[attr.name] != attr.default:
                found = f"attribute {attr.name!r} is {attrs[attr.name]!r}"
                raise UnsupportedError(f"{found}, but the kernel implements only {attr.default!r}")
        return attrs

    @cached_property
    def unread_attrs(self) -> list[Attr]:
        """The attributes that could change a result, yet reach neither the kernel nor the rule."""
        if self.kernel is None:
            return []
        functions = [self.kernel, self.rule, *getattr(self.rule, "parts", ())]
        read = {part for part in functions if isinstance(part, str)}
        read.update(name for part in functions if callable(part) for name in self.parameters(part).keywords)
        return [attr for attr in self.attrs if attr.name not in read and not attr.inert]

    @cached_property
    def _input_names(self) -> tuple[str, ...]:
        return tuple(port.name for port in self.inputs)

    @cached_property
    def _offered(self) -> tuple[str, ...]:
        return (*(attr.name for attr in self.attrs), *(subgraph.name for subgraph in self.subgraphs))


def locate_ports(ports: Sequence[_Declared], names: Sequence[str], noun: str) -> Slots:
    """Find the declared `ports` among slots with these `names`.

    An optional port binds by name, since a file may leave no slot for one that is absent. The other ports
    bind by position, as does an optional one whose slot is named for no port. Trailing ports may be missing.
    """
    named = {p.name: names.index(p.name) for p in ports if p.kind == "optional" and p.name in names}
    counting_suffices = sum(port.kind != "required" for port in ports) == 1
    slots: Slots = []
    start = 0
    for index, port in enumerate(ports):
        if port.name in named:
            slots.append(named[port.name])
            start += named[port.name] == start
            continue
        if port.kind == "optional" and _is_left_out(ports[index + 1 :], names[start:]):
            slots.append(None)
            continue
        while start in named.values() and (port.kind != "dynamic" or start in slots):
            start += 1
        if port.kind != "dynamic":
            slots.append(start if start < len(names) else None)
            start += 1
            continue
        stop, later = start, ports[index + 1 :]
        while stop < len(names) and is_named_for(port, names[stop]):
            stop += 1
        if counting_suffices or (stop == start and all(each.kind != "dynamic" for each in later)):
            taking = [each for each in later if not named or each.kind == "required" or each.name in named]
            stop = max(start, len(names) - len(taking))
        slots.append(slice(start, stop))
        start = stop
    if unbound := [name for slot, name in enumerate(names[start:], start) if slot not in named.values()]:
        found = f"it has {len(names)} {noun}s"
        if len(names) <= len(ports):
            raise GeError(f"{found}, but the operator declares no {noun} {unbound[0]!r}")
        raise GeError(f"{found}, but the operator takes {len(names) - len(unbound)}")
    return slots


@lru_cache(maxsize=4096)
def _input_slots(operator: Operator, names: tuple[str, ...]) -> Slots:
    return locate_ports(operator.inputs, names, "input")


def is_named_for(port: _Declared, name: str) -> bool:
    return bool(re.fullmatch(re.escape(port.name) + (r"\d+" if port.kind == "dynamic" else ""), name))


def _is_left_out(later: Sequence[_Declared], names: Sequence[str]) -> bool:
    """Whether the remaining slots, which have these names, are all meant for the `later` ports."""
    if len(names) <= sum(port.kind == "required" for port in later):
        return True
    return any(is_named_for(port, names[0]) for port in later)


def grouped(values: Sequence[Any], slots: Slots) -> list[Any]:
    """One entry for each declared port: its value, its list of values, or None."""
    return [None if at is None else list(values[at]) if isinstance(at, slice) else values[at] for at in slots]
