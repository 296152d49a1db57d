"""Finding and reading external weights, which are in files next to a graph file.

They are read, not memory-mapped: a mapping would change with its file, and crash the process if that shrank.
"""

import math
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

import numpy as np

from ..error import GeError, located
from ..graph import DataType, Graph, Node, Tensor, TensorDesc, dtypes
from ..graph.dtypes import Array
from ..graph.node import CONST_TYPES
from ..graph.shape import describe

_REFERENCE_ATTRS = ("location", "offset", "length", "file_path", "file_id")


def is_external(node: Node) -> bool:
    """Whether `node` is a constant whose value is in another file."""
    if node.type not in CONST_TYPES:
        return node.type == "FileConstant"
    value = node.attrs.get("value")
    return bool(node.attrs.get("location")) and isinstance(value, Tensor) and not value.has_data


def attach_weights(
    graph: Graph, weights_dir: str | os.PathLike[str] | None = None, value_bins: str | None = None
) -> None:
    """Turn each external constant of `graph` and its subgraphs into a Const with a read-only value.

    Files must be in `weights_dir`: by default the graph file's folder, or the working directory for a graph
    that was built in memory. `value_bins` is GE's option `ge.exec.value_bins`, which gives files their ids.
    """
    files = WeightFiles(weights_dir, _paths_by_id(value_bins) if value_bins else {})
    for member in graph.walk():
        for node in filter(is_external, member.nodes):
            make_const(node, files.value(node, member.folder))


def make_const(node: Node, value: Tensor) -> None:
    """Turn an external constant into a Const of this value."""
    for key in _REFERENCE_ATTRS:
        node.attrs.pop(key, None)
    if node.type == "FileConstant":
        node.type = "Const"
        for key in ("shape", "dtype", "_ir_attr_names"):
            node.attrs.pop(key, None)
    node.attrs["value"] = value


def _paths_by_id(value_bins: str) -> dict[str, str]:
    import json

    try:
        entries = json.loads(value_bins)["value_bins"]
        return {entry["value_bin_id"]: os.fspath(entry["value_bin_file"]) for entry in entries}
    except (KeyError, TypeError, ValueError):
        example = '{"value_bins": [{"value_bin_id": "w", "value_bin_file": "w.bin"}]}'
        raise GeError(f"option ge.exec.value_bins is {value_bins!r}, but must be like {example}") from None


class _Reference(NamedTuple):
    path: str
    offset: int = 0
    length: int = 0  # 0 where the node does not say
    is_whole_file: bool = True


class Span(NamedTuple):
    """Some bytes of a file."""

    path: Path
    offset: int
    length: int


