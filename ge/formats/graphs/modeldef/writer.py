"""The bytes of a ModelDef from a Graph, with all that GE needs to load and compile it."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any

from google.protobuf.message import Error as ProtobufError

from ....error import GeError, located
from ....graph import DataType, Format, Graph, Node, Tensor, TensorDesc
from ....graph.graph import have_distinct_indexes
from ....graph.limits import MAX_NESTING, MAX_NODES
from ....graph.node import CONST_TYPES, INPUT_TYPES
from ....registry import catalog
from ....registry.operator import Operator
from ...schemas import ge_ir_pb2 as ir
from ...schemas import outline_pb2 as outline
from ...weights import weight_desc
from .representation import DECLARING_TYPES, WHY_UNRUNNABLE
from .value_writer import ValueWriter

_INPUT_KINDS, _OUTPUT_KINDS = ("required", "optional", "dynamic"), ("required", "dynamic")
_ZERO_COUNTS = ("event_num", "label_num", "memory_size", "p2p_memory_size", "stream_num", "weight_size")
# Leaving these out says something else: that an input's position, or a tensor's own format, decides.
_ALWAYS_WRITTEN = ("index", "data_format")
_PLAIN_TYPES = (int, float, str, list)


def encode_model(root: Graph, *, as_text: bool) -> Iterator[bytes]:
    """The file for `root`, in pieces. `root` must be a copy: its nodes are completed in place."""
    try:
        if as_text:
            from .printer import print_model

            yield from map(str.encode, print_model(_model(root)))
        else:
            yield _model(root).SerializeToString()
    except (ProtobufError, ValueError) as error:
        raise GeError(f"{root} cannot be saved: {error}") from None


def _model(root: Graph) -> outline.Model:
    _check_expanded_size(root)
    if root.why_unrunnable:
        root.attrs[WHY_UNRUNNABLE] = root.why_unrunnable
    model = outline.Model.FromString(root.unmodelled.get("model") or _new_model(root.name))
    values, names = ValueWriter(), _GraphNames(root)
    # GE gives every subgraph one parent, so a graph that several nodes share is written once for each.
    queue = [(root, root.name)]
    for graph, name in queue:
        message = model.graph.add(name=name, attr=values.attrs(graph.attrs))
        message.MergeFromString(graph.unmodelled.get("graph", b""))
        _number_inputs(graph, is_root=graph is root)
        message.input.extend(f"{node.name}:0" for node in graph.inputs)
        message.output.extend(map(repr, graph.outputs))
        for position, node in enumerate(_uniquely_named(graph)):
            subgraphs = [(subgraph, names.take(subgraph)) for subgraph in node.subgraphs]
            queue += subgraphs
            try:
                op = message.op.add(subgraph_name=[name for _, name in subgraphs])
                _fill_op(op, node, position, values)
            except GeError as error:
                raise located(repr(node), error) from None
            except ValueError as error:
                raise GeError(f"{node} cannot be saved: {error}") from None
        queue += [(subgraph, names.take(subgraph)) for subgraph in graph.loose_subgraphs]
    return model


class _GraphNames:
    """Makes graph names unique in the file. A graph keeps its own name if possible."""

    def __init__(self, root: Graph) -> None:
        self._reserved = {graph.name for graph in root.walk()}
        self._uses = Counter([root.name, ""])

    def take(self, graph: Graph) -> str:
        name = graph.name
        while self._uses[name] or (name != graph.name and name in self._reserved):
            name = f"{graph.name}_{self._uses[graph.name]}"
            self._uses[graph.name] += 1
        self._uses[name] += 1
        return name


def _check_expanded_size(root: Graph) -> None:
    level, count = Counter([root]), 0
    for _ in range(MAX_NESTING + 1):
        below: Counter[Graph] = Counter()
        for graph, uses in level.items():
            count += uses * (len(graph.nodes) or 1)
            for child in graph.children():
                below[child] += uses
        level = below
    if level:
        raise GeError(f"subgraphs nest deeper than the limit of {MAX_NESTING}, or one contains itself")
    if count > MAX_NODES:
        raise GeError(f"{root} has {count:,} nodes with its subgraphs, above the limit of {MAX_NODES:,}")


def _new_model(name: str) -> bytes:
    attrs = ValueWriter().attrs(dict.fromkeys(_ZERO_COUNTS, 0) | {"target_type": "MINI"})
    return ir.ModelDef(name=name).SerializeToString() + outline.Model(attr=sorted(attrs)).SerializeToString()


def _uniquely_named(graph: Graph) -> list[Node]:
    named: dict[str, Node] = {}
    for node in graph.nodes:
        if (first := named.setdefault(node.name, node)) is not node:
            raise GeError(
                f"{graph} has two nodes named {node.name!r} ({first.type} and {node.type}). "
                "A file tells nodes apart by name, so rename one"
            )
    return list(named.values())


def _number_inputs(graph: Graph, *, is_root: bool) -> None:
    inputs = graph.inputs
    # In a subgraph, an index picks one of the parent's inputs, so gaps have a meaning.
    if is_root or not have_distinct_indexes(inputs):
        for index, node in enumerate(inputs):
            if is_root or "_parent_node_index" not in node.attrs:
                node.attrs["index"] = index


def _fill_op(op: outline.Op, node: Node, position: int, values: ValueWriter) -> None:
    _complete_ports(node)
    op.name, op.type = node.name, node.type
    op.input.extend("" if source is None else repr(source) for source in node.inputs)
    op.input.extend(f"{other.name}:-1" for other in node.control_inputs)
    names = _port_table("input", *node.input_names) | _port_table("output", *node.output_names)
    attrs = node.attrs
    # A node from a file is written unchanged.
    if not node.unmodelled and (operator := catalog.find(node)) is not None:
        attrs = _signature(operator) | _without_defaults(node, operator)
    op.attr.extend(values.attrs(attrs | names))
    is_computed = node.type not in DECLARING_TYPES
    for source, desc in zip(node.inputs, node.input_descs, strict=True):
        is_absent = is_computed and source is None
        op.input_desc.append(values.desc(desc, is_computed=is_computed, is_absent=is_absent))
    op.output_desc.extend(values.desc(desc, is_computed=is_computed) for desc in node.output_descs)
    op.MergeFromString(node.unmodelled or ir.OpDef(has_out_attr=True, id=position).SerializeToString())


def _complete_ports(node: Node) -> None:
    if node.type in INPUT_TYPES and node.output_descs and not node.inputs:
        node.add_input("x", desc=node.output_descs[0])
    if node.type in CONST_TYPES and isinstance(value := node.attrs.get("value"), Tensor):
        node.output_descs = [_filled(desc, value.get_tensor_desc()) for desc in node.output_descs]
    elif node.type == "FileConstant":
        node.output_descs = [_filled(desc, weight_desc(node)) for desc in node.output_descs]


def _filled(desc: TensorDesc, value: TensorDesc) -> TensorDesc:
    """A constant's output desc: what the user set, and otherwise what its value says."""
    if desc.data_type is not DataType.DT_UNDEFINED:
        return desc
    filled = desc.copy().set_shape(value.shape).set_data_type(value.data_type)
    return filled.set_format(value.format) if desc.format is Format.FORMAT_ND else filled


