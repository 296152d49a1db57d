"""`ge-run convert`: rewrite a graph file or a tensor file in another form."""

from pathlib import Path
from typing import Any

import click

from ge.accuracy.reading.describing import Given
from ge.accuracy.reading.viewing import choose_tensors, holds_tensors, laid_out, view
from ge.error import GeError
from ge.formats.dumps.dumped import DumpedTensor
from ge.formats.graphs.graph_file import load, save
from ge.formats.tensors.tensor_file import save_tensor, save_tensors
from ge.graph.layouts import parse_format
from ge.graph.shape import describe

from .tensor_options import one_tensor_options
from .terminal import complain, say


@click.command()
@click.argument("source", metavar="IN", type=click.Path(path_type=Path))
@click.argument("target", metavar="OUT", type=click.Path(path_type=Path))
@click.option(
    "--to-format", metavar="FORMAT", help="The layout to write, such as NC1HWC0. Default: the logical one."
)
@one_tensor_options
def command(source: Path, target: Path, **options: Any) -> None:
    """Convert a graph file, or a tensor file.

    A graph is written as text if OUT ends in .txt or .pbtxt, and otherwise as binary. A tensor is written as
    .npy if OUT ends so, and otherwise as bare bytes. An .npz or a folder takes all of IN's tensors.
    """
    is_described = any(value is not None for value in options.values())
    if is_described or target.suffix.lower() in (".npy", ".npz") or holds_tensors(source):
        _convert_tensors(source, target, **options)
    elif target.suffix.lower() in (".onnx", ".om", ".json"):
        raise GeError(f"graphs are written only as GE's ModelDef: name it .air or .txt, not {target.suffix}")
    else:
        save(load(source), target)


def _convert_tensors(
    source: Path,
    target: Path,
    to_format: str | None,
    tensor: str | None,
    step: int | None,
    device_id: int | None,
    **described: Any,
) -> None:
    given, format = Given.parse(**described), None if to_format is None else parse_format(to_format)
    chosen, notes = choose_tensors(source, tensor, step, device_id)
    for note in notes:
        complain("note", note)
    takes_all = target.is_dir() or target.suffix.lower() == ".npz"
    chosen = chosen if takes_all else [_only_result(chosen, source)]
    arrays, lines = {}, []
    for each in chosen:
        logical = view(each, given, is_alone=len(chosen) == 1)
        if (name := str(each.place)) in arrays:
            raise GeError(f"{source} holds several tensors called {name!r}: convert its files one by one")
        array = arrays[name] = laid_out(logical, format, given)
        layout = "" if logical.layout.is_identity else f" ({logical.layout})"
        lines.append(f"{logical.stored.name}{layout} -> {target}: {describe(logical.dtype, array.shape)}")
    if takes_all:
        save_tensors(arrays, target)
    else:
        save_tensor(array, target)
    say("\n".join(lines))


def _only_result(tensors: list[DumpedTensor], source: Path) -> DumpedTensor:
    """A container also holds its operator's inputs, but a lone output is what it is named for."""
    results = [each for each in tensors if each.place.role != "node_input"] or tensors
    if len(results) > 1:
        names = [str(each.place) for each in results[:20]]
        raise GeError(f"{source} holds several tensors, {names}: choose with --tensor, or write an .npz")
    return results[0]
