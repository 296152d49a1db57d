"""Loading a graph file of any kind, and saving one that GE can load."""

import os
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from itertools import islice
from pathlib import Path

from ...error import GeError, UnsupportedError, located
from ...graph import Graph
from ...graph.collector import collector_paused
from ...graph.desc import require_type
from ...graph.limits import MAX_FILE_BYTES
from ..atomic import atomic_write

TEXT_SUFFIXES = (".txt", ".pbtxt")
_LIMIT = "the limit of 2 GiB for a graph file"
_BLOCK_BYTES = 2**20
_LARGE_FILE_BYTES = 2**22
_BYTES_PER_NODE = 8192  # a high estimate, without weights


def load(path: str | os.PathLike[str] | bytes) -> Graph:
    """Read a graph file, or the bytes of one. Its kind is recognised by its content."""
    if not isinstance(path, bytes):
        return load_for_shapes(path, {})
    from ..onnx_model import ONNX_START, read_onnx
    from .file_kinds import read_graph

    if not path.startswith(ONNX_START):
        with collector_paused():
            return read_graph(path)
    import tempfile

    with tempfile.TemporaryDirectory() as folder:  # the importer reads weights from a file
        (file := Path(folder, "graph")).write_bytes(path)
        return read_onnx(file, {}, lenient=False)


def load_for_shapes(
    path: str | os.PathLike[str], shapes: Mapping[str, Sequence[int]], *, lenient: bool = False
) -> Graph:
    """Read a graph whose inputs will be given `shapes`. An ONNX model's mappings depend on them.

    If `lenient`, an ONNX model that needs something unsupported gives a graph that can only be inspected.
    """
    from ..onnx_model import is_onnx, read_onnx

    try:
        with collector_paused():
            graph = (
                read_onnx(Path(path), shapes, lenient) if is_onnx(Path(path)) else _read_ge_file(Path(path))
            )
    except GeError as error:
        from .foreign_files import foreign_kind

        if kind := foreign_kind(Path(path)):
            advice = "ge-run reads GE's graph files and ONNX models: export the model to ONNX"
            raise UnsupportedError(f"{os.fspath(path)}: this is {kind}. {advice}") from None
        raise located(os.fspath(path), error) from None
    for member in graph.walk():
        member.folder = Path(path).absolute().parent
    return graph


def save(graph: Graph, path: str | os.PathLike[str]) -> None:
    """Write GE's ModelDef: as text if `path` ends in `.txt` or `.pbtxt`, and otherwise binary.

    Weights that would take the file past 2 GiB go into the folder `air_weight` beside it.
    """
    write(graph, path, as_text=Path(path).suffix.lower() in TEXT_SUFFIXES)


def write(graph: Graph, path: str | os.PathLike[str], *, as_text: bool) -> None:
    """Write the weights that go into separate files, then the graph file. A failure leaves neither."""
    from .modeldef.writer import encode_model
    from .weight_writer import place_weights

    with collector_paused(), ExitStack() as undo:
        graph = require_type(Graph, graph).copy()
        room = MAX_FILE_BYTES - _BYTES_PER_NODE * len(graph.get_all_nodes())
        # In text, most bytes take four characters.
        place_weights(graph, Path(path).parent, room // 4 if as_text else room, undo)
        with atomic_write(path) as file:
            for piece in encode_model(graph, as_text=as_text):
                if file.tell() + len(piece) > MAX_FILE_BYTES:
                    raise GeError(f"even without its weights, {graph} is above {_LIMIT}")
                file.write(piece)
        undo.pop_all()


def _read_ge_file(path: Path) -> Graph:
    from .file_kinds import finish_reading, read_graph

    if os.path.isfile(path) and _LARGE_FILE_BYTES <= os.path.getsize(path) <= MAX_FILE_BYTES:
        from .modeldef.large_files import read_large_model

        if (graph := read_large_model(path)) is not None:
            return finish_reading(graph)
    return read_graph(_read(path))


def _read(path: Path) -> bytes:
    try:
        with open(path, "rb") as file:
            if (size := os.fstat(file.fileno()).st_size) > MAX_FILE_BYTES:
                raise GeError(f"the file has {size:,} bytes, above {_LIMIT}")
            # A pipe has no size, and may never end.
            blocks = iter(lambda: file.read(max(size, _BLOCK_BYTES)), b"")
            data = b"".join(islice(blocks, MAX_FILE_BYTES // _BLOCK_BYTES + 1))
    except (OSError, ValueError) as error:
        raise GeError(f"cannot be read: {getattr(error, 'strerror', error)}") from None
    if len(data) > MAX_FILE_BYTES:
        raise GeError(f"the file is above {_LIMIT}")
    return data
