"""The file of `--singleop`: a JSON list of operators, each with its tensors and attributes."""

import json
import re
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, get_args, get_origin

from ..compiler.inference import Inference
from ..compiler.size_limits import RANGES_ATTR
from ..error import GeError, GeWarning, did_you_mean
from ..graph import DataType, Format, Graph, Node, Port, Tensor, TensorDesc, dtypes
from ..graph.layouts import is_blocked, parse_format
from ..graph.shape import UNKNOWN_DIM, describe, fits
from ..registry import catalog
from ..registry.declarations import PortDeclaration
from ..registry.nodes import make_node
from ..registry.operator import Operator
from ..session.drawing import as_type
from ..text import decode_text

_Fields = Mapping[str, Any]
_Schema = Mapping[str, tuple[Any, str]]  # each field's Python type, and how a message calls it
_TEXT, _OBJECTS = (str, "a string"), (list, "a list of objects")
_DIMS = list[int], "a list of integers"
_ENTRY: _Schema = {
    **dict.fromkeys(["op", "name"], _TEXT),
    **dict.fromkeys(["input_desc", "output_desc", "attr"], _OBJECTS),
    "compile_flag": (object, ""),
}
_TENSOR: _Schema = {
    **dict.fromkeys(["format", "origin_format", "type", "dynamic_input", "name", "param_type"], _TEXT),
    **dict.fromkeys(["shape", "origin_shape"], _DIMS),
    "shape_range": (list[list[int]], "a list of [low, high]"),
    "is_const": (bool, "true or false"),
    "const_value": (list[int | float | bool], "a flat list of numbers"),
}
_ATTRIBUTE: _Schema = {"name": _TEXT, "type": _TEXT, "value": (object, "")}
_MAX_NAME = 128


def read_entries(path: str) -> list[Any]:
    try:
        entries = json.loads(decode_text(Path(path).read_bytes()))
    except OSError as error:
        raise GeError(f"--singleop: cannot read {path}: {error.strerror}") from None
    except (GeError, ValueError, RecursionError) as error:
        raise GeError(f"--singleop: {path} is not JSON: {error}") from None
    if not isinstance(entries, list) or not entries:
        raise GeError(f'--singleop: {path} must be a list of entries, such as [{{"op": "Add", ...}}]')
    return entries


def single_op_graph(entry: Any, index: int) -> Graph:
    """The graph of one entry, under the name that ATC gives its model."""
    try:
        return _graph(_fields(entry, _ENTRY), index)
    except KeyError as error:
        raise GeError(f"{error} is missing") from None
    except (OverflowError, TypeError) as error:  # a value that its attribute or constant cannot hold
        raise GeError(str(error)) from None


def _graph(entry: _Fields, index: int) -> Graph:
    operator = catalog.require(entry["op"])
    inputs, outputs = (_objects(entry, side, _TENSOR) for side in ("input_desc", "output_desc"))
    graph = Graph(_name(entry, index, [*inputs, *outputs]))
    sources: list[Any] = []
    for port, members in zip(operator.inputs, _by_port(operator.inputs, inputs), strict=True):
        is_dynamic = port.kind == "dynamic"
        made = [_source(graph, f"{port.name}{n if is_dynamic else ''}", x) for n, x in enumerate(members)]
        sources.append(made if is_dynamic else next(iter(made), None))
    results = list(zip(operator.outputs, _by_port(operator.outputs, outputs), strict=True))
    counts = [len(members) for port, members in results if port.kind == "dynamic"]
    firsts = {port.name: members[0] for port, members in results if members}
    attrs = _attributes(operator, _objects(entry, "attr", _ATTRIBUTE), firsts)
    node = graph.add_node(make_node(operator.type, operator.type, sources, attrs, output_counts=counts))
    for slot, source in enumerate(node.inputs):
        if source is not None:
            node.update_input_desc(slot, source.node.output_descs[0])
    listed = [tensor for _, members in results for tensor in members]
    descs = {slot: desc for slot, tensor in enumerate(listed) if (desc := _desc(tensor)) is not None}
    for slot, desc in descs.items():
        node.update_output_desc(slot, desc)
    graph.set_output_ports([Port(node, slot) for slot in descs] or node.outputs)
    _check_outputs(graph, node, descs)
    return graph


def _objects(entry: _Fields, key: str, schema: _Schema) -> list[_Fields]:
    return [_fields(each, schema, f"{key}[{n}]: ") for n, each in enumerate(entry.get(key, ()))]


def _fields(found: Any, schema: _Schema, where: str = "") -> _Fields:
    if not isinstance(found, dict):
        raise GeError(f"{where}expected a JSON object, but found {json.dumps(found):.60}")
    for key, value in found.items():
        if key not in schema:
            raise GeError(f"{where}there is no field {key!r}.{did_you_mean(key, schema)}")
        kind, description = schema[key]
        if not _is_of(value, kind):
            raise GeError(f"{where}{key!r} is {json.dumps(value):.60}, but must be {description}")
    return found


