"""Writing to the user: results to stdout; warnings, errors and progress to stderr."""

import json
import math
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import click

from ge.formats.json_values import plain

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")


def printable(text: str) -> str:
    """`text` with its control characters spelled out, so that no name from a file can steer the terminal."""
    return "".join(c if c.isprintable() or c in "\n\t" else ascii(c)[1:-1] for c in text)


def say(text: str = "") -> None:
    click.echo(printable(text))


def complain(level: str, text: str) -> None:
    click.echo(f"{level}: {printable(text)}", err=True)


def say_json(document: Any) -> None:
    """JSON has no NaN or infinity, so those are written as strings."""
    click.echo(json.dumps(plain(document), indent=2, allow_nan=False))


def say_table(rows: Sequence[Sequence[object]], indent: str = "") -> None:
    """Rows as left-aligned columns."""
    cells = [[printable(str(cell)).replace("\n", "\\n") for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        click.echo(indent + "  ".join(map(str.ljust, row, widths)).rstrip())


@contextmanager
def progress(label: str, patience: float = 0.5) -> Iterator[Callable[[int, int], None]]:
    """Give a function of (done, total) that draws a bar, on a terminal, once the work has taken a while."""
    bar: Any = None
    due = time.monotonic() + patience if sys.stderr.isatty() else math.inf

    def update(done: int, total: int) -> None:
        nonlocal bar
        if bar is None and time.monotonic() >= due:
            from rich.console import Console
            from rich.progress import Progress

            bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
            bar.add_task(label)
            bar.start()
        if bar is not None:
            bar.update(bar.task_ids[0], completed=done, total=total)

    try:
        yield update
    finally:
        if bar is not None:
            bar.stop()
