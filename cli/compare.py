"""`ge-run compare`: judge tensor files or dumps against golden ones."""

import os
from collections.abc import Callable
from typing import Any

import click

from ge.accuracy import Comparison, compare
from ge.accuracy.standards import STANDARDS

from .tensor_options import bare_file_options, step_options
from .terminal import complain, json_option, progress, say, say_json

html_option = click.option(
    "--html", "page", metavar="FILE", help="Write a report as one self-contained page."
)


def tolerance_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the flags that say how close is close enough, under the names that `compare` takes."""
    choice = click.Choice(STANDARDS, case_sensitive=False)
    standard = click.option("--standard", type=choice, help="Default: mixed.")
    rtol = click.option("--rtol", type=float, help="Every element must be within atol + rtol * |golden|.")
    atol = click.option("--atol", type=float, help="Of these two, the one left out is 0.")
    return standard(rtol(atol(command)))


@click.command()
@click.argument("actual")
@click.argument("golden")
@click.option("--graph", metavar="GRAPH", help="The graph, which gives bare files their types and shapes.")
@bare_file_options
@step_options
@tolerance_options
@click.option(
    "--precision", metavar="TYPE", help="Judge floats as this type, or hf32. Default: the coarser side's."
)
@click.option(
    "--worst", type=click.IntRange(0, 10_000), default=5, metavar="N", help="List N elements. Default: 5."
)
@click.option("--kl", is_flag=True, help="Also compute the KL divergence, which reads the files twice more.")
@click.option("--csv", "table", metavar="FILE", help="Write a table with msaccucmp's columns.")
@html_option
@json_option
def command(
    actual: str, golden: str, table: str | None, page: str | None, as_json: bool, **options: Any
) -> None:
    """Compare two tensor files, or two dump folders.

    Each may be .bin, .npy, .npz, a CANN container, or a folder of them. A bare .bin takes its type and shape
    from the other side, if that has them.
    """
    require_apart(table, actual, golden, options["graph"])
    require_apart(page, actual, golden, options["graph"])
    with progress("comparing") as update:
        comparison = compare(actual, golden, maps=page is not None, progress=update, **options)
    if table is not None:
        from ge.accuracy.exports import write_csv

        write_csv(comparison, table)
    if page is not None:
        from ge.accuracy.html_report import write_html

        write_html(comparison, page)
    if as_json:
        say_json(comparison.to_dict())
    else:
        say(str(comparison))
    finish(comparison)


def require_apart(report: str | None, *read: str | None) -> None:
    """Refuse to write a report over a file that it is about."""
    if report and os.path.exists(report):
        for path in filter(None, read):
            if os.path.exists(path) and os.path.samefile(report, path):
                raise click.UsageError(f"the report would replace {path}: give it another name")


def finish(comparison: Comparison) -> None:
    """Exit with 0 if the tensors agree, 1 if they differ, and 2 if some could not be read."""
    for error in comparison.errors:
        complain("error", error)
    click.get_current_context().exit(2 if comparison.errors else 0 if comparison.passed else 1)
