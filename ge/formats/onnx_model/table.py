"""The table of mappings from ONNX operators to GE's.

A mapping takes the `Call`, then the node's inputs by position (None for an absent one), then by keyword the
attributes that it uses. An attribute that it does not name is refused unless it has its default. It returns
the node's outputs, or `EXPAND` to leave this node to the function that ONNX defines the operator by.
"""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Final, TypeAlias, TypeVar

from ...error import UnsupportedError
from .builder import Builder, Value

# The newest opset whose operators the mappings were written for.
NEWEST_OPSET = 29

EXPAND: Final = None

# These have no mapping, and their functions overflow in a half type where their results do not.
EXPANDED_IN_FLOAT32 = frozenset({"NegativeLogLikelihoodLoss", "SoftmaxCrossEntropyLoss"})

Outputs: TypeAlias = Value | Sequence[Value] | None
# An attribute that holds a graph: it adds that graph's nodes to a builder, given its inputs.
Body: TypeAlias = Callable[[Builder, Sequence[Value]], list[Value]]

_Function = TypeVar("_Function", bound=Callable[..., Outputs])
_Choice = TypeVar("_Choice")


@dataclass(frozen=True)
class Call:
    """One ONNX node."""

    builder: Builder
    type: str
    version: int  # the opset in which its operator last changed
    output_count: int  # up to the last one that it names
    declared_outputs: int  # with those that it leaves unnamed
    part_of: str  # the ONNX operator in whose defining function it stands, if any


@dataclass(frozen=True)
class OpMapping:
    function: Callable[..., Outputs]
    attributes: frozenset[str]
    like: str = ""  # the ONNX operator whose attributes a vendor's operator shares


MAPPINGS: dict[str, OpMapping] = {}
VENDOR_MAPPINGS: dict[tuple[str, str], OpMapping] = {}  # by domain and type


def _keywords(function: Callable[..., Outputs]) -> frozenset[str]:
    parameters = inspect.signature(function).parameters.values()
    return frozenset(each.name for each in parameters if each.kind is each.KEYWORD_ONLY)


def maps(*types: str, also: Sequence[str] = ()) -> Callable[[_Function], _Function]:
    """Register the mapping of these ONNX operators. `also` names the attributes that it takes by `**`."""

    def register(function: _Function) -> _Function:
        MAPPINGS.update(dict.fromkeys(types, OpMapping(function, _keywords(function).union(also))))
        return function

    return register


def maps_vendor(
    *types: str, domain: str = "", like: str = "", also: Sequence[str] = ()
) -> Callable[[_Function], _Function]:
    """Register the mapping of operators that ONNX does not define. Its signature stands for their schema.

    An input that may be None is optional, and an attribute with no default is required. The attributes in
    `also` are declared as the ONNX operator `like` declares them.
    """

    def register(function: _Function) -> _Function:
        mapping = OpMapping(function, _keywords(function).union(also), like)
        VENDOR_MAPPINGS.update({(domain, type): mapping for type in types})
        return function

    return register


def same_inputs(table: dict[str, str]) -> None:
    """Map each ONNX operator to a GE operator that takes the same inputs and needs no attribute."""
    maps(*table)(lambda call, *inputs: call.builder.op(table[call.type], *inputs))


def renames(onnx_type: str, ge_type: str, /, **ge_names: str) -> None:
    """Map to a GE operator that takes the same inputs. Each keyword gives GE's name for an attribute."""

    @maps(onnx_type, also=list(ge_names))
    def mapping(call: Call, *inputs: Value, **attrs: Any) -> Value:
        return call.builder.op(ge_type, *inputs, **{new: attrs[old] for old, new in ge_names.items()})


def choose(attribute: str, value: Any, choices: dict[Any, _Choice]) -> _Choice:
    if value not in choices:
        raise UnsupportedError(f"{attribute} is {value!r}, not one of {', '.join(map(repr, choices))}")
    return choices[value]
