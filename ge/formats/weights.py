"""Finding and memory-mapping external weights, which are in files next to a graph file."""

import math
import mmap
import os
from collections.abc import Mapping
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

import numpy as np

from ..error import GeError, located
from ..graph import DataType, Graph, Node, Tensor, TensorDesc, dtypes
from ..graph.dtypes import Array
from ..graph.node import CONST_TYPES
from ..graph.shape import describe

_REFERENCE_ATTRS = ("location", "offset", "length", "file_path", "file_id")
# A mapping holds a file descriptor, of which a process may have as few as 256 or 1,024.
_SMALLEST_MAPPED, _MOST_MAPPED = 65536, 768


def is_external(node: Node) -> bool:
    """Whether `node` is a constant whose value is in another file."""
    if node.type not in CONST_TYPES:
        return node.type == "FileConstant"
    value = node.attrs.get("value")
    return bool(node.attrs.get("location")) and isinstance(value, Tensor) and not value.has_data


def attach_weights(
    graph: Graph, weights_dir: str | os.PathLike[str] | None = None, value_bins: str | None = None
) -> None:
    """Turn each external constant of `graph` and its subgraphs into a Const with a read-only, mapped value.

    Files must be in `weights_dir`: by default the graph file's folder, or the working directory for a graph
    that was built in memory. `value_bins` is GE's option `ge.exec.value_bins`, which gives files their ids.
    """
    files = WeightFiles(weights_dir, _paths_by_id(value_bins) if value_bins else {})
    for member in graph.walk():
        for node in filter(is_external, member.nodes):
            value = files.value(node, member.folder)
            for key in _REFERENCE_ATTRS:
                node.attrs.pop(key, None)
            if node.type == "FileConstant":
                node.type = "Const"
                del node.attrs["shape"], node.attrs["dtype"]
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


class WeightFiles:
    """Opens each weight file once, and none outside the folder that is allowed."""

    def __init__(self, weights_dir: str | os.PathLike[str] | None, paths_by_id: Mapping[str, str]) -> None:
        self._weights_dir = Path(weights_dir) if weights_dir else None
        self._paths_by_id = paths_by_id
        self._contents: dict[Path, Array] = {}
        self._mapped_count = 0

    def value(self, node: Node, folder: Path | None) -> Tensor:
        try:
            desc, reference = weight_desc(node), self._reference(node)
            path = self._find(reference.path, folder or Path.cwd(), may_move=not node.attrs.get("location"))
            return Tensor.wrap_bytes(_part(self.content(path), reference, desc), desc)
        except GeError as error:
            raise located(repr(node), error) from None
        except (OSError, RuntimeError, ValueError) as error:
            raise GeError(f"{node}: its weight file cannot be read: {error}") from None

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

    def content(self, path: Path) -> Array:
        if path not in self._contents:
            content: bytes | mmap.mmap
            with open(path, "rb") as file:
                if path.stat().st_size < _SMALLEST_MAPPED or self._mapped_count >= _MOST_MAPPED:
                    content = file.read()
                else:
                    content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
                    self._mapped_count += 1
            self._contents[path] = np.frombuffer(content, np.uint8)
        return self._contents[path]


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


def _part(content: Array, reference: _Reference, desc: TensorDesc) -> Array:
    path, offset, length, is_whole_file = reference
    tensor = describe(desc.data_type, desc.shape)
    if desc.shape.is_unknown_shape():
        raise GeError(f"a weight cannot be read as {tensor}, whose size is unknown")
    needed = dtypes.byte_size(desc.data_type, math.prod(desc.shape))
    if desc.data_type is DataType.DT_STRING:
        needed = length or content.size - offset
    if length not in (0, needed):
        raise GeError(f"its length is {length} bytes, but {tensor} needs {needed}")
    if not 0 <= offset <= content.size - needed or (is_whole_file and content.size != needed):
        where = f" from offset {offset}" if offset else ""
        raise GeError(f"{path!r} has {content.size} bytes, but {tensor} needs {needed}{where}")
    part = content[offset : offset + needed]
    if offset % max(dtypes.bits(desc.data_type) // 8, 1):
        # Compiled kernels assume that every element is aligned.
        return np.frombuffer(part.tobytes(), np.uint8)
    return part
