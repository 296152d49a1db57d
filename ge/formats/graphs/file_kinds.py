"""Recognising the kind of a graph file by its content, since extensions are not reliable."""

import re

from google.protobuf.message import DecodeError

from ...error import GeError, UnsupportedError
from ...graph import Graph
from ...graph.node import CONST_TYPES
from ...text import encoding_of
from ..onnx_model import ONNX_START
from ..schemas import outline_pb2 as outline
from .modeldef.reader import read_model

_HEAD_BYTES = 65536
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0e-\x1f]")
_USE_THE_SOURCE = "Use the .air or .onnx file that it was compiled from"


def read_graph(data: bytes) -> Graph:
    """The graph in the bytes of a file."""
    try:
        graph = _read_by_content(data)
    except DecodeError:
        raise GeError("this is not a graph file, or it is damaged or cut short") from None
    return finish_reading(graph)


def finish_reading(graph: Graph) -> Graph:
    """Give the graph a default name if it has none, and record why it cannot run, if so."""
    graph.name = graph.name or Graph().name
    graph.why_unrunnable = graph.why_unrunnable or _why_fused(graph)
    return graph


def _read_by_content(data: bytes) -> Graph:
    if not data:
        raise GeError("the file is empty")
    if data.startswith(b"IMOD"):
        from .om import read_om

        return read_om(data)
    if data.startswith(b"PICO"):
        raise UnsupportedError(f"this is a HiSilicon SVP model, which holds no GE graph. {_USE_THE_SOURCE}")
    if data.startswith(b"PK\x03\x04"):
        if b"manifest.json" in data:
            raise UnsupportedError(
                f"this is a compiled package (.om2), which ge-run cannot read. {_USE_THE_SOURCE}"
            )
        raise GeError("this is a zip archive, such as an .npz, not a graph file")
    if data.startswith(ONNX_START):
        raise UnsupportedError(
            "this looks like an ONNX model, which can be read from a file but not from a pipe"
        )
    head = data[:_HEAD_BYTES].decode(encoding_of(data), errors="replace")
    if not _CONTROL_CHARACTER.search(head, 0, 1024):
        from .text_models import read_text_model

        if graph := read_text_model(data, head):
            return graph
    model = outline.Model.FromString(data)
    if not model.graph:
        raise GeError("this is not a graph file: it holds no graph")
    return read_model(model)


def _why_fused(graph: Graph) -> str | None:
    """A fused node keeps the type of one member, so running it would silently skip the others."""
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
