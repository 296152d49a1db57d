"""torchair's `dynamo.pbtxt`: a graph dressed as TensorFlow's, with each attribute as text in a string."""

from functools import cache
from typing import Any

from ...error import GeError, located
from ...text import decode_text
from ..schemas import ge_ir_pb2 as ir
from ..schemas import outline_pb2 as outline
from ..schemas.torchair_view_pb2 import View
from .textproto import text_to_binary


def read_torchair_view(text: str) -> outline.Model:
    if "[o]" not in text:
        raise GeError("this is a TensorFlow graph, not one of GE's or torchair's")

    @cache
    def encoded(inner: bytes, descriptor: Any) -> bytes:
        return text_to_binary(decode_text(inner), descriptor)

    model = outline.Model()
    graph = model.graph.add()
    for node in View.FromString(text_to_binary(text, View.DESCRIPTOR)).node:
        edges = [_edge(entry) for entry in node.input]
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


def _edge(entry: str) -> str:
    return f"{entry[1:].removesuffix(':-1')}:-1" if entry.startswith("^") else entry
