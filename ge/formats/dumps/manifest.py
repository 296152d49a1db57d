"""A dump's manifest, which says what each bare file holds, and the names of those files."""

import json
import re
import zlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar, get_args

from ...error import GeError, UnsupportedError, located
from ...graph import DataType, Format, TensorDesc, dtypes
from ...graph.layouts import format_name
from ..atomic import atomic_replace
from ..tensors.byte_sources import first_bytes
from ..tensors.stored_tensor import StoredTensor, check_shape
from .dumped import BOUNDARY_ROLES, DumpedTensor, Place, Role

VERSION = 1
SUFFIX = ".manifest.json"

_MAX_BYTES = 1 << 30
_MAX_NAME_BYTES = 100  # a graph's name and a node's, and what joins them, must fit in 255
_UNSAFE = re.compile(r'[/\\:*?"<>|]|^[.-]')
_T = TypeVar("_T")


@dataclass(frozen=True)
class Entry:
    file: str
    place: Place
    desc: TensorDesc
    declared: DataType | None = None
    precision: str | None = None
    inserted: bool = False

    def tensor(self, graph: str, content: StoredTensor | GeError) -> DumpedTensor:
        prefix = None if self.place.sample else safe_name(graph)
        return DumpedTensor(
            self.place,
            content,
            self.file,
            prefix,
            self.declared,
            True,
            self.precision,
            self.inserted,
        )


@dataclass(frozen=True)
class Manifest:
    graph: str
    complete: bool
    entries: list[Entry]
    device: str | None = None
    options: dict[str, str] = field(default_factory=dict)


def safe_name(name: str) -> str:
    """`name` as part of a file name on any system. A long one is cut, and ends in a hash of the whole."""
    printable = name if name.isprintable() else "".join(char if char.isprintable() else "_" for char in name)
    safe = _UNSAFE.sub("_", printable) or "graph"
    if len(encoded := safe.encode()) <= _MAX_NAME_BYTES:
        return safe
    digest = zlib.crc32(name.encode(errors="replace"))
    return f"{encoded[: _MAX_NAME_BYTES - 9].decode(errors='ignore')}-{digest:08x}"


def file_name(graph: str, place: Place, sequence: int = 0) -> str:
    """The sequence number keeps apart the nodes whose names differ only in case or in unsafe characters."""
    if place.sample is not None:
        return f"{safe_name(place.sample)}_{place.index}.bin"
    if place.role in BOUNDARY_ROLES:
        return f"{safe_name(graph)}_{place.role}_{place.index}.bin"
    return f"{safe_name(graph)}_node_{sequence:05}_{safe_name(place.node or '_')}_{place.index}.bin"


def is_file_of(graph: str, file: str) -> bool:
    """Whether a dump of `graph` could have written a file of this name."""
    pattern = rf"{re.escape(safe_name(graph))}_(input|output|after|node_[0-9]+_.+)_[0-9]+\.bin"
    return re.fullmatch(pattern, file) is not None


def write_manifest(path: Path, manifest: Manifest) -> None:
    head = {
        "version": VERSION,
        "complete": manifest.complete,
        "graph": manifest.graph,
        "device": manifest.device,
        "options": manifest.options,
    }
    # One line a file, so that grep finds a node's file and shows all about it.
    lines = [f"  {json.dumps(key)}: {json.dumps(value)}," for key, value in head.items()]
    files = ",\n".join(f"    {json.dumps(_entry_to_json(entry))}" for entry in manifest.entries)
    with atomic_replace(path) as file:
        file.write("\n".join(["{", *lines, '  "files": [', files, "  ]", "}\n"]).encode())


def read_manifest(path: Path) -> Manifest:
    data = first_bytes(path, _MAX_BYTES + 1)
    if len(data) > _MAX_BYTES:
        raise GeError(f"{path} is larger than a manifest's limit of {_MAX_BYTES} bytes")
    try:
        document = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise GeError(f"{path} is not a manifest: it is truncated or not JSON ({error})") from None
    try:
        if (version := _field(document, "version", int)) != VERSION:
            raise UnsupportedError(f"it has version {version}, and this ge-run reads version {VERSION}")
        return Manifest(
            _field(document, "graph", str),
            _field(document, "complete", bool),
            [_entry_from_json(entry) for entry in _field(document, "files", list)],
            _optional(document, "device", str),
            {key: str(value) for key, value in (_optional(document, "options", dict) or {}).items()},
        )
    except GeError as error:
        raise located(str(path), error) from None


