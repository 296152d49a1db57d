"""`ge-run compare`: compare tensor files or dumps with golden data."""

import os
from typing import Any

import click

from ge.accuracy import compare
from ge.accuracy.comparison import report
from ge.accuracy.reports.exports import write_csv

from .tensor_options import bare_file_options, html_option, step_options, tolerance_options
from .terminal import all_option, finish, json_option, progress, require_safe, say, say_json


@click.command()
@click.argument("actual")
@click.argument("golden")
@click.option("--graph", metavar="GRAPH", help="The graph, which gives bare files their types and shapes.")
@bare_file_options
@step_options
@tolerance_options
@click.option(
    "--precision", metavar="TYPE", help="Use this type's tolerances, or hf32's. Default: the coarser type."
)
@click.option(
    "--worst", type=click.IntRange(0, 10_000), default=5, metavar="N", help="List N elements. Default: 5."
)
@click.option("--kl", is_flag=True, help="Also compute the KL divergence, which reads the files twice more.")
@click.option("--csv", "table", metavar="FILE", help="Write a table with msaccucmp's columns.")
@all_option
@html_option
@json_option
def command(
    actual: str,
    golden: str,
    table: str | None,
    page: str | None,
    everything: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Compare two tensor files, or two dump folders.

    Each may be .bin, .npy, .npz, a CANN container, or a folder of them. A bare .bin takes its type and shape
    from the other side, if that has them.
    """
    if table and page and os.path.realpath(table) == os.path.realpath(page):
        raise click.UsageError(f"--csv and --html would both write {table}: give them different names")
    require_safe(table, actual, golden, options["graph"])
    require_safe(page, actual, golden, options["graph"])
    with progress("comparing") as update:
        comparison = compare(actual, golden, maps=page is not None, progress=update, **options)
    if table is not None:
        write_csv(comparison.tensors, comparison.unreadable, table)
    if page is not None:
        from ge.accuracy.html_report import write_html

        write_html(comparison, page)
    if as_json:
        say_json(comparison.to_dict())
    else:
        say(report(comparison, everything))
    finish(comparison.passed, comparison.errors)
