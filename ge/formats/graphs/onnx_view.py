"""A graph as the text of an ONNX model, for viewers such as Netron. The operators stay GE's."""

from collections.abc import Iterable, Iterator
from typing import Any

from ...graph import DataType, Graph, Node, Port, TensorDesc, dtypes
from ...graph.shape import UNKNOWN_RANK
from .listing import abridged
from .modeldef.printer import quoted
from .modeldef.representation import LAYOUTS

# ONNX's numbers for types count up from 1 in this order.
_ONNX_TYPES = (
    "float32 uint8 int8 uint16 int16 int32 int64 string bool float16 float64 uint32 uint64 "
    "complex64 complex128 bfloat16"
)
_ELEMENT_TYPES = {dtypes.parse(name): number for number, name in enumerate(_ONNX_TYPES.split(), 1)}


def onnx_view(root: Graph) -> str:
    _, *subgraphs = root.walk()
    body = list(_graph(root))
    # As in GE's view, every subgraph is a node of the root, and its parent names it.
    for graph in subgraphs:
        content = [*_block("g", _graph(graph)), "type: GRAPH"]
        attribute = _block("attribute", ['name: "graph"', *content])
        body += _block("node", [f"name: {quoted(graph.name)}", 'op_type: "subgraph"', *attribute])
    lines = ["ir_version: 6", 'producer_name: "GE"', *_block("graph", body), "opset_import { version: 11 }"]
    return "\n".join(lines) + "\n"


def _block(field: str, lines: Iterable[str]) -> list[str]:
    return [f"{field} {{", *(f"  {line}" for line in lines), "}"]


def _graph(graph: Graph) -> Iterator[str]:
    dependencies = {other for node in graph.nodes for other in node.control_inputs}
    yield f"name: {quoted(graph.name or 'graph')}"
    for node in graph.nodes:
        yield from _block("node", _node(node, has_control_output=node in dependencies))
    for port in dict.fromkeys(graph.outputs):
        yield from _block("output", _value_info(port))


def _node(node: Node, *, has_control_output: bool) -> Iterator[str]:
    inputs = ["" if source is None else repr(source) for source in node.inputs]
    inputs += [f"{other.name}:-1" for other in node.control_inputs]
    outputs = [*map(repr, node.outputs), *[f"{node.name}:-1"] * has_control_output]
    yield from (f"input: {quoted(name)}" for name in inputs)
    yield from (f"output: {quoted(name)}" for name in outputs)
    yield f"name: {quoted(node.name)}"
    yield f"op_type: {quoted(f'ge:{node.type}')}"
    attrs = dict(sorted(node.attrs.items()))
    attrs |= _desc_attrs("input", node.input_descs) | _desc_attrs("output", node.output_descs)
    if node.subgraphs:
        attrs["subgraph_name"] = [graph.name for graph in node.subgraphs]
    for key, value in attrs.items():
        yield from _block("attribute", [f"name: {quoted(key)}", *_attribute(value)])


def _desc_attrs(side: str, descs: list[TensorDesc]) -> dict[str, Any]:
    attrs: dict[str, Any] = {}
    for slot, desc in enumerate(descs):
        if desc.data_type is not DataType.DT_UNDEFINED:
            attrs[f"{side}_desc_dtype:{slot}"] = desc.data_type
            attrs[f"{side}_desc_shape:{slot}"] = list(desc.shape)
            attrs[f"{side}_desc_layout:{slot}"] = LAYOUTS[desc.format]
    return attrs


def _attribute(value: Any) -> list[str]:
    """Numbers and strings as such, and anything else as a string."""
    is_list = isinstance(value, list)
    elements = value if is_list else [value]
    if all(isinstance(each, int) and not isinstance(each, DataType) for each in elements):
        field, kind, texts = ("ints" if is_list else "i"), "INT", [str(int(each)) for each in elements]
    elif all(type(each) in (int, float) for each in elements):
        field, kind, texts = ("floats" if is_list else "f"), "FLOAT", [repr(each) for each in elements]
    else:
        field, kind = ("strings" if is_list else "s"), "STRING"
        texts = [quoted(each if isinstance(each, str) else abridged(each)) for each in elements]
    return [*(f"{field}: {each}" for each in texts), f"type: {kind}{'S' * is_list}"]


def _value_info(port: Port) -> Iterator[str]:
    desc = port.node.output_descs[port.slot]
    yield f"name: {quoted(repr(port))}"
    if desc.data_type in _ELEMENT_TYPES:
        tensor = [f"elem_type: {_ELEMENT_TYPES[desc.data_type]}"]
        if tuple(desc.shape) != UNKNOWN_RANK:
            dims = [f"dim {{ dim_value: {dim} }}" if dim >= 0 else "dim { }" for dim in desc.shape]
            tensor += _block("shape", dims)
        yield from _block("type", _block("tensor_type", tensor))
