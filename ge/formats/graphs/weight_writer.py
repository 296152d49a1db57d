"""Writing external weights, in the one form that GE looks for beside the model: a Const with a `location`.

GE opens the path of a FileConstant from its working directory.
"""

import hashlib
import warnings
from contextlib import ExitStack, suppress
from pathlib import Path

import numpy as np

from ...error import GeError, GeWarning
from ...graph import DataType, Graph, Node, Tensor, dtypes
from ...graph.node import CONST_TYPES
from ..atomic import atomic_write
from ..weights import WeightFiles, is_external, make_const, weight_desc

_FOLDER = "air_weight"
_LARGEST_KEPT_INLINE = 1024  # shapes and axes stay in the graph file, where inspection sees them


def place_weights(graph: Graph, folder: Path, room: int, undo: ExitStack) -> None:
    """Prepare `graph`, a copy, for a file in `folder` that can hold `room` bytes of weights.

    External weights are copied unless they are whole files in it. Inline weights become external if together
    they exceed `room`. `undo` is given the steps that remove what this adds to the folder.
    """
    inline, files = [], WeightFiles(None, {})
    for origin, node in [(member.folder, node) for member in graph.walk() for node in member.nodes]:
        value = node.attrs.get("value")
        if is_external(node):
            _place_external(node, origin, files, folder, undo)
        elif node.type in CONST_TYPES and isinstance(value, Tensor) and value.has_data:
            inline.append((node, value, _stored_size(value)))
    if sum(size for _, _, size in inline) > room:
        for node, value, size in inline:
            if size > _LARGEST_KEPT_INLINE:
                _refer_to(node, _store(value, folder, undo), size)


def _stored_size(value: Tensor) -> int:
    if value.held_bytes is not None or value.data_type is DataType.DT_STRING:
        return len(value.to_bytes())
    return dtypes.byte_size(value.data_type, value.numpy().size)


def _place_external(
    node: Node, origin: Path | None, files: WeightFiles, folder: Path, undo: ExitStack
) -> None:
    if not (node.attrs.get("location") or node.attrs.get("file_path")):
        return  # an id, for which each session names a file
    root = folder.resolve()
    # A graph that was built in memory may name a file beside its destination, or in the working directory.
    for source in [origin] if origin else [root, Path.cwd()]:
        try:
            span = files.locate(node, source)
            break
        except GeError as error:
            if origin and origin.resolve() != root:
                warnings.warn(
                    f"a weight was not copied along with the graph: {error}", GeWarning, stacklevel=2
                )
    else:
        return
    if not span.length:
        make_const(node, files.value(node, source))  # GE refuses a length of 0
    elif source.resolve() == root and span.length == files.size(span.path):
        _refer_to(node, span.path.relative_to(root).as_posix(), span.length)
    else:
        _refer_to(node, _store(files.value(node, source), folder, undo), span.length)


def _refer_to(node: Node, location: str, length: int) -> None:
    make_const(node, Tensor.wrap_bytes(None, weight_desc(node)))
    node.attrs |= {"location": location, "length": length}


def _store(value: Tensor, folder: Path, undo: ExitStack) -> str:
    """Write a weight under a name made from its bytes, so that no other graph's weights are ever replaced."""
    data = np.frombuffer(value.to_bytes(), np.uint8).data
    location = f"{_FOLDER}/{hashlib.sha256(data).hexdigest()[:32]}_file"
    try:
        with suppress(FileExistsError):
            (folder / _FOLDER).mkdir()
            undo.callback(_remove, folder / _FOLDER)
        if not (folder / location).exists():
            undo.callback(_remove, folder / location)
    except OSError as error:
        raise GeError(f"cannot write {folder / _FOLDER}: {error.strerror}") from None
    with atomic_write(folder / location) as file:
        file.write(data)
    return location


def _remove(path: Path) -> None:
    with suppress(OSError):
        path.rmdir() if path.is_dir() else path.unlink()
