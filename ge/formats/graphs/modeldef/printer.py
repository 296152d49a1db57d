"""A ModelDef as the text that GE dumps."""

from collections.abc import Iterable, Iterator
from functools import lru_cache

from google.protobuf import text_encoding, text_format
from google.protobuf.message import Message

from ...schemas import ge_ir_pb2 as ir
from ...schemas import outline_pb2 as outline
from .value_reader import unmodelled

_MAX_CACHED_SIZE = 4096


def print_model(model: outline.Model) -> Iterator[str]:
    """The text of `model`, a node at a time. `model` is emptied."""
    cached = lru_cache(4096)(_op_field)

    def blocks(field: str, values: Iterable[bytes]) -> list[str]:
        return [(_op_field if len(v) > _MAX_CACHED_SIZE else cached)(field, v) for v in values]

    graphs = list(model.graph)
    attrs = ir.ModelDef.FromString(outline.Model(attr=model.attr).SerializeToString())
    yield _text(ir.ModelDef.FromString(unmodelled(model)), indent=0)
    for graph in graphs:
        yield "graph {\n"
        yield _text(ir.GraphDef(name=graph.name, input=graph.input, output=graph.output), indent=2)
        for op in graph.op:
            head = _strings("name", [op.name]) + _strings("type", [op.type]) + _strings("input", op.input)
            head += blocks("attr", op.attr)
            tail = blocks("input_desc", op.input_desc) + blocks("output_desc", op.output_desc)
            tail += _strings("subgraph_name", op.subgraph_name)
            other_fields = _text(ir.OpDef.FromString(unmodelled(op)), indent=4)
            yield "".join(["  op {\n", *head, other_fields, *tail, "  }\n"])
        yield _text(ir.GraphDef.FromString(outline.Graph(attr=graph.attr).SerializeToString()), indent=2)
        yield "}\n"
    yield _text(attrs, indent=0)


def quoted(text: str | bytes) -> str:
    """A string as protobuf's text form writes it, in ASCII."""
    data = text.encode(errors="surrogateescape") if isinstance(text, str) else text
    return f'"{text_encoding.CEscape(data, as_utf8=False)}"'


def _strings(field: str, values: Iterable[str]) -> list[str]:
    return [f"    {field}: {quoted(value)}\n" for value in values]


def _op_field(field: str, encoded: bytes) -> str:
    op = outline.Op()
    getattr(op, field).append(encoded)
    return _text(ir.OpDef.FromString(op.SerializeToString()), indent=4)


def _text(message: Message, indent: int) -> str:
    return text_format.MessageToString(message, as_utf8=False, indent=indent)
