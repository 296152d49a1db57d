"""Compiled models (`.om`): a header, then for each model a table of partitions and the partitions."""

import struct
from collections.abc import Iterator, Sequence
from typing import Any

from ...error import GeError, UnsupportedError
from ...graph import Graph
from ...graph.attrs import AttrKind, EmptyList
from ..schemas import ge_ir_pb2 as ir
from ..schemas import outline_pb2 as outline
from .modeldef.reader import read_models
from .modeldef.value_reader import ValueReader

WHY_UNRUNNABLE = (
    "a compiled model (.om) can be inspected but not run: compilation fuses operators and drops attributes, "
    "so its nodes no longer say what they compute. Use the .air or .onnx file that it was compiled from, or "
    "the ge_proto_*_PreRunBegin.txt that DUMP_GE_GRAPH=1 writes"
)

# header size, version, is encrypted, model count, 64-bit length
_HEADER = struct.Struct("<4x II 68x B 75x I 24x Q 64x")
_VERSION_2 = 0x20000000
# A table is a count, and then a type, an offset and a size for each partition.
_NARROW_TABLE = struct.Struct("<I"), struct.Struct("<III")
_WIDE_TABLE = struct.Struct("<I4x"), struct.Struct("<I4xQQ")
_MODEL_DEF, _WEIGHTS = 0, 1


def read_om(data: bytes) -> Graph:
    models: list[tuple[outline.Model, ValueReader]] = []
    root_codes: list[_CodeTables] = []
    for partitions in _partitions(memoryview(data)):
        if _MODEL_DEF not in partitions:
            raise UnsupportedError("this compiled model holds no graph: it may be a bundle or a flow model")
        model = outline.Model.FromString(bytes(partitions[_MODEL_DEF]))
        codes = _take_codes(model)
        models.append((model, _CompiledValues(partitions.get(_WEIGHTS), codes + root_codes)))
        if len(models) == 1:
            root_codes = codes
    graph = read_models(models)
    graph.why_unrunnable = WHY_UNRUNNABLE
    return graph


def _partitions(data: memoryview) -> Iterator[dict[int, memoryview]]:
    """For each model, its partitions by type."""
    at, version, is_encrypted, model_count, wide_length = _HEADER.unpack(_span(data, 0, _HEADER.size))
    if is_encrypted:
        raise UnsupportedError("this compiled model is encrypted")
    counter, entry = _WIDE_TABLE if wide_length else _NARROW_TABLE
    for _ in range(max(model_count, 1) if version >= _VERSION_2 else 1):
        (count,) = counter.unpack(_span(data, at, counter.size))
        table = list(entry.iter_unpack(_span(data, at + counter.size, count * entry.size)))
        at += counter.size + count * entry.size
        yield {kind: _span(data, at + offset, size) for kind, offset, size in reversed(table)}
        at += max(offset + size for _, offset, size in table)


def _span(data: memoryview, start: int, size: int) -> memoryview:
    if start + size > len(data):
        raise GeError(f"the compiled model is cut short: it has {len(data)} bytes, but needs {start + size}")
    return data[start : start + size]


class _CodeTables:
    """The tables with which ATC shortens the names of attributes, and some of their strings, to numbers."""

    def __init__(self, names: ir.ListValue, strings: ir.ListValue, has_strings: ir.ListValue) -> None:
        self._names = [name.decode(errors="replace") for name in names.s]
        self._strings = [string.decode(errors="surrogateescape") for string in strings.s]
        self._has_strings = {position for position, flag in enumerate(has_strings.b) if flag}

    def expand(self, key: str, value: Any) -> tuple[str, Any]:
        if not key.startswith("\0"):
            return key, value
        position = sum((ord(digit) - 1) * 127**place for place, digit in enumerate(key[1:9]))
        if position in self._has_strings and isinstance(value, list):
            value = [_look_up(self._strings, code) for code in value] or EmptyList(AttrKind.LIST_STRING)
        elif position in self._has_strings and isinstance(value, int):
            value = _look_up(self._strings, value)
        return _look_up(self._names, position), value


def _look_up(table: Sequence[str], code: Any) -> Any:
    if not isinstance(code, int):
        return code
    if not 0 <= code < len(table):
        raise GeError(f"a compressed attribute has the code {code}, but its table has {len(table)} entries")
    return table[code]


def _take_codes(model: outline.Model) -> list[_CodeTables]:
    """Remove the model's tables, if it has any, since the attributes are kept in expanded form."""
    others = ir.ModelDef.FromString(outline.Model(attr=model.attr).SerializeToString())
    keys = ("attr_name_enum", "attr_value_enum", "attrs_use_string_value")
    if "om_compress_version" not in others.attr:
        return []
    dropped = (*keys, "om_compress_version")
    model.attr[:] = [entry for entry in model.attr if outline.Entry.FromString(entry).key not in dropped]
    return [_CodeTables(*(others.attr[key].list for key in keys))]


class _CompiledValues(ValueReader):
    """Values whose names may be codes, and whose tensors are in a partition of their own."""

    def __init__(self, weights: memoryview | None, codes: Sequence[_CodeTables]) -> None:
        super().__init__()
        self._weights, self._codes = weights or memoryview(b""), codes

    def expand_attr(self, key: str, value: Any) -> tuple[str, Any]:
        # A submodel's names can expand to further codes, which are the root's.
        for codes in self._codes:
            key, value = codes.expand(key, value)
        return key, value

    def tensor_data(self, tensor: ir.TensorDef) -> bytes | memoryview:
        start, size = tensor.desc.data_offset, tensor.desc.weight_size
        is_inside = 0 <= start <= start + size <= len(self._weights)
        return tensor.data or (self._weights[start : start + size] if is_inside else b"")
