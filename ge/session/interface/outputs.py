"""Which tensors a graph returns, in which types and layouts."""

import re
from collections.abc import Mapping

from ...compiler.inference import Inference
from ...compiler.origins import OUTPUTS_ATTR, atc_names
from ...compiler.passes.dead_nodes import remove_dead_nodes
from ...error import GeError, did_you_mean
from ...graph import DataType, Graph, Node, Port
from ...graph.layouts import format_name
from ...wording import listed
from ..dumping import OUTPUT_NAMES_ATTR, output_names
from .converting import BLOCKED, appended, blocked_layout, cast_to
from .values import entries, label, switches

_NODES, _TYPES, _LAYOUTS = "ge.outputNodeName", "ge.outputDatatype", "is_output_adjust_hw_layout"
_TYPE_OF = {
    "FP32": DataType.DT_FLOAT,
    "FP16": DataType.DT_FLOAT16,
    "DOUBLE": DataType.DT_DOUBLE,
    **{f"{u}INT{bits}": DataType[f"DT_{u}INT{bits}"] for u in ("", "U") for bits in (8, 16, 32, 64)},
    "FP8E5M2": DataType.DT_FLOAT8_E5M2,
    "FP8E4M3FN": DataType.DT_FLOAT8_E4M3FN,
}


def choose_outputs(graph: Graph, options: Mapping[str, str]) -> None:
    if not (chosen := entries(options, _NODES)):
        return
    named, nodes = _named_outputs(graph), _named_nodes(graph)
    ports = [_port(entry, _NODES, named, nodes) for entry in chosen]
    name_of = {port: name for name, port in named.items()}
    graph.set_output_ports(ports)
    if named:
        names = [name_of.get(port, entry) for entry, port in zip(chosen, ports, strict=True)]
        graph.ensure_net_output().attrs[OUTPUT_NAMES_ATTR] = names
    remove_dead_nodes(graph)


def convert_outputs(graph: Graph, options: Mapping[str, str]) -> None:
    ports, types = graph.outputs, _types(graph, options)
    blocked = switches(options, _LAYOUTS, len(ports), "outputs")
    if not (types or any(blocked)):
        return
    inference, net_output = Inference(lenient=True).visit(graph), graph.ensure_net_output()
    for index, (port, is_blocked) in enumerate(zip(ports, blocked, strict=True)):
        spec = inference[port]
        dtype = types.get(port, DataType.DT_FLOAT16 if is_blocked else spec.dtype)
        result = cast_to(graph, port, spec.dtype, dtype)
        if is_blocked:
            origin = blocked_layout(spec.shape, spec.format, f"output {port}").origin_format
            result = appended(
                graph, result, "TransData", src_format=format_name(origin), dst_format=format_name(BLOCKED)
            )
        if result != port:
            net_output.connect(index, result)
            net_output.input_descs[index] = result.node.get_output_desc(0)


def _named_nodes(graph: Graph) -> dict[str, Node]:
    """An ONNX node that had no name also goes by the one that ATC gives it."""
    nodes = {node.name: node for node in graph.nodes}
    return {alias: nodes[name] for name, alias in atc_names(graph).items() if name in nodes} | nodes


def _named_outputs(graph: Graph) -> dict[str, Port]:
    ports = graph.outputs
    return {name: ports[index] for index, name in output_names(graph).items() if index < len(ports)}


def _port(entry: str, key: str, named: Mapping[str, Port], nodes: Mapping[str, Node]) -> Port:
    """The tensor that `node:index` or the name of one of the model's outputs stands for."""
    name, _, index = (part.strip() for part in entry.rpartition(":"))
    if name in nodes and re.fullmatch(r"[0-9]{1,9}", index):
        node = nodes[name]
        outputs = node.attrs.get(OUTPUTS_ATTR) or list(map(repr, node.outputs))
        name, _, slot = (outputs[int(index)] if int(index) < len(outputs) else "").rpartition(":")
        if name not in nodes:
            raise GeError(f"{label(key)}: {node} has no output {index}")
        return Port(nodes[name], int(slot))
    if entry in named:
        return named[entry]
    hint = did_you_mean(entry, [*named, *(f"{name}:0" for name in nodes)])
    outputs = f", nor one of the model's outputs ({listed(list(named), 8)})" if named else ""
    raise GeError(f"{label(key)}: {entry!r} is not a node's name with an output's index{outputs}.{hint}")


def _types(graph: Graph, options: Mapping[str, str]) -> dict[Port, DataType]:
    types: dict[Port, DataType] = {}
    named, nodes = _named_outputs(graph), _named_nodes(graph)
    for entry in entries(options, _TYPES):
        target, _, name = (part.strip() for part in entry.rpartition(":"))
        if name not in _TYPE_OF:
            raise GeError(f"{label(_TYPES)}: the type {name!r} is not one of {', '.join(_TYPE_OF)}")
        ports = [_port(target, _TYPES, named, nodes)] if target else graph.outputs
        if not set(ports) <= set(graph.outputs):
            raise GeError(f"{label(_TYPES)}: {target!r} is not an output: list it in --out_nodes too")
        types |= dict.fromkeys(ports, _TYPE_OF[name])
    return types