def _without_defaults(node: Node, operator: Operator) -> dict[str, Any]:
    """An older CANN refuses an attribute that it does not know, even at its default."""
    attrs = dict(node.attrs)
    for attr in operator.attrs:
        if attr.name in attrs and attr.name not in _ALWAYS_WRITTEN and isinstance(attr.default, _PLAIN_TYPES):
            with suppress(TypeError):
                if repr(attr.coerce(attrs[attr.name])) == repr(attr.default):  # 0.0 is not -0.0
                    del attrs[attr.name]
    return attrs


@lru_cache(maxsize=1024)
def _signature(operator: Operator) -> dict[str, Any]:
    """An operator's signature, which GE uses for compatibility between releases."""
    if operator.type == "NetOutput":
        return {}
    signature = {
        "_ir_attr_names": [attr.name for attr in operator.attrs],
        "_ir_inputs_key": [port.name for port in operator.inputs],
        "_ir_inputs_value": [_INPUT_KINDS.index(port.kind) for port in operator.inputs],
        "_ir_outputs_key": [port.name for port in operator.outputs],
        "_ir_outputs_value": [_OUTPUT_KINDS.index(port.kind) for port in operator.outputs],
        "_opt_input": [port.name for port in operator.inputs if port.kind == "optional"],
    }
    return {key: value for key, value in signature.items() if value}


@lru_cache(maxsize=1024)
def _port_table(side: str, *names: str) -> dict[str, Any]:
    if not names:
        return {}
    return {f"_{side}_name_key": list(names), f"_{side}_name_value": list(range(len(names)))}
