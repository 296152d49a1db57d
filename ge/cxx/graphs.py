"""Graphs to and from the C++ library's messages."""

import itertools
import pickle
import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..error import GeError, GeWarning, UnsupportedError, located
from ..graph import Graph, Node, Port, Tensor, TensorDesc, dtypes
from ..graph.attrs import AttrKind, EmptyList, OpaqueAttr, kind_of
from ..graph.desc import undeclared
from ..graph.graph import have_distinct_indexes
from ..graph.node import CONST_TYPES, INPUT_TYPES, VARIABLE_TYPES
from ..registry import catalog
from ..registry.declarations import Input, Output
from ..registry.operator import Operator, is_named_for
from .wire import Reader, Writer

# The field of C++'s `Attribute` that holds each kind, or a list of that kind.
_FIELDS = {
    **dict.fromkeys([AttrKind.INT, AttrKind.BOOL, AttrKind.TYPE], "ints"),
    AttrKind.FLOAT: "floats",
    **dict.fromkeys([AttrKind.STRING, AttrKind.BYTES], "strings"),
    AttrKind.TENSOR: "tensors",
    AttrKind.LIST_INT: "rows",
}
_GRAPH_LEFTOVERS = ("attrs", "folder", "why_unrunnable", "unmodelled")


class _Leftovers(NamedTuple):
    """What C++ has no place for in a node from a file.

    The library keeps it as a pickle and hands it back. Only this module makes those: none comes from a file.
    """

    attrs: dict[str, Any]
    unmodelled: bytes
    descs: list[tuple[dict[str, Any], bytes]]  # the attributes and unmodelled fields of each


def read_graph(request: Reader, *, is_root: bool = True) -> Graph:
    graph = Graph(request.name())
    if leftovers := request.view():
        vars(graph).update(pickle.loads(leftovers))
    nodes = request.each(lambda: graph.add_node(_read_node(request)))

    def port() -> Port | None:
        number, slot = request.integer(), request.integer()
        return None if number < 0 else Port(nodes[number], slot)

    for node in nodes:
        for slot in range(len(node.inputs)):
            node.connect(slot, port())
        node.set_control_inputs(request.each(lambda: nodes[request.integer()]))
        if node.type in VARIABLE_TYPES and any(node.inputs):
            warnings.warn(
                f"{node}: its input is a dummy, and is ignored: only Assign sets it", GeWarning, stacklevel=1
            )
            node.connect(0, None)
    outputs = [each for each in request.each(port) if each]
    targets = request.each(lambda: nodes[request.integer()])
    if outputs:
        graph.set_output_ports(outputs)
    elif not targets and graph.net_output is None:
        targets = [node for node in nodes if not node.users and not node.output_names]
        graph.set_output_ports(graph.unread_ports())
    if targets:
        graph.ensure_net_output().set_control_inputs(targets)
    _number_inputs(nodes, may_have_gaps=not is_root or bool(leftovers))
    return graph


def write_graph(reply: Writer, graph: Graph) -> None:
    nodes = graph.nodes
    numbers = {node: number for number, node in enumerate(nodes)}
    reply.text(graph.name)
    reply.data(pickle.dumps({name: getattr(graph, name) for name in _GRAPH_LEFTOVERS}))
    reply.each(nodes, lambda node: _write_node(reply, node))
    for node in nodes:
        for source in node.inputs:
            reply.integer(numbers[source.node] if source else -1)
            reply.integer(source.slot if source else 0)
        reply.each(node.control_inputs, lambda other: reply.integer(numbers[other]))


def _number_inputs(nodes: list[Node], *, may_have_gaps: bool) -> None:
    """GE numbers the inputs in the order of SetInputs, unless their indexes are exactly 0 to n-1."""
    inputs = [node for node in nodes if node.type in INPUT_TYPES]
    if have_distinct_indexes(inputs) and (
        may_have_gaps or {node.attrs["index"] for node in inputs} == set(range(len(inputs)))
    ):
        return
    for index, node in enumerate(inputs):
        node.attrs["index"] = index


def _read_node(request: Reader) -> Node:
    node, leftovers = Node(request.name(), request.name()), request.view()

    def slot() -> tuple[str, TensorDesc | None]:
        return request.name(), request.desc() if request.integer() else None

    try:
        for name, desc in request.each(slot):
            node.add_input(name, None, desc)
        for name, desc in request.each(slot):
            node.add_output(name, desc)
        given, declared = _read_attrs(request), _read_attrs(request)
        # A program's own REG_OP may be of another release than ours.
        if not leftovers and (operator := catalog.find(node)) and operator.kernel:
            _check_attrs(node, operator, given, declared)
            _check_ports(node, "inputs", node.input_names, operator.inputs)
            _check_ports(node, "outputs", node.output_names, operator.outputs)
        node.attrs = {name: value for name, value in (declared | given).items() if value is not None}
        if leftovers:
            _restore(node, pickle.loads(leftovers))
        else:
            _complete(node)
    except GeError as error:
        raise located(repr(node), error) from None
    for _ in range(request.integer()):
        request.name()
        node.subgraphs += request.each(lambda: read_graph(request, is_root=False))
    return node


def _check_attrs(node: Node, operator: Operator, given: dict[str, Any], declared: dict[str, Any]) -> None:
    """Refuse an attribute that the program declares and sets, and that we would ignore."""
    known = [attr.name for attr in operator.attrs]
    for name, value in given.items():
        if name not in known and name in declared and value != declared[name]:
            found = f"attribute {name!r} is {value!r:.80}"
            raise UnsupportedError(f"{found}, but ge-run's {node.type} has only the attributes {known}")


