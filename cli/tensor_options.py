"""The options of the commands that read and compare tensor files."""

from pathlib import Path
from typing import Any

import click

from ge.accuracy.reading.viewing import Selection
from ge.accuracy.standards import STANDARDS

from .options import together
from .terminal import complain

bare_file_options = together(
    click.option("--dtype", metavar="TYPE", help="The type of a bare file, such as float16."),
    click.option(
        "--shape", metavar="2,3", help="The shape of a bare file; the logical one, if it is blocked."
    ),
    click.option("--format", metavar="FORMAT", help="The layout of a bare file, such as NC1HWC0."),
)

_NUMBER = click.IntRange(min=0)
step_options = together(
    click.option("--step", type=_NUMBER, metavar="N", help="The step of a CANN dump. Default: the first."),
    click.option(
        "--device-id", "--device", type=_NUMBER, metavar="N", help="Its device. Default: the first."
    ),
)

selection_options = together(
    bare_file_options,
    click.option("--origin-format", metavar="FORMAT", help="The order of the logical axes. Default: NCHW."),
    click.option("--groups", type=click.IntRange(min=1), metavar="N", help="The groups of a blocked filter."),
    click.option("--tensor", metavar="NAME", help="One of several tensors, such as output_0 or conv:0."),
    step_options,
)

tolerance_options = together(
    click.option("--standard", type=click.Choice(STANDARDS, case_sensitive=False), help="Default: mixed."),
    click.option("--rtol", type=float, help="Every element must be within atol + rtol * |golden|."),
    click.option("--atol", type=float, help="If only one of the two is given, the other is 0."),
)

html_option = click.option("--html", "page", metavar="FILE", help="Write a report as one HTML file.")


def selected(path: str | Path, **options: Any) -> Selection:
    """The tensors that `selection_options` choose. Tell the user what was chosen by default."""
    selection = Selection(path, **options)
    for note in selection.notes:
        complain("note", note)
    return selection
