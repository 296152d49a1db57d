"""`ge-run locate`: name the nodes that made the errors in a dump."""

from collections.abc import Sequence
from typing import Any

import click

from ge.accuracy.locating import locate
from ge.accuracy.locating.reports import nothing_checked
from ge.formats.graphs.graph_file import load
from ge.session.inputs import read_inputs

from .options import plugin_option
from .tensor_options import html_option, step_options, tolerance_options
from .terminal import complain, json_option, progress, require_safe, say, say_json


@click.command()
@click.argument("path", metavar="GRAPH")
@click.argument("dump")
@click.option(
    "-i",
    "--input",
    "files",
    metavar="[NAME=]FILE",
    multiple=True,
    help="The graph's inputs, as for run, if the dump lacks them.",
)
@step_options
@tolerance_options
@click.option("--weights-dir", metavar="DIR", help="Where external weights lie. Default: beside GRAPH.")
@click.option("--extract", metavar="DIR", help="Write the faulty node as a graph of its own, with its data.")
@html_option
@plugin_option
@json_option
def command(
    path: str,
    dump: str,
    files: Sequence[str],
    extract: str | None,
    page: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Name the nodes that made the errors in a dump.

    Each node of GRAPH is run alone, in float64, on the inputs that the device gave it. DUMP is a folder from
    `run --dump all`, or CANN's dump folder.
    """
    require_safe(page, path, dump, *files)
    graph = load(path)
    inputs = read_inputs(graph, files).arrays if files else None
    with progress("replaying") as update:
        location = locate(graph, dump, inputs=inputs, maps=page is not None, progress=update, **options)
    extracted = [] if extract is None else location.extract(extract)
    if page is not None:
        from ge.accuracy.html_report import write_html

        write_html(location, page)
    if as_json:
        say_json({**location.to_dict(), "extracted": list(map(str, extracted))})
    else:
        say(str(location))
        for fault, file in zip(location.faults, extracted, strict=False):
            say(f"extracted {fault.nodes[-1]!r} to {file}")
    is_blind = not location.checked and not location.faults
    for error in [*location.errors, *([nothing_checked(location)] if is_blind else [])]:
        complain("error", error)
    click.get_current_context().exit(2 if location.errors or is_blind else 1 if location.faults else 0)