def _check_ports(node: Node, noun: str, names: list[str], ports: Sequence[Input | Output]) -> None:
    """Ports are matched by position, which is in doubt if there are several and the names disagree."""
    positions = [
        next((i for i, port in enumerate(ports) if is_named_for(port, name)), None) for name in names
    ]
    found = f"the program declares the {noun} {names}, but ge-run's {node.type} has {[p.name for p in ports]}"
    if (known := [position for position in positions if position is not None]) != sorted(known):
        raise UnsupportedError(f"{found}, in that order")
    if None in positions and len(ports) > 1:
        warnings.warn(f"{node}: {found}. They are matched by position", GeWarning, stacklevel=1)


def _complete(node: Node) -> None:
    """Programs describe a source by its input, its output or a value with no bytes."""
    value = node.attrs.get("value")
    if node.type in CONST_TYPES and isinstance(value, Tensor) and value.has_data:
        value.numpy()  # refuses any size but the exact one, as GE does
    if node.type in INPUT_TYPES | VARIABLE_TYPES and node.output_descs == [undeclared()]:
        descs = [*node.input_descs, *([value.get_tensor_desc()] if isinstance(value, Tensor) else [])]
        node.update_output_desc(0, next((desc for desc in descs if desc != undeclared()), undeclared()))


def _restore(node: Node, leftovers: _Leftovers) -> None:
    node.attrs, node.unmodelled = leftovers.attrs | node.attrs, leftovers.unmodelled
    for desc, kept in zip(node.input_descs + node.output_descs, leftovers.descs, strict=True):
        desc.attrs, desc.unmodelled = kept


def _read_attrs(request: Reader) -> dict[str, Any]:
    return dict(request.each(lambda: (request.name(), _read_attr(request))))


def _read_attr(request: Reader) -> Any:
    """None stands for no value."""
    kind_name = request.text()
    fields: dict[str, list[Any]] = {
        "ints": request.integers(),
        "floats": request.view().cast("f").tolist(),
        "strings": request.each(lambda: bytes(request.view())),
        "tensors": [_tensor(*buffer) for buffer in request.buffers()],
        "rows": request.each(request.integers),
    }
    if not kind_name:
        return None
    kind = AttrKind(kind_name)
    element = kind.element or kind
    values = [_from_cxx(element, value) for value in fields[_FIELDS[element]]]
    return values[0] if kind.element is None else values or EmptyList(kind)


def _tensor(desc: TensorDesc, data: memoryview) -> Tensor | None:
    if not data and desc == TensorDesc():
        return None  # `Tensor()`, the default of a Const's and a Variable's value
    return Tensor.wrap_bytes(bytes(data) if data or 0 in desc.shape else None, desc)


def _from_cxx(kind: AttrKind, value: Any) -> Any:
    match kind:
        case AttrKind.BOOL:
            return bool(value)
        case AttrKind.TYPE:
            return dtypes.from_number(value)
        case AttrKind.STRING:
            return value.decode(errors="surrogateescape")
    return value


def _write_node(reply: Writer, node: Node) -> None:
    shown = {name: value for name, value in node.attrs.items() if _field_of(value)}
    hidden = {name: value for name, value in node.attrs.items() if name not in shown}
    descs = [(desc.attrs, desc.unmodelled) for desc in node.input_descs + node.output_descs]
    reply.text(node.name)
    reply.text(node.type)
    reply.data(pickle.dumps(_Leftovers(hidden, node.unmodelled, descs)))
    for names, side in ((node.input_names, node.input_descs), (node.output_names, node.output_descs)):
        reply.integer(len(names))
        for name, desc in zip(names, side, strict=True):
            reply.text(name)
            reply.integer(True)
            reply.desc(desc)
    reply.each(shown.items(), lambda attr: _write_attr(reply, *attr))
    roles = _by_role(node)
    reply.integer(len(roles))
    for role, subgraphs in roles.items():
        reply.text(role)
        reply.each(subgraphs, lambda subgraph: write_graph(reply, subgraph))


def _by_role(node: Node) -> dict[str, list[Graph]]:
    """The subgraphs under their declared names. The last name takes all that remain."""
    operator = catalog.find(node) if node.subgraphs else None
    names = [role.name for role in operator.subgraphs] if operator and operator.subgraphs else [""]
    roles: dict[str, list[Graph]] = {}
    for name, subgraph in zip(
        itertools.chain(names, itertools.repeat(names[-1])), node.subgraphs, strict=False
    ):
        roles.setdefault(name, []).append(subgraph)
    return roles


def _field_of(value: Any) -> str | None:
    if isinstance(value, OpaqueAttr):
        return None
    kind = kind_of(value)
    return _FIELDS.get(kind.element or kind)


def _write_attr(reply: Writer, name: str, value: Any) -> None:
    fields: dict[str | None, list[Any]] = {field: [] for field in _FIELDS.values()}
    fields[_field_of(value)] = value if isinstance(value, list) else [value]
    reply.text(name)
    reply.text(kind_of(value).value)
    reply.integers(fields["ints"])
    reply.data(np.array(fields["floats"], np.float32))
    reply.each(
        fields["strings"], lambda text: reply.text(text) if isinstance(text, str) else reply.data(text)
    )
    reply.each(fields["tensors"], reply.tensor)
    reply.each(fields["rows"], reply.integers)
