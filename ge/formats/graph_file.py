"""Loading a graph file of any kind, and saving one that GE can load."""

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..error import GeError, located
from ..graph import Graph
from ..graph.limits import MAX_FILE_BYTES
from .atomic import atomic_write

TEXT_SUFFIXES = (".txt", ".pbtxt")


def load(path: str | os.PathLike[str]) -> Graph:
    """Read a graph file, whose kind is recognised by its content."""
    from .containers import read_graph

    try:
        with _collector_paused():
            graph = read_graph(_read(Path(path)))
    except GeError as error:
        raise located(os.fspath(path), error) from None
    for member in graph.walk():
        member._folder = Path(path).absolute().parent
    return graph


def save(graph: Graph, path: str | os.PathLike[str]) -> None:
    """Write GE's ModelDef: as text if `path` ends in `.txt` or `.pbtxt`, and otherwise binary."""
    write(graph, path, as_text=Path(path).suffix.lower() in TEXT_SUFFIXES)


def write(graph: Graph, path: str | os.PathLike[str], *, as_text: bool) -> None:
    from .modeldef.writer import write_model

    if not isinstance(graph, Graph):
        raise TypeError(f"expected a Graph, not {graph!r}")
    with _collector_paused():
        data = write_model(graph.copy()).SerializeToString()
    if as_text:
        from google.protobuf import text_format

        from .ge_ir_pb2 import ModelDef

        data = text_format.MessageToString(ModelDef.FromString(data)).encode()
    with atomic_write(path) as file:
        file.write(data)


def _read(path: Path) -> bytes:
    try:
        if (size := path.stat().st_size) > MAX_FILE_BYTES:
            raise GeError(f"the file has {size:,} bytes, above the limit of 2 GiB for a graph file")
        return path.read_bytes()
    except OSError as error:
        raise GeError(f"cannot be read: {error.strerror}") from None


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Making a large graph leaves no garbage, yet would have the collector search it again and again."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
