"""How a declared operator becomes a class with GE's accessors."""

import itertools
from collections.abc import Callable, Iterator
from functools import cache, partialmethod
from typing import Any, ClassVar, TypeVar

from ..error import GeError
from ..graph import Graph, Node, Port, TensorDesc
from ..graph.desc import undeclared
from ..graph.graph import NodeLike, as_node, output_port
from ..registry import nodes
from ..registry.declarations import PortDeclaration, Subgraph
from ..registry.operator import Operator as _Definition

_Self = TypeVar("_Self", bound="Operator")
_serial = itertools.count()


class Operator:
    """What the operator classes share. `node` is the graph node that the operator builds."""

    _definition: ClassVar[_Definition]

    def __init__(self, name: str | None = None) -> None:
        if not isinstance(name, str | None):
            raise TypeError(f"an operator's name is a str, not {name!r}")
        type = self._definition.type
        self.node: Node = nodes.make_node(type, name or f"{type}_{next(_serial)}")
        self._counts: dict[PortDeclaration, int] = {}
        self._subgraphs: dict[tuple[int, int], Graph] = {}

    @property
    def name(self) -> str:
        return self.node.name

    @property
    def type(self) -> str:
        return self.node.type

    def __repr__(self) -> str:
        return f"op.{self.type}({self.name!r})"

    def set_attr(self: _Self, name: str, value: Any) -> _Self:
        """Set an attribute, declared or not."""
        nodes.set_attr(self.node, self._definition, name, value)
        return self

    def get_attr(self, name: str) -> Any:
        """An attribute's value, or its default."""
        for attr in self._definition.attrs:
            if attr.name == name and name not in self.node.attrs and not attr.required:
                return list(attr.default) if isinstance(attr.default, list) else attr.default
        return self.node.get_attr(name)

    def add_control_input(self: _Self, src: NodeLike) -> _Self:
        self.node.set_control_inputs([*self.node.control_inputs, as_node(src)])
        return self

    def _set_input(self, port: PortDeclaration, src: NodeLike, output: int | str = 0) -> "Operator":
        return self._set_dynamic_input(port, 0, src, output)

    def _set_dynamic_input(
        self, port: PortDeclaration, index: int, src: NodeLike, output: int | str = 0
    ) -> "Operator":
        self.node.connect(self._slot(port, index), output_port(src, output))
        return self

    def _update_desc(self, port: PortDeclaration, desc: TensorDesc) -> "Operator":
        return self._update_dynamic_desc(port, 0, desc)

    def _update_dynamic_desc(self, port: PortDeclaration, index: int, desc: TensorDesc) -> "Operator":
        is_input = port in self._definition.inputs
        update = self.node.update_input_desc if is_input else self.node.update_output_desc
        update(self._slot(port, index), desc)
        return self

    def _create(self, port: PortDeclaration, count: int) -> "Operator":
        if self._counts.get(port):
            raise GeError(f"the dynamic port {port.name!r} of {self.node} has been created already")
        node, at = self.node, self._first_slot(port)
        names = [f"{port.name}{number}" for number in range(count)]
        descs = [undeclared() for _ in names]
        if port in self._definition.inputs:
            node.inputs[at:at] = [None] * len(names)
            node.input_names[at:at], node.input_descs[at:at] = names, descs
        else:
            node.output_names[at:at], node.output_descs[at:at] = names, descs
            for user, (slot, source) in ((u, edge) for u in node.users for edge in enumerate(u.inputs)):
                if source is not None and source.node is node and source.slot >= at:
                    user.connect(slot, Port(node, source.slot + len(names)))
        self._counts[port] = len(names)
        return self

    def _set_subgraph(self, role: Subgraph, *arguments: Any) -> "Operator":
        """Set a subgraph. A dynamic one takes an index and a graph, a list of graphs, or the next graph."""
        position = self._definition.subgraphs.index(role)
        *index, graphs = arguments
        if role.dynamic and not index and isinstance(graphs, Graph):
            index = [sum(at == position for at, _ in self._subgraphs)]
        for number, graph in enumerate(graphs if isinstance(graphs, list) else [graphs], *index):
            if not isinstance(graph, Graph):
                raise TypeError(f"subgraph {role.name!r} is a Graph, not {graph!r}")
            self._subgraphs[position, number] = graph
        self.node.subgraphs = [self._subgraphs[key] for key in sorted(self._subgraphs)]
        return self

    def _length(self, port: PortDeclaration) -> int:
        return self._counts.get(port, 0) if port.kind == "dynamic" else 1

    def _first_slot(self, port: PortDeclaration) -> int:
        side = self._definition.inputs if port in self._definition.inputs else self._definition.outputs
        return sum(map(self._length, itertools.takewhile(lambda other: other != port, side)))

    def _slot(self, port: PortDeclaration, index: int) -> int:
        if not 0 <= index < self._length(port):
            found = f"the dynamic port {port.name!r} of {self.node} has {self._length(port)} entries"
            raise GeError(f"{found}, so there is no entry {index}: create them first")
        return self._first_slot(port) + index


def accessors(definition: _Definition) -> Iterator[tuple[str, Callable[..., Any], object]]:
    """Each accessor's name, the method that it calls, and that method's first argument."""
    for side, ports in (("input", definition.inputs), ("output", definition.outputs)):
        for port in ports:
            if port.kind == "dynamic":
                yield f"create_dynamic_{side}_{port.name}", Operator._create, port
                yield f"update_dynamic_{side}_desc_{port.name}", Operator._update_dynamic_desc, port
            else:
                yield f"update_{side}_desc_{port.name}", Operator._update_desc, port
    for port in definition.inputs:
        if port.kind == "dynamic":
            yield f"set_dynamic_input_{port.name}", Operator._set_dynamic_input, port
        else:
            yield f"set_input_{port.name}", Operator._set_input, port
    for attr in definition.attrs:
        yield f"set_attr_{attr.name}", Operator.set_attr, attr.name
        yield f"get_attr_{attr.name}", Operator.get_attr, attr.name
    for role in definition.subgraphs:
        yield f"set_subgraph_{role.name}", Operator._set_subgraph, role


@cache
def class_of(definition: _Definition) -> type[Operator]:
    members = {name: partialmethod(method, first) for name, method, first in accessors(definition)}
    documented = {"__doc__": definition.kernel.__doc__, "__module__": __package__}
    return type(definition.type, (Operator,), {**members, **documented, "_definition": definition})
