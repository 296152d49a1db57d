"""The operators that this process knows, and how they come to be known.

Installed operators arrive through the entry point `ge.ops`. Their modules are imported one at a time until
the wanted type turns up, so a small graph does not pay for the whole library.
"""

import dataclasses
import importlib
import sys
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TypeVar

from ..error import GeError, GeWarning, UnsupportedError, did_you_mean
from ..graph.forking import wait_before_fork
from .declarations import Attr, Input, Output, Subgraph
from .entry_points import load_own, loaders
from .infer import as_rule
from .operator import Function, Operator

_F = TypeVar("_F", bound=Function)

_operators: dict[str, Operator] = {}
_pending: list[Callable[[], object]] = [
    partial(load_own, "ge.ops"),
    lambda: _pending.extend(loaders("ge.ops").values()),
]
_lock = threading.RLock()
wait_before_fork(_lock)


def reg_op(
    type: str,
    *signature: Input | Output | Attr | Subgraph,
    infer: Function | None = None,
    widen: bool = True,
    promote: Iterable[str] = (),
    same_type: Iterable[str] = (),
) -> Callable[[_F], _F]:
    """Declare an operator, and return a decorator for its kernel.

    The kernel takes the inputs by position and the attributes by name, and returns the outputs. The shape
    rule `infer` is called the same way, with a `Spec` in place of each array, and returns `Spec`s.

    With `widen`, half types reach the kernel as float32 and its results are rounded once. The inputs named in
    `promote` are first converted to their common type; those in `same_type` must already agree.
    """
    module = sys._getframe(1).f_globals.get("__name__", "")
    typing = {"widen": widen, "promote": tuple(promote), "same_type": tuple(same_type)}
    register(Operator.of(type, signature, rule=as_rule(infer), module=module, **typing))
    return _attacher(type)


def kernel(type: str, *, infer: Function | None = None) -> Callable[[_F], _F]:
    """Return a decorator that gives a declared operator its numpy function, and perhaps a shape rule."""
    if (operator := require(type)).is_builtin:
        raise GeError(f"operator {type!r} is built in, and keeps its own kernel")
    if infer is not None:
        _operators[type] = dataclasses.replace(operator, rule=as_rule(infer))
    return _attacher(type)


def register(operator: Operator) -> None:
    """Add an operator. It may replace an earlier declaration, but not a built-in."""
    for group in (operator.inputs, operator.outputs, operator.attrs, operator.subgraphs):
        if len({part.name for part in group}) < len(group):
            raise GeError(f"operator {operator.type!r} repeats a name in {[part.name for part in group]}")
    if strays := {*operator.promote, *operator.same_type} - set(operator.input_index):
        raise GeError(f"operator {operator.type!r} has no input {min(strays)!r}")
    earlier = _operators.get(operator.type) if operator.is_builtin else find(operator.type)
    if earlier is not None and earlier.is_builtin:
        raise GeError(f"operator {operator.type!r} is built in, and cannot be declared again")
    if earlier is not None and earlier.kernel is not None and earlier.module != operator.module:
        message = f"operator {operator.type!r} of {earlier.module} is replaced by that of {operator.module}"
        warnings.warn(message, GeWarning, stacklevel=3)
    _operators[operator.type] = operator


@contextmanager
def including(operators: Iterable[Operator]) -> Iterator[None]:
    """Know these operators of another process for the length of a block."""
    all_operators()
    before = dict(_operators)
    _operators.update({operator.type: operator for operator in operators})
    try:
        yield
    finally:
        for type in _operators.keys() - before.keys():
            del _operators[type]
        _operators.update(before)


def defer(modules: Iterable[str]) -> None:
    """Name modules that declare operators, to be imported in this order when a type is not yet known."""
    _pending[:0] = [partial(importlib.import_module, name) for name in modules]


def find(type: str) -> Operator | None:
    with _lock:
        while type not in _operators and _load_next():
            pass
        return _operators.get(type)


def require(type: str) -> Operator:
    if (operator := find(type)) is None:
        raise UnsupportedError(f"there is no operator {type!r}.{did_you_mean(type, _operators)}")
    return operator


def all_operators() -> list[Operator]:
    with _lock:
        while _load_next():
            pass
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


def _load_next() -> bool:
    if not _pending:
        return False
    _pending.pop(0)()
    return True
