"""Making nodes of declared operators: the one way that builders, importers and passes do it."""

from collections.abc import Mapping, Sequence
from typing import Any

from ..error import GeError
from ..graph import Graph, Node, Port
from .catalog import require
from .operator import Operator
from .reserved import BUILT_IN_ATTR


def make_node(
    type: str,
    name: str,
    inputs: Sequence[Port | Sequence[Port] | None] = (),
    attrs: Mapping[str, Any] = {},
    *,
    output_counts: Sequence[int] = (),
    subgraphs: Sequence[Graph] = (),
) -> Node:
    """A node with the operator's ports, in no graph yet.

    `inputs` has an entry for each declared input: a list for a dynamic one, and None, or nothing at the end,
    for one left unconnected. `output_counts` has the length of each dynamic output.
    """
    node = Node(name, type, {BUILT_IN_ATTR: True} if BUILT_IN_ATTR in attrs else {})
    operator = require(node)
    if len(inputs) > len(operator.inputs):
        raise GeError(f"{node} is given {len(inputs)} inputs, but the operator has {len(operator.inputs)}")
    for index, port in enumerate(operator.inputs):
        source: Any = inputs[index] if index < len(inputs) else None
        if port.kind == "dynamic":
            for number, each in enumerate(source or ()):
                node.add_input(f"{port.name}{number}", each)
        else:
            node.add_input(port.name, source)
    counts = iter(output_counts)
    for output in operator.outputs:
        for suffix in range(next(counts, 0)) if output.kind == "dynamic" else [""]:
            node.add_output(f"{output.name}{suffix}")
    for key, value in attrs.items():
        set_attr(node, operator, key, value)
    node.subgraphs = list(subgraphs)
    return node


def set_attr(node: Node, operator: Operator, name: str, value: Any) -> None:
    """Set an attribute, as its declared kind if the operator declares it."""
    declared = next((attr for attr in operator.attrs if attr.name == name), None)
    node.set_attr(name, value if declared is None else declared.coerce(value))
