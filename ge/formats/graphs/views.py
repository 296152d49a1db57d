"""The three views of a graph that GE's `dump_to_file` and `dump_to_stream` give."""

import itertools
import re
from pathlib import Path

from ...graph import DumpFormat, Graph
from ...graph.desc import require_str, require_type
from ..atomic import atomic_write
from .graph_file import write
from .listing import listing

_FILE_NAMES = {
    DumpFormat.kOnnx: "ge_onnx_{:05}_graph_0_{}.pbtxt",
    DumpFormat.kTxt: "ge_txt_{:05}_graph_0_{}.txt",
    DumpFormat.kReadable: "ge_readable_{:05}_graph_0_{}.txt",
}
_dump_numbers = itertools.count()


def dump_to_file(graph: Graph, format: DumpFormat, suffix: str) -> None:
    safe_suffix = re.sub(r'[\x00-\x1f/\\:*?"<>|]', "_", require_str("a suffix", suffix))
    path = Path(_FILE_NAMES[require_type(DumpFormat, format)].format(next(_dump_numbers), safe_suffix))
    if format == DumpFormat.kTxt:
        write(graph, path, as_text=True)
        return
    with atomic_write(path) as file:
        file.write(dump_to_stream(graph, format).encode())


def dump_to_stream(graph: Graph, format: DumpFormat) -> str:
    if require_type(DumpFormat, format) is DumpFormat.kTxt:
        from .modeldef.writer import encode_model

        return b"".join(encode_model(graph.copy(), as_text=True)).decode()
    if format == DumpFormat.kOnnx:
        from .onnx_view import onnx_view

        return onnx_view(graph.copy())
    return listing(graph.copy())
