"""The parts of an operator's signature: ports, attributes and subgraphs."""

from collections.abc import Collection
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, get_args, get_origin

import numpy as np

from ..error import GeError, UnsupportedError
from ..graph import Tensor, dtypes
from ..graph.attrs import SCALAR_KINDS, AttrKind, EmptyList, attr_value, kind_of
from .holds import Holds
from .typesets import TensorType, Types


@dataclass(frozen=True, init=False)
class PortDeclaration:
    name: str
    types: TensorType
    holds: Holds | None
    kind: ClassVar[str] = "required"

    def __init__(self, name: str, types: Types = TensorType.ALL, holds: Holds | None = None) -> None:
        object.__setattr__(self, "name", name)
        object.__setattr__(self, "types", types if isinstance(types, TensorType) else TensorType(types))
        object.__setattr__(self, "holds", holds)


class Input(PortDeclaration):
    """One tensor that must be connected."""


class OptionalInput(Input):
    """One tensor that may be absent. The kernel then gets None."""

    kind = "optional"


class DynamicInput(Input):
    """Any number of tensors. The kernel gets a list."""

    kind = "dynamic"


class Output(PortDeclaration):
    """One tensor. If it is named like an input, it is that input's new value."""


class DynamicOutput(Output):
    """Any number of tensors. The kernel returns a list."""

    kind = "dynamic"


@dataclass(frozen=True)
class Subgraph:
    """A graph that the operator calls, or a list of them if `dynamic`."""

    name: str
    dynamic: bool = False

    @property
    def kind(self) -> str:
        return "dynamic" if self.dynamic else "required"


@dataclass(frozen=True)
class Attr:
    """An attribute, required unless it has a default.

    `type` is `int`, `float`, `bool`, `str`, `bytes`, `DataType`, `Tensor`, `NamedAttrs`, or a list such as
    `list[int]`. Values outside `choices` are refused. An `inert` attribute cannot change a result; any other
    that neither the kernel nor the shape rule takes is refused unless it has its default.

    `type_of` names the output whose type it chooses, and `count_of` the dynamic port whose length it repeats.
    """

    name: str
    type: Any
    default: Any = ...
    _: KW_ONLY
    choices: Collection[Any] | None = None
    inert: bool = False
    type_of: str | None = None
    count_of: str | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "type", _kind(self.type))
        if not self.required and self.default is not None:
            object.__setattr__(self, "default", self.coerce(self.default))

    @property
    def required(self) -> bool:
        return self.default is ...

    def coerce(self, value: Any) -> Any:
        """`value` as the declared kind. A float keeps only what a file would: 32 bits."""
        try:
            return _as_kind(self.type, attr_value(value))
        except TypeError:
            raise TypeError(f"attribute {self.name!r} is a {self.type.value}, not {value!r:.80}") from None

    def resolve(self, attrs: dict[str, Any]) -> Any:
        """The value that this attribute has on a node with `attrs`."""
        if self.name not in attrs:
            if self.required:
                raise GeError(f"the required attribute {self.name!r} is not set")
            return self.default
        if self.type is AttrKind.TENSOR and isinstance(attrs[self.name], Tensor):
            return attrs[self.name]  # the very one, so that every plan sees one array and none copies it
        try:
            value = self.coerce(attrs[self.name])
        except TypeError as error:
            raise GeError(str(error)) from None
        if self.choices is not None and value not in self.choices:
            choices = ", ".join(map(repr, self.choices))
            raise UnsupportedError(f"attribute {self.name!r} is {value!r}, but must be one of {choices}")
        return value


def _kind(declared: Any) -> AttrKind:
    if isinstance(declared, AttrKind):
        return declared
    try:
        if get_origin(declared) is list:
            return AttrKind(f"List{_kind(*get_args(declared)).value}")
        return AttrKind(declared) if isinstance(declared, str) else SCALAR_KINDS[declared]
    except (KeyError, ValueError):
        raise TypeError(f"{declared!r} is not a type of attribute, such as int or list[float]") from None


def _as_kind(kind: AttrKind, value: Any) -> Any:
    if (element := kind.element) is not None:
        elements = value if isinstance(value, list) else [value]
        return [_as_kind(element, each) for each in elements] or EmptyList(kind)
    match kind, kind_of(value):
        case AttrKind.INT, AttrKind.INT | AttrKind.TYPE | AttrKind.BOOL:
            return int(value)
        case AttrKind.TYPE, AttrKind.INT:
            return dtypes.from_number(value)
        case AttrKind.FLOAT, AttrKind.FLOAT | AttrKind.INT:
            with np.errstate(over="ignore"):
                return float(np.float32(value))
        case AttrKind.BOOL, AttrKind.INT if value in (0, 1):
            return bool(value)
        case declared, found if declared is found:
            return value
    raise TypeError
