"""`ge-run print`: show the values in a tensor file."""

from typing import Any

import click

from ge.accuracy.reading.logical import LogicalTensor
from ge.graph import dtypes
from ge.graph.casting import widen
from ge.graph.dtypes import Array
from ge.graph.printing import as_text, window
from ge.graph.shape import describe

from .tensor_options import selected, selection_options
from .terminal import complain, json_option, say, say_json

_SHOWN_WHOLE = 1_000_000
_SHOWN_OF_MORE = 100


def _unescaped(ctx: click.Context, param: click.Parameter, text: str) -> str:
    return text.replace("\\t", "\t").replace("\\n", "\n")


@click.command()
@click.argument("path", metavar="FILE")
@selection_options
@click.option("-n", type=int, metavar="N", help="Show the first N elements.")
@click.option("--rows", type=int, metavar="N", help="Show the first N rows.")
@click.option("--cols", type=int, metavar="N", help="Show the first N elements of each row.")
@click.option("--delim", default=" ", callback=_unescaped, help="Between elements. Default: a space.")
@click.option("--row-delim", default="\n", callback=_unescaped, help="Between rows. Default: \\n.")
@json_option
def command(
    path: str,
    n: int | None,
    rows: int | None,
    cols: int | None,
    delim: str,
    row_delim: str,
    as_json: bool,
    **options: Any,
) -> None:
    """Show the values in a tensor file.

    It may be a .bin, .npy or .npz file, a CANN container, or a dump folder. Values come in logical order, a
    row along the last axis, and only those shown are read.
    """
    selection = selected(path, **options)
    documents = []
    for name, logical in selection:
        values = _shown(logical, n, rows, cols)
        if as_json:
            shown = widen(values[0] if n is not None else values).tolist()
            fields = {"dtype": dtypes.name(logical.dtype), "shape": logical.shape, "values": shown}
            documents.append({"name": name, **fields})
            continue
        if len(selection.tensors) > 1:
            say(f"{name!r}: {describe(logical.dtype, logical.shape)}")
        click.echo(as_text(values, delim, row_delim))
    if as_json:
        say_json(documents[0] if len(documents) == 1 else {"tensors": documents})


def _shown(logical: LogicalTensor, n: int | None, rows: int | None, cols: int | None) -> Array:
    if (n, rows, cols) == (None, None, None) and logical.count > _SHOWN_WHOLE:
        n = _SHOWN_OF_MORE
        complain("note", f"showing {n} of {logical.count:,} elements: choose with -n, or --rows and --cols")
    numbers = window(logical.shape, n, rows, cols)
    return logical.take(numbers.reshape(-1)).reshape(numbers.shape)
