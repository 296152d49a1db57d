"""Telling the kinds of graph file apart. Their extensions mislead, so only the content counts."""

import re

from google.protobuf.message import DecodeError

from ...error import GeError, UnsupportedError
from ...graph import Graph
from ...graph.node import CONST_TYPES
from ...text import decode_text, encoding_of
from ..onnx_model import ONNX_START
from ..schemas import ge_ir_pb2 as ir
from ..schemas import outline_pb2 as outline
from .modeldef.reader import read_model

_HEAD_BYTES = 65536
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0e-\x1f]")
# Outside strings and comments, the first field that only one of the text forms can start with.
_TELLING_FIELD = re.compile(
    r""" "(?:[^"\\\n]|\\.)*"? | '(?:[^'\\\n]|\\.)*'? | \#.*
    | \b(graph|op|node)[\s:]*[{<] | \b(ir_version)\b""",
    re.VERBOSE,
)
_INSTEAD = "Use the .air or .onnx file that it was compiled from"


def read_graph(data: bytes) -> Graph:
    """The graph in the bytes of a file."""
    try:
        graph = _read_by_content(data)
    except DecodeError:
        raise GeError("this is not a graph file, or it is damaged or cut short") from None
    return completed(graph)


def completed(graph: Graph) -> Graph:
    """A graph as it was read, with a name, and with the reason if it cannot run."""
    graph.name = graph.name or Graph().name
    graph.why_unrunnable = graph.why_unrunnable or _why_too_late_a_stage(graph)
    return graph


def _read_by_content(data: bytes) -> Graph:
    if not data:
        raise GeError("the file is empty")
    if data.startswith(b"IMOD"):
        from .om import read_om

        return read_om(data)
    if data.startswith(b"PICO"):
        raise UnsupportedError(f"this is a HiSilicon SVP model, which holds no GE graph. {_INSTEAD}")
    if data.startswith(b"PK\x03\x04"):
        if b"manifest.json" in data:
            raise UnsupportedError(f"this is a compiled package (.om2), which ge-run cannot read. {_INSTEAD}")
        raise GeError("this is a zip archive, such as an .npz or a PyTorch checkpoint, not a graph file")
    if data.startswith(ONNX_START):
        raise UnsupportedError(
            "this looks like an ONNX model, which can be read from a file but not from a pipe"
        )
    head = data[:_HEAD_BYTES].decode(encoding_of(data), errors="replace")
    if not _CONTROL_CHARACTER.search(head, 0, 1024) and (graph := _read_text(data, head)):
        return graph
    model = outline.Model.FromString(data)
    if not model.graph:
        raise GeError("this is not a graph file: it holds no graph")
    return read_model(model)


def _read_text(data: bytes, head: str) -> Graph | None:
    from . import atc_json, textproto, torchair_view

    if re.match(r'\s*\{\s*["}]', head):
        # ATC copies strings into its JSON byte for byte, whatever they hold.
        graph = read_model(atc_json.read_atc_json(decode_text(data, "latin-1")))
        graph.why_unrunnable = atc_json.WHY_UNRUNNABLE
        return graph
    fields = (match[1] or match[2] for match in _TELLING_FIELD.finditer(head))
    match next(filter(None, fields), None):
        case "graph":
            encoded = textproto.text_to_binary(decode_text(data), ir.ModelDef.DESCRIPTOR)
            return read_model(outline.Model.FromString(encoded))
        case "op":
            encoded = textproto.text_to_binary(decode_text(data), ir.GraphDef.DESCRIPTOR)
            return read_model(outline.Model(graph=[outline.Graph.FromString(encoded)]))
        case "node":
            return read_model(torchair_view.read_torchair_view(decode_text(data)))
        case "ir_version" if re.search(r"""["'](ge:|GE["'])""", head):
            raise GeError(
                "this is a ge_onnx view, which is made for viewers and has lost what a graph needs. Use its "
                "twin, the ge_proto_*.txt file of the same number and stage, or the graph's .air file"
            )
        case "ir_version":
            raise UnsupportedError("this is an ONNX model as text: save it as a binary .onnx file")
    return None


def _why_too_late_a_stage(graph: Graph) -> str | None:
    """A fused node keeps the type of one member, so running it would quietly skip the others."""
    for node in graph.get_all_nodes():
        scope, members = node.attrs.get("fusion_scope"), node.attrs.get("_datadump_original_op_names")
        has_members = isinstance(members, list) and len(members) > 1 and node.type not in CONST_TYPES
        if has_members or (isinstance(scope, int) and scope > 0):
            return (
                f"this graph can be inspected but not run: GE has already fused its operators, and {node} "
                "no longer says all that it computes. Use the ge_proto_*_PreRunBegin.txt of the same graph, "
                "dumped with DUMP_GE_GRAPH=1 so that it keeps its weights"
            )
    return None
