"""The operators that this process knows, and how they come to be known.

An index tells which built-in module declares a type, so a small graph does not import the whole library.
Other packages' operators arrive through the entry point `ge.ops`.
"""

import dataclasses
import importlib
import sys
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

from ..error import GeError, GeWarning, UnsupportedError, did_you_mean
from ..graph import Node
from ..graph.forking import wait_before_fork
from .declarations import Attr, Input, Output, Subgraph
from .entry_points import loaders
from .infer import as_rule
from .operator import Function, Operator
from .reserved import BUILT_IN_ATTR, is_reserved
from .traits import KINDS, Kind, Scatter, SwitchedOff, Ties

_F = TypeVar("_F", bound=Function)

_operators: dict[str, Operator] = {}
_replaced: dict[str, Operator] = {}  # the built-ins whose names plug-ins have taken
_offered: dict[str, Operator] = {}  # headers' declarations of built-in types, until they get a kernel
_installers: list[Callable[[], object]] | None = None  # the entry points that are not loaded yet
_lock = threading.RLock()
wait_before_fork(_lock)


def reg_op(
    type: str,
    *signature: Input | Output | Attr | Subgraph,
    infer: Function | None = None,
    widen: bool = True,
    promote: Iterable[str] = (),
    same_type: Iterable[str] = (),
    kind: Kind | None = None,
    rounds_once: bool = False,
    discontinuous: bool = False,
    scatter: Scatter | None = None,
    ties: Ties | None = None,
    switched_off: SwitchedOff | None = None,
    updates: Iterable[str] = (),
) -> Callable[[_F], _F]:
    """Declare an operator, and return a decorator for its kernel.

    The kernel takes the inputs by position and the attributes by name, and returns the outputs. The shape
    rule `infer` is called the same way, with a `Spec` in place of each array, and returns `Spec`s.

    With `widen`, half types reach the kernel as float32 and its results are rounded once. The inputs named in
    `promote` are first converted to their common type; those in `same_type` must already agree.

    `updates` names the inputs that it updates in place although no output is named like them. The kernel
    returns their new values after its outputs.

    The rest are traits, which features ask for. Built-in operators must state their `kind`; those that move
    values or read shapes are not widened. `rounds_once` says that each result is selected or comes from one
    rounded step, and `discontinuous` that a rounding error inside can move it to the next whole step.
    """
    operator = Operator.of(
        type,
        signature,
        rule=as_rule(infer),
        module=_declaring_module(),
        widen=widen and kind not in ("movement", "shape"),
        promote=tuple(promote),
        same_type=tuple(same_type),
        kind=kind or "other",
        rounds_once=rounds_once,
        discontinuous=discontinuous,
        scatter=scatter,
        ties=ties,
        switched_off=switched_off,
        updates=tuple(updates),
    )
    if kind not in KINDS and (kind is not None or operator.is_builtin):
        raise GeError(f"operator {type!r} has the kind {kind!r}, but needs one of {', '.join(KINDS)}")
    if operator.is_builtin and (kind == "scatter") != (scatter is not None):
        raise GeError(f"operator {type!r} must have both or neither of kind='scatter' and scatter=")
    register(operator)
    return _attacher(type)


def _declaring_module() -> str:
    """The module that called `reg_op`, perhaps through a shorthand that several families share."""
    frame = sys._getframe(2)
    while (name := str(frame.f_globals.get("__name__", ""))).startswith("ge.ops._shared.") and frame.f_back:
        frame = frame.f_back
    return name


def kernel(type: str, *, infer: Function | None = None) -> Callable[[_F], _F]:
    """Return a decorator that gives a declared operator its numpy function, and perhaps a shape rule."""
    if (operator := require(type)).is_builtin:
        if type not in _offered:
            raise GeError(f"operator {type!r} is built in, and keeps its own kernel")
        register(operator := _offered.pop(type))
    if infer is not None:
        _operators[type] = dataclasses.replace(operator, rule=as_rule(infer))
    return _attacher(type)