class WeightFiles:
    """Reads weights from one version of each file, and from none outside the folder that is allowed."""

    def __init__(self, weights_dir: str | os.PathLike[str] | None, paths_by_id: Mapping[str, str]) -> None:
        self._weights_dir = Path(weights_dir) if weights_dir else None
        self._paths_by_id = paths_by_id
        self._versions: dict[Path, tuple[int, int, int]] = {}
        self._contents: WeakValueDictionary[Span, Array] = WeakValueDictionary()  # tied weights share one

    def value(self, node: Node, folder: Path | None) -> Tensor:
        span = self.locate(node, folder)
        with _naming(node):
            return Tensor.wrap_bytes(self.read(span), weight_desc(node))

    def locate(self, node: Node, folder: Path | None) -> Span:
        with _naming(node):
            desc, reference = weight_desc(node), self._reference(node)
            path = self._find(reference.path, folder or Path.cwd(), may_move=not node.attrs.get("location"))
            return Span(path, reference.offset, _checked_length(self.size(path), reference, desc))

    def size(self, path: Path) -> int:
        """The file's size. From the first call on, the file must not change."""
        status = path.stat()
        version = (status.st_ino, status.st_size, status.st_mtime_ns)
        if self._versions.setdefault(path, version) != version:
            raise GeError(f"{path} changed while it was being read")
        return status.st_size

    def read(self, span: Span) -> Array:
        if (content := self._contents.get(span)) is None:
            try:
                content = np.fromfile(span.path, np.uint8, span.length, offset=span.offset)
            except MemoryError:
                raise GeError(f"there is no memory for {span.length:,} bytes of {span.path}") from None
            self.size(span.path)
            content.flags.writeable = False
            self._contents[span] = content
        return content

    def _reference(self, node: Node) -> _Reference:
        if location := _attr(node, "location", ""):
            offset, length = _attr(node, "offset", 0), _attr(node, "length", 0)
            return _Reference(location, offset, length, node.type in CONST_TYPES and not offset)
        if path := _attr(node, "file_path", ""):
            return _Reference(path)
        if not (file_id := _attr(node, "file_id", "")):
            raise GeError("it names no file: set location, file_path or file_id")
        if file_id not in self._paths_by_id:
            raise GeError(
                f"its file_id is {file_id!r}, for which the option ge.exec.value_bins names no file"
            )
        return _Reference(self._paths_by_id[file_id])

    def _find(self, name: str, folder: Path, may_move: bool) -> Path:
        root = (self._weights_dir or folder).resolve()
        candidates = [folder / name, root / name]
        if may_move or self._weights_dir:
            # torchair records the export folder as it was typed, which is wrong once the folder has moved.
            parts = PurePosixPath(name.replace("\\", "/")).parts[-32:]
            candidates += [root.joinpath(*parts[start:]) for start in range(1, len(parts))]
        resolved = [candidate.resolve() for candidate in candidates]
        for path in resolved:
            if path.is_relative_to(root) and path.is_file():
                return path
        problem = "is not in" if resolved[1].is_relative_to(root) else "lies outside"
        raise GeError(
            f"its weight file {name!r} {problem} {root}. "
            "The option ge.run.weightsDir names the folder that weights may be read from"
        )


@contextmanager
def _naming(node: Node) -> Iterator[None]:
    try:
        yield
    except GeError as error:
        raise located(repr(node), error) from None
    except (OSError, RuntimeError, ValueError) as error:
        raise GeError(f"{node}: its weight file cannot be read: {error}") from None


def _attr(node: Node, key: str, default: Any) -> Any:
    value = node.attrs.get(key, default)
    if not isinstance(value, type(default)):
        raise GeError(f"attribute {key!r} must be of type {type(default).__name__}, not {value!r:.80}")
    return value


def weight_desc(node: Node) -> TensorDesc:
    """The type and shape of an external constant."""
    if node.type in CONST_TYPES:
        desc: TensorDesc = node.attrs["value"].get_tensor_desc()
        return desc
    if missing := [key for key in ("shape", "dtype") if key not in node.attrs]:
        raise GeError(f"the required attribute {missing[0]!r} is not set")
    shape, dtype = _attr(node, "shape", []), dtypes.from_number(_attr(node, "dtype", 0))
    if not all(isinstance(dim, int) for dim in shape):
        raise GeError(f"attribute 'shape' must be a list of integers, not {shape!r:.80}")
    return TensorDesc(shape, data_type=dtype)


def _checked_length(file_size: int, reference: _Reference, desc: TensorDesc) -> int:
    path, offset, length, is_whole_file = reference
    tensor = describe(desc.data_type, desc.shape)
    if desc.shape.is_unknown_shape():
        raise GeError(f"a weight cannot be read as {tensor}, whose size is unknown")
    needed = dtypes.byte_size(desc.data_type, math.prod(desc.shape))
    if desc.data_type is DataType.DT_STRING:
        needed = length or file_size - offset
    if length not in (0, needed):
        raise GeError(f"its length is {length} bytes, but {tensor} needs {needed}")
    if not 0 <= offset <= file_size - needed or (is_whole_file and file_size != needed):
        where = f" from offset {offset}" if offset else ""
        raise GeError(f"{path!r} has {file_size} bytes, but {tensor} needs {needed}{where}")
    return needed
