"""How a declared operator becomes an eager-style function."""

import keyword
from collections import namedtuple
from collections.abc import Callable
from functools import cache
from inspect import Parameter, Signature
from typing import Any

from ..graph import Graph
from ..registry import Attr, DynamicOutput, Input, Subgraph
from ..registry.operator import Operator, grouped, locate_ports
from .graph_builder import GraphBuilder, TensorHolder

Part = Input | DynamicOutput | Subgraph | Attr
OWNER = "owner_builder"


def parameters(operator: Operator) -> list[tuple[Parameter, Part]]:
    """The inputs, a count for each dynamic output, the subgraphs, and then the attributes by keyword."""
    counted = [port for port in operator.outputs if isinstance(port, DynamicOutput)]
    positional: list[Input | DynamicOutput | Subgraph] = [*operator.inputs, *counted, *operator.subgraphs]
    taken = {OWNER}
    # Attributes get their names first, since callers pass them by keyword.
    keywords: list[tuple[Parameter, Part]] = []
    for attr in operator.attrs:
        default = Parameter.empty if attr.required else attr.default
        name = identifier(attr.name, taken)
        keywords.append((Parameter(name, Parameter.KEYWORD_ONLY, default=default), attr))
    found: list[tuple[Parameter, Part]] = []
    for index, part in enumerate(positional):
        name = identifier(f"{part.name}_num" if isinstance(part, DynamicOutput) else part.name, taken)
        default = None if all(later.kind == "optional" for later in positional[index:]) else Parameter.empty
        found.append((Parameter(name, Parameter.POSITIONAL_OR_KEYWORD, default=default), part))
    return found + keywords


def identifier(name: str, taken: set[str]) -> str:
    """`name`, with underscores after it if it is a keyword or an earlier parameter's name."""
    while keyword.iskeyword(name) or name in taken:
        name += "_"
    taken.add(name)
    return name


@cache
def function_of(operator: Operator) -> Callable[..., Any]:
    declared = parameters(operator)
    parts = {parameter.name: part for parameter, part in declared}
    owner = Parameter(OWNER, Parameter.KEYWORD_ONLY, default=None)
    signature = Signature([*(parameter for parameter, _ in declared), owner])
    fields = [identifier(port.name, set()) for port in operator.outputs]
    outputs_type: Any = namedtuple(f"{operator.type}Output", fields, rename=True)  # type: ignore[misc]

    def function(*args: Any, **kwargs: Any) -> Any:
        if not operator.inputs and args and isinstance(args[0], GraphBuilder):
            return function(*args[1:], **kwargs, **{OWNER: args[0]})
        try:
            arguments = signature.bind(*args, **kwargs).arguments
        except TypeError as error:
            raise TypeError(f"{operator.type}{signature}: {error}") from None
        owner = arguments.pop(OWNER, None)
        outputs = _apply(operator, [(parts[name], value) for name, value in arguments.items()], owner)
        return outputs_type(*outputs) if len(outputs) > 1 else outputs[0] if outputs else None

    function.__name__ = function.__qualname__ = operator.type
    function.__doc__ = operator.kernel.__doc__
    function.__signature__ = signature  # type: ignore[attr-defined]
    return function


def _apply(operator: Operator, given: list[tuple[Part, Any]], owner: GraphBuilder | None) -> list[Any]:
    """Add the node, and return an entry for each declared output."""
    operands = {part.name: value for part, value in given if isinstance(part, Input)}
    builder = owner or _builder_among(operator, list(operands.values()))
    inputs: list[Any] = []
    for port in operator.inputs:
        value: Any = operands.get(port.name)
        if port.kind == "dynamic" and not isinstance(value, list | tuple | None):
            raise TypeError(f"input {port.name!r} of {operator.type} is dynamic, so it takes a list")
        if port.kind == "dynamic":
            inputs.append([builder.port_of(each) for each in value or ()])
        else:
            inputs.append(None if value is None and port.kind == "optional" else builder.port_of(value))
    subgraphs = [
        graph
        for part, value in given
        if isinstance(part, Subgraph)
        for graph in (value if part.dynamic else [value])
    ]
    if not all(isinstance(graph, Graph) for graph in subgraphs):
        raise TypeError(f"the subgraphs of {operator.type} are Graphs, from build_and_reset, not {subgraphs}")
    attrs = {part.name: value for part, value in given if isinstance(part, Attr) and value is not None}
    counts = [value for part, value in given if isinstance(part, DynamicOutput)]
    node = builder.add_node(operator.type, inputs, attrs, output_counts=counts, subgraphs=subgraphs)
    holders = [TensorHolder(builder, port) for port in node.outputs]
    return grouped(holders, locate_ports(operator.outputs, node.output_names, "output"))


def _builder_among(operator: Operator, operands: list[Any]) -> GraphBuilder:
    for operand in operands:
        for each in operand if isinstance(operand, list | tuple) else [operand]:
            if isinstance(each, TensorHolder):
                return each.get_owner_builder()
    if not operator.inputs:
        raise TypeError(f"{operator.type} has no input, so its first argument is the builder")
    raise TypeError(f"{operator.type} needs a TensorHolder among its inputs, or {OWNER}=")
