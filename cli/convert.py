"""`ge-run convert`: rewrite a graph file or a tensor file in another form."""

from pathlib import Path
from typing import Any

import click

from ge.accuracy.reading.viewing import holds_tensors
from ge.error import GeError
from ge.formats.graphs.graph_file import load, save
from ge.graph.layouts import parse_format
from ge.graph.shape import describe

from .tensor_options import selected, selection_options
from .terminal import say


@click.command()
@click.argument("source", metavar="IN", type=click.Path(path_type=Path))
@click.argument("target", metavar="OUT", type=click.Path(path_type=Path))
@click.option(
    "--to-format", metavar="FORMAT", help="The layout to write, such as NC1HWC0. Default: the logical one."
)
@selection_options
def command(source: Path, target: Path, to_format: str | None, **options: Any) -> None:
    """Convert a graph file, or a tensor file.

    A graph is written as text if OUT ends in .txt or .pbtxt, and otherwise as binary. A tensor is written as
    bare bytes unless OUT ends in .npy. An .npz or a folder takes all of IN's tensors.
    """
    has_tensor_flags = any(value is not None for value in (to_format, *options.values()))
    if has_tensor_flags or target.suffix.lower() in (".npy", ".npz") or holds_tensors(source):
        format = None if to_format is None else parse_format(to_format)
        for tensor, shape in selected(source, **options).save(target, format):
            layout = "" if tensor.layout.is_identity else f" ({tensor.layout})"
            say(f"{tensor.stored.name}{layout} -> {target}: {describe(tensor.dtype, shape)}")
    elif target.suffix.lower() in (".onnx", ".om", ".json"):
        raise GeError(f"graphs are written only as GE's ModelDef: name it .air or .txt, not {target.suffix}")
    else:
        save(load(source), target)
