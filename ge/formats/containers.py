"""Telling the kinds of graph file apart by their content."""

import re

from google.protobuf.message import DecodeError

from ..error import GeError
from ..graph import Graph
from . import ge_ir_pb2 as ir
from . import outline_pb2 as outline
from .modeldef.reader import read_model
from .text import decode_text, encoding_of


def read_graph(data: bytes) -> Graph:
    head = data[:4096].decode(encoding_of(data), errors="replace")
    if not re.search(r"[\x00-\x08\x0e-\x1f]", head):
        from google.protobuf import text_format

        text = decode_text(data)
        model = ir.ModelDef()
        is_model = re.search(r"^graph\s*\{", text, re.MULTILINE)
        try:
            text_format.Parse(text, model if is_model else model.graph.add(), allow_unknown_field=True)
        except text_format.ParseError as error:
            raise GeError(str(error)) from None
        data = model.SerializeToString(deterministic=True)
    try:
        return read_model(outline.Model.FromString(data))
    except DecodeError:
        raise GeError("not a graph file, or a damaged one") from None