def _entry_to_json(entry: Entry) -> dict[str, Any]:
    place, desc = entry.place, entry.desc
    fields = {
        "file": entry.file,
        "role": place.role,
        "index": place.index,
        "node": place.node,
        "port": place.port,
        "name": place.name,
        "sample": place.sample,
        "op_type": place.op_type,
        "subgraph": place.subgraph,
        "iteration": place.iteration or None,
        "original": place.original and {"node": place.original[0], "port": place.original[1]},
        "dtype": dtypes.name(desc.data_type),
        "declared_dtype": None if entry.declared is None else dtypes.name(entry.declared),
        "precision": entry.precision,
        "inserted": entry.inserted or None,
        "shape": desc.shape,
        "format": format_name(desc.format),
        "origin_shape": desc.origin_shape,
        "origin_format": format_name(desc.origin_format),
        "c0": desc.c0 or None,
        "groups": desc.sub_format or None,
    }
    return {key: value for key, value in fields.items() if value is not None}


def _entry_from_json(fields: Any) -> Entry:
    file = _field(fields, "file", str)
    if file in ("", ".", "..") or re.search(r"[/\\:]", file) or not file.isprintable():
        raise GeError(f"{file!r} is not the name of a file in the dump's folder")
    role: Any = _field(fields, "role", str)
    if role not in get_args(Role):
        raise GeError(f"{role!r} is not a role: the roles are {', '.join(get_args(Role))}")
    original = _optional(fields, "original", dict)
    place = Place(
        role,
        _field(fields, "index", int),
        _optional(fields, "node", str),
        _optional(fields, "port", int) or 0,
        _optional(fields, "op_type", str),
        _optional(fields, "subgraph", str),
        _optional(fields, "iteration", int) or 0,
        (_field(original, "node", str), _field(original, "port", int)) if original else None,
        _optional(fields, "name", str),
        _optional(fields, "sample", str),
    )
    dtype = dtypes.parse(_field(fields, "dtype", str))
    desc = TensorDesc(_shape(fields, "shape"), _format(fields, "format"), dtype)
    if "origin_shape" in fields:
        desc.set_origin_shape(_shape(fields, "origin_shape"))
    if "origin_format" in fields:
        desc.set_origin_format(_format(fields, "origin_format"))
    desc.c0, desc.sub_format = _optional(fields, "c0", int) or 0, _optional(fields, "groups", int) or 0
    declared = _optional(fields, "declared_dtype", str)
    precision, inserted = _optional(fields, "precision", str), bool(_optional(fields, "inserted", bool))
    return Entry(file, place, desc, dtypes.parse(declared) if declared else None, precision, inserted)


def _field(fields: Any, key: str, kind: type[_T]) -> _T:
    value = fields.get(key) if isinstance(fields, dict) else None
    if not isinstance(value, kind) or (isinstance(value, int) and not 0 <= value < 2**31):
        found = "missing" if value is None else f"{value!r:.60}"
        raise GeError(f"the field {key!r} is {found}, but must be a valid {kind.__name__}")
    return value


def _optional(fields: dict[str, Any], key: str, kind: type[_T]) -> _T | None:
    return None if fields.get(key) is None else _field(fields, key, kind)


def _shape(fields: Any, key: str) -> list[int]:
    shape = _field(fields, key, list)
    if not all(type(dim) is int for dim in shape):
        raise GeError(f"the field {key!r} is {shape!r:.60}, which is not a shape")
    check_shape(shape, repr(fields["file"]))
    return shape


def _format(fields: Any, key: str) -> Format:
    name = _field(fields, key, str)
    if f"FORMAT_{name}" not in Format.__members__:
        raise GeError(f"{name!r:.60} is not a format")
    return Format[f"FORMAT_{name}"]
