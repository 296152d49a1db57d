"""Writing to the user: results to stdout; warnings, errors and progress to stderr."""

import json
import math
import os
import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from ge.formats.dumps import manifest
from ge.formats.json_values import plain
from ge.wording import one_line, table

from .options import require_apart

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
all_option = click.option("--all", "everything", is_flag=True, help="Print every row of a long comparison.")


def _escaped(text: str) -> str:
    """`text` with all control characters escaped, except newlines and tabs."""
    return re.sub(r"[^\n\t]+", lambda part: one_line(part[0]), text)


def say(text: str = "") -> None:
    click.echo(_escaped(text))


def complain(level: str, text: str) -> None:
    click.echo(f"{level}: {_escaped(text)}", err=True)


def say_json(document: Any) -> None:
    """JSON has no NaN or infinity, so those are written as strings."""
    click.echo(json.dumps(plain(document), indent=2, allow_nan=False))


def say_table(rows: Iterable[Sequence[object]], indent: str = "") -> None:
    for line in table(rows):
        click.echo(indent + line)


@contextmanager
def progress(label: str, delay: float = 0.5) -> Iterator[Callable[[int, int], None]]:
    """Yield a function of (done, total). On a terminal, it draws a bar after `delay` seconds."""
    bar: Any = None
    due = time.monotonic() + delay if sys.stderr.isatty() else math.inf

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


def require_safe(report: str | None, *read: str | Path | None) -> None:
    """Refuse to write a report over a file that the command reads, or one in a folder that it reads."""
    if report and os.path.isfile(report):
        paths = [Path(path) for path in read if path]
        # A manifest stands for the files beside it.
        paths += [path.parent for path in paths if path.name.endswith(manifest.SUFFIX)]
        require_apart(report, *paths, *(file for path in paths for file in path.rglob("*")))


def finish(passed: bool, errors: Sequence[str] = ()) -> None:
    """Print `errors`, and exit: with 2 if there are any, else with 0 for a pass and 1 for a failure."""
    for error in errors:
        complain("error", error)
    click.get_current_context().exit(2 if errors else 0 if passed else 1)