def _is_of(value: Any, kind: Any) -> bool:
    if get_origin(kind) is list:
        return isinstance(value, list) and all(_is_of(each, *get_args(kind)) for each in value)
    return type(value) is int and abs(value) < 2**63 if kind is int else isinstance(value, kind)


def _name(entry: _Fields, index: int, tensors: Sequence[_Fields]) -> str:
    name: str = entry.get("name", "")[:_MAX_NAME]
    if re.fullmatch(r"[\w.-]+", name, re.ASCII) and name.strip("."):
        return name
    parts = [index, entry["op"]]
    for tensor in tensors:
        desc = _desc(tensor) or TensorDesc((), Format.FORMAT_RESERVED, DataType.DT_UNDEFINED)
        parts += [desc.data_type.value, desc.format.value, *tensor.get("shape", ())]
    return "_".join(map(str, parts))[:_MAX_NAME]


def _desc(tensor: _Fields) -> TensorDesc | None:
    """None for an optional tensor that is left out."""
    if tensor["type"] == "UNDEFINED":
        return None
    desc = TensorDesc(tensor["shape"], parse_format(tensor["format"]), dtypes.parse(tensor["type"]))
    if "origin_shape" in tensor:
        desc.set_origin_shape(tensor["origin_shape"])
    if "origin_format" in tensor:
        desc.set_origin_format(parse_format(tensor["origin_format"]))
    return desc


def _by_port(ports: Sequence[PortDeclaration], tensors: Sequence[_Fields]) -> list[list[_Fields]]:
    """The tensors of each port. They come in order, and a dynamic port takes those that name it."""
    pending, found = list(tensors), []
    for position, port in enumerate(ports):
        count = 1
        if port.kind == "dynamic":
            names = (x.get("name") or x.get("dynamic_input", "") for x in pending)
            count = sum(bool(re.fullmatch(rf"{port.name}\d*", name)) for name in names)
            count = count or max(len(pending) - len(ports[position + 1 :]), 0)
        found.append(pending[:count])
        del pending[:count]
    if pending:
        raise GeError(f"it lists {len(tensors)} tensors for the ports {[port.name for port in ports]}")
    return found


def _source(graph: Graph, name: str, tensor: _Fields) -> Port | None:
    if (desc := _desc(tensor)) is None:
        return None
    if tensor.get("is_const"):
        values = as_type(tensor["const_value"], desc.data_type)
        if values.size != desc.shape.checked_size():
            raise GeError(f"const_value has {values.size} values, but input {name!r} is {desc.shape}")
        node = make_node(
            "Const", name, attrs={"value": Tensor.wrap(values.reshape(desc.shape), desc.data_type, desc)}
        )
    else:
        node = make_node("Data", name, attrs={"index": len(graph.inputs)})
        if ranges := list(tensor.get("shape_range", ())):
            if len(ranges) != desc.shape.count(UNKNOWN_DIM) or {len(pair) for pair in ranges} != {2}:
                raise GeError(f"shape_range of input {name!r} must have a [low, high] for each -1")
            node.attrs[RANGES_ATTR] = [ranges.pop(0) if dim < 0 else [dim, dim] for dim in desc.shape]
    return Port(graph.add_node(node.update_output_desc(0, desc)))


def _attributes(
    operator: Operator, listed: Sequence[_Fields], outputs: Mapping[str, _Fields]
) -> dict[str, Any]:
    """The listed attributes. One that chooses an output's type follows that output, unless it is listed."""
    declared = {attr.name: attr for attr in operator.attrs}
    attrs: dict[str, Any] = {
        name: desc.data_type
        for name, attr in declared.items()
        if attr.type_of and attr.type_of in outputs and (desc := _desc(outputs[attr.type_of]))
    }
    for attr in listed:
        name, value = attr["name"], attr["value"]
        if attr["type"] == "data_type":
            value = dtypes.parse(value) if isinstance(value, str) else dtypes.from_number(value)
        if name not in declared:
            problem = f"{operator.type} has no attribute {name!r}, so it has no effect"
            warnings.warn(f"{problem}.{did_you_mean(name, declared)}", GeWarning, stacklevel=2)
        attrs[name] = value
    return attrs


def _check_outputs(graph: Graph, node: Node, descs: Mapping[int, TensorDesc]) -> None:
    specs = Inference(check_types=True).visit(graph).outputs[node]
    for slot, desc in descs.items():
        spec = specs[slot]
        # Kernels hold a scalar as a vector of one.
        agrees = fits(spec.shape or (1,), desc.shape or (1,)) or is_blocked(desc.format)
        if not agrees or spec.dtype not in (desc.data_type, DataType.DT_UNDEFINED):
            listed = describe(desc.data_type, desc.shape)
            raise GeError(f"output {node.output_names[slot]!r} is {spec}, but the entry says {listed}")