def offer(operator: Operator) -> None:
    """Keep a header's declaration of a built-in type, in case `kernel` gives it a function."""
    if not is_reserved(operator.type):
        _offered[operator.type] = operator


def register(operator: Operator) -> None:
    """Add an operator. It may replace an earlier declaration, but not a reserved built-in."""
    for group in (operator.inputs, operator.outputs, operator.attrs, operator.subgraphs):
        if len({part.name for part in group}) < len(group):
            raise GeError(f"operator {operator.type!r} repeats a name in {[part.name for part in group]}")
    if unknown := {*operator.promote, *operator.same_type, *operator.updates} - set(operator.input_index):
        raise GeError(f"operator {operator.type!r} has no input {min(unknown)!r}")
    ports = {port.name for port in (*operator.inputs, *operator.outputs)}
    if unknown := {name for attr in operator.attrs for name in (attr.type_of, attr.count_of) if name} - ports:
        raise GeError(f"operator {operator.type!r} has no port {min(unknown)!r}")
    earlier = _operators.get(operator.type) if operator.is_builtin else find(operator.type)
    if earlier is not None and earlier.is_builtin:
        if operator.is_builtin or is_reserved(operator.type):
            raise GeError(f"operator {operator.type!r} is built in, and cannot be declared again")
        _replaced[earlier.type] = earlier
    elif earlier is not None and earlier.kernel is not None and earlier.module != operator.module:
        message = f"operator {operator.type!r} of {earlier.module} is replaced by that of {operator.module}"
        warnings.warn(message, GeWarning, stacklevel=3)
    _operators[operator.type] = operator


@contextmanager
def including(operators: Iterable[Operator]) -> Iterator[None]:
    """Know these operators of another process for the length of a block."""
    all_operators()
    before = dict(_operators)
    _replaced.update({type: operator for type, operator in before.items() if operator.is_builtin})
    _operators.update({operator.type: operator for operator in operators})
    try:
        yield
    finally:
        for type in _operators.keys() - before.keys():
            del _operators[type]
        _operators.update(before)


def find(wanted: str | Node) -> Operator | None:
    """The operator of a type, or of a node, which may insist on the built-in one."""
    type = wanted if isinstance(wanted, str) else wanted.type
    with _lock:
        if not is_reserved(type):
            _load_plug_ins()
        if type not in _operators and (module := _built_in().INDEX.get(type)):
            importlib.import_module(module)
        if type not in _operators:
            _load_all()
        if type in _replaced and isinstance(wanted, Node) and BUILT_IN_ATTR in wanted.attrs:
            return _replaced[type]
        return _operators.get(type)


def require(wanted: str | Node) -> Operator:
    if (operator := find(wanted)) is None:
        type = wanted if isinstance(wanted, str) else wanted.type
        raise UnsupportedError(f"there is no operator {type!r}.{did_you_mean(type, _operators)}")
    return operator


def all_operators() -> list[Operator]:
    with _lock:
        _load_all()
        return [_operators[type] for type in sorted(_operators)]


def public_types() -> list[str]:
    return [operator.type for operator in all_operators() if operator.is_public]


def module_attribute(name: str, make: Callable[[Operator], object]) -> object:
    """The `__getattr__` of a module that has one member, which `make` makes, for each operator."""
    if name == "__all__":
        return public_types()
    if name.startswith("__"):
        raise AttributeError(name)
    try:
        return make(require(name))
    except UnsupportedError as error:
        raise AttributeError(str(error)) from None


def _attacher(type: str) -> Callable[[_F], _F]:
    def attach(function: _F) -> _F:
        _operators[type] = dataclasses.replace(_operators[type], kernel=function)
        return function

    return attach


def _built_in() -> Any:
    return importlib.import_module("ge.ops")  # by name: that package is a layer above this one


def _load_all() -> None:
    _load_built_ins()
    _load_plug_ins()


@cache
def _load_built_ins() -> None:
    _built_in().import_all()


def _load_plug_ins() -> None:
    global _installers
    if _installers is None:
        _installers = list(loaders("ge.ops").values())
    while _installers:
        _installers.pop(0)()
