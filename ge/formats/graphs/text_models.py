"""Graph files that are text: GE's and torchair's dumps, ATC's JSON, and torchair's `dynamo.pbtxt`."""

import json
import re
from functools import cache
from typing import Any

from google.protobuf.descriptor import FieldDescriptor

from ...error import GeError, UnsupportedError, located
from ...graph import Graph
from ...text import decode_text
from ..schemas import ge_ir_pb2 as ir
from ..schemas import outline_pb2 as outline
from ..schemas.torchair_view_pb2 import View
from .modeldef.reader import read_model
from .textproto import text_to_binary

_JSON_CANNOT_RUN = (
    "ATC's JSON can be inspected but not run: it has lost the weights and rounded the attributes, and a "
    "compiled model's fused nodes no longer say what they compute. Use the .air file that ATC was given, or "
    "the ge_proto_*_PreRunBegin.txt that DUMP_GE_GRAPH=1 writes"
)
# Outside strings and comments, the first field that only one of the text forms can start with.
_IDENTIFYING_FIELD = re.compile(
    r""" "(?:[^"\\\n]|\\.)*"? | '(?:[^'\\\n]|\\.)*'? | \#.*
    | \b(graph|op|node)[\s:]*[{<] | \b(ir_version)\b""",
    re.VERBOSE,
)


def read_text_model(data: bytes, head: str) -> Graph | None:
    """The graph in `data`, whose start is `head`. None if it is in none of the text forms."""
    if re.match(r'\s*\{\s*["}]', head):
        # ATC copies strings into its JSON byte for byte, whatever they hold.
        graph = read_model(_read_atc_json(decode_text(data, "latin-1")))
        graph.why_unrunnable = _JSON_CANNOT_RUN
        return graph
    if re.match(r"\s*\[\s*\{", head) and '"op"' in head:
        raise GeError("this is ATC's list of single operators: use `ge-run atc --singleop=FILE --output=DIR`")
    if re.search(r"^\s*aipp_op[\s:]*\{", head, re.MULTILINE):
        raise GeError("this is an AIPP configuration: give it to `ge-run atc` as --insert_op_conf")
    fields = (match[1] or match[2] for match in _IDENTIFYING_FIELD.finditer(head))
    match next(filter(None, fields), None):
        case "graph":
            encoded = text_to_binary(decode_text(data), ir.ModelDef.DESCRIPTOR)
            return read_model(outline.Model.FromString(encoded))
        case "op":
            encoded = text_to_binary(decode_text(data), ir.GraphDef.DESCRIPTOR)
            return read_model(outline.Model(graph=[outline.Graph.FromString(encoded)]))
        case "node":
            return read_model(_read_torchair_view(decode_text(data)))
        case "ir_version" if re.search(r"""["'](ge:|GE["'])""", head):
            raise GeError(
                "this is a ge_onnx view, which is made for viewers and has lost what a graph needs. Use "
                "the ge_proto_*.txt file of the same number and stage, or the graph's .air file"
            )
        case "ir_version":
            raise UnsupportedError("this is an ONNX model as text: save it as a binary .onnx file")
    return None


def _read_atc_json(text: str) -> outline.Model:
    """ATC's JSON follows the schema, but not protobuf's rules for JSON."""
    model = ir.ModelDef()
    try:
        # ATC leaves control characters in strings unescaped.
        _fill(model, json.loads(text, strict=False))
    except json.JSONDecodeError as error:
        raise GeError(f"line {error.lineno}: not valid JSON: {error.msg}") from None
    except RecursionError:
        raise GeError("the JSON nests too deeply to be a model") from None
    except (AttributeError, KeyError, OverflowError, TypeError, ValueError) as error:
        raise GeError(f"this JSON is not a model as ATC prints it: {str(error)[:200]!r}") from None
    return outline.Model.FromString(model.SerializeToString(deterministic=True))


def _fill(message: Any, fields: dict[str, Any] | None) -> None:
    message.SetInParent()
    for name, value in (fields or {}).items():
        field = message.DESCRIPTOR.fields_by_name.get(name)
        # ATC prints bytes as text, which corrupts tensor data.
        if field is None or name == "data":
            continue
        target = getattr(message, name)
        if name == "attr":
            for entry in value or ():
                _fill(target[entry["key"]], entry.get("value"))
        elif field.message_type and hasattr(target, "add"):
            for element in value or ():
                _fill(target.add(), element)
        elif field.message_type:
            _fill(target, value)
        elif hasattr(target, "extend"):
            target.extend([_scalar(field, element) for element in value or ()])
        elif value is not None:
            setattr(message, name, _scalar(field, value))


def _scalar(field: Any, value: Any) -> Any:
    if field.type == FieldDescriptor.TYPE_BYTES:
        return value.encode(errors="surrogateescape")
    if field.type == FieldDescriptor.TYPE_FLOAT:
        return float("nan" if value is None else value)
    if field.enum_type and isinstance(value, str):
        return field.enum_type.values_by_name[value].number
    return value


def _read_torchair_view(text: str) -> outline.Model:
    """`dynamo.pbtxt` has the form of a TensorFlow graph, with each attribute as text in a string."""
    if "[o]" not in text:
        raise GeError("this is a TensorFlow graph, not one of GE's or torchair's")

    @cache
    def encoded(inner: bytes, descriptor: Any) -> bytes:
        return text_to_binary(decode_text(inner), descriptor)

    model = outline.Model()
    graph = model.graph.add()
    for node in View.FromString(text_to_binary(text, View.DESCRIPTOR)).node:
        edges = [f"{e[1:].removesuffix(':-1')}:-1" if e.startswith("^") else e for e in node.input]
        op = graph.op.add(name=node.name, type=node.op, input=edges)
        for attr in node.attr:
            try:
                if attr.key.startswith(("[i]", "[o]")):
                    descs = op.input_desc if attr.key.startswith("[i]") else op.output_desc
                    descs.append(encoded(attr.value.s, ir.TensorDescriptor.DESCRIPTOR))
                else:
                    value = ir.AttrDef.FromString(encoded(attr.value.s, ir.AttrDef.DESCRIPTOR))
                    op.attr.append(outline.Entry(key=attr.key, value=value).SerializeToString())
            except GeError as error:
                raise located(f"node {node.name!r}: in the text of attribute {attr.key!r}", error) from None
    return model
